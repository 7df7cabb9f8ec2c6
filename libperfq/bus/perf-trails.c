/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-trails-private.h"

#include "counting/perf-kernel-private.h"

/* A profiler may have yet to look up the last samples of a thread that has ended. */
#define GRACE_NS 250000000
/* With names of any length, these and a batch fit in what perfqd takes at once. */
#define MAX_RUNNING 1000
#define MAX_READ_ATTEMPTS 3

/* A process's trails mostly lie together, and asking after one can take a system call. */
typedef struct
{
  PerfProcess process;
  int pid;
} LastAsked;

static int
find_pid (PerfArea *area, PerfProcess process, LastAsked *last)
{
  if (process != last->process)
    *last = (LastAsked){ process, perf_roster_find_pid (area, process) };
  return last->pid;
}

static int
take_free_trail (PerfArea *area, PerfProcess process, guint64 now, guint64 grace)
{
  PerfqTrails *trails = perf_area_get_trails (area);
  LastAsked last = { process, 0 };

  for (guint i = 0, n = perfq_trails_count (trails); i < n; i++)
    {
      PerfProcess owner = trails->owners[i].process;

      if (find_pid (area, owner, &last) < 0 &&
          (grace == 0 || trails->trails[i].last.time + grace < now) &&
          atomic_compare_exchange_strong (&trails->owners[i].process, &owner, process))
        return (int) i;
    }
  return -1;
}

static int
take_new_trail (PerfqTrails *trails, PerfProcess process)
{
  for (guint index = trails->n_trails; index < PERFQ_MAX_TRAILS; index = trails->n_trails)
    {
      PerfProcess nobody = 0;

      /* Others read everything below the count, so it has its memory first. */
      if (!perf_memory_populate (&trails->owners[index], sizeof (PerfqTrailOwner)) ||
          !perf_memory_populate (&trails->trails[index], sizeof (PerfqTrail)))
        break;
      if (atomic_compare_exchange_strong (&trails->n_trails, &index, index + 1) &&
          atomic_compare_exchange_strong (&trails->owners[index].process, &nobody, process))
        return (int) index;
    }
  return -1;
}

void
perf_trails_claim (PerfArea *area, PerfProcess process, PerfMarker *marker)
{
  PerfqTrails *trails = perf_area_get_trails (area);
  guint64 now = marker->time;
  gboolean is_profiled = trails->record_until > now;
  int index = take_free_trail (area, process, now, is_profiled ? GRACE_NS : 0);
  PerfqTrailOwner *owner;

  /* A forked child has yet to map the pages of a trail that it takes over. */
  if (index >= 0)
    perf_memory_populate (&trails->trails[index], sizeof (PerfqTrail));
  else if ((index = take_new_trail (trails, process)) < 0)
    {
      trails->ran_out = TRUE;
      return;
    }

  owner = &trails->owners[index];
  owner->tid = 0;
  trails->trails[index].last.id = 0;
  owner->since = now;
  owner->pid = getpid ();
  owner->tid = gettid ();

  marker->trails = trails;
  marker->trail = &trails->trails[index];
  marker->index = index;
  marker->process = process;
}

void
perf_trails_release_all (PerfArea *area, PerfProcess process)
{
  PerfqTrails *trails = perf_area_get_trails (area);

  for (guint i = 0, n = perfq_trails_count (trails); i < n; i++)
    if (trails->owners[i].process == process && trails->owners[i].pid == getpid ())
      trails->owners[i].process = 0;
}

typedef struct
{
  guint64 id;
  guint64 start;
  char *name; /* (owned) */
  int pid;
  int tid;
} Running;

static gboolean
read_running (const PerfqTrail *trail, Running *running)
{
  for (guint attempt = 0; attempt < MAX_READ_ATTEMPTS; attempt++)
    {
      if ((running->id = trail->last.id) == 0)
        return FALSE;
      if ((running->name = perfq_trail_dup_name (trail, running->id, &running->start)) != NULL)
        break;
    }
  if (running->start == 0)
    running->start = perf_now ();
  return running->name != NULL;
}

static int
compare_starts (const void *a, const void *b)
{
  const Running *one = a, *other = b;

  return (one->start > other->start) - (one->start < other->start);
}

static void
write_one (const Running *running, guint64 now, PerfWriter *writer)
{
  PerfArrayMark mark = perf_writer_open_array (writer, 8);

  perf_writer_put_string (writer, "name", running->name);
  perf_writer_put_uint64 (writer, "id", running->id);
  perf_writer_put_uint32 (writer, "pid", running->pid);
  perf_writer_put_uint32 (writer, "thread-id", running->tid);
  perf_writer_put_uint64 (writer, "age-ns", now - MIN (now, running->start));
  perf_writer_close_array (writer, mark);
}

void
perf_trails_write_running (PerfArea *area, PerfWriter *writer)
{
  PerfqTrails *trails = perf_area_get_trails (area);
  guint n_trails = perfq_trails_count (trails);
  g_autofree Running *found = g_try_new0 (Running, n_trails + 1);
  LastAsked last = { 0, -1 };
  guint n_found = 0;
  PerfArrayMark mark;
  guint64 now;

  if (found == NULL)
    return;
  for (guint i = 0; i < n_trails; i++)
    {
      Running *next = &found[n_found];

      *next = (Running){ .tid = trails->owners[i].tid };
      next->pid = find_pid (area, trails->owners[i].process, &last);
      if (next->pid >= 0 && next->tid != 0 && read_running (&trails->trails[i], next))
        n_found++;
    }
  qsort (found, n_found, sizeof *found, compare_starts);

  now = perf_now ();
  perf_writer_put_key (writer, "running", "aa{sv}");
  mark = perf_writer_open_array (writer, 4);
  for (guint i = 0; i < n_found; i++)
    {
      if (i < MAX_RUNNING)
        write_one (&found[i], now, writer);
      g_free (found[i].name);
    }
  perf_writer_close_array (writer, mark);
  perf_writer_put_boolean (writer, "running-incomplete", n_found > MAX_RUNNING || trails->ran_out);
}
