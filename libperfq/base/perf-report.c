/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/perf-report-private.h"

#include "base/perf-family-private.h"
#include "base/perf-lock-private.h"
#include <limits.h>
#include <pthread.h>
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

/* GLib aborts on a message from inside a log handler, and a host's handler may run queries.
 * It has no call that tells whether one is running, but it keeps their depth under a
 * thread-specific key, which a handler of our own can pick out. -1 until then. */
static atomic_int depth_key = -1;

static int
find_key_at_depth_one (void)
{
  for (int key = 0; key < PTHREAD_KEYS_MAX; key++)
    if (pthread_getspecific (key) == GUINT_TO_POINTER (1))
      return key;
  return -1;
}

static void
note_depth_key (const char *domain, GLogLevelFlags level, const char *text, gpointer unused)
{
  depth_key = find_key_at_depth_one ();
}

/* A thread that has any key at 1 may be in a handler already. So has each of GTask's. */
__attribute__ ((constructor)) static void
learn_depth_key (void)
{
  static const char domain[] = G_LOG_DOMAIN "-probe";
  guint handler;

  if (depth_key >= 0 || find_key_at_depth_one () >= 0)
    return;
  handler = g_log_set_handler (domain, G_LOG_LEVEL_DEBUG, note_depth_key, NULL);
  g_log (domain, G_LOG_LEVEL_DEBUG, "probe");
  g_log_remove_handler (domain, handler);
}

static gboolean
is_safe_to_log (void)
{
  if (bypassing)
    return FALSE;
  learn_depth_key ();
  return depth_key >= 0 && pthread_getspecific (depth_key) == NULL;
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
      if (!perf_family_is_news (text))
        continue;
      /* Servers seldom call setlocale(), and would log each quotation mark as "?". */
      plain = g_str_to_ascii (text, "C");
      if (is_safe_to_log ())
        g_message ("%s", plain);
      else
        dprintf (STDERR_FILENO, "perfq-Message: %s\n", plain);
    }
  perf_cancel_unblock ();
  flushing = FALSE;
}
