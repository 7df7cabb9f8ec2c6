/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-work.h"

void
ctl_work_loop (guint64 n)
{
#ifdef __aarch64__
  __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(n) : : "cc");
#elif defined(__x86_64__)
  __asm__ volatile("1: dec %0; jnz 1b" : "+r"(n) : : "cc");
#endif
}

void **
ctl_work_make_chain (gsize size)
{
  const gsize stride = CTL_LINE_BYTES / sizeof (void *);
  gsize n_lines = size / CTL_LINE_BYTES;
  void **chain = g_try_malloc (size);

  /* A multiplier of 4k + 1 and an odd increment reach every number below a power of two. */
  for (gsize i = 0; chain != NULL && i < n_lines; i++)
    chain[i * stride] = &chain[(i * 1664525 + 1013904223) % n_lines * stride];
  return chain;
}

void **
ctl_work_chase (void **chain, guint64 n)
{
  while (n-- > 0)
    chain = *(void *volatile *) chain;
  return chain;
}
