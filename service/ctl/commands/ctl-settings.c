/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* enable, disable, set, sample-every and reset. */

#include "ctl-commands.h"
#include "ctl-output.h"
#include "pq-amount.h"
#include "pq-apps.h"
#include "pq-client-statistics.h"

#define SHARED_OPTIONS (CTL_OPTIONS_BUS | CTL_OPTIONS_JSON | CTL_OPTIONS_APP)

/* A stopped application holds up its call for a second. A system bus lets 128 wait at once. */
#define MAX_CALLS 64

/* What to write; a NULL or 0 member leaves that setting alone. */
typedef struct
{
  gboolean reset;
  const char *list;
  guint32 sample_every;
  const gboolean *enabled;
} Change;

static gboolean
call_control (GDBusConnection *bus,
              const char *path,
              const char *method,
              GVariant *parameters,
              guint32 *pending,
              GError **error)
{
  g_autoptr (GVariant) reply =
      pq_client_call (bus, path, PERFQ_CONTROL_INTERFACE, method, parameters, "(u)", error);

  if (reply != NULL)
    g_variant_get (reply, "(u)", pending);
  return reply != NULL;
}

/* Switching on comes last: no query is counted with the old list, and a bad list changes nothing.
 * An application applies changes in order, so the last call's @pending is that of the whole. */
static gboolean
write_object (GDBusConnection *bus,
              const char *path,
              const Change *change,
              guint32 *pending,
              GError **error)
{
  if (change->reset)
    return call_control (bus, path, "Reset", NULL, pending, error);
  if (change->list != NULL &&
      !call_control (bus, path, "SetEvents", g_variant_new ("(s)", change->list), pending, error))
    return FALSE;
  if (change->sample_every != 0 &&
      !call_control (bus, path, "SetSampleEvery", g_variant_new ("(u)", change->sample_every),
                     pending, error))
    return FALSE;
  return change->enabled == NULL ||
         call_control (bus, path, "SetEnabled", g_variant_new ("(b)", *change->enabled), pending,
                       error);
}

typedef struct
{
  GDBusConnection *bus;
  const PqApp *app;
  const Change *change;
  guint32 pending;
  GError *error; /* (owned) (nullable) */
} AppWrite;

static void
write_app (gpointer data, gpointer user_data)
{
  AppWrite *job = data;

  if (!write_object (job->bus, job->app->path, job->change, &job->pending, &job->error))
    g_prefix_error (&job->error, "%s (%u): ", job->app->name, job->app->pid);
}

static gboolean
write_apps (GDBusConnection *bus,
            const PqFilter *filter,
            const Change *change,
            guint32 *pending,
            GError **error)
{
  g_autoptr (GPtrArray) apps = pq_apps_fetch_settings (bus, filter, error);
  g_autofree AppWrite *jobs = NULL;
  g_autoptr (GError) first = NULL;
  GThreadPool *pool;

  if (apps == NULL || !pq_apps_check_found (apps, filter, error))
    return FALSE;

  /* Calls that polkit challenges at the same time would each ask for the password. */
  pool = g_thread_pool_new (write_app, NULL, pq_client_may_be_challenged (bus) ? 1 : MAX_CALLS,
                            FALSE, NULL);
  jobs = g_new (AppWrite, apps->len);
  for (guint i = 0; i < apps->len; i++)
    {
      jobs[i] = (AppWrite){ bus, apps->pdata[i], change };
      g_thread_pool_push (pool, &jobs[i], NULL);
    }
  g_thread_pool_free (pool, FALSE, TRUE);

  /* One process that refuses, or has just left, must not keep the change from the others. */
  for (guint i = 0; i < apps->len; i++)
    {
      *pending += jobs[i].pending;
      if (first == NULL)
        first = g_steal_pointer (&jobs[i].error);
      g_clear_error (&jobs[i].error);
    }

  if (first == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&first));
  return FALSE;
}

static void
print_json (GPtrArray *apps, guint32 pending)
{
  g_autoptr (GString) json = pq_json_new ();

  pq_json_add_count (json, "pending", pending);
  pq_json_begin_array (json, "apps");
  for (guint i = 0; i < apps->len; i++)
    {
      const PqApp *app = apps->pdata[i];

      pq_json_begin_object (json, NULL);
      pq_json_add_string (json, "app", app->name);
      pq_json_add_count (json, "pid", app->pid);
      pq_json_add_boolean (json, "enabled", app->settings.enabled);
      pq_json_add_strv (json, "events", app->settings.events);
      pq_json_add_count (json, "sample_every", app->settings.sample_every);
      pq_json_end_object (json);
    }
  pq_json_end_array (json);
  ctl_print_json (json);
}

static void
print_text (GPtrArray *apps)
{
  if (apps->len == 0)
    ctl_print ("No application is connected; this holds for those that connect later.\n");

  for (guint i = 0; i < apps->len;)
    {
      const PqSettings *settings = &((PqApp *) apps->pdata[i])->settings;
      g_autofree char *group = pq_apps_take_group (apps, &i);
      g_autofree char *sampling = g_strdup_printf (", 1 query in %u", settings->sample_every);
      g_autofree char *events = pq_settings_format_events (settings);

      ctl_print_paragraph (CTL_STYLE_PLAIN, 0, "%s: %s%s", group, settings->enabled ? "on" : "off",
                           settings->sample_every > 1 ? sampling : "");
      ctl_print_paragraph (CTL_STYLE_DIM, 2, "%s", events);
    }
}

static gboolean
check_refusals (GPtrArray *apps, GError **error)
{
  for (guint i = 0; i < apps->len; i++)
    {
      const PqApp *app = apps->pdata[i];

      if (*app->settings_error != '\0')
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "%s (%u) refused the list: %s",
                       app->name, app->pid, app->settings_error);
          return FALSE;
        }
    }
  return TRUE;
}

static gboolean
apply_change (const CtlOptions *options, const Change *change, GError **error)
{
  g_autoptr (GDBusConnection) bus = pq_client_connect (&options->bus, error);
  g_autoptr (GPtrArray) apps = NULL;
  guint32 pending = 0;

  if (bus == NULL)
    return FALSE;
  if (options->filter.app != NULL ? !write_apps (bus, &options->filter, change, &pending, error)
                                  : !write_object (bus, PERFQ_ROOT_PATH, change, &pending, error))
    return FALSE;

  apps = pq_apps_fetch_settings (bus, &options->filter, error);
  if (apps == NULL)
    return FALSE;

  if (options->json)
    print_json (apps, pending);
  else
    print_text (apps);

  if (change->list != NULL && !check_refusals (apps, error))
    return FALSE;
  if (pending > 0)
    ctl_warn ("%u application%s not answered yet, and will apply this on running again.", pending,
              pending == 1 ? " has" : "s have");
  return TRUE;
}

static gboolean
parse_sample_every (const char *text, Change *change, GError **error)
{
  guint64 every;

  if (!pq_parse_count (text, 1, G_MAXUINT32, &every, error))
    return FALSE;
  change->sample_every = (guint32) every;
  return TRUE;
}

gboolean
ctl_command_enable (CtlOptions *options, GError **error)
{
  g_autofree char *sample_every = NULL;
  g_autofree char *list = NULL;
  const GOptionEntry entries[] = {
    { "sample-every", 0, 0, G_OPTION_ARG_FILENAME, &sample_every, "Count one query in N", "N" },
    G_OPTION_ENTRY_NULL,
  };
  Change change = { .enabled = &(gboolean){ TRUE } };

  if (!ctl_options_parse (options, SHARED_OPTIONS | CTL_OPTIONS_ARGUMENTS, entries, error) ||
      (sample_every != NULL && !parse_sample_every (sample_every, &change, error)))
    return FALSE;

  change.list = list = ctl_options_join_list (options);
  return apply_change (options, &change, error);
}

gboolean
ctl_command_disable (CtlOptions *options, GError **error)
{
  return ctl_options_parse (options, SHARED_OPTIONS, NULL, error) &&
         apply_change (options, &(Change){ .enabled = &(gboolean){ FALSE } }, error);
}

gboolean
ctl_command_set (CtlOptions *options, GError **error)
{
  g_autofree char *list = NULL;

  if (!ctl_options_parse (options, SHARED_OPTIONS | CTL_OPTIONS_ARGUMENTS, NULL, error))
    return FALSE;

  list = ctl_options_join_list (options);
  if (list == NULL)
    return ctl_usage_error (error, "Name the events, as in “perfqctl set cycles,page-faults”.");
  return apply_change (options, &(Change){ .list = list }, error);
}

gboolean
ctl_command_sample_every (CtlOptions *options, GError **error)
{
  Change change = { 0 };

  if (!ctl_options_parse (options, SHARED_OPTIONS | CTL_OPTIONS_ARGUMENTS, NULL, error))
    return FALSE;
  if (g_strv_length (options->arguments) != 1)
    return ctl_usage_error (
        error, "Give one number, as in “perfqctl sample-every 100”; 1 counts every query.");

  return parse_sample_every (options->arguments[0], &change, error) &&
         apply_change (options, &change, error);
}

/* Then naming the user removes the same rows, and needs no authorisation. */
static gboolean
is_all_own (const PqStatistics *statistics, guint32 uid)
{
  for (guint i = 0; i < statistics->rows->len; i++)
    if (((PqRow *) statistics->rows->pdata[i])->uid != uid)
      return FALSE;
  return statistics->rows->len > 0;
}

static gboolean
reset_statistics (CtlOptions *options, GError **error)
{
  g_autoptr (GDBusConnection) bus = pq_client_connect (&options->bus, error);
  g_auto (GVariantDict) filter = G_VARIANT_DICT_INIT (NULL);
  g_autoptr (PqStatistics) statistics = NULL;
  g_autoptr (GVariant) reply = NULL;
  guint32 uid;

  if (bus == NULL || !pq_apps_resolve_pid (bus, &options->filter, error))
    return FALSE;

  if (options->filter.app != NULL)
    {
      statistics = pq_statistics_require (bus, &options->filter, error);
      if (statistics == NULL)
        return FALSE;
      g_variant_dict_insert (&filter, "app", "s", options->filter.app);
      if (perfq_bus_get_own_uid (bus, &uid, NULL) && is_all_own (statistics, uid))
        g_variant_dict_insert (&filter, "uid", "u", uid);
    }
  reply = pq_client_call (bus, PERFQ_ROOT_PATH, PERFQ_RESULTS_INTERFACE, "ResetStatistics",
                          g_variant_new ("(@a{sv})", g_variant_dict_end (&filter)), "()", error);
  if (reply != NULL && !options->json)
    ctl_print_paragraph (CTL_STYLE_PLAIN, 0, "Emptied the statistics of %s.",
                         options->filter.app != NULL ? options->filter.app : "every application");
  return reply != NULL;
}

gboolean
ctl_command_reset (CtlOptions *options, GError **error)
{
  gboolean statistics = FALSE;
  const GOptionEntry entries[] = {
    { "stats", 0, 0, G_OPTION_ARG_NONE, &statistics,
      "Empty the statistics instead, and keep the settings" },
    G_OPTION_ENTRY_NULL,
  };

  if (!ctl_options_parse (options, SHARED_OPTIONS, entries, error))
    return FALSE;
  return statistics ? reset_statistics (options, error)
                    : apply_change (options, &(Change){ .reset = TRUE }, error);
}
