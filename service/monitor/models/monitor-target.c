/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-target.h"

#include "monitor-event-list.h"
#include "monitor-text.h"
#include "pq-text.h"

enum
{
  SWITCHED,
  CHANGED,
  PROBLEM,
  N_SIGNALS,
};

static guint signals[N_SIGNALS];

G_DEFINE_FINAL_TYPE (MonitorTarget, monitor_target, G_TYPE_OBJECT)

static void
monitor_target_finalize (GObject *object)
{
  MonitorTarget *self = MONITOR_TARGET (object);

  g_free (self->asked_list);
  g_free (self->dismissed);
  g_clear_object (&self->app);
  g_object_unref (self->service);
  G_OBJECT_CLASS (monitor_target_parent_class)->finalize (object);
}

static void
monitor_target_class_init (MonitorTargetClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = monitor_target_finalize;
  signals[SWITCHED] = g_signal_new ("switched", MONITOR_TYPE_TARGET, G_SIGNAL_RUN_LAST, 0, NULL,
                                    NULL, NULL, G_TYPE_NONE, 0);
  signals[CHANGED] = g_signal_new ("changed", MONITOR_TYPE_TARGET, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                   NULL, G_TYPE_NONE, 0);
  signals[PROBLEM] = g_signal_new ("problem", MONITOR_TYPE_TARGET, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                   NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
}

static void
monitor_target_init (MonitorTarget *self)
{
  self->asked_enabled = -1;
}

static void
emit_changed (MonitorTarget *self)
{
  g_signal_emit (self, signals[CHANGED], 0);
}

static void
forget_requests (MonitorTarget *self)
{
  self->asked_enabled = -1;
  g_clear_pointer (&self->asked_list, g_free);
}

void
monitor_target_switch (MonitorTarget *self, MonitorApp *app)
{
  if (!g_set_object (&self->app, app))
    return;

  forget_requests (self);
  monitor_feed_set_app (self->service->store->feed, app != NULL ? app->path : NULL,
                        app != NULL ? perfq_dbus_app_get_name (app->info) : NULL);
  g_signal_emit (self, signals[SWITCHED], 0);
  emit_changed (self);
}

static void
on_apps_changed (MonitorTarget *self)
{
  if (self->app != NULL && !g_list_store_find (self->service->apps, self->app, NULL))
    monitor_target_switch (self, NULL);
}

MonitorTarget *
monitor_target_new (MonitorService *service)
{
  MonitorTarget *self = g_object_new (MONITOR_TYPE_TARGET, NULL);

  self->service = g_object_ref (service);
  g_signal_connect_object (service, "changed", G_CALLBACK (emit_changed), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (service->apps, "items-changed", G_CALLBACK (on_apps_changed), self,
                           G_CONNECT_SWAPPED);
  return self;
}

MonitorApp *
monitor_target_get_app (MonitorTarget *self, guint position)
{
  if (self->app != NULL)
    return position == 0 ? self->app : NULL;
  return monitor_service_get_app (self->service, position);
}

guint64
monitor_target_count_results (MonitorTarget *self)
{
  return monitor_store_count_results (self->service->store,
                                      self->app != NULL ? self->app->path : NULL);
}

const PqRow *
monitor_target_get_key (MonitorTarget *self, PqRow *key)
{
  if (self->app == NULL)
    return NULL;
  *key = (PqRow){ perfq_dbus_app_get_name (self->app->info) ?: "",
                  .uid = perfq_dbus_app_get_uid (self->app->info) };
  return key;
}

gboolean
monitor_target_get_enabled (MonitorTarget *self)
{
  PerfqDBusControl *root = self->service->mirror != NULL ? self->service->mirror->control : NULL;
  MonitorApp *app;

  if (self->asked_enabled >= 0)
    return self->asked_enabled;
  if (monitor_target_get_app (self, 0) == NULL)
    return root != NULL && perfq_dbus_control_get_enabled (root);

  for (guint i = 0; (app = monitor_target_get_app (self, i)) != NULL; i++)
    if (perfq_dbus_control_get_enabled (app->control))
      return TRUE;
  return FALSE;
}

const char *
monitor_target_get_event_list (MonitorTarget *self)
{
  PerfqDBusControl *root = self->service->mirror != NULL ? self->service->mirror->control : NULL;
  const char *list = NULL;
  MonitorApp *app;

  if (self->asked_list != NULL)
    return self->asked_list;

  /* The root knows nothing of a list that applications chose for themselves. */
  for (guint i = 0; (app = monitor_target_get_app (self, i)) != NULL; i++)
    {
      const char *own = perfq_dbus_control_get_event_list (app->control);

      if (i > 0 && g_strcmp0 (own, list) != 0)
        {
          list = NULL;
          break;
        }
      list = own;
    }
  if (list == NULL && root != NULL)
    list = perfq_dbus_control_get_event_list (root);
  return list != NULL ? list : "";
}

guint
monitor_target_get_sample_every (MonitorTarget *self)
{
  guint most = 1;
  MonitorApp *app;

  for (guint i = 0; (app = monitor_target_get_app (self, i)) != NULL; i++)
    most = MAX (most, perfq_dbus_control_get_sample_every (app->control));
  return most;
}

guint64
monitor_target_get_n_dropped (MonitorTarget *self)
{
  PerfqDBusResults *results = self->service->mirror != NULL ? self->service->mirror->results : NULL;

  if (self->app != NULL)
    return perfq_dbus_app_get_results_dropped (self->app->info);
  return results != NULL ? perfq_dbus_results_get_results_dropped (results) : 0;
}

const char *
monitor_target_explain (MonitorTarget *self, const char *app_path, const MonitorMetric *metric)
{
  MonitorApp *app;

  for (guint i = 0; (app = monitor_target_get_app (self, i)) != NULL; i++)
    {
      const PqEventState *found = monitor_app_get_availability (app, metric->field.name);

      if (found != NULL && found->reason != NULL &&
          (app_path == NULL || g_str_equal (app->path, app_path)))
        return found->reason;
    }
  return NULL;
}

static void
on_reply (GObject *control, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (MonitorTarget) self = user_data;
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = g_dbus_proxy_call_finish (G_DBUS_PROXY (control), result, &error);
  g_autofree char *problem = NULL;
  guint pending = 0;

  if (--self->n_calls == 0)
    forget_requests (self);
  emit_changed (self);

  if (reply != NULL)
    g_variant_get (reply, "(u)", &pending);
  if (error != NULL)
    {
      g_dbus_error_strip_remote_error (error);
      problem = pq_text_plain (error->message);
    }
  else if (pending > 0)
    {
      g_autofree char *apps =
          monitor_format_counted (pending, "application has", "applications have");

      problem = g_strdup_printf ("%s not applied the change yet", apps);
    }
  if (problem != NULL)
    g_signal_emit (self, signals[PROBLEM], 0, problem);
}

static void
call_control (MonitorTarget *self, const char *method, GVariant *arguments)
{
  PerfqDBusControl *control =
      self->app != NULL ? self->app->control : self->service->mirror->control;

  /* No timeout, since polkit may be waiting for a password. */
  self->n_calls++;
  g_dbus_proxy_call (G_DBUS_PROXY (control), method, arguments,
                     G_DBUS_CALL_FLAGS_ALLOW_INTERACTIVE_AUTHORIZATION, G_MAXINT, NULL, on_reply,
                     g_object_ref (self));
  emit_changed (self);
}

void
monitor_target_set_enabled (MonitorTarget *self, gboolean enabled)
{
  g_return_if_fail (self->service->mirror != NULL);

  self->asked_enabled = enabled;
  call_control (self, "SetEnabled", g_variant_new ("(b)", enabled));
}

void
monitor_target_toggle_event (MonitorTarget *self, const char *event)
{
  g_autofree char *list = monitor_event_list_toggle (monitor_target_get_event_list (self), event);

  g_return_if_fail (self->service->mirror != NULL);

  /* An empty list would mean every event. */
  if (*list == '\0')
    {
      g_signal_emit (self, signals[PROBLEM], 0,
                     "One event must stay. Choose another first, or switch counting off.");
      return;
    }

  g_free (self->asked_list);
  self->asked_list = g_strdup (list);
  call_control (self, "SetEvents", g_variant_new ("(s)", list));
}

void
monitor_target_choose_preset (MonitorTarget *self, const char *preset)
{
  g_return_if_fail (self->service->mirror != NULL);

  g_clear_pointer (&self->asked_list, g_free);
  call_control (self, "SetEvents", g_variant_new ("(s)", preset));
}

void
monitor_target_probe (MonitorTarget *self)
{
  MonitorApp *app;

  for (guint i = 0; (app = monitor_target_get_app (self, i)) != NULL; i++)
    monitor_app_probe (app);
}

void
monitor_target_reset (MonitorTarget *self)
{
  g_return_if_fail (self->service->mirror != NULL);

  forget_requests (self);
  call_control (self, "Reset", NULL);
}
