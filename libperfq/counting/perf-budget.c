/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-budget-private.h"

#include "base/perf-lock-private.h"
#include "counting/perf-kernel-private.h"
#include <sys/mman.h>
#include <unistd.h>

#define BUDGET_PERCENT 70

/* The kernel lets each user lock this much per CPU for perf, by default. */
#define PERF_LOCKED_BYTES_PER_CPU (516 * 1024)
/* For hosts whose locked memory has no limit: 8,192 threads' rings. */
#define MAX_MAPPED_BYTES (64 * 1024 * 1024)

/* A scan is repeated after this long, or when our own share has changed by an
 * eighth, which keeps the work linear in the number of threads. */
#define SCAN_LIFETIME_NS 1000000000
#define SCAN_BLOCK 1024
/* Enough for a stray signal. */
#define MAX_POLL_ATTEMPTS 4

static atomic_uint n_held;
static atomic_size_t mapped_bytes;

typedef struct
{
  guint64 good_until;
  guint n_held;
  guint n_others;
} Scan;

/* Guarded by the global lock. */
static guint n_reserved;
static Scan last_scan;

/* Numbers are handed out lowest first, so an empty block ends the search. */
static guint
scan_descriptors (rlim_t limit)
{
  g_autofree struct pollfd *fds = g_new0 (struct pollfd, SCAN_BLOCK);
  guint total = 0;

  for (rlim_t first = 0; first < limit; first += SCAN_BLOCK)
    {
      guint n = (guint) MIN (SCAN_BLOCK, limit - first);
      guint found = n;
      int polled = -1;

      for (guint i = 0; i < n; i++)
        fds[i] = (struct pollfd){ .fd = (int) (first + i) };
      /* A block that cannot be looked at is taken to be full. */
      for (guint attempt = 0; polled < 0 && attempt < MAX_POLL_ATTEMPTS; attempt++)
        polled = perf_kernel.poll (fds, n, 0);
      for (guint i = 0; i < n && polled > 0; i++)
        found -= (fds[i].revents & POLLNVAL) != 0;
      if (found == 0)
        break;
      total += found;
    }
  return total;
}

/* The host's descriptors, and those of ours that are not settled yet. */
static guint
count_other_descriptors (rlim_t limit)
{
  g_autofree char *path = perf_system_path ("/proc/thread-self/fd");
  guint64 now = perf_now ();
  guint held = n_held;
  struct stat status;
  guint total;
  Scan scan;

  /* Since Linux 6.2 the folder's size is the count. */
  if (perf_kernel.stat (path, &status) == 0 && status.st_size > 0 && *perf_system_root == '\0')
    return (guint) MAX (status.st_size - held, 0);

  perf_global_lock ();
  scan = last_scan;
  perf_global_unlock ();
  if (now < scan.good_until && ABS ((gint64) held - scan.n_held) < scan.n_held / 8)
    return scan.n_others;

  total = scan_descriptors (limit);
  scan = (Scan){ now + SCAN_LIFETIME_NS, held, total - MIN (held, total) };
  perf_global_lock ();
  last_scan = scan;
  perf_global_unlock ();
  return scan.n_others;
}

gboolean
perf_budget_reserve (guint n)
{
  struct rlimit limit;
  rlim_t n_others;
  gboolean fits;

  if (perf_kernel.getrlimit (RLIMIT_NOFILE, &limit) < 0)
    return FALSE;
  limit.rlim_cur = MIN (limit.rlim_cur, G_MAXINT);
  n_others = count_other_descriptors (limit.rlim_cur);

  perf_global_lock ();
  fits = n_others + n_held + n_reserved + n <= limit.rlim_cur * BUDGET_PERCENT / 100;
  if (fits)
    n_reserved += n;
  perf_global_unlock ();
  return fits;
}

void
perf_budget_settle (guint reserved, guint n_opened)
{
  perf_global_lock ();
  n_reserved -= reserved;
  n_held += n_opened;
  perf_global_unlock ();
}

void
perf_budget_release (guint n_closed)
{
  n_held -= n_closed;
}

guint
perf_budget_get_n_descriptors (void)
{
  return n_held;
}

/* Half of what the kernel would allow, since the host's io_uring buffers and
 * the user's other processes draw on the same allowance. */
static gsize
mapping_allowance (void)
{
  static atomic_long n_cpus;
  struct rlimit limit;

  if (n_cpus == 0)
    n_cpus = MAX (1, perf_kernel.count_cpus ());
  if (perf_kernel.getrlimit (RLIMIT_MEMLOCK, &limit) < 0)
    limit.rlim_cur = 0;
  return MIN (limit.rlim_cur / 2 + (gsize) n_cpus * PERF_LOCKED_BYTES_PER_CPU / 2,
              MAX_MAPPED_BYTES);
}

void *
perf_budget_map (int fd, guint n_pages)
{
  gsize size = (gsize) n_pages * getpagesize ();
  void *address = MAP_FAILED;

  if (atomic_fetch_add (&mapped_bytes, size) + size <= mapping_allowance ())
    address = perf_kernel.mmap (fd, size);
  if (address != MAP_FAILED)
    return address;
  mapped_bytes -= size;
  return NULL;
}

void
perf_budget_unmap (void *address, guint n_pages)
{
  gsize size = (gsize) n_pages * getpagesize ();

  perf_kernel.munmap (address, size);
  mapped_bytes -= size;
}

/* The kernel does not copy perf's mappings to a child. */
static void
forget_mappings (void)
{
  mapped_bytes = 0;
  last_scan.good_until = 0;
}

__attribute__ ((constructor)) static void
watch_forks (void)
{
  perf_fork_add_child_func (forget_mappings);
}
