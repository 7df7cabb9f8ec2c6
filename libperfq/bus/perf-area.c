/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-area-private.h"

#include "base/perf-hash-private.h"
#include "base/perf-lock-private.h"
#include "counting/perf-kernel-private.h"
#include "perfq-run.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Only a profiler wants the memfd, so a host that is at all short of descriptors has none. */
#define SPARE_DESCRIPTORS 32

#define SPARE_BYTES ((gsize) 8 * 1024 * 1024)
#define SPARE_MAPPINGS 16

#define UNLOCKED_BYTES (PERF_AREA_FIXED_BYTES + sizeof (PerfqTrails))
#define AREA_BYTES (UNLOCKED_BYTES + sizeof (PerfAnnex))

static atomic_int robust_kind;

void
perf_robust_init (pthread_mutex_t *lock)
{
  pthread_mutexattr_t attributes;

  pthread_mutexattr_init (&attributes);
  pthread_mutexattr_setpshared (&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust (&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init (lock, &attributes);
  pthread_mutexattr_destroy (&attributes);
  robust_kind = lock->__data.__kind;
}

gboolean
perf_robust_try (pthread_mutex_t *lock, gboolean *orphaned)
{
  int failure;

  /* glibc aborts on some of the kinds that a stray write could make of it. */
  if (G_UNLIKELY (lock->__data.__kind != atomic_load_explicit (&robust_kind, memory_order_relaxed)))
    return FALSE;

  failure = pthread_mutex_trylock (lock);
  if (orphaned != NULL)
    *orphaned = failure == EOWNERDEAD;
  if (G_UNLIKELY (failure == EOWNERDEAD))
    failure = pthread_mutex_consistent (lock);
  return failure == 0;
}

void
perf_futex_wait (atomic_uint *word, guint value, gint64 until)
{
  struct timespec time = { until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000 };

  syscall (SYS_futex, word, FUTEX_WAIT_BITSET, value, until >= 0 ? &time : NULL, NULL,
           FUTEX_BITSET_MATCH_ANY);
}

void
perf_futex_wake (atomic_uint *word)
{
  syscall (SYS_futex, word, FUTEX_WAKE, G_MAXINT, NULL, NULL, 0);
}

gboolean
perf_has_room_for (gsize size)
{
  gsize stride = SPARE_BYTES / SPARE_MAPPINGS;
  char *trial = mmap (NULL, size + SPARE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  gboolean fits = trial != MAP_FAILED;

  for (gsize at = stride; fits && at < SPARE_BYTES; at += 2 * stride)
    fits = mprotect (trial + at, stride, PROT_READ) == 0;
  if (trial != MAP_FAILED)
    munmap (trial, size + SPARE_BYTES);
  errno = ENOMEM;
  return fits;
}

static int
open_file (PerfDescriptor *file)
{
  struct rlimit limit;
  int fd = -1;

  /* Growing a file past this limit raises SIGXFSZ. */
  if (getrlimit (RLIMIT_FSIZE, &limit) < 0 || limit.rlim_cur < AREA_BYTES)
    return -1;

  perf_fork_block ();
  if (perf_descriptor_keep (file, memfd_create (PERFQ_AREA_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING),
                            SPARE_DESCRIPTORS))
    fd = file->fd;
  perf_fork_unblock ();

  if (fd >= 0 && fchmod (fd, 0600) == 0 && ftruncate (fd, AREA_BYTES) == 0 &&
      fcntl (fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
    return fd;
  perf_descriptor_close (file);
  return -1;
}

static PerfArea *
map_area (PerfArea *vacated, int fd)
{
  int flags = MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0) | (vacated != NULL ? MAP_FIXED : 0);
  PerfArea *self = mmap (vacated, AREA_BYTES, PROT_READ | PROT_WRITE, flags, fd, 0);

  if (self == MAP_FAILED)
    return NULL;
  /* A core file need not hold 16 MiB of results. */
  madvise (perf_area_get_trails (self), AREA_BYTES - PERF_AREA_FIXED_BYTES, MADV_DONTDUMP);
  if (perf_has_room_for (0) && perf_memory_populate (self, sizeof *self) &&
      perf_memory_populate (perf_area_get_trails (self), offsetof (PerfqTrails, owners)))
    return self;

  if (vacated != NULL)
    perf_area_vacate (self);
  else
    perf_area_free (self);
  errno = ENOMEM;
  return NULL;
}

static guint64
get_layout (void)
{
  static const guint64 sizes[] = { sizeof (PerfArea), AREA_BYTES, sizeof (gpointer) };

  return perf_hash_bytes (perf_hash_bytes (0, PACKAGE_VERSION, sizeof PACKAGE_VERSION), sizes,
                          sizeof sizes);
}

static guint64
get_pid_namespace (void)
{
  struct stat status;

  return stat ("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

PerfArea *
perf_area_new (PerfArea *vacated, const char *app, PerfDescriptor *file)
{
  PerfArea *self = map_area (vacated, open_file (file));
  guint64 seed[] = { perf_now (), g_get_real_time (), getpid (), (guintptr) self };

  if (self == NULL)
    {
      int failure = errno;

      perf_descriptor_close (file);
      errno = failure;
      return NULL;
    }

  perf_area_get_trails (self)->format = PERFQ_TRAILS_FORMAT;
  g_strlcpy (perf_area_get_trails (self)->app, app, G_SIZEOF_MEMBER (PerfqTrails, app));
  self->layout = get_layout ();
  self->pid_namespace = get_pid_namespace ();
  self->instance = perf_hash_bytes (0, seed, sizeof seed);
  perf_robust_init (&self->relay_lock);
  perf_robust_init (&self->settings_lock);
  perf_robust_init (&self->notes_lock);
  for (guint i = 0; i < PERF_N_SHARDS; i++)
    perf_robust_init (&self->shards[i].lock);
  return self;
}

PerfArea *
perf_area_join (PerfArea *vacated, int fd)
{
  pthread_mutex_t specimen;
  guint64 layout;

  if (pread (fd, &layout, sizeof layout, G_STRUCT_OFFSET (PerfArea, layout)) != sizeof layout ||
      layout != get_layout ())
    return NULL;

  /* This process makes none of the locks, but must know what kind they are. */
  perf_robust_init (&specimen);
  return map_area (vacated, fd);
}

gboolean
perf_area_shares_pids (PerfArea *self)
{
  return self->pid_namespace == get_pid_namespace ();
}

void
perf_area_vacate (PerfArea *self)
{
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;

  if (mmap (self, UNLOCKED_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0) != MAP_FAILED)
    (void) mmap (perf_area_get_annex (self), sizeof (PerfAnnex), PROT_NONE, flags, -1, 0);
}

void
perf_area_free (PerfArea *self)
{
  munmap (self, AREA_BYTES);
}

void
perf_area_set_failure (PerfArea *self, GIOErrorEnum code, const char *text)
{
  self->failure_code = code;
  for (gsize i = 0; i < PERF_MAX_FAILURE_BYTES && (i == 0 || text[i - 1] != '\0'); i++)
    self->failure[i] = text[i];
}

GError *
perf_area_dup_failure (PerfArea *self)
{
  char text[PERF_MAX_FAILURE_BYTES + 1] = "";
  g_autofree char *valid = NULL;

  for (gsize i = 0; i < PERF_MAX_FAILURE_BYTES && (text[i] = self->failure[i]) != '\0'; i++)
    ;
  valid = g_utf8_make_valid (text, -1);
  return g_error_new_literal (G_IO_ERROR, self->failure_code, valid);
}
