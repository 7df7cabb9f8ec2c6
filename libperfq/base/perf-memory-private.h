/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <errno.h>
#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Gives part of a shared mapping memory. Where there is none to give, touching it would raise
 * SIGBUS. */
static inline gboolean
perf_memory_populate (void *start, gsize size)
{
  gsize before = (guintptr) start % getpagesize ();

  /* Before Linux 5.14 there is no way to ask. */
  return madvise ((char *) start - before, before + size, MADV_POPULATE_WRITE) == 0 ||
         errno == EINVAL;
}
