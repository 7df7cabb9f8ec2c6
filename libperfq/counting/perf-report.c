/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-report-private.h"

#include "perf-lock-private.h"
#include <stdio.h>
#include <unistd.h>

/* Operators can make up event names without end. Past this many, results alone say why. */
#define MAX_REPORTED 1024

/* Guarded by the global lock. */
static GHashTable *reported;
static GQueue pending = G_QUEUE_INIT;

/* Spares the lock to queries that flush at every step, as those under another list do. */
static atomic_bool has_pending;

static gboolean bypassing; /* set only while the process has one thread */

static void
push (char *text)
{
  g_queue_push_tail (&pending, text);
  has_pending = TRUE;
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
compose (const PerfEventList *list, const PerfOutcome *outcomes, guint64 mask, const char *reason)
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

void
perf_report_outcomes (const PerfEventList *list, const PerfOutcome *outcomes, guint64 mask)
{
  while (mask != 0)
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
      if (news != 0)
        push (compose (list, outcomes, news, cause->reason));
      perf_global_unlock ();
      mask &= ~alike;
    }
}

void
perf_report_queue (char *text)
{
  perf_global_lock ();
  push (text);
  perf_global_unlock ();
}

void
perf_report_bypass_glib (void)
{
  bypassing = TRUE;
}

/* The query may be running inside the host's log handler, which cannot be told
 * from here, and GLib aborts on a message from there unless these masks say not to. */
static void
log_without_aborting (const char *text)
{
  static guint n_logging; /* guarded by the global lock, as is the next */
  static GLogLevelFlags was_fatal;

  perf_global_lock ();
  if (n_logging++ == 0)
    {
      GLogLevelFlags ours = g_log_set_fatal_mask (G_LOG_DOMAIN, G_LOG_LEVEL_ERROR);

      g_log_set_fatal_mask (G_LOG_DOMAIN, ours & ~G_LOG_FLAG_RECURSION);
      was_fatal = g_log_set_always_fatal (G_LOG_LEVEL_ERROR);
      g_log_set_always_fatal (was_fatal & ~G_LOG_FLAG_RECURSION);
    }
  perf_global_unlock ();

  g_message ("%s", text);

  perf_global_lock ();
  if (--n_logging == 0)
    g_log_set_always_fatal (was_fatal);
  perf_global_unlock ();
}

void
perf_report_flush (void)
{
  /* A handler's own queries leave their messages to this loop. */
  static _Thread_local gboolean flushing;

  if (!has_pending || flushing)
    return;
  flushing = TRUE;
  perf_cancel_block ();
  for (;;)
    {
      g_autofree char *text = NULL;
      g_autofree char *plain = NULL;

      perf_global_lock ();
      text = g_queue_pop_head (&pending);
      has_pending = pending.length > 0;
      perf_global_unlock ();
      if (text == NULL)
        break;
      /* Servers seldom call setlocale(), and would log each quotation mark as "?". */
      plain = g_str_to_ascii (text, "C");
      if (bypassing)
        dprintf (STDERR_FILENO, "perfq-Message: %s\n", plain);
      else
        log_without_aborting (plain);
    }
  perf_cancel_unblock ();
  flushing = FALSE;
}
