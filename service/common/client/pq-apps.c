/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-apps.h"

#include "pq-columns.h"

/* Takes @properties. */
static gboolean
settings_init (PqSettings *self, GVariant *properties, GError **error)
{
  PqColumns columns;

  self->properties = properties;
  pq_columns_init (&columns, properties);
  pq_columns_get (&columns, "Enabled", "b", &self->enabled);
  pq_columns_get (&columns, "EventList", "&s", &self->event_list);
  pq_columns_get (&columns, "Events", "^a&s", &self->events);
  pq_columns_get (&columns, "Overrides", "^a&s", &self->overrides);
  pq_columns_get (&columns, "SampleEvery", "u", &self->sample_every);
  return pq_columns_check (&columns, error);
}

static void
settings_clear (PqSettings *self)
{
  g_free (self->events);
  g_free (self->overrides);
  g_clear_pointer (&self->properties, g_variant_unref);
}

void
pq_root_free (PqRoot *self)
{
  settings_clear (&self->settings);
  g_clear_pointer (&self->properties, g_variant_unref);
  g_free (self);
}

PqRoot *
pq_root_fetch (GDBusConnection *bus, GError **error)
{
  g_autoptr (PqRoot) self = g_new0 (PqRoot, 1);
  GVariant *control = pq_client_get_properties (bus, PERFQ_CONTROL_INTERFACE, error);
  PqColumns columns;

  if (control == NULL || !settings_init (&self->settings, control, error))
    return NULL;
  self->properties = pq_client_get_properties (bus, PERFQ_RESULTS_INTERFACE, error);
  if (self->properties == NULL)
    return NULL;

  pq_columns_init (&columns, self->properties);
  pq_columns_get (&columns, "Version", "&s", &self->version);
  pq_columns_get (&columns, "ResultsReceived", "t", &self->received);
  pq_columns_get (&columns, "ResultsDropped", "t", &self->dropped);
  pq_columns_get (&columns, "LogPath", "&s", &self->log_path);
  pq_columns_get (&columns, "LogError", "&s", &self->log_error);
  pq_columns_get (&columns, "LogRowsWritten", "t", &self->log_written);
  pq_columns_get (&columns, "LogRowsRateLimited", "t", &self->log_rate_limited);
  pq_columns_get (&columns, "LogRowsFailed", "t", &self->log_failed);
  return pq_columns_check (&columns, error) ? g_steal_pointer (&self) : NULL;
}

static void
app_free (PqApp *self)
{
  settings_clear (&self->settings);
  g_clear_pointer (&self->states, g_array_unref);
  g_clear_pointer (&self->properties, g_variant_unref);
  g_clear_pointer (&self->pids, g_variant_unref);
  g_free (self->path);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PqApp, app_free)

static gboolean
app_init (PqApp *self, GVariant *interfaces, GError **error)
{
  g_autoptr (GVariant) states = NULL;
  g_autoptr (GVariant) control = NULL;
  PqColumns columns;

  pq_columns_init (&columns, interfaces);
  pq_columns_get (&columns, PERFQ_APP_INTERFACE, "@a{sv}", &self->properties);
  pq_columns_get (&columns, PERFQ_CONTROL_INTERFACE, "@a{sv}", &control);
  if (!pq_columns_check (&columns, error) ||
      !settings_init (&self->settings, g_steal_pointer (&control), error))
    return FALSE;

  pq_columns_init (&columns, self->properties);
  pq_columns_get (&columns, "Name", "&s", &self->name);
  pq_columns_get (&columns, "Pid", "u", &self->pid);
  pq_columns_get (&columns, "Uid", "u", &self->uid);
  pq_columns_get (&columns, "LibraryVersion", "&s", &self->library_version);
  pq_columns_get (&columns, "SettingsError", "&s", &self->settings_error);
  pq_columns_get (&columns, "Descriptors", "u", &self->descriptors);
  pq_columns_get (&columns, "ResultsMade", "t", &self->made);
  pq_columns_get (&columns, "ResultsDelivered", "t", &self->delivered);
  pq_columns_get (&columns, "ResultsDropped", "t", &self->dropped);
  pq_columns_get (&columns, "EventStatus", "@aa{sv}", &states);
  if (!pq_columns_check (&columns, error))
    return FALSE;

  /* perfqd 0.1 has neither. */
  self->n_processes = 1;
  g_variant_lookup (self->properties, "Processes", "u", &self->n_processes);
  g_variant_lookup (self->properties, "Pids", "@au", &self->pids);
  self->states = pq_event_states_from_variant (states);
  return TRUE;
}

static gboolean
is_chosen (const PqApp *self, const PqFilter *filter)
{
  gsize n = 0;
  const guint32 *pids = self->pids != NULL ? g_variant_get_fixed_array (self->pids, &n, 4) : NULL;

  for (gsize i = 0; i < n; i++)
    if (pids[i] == filter->pid)
      return TRUE;
  return pq_filter_accepts_app (filter, self->name, self->pid);
}

static int
compare_apps (gconstpointer a, gconstpointer b)
{
  const PqApp *left = *(PqApp *const *) a;
  const PqApp *right = *(PqApp *const *) b;
  int order = strcmp (left->name, right->name);

  return order != 0 ? order : (left->pid > right->pid) - (left->pid < right->pid);
}

GPtrArray *
pq_apps_fetch (GDBusConnection *bus, const PqFilter *filter, GError **error)
{
  g_autoptr (GPtrArray) apps = g_ptr_array_new_with_free_func ((GDestroyNotify) app_free);
  g_autoptr (GVariant) reply =
      pq_client_call (bus, PERFQ_ROOT_PATH, "org.freedesktop.DBus.ObjectManager",
                      "GetManagedObjects", NULL, "(a{oa{sa{sv}}})", error);
  g_autoptr (GVariant) objects = NULL;

  if (reply == NULL)
    return NULL;

  objects = g_variant_get_child_value (reply, 0);
  for (gsize i = 0; i < g_variant_n_children (objects); i++)
    {
      g_autoptr (PqApp) app = g_new0 (PqApp, 1);
      g_autoptr (GVariant) interfaces = NULL;

      g_variant_get_child (objects, i, "{o@a{sa{sv}}}", &app->path, &interfaces);
      if (!g_str_has_prefix (app->path, PERFQ_APPS_PATH "/"))
        continue;
      if (!app_init (app, interfaces, error))
        return NULL;
      if (is_chosen (app, filter))
        g_ptr_array_add (apps, g_steal_pointer (&app));
    }

  g_ptr_array_sort (apps, compare_apps);
  return g_steal_pointer (&apps);
}

static gboolean
read_member (PqApp *self, GVariant *group, gsize index, GError **error)
{
  g_autoptr (GVariant) paths = NULL;
  g_autoptr (GVariant) members = NULL;
  const guint32 *pids, *processes;
  PqColumns columns;

  self->properties = g_variant_ref (group);
  self->states = pq_event_states_new ();
  pq_columns_init (&columns, group);
  pq_columns_get (&columns, "name", "&s", &self->name);
  pq_columns_get (&columns, "enabled", "b", &self->settings.enabled);
  pq_columns_get (&columns, "event-list", "&s", &self->settings.event_list);
  pq_columns_get (&columns, "events", "^a&s", &self->settings.events);
  pq_columns_get (&columns, "sample-every", "u", &self->settings.sample_every);
  pq_columns_get (&columns, "settings-error", "&s", &self->settings_error);
  pq_columns_get (&columns, "paths", "@ao", &paths);
  pq_columns_get (&columns, "members", "@aau", &members);
  processes =
      pq_columns_get_array (&columns, "processes", "au", pq_columns_get_length (&columns, "paths"));
  pids = pq_columns_get_array (&columns, "pids", "au", pq_columns_get_length (&columns, "paths"));
  if (!pq_columns_check (&columns, error))
    return FALSE;

  g_variant_get_child (paths, index, "o", &self->path);
  self->pid = pids[index];
  self->n_processes = processes[index];
  if (index < g_variant_n_children (members))
    self->pids = g_variant_get_child_value (members, index);
  return TRUE;
}

static gboolean
add_members (GPtrArray *apps, GVariant *group, const PqFilter *filter, GError **error)
{
  PqColumns columns;

  pq_columns_init (&columns, group);
  for (gsize i = 0, n = pq_columns_get_length (&columns, "paths"); i < n; i++)
    {
      g_autoptr (PqApp) app = g_new0 (PqApp, 1);

      if (!read_member (app, group, i, error))
        return FALSE;
      if (is_chosen (app, filter))
        g_ptr_array_add (apps, g_steal_pointer (&app));
    }
  return TRUE;
}

GPtrArray *
pq_apps_fetch_settings (GDBusConnection *bus, const PqFilter *filter, GError **error)
{
  g_autoptr (GPtrArray) apps = g_ptr_array_new_with_free_func ((GDestroyNotify) app_free);
  g_autoptr (GVariant) groups = NULL;
  g_autoptr (GError) cause = NULL;
  g_autoptr (GVariant) reply =
      pq_client_call (bus, PERFQ_ROOT_PATH, PERFQ_RESULTS_INTERFACE, "ListApps",
                      g_variant_new ("(a{sv})", NULL), "(aa{sv})", &cause);

  /* perfqd 0.1 lacks the method. */
  if (g_error_matches (cause, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_METHOD))
    return pq_apps_fetch (bus, filter, error);
  if (reply == NULL)
    {
      g_propagate_error (error, g_steal_pointer (&cause));
      return NULL;
    }

  groups = g_variant_get_child_value (reply, 0);
  for (gsize i = 0; i < g_variant_n_children (groups); i++)
    {
      g_autoptr (GVariant) group = g_variant_get_child_value (groups, i);

      if (!add_members (apps, group, filter, error))
        return NULL;
    }
  g_ptr_array_sort (apps, compare_apps);
  return g_steal_pointer (&apps);
}

gboolean
pq_apps_check_found (GPtrArray *apps, const PqFilter *filter, GError **error)
{
  if (apps->len > 0 || filter->app == NULL)
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
               "No application “%s” is connected. “perfqctl status” shows those that are.",
               filter->app);
  return FALSE;
}

GPtrArray *
pq_apps_require (GDBusConnection *bus, const PqFilter *filter, GError **error)
{
  g_autoptr (GPtrArray) apps = pq_apps_fetch (bus, filter, error);

  if (apps == NULL || !pq_apps_check_found (apps, filter, error))
    return NULL;
  return g_steal_pointer (&apps);
}

gboolean
pq_apps_resolve_pid (GDBusConnection *bus, PqFilter *filter, GError **error)
{
  g_autoptr (GPtrArray) apps = NULL;

  if (filter->pid == 0)
    return TRUE;

  apps = pq_apps_fetch_settings (bus, filter, error);
  if (apps == NULL)
    return FALSE;

  /* Otherwise the number can only be a name. */
  if (apps->len > 0)
    {
      g_free (filter->app);
      filter->app = g_strdup (((PqApp *) apps->pdata[0])->name);
    }
  filter->pid = 0;
  return TRUE;
}

GArray *
pq_app_probe (const PqApp *self, GDBusConnection *bus, GError **error)
{
  g_autoptr (GVariant) reply = pq_client_call (bus, self->path, PERFQ_APP_INTERFACE, "ProbeEvents",
                                               g_variant_new ("(a{sv})", NULL), "(aa{sv})", error);
  g_autoptr (GVariant) states = NULL;

  if (reply == NULL)
    return NULL;

  states = g_variant_get_child_value (reply, 0);
  return pq_event_states_from_variant (states);
}

static gboolean
are_alike (const PqApp *a, const PqApp *b)
{
  return g_str_equal (a->name, b->name) && g_str_equal (a->settings_error, b->settings_error) &&
         a->settings.enabled == b->settings.enabled &&
         a->settings.sample_every == b->settings.sample_every &&
         g_str_equal (a->settings.event_list, b->settings.event_list) &&
         pq_event_states_equal (a->states, b->states);
}

char *
pq_apps_take_group (GPtrArray *apps, guint *index)
{
  const PqApp *first = apps->pdata[*index];
  guint n = 0;

  for (; *index < apps->len && are_alike (first, apps->pdata[*index]); ++*index)
    n += ((PqApp *) apps->pdata[*index])->n_processes;
  return n == 1 ? g_strdup_printf ("%s (%u)", first->name, first->pid)
                : g_strdup_printf ("%s (%u processes)", first->name, n);
}

char *
pq_settings_format_events (const PqSettings *self)
{
  g_auto (GStrv) items = pq_split_list (self->event_list);

  return g_strjoinv (", ", items);
}

const char *
pq_apps_explain_silence (GPtrArray *apps)
{
  for (guint i = 0; i < apps->len; i++)
    if (((PqApp *) apps->pdata[i])->settings.enabled)
      return NULL;

  return apps->len == 0 ? "No matching application is connected."
                        : "Counting is off; “perfqctl enable” switches it on.";
}
