/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-machine-private.h"

#include "base/perf-lock-private.h"
#include "counting/perf-budget-private.h"
#include "counting/perf-group-private.h"
#include "counting/perf-seccomp-private.h"

/* How long a shortage is left to pass. */
#define RETRY_NS 1000000000

/* One event, open on each of its boxes and CPUs. */
typedef struct
{
  PerfEvent *event;  /* (owned) */
  PerfGroup *groups; /* (owned) of one member, for each encoding */
  guint n_users;
} Counter;

struct _PerfMachine
{
  Counter *counters[PERF_MAX_EVENTS]; /* each stays while n_queries > 0 */
  PerfMarks marks;                    /* why the others are missing */
  guint n_queries;
  guint generation; /* the process that the above hold for */
  guint64 open_at;  /* when to try the missing ones */
};

/* Guards all of the above, and is never held over a system call. It is held
 * only with fork blocked, so a child finds it free. */
static GMutex mutex;
static GSList *open_counters;

static void
close_groups (Counter *counter)
{
  for (guint i = 0; i < counter->event->n_encodings; i++)
    perf_group_close (&counter->groups[i], FALSE);
  g_clear_pointer (&counter->groups, g_free);
}

/* A sum over some of the boxes would look like the whole, so it is all or none. */
static Counter *
open_counter (PerfEvent *event, PerfOutcome *outcome)
{
  Counter counter = { .event = event, .n_users = 1 };
  guint n = event->n_encodings;

  if (!perf_budget_reserve (n))
    {
      outcome->cause = perf_cause_get (PERF_CAUSE_OVER_BUDGET);
      return NULL;
    }

  counter.groups = g_new0 (PerfGroup, n);
  if (perf_seccomp_is_fatal ())
    outcome->cause = perf_cause_get (PERF_CAUSE_SECCOMP);
  for (guint i = 0; i < n && outcome->cause.reason == NULL; i++)
    if (perf_group_add (&counter.groups[i], event, &event->encodings[i], FALSE, outcome))
      perf_group_enable (&counter.groups[i]);
  perf_budget_settle (n, outcome->counts ? n : 0);
  if (!outcome->counts)
    {
      close_groups (&counter);
      return NULL;
    }

  perf_event_ref (event);
  return g_memdup2 (&counter, sizeof counter);
}

static void
release_counter (Counter *counter)
{
  gboolean unused;

  g_mutex_lock (&mutex);
  g_assert (counter->n_users > 0);
  unused = --counter->n_users == 0;
  if (unused)
    open_counters = g_slist_remove (open_counters, counter);
  g_mutex_unlock (&mutex);
  if (!unused)
    return;

  perf_budget_release (counter->event->n_encodings);
  close_groups (counter);
  perf_event_unref (counter->event);
  g_free (counter);
}

/* Becomes a user of the event's open counter. If there is none, @spare (nullable) is that now. */
static Counter *
share_counter (const PerfEvent *event, Counter *spare)
{
  Counter *counter = spare;

  g_mutex_lock (&mutex);
  for (GSList *item = open_counters; item != NULL; item = item->next)
    if (g_str_equal (((Counter *) item->data)->event->name, event->name))
      counter = item->data;
  if (counter != NULL)
    counter->n_users++;
  if (counter != NULL && counter == spare)
    open_counters = g_slist_prepend (open_counters, counter);
  g_mutex_unlock (&mutex);
  return counter;
}

static Counter *
obtain_counter (PerfEvent *event, PerfOutcome *outcome)
{
  Counter *counter = share_counter (event, NULL);
  Counter *opened;

  if (counter != NULL || (opened = open_counter (event, outcome)) == NULL)
    return counter;
  counter = share_counter (event, opened);
  release_counter (opened);
  return counter;
}

/* Threads that come here at once each open what is missing, rather than wait for one another. */
static void
open_missing (PerfEventSet *set)
{
  PerfMachine *self = set->machine;
  PerfOutcome outcomes[PERF_MAX_EVENTS];
  Counter *spares[PERF_MAX_EVENTS] = { NULL };

  perf_plan_recall (set, outcomes);
  PERF_FOR_EACH_BIT (i, set->machine_wide)
    if (outcomes[i].cause.reason == NULL)
      spares[i] = obtain_counter (set->list->events[i], &outcomes[i]);

  g_mutex_lock (&mutex);
  self->marks = (PerfMarks){ 0 };
  self->open_at = G_MAXUINT64;
  PERF_FOR_EACH_BIT (i, set->machine_wide)
    {
      PerfOutcome *outcome = &outcomes[i];

      if (self->counters[i] == NULL)
        self->counters[i] = g_steal_pointer (&spares[i]);
      outcome->counts = self->counters[i] != NULL;
      outcome->flags |= PERF_EVENT_FLAGS_MACHINE_WIDE;
      if (outcome->counts)
        outcome->cause = PERF_NO_CAUSE;
      else if (!outcome->cause.lasting)
        self->open_at = perf_now () + RETRY_NS;
      perf_outcome_mark (outcome, i, &self->marks);
    }
  g_mutex_unlock (&mutex);

  PERF_FOR_EACH_BIT (i, set->machine_wide)
    g_clear_pointer (&spares[i], release_counter);
  perf_plan_record (set, outcomes, set->machine_wide);
}

/* Closes the counters if the set is retired, and has no query but for @n_stopped. */
static void
close_if_unused (PerfEventSet *set, guint n_stopped)
{
  PerfMachine *self = set->machine;
  Counter *unused[PERF_MAX_EVENTS];
  guint64 closing = 0;

  perf_fork_block ();
  g_mutex_lock (&mutex);
  g_assert (self->n_queries >= n_stopped);
  self->n_queries -= n_stopped;
  if (set->retired && self->n_queries == 0 && self->generation == perf_fork_generation)
    {
      self->open_at = 0;
      closing = set->machine_wide;
    }
  PERF_FOR_EACH_BIT (i, closing)
    unused[i] = g_steal_pointer (&self->counters[i]);
  g_mutex_unlock (&mutex);

  PERF_FOR_EACH_BIT (i, closing)
    g_clear_pointer (&unused[i], release_counter);
  perf_fork_unblock ();
}

static gboolean
read_counter (Counter *counter, PerfTimes *times)
{
  *times = (PerfTimes){ 0 };
  for (guint i = 0; i < counter->event->n_encodings; i++)
    {
      guint64 reading[PERF_READING_VALUES + 1];

      if (!perf_group_read_into (&counter->groups[i], reading))
        return FALSE;
      times->raw += reading[PERF_READING_VALUES];
      times->enabled += reading[PERF_READING_ENABLED];
      times->running += reading[PERF_READING_RUNNING];
    }
  return TRUE;
}

void
perf_machine_start (PerfEventSet *set, PerfTally *tally)
{
  PerfMachine *self = set->machine;
  guint64 open;

  perf_fork_block ();
  g_mutex_lock (&mutex);
  if (self->generation != perf_fork_generation)
    *self = (PerfMachine){ .generation = perf_fork_generation };
  self->n_queries++;
  if (self->open_at != G_MAXUINT64 && perf_now () >= self->open_at)
    {
      g_mutex_unlock (&mutex);
      open_missing (set);
      g_mutex_lock (&mutex);
    }
  perf_marks_add (&tally->marks, &self->marks, set->machine_wide);
  open = set->machine_wide & ~self->marks.lack;
  g_mutex_unlock (&mutex);
  perf_fork_unblock ();

  PERF_FOR_EACH_BIT (i, open)
    if (!read_counter (self->counters[i], &tally->times[i]))
      tally->marks.lack |= PERF_BIT (i);
}

void
perf_machine_toggle (PerfEventSet *set, PerfTally *tally)
{
  PERF_FOR_EACH_BIT (i, set->machine_wide & ~tally->marks.lack)
    {
      PerfTimes *kept = &tally->times[i];
      PerfTimes now;

      if (read_counter (set->machine->counters[i], &now))
        *kept = (PerfTimes){ now.raw - kept->raw, now.enabled - kept->enabled,
                             now.running - kept->running };
      else
        tally->marks.lack |= PERF_BIT (i);
    }
}

void
perf_machine_stop (PerfEventSet *set, PerfTally *tally, gboolean paused)
{
  if (!paused)
    perf_machine_toggle (set, tally);

  PERF_FOR_EACH_BIT (i, set->machine_wide & ~tally->marks.lack)
    {
      guint n_boxes = set->machine->counters[i]->event->n_encodings;
      PerfTimes spent = tally->times[i];

      if (spent.enabled != 0)
        perf_tally_add_timed (tally, i, spent.raw, spent.enabled / n_boxes,
                              spent.running / n_boxes);
      else
        tally->marks.lack |= PERF_BIT (i);
    }

  close_if_unused (set, 1);
}

void
perf_machine_retire (PerfEventSet *set)
{
  close_if_unused (set, 0);
}

PerfMachine *
perf_machine_new (void)
{
  return g_new0 (PerfMachine, 1);
}

void
perf_machine_free (PerfMachine *self)
{
  g_free (self);
}

static void
close_inherited (void)
{
  for (GSList *item = open_counters; item != NULL; item = item->next)
    {
      Counter *counter = item->data;

      perf_budget_release (counter->event->n_encodings);
      close_groups (counter);
    }
  open_counters = NULL;
}

__attribute__ ((constructor)) static void
watch_forks (void)
{
  perf_fork_add_child_func (close_inherited);
}
