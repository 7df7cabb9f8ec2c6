/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-plan-private.h"

#include "base/perf-lock-private.h"

typedef struct
{
  gboolean tried;
  gboolean has_counted;
  PerfOutcome outcome;
  /* The last cause of each, as results from before a later outcome still ask. */
  PerfCause status_causes[PERF_EVENT_STATUS_NO_DESCRIPTORS + 1];
  PerfCause stand_in_cause;
  PerfCause user_only_cause;
} Record;

/* Guarded by the global lock. */
struct _PerfPlan
{
  guint n_records;
  Record records[];
};

PerfPlan *
perf_plan_new (guint n_events)
{
  PerfPlan *self = g_malloc0 (sizeof (PerfPlan) + n_events * sizeof (Record));

  self->n_records = n_events;
  return self;
}

void
perf_plan_free (PerfPlan *self)
{
  g_free (self);
}

void
perf_plan_recall (PerfEventSet *set, PerfOutcome *outcomes)
{
  perf_global_lock ();
  for (guint i = 0; i < set->plan->n_records; i++)
    {
      const PerfEvent *event = set->list->events[i];
      const PerfOutcome *last = &set->plan->records[i].outcome;

      outcomes[i] = (PerfOutcome){ .cause = PERF_NO_CAUSE };
      if (event->unresolved.reason != NULL)
        outcomes[i].cause = event->unresolved;
      else if (last->cause.lasting)
        outcomes[i] = (PerfOutcome){ FALSE, last->flags & PERF_EVENT_FLAGS_USER_ONLY, last->cause };
      outcomes[i].has_fitted = set->plan->records[i].has_counted;
    }
  perf_global_unlock ();
}

void
perf_plan_record (PerfEventSet *set, const PerfOutcome *outcomes, guint64 mask)
{
  guint64 news = 0;

  perf_global_lock ();
  PERF_FOR_EACH_BIT (i, mask)
    {
      Record *record = &set->plan->records[i];
      const PerfOutcome *outcome = &outcomes[i];
      const char *reason = outcome->cause.reason;

      if (reason != NULL && reason != record->outcome.cause.reason)
        news |= PERF_BIT (i);
      if (!record->tried || reason != record->outcome.cause.reason ||
          outcome->flags != record->outcome.flags)
        set->tried = set->has_news = TRUE;
      record->tried = TRUE;
      record->has_counted |= outcome->counts;
      record->outcome = *outcome;
      if (reason == NULL)
        continue;
      if (outcome->flags & PERF_EVENT_FLAGS_STAND_IN)
        record->stand_in_cause = outcome->cause;
      else if (outcome->flags & PERF_EVENT_FLAGS_USER_ONLY)
        record->user_only_cause = outcome->cause;
      else
        record->status_causes[outcome->cause.status] = outcome->cause;
    }
  perf_global_unlock ();

  if (!set->quiet)
    perf_outcomes_report (set->list, outcomes, news);
}

gboolean
perf_plan_has_denials (PerfEventSet *set)
{
  gboolean found = FALSE;

  for (guint i = 0; i < set->n_events; i++)
    found |= set->plan->records[i].outcome.cause.status == PERF_EVENT_STATUS_DENIED ||
             set->list->events[i]->unresolved.reason != NULL;
  return found;
}

PerfEventStatus
perf_event_set_get_state (PerfEventSet *self, guint index, PerfEventFlags *flags, PerfCause *cause)
{
  Record record;

  perf_global_lock ();
  record = self->plan->records[index];
  perf_global_unlock ();

  if (flags != NULL)
    *flags = record.outcome.flags;
  if (cause != NULL)
    *cause = record.tried ? record.outcome.cause
                          : (PerfCause){ .reason = "No query has used this event yet." };
  if (!record.tried)
    return PERF_EVENT_STATUS_NOT_COUNTED;
  return record.outcome.counts ? PERF_EVENT_STATUS_COUNTED : record.outcome.cause.status;
}

PerfCause
perf_event_set_explain (PerfEventSet *self,
                        guint index,
                        PerfEventStatus status,
                        PerfEventFlags flags)
{
  Record record;

  perf_global_lock ();
  record = self->plan->records[index];
  perf_global_unlock ();

  if (record.status_causes[status].reason != NULL)
    return record.status_causes[status];
  switch (status)
    {
    case PERF_EVENT_STATUS_COUNTED:
      if (flags & PERF_EVENT_FLAGS_STAND_IN)
        return record.stand_in_cause;
      return flags & PERF_EVENT_FLAGS_USER_ONLY ? record.user_only_cause : PERF_NO_CAUSE;
    case PERF_EVENT_STATUS_SCALED:
      return (PerfCause){
        .reason =
            "The event shared the PMU with others, so this is an estimate. List fewer hardware "
            "events for exact counts."
      };
    case PERF_EVENT_STATUS_PARTIAL:
      return (PerfCause){ .reason =
                              "A thread or a child query lacked the event, so this is too low." };
    case PERF_EVENT_STATUS_NOT_COUNTED:
      return (PerfCause){
        .reason =
            "The event never ran during the query: it had no turn on the PMU (list fewer hardware "
            "events), no thread entered the query, the process forked, the host switched its "
            "counters off, or the counter stood at an impossible 0."
      };
    default:
      /* The set of a child query knows more. */
      return (PerfCause){ .reason =
                              "A child query could not open the event; its own result says why." };
    }
}
