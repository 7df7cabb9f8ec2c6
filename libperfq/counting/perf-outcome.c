/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-outcome-private.h"

#include "base/perf-lock-private.h"
#include "base/perf-report-private.h"

/* Operators can make up event names without end. Past this many, results alone say why. */
#define MAX_REPORTED 1024

static GHashTable *reported; /* guarded by the global lock */

void
perf_outcome_mark (const PerfOutcome *outcome, guint index, PerfMarks *marks)
{
  guint64 bit = PERF_BIT (index);

  if (outcome->counts)
    {
      if (outcome->flags & PERF_EVENT_FLAGS_USER_ONLY)
        marks->user_only |= bit;
      if (outcome->flags & PERF_EVENT_FLAGS_STAND_IN)
        marks->stand_in |= bit;
      return;
    }
  marks->lack |= bit;
  if (outcome->cause.status == PERF_EVENT_STATUS_UNSUPPORTED)
    marks->unsupported |= bit;
  else if (outcome->cause.status == PERF_EVENT_STATUS_DENIED)
    marks->denied |= bit;
  else if (outcome->cause.status == PERF_EVENT_STATUS_NO_DESCRIPTORS)
    marks->no_descriptors |= bit;
}

static const char *
describe_effect (const PerfOutcome *outcome)
{
  if (outcome->flags & PERF_EVENT_FLAGS_STAND_IN)
    return "using stand-ins for";
  if (outcome->counts)
    return "user mode only for";
  switch (outcome->cause.status)
    {
    case PERF_EVENT_STATUS_UNSUPPORTED:
      return "unsupported:";
    case PERF_EVENT_STATUS_DENIED:
      return "denied:";
    default:
      return "not counting";
    }
}

static gboolean
is_news (const PerfCause *cause, const char *event)
{
  gboolean by_name = cause->status == PERF_EVENT_STATUS_UNSUPPORTED;

  if (reported == NULL)
    reported = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  if (by_name && g_hash_table_size (reported) >= MAX_REPORTED)
    return FALSE;
  return g_hash_table_add (reported,
                           g_strdup_printf ("%p %s", cause->reason, by_name ? event : ""));
}

/* "user mode only for a, b; denied: c. The reason." */
static char *
compose_message (const PerfEventList *list,
                 const PerfOutcome *outcomes,
                 guint64 mask,
                 const char *reason)
{
  GString *text = g_string_new (NULL);

  while (mask != 0)
    {
      const char *effect = describe_effect (&outcomes[__builtin_ctzll (mask)]);
      const char *separator = " ";

      g_string_append_printf (text, "%s%s", text->len > 0 ? "; " : "", effect);
      PERF_FOR_EACH_BIT (i, mask)
        if (describe_effect (&outcomes[i]) == effect)
          {
            g_string_append_printf (text, "%s%s", separator, list->events[i]->name);
            separator = ", ";
            mask &= ~PERF_BIT (i);
          }
    }
  g_string_append_printf (text, ". %s", reason);
  return g_string_free (text, FALSE);
}

static atomic_bool is_quiet;

void
perf_outcomes_keep_quiet (void)
{
  is_quiet = TRUE;
}

void
perf_outcomes_report (const PerfEventList *list, const PerfOutcome *outcomes, guint64 mask)
{
  while (mask != 0 && !is_quiet)
    {
      const PerfCause *cause = &outcomes[__builtin_ctzll (mask)].cause;
      guint64 alike = 0;
      guint64 news = 0;

      perf_global_lock ();
      PERF_FOR_EACH_BIT (i, mask)
        if (outcomes[i].cause.reason == cause->reason)
          {
            alike |= PERF_BIT (i);
            news |= is_news (cause, list->events[i]->name) ? PERF_BIT (i) : 0;
          }
      if (news != 0 && cause->status != PERF_EVENT_STATUS_UNSUPPORTED)
        news = alike;
      perf_global_unlock ();
      if (news != 0)
        perf_report_queue (compose_message (list, outcomes, news, cause->reason));
      mask &= ~alike;
    }
}
