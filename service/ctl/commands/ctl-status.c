/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <pwd.h>

#include "ctl-commands.h"
#include "ctl-table.h"
#include "pq-refusals.h"

static gboolean
is_overridden (const PqRoot *root, const char *setting)
{
  return g_strv_contains (root->settings.overrides, setting);
}

static void
print_root_json (const PqRoot *root)
{
  g_autoptr (GString) json = pq_json_new ();

  pq_json_add_string (json, "type", "service");
  pq_json_add_string (json, "version", root->version);
  if (is_overridden (root, "Enabled"))
    pq_json_add_boolean (json, "enabled", root->settings.enabled);
  if (is_overridden (root, "Events"))
    pq_json_add_strv (json, "events", root->settings.events);
  if (is_overridden (root, "SampleEvery"))
    pq_json_add_count (json, "sample_every", root->settings.sample_every);
  pq_json_add_count (json, "results_received", root->received);
  pq_json_add_count (json, "results_dropped", root->dropped);
  if (*root->log_path != '\0')
    {
      pq_json_add_string (json, "log_path", root->log_path);
      pq_json_add_count (json, "log_rows_written", root->log_written);
      pq_json_add_count (json, "log_rows_rate_limited", root->log_rate_limited);
      pq_json_add_count (json, "log_rows_failed", root->log_failed);
    }
  if (*root->log_error != '\0')
    pq_json_add_string (json, "log_error", root->log_error);
  ctl_print_json (json);
}

static void
print_app_json (const PqApp *app)
{
  g_autoptr (GString) json = pq_json_new ();

  pq_json_add_string (json, "type", "app");
  pq_json_add_string (json, "app", app->name);
  pq_json_add_count (json, "pid", app->pid);
  pq_json_add_count (json, "processes", app->n_processes);
  pq_json_add_count (json, "uid", app->uid);
  pq_json_add_string (json, "path", app->path);
  pq_json_add_string (json, "version", app->library_version);
  pq_json_add_boolean (json, "enabled", app->settings.enabled);
  pq_json_add_strv (json, "events", app->settings.events);
  pq_json_add_count (json, "sample_every", app->settings.sample_every);
  pq_json_add_count (json, "descriptors", app->descriptors);
  pq_json_add_count (json, "results_made", app->made);
  pq_json_add_count (json, "results_delivered", app->delivered);
  pq_json_add_count (json, "results_dropped", app->dropped);
  if (*app->settings_error != '\0')
    pq_json_add_string (json, "settings_error", app->settings_error);

  pq_json_begin_object (json, "event_status");
  for (guint i = 0; i < app->states->len; i++)
    {
      const PqEventState *state = &g_array_index (app->states, PqEventState, i);

      pq_json_begin_object (json, state->name);
      pq_event_state_add_json (state, json);
      pq_json_end_object (json);
    }
  pq_json_end_object (json);
  ctl_print_json (json);
}

static void
print_refusal_json (const PqRefusal *refusal)
{
  g_autoptr (GString) json = pq_json_new ();

  pq_json_add_string (json, "type", "refused");
  pq_json_add_string (json, "app", refusal->name);
  pq_json_add_count (json, "pid", refusal->pid);
  pq_json_add_count (json, "uid", refusal->uid);
  pq_json_add_count (json, "last_ns", refusal->last_ns);
  pq_json_add_string (json, "cause", refusal->cause);
  pq_json_add_string (json, "reason", refusal->reason);
  ctl_print_json (json);
}

static void
print_setting (const PqRoot *root, const char *setting, const char *title, const char *value)
{
  if (is_overridden (root, setting))
    ctl_print_item (title, CTL_STYLE_PLAIN, value);
  else
    ctl_print_item (title, CTL_STYLE_DIM, "as each application chooses");
}

static char *
format_sampling (const PqSettings *settings)
{
  return settings->sample_every == 1 ? g_strdup ("all")
                                     : g_strdup_printf ("1 in %u", settings->sample_every);
}

static void
print_root (const PqRoot *root)
{
  g_autofree char *sampling = format_sampling (&root->settings);
  g_autofree char *events = pq_settings_format_events (&root->settings);
  g_autofree char *results =
      g_strdup_printf ("%" G_GUINT64_FORMAT " received, %" G_GUINT64_FORMAT " dropped",
                       root->received, root->dropped);
  g_autofree char *rows =
      g_strdup_printf ("%" G_GUINT64_FORMAT " rows written, %" G_GUINT64_FORMAT
                       " over the rate limit, %" G_GUINT64_FORMAT " failed",
                       root->log_written, root->log_rate_limited, root->log_failed);

  ctl_print_item ("perfqd", CTL_STYLE_PLAIN, root->version);
  print_setting (root, "Enabled", "Counting", root->settings.enabled ? "on" : "off");
  print_setting (root, "Events", "Events", events);
  print_setting (root, "SampleEvery", "Sampling", sampling);
  ctl_print_item ("Results", root->dropped > 0 ? CTL_STYLE_WARNING : CTL_STYLE_PLAIN, results);
  ctl_print_item ("Query log", CTL_STYLE_PLAIN, *root->log_path != '\0' ? root->log_path : "none");
  if (*root->log_path != '\0')
    ctl_print_item ("", root->log_failed > 0 ? CTL_STYLE_WARNING : CTL_STYLE_PLAIN, rows);
  if (*root->log_error != '\0')
    ctl_print_item ("", CTL_STYLE_BAD, root->log_error);
}

static char *
user_name (guint32 uid)
{
  const struct passwd *user = getpwuid (uid);

  return user != NULL ? g_strdup (user->pw_name) : g_strdup_printf ("%u", uid);
}

static void
print_apps (GPtrArray *apps)
{
  g_autoptr (CtlTable) table = ctl_table_new ();

  ctl_table_add_column (table, "APP", CTL_COLUMN_TEXT);
  ctl_table_add_column (table, "PID", CTL_COLUMN_NUMBER);
  ctl_table_add_column (table, "PROCS", CTL_COLUMN_NUMBER);
  ctl_table_add_column (table, "USER", CTL_COLUMN_TEXT);
  ctl_table_add_column (table, "STATE", CTL_COLUMN_TEXT);
  ctl_table_add_column (table, "SAMPLE", CTL_COLUMN_TEXT);
  ctl_table_add_column (table, "MADE", CTL_COLUMN_NUMBER);
  ctl_table_add_column (table, "DROPPED", CTL_COLUMN_NUMBER);
  ctl_table_add_column (table, "FDS", CTL_COLUMN_NUMBER);

  for (guint i = 0; i < apps->len; i++)
    {
      const PqApp *app = apps->pdata[i];

      ctl_table_add (table, CTL_STYLE_PLAIN, app->name);
      ctl_table_add_count (table, app->pid);
      ctl_table_add_count (table, app->n_processes);
      ctl_table_take (table, CTL_STYLE_PLAIN, user_name (app->uid));
      ctl_table_add (table, app->settings.enabled ? CTL_STYLE_GOOD : CTL_STYLE_DIM,
                     app->settings.enabled ? "on" : "off");
      ctl_table_take (table, CTL_STYLE_PLAIN, format_sampling (&app->settings));
      ctl_table_add_count (table, app->made);
      ctl_table_add_count (table, app->dropped);
      ctl_table_add_count (table, app->descriptors);
    }
  ctl_table_print (table);
}

static void
print_events (GPtrArray *apps)
{
  for (guint i = 0; i < apps->len;)
    {
      const PqApp *app = apps->pdata[i];
      g_autofree char *group = pq_apps_take_group (apps, &i);
      g_autofree char *events = pq_settings_format_events (&app->settings);
      g_autofree char *missing = pq_event_states_join_missing (app->states);

      ctl_print ("\n");
      ctl_print_paragraph (CTL_STYLE_BOLD, 0, "%s", group);
      ctl_print_item ("  Events", CTL_STYLE_PLAIN, events);
      if (missing != NULL)
        {
          ctl_print_item ("  Missing", CTL_STYLE_WARNING, missing);
          ctl_print_item ("", CTL_STYLE_DIM, "“perfqctl doctor” says why.");
        }
      if (*app->settings_error != '\0')
        ctl_print_item ("  Refused", CTL_STYLE_BAD, app->settings_error);
    }
}

static void
print_refusal (const PqRefusal *refusal)
{
  ctl_print ("\n");
  ctl_print_paragraph (CTL_STYLE_BOLD, 0, "%s (%u), which perfqd has refused", refusal->name,
                       refusal->pid);
  ctl_print_paragraph (CTL_STYLE_BAD, 2, "%s.", refusal->reason);
}

gboolean
ctl_command_status (CtlOptions *options, GError **error)
{
  g_autoptr (GDBusConnection) bus = NULL;
  g_autoptr (PqRoot) root = NULL;
  g_autoptr (GPtrArray) apps = NULL;
  g_autoptr (GArray) refusals = NULL;

  if (!ctl_options_parse (options, CTL_OPTIONS_BUS | CTL_OPTIONS_JSON | CTL_OPTIONS_APP, NULL,
                          error) ||
      (bus = pq_client_connect (&options->bus, error)) == NULL ||
      (root = pq_root_fetch (bus, error)) == NULL ||
      (apps = pq_refusals_require_apps (bus, root, &options->filter, error)) == NULL)
    return FALSE;

  refusals = pq_refusals_list (root, &options->filter);
  if (options->json)
    {
      print_root_json (root);
      for (guint i = 0; i < apps->len; i++)
        print_app_json (apps->pdata[i]);
      for (guint i = 0; i < refusals->len; i++)
        print_refusal_json (&g_array_index (refusals, PqRefusal, i));
      return TRUE;
    }

  print_root (root);
  ctl_print ("\n");
  if (apps->len > 0)
    print_apps (apps);
  else
    ctl_print ("No %sapplication is connected.\n", options->filter.app != NULL ? "such " : "");
  print_events (apps);
  for (guint i = 0; i < refusals->len; i++)
    print_refusal (&g_array_index (refusals, PqRefusal, i));
  return TRUE;
}
