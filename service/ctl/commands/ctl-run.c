/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ctl-commands.h"
#include "ctl-profile-file.h"
#include "ctl-profiler.h"
#include "ctl-run-environment.h"
#include "ctl-run-report.h"
#include "perfq-run.h"
#include "pq-amount.h"
#include "pq-client-statistics.h"
#include "pq-log-file.h"

typedef struct
{
  /* (owned) (nullable) as typed */
  char *events;
  char *sample_every;
  char *app;
  char *log;
  char *output;
  char *profile_path;

  CtlProfileFormat profile_format;
  CtlSampling sampling;
  CtlProfiler *profiler; /* (owned) (nullable) */
  CtlProfile *profile;   /* (owned) (nullable) */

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
  g_clear_pointer (&self->profiler, ctl_profiler_free);
  g_clear_pointer (&self->profile, ctl_profile_free);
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
  g_free (self->profile_path);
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
    { "profile", 0, 0, G_OPTION_ARG_FILENAME, &self->profile_path,
      "Write a profile to this .txt, .folded, .svg or .pprof file", "FILE" },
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
  if (g_str_equal (self->output, "-"))
    return STDOUT_FILENO;
  if (self->log == NULL || !is_same_file (self->log, self->output))
    return open_for_writing (self->output, O_TRUNC, 0666, error);

  ctl_usage_error (error, "--log and --output name the same file.");
  return -1;
}

static gboolean
check_profile (Run *self, GError **error)
{
  return self->profile_path == NULL ||
         (ctl_profile_format_guess (self->profile_path, &self->profile_format, error) &&
          ctl_profile_check_path (self->profile_path, error) &&
          ctl_sampling_init (&self->sampling, NULL, 0, 0, error));
}

static gboolean
prepare_profiler (Run *self, GError **error)
{
  if (self->profile_path == NULL)
    return TRUE;
  if ((self->log != NULL && is_same_file (self->log, self->profile_path)) ||
      (self->output != NULL && is_same_file (self->output, self->profile_path)))
    return ctl_usage_error (error, "--profile needs a file of its own.");
  self->profiler = ctl_profiler_new (self->service.bus, NULL, &self->sampling, error);
  return self->profiler != NULL &&
         ctl_profiler_expect_command (self->profiler, self->service.area, error);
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

  if (report_fd != STDOUT_FILENO)
    dup3 (report_fd, STDOUT_FILENO, O_CLOEXEC);
  if (report_fd > STDERR_FILENO)
    close (report_fd);
  if (nothing < 0)
    return;
  dup3 (nothing, STDIN_FILENO, O_CLOEXEC);
  close (nothing);
}

static void
await_command (Run *self, int report_fd)
{
  if (self->profiler != NULL)
    {
      ctl_profiler_add_command (self->profiler, self->job.pid);
      ctl_profiler_start (self->profiler);
    }
  self->is_log_void = FALSE;
  give_up_streams (report_fd);
  while (!ctl_job_wait (&self->job))
    ctl_run_service_nudge (&self->service);
  if (self->profiler != NULL)
    ctl_profiler_stop (self->profiler);
}

static void
gather_profile (Run *self)
{
  g_autoptr (CtlProfiler) profiler = g_steal_pointer (&self->profiler);

  if (profiler == NULL)
    return;
  self->profile = ctl_profiler_finish (profiler, self->settings.sample_every > 1);
  self->profile->app = g_strdup (self->app);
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
      !check_profile (&self, error) || (self.log != NULL && !claim_log (&self, error)))
    return FALSE;

  ctl_job_init (&self.job);
  if ((report_fd = open_report (&self, error)) < 0 ||
      !ctl_run_service_start (&self.service, &self.settings, error) ||
      !prepare_profiler (&self, error))
    return FALSE;

  has_started = start_command (&self, options->arguments, error);
  if (has_started)
    await_command (&self, report_fd);
  options->exit_status = self.job.exit_status;
  if (!has_started || !gather_report (&self, error))
    return FALSE;

  gather_profile (&self);
  ctl_run_service_clear (&self.service);
  if (self.log != NULL)
    pq_log_file_seal (self.log);
  ctl_job_release_signals (&self.job);
  ctl_run_report_print (&self.report, &self.view, options->json, self.output != NULL);
  if (self.profile == NULL)
    return TRUE;

  ctl_profile_filter (self.profile, &options->filter);
  if (ctl_profile_get_total (self.profile).amount == 0)
    ctl_profile_add_note (self.profile,
                          "The profile has no samples%s. One is taken for each 10 ms of CPU time.",
                          options->filter.name != NULL ? " in queries of that name" : "");
  return ctl_profile_write (self.profile, self.profile_format, self.profile_path, error);
}
