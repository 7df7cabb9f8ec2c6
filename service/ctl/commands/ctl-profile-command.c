/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <glib-unix.h>
#include <unistd.h>

#include "ctl-commands.h"
#include "ctl-output.h"
#include "ctl-profile-file.h"
#include "ctl-profiler.h"
#include "pq-amount.h"
#include "pq-format.h"

#define DEFAULT_DURATION "10s"
#define GLANCE_MS 100

typedef struct
{
  /* (owned) (nullable) as typed */
  char *duration;
  char *frequency;
  char *period;
  char *event;
  char *format_name;
  char *output;
  gboolean waits;

  guint64 duration_ns;
  CtlProfileFormat format;
  CtlSampling sampling;
} Request;

static void
request_clear (Request *self)
{
  g_free (self->duration);
  g_free (self->frequency);
  g_free (self->period);
  g_free (self->event);
  g_free (self->format_name);
  g_free (self->output);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Request, request_clear)

static gboolean
choose_output (Request *self, GError **error)
{
  if (g_strcmp0 (self->output, "-") == 0)
    g_clear_pointer (&self->output, g_free);
  if (self->output != NULL)
    ctl_profile_format_guess (self->output, &self->format, NULL);
  if (self->format_name != NULL &&
      !ctl_profile_format_parse (self->format_name, &self->format, error))
    return FALSE;

  if (self->output != NULL)
    return ctl_profile_check_path (self->output, error);
  if (self->format == CTL_PROFILE_PPROF && isatty (STDOUT_FILENO))
    return ctl_usage_error (error, "A pprof profile is not text. Give -o FILE.");
  return TRUE;
}

static gboolean
parse_frequency (char *text, guint64 *frequency, GError **error)
{
  gsize length = strlen (g_strstrip (text));

  if (length > 2 && g_ascii_strcasecmp (text + length - 2, "hz") == 0)
    text[length - 2] = '\0';
  return pq_parse_count (text, 1, CTL_MAX_FREQUENCY, frequency, error);
}

static gboolean
choose_sampling (Request *self, GError **error)
{
  guint64 frequency = 0, period = 0;

  if ((self->frequency != NULL && !parse_frequency (self->frequency, &frequency, error)) ||
      (self->period != NULL && !pq_parse_count (self->period, 1, G_MAXINT32, &period, error)))
    return FALSE;
  if (!self->waits)
    return ctl_sampling_init (&self->sampling, self->event, frequency, period, error);
  if (self->event != NULL || period != 0)
    return ctl_usage_error (error, "--waits samples time, and takes no --event or --period.");
  return ctl_sampling_init_waits (&self->sampling, frequency, error);
}

static gboolean
parse_options (Request *self, CtlOptions *options, GError **error)
{
  const GOptionEntry entries[] = {
    { "duration", 0, 0, G_OPTION_ARG_FILENAME, &self->duration,
      "Sample for this long, not " DEFAULT_DURATION, "DURATION" },
    { "frequency", 0, 0, G_OPTION_ARG_FILENAME, &self->frequency,
      "Sample each thread this often a second, not " G_STRINGIFY (CTL_DEFAULT_FREQUENCY), "HZ" },
    { "event", 'e', 0, G_OPTION_ARG_FILENAME, &self->event,
      "Show where this event happens, not where CPU time goes", "EVENT" },
    { "period", 0, 0, G_OPTION_ARG_FILENAME, &self->period, "Sample one of N such events", "N" },
    { "waits", 0, 0, G_OPTION_ARG_NONE, &self->waits, "Show where queries are blocked" },
    { "format", 0, 0, G_OPTION_ARG_FILENAME, &self->format_name,
      "Write this, whatever the file's suffix", "top|folded|svg|pprof" },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &self->output,
      "Write the profile here, not to standard output", "FILE" },
    G_OPTION_ENTRY_NULL,
  };

  if (!ctl_options_parse (options, CTL_OPTIONS_BUS | CTL_OPTIONS_APP | CTL_OPTIONS_NAME, entries,
                          error) ||
      !pq_parse_duration (self->duration != NULL ? self->duration : DEFAULT_DURATION,
                          &self->duration_ns, error))
    return FALSE;
  if (self->duration_ns == 0)
    return ctl_usage_error (error, "--duration must be more than 0.");
  return choose_output (self, error) && choose_sampling (self, error);
}

static gboolean
check_one_name (GPtrArray *apps, GError **error)
{
  const PqApp *first = apps->len > 0 ? apps->pdata[0] : NULL;
  const PqApp *last = apps->len > 0 ? apps->pdata[apps->len - 1] : NULL;

  if (first == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   "No application is connected. “perfqctl run --profile FILE -- COMMAND” profiles "
                   "one from its start.");
      return FALSE;
    }
  return g_str_equal (first->name, last->name) ||
         ctl_usage_error (error,
                          "Several applications are connected, such as “%s” and “%s”. Choose one "
                          "with --app.",
                          first->name, last->name);
}

/* Applications may share a name. @obstacles: gets the messages of those that are left out */
static gboolean
add_apps (CtlProfiler *profiler, GPtrArray *apps, GPtrArray *obstacles, GError **error)
{
  for (guint i = 0; i < apps->len; i++)
    {
      g_autoptr (GError) obstacle = NULL;

      if (!ctl_profiler_add_app (profiler, apps->pdata[i], &obstacle))
        g_ptr_array_add (obstacles, g_strdup (obstacle->message));
    }
  if (obstacles->len < apps->len)
    return TRUE;
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, obstacles->pdata[0]);
  return FALSE;
}

static gboolean
on_signal (gpointer is_interrupted)
{
  *(gboolean *) is_interrupted = TRUE;
  return G_SOURCE_CONTINUE;
}

static gboolean
on_glance (gpointer unused)
{
  return G_SOURCE_CONTINUE;
}

static void
sample_for_a_while (CtlProfiler *profiler, const Request *request, const char *app)
{
  gint64 end = g_get_monotonic_time () + (gint64) (request->duration_ns / 1000);
  g_autofree char *duration = pq_format_quantity ((double) request->duration_ns, "ns");
  gboolean is_interrupted = FALSE;
  guint sources[] = {
    g_unix_signal_add (SIGINT, on_signal, &is_interrupted),
    g_unix_signal_add (SIGTERM, on_signal, &is_interrupted),
  };

  ctl_profiler_start (profiler);
  if (isatty (STDERR_FILENO))
    ctl_warn ("Profiling %s for %s. Ctrl+C ends it sooner.", app, duration);
  for (gint64 left; (left = end - g_get_monotonic_time ()) > 0 && !is_interrupted &&
                    !ctl_profiler_is_over (profiler);)
    {
      guint timer = g_timeout_add (MIN (left / 1000, GLANCE_MS), on_glance, NULL);

      g_main_context_iteration (NULL, TRUE);
      g_source_remove (timer);
    }
  ctl_profiler_stop (profiler);

  /* From here on a signal ends us at once. */
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++)
    g_source_remove (sources[i]);
}

static gboolean
are_any_sampled (GPtrArray *apps)
{
  for (guint i = 0; apps != NULL && i < apps->len; i++)
    {
      const PqSettings *settings = &((PqApp *) apps->pdata[i])->settings;

      if (settings->sample_every > 1 || !settings->enabled)
        return TRUE;
    }
  return FALSE;
}

static void
note_latecomers (CtlProfile *profile, guint count)
{
  if (count > 0)
    ctl_profile_add_note (profile,
                          "Processes that connected under that name meanwhile, and are left out: "
                          "%u. “perfqctl run --profile” follows all that a command starts.",
                          count);
}

gboolean
ctl_command_profile (CtlOptions *options, GError **error)
{
  g_auto (Request) request = { 0 };
  g_autoptr (GDBusConnection) bus = NULL;
  g_autoptr (GPtrArray) apps = NULL;
  g_autoptr (GPtrArray) apps_after = NULL;
  g_autoptr (GPtrArray) obstacles = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (CtlProfile) profile = NULL;
  g_autoptr (CtlProfiler) profiler = NULL;
  const char *app;

  if (!parse_options (&request, options, error) ||
      (bus = pq_client_connect (&options->bus, error)) == NULL ||
      (apps = pq_apps_require (bus, &options->filter, error)) == NULL ||
      !check_one_name (apps, error))
    return FALSE;
  app = ((PqApp *) apps->pdata[0])->name;
  if ((profiler = ctl_profiler_new (bus, app, &request.sampling, error)) == NULL ||
      !add_apps (profiler, apps, obstacles, error))
    return FALSE;

  sample_for_a_while (profiler, &request, app);
  pq_client_stop_activating ();
  apps_after = pq_apps_fetch_settings (bus, &options->filter, NULL);
  profile = ctl_profiler_finish (profiler, are_any_sampled (apps) || are_any_sampled (apps_after));

  if (obstacles->len > 0)
    ctl_profile_add_note (profile, "%u of %u applications of that name are left out. %s",
                          obstacles->len, apps->len, (char *) obstacles->pdata[0]);
  else if (options->filter.app == NULL || g_str_equal (options->filter.app, app))
    note_latecomers (profile, ctl_profiler_count_namesakes (profiler));
  ctl_profile_filter (profile, &options->filter);
  if (ctl_profile_get_total (profile).amount == 0)
    ctl_profile_add_note (profile, "%s had no samples%s. Profile it while it is %s.", app,
                          options->filter.name != NULL ? " in queries of that name" : "",
                          request.waits ? "blocked in a query" : "busy");
  return ctl_profile_write (profile, request.format, request.output, error);
}
