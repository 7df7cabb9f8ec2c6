/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-follow.h"

#include "ctl-output.h"

/* ClickHouse wants no more than an insert a second from a client. */
#define INTERVAL_US G_TIME_SPAN_SECOND
#define LONGEST_PAUSE_US (30 * G_TIME_SPAN_SECOND)

/* The log is closed between rounds, which follows a file that perfqd has had to replace. */
static gboolean
run_round (const CtlOptions *options,
           const char *given,
           char **path,
           CtlRoundFunc func,
           gpointer user_data,
           GError **error)
{
  g_autoptr (PqLogFile) file = NULL;

  if (*path == NULL)
    *path = ctl_log_file_locate (options, given);
  if ((file = pq_log_file_open (*path, error)) != NULL)
    return func (file, user_data, error);

  /* perfqd may start after us, and with another file. */
  g_clear_pointer (path, g_free);
  return FALSE;
}

gboolean
ctl_follow_log (const CtlOptions *options,
                const char *given,
                gboolean follow,
                CtlRoundFunc func,
                gpointer user_data,
                GError **error)
{
  g_autofree char *path = NULL;
  g_autofree char *trouble = NULL;
  gint64 pause_us = INTERVAL_US;

  if (!follow)
    return run_round (options, given, &path, func, user_data, error);

  for (;; g_usleep (pause_us))
    {
      g_autoptr (GError) cause = NULL;
      gboolean ok = run_round (options, given, &path, func, user_data, &cause);

      g_main_context_iteration (NULL, FALSE); /* for ctl_output_watch_reader() */
      if (!ctl_output_flush (error))
        return FALSE;
      if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_BUSY))
        {
          g_propagate_error (error, g_steal_pointer (&cause));
          return FALSE;
        }

      /* A whole fleet sees an outage at once, and should not come back in step. */
      pause_us =
          ok || trouble == NULL
              ? INTERVAL_US
              : (gint64) (MIN (2 * pause_us, LONGEST_PAUSE_US) * g_random_double_range (0.75, 1));
      if (ok && trouble != NULL)
        ctl_warn ("Exporting again.");
      else if (!ok && g_strcmp0 (trouble, cause->message) != 0)
        ctl_warn ("%s (Will keep trying.)", cause->message);
      g_free (trouble);
      trouble = ok ? NULL : g_strdup (cause->message);
    }
}
