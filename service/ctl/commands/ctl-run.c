/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ctl-commands.h"
#include "ctl-run-environment.h"
#include "ctl-run-report.h"
#include "perfq-run.h"
#include "pq-amount.h"
#include "pq-client-statistics.h"

typedef struct
{
  /* (owned) (nullable) as typed */
  char *events;
  char *sample_every;
  char *app;
  char *log;
  char *output;

  CtlStatsView view;
  CtlRunSettings settings;
  CtlJob job;
  CtlRunService service;
  CtlRunReport report;
  GStrv environment;    /* (owned) the command's */
  gboolean is_log_void; /* we have made it, and the command has not started */
} Run;

static void
run_clear (Run *self)
{
  ctl_run_service_clear (&self->service);
  if (self->is_log_void)
    unlink (self->log);
  ctl_run_report_clear (&self->report);
  ctl_job_clear (&self->job);
  ctl_stats_view_clear (&self->view);
  g_strfreev (self->environment);
  g_free (self->events);
  g_free (self->sample_every);
  g_free (self->app);
  g_free (self->log);
  g_free (self->output);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Run, run_clear)

static void
replace_text (char **place, char *text)
{
  g_free (*place);
  *place = text;
}

static gboolean
parse_options (Run *self, CtlOptions *options, GError **error)
{
  const GOptionEntry entries[] = {
    { "events", 'e', 0, G_OPTION_ARG_FILENAME, &self->events,
      "Count these events and presets, not “default”", "EVENT,…" },
    { "sample-every", 0, 0, G_OPTION_ARG_FILENAME, &self->sample_every, "Count one query in N",
      "N" },
    { "app", 'a', 0, G_OPTION_ARG_FILENAME, &self->app,
      "Give the application this name, not the command's", "NAME" },
    { "log", 0, 0, G_OPTION_ARG_FILENAME, &self->log, "Keep a query log in this new file", "FILE" },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &self->output,
      "Write the report here, not to standard error", "FILE" },
    G_OPTION_ENTRY_NULL,
  };
  guint64 every = 1;

  g_option_context_add_main_entries (options->context, entries, NULL);
  if (!ctl_stats_view_parse (&self->view, options, CTL_OPTIONS_COMMAND, error) ||
      (self->sample_every != NULL &&
       !pq_parse_count (self->sample_every, 1, G_MAXUINT32, &every, error)))
    return FALSE;
  if (options->arguments[0] == NULL)
    return ctl_usage_error (error, "Give a command, as in “perfqctl run -- sqlite3 shop.db”.");
  if (self->app != NULL && *g_strstrip (self->app) == '\0')
    return ctl_usage_error (error, "--app needs a name.");

  if (self->app == NULL)
    self->app = g_path_get_basename (options->arguments[0]);
  replace_text (&self->app, g_utf8_make_valid (self->app, -1));
  self->settings = (CtlRunSettings){ self->app, NULL, (guint) every, self->log };
  return TRUE;
}

/* The share needs the clock, whether it is to be shown or not. */
static gboolean
choose_events (Run *self, GError **error)
{
  g_autoptr (PerfEventsCounters) model = perf_events_counters_new ();
  g_autofree char *expanded = NULL;
  g_autofree char *longer = NULL;
  g_auto (GStrv) names = NULL;

  replace_text (&self->events,
                g_utf8_make_valid (self->events != NULL ? self->events : "default", -1));
  if (!perf_events_counters_set_event_list (model, self->events, error))
    return FALSE;

  expanded = perf_events_counters_dup_event_list (model);
  names = g_strsplit_set (expanded, ",{}", -1);
  longer = g_strconcat (expanded, "," CTL_RUN_CLOCK, NULL);
  self->report.hides_clock = !g_strv_contains ((const char *const *) names, CTL_RUN_CLOCK) &&
                             perf_events_counters_set_event_list (model, longer, NULL);
  if (self->report.hides_clock)
    replace_text (&self->events, g_steal_pointer (&longer));
  self->settings.events = self->events;
  return TRUE;
}

static int
open_for_writing (const char *path, int flags, mode_t mode, GError **error)
{
  int fd = open (path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | flags, mode);
  int failure = errno;

  if (fd < 0 && failure == EEXIST)
    g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_EXIST,
                 "“%s” exists already. The log of a run needs a new file.", path);
  else if (fd < 0)
    g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (failure), "Cannot write “%s”: %s",
                 path, g_strerror (failure));
  return fd;
}

static gboolean
claim_log (Run *self, GError **error)
{
  int fd = open_for_writing (self->log, O_EXCL, 0600, error);

  self->is_log_void = fd >= 0;
  if (fd >= 0)
    close (fd);
  return self->is_log_void;
}

static gboolean
is_same_file (const char *one, const char *other)
{
  struct stat a, b;

  return stat (one, &a) == 0 && stat (other, &b) == 0 && a.st_dev == b.st_dev &&
         a.st_ino == b.st_ino;
}

/* Before the command runs, so that a mistake does not cost its report. */
static int
open_report (const Run *self, GError **error)
{
  if (self->output == NULL)
    return STDERR_FILENO;
  if (self->log == NULL || !is_same_file (self->log, self->output))
    return open_for_writing (self->output, O_TRUNC, 0666, error);

  ctl_usage_error (error, "--log and --output name the same file.");
  return -1;
}

static gboolean
start_command (Run *self, GStrv argv, GError **error)
{
  g_autofree char *preload = ctl_run_find_preload ();

  self->report.has_preload = preload != NULL;
  if (preload != NULL)
    self->environment = ctl_run_add_preload (self->environment, preload);
  self->environment = ctl_run_service_announce (&self->service, self->app, self->environment);
  return ctl_job_start (&self->job, argv, self->environment, self->service.area, error);
}

/* The other end of a pipe must see the command close it, so we keep no copy. */
static void
give_up_streams (int report_fd)
{
  int nothing = open ("/dev/null", O_RDONLY | O_CLOEXEC);

  dup3 (report_fd, STDOUT_FILENO, O_CLOEXEC);
  if (report_fd != STDERR_FILENO)
    close (report_fd);
  if (nothing < 0)
    return;
  dup3 (nothing, STDIN_FILENO, O_CLOEXEC);
  close (nothing);
}

static gboolean
gather_report (Run *self, GError **error)
{
  CtlRunReport *report = &self->report;

  report->settings = &self->settings;
  report->job = &self->job;
  return ctl_run_service_finish (&self->service, &report->losses, error) &&
         (report->statistics = pq_statistics_fetch (self->service.bus, &(PqFilter){ 0 }, error));
}

gboolean
ctl_command_run (CtlOptions *options, GError **error)
{
  g_auto (Run) self = { .report.is_nested = g_getenv (PERFQ_RUN_BUS_VARIABLE) != NULL };
  gboolean has_started;
  int report_fd;

  self.environment = ctl_run_take_environment ();
  if (!parse_options (&self, options, error) || !choose_events (&self, error) ||
      (self.log != NULL && !claim_log (&self, error)))
    return FALSE;

  ctl_job_init (&self.job);
  if ((report_fd = open_report (&self, error)) < 0 ||
      !ctl_run_service_start (&self.service, &self.settings, error))
    return FALSE;

  has_started = start_command (&self, options->arguments, error);
  if (has_started)
    {
      self.is_log_void = FALSE;
      give_up_streams (report_fd);
      while (!ctl_job_wait (&self.job))
        ctl_run_service_nudge (&self.service);
    }
  options->exit_status = self.job.exit_status;
  if (!has_started || !gather_report (&self, error))
    return FALSE;

  ctl_run_service_clear (&self.service);
  ctl_job_release_signals (&self.job);
  ctl_run_report_print (&self.report, &self.view, options->json, self.output != NULL);
  return TRUE;
}
