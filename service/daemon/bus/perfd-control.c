/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-control.h"

#include "perfd-filter.h"
#include "perfd-round.h"
#include "perfq-bus.h"

#define APPLY_MS 1000
#define PROBE_MS 5000

struct _PerfdControl
{
  PerfdSettings *settings;
  PerfdCollector *collector;
  GHashTable *apps;
  PerfqDBusControl *root; /* (owned) */
  char *good_list;        /* (owned) (nullable) the last one that parsed */
};

/* A call that is waiting for applications. */
typedef struct
{
  PerfdControl *control;
  GDBusMethodInvocation *invocation; /* (owned) */
} Change;

/* The Collector's name for what a method changes. */
static const char *
get_key (GDBusMethodInvocation *invocation)
{
  static const char *const keys[][2] = {
    { "SetEnabled", "enabled" },
    { "SetEvents", "event-list" },
    { "SetSampleEvery", "sample-every" },
    { "ProbeEvents", "probe" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    if (g_str_equal (g_dbus_method_invocation_get_method_name (invocation), keys[i][0]))
      return keys[i][1];
  return "reset";
}

static gboolean
is_for_root (GDBusMethodInvocation *invocation)
{
  return g_str_equal (g_dbus_method_invocation_get_object_path (invocation), PERFQ_ROOT_PATH);
}

/* Answers the call if its application has gone. */
static PerfdApp *
find_app (PerfdControl *self, GDBusMethodInvocation *invocation)
{
  const char *path = g_dbus_method_invocation_get_object_path (invocation);
  PerfdApp *app = perfd_collector_find_app (self->collector, path);

  if (app == NULL)
    g_dbus_method_invocation_return_error (invocation, PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_NOT_FOUND,
                                           "The application at %s has gone", path);
  return app;
}

static void
answer_call (PerfdControl *self, GDBusMethodInvocation *invocation, guint n_pending)
{
  const char *key = get_key (invocation);
  const char *refusal = NULL;
  PerfdApp *app = NULL;

  if (!is_for_root (invocation) && (app = find_app (self, invocation)) == NULL)
    return;
  if (app != NULL && n_pending == 0 && g_str_equal (key, "event-list"))
    refusal = perfq_dbus_app_get_settings_error (app->facts);

  if (refusal != NULL && *refusal != '\0')
    g_dbus_method_invocation_return_error_literal (invocation, PERFQ_BUS_ERROR,
                                                   PERFQ_BUS_ERROR_INVALID_EVENT_LIST, refusal);
  else if (app == NULL || !g_str_equal (key, "probe"))
    g_dbus_method_invocation_return_value (invocation, g_variant_new ("(u)", n_pending));
  else if (n_pending == 0 && app->probed != NULL)
    perfq_dbus_app_complete_probe_events (app->facts, invocation, app->probed);
  else
    g_dbus_method_invocation_return_error_literal (invocation, G_DBUS_ERROR, G_DBUS_ERROR_TIMEOUT,
                                                   "The application has not answered");
}

static void
finish_change (GPtrArray *silent, gpointer user_data)
{
  g_autofree Change *change = user_data;

  answer_call (change->control, change->invocation, silent->len);
}

/* @only: (nullable): NULL for every application */
static void
send_change (PerfdControl *self, GDBusMethodInvocation *invocation, PerfdApp *only, GVariant *what)
{
  g_autoptr (GPtrArray) apps = g_ptr_array_new ();
  gboolean is_probe = g_str_equal (get_key (invocation), "probe");
  GHashTableIter iter;
  gpointer app;

  if (only != NULL)
    g_ptr_array_add (apps, only);
  g_hash_table_iter_init (&iter, self->apps);
  while (only == NULL && g_hash_table_iter_next (&iter, NULL, &app))
    g_ptr_array_add (apps, app);
  perfd_round_start (self->collector, apps, what, is_probe ? PROBE_MS : APPLY_MS, NULL,
                     finish_change, g_memdup2 (&(Change){ self, invocation }, sizeof (Change)));
}

/* Parsing reads sysfs, and a change by name brings the same list for each application. */
static gboolean
check_list (PerfdControl *self, const char *list, GError **error)
{
  g_autoptr (GPtrArray) events = NULL;
  g_autoptr (GError) bad_list = NULL;

  if (g_strcmp0 (list, self->good_list) == 0)
    return TRUE;
  if ((events = perfq_parse_event_list (list, &bad_list)) == NULL)
    {
      g_set_error_literal (error, PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_INVALID_EVENT_LIST,
                           bad_list->message);
      return FALSE;
    }
  g_free (self->good_list);
  self->good_list = g_strdup (list);
  return TRUE;
}

/* The new value of the call's setting. */
static GVariant *
read_value (PerfdControl *self, GDBusMethodInvocation *invocation, GError **error)
{
  GVariant *parameters = g_dbus_method_invocation_get_parameters (invocation);
  const char *key = get_key (invocation);
  g_autoptr (GVariant) value = NULL;

  if (g_variant_n_children (parameters) > 0)
    value = g_variant_get_child_value (parameters, 0);

  if (g_str_equal (key, "probe") &&
      !perfd_check_options (value, (const char *const[]){ NULL }, error))
    return NULL;
  if (g_str_equal (key, "probe") || g_str_equal (key, "reset"))
    return g_variant_ref_sink (g_variant_new_boolean (TRUE));

  if (g_str_equal (key, "sample-every") && g_variant_get_uint32 (value) == 0)
    {
      g_set_error (error, PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_INVALID_ARGUMENT,
                   "Cannot count one query in 0. Use 1 to count them all");
      return NULL;
    }
  if (g_str_equal (key, "event-list") &&
      !check_list (self, g_variant_get_string (value, NULL), error))
    return NULL;
  return g_steal_pointer (&value);
}

static void
make_change (GDBusMethodInvocation *invocation, const PerfdCaller *caller, gpointer user_data)
{
  g_auto (GVariantDict) settings = G_VARIANT_DICT_INIT (NULL);
  const char *key = get_key (invocation);
  g_autoptr (GVariant) value = NULL;
  PerfdControl *self = user_data;
  PerfdApp *app = NULL;
  GError *error = NULL;

  if (perfd_access_refuse (invocation, caller))
    return;
  if ((value = read_value (self, invocation, &error)) == NULL)
    {
      g_dbus_method_invocation_take_error (invocation, error);
      return;
    }

  if (is_for_root (invocation))
    {
      g_variant_dict_insert (&settings, "generation", "t",
                             perfd_settings_change (self->settings, key, value));
      perfd_settings_show (self->settings, self->root);
      g_dbus_interface_skeleton_flush (G_DBUS_INTERFACE_SKELETON (self->root));
    }
  else if ((app = find_app (self, invocation)) == NULL)
    return;

  g_variant_dict_insert_value (&settings, key, value);
  send_change (self, invocation, app, g_variant_dict_end (&settings));
}

static gboolean
handle_call (PerfdControl *self, GDBusMethodInvocation *invocation)
{
  PerfdApp *app = NULL;

  if (is_for_root (invocation) || (app = find_app (self, invocation)) != NULL)
    perfd_access_check (invocation, PERFQ_ACTION_CONTROL, app != NULL ? app->origin.uid : PERFD_ANY,
                        make_change, self);
  return G_DBUS_METHOD_INVOCATION_HANDLED;
}

static void
serve_control (PerfdControl *self, PerfqDBusControl *control)
{
  static const char *const signals[] = { "handle-set-enabled", "handle-set-events",
                                         "handle-set-sample-every", "handle-reset" };

  for (guint i = 0; i < G_N_ELEMENTS (signals); i++)
    g_signal_connect_swapped (control, signals[i], G_CALLBACK (handle_call), self);
}

static void
on_app_added (PerfdControl *self, PerfdApp *app)
{
  serve_control (self, app->control);
  g_signal_connect_swapped (app->facts, "handle-probe-events", G_CALLBACK (handle_call), self);
}

PerfdControl *
perfd_control_new (PerfdBus *bus, PerfdSettings *settings, PerfdCollector *collector)
{
  PerfdControl *self = g_new0 (PerfdControl, 1);

  self->settings = settings;
  self->collector = collector;
  self->apps = perfd_collector_get_apps (collector);
  self->root = perfq_dbus_control_skeleton_new ();
  perfd_settings_show (settings, self->root);
  serve_control (self, self->root);
  perfd_bus_export (bus, self->root);
  g_signal_connect_swapped (collector, "app-added", G_CALLBACK (on_app_added), self);
  return self;
}

void
perfd_control_free (PerfdControl *self)
{
  perfd_collector_close (self->collector);
  g_signal_handlers_disconnect_by_data (self->collector, self);
  g_object_unref (self->root);
  g_free (self->good_list);
  g_free (self);
}
