/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-commands.h"
#include "ctl-table.h"
#include "pq-apps.h"
#include "pq-columns.h"

typedef struct
{
  const char *app;
  const char *name;
  guint32 uid;
  guint32 pid;
  gint32 thread_id;
  guint64 id;
  guint64 age_ns;
} Query;

static gboolean
read_query (Query *self, GVariant *entry, GError **error)
{
  PqColumns columns;

  pq_columns_init (&columns, entry);
  pq_columns_get (&columns, "app", "&s", &self->app);
  pq_columns_get (&columns, "name", "&s", &self->name);
  pq_columns_get (&columns, "uid", "u", &self->uid);
  pq_columns_get (&columns, "pid", "u", &self->pid);
  pq_columns_get (&columns, "thread-id", "i", &self->thread_id);
  pq_columns_get (&columns, "id", "t", &self->id);
  pq_columns_get (&columns, "age-ns", "t", &self->age_ns);
  return pq_columns_check (&columns, error);
}

static gboolean
is_chosen (const Query *self, const PqFilter *filter)
{
  for (guint i = 0; i < filter->conditions->len; i++)
    if (!pq_condition_holds (&g_array_index (filter->conditions, PqCondition, i), self->age_ns))
      return FALSE;
  return pq_filter_accepts_name (filter, self->name);
}

static void
print_json (const Query *self)
{
  g_autoptr (GString) json = pq_json_new ();

  pq_json_add_string (json, "type", "running");
  pq_json_add_string (json, "app", self->app);
  pq_json_add_count (json, "pid", self->pid);
  pq_json_add_count (json, "uid", self->uid);
  pq_json_add_count (json, "thread_id", self->thread_id);
  pq_json_add_count (json, "query_id", self->id);
  pq_json_add_string (json, "name", self->name);
  pq_json_add_count (json, "age_ns", self->age_ns);
  ctl_print_json (json);
}

static void
add_row (CtlTable *table, const Query *self)
{
  ctl_table_add (table, CTL_STYLE_PLAIN, self->app);
  ctl_table_take (table, CTL_STYLE_PLAIN, g_strdup_printf ("%u", self->pid));
  ctl_table_take (table, CTL_STYLE_PLAIN, g_strdup_printf ("%d", self->thread_id));
  ctl_table_add_duration (table, (double) self->age_ns);
  ctl_table_add (table, CTL_STYLE_PLAIN, self->name);
}

static gboolean
print_queries (GVariant *queries, const CtlOptions *options, guint *n_shown, GError **error)
{
  g_autoptr (CtlTable) table = ctl_table_new ();

  ctl_table_add_column (table, "APP", CTL_COLUMN_TEXT);
  ctl_table_add_column (table, "PID", CTL_COLUMN_NUMBER);
  ctl_table_add_column (table, "THREAD", CTL_COLUMN_NUMBER);
  ctl_table_add_column (table, "AGE", CTL_COLUMN_NUMBER);
  ctl_table_add_column (table, "NAME", CTL_COLUMN_ELASTIC);

  for (gsize i = 0; i < g_variant_n_children (queries); i++)
    {
      g_autoptr (GVariant) entry = g_variant_get_child_value (queries, i);
      Query query;

      if (!read_query (&query, entry, error))
        return FALSE;
      if (!is_chosen (&query, &options->filter))
        continue;
      ++*n_shown;
      if (options->json)
        print_json (&query);
      else
        add_row (table, &query);
    }
  if (*n_shown > 0 && !options->json)
    ctl_table_print (table);
  return TRUE;
}

static void
warn_of_gap (GVariant *gap)
{
  const char *app = "", *cause = "";
  guint32 pid = 0;

  g_variant_lookup (gap, "app", "&s", &app);
  g_variant_lookup (gap, "pid", "u", &pid);
  g_variant_lookup (gap, "cause", "&s", &cause);
  if (g_str_equal (cause, "no-answer"))
    ctl_warn ("%s (%u) did not answer, so its queries are missing. Is it stopped?", app, pid);
  else if (g_str_equal (cause, "old-library"))
    ctl_warn ("%s (%u) cannot tell what it is running. Restart it with libperfq 0.2 or later.", app,
              pid);
  else
    ctl_warn ("%s (%u) has more threads than it can list, so some queries are missing.", app, pid);
}

/* Returns whether the list is whole. */
static gboolean
warn_of_gaps (GVariant *info, GPtrArray *apps)
{
  g_autoptr (GVariant) gaps = g_variant_lookup_value (info, "gaps", G_VARIANT_TYPE ("aa{sv}"));
  gboolean is_whole = gaps == NULL || g_variant_n_children (gaps) == 0;
  gboolean is_set = FALSE;

  if (g_variant_lookup (info, "own-only", "b", &is_set) && is_set)
    ctl_warn (CTL_OWN_ONLY_NOTE);
  if (g_variant_lookup (info, "cut", "b", &is_set) && is_set)
    ctl_warn ("Only the oldest queries are shown; --app narrows the list.");
  for (gsize i = 0; gaps != NULL && i < g_variant_n_children (gaps); i++)
    {
      g_autoptr (GVariant) gap = g_variant_get_child_value (gaps, i);

      warn_of_gap (gap);
    }

  for (guint i = 0; i < apps->len;)
    {
      const PqSettings *settings = &((PqApp *) apps->pdata[i])->settings;
      g_autofree char *group = pq_apps_take_group (apps, &i);

      if (!settings->enabled)
        ctl_warn ("Counting is off in %s, so its queries cannot be seen. “perfqctl enable” "
                  "switches it on.",
                  group);
      else if (settings->sample_every > 1)
        ctl_warn ("%s counts one query in %u, and only those can be seen.", group,
                  settings->sample_every);
      is_whole = is_whole && settings->enabled && settings->sample_every == 1;
    }
  return is_whole;
}

static GVariant *
fetch_queries (GDBusConnection *bus, const PqFilter *filter, GPtrArray *apps, GError **error)
{
  g_auto (GVariantDict) options = G_VARIANT_DICT_INIT (NULL);
  g_autoptr (GError) cause = NULL;
  GVariant *reply;

  if (filter->app != NULL && g_str_equal (((PqApp *) apps->pdata[0])->name, filter->app))
    g_variant_dict_insert (&options, "app", "s", filter->app);
  else if (filter->app != NULL)
    g_variant_dict_insert (&options, "pid", "u", filter->pid);
  reply = pq_client_call (bus, PERFQ_ROOT_PATH, PERFQ_RESULTS_INTERFACE, "ListRunningQueries",
                          g_variant_new ("(@a{sv})", g_variant_dict_end (&options)),
                          "(aa{sv}a{sv})", &cause);

  if (g_error_matches (cause, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_METHOD))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                 "This perfqd cannot list running queries. Restart it as version 0.2 or later.");
  else if (reply == NULL)
    g_propagate_error (error, g_steal_pointer (&cause));
  return reply;
}

gboolean
ctl_command_ps (CtlOptions *options, GError **error)
{
  const PqFilter *filter = &options->filter;
  g_autoptr (GDBusConnection) bus = NULL;
  g_autoptr (GPtrArray) apps = NULL;
  g_autoptr (GVariant) reply = NULL;
  g_autoptr (GVariant) queries = NULL;
  g_autoptr (GVariant) info = NULL;
  guint n_shown = 0;

  if (!ctl_options_parse (options,
                          CTL_OPTIONS_BUS | CTL_OPTIONS_JSON | CTL_OPTIONS_APP | CTL_OPTIONS_NAME |
                              CTL_OPTIONS_THRESHOLDS,
                          NULL, error))
    return FALSE;
  for (guint i = 0; i < filter->conditions->len; i++)
    if (g_array_index (filter->conditions, PqCondition, i).field.kind != PQ_FIELD_WALL)
      return ctl_usage_error (error, "A running query has no counts yet, only an age. Choose by "
                                     "that, as in “--slower-than 1s”.");

  if ((bus = pq_client_connect (&options->bus, error)) == NULL ||
      (apps = pq_apps_require (bus, filter, error)) == NULL ||
      (reply = fetch_queries (bus, filter, apps, error)) == NULL)
    return FALSE;

  g_variant_get (reply, "(@aa{sv}@a{sv})", &queries, &info);
  if (!print_queries (queries, options, &n_shown, error))
    return FALSE;
  if (warn_of_gaps (info, apps) && n_shown == 0 && !options->json)
    ctl_warn (apps->len == 0 ? "No application is connected." : "No matching query is running.");
  return TRUE;
}
