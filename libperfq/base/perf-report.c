/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/perf-report-private.h"

#include "base/perf-lock-private.h"
#include <stdio.h>
#include <unistd.h>

/* Guarded by the global lock. */
static GQueue pending = G_QUEUE_INIT;

/* Spares the lock to queries that flush at every step, as those under another list do. */
static atomic_bool has_pending;

static gboolean bypassing; /* set only while the process has one thread */

void
perf_report_queue (char *text)
{
  perf_global_lock ();
  g_queue_push_tail (&pending, text);
  has_pending = TRUE;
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
