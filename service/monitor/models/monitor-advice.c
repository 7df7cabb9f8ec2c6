/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-advice.h"

#include "monitor-footnotes.h"
#include "pq-text.h"

#define N_NAMES_IN_BANNER 3

void
monitor_advice_clear (MonitorAdvice *self)
{
  g_clear_pointer (&self->description, g_free);
}

static MonitorAdvice
advise_on_connection (MonitorService *service)
{
  gboolean system = service->bus_type == G_BUS_TYPE_SYSTEM;
  MonitorAdvice advice = { "network-offline-symbolic", .button = "_Try Again",
                           .action = "win.reconnect" };

  switch ((int) service->state)
    {
    case MONITOR_SERVICE_NO_BUS:
      advice.title = system ? "No System Bus" : "No Session Bus";
      advice.description = g_strdup (
          system ? "Start the system bus, or leave out “--system” to watch your own session."
                 : "Start the monitor from a desktop session, or with “--system” to watch system "
                   "services.");
      return advice;
    case MONITOR_SERVICE_ABSENT:
      advice.title = "Service Not Running";
      advice.description =
          g_strdup_printf ("Run “%s”. The monitor connects as soon as it is there.",
                           system ? "systemctl start perfqd" : "perfqd");
      return advice;
    case MONITOR_SERVICE_FAILED:
      advice.title = "Could Not Connect to the Service";
      advice.description = pq_text_plain (service->error);
      return advice;
    default:
      return (MonitorAdvice){ "content-loading-symbolic", "Connecting…", g_strdup ("") };
    }
}

static char *
find_refusal (MonitorTarget *target)
{
  MonitorApp *app;

  for (guint i = 0; (app = monitor_target_get_app (target, i)) != NULL; i++)
    {
      const char *error = perfq_dbus_app_get_settings_error (app->info);
      g_autofree char *plain = NULL;

      if (error == NULL || *error == '\0')
        continue;
      plain = pq_text_plain (error);
      return g_strdup_printf ("%s keeps its old list. %s", app->name, plain);
    }
  return NULL;
}

MonitorAdvice
monitor_advise (MonitorTarget *target, gboolean empty)
{
  MonitorService *service = target->service;
  char *refusal;

  if (service->state == MONITOR_SERVICE_UNWANTED)
    return (MonitorAdvice){ NULL };
  if (service->state != MONITOR_SERVICE_READY)
    return advise_on_connection (service);

  if (monitor_target_get_app (target, 0) == NULL)
    return (MonitorAdvice){
      "application-x-executable-symbolic",
      "No Applications",
      g_strdup_printf ("Start an application that uses perfq. “%sperfq-demo” is one to try.",
                       service->bus_type == G_BUS_TYPE_SYSTEM ? "PERFQ_BUS=system " : ""),
    };

  if (!monitor_target_get_enabled (target))
    return (MonitorAdvice){
      "org.perfq.Monitor-symbolic",
      "Counting Is Off",
      g_strdup ("Switch it on to see what each query costs."),
      "_Start Counting",
      "win.count",
    };

  if (service->error != NULL)
    return (MonitorAdvice){ "dialog-warning-symbolic", "Unreadable Results",
                            g_strdup (service->error) };

  if (service->statistics->reader.error != NULL)
    return (MonitorAdvice){ "dialog-warning-symbolic", "Unreadable Statistics",
                            g_strdup (service->statistics->reader.error) };

  refusal = find_refusal (target);
  if (refusal != NULL)
    return (MonitorAdvice){ "dialog-warning-symbolic", "Events Refused", refusal, "Choose _Events",
                            "win.choose-events" };

  if (!empty)
    return (MonitorAdvice){ NULL };
  if (service->store->paused)
    return (MonitorAdvice){
      "media-playback-pause-symbolic",
      "Paused",
      g_strdup ("Results are skipped until you resume."),
      "_Resume",
      "win.pause",
    };
  return (MonitorAdvice){
    "org.perfq.Monitor-symbolic",
    "Waiting for Queries",
    g_strdup (service->own_only
                  ? "Give one of your own applications some work. You are not authorized to see "
                    "other users’ queries."
                  : "Counting is on. Give the application some work, and its queries appear here."),
  };
}

char *
monitor_describe_flow (MonitorTarget *target, guint64 rate)
{
  const MonitorStore *store = target->service->store;
  const MonitorSums *sums = target->service->statistics->shown;
  guint sample_every = monitor_target_get_sample_every (target);
  g_autofree char *results =
      monitor_format_counted (monitor_target_count_results (target), "result", "results");
  GString *text = g_string_new (results);

  if (store->paused)
    g_string_append_printf (text, " · Paused, %'" G_GUINT64_FORMAT " skipped", store->n_skipped);
  else if (rate > 0)
    g_string_append_printf (text, " · %'" G_GUINT64_FORMAT " a second", rate);
  if (sample_every > 1)
    g_string_append_printf (text, " · Sampling 1 in %'u", sample_every);
  if (target->service->own_only || (sums != NULL && sums->statistics->own_only))
    g_string_append (text, " · Only your own applications");
  return g_string_free (text, FALSE);
}

MonitorText
monitor_describe_losses (MonitorTarget *target)
{
  guint64 n_dropped = monitor_target_get_n_dropped (target);
  guint64 n_lost = target->service->n_lost;

  if (n_dropped + n_lost == 0)
    return (MonitorText){ g_strdup ("None dropped"), .style = "missing" };
  return (MonitorText){
    monitor_format_counted (n_dropped + n_lost, "result dropped", "results dropped"),
    g_strdup_printf ("%'" G_GUINT64_FORMAT " never reached the service, and %'" G_GUINT64_FORMAT
                     " of any application came faster than the monitor could take them. "
                     "“perfqctl sample-every N” makes fewer.",
                     n_dropped, n_lost),
    "partial",
  };
}

char *
monitor_describe_period (const MonitorSums *sums)
{
  g_autofree char *period = monitor_format_period ((gint64) sums->statistics->since_ns,
                                                   (gint64) sums->statistics->now_ns);

  return g_strconcat (
      period, sums->is_cut ? ". The log’s size cap has removed what came before." : NULL, NULL);
}

char *
monitor_describe_sums (const MonitorSums *sums, const PqRow *key)
{
  static const char *const percentiles[] = { "p50", "p95", "p99" };
  const PqRow *row = monitor_sums_find (sums, key);
  g_autofree char *app = pq_text_plain (key->app);
  g_autofree char *count =
      monitor_format_counted (row != NULL ? row->count : 0, "query", "queries");
  g_autofree char *when = sums->steps != NULL
                              ? monitor_describe_period (sums)
                              : pq_format_time ((gint64) sums->statistics->since_ns, "%F %T");
  GString *text = g_string_new (NULL);

  g_string_printf (text, "%s of %s %s %s", count, app, sums->steps != NULL ? "from" : "since",
                   when);
  if (row != NULL && row->estimated_count != row->count)
    g_string_append_printf (text, " · A sample of about %'" G_GUINT64_FORMAT, row->estimated_count);
  for (guint i = 0; row != NULL && row->is_whole && i < G_N_ELEMENTS (percentiles); i++)
    {
      g_auto (MonitorText) time = monitor_describe_row (
          row, &(PqField){ PQ_FIELD_P50 + i, "", "ns" }, PQ_AGGREGATE_MEAN, FALSE);

      g_string_append_printf (text, " · %s %s", percentiles[i], time.text);
    }
  return g_string_free (text, FALSE);
}

/* Statistics remember an event long after the user has taken it off the list. */
static gboolean
is_still_wanted (MonitorTarget *target, const char *event)
{
  gboolean has_list = FALSE;
  MonitorApp *app;

  for (guint i = 0; (app = monitor_target_get_app (target, i)) != NULL; i++)
    {
      const char *const *events = perfq_dbus_control_get_events (app->control);

      if (events == NULL || events[0] == NULL)
        continue;
      if (g_strv_contains (events, event))
        return TRUE;
      has_list = TRUE;
    }
  return !has_list;
}

MonitorText
monitor_describe_uncounted (MonitorTarget *target, GPtrArray *events)
{
  g_autoptr (MonitorFootnotes) footnotes = monitor_footnotes_new ();
  g_autofree char *title = NULL;
  g_autofree char *gist = NULL;
  guint n_events = 0;

  for (guint i = 0; i < events->len; i++)
    {
      const MonitorMetric *event = events->pdata[i];

      if (!is_still_wanted (target, event->field.name))
        continue;
      monitor_footnotes_add (footnotes, event->name,
                             monitor_target_explain (target, NULL, event) ?: "");
      n_events++;
    }
  if (n_events == 0)
    return (MonitorText){ NULL };

  title = monitor_format_counted (n_events, "event", "events");
  gist = monitor_footnotes_join (footnotes, N_NAMES_IN_BANNER, " ");
  return (MonitorText){ g_strdup_printf ("%s cannot be counted: %s", title, gist),
                        monitor_footnotes_join (footnotes, G_MAXUINT, "\n\n") };
}
