/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-commands.h"
#include "ctl-table.h"
#include "pq-apps.h"
#include "pq-format.h"

static gboolean
contains_text (const char *text, const char *wanted)
{
  g_autofree char *lower = g_ascii_strdown (text, -1);

  return strstr (lower, wanted) != NULL;
}

static const char *
get_unit (PerfEventInfo *event, const PqEventState *state)
{
  return state->unit != NULL ? state->unit : perf_event_info_get_unit (event);
}

static const char *
get_description (PerfEventInfo *event, const PqEventState *state)
{
  return state->description != NULL ? state->description : perf_event_info_get_description (event);
}

static gboolean
event_matches (PerfEventInfo *event, const PqEventState *state, const char *wanted)
{
  for (const char *const *alias = perf_event_info_get_aliases (event); *alias != NULL; alias++)
    if (contains_text (*alias, wanted))
      return TRUE;
  return contains_text (perf_event_info_get_name (event), wanted) ||
         contains_text (get_description (event, state), wanted);
}

static const char *
kind_name (PerfEventInfo *event)
{
  g_autoptr (GEnumClass) kinds = g_type_class_ref (PERF_TYPE_EVENT_KIND);

  return g_enum_get_value (kinds, perf_event_info_get_kind (event))->value_nick;
}

static void
print_event_json (PerfEventInfo *event, const PqEventState *state)
{
  g_autoptr (GString) json = pq_json_new ();

  pq_json_add_string (json, "name", state->name);
  pq_json_add_strv (json, "aliases", perf_event_info_get_aliases (event));
  pq_json_add_string (json, "kind", kind_name (event));
  pq_json_add_string (json, "unit", get_unit (event, state));
  pq_json_add_double (json, "scale", perf_event_info_get_scale (event));
  pq_json_add_string (json, "description", get_description (event, state));
  pq_event_state_add_json (state, json);
  ctl_print_json (json);
}

static void
add_event (CtlTable *table, PerfEventInfo *event, const PqEventState *state)
{
  CtlStyle style = state->flags == 0 ? CTL_STYLE_GOOD : CTL_STYLE_WARNING;

  ctl_table_add (table, CTL_STYLE_PLAIN, state->name);
  ctl_table_add (table, CTL_STYLE_PLAIN, kind_name (event));
  ctl_table_take (table, pq_status_has_number (state->status) ? style : CTL_STYLE_DIM,
                  pq_event_state_describe (state));
  ctl_table_add (table, CTL_STYLE_PLAIN, get_unit (event, state));
  ctl_table_add (table, CTL_STYLE_PLAIN, get_description (event, state));
}

static GArray *
probe_events (const CtlOptions *options, GError **error)
{
  g_autoptr (GDBusConnection) bus = NULL;
  g_autoptr (GPtrArray) apps = NULL;

  if (options->filter.app == NULL)
    return pq_event_states_probe (NULL, error);

  if ((bus = pq_client_connect (&options->bus, error)) == NULL ||
      (apps = pq_apps_require (bus, &options->filter, error)) == NULL)
    return NULL;
  return pq_app_probe (apps->pdata[0], bus, error);
}

static gboolean
list_events (const CtlOptions *options,
             const char *wanted,
             gboolean only_available,
             guint *n_found,
             GError **error)
{
  g_autoptr (CtlTable) table = ctl_table_new ();
  g_autoptr (GArray) states = probe_events (options, error);

  if (states == NULL)
    return FALSE;

  ctl_table_add_column (table, "EVENT", CTL_COLUMN_TEXT);
  ctl_table_add_column (table, "KIND", CTL_COLUMN_TEXT);
  ctl_table_add_column (table, "STATUS", CTL_COLUMN_TEXT);
  ctl_table_add_column (table, "UNIT", CTL_COLUMN_TEXT);
  ctl_table_add_column (table, "DESCRIPTION", CTL_COLUMN_ELASTIC);

  for (guint i = 0; i < states->len; i++)
    {
      const PqEventState *state = &g_array_index (states, PqEventState, i);
      g_autoptr (PerfEventInfo) event = perf_event_info_lookup (state->name, NULL);

      if (event == NULL || !event_matches (event, state, wanted) ||
          (only_available && !pq_status_has_number (state->status)))
        continue;
      if (options->json)
        print_event_json (event, state);
      else
        add_event (table, event, state);
      ++*n_found;
    }

  if (!options->json && *n_found > 0)
    ctl_table_print (table);
  return TRUE;
}

static guint
list_presets (gboolean as_json, const char *wanted)
{
  guint n_found = 0;

  for (const char *const *preset = perfq_list_presets (); *preset != NULL; preset++)
    {
      g_auto (GStrv) events = pq_expand_event_list (*preset, NULL);
      g_autofree char *list = g_strjoinv (", ", events);
      g_autoptr (GString) json = pq_json_new ();

      if (!contains_text (*preset, wanted) && !contains_text (list, wanted))
        continue;
      n_found++;

      if (!as_json)
        {
          ctl_print_paragraph (CTL_STYLE_BOLD, 0, "%s", *preset);
          ctl_print_paragraph (CTL_STYLE_PLAIN, 2, "%s", list);
          continue;
        }
      pq_json_add_string (json, "name", *preset);
      pq_json_add_strv (json, "events", (const char *const *) events);
      ctl_print_json (json);
    }
  return n_found;
}

static guint
list_metrics (gboolean as_json, const char *wanted)
{
  g_autoptr (CtlTable) table = ctl_table_new ();
  guint n_found = 0;

  ctl_table_add_column (table, "METRIC", CTL_COLUMN_TEXT);
  ctl_table_add_column (table, "UNIT", CTL_COLUMN_TEXT);
  ctl_table_add_column (table, "DESCRIPTION", CTL_COLUMN_ELASTIC);

  for (const char *const *metric = perfq_list_metrics (); *metric != NULL; metric++)
    {
      const char *description = perfq_metric_get_description (*metric);
      g_autoptr (GString) json = pq_json_new ();

      if (!contains_text (*metric, wanted) && !contains_text (description, wanted))
        continue;
      n_found++;

      if (!as_json)
        {
          ctl_table_add (table, CTL_STYLE_PLAIN, *metric);
          ctl_table_add (table, CTL_STYLE_PLAIN, perfq_metric_get_unit (*metric));
          ctl_table_add (table, CTL_STYLE_PLAIN, description);
          continue;
        }
      pq_json_add_string (json, "name", *metric);
      pq_json_add_string (json, "unit", perfq_metric_get_unit (*metric));
      pq_json_add_string (json, "description", description);
      ctl_print_json (json);
    }

  if (!as_json && n_found > 0)
    ctl_table_print (table);
  return n_found;
}

gboolean
ctl_command_list (CtlOptions *options, GError **error)
{
  gboolean available = FALSE;
  gboolean presets = FALSE;
  gboolean metrics = FALSE;
  const GOptionEntry entries[] = {
    { "available", 0, 0, G_OPTION_ARG_NONE, &available, "Only events that can be counted" },
    { "presets", 0, 0, G_OPTION_ARG_NONE, &presets, "List the presets instead" },
    { "metrics", 0, 0, G_OPTION_ARG_NONE, &metrics, "List the derived metrics instead" },
    G_OPTION_ENTRY_NULL,
  };
  g_autofree char *typed = NULL;
  g_autofree char *wanted = NULL;
  guint n_found = 0;

  g_option_context_set_description (
      options->context,
      "TEXT is looked for in names, aliases and descriptions. Each event is tried in this\n"
      "process, which needs no perfqd, or with --app in that application,\n"
      "which adds the app- events that it has declared.\n");
  if (!ctl_options_parse (
          options, CTL_OPTIONS_BUS | CTL_OPTIONS_JSON | CTL_OPTIONS_APP | CTL_OPTIONS_ARGUMENTS,
          entries, error))
    return FALSE;
  if (available + presets + metrics > 1)
    return ctl_usage_error (error, "Give one of --available, --presets and --metrics.");

  typed = g_strstrip (g_strjoinv (" ", options->arguments));
  wanted = g_ascii_strdown (typed, -1);
  if (presets)
    n_found = list_presets (options->json, wanted);
  else if (metrics)
    n_found = list_metrics (options->json, wanted);
  else if (!list_events (options, wanted, available, &n_found, error))
    return FALSE;

  if (n_found == 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, "Nothing listed matches “%s”.%s", typed,
                 presets || metrics || available
                     ? ""
                     : " “perfqctl doctor NAME” tries a tracepoint or a native event, and "
                       "“perfqctl list --app NAME” has an application's own events.");
  return n_found > 0;
}
