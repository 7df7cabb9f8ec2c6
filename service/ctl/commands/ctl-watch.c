/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <math.h>

#include "ctl-commands.h"
#include "ctl-output.h"
#include "ctl-watch-view.h"
#include "pq-amount.h"
#include "pq-apps.h"
#include "pq-client-statistics.h"
#include "pq-result-json.h"
#include "pq-subscription.h"

#define RETRY_US (250 * G_TIME_SPAN_MILLISECOND)

typedef struct
{
  const CtlOptions *options;
  CtlWatchView *view; /* (nullable) with --json */
  gboolean use_self;
  guint64 results_left;

  /* Each subscription has its own connection, so nothing of an old one can reach the next. */
  GDBusConnection *bus; /* (owned) (nullable) */
  guint handler;
  PqSubscription subscription;
  guint64 dropped_here;
  guint64 dropped_by_apps;

  GError *error; /* (owned) */
} Watch;

static gboolean
is_done (const Watch *self)
{
  return self->results_left == 0 || self->error != NULL;
}

/* @total is the service's running count, and *@seen what has been reported of it. */
static void
report_drops (Watch *self, guint64 total, guint64 *seen, const char *where, const char *cause)
{
  g_autoptr (GString) json = NULL;
  guint64 count = total - MIN (total, *seen);

  *seen += count;
  if (count == 0)
    return;
  if (self->view != NULL)
    {
      ctl_warn ("%" G_GUINT64_FORMAT " result%s dropped: %s.", count, ctl_plural (count), cause);
      return;
    }

  json = pq_json_new ();
  pq_json_add_string (json, "type", "dropped");
  pq_json_add_string (json, "where", where);
  pq_json_add_count (json, "count", count);
  ctl_print_json (json);
}

static void
print_batch (Watch *self, PqBatch *batch)
{
  const PqFilter *filter = &self->options->filter;
  g_autoptr (GPtrArray) results = g_ptr_array_new ();
  g_autoptr (GString) line = g_string_new (NULL);

  for (gsize i = 0; i < batch->n_results && self->results_left > 0; i++)
    {
      const PqResult *result = &batch->results[i];

      if (!pq_filter_accepts_name (filter, result->name) ||
          !pq_result_passes (result, filter->conditions, self->use_self))
        continue;
      self->results_left--;
      if (self->view != NULL)
        g_ptr_array_add (results, &batch->results[i]);
      else
        ctl_print_json (pq_json_assign_result (line, result));
    }
  if (results->len > 0)
    ctl_watch_view_print (self->view, results);
}

static void
on_batch (PqBatch *batch, gpointer user_data)
{
  Watch *self = user_data;

  if (is_done (self))
    return;
  if (batch != NULL)
    print_batch (self, batch);
  else
    report_drops (self, self->subscription.n_dropped, &self->dropped_here, "watch",
                  "they came faster than this could print them");
  ctl_output_flush (&self->error);
}

static void
on_properties_changed (GDBusConnection *bus,
                       const char *sender,
                       const char *path,
                       const char *interface,
                       const char *member,
                       GVariant *parameters,
                       gpointer user_data)
{
  g_autoptr (GVariant) changed = NULL;
  Watch *self = user_data;
  guint64 dropped;

  if (self->subscription.is_lost || is_done (self) ||
      !g_variant_is_of_type (parameters, G_VARIANT_TYPE ("(sa{sv}as)")))
    return;

  changed = g_variant_get_child_value (parameters, 1);
  if (g_variant_lookup (changed, "ResultsDropped", "t", &dropped))
    report_drops (self, dropped, &self->dropped_by_apps, "apps",
                  "applications could not deliver them");
  ctl_output_flush (&self->error);
}

/* perfqd leaves out what cannot pass, so that a rare match is not lost among the rest. Its
 * bounds are inclusive, whole and on totals, so every condition is applied here too. */
static GVariant *
make_subscription_options (const PqFilter *filter)
{
  g_auto (GVariantDict) options = G_VARIANT_DICT_INIT (NULL);
  g_auto (GVariantBuilder) values = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{st}"));

  if (filter->pid != 0)
    g_variant_dict_insert (&options, "pid", "u", filter->pid);
  else if (filter->app != NULL)
    g_variant_dict_insert (&options, "app", "s", filter->app);

  for (guint i = 0; i < filter->conditions->len; i++)
    {
      const PqCondition *condition = &g_array_index (filter->conditions, PqCondition, i);
      long double count = floorl (condition->limit / condition->field.scale);
      guint64 least;

      if (*condition->relation != '>')
        continue;
      if (condition->field.scale == 1 && !pq_condition_holds (condition, count))
        count++;

      least = (guint64) MIN (count, G_MAXUINT64);
      if (condition->field.kind == PQ_FIELD_WALL)
        g_variant_dict_insert (&options, "min-wall-ns", "t", least);
      else if (condition->field.kind == PQ_FIELD_EVENT)
        g_variant_builder_add (&values, "{st}", condition->field.name, least);
    }

  g_variant_dict_insert_value (&options, "min-values", g_variant_builder_end (&values));
  return g_variant_dict_end (&options);
}

static void
drop_subscription (Watch *self)
{
  pq_subscription_clear (&self->subscription);
  if (self->bus != NULL)
    g_dbus_connection_signal_unsubscribe (self->bus, self->handler);
  pq_client_disconnect (&self->bus);

  /* GDBus lets go of a connection from the main context. */
  while (g_main_context_iteration (NULL, FALSE))
    ;
}

static gboolean
start_subscription (Watch *self, GError **error)
{
  const PqFilter *filter = &self->options->filter;
  g_autoptr (PqRoot) root = NULL;
  g_autoptr (GPtrArray) apps = NULL;
  const char *silence;

  self->bus = pq_client_connect (&self->options->bus, error);
  if (self->bus == NULL)
    return FALSE;

  self->dropped_here = 0;
  self->handler = g_dbus_connection_signal_subscribe (
      self->bus, PERFQ_BUS_NAME, "org.freedesktop.DBus.Properties", "PropertiesChanged",
      PERFQ_ROOT_PATH, PERFQ_RESULTS_INTERFACE, G_DBUS_SIGNAL_FLAGS_NONE, on_properties_changed,
      self, NULL);

  if ((root = pq_root_fetch (self->bus, error)) == NULL ||
      (apps = pq_apps_fetch (self->bus, filter, error)) == NULL ||
      !pq_subscription_start (&self->subscription, self->bus, make_subscription_options (filter),
                              on_batch, self, error))
    return FALSE;

  self->dropped_by_apps = root->dropped;
  if (self->subscription.own_only)
    ctl_warn (CTL_OWN_ONLY_NOTE);

  silence = pq_apps_explain_silence (apps);
  ctl_warn ("Watching. %s", silence != NULL ? silence : "Ctrl+C stops.");
  return TRUE;
}

static void
wait_for_service (Watch *self)
{
  ctl_warn ("perfqd has gone. Waiting for it; results until then will be missed.");
  pq_client_stop_activating ();

  do
    {
      g_clear_error (&self->error);
      drop_subscription (self);
      g_usleep (RETRY_US);
    }
  while (!start_subscription (self, &self->error) && pq_client_is_away (self->error));
}

static gboolean
run_watch (Watch *self, GError **error)
{
  ctl_output_watch_reader ();
  start_subscription (self, &self->error);
  while (!is_done (self) && ctl_output_check (&self->error))
    if (self->subscription.error != NULL)
      self->error = g_steal_pointer (&self->subscription.error);
    else if (self->subscription.is_lost ||
             (g_dbus_connection_is_closed (self->bus) && !g_main_context_pending (NULL)))
      wait_for_service (self);
    else
      g_main_context_iteration (NULL, TRUE);
  drop_subscription (self);

  if (self->error == NULL)
    return TRUE;
  g_propagate_error (error, self->error);
  return FALSE;
}

gboolean
ctl_command_watch (CtlOptions *options, GError **error)
{
  g_autofree char *limit = NULL;
  g_autofree char *columns_text = NULL;
  Watch self = { options, .results_left = G_MAXUINT64 };
  const GOptionEntry entries[] = {
    { "limit", 'n', 0, G_OPTION_ARG_FILENAME, &limit, "Stop after N results", "N" },
    { "columns", 'c', 0, G_OPTION_ARG_FILENAME, &columns_text, "Show these events and metrics",
      "LIST" },
    { "self", 0, 0, G_OPTION_ARG_NONE, &self.use_self, "Leave out the events of child queries" },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GArray) columns = NULL;
  g_autoptr (CtlWatchView) view = NULL;

  if (!ctl_options_parse (options,
                          CTL_OPTIONS_BUS | CTL_OPTIONS_JSON | CTL_OPTIONS_APP | CTL_OPTIONS_NAME |
                              CTL_OPTIONS_THRESHOLDS,
                          entries, error) ||
      (limit != NULL && !pq_parse_limit (limit, G_MAXINT64, &self.results_left, error)) ||
      (columns_text != NULL &&
       (columns = pq_fields_parse_list (columns_text, FALSE, error)) == NULL))
    return FALSE;

  if (!options->json)
    self.view = view = ctl_watch_view_new (columns, self.use_self);
  return run_watch (&self, error);
}
