/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-trails.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ctl-process.h"

#define LEASE_NS 2000000000

guint64
ctl_now (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return (guint64) now.tv_sec * 1000000000 + now.tv_nsec;
}

CtlTrails *
ctl_trails_new (int fd, const char *app)
{
  int seals = fcntl (fd, F_GET_SEALS);
  struct stat status;
  PerfqTrails *shared;

  /* A file that could shrink would let its owner crash us. */
  if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat (fd, &status) < 0 ||
      (gsize) status.st_size < PERFQ_TRAILS_OFFSET + sizeof *shared)
    return NULL;
  shared = mmap (NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, PERFQ_TRAILS_OFFSET);
  if (shared == MAP_FAILED)
    return NULL;

  /* perfqd may have cut the name shorter than the library did. */
  if (shared->format == PERFQ_TRAILS_FORMAT &&
      (app == NULL || strncmp (shared->app, app, sizeof shared->app - 8) == 0))
    return g_memdup2 (&(CtlTrails){ shared, status.st_ino }, sizeof (CtlTrails));
  munmap (shared, sizeof *shared);
  return NULL;
}

CtlTrails *
ctl_trails_open (int pid, const char *app)
{
  g_autoptr (GArray) areas = g_array_new (FALSE, FALSE, sizeof (int));
  CtlTrails *self = NULL;
  int failure = 0;

  if (!ctl_process_list_areas (pid, areas))
    return NULL;
  /* Where they can be listed, the links may still be unreadable. */
  if (areas->len == 0 && ctl_process_has_memory (pid) && !ctl_process_may_inspect (pid))
    failure = EACCES;

  for (guint i = 0; i < areas->len && self == NULL; i++)
    {
      g_autofree char *path =
          g_strdup_printf ("/proc/%d/fd/%d", pid, g_array_index (areas, int, i));
      int fd = open (path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

      if (fd < 0)
        failure = errno;
      else
        {
          self = ctl_trails_new (fd, app);
          close (fd);
        }
    }
  errno = failure;
  return self;
}

void
ctl_trails_free (CtlTrails *self)
{
  munmap (self->shared, sizeof *self->shared);
  g_free (self);
}

void
ctl_trails_renew (CtlTrails *self)
{
  self->shared->record_until = ctl_now () + LEASE_NS;
}

/* An exec, or a new thread with an old number, leaves an earlier trail behind. */
static int
find_trail (PerfqTrails *shared, int pid, int tid, guint64 time)
{
  guint64 latest = 0;
  int found = -1;

  for (guint i = 0, n = perfq_trails_count (shared); i < n; i++)
    {
      const PerfqTrailOwner *owner = &shared->owners[i];
      guint64 since;

      if (owner->tid == tid && owner->pid == pid && (since = owner->since) <= time &&
          since > latest)
        {
          latest = since;
          found = (int) i;
        }
    }
  return found;
}

static void
search_ring (const PerfqTrail *trail, PerfqRing ring, guint64 time, CtlStay *stay)
{
  guint64 first = trail->first_step;
  guint64 n_steps = trail->n_steps;

  for (guint64 i = n_steps; i-- > first && n_steps - i < ring.length;)
    {
      const PerfqStep *step = &ring.steps[i & (ring.length - 1)];
      guint64 since = step->time;
      guint64 id = step->id;

      if (since > time)
        continue;
      /* The thread may have come round the ring meanwhile, or given it up. */
      if (since != 0 && trail->n_steps - i < ring.length && trail->first_step == first)
        *stay = (CtlStay){ id, since, trail };
      return;
    }
}

CtlStay
ctl_trails_look_up (CtlTrails *self, int pid, int tid, guint64 time)
{
  int index = find_trail (self->shared, pid, tid, time);
  CtlStay stay = { CTL_UNKNOWN_ID, G_MAXUINT64 };
  const PerfqTrail *trail;
  guint64 since, id;

  if (index < 0)
    return self->shared->ran_out ? stay : (CtlStay){ 0 };

  trail = &self->shared->trails[index];
  since = trail->last.time;
  id = trail->last.id;
  if (since != 0 && since <= time && trail->last.time == since)
    return (CtlStay){ id, since, trail };
  search_ring (trail, perfq_trails_get_ring (self->shared, index), time, &stay);
  return stay;
}
