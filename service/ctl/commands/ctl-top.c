/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-commands.h"
#include "ctl-screen.h"
#include "ctl-top-view.h"
#include "pq-amount.h"
#include "pq-apps.h"

#define DEFAULT_INTERVAL_MS 2000
#define MIN_INTERVAL_MS 100
#define MAX_INTERVAL_MS (24 * 3600 * 1000)

static void
top_clear (CtlTop *self)
{
  g_clear_object (&self->bus);
  g_clear_pointer (&self->latest, pq_statistics_free);
  g_clear_pointer (&self->gain, pq_statistics_free);
  g_free (self->absence);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CtlTop, top_clear)

static gboolean
read_service (CtlTop *self, GError **error)
{
  PqFilter *filter = &self->options->filter;
  g_autoptr (PqRoot) root = NULL;
  g_autoptr (GPtrArray) apps = NULL;
  PqStatistics *now;

  if ((self->bus == NULL && (self->bus = pq_client_connect (&self->options->bus, error)) == NULL) ||
      !pq_apps_resolve_pid (self->bus, filter, error) ||
      (root = pq_root_fetch (self->bus, error)) == NULL ||
      (apps = pq_apps_fetch (self->bus, filter, error)) == NULL)
    return FALSE;

  now = self->latest == NULL ? pq_statistics_require (self->bus, filter, error)
                             : pq_statistics_fetch (self->bus, filter, error);
  if (now == NULL)
    return FALSE;

  g_clear_pointer (&self->gain, pq_statistics_free);
  if (self->latest != NULL)
    {
      self->gain = pq_statistics_new_gain (now, self->latest);
      pq_statistics_free (self->latest);
    }
  self->latest = now;
  self->silence = pq_apps_explain_silence (apps);
  self->dropped = root->dropped;
  return TRUE;
}

static void
note_absence (CtlTop *self, const GError *cause)
{
  gboolean known = self->absence != NULL;

  pq_client_disconnect (&self->bus);
  g_free (self->absence);
  self->absence = g_strdup_printf ("Waiting: %s", cause->message);
  if (self->on_screen)
    ctl_top_show (self);
  else if (!known)
    ctl_warn ("%s", self->absence);
}

static void
refresh_report (CtlTop *self)
{
  g_autoptr (GError) cause = NULL;

  if (read_service (self, &cause))
    {
      g_clear_pointer (&self->absence, g_free);
      ctl_top_show (self);
      self->done |= --self->reports_left == 0;
    }
  else if (pq_client_is_away (cause))
    note_absence (self, cause);
  else
    {
      self->error = g_steal_pointer (&cause);
      self->done = TRUE;
    }
}

static void
on_timeout (gpointer timer)
{
  *(guint *) timer = 0;
}

/* Answers keys meanwhile. It runs from the end of a report, so that perfqd gets a rest
 * however long thousands of names take to read. */
static gboolean
wait_interval (CtlTop *self, guint interval_ms)
{
  guint timer = 0;

  timer = g_timeout_add_once (interval_ms, on_timeout, &timer);
  while (!self->done && timer != 0)
    g_main_context_iteration (NULL, TRUE);
  g_clear_handle_id (&timer, g_source_remove);
  return !self->done;
}

static gboolean
run_top (CtlTop *self, guint interval_ms, GError **error)
{
  g_autoptr (CtlScreen) screen = NULL;

  if (!read_service (self, error) ||
      (self->on_screen && (screen = ctl_screen_new (ctl_top_on_key, self, error)) == NULL))
    return FALSE;
  if (self->latest->own_only && !self->on_screen)
    ctl_warn (CTL_OWN_ONLY_NOTE);
  pq_client_stop_activating ();

  ctl_top_show (self);
  self->done |= --self->reports_left == 0;

  while (wait_interval (self, interval_ms))
    refresh_report (self);

  if (self->error == NULL)
    return TRUE;
  g_propagate_error (error, self->error);
  return FALSE;
}

static gboolean
parse_interval (const char *text, guint *interval_ms, GError **error)
{
  /* top and watch have taught people that a bare number is seconds. */
  g_autofree char *seconds = g_strconcat (text, "s", NULL);
  gboolean bare = text[strspn (text, "0123456789. ")] == '\0';
  guint64 ns;

  if (!pq_parse_duration (bare ? seconds : text, &ns, error))
    return FALSE;
  if (ns / 1000000 < MIN_INTERVAL_MS || ns / 1000000 > MAX_INTERVAL_MS)
    return ctl_usage_error (error, "--interval must be from 100ms to 24h.");

  *interval_ms = (guint) (ns / 1000000);
  return TRUE;
}

gboolean
ctl_command_top (CtlOptions *options, GError **error)
{
  g_auto (CtlRanking) ranking = { .standard_columns = "count,sum,mean",
                                  .aggregate = PQ_AGGREGATE_SUM,
                                  .use_self = TRUE };
  g_auto (CtlTop) self = { options, &ranking, .reports_left = G_MAXUINT64 };
  g_autofree char *interval = NULL;
  g_autofree char *reports = NULL;
  const GOptionEntry entries[] = {
    { "interval", 'i', 0, G_OPTION_ARG_FILENAME, &interval, "Time between reports; by default 2s",
      "DURATION" },
    { "reports", 0, 0, G_OPTION_ARG_FILENAME, &reports,
      "Print N reports and stop, even on a terminal", "N" },
    { "all", 0, 0, G_OPTION_ARG_NONE, &self.all,
      "Report everything so far, not the last interval" },
    G_OPTION_ENTRY_NULL,
  };
  guint interval_ms = DEFAULT_INTERVAL_MS;

  g_option_context_set_description (
      options->context,
      "The first report covers everything so far, and each later one the last interval.\n"
      "Into a pipe there is one report, unless --interval or --reports is given.\n"
      "A FIELD is count; sum or mean of the wall time; an event; or a metric.\n");
  if (!ctl_ranking_parse (&ranking, options, CTL_OPTIONS_SERVICE, entries, error) ||
      (interval != NULL && !parse_interval (interval, &interval_ms, error)) ||
      (reports != NULL && !pq_parse_count (reports, 1, G_MAXUINT32, &self.reports_left, error)))
    return FALSE;

  /* A percentile or a maximum would leave every interval empty, or in no order. */
  self.all |= ctl_ranking_get_kinds (&ranking) >= 1U << PQ_FIELD_P50;
  self.on_screen = !options->json && reports == NULL && ctl_output_get_size (NULL, NULL);
  if (!self.on_screen && interval == NULL && reports == NULL)
    self.reports_left = 1;
  return run_top (&self, interval_ms, error);
}
