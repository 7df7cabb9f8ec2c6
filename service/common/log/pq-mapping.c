/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-mapping.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static _Thread_local volatile gsize guarded_page_size; /* 0 on other threads */
static _Thread_local volatile sig_atomic_t n_faults;

static void
replace_lost_page (int number, siginfo_t *info, gpointer context)
{
  gsize size = guarded_page_size;

  if (size != 0 && info->si_code == BUS_ADRERR &&
      mmap ((char *) info->si_addr - (guintptr) info->si_addr % size, size, PROT_READ | PROT_WRITE,
            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
    {
      n_faults++;
      return;
    }

  (void) signal (SIGBUS, SIG_DFL);
  (void) raise (SIGBUS);
}

void
pq_mapping_guard_thread (void)
{
  const struct sigaction action = { .sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO };

  guarded_page_size = (gsize) sysconf (_SC_PAGESIZE);
  sigaction (SIGBUS, &action, NULL);
}

guint
pq_mapping_count_faults (void)
{
  return (guint) n_faults;
}
