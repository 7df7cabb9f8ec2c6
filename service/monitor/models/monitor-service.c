/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-service.h"

#include "perfq-bus.h"

static guint changed_signal;

G_DEFINE_FINAL_TYPE (MonitorService, monitor_service, G_TYPE_OBJECT)

static void
emit_changed (gpointer self)
{
  g_signal_emit (self, changed_signal, 0);
}

MonitorApp *
monitor_service_get_app (MonitorService *self, guint position)
{
  g_autoptr (MonitorApp) app = g_list_model_get_item (G_LIST_MODEL (self->apps), position);

  return app;
}

static void
on_object_added (MonitorService *self, GDBusObject *object)
{
  g_autoptr (MonitorApp) app = monitor_app_new (object);

  if (app == NULL)
    return;

  monitor_store_add_app (self->store, app->path);
  g_signal_connect_object (app, "changed", G_CALLBACK (emit_changed), self, G_CONNECT_SWAPPED);
  g_list_store_append (self->apps, app);
  emit_changed (self);
}

static void
remove_app (MonitorService *self, guint position)
{
  g_autoptr (MonitorApp) app = g_object_ref (monitor_service_get_app (self, position));

  /* The views let go of its statistics when it leaves the list. */
  g_signal_handlers_disconnect_by_data (app, self);
  g_list_store_remove (self->apps, position);
  monitor_store_remove_app (self->store, app->path);
}

static void
on_object_removed (MonitorService *self, GDBusObject *object)
{
  MonitorApp *app;

  for (guint i = 0; (app = monitor_service_get_app (self, i)) != NULL; i++)
    if (g_str_equal (app->path, g_dbus_object_get_object_path (object)))
      {
        remove_app (self, i);
        break;
      }
  emit_changed (self);
}

static void
take_batch (gpointer user_data, guint64 n_lost, GVariant *tables)
{
  MonitorService *self = user_data;
  guint32 now = g_get_real_time () / G_USEC_PER_SEC;

  self->n_lost += n_lost - self->subscription_lost;
  self->subscription_lost = n_lost;
  for (gsize i = 0; i < g_variant_n_children (tables); i++)
    {
      g_autoptr (GVariant) table = g_variant_get_child_value (tables, i);
      g_autoptr (GError) error = NULL;
      g_autoptr (PqBatch) batch = pq_batch_new (table, &error);

      if (batch != NULL)
        monitor_store_add_batch (self->store, batch, now);
      else if (self->error == NULL)
        self->error = g_strdup (error->message);
    }
}

static void
drop_connection (MonitorService *self, MonitorServiceState state)
{
  self->state = state;
  g_cancellable_cancel (self->cancellable);
  g_clear_object (&self->cancellable);
  g_clear_pointer (&self->inbox, monitor_inbox_close);
  self->subscription_lost = 0;

  while (monitor_service_get_app (self, 0) != NULL)
    remove_app (self, 0);
  if (self->mirror != NULL)
    {
      g_signal_handlers_disconnect_by_data (self->mirror->manager, self);
      g_signal_handlers_disconnect_by_data (self->mirror->control, self);
    }
  g_clear_pointer (&self->mirror, pq_mirror_free);
  g_clear_pointer (&self->error, g_free);
}

/* Ends a step of connecting. After a cancellation @user_data may be freed, and is not touched. */
static gboolean
step_failed (gpointer user_data, GError *error)
{
  MonitorService *self = user_data;

  if (error == NULL)
    return FALSE;
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return TRUE;

  drop_connection (self, MONITOR_SERVICE_FAILED);
  g_dbus_error_strip_remote_error (error);
  self->error = g_strdup (error->message);
  emit_changed (self);
  return TRUE;
}

static void
on_subscribed (GObject *proxy, GAsyncResult *result, gpointer user_data)
{
  MonitorService *self = user_data;
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = g_dbus_proxy_call_finish (G_DBUS_PROXY (proxy), result, &error);
  g_autoptr (GVariant) info = NULL;

  if (step_failed (self, error))
    return;

  g_variant_get (reply, "(u@a{sv})", NULL, &info);
  self->own_only = FALSE;
  g_variant_lookup (info, "own-only", "b", &self->own_only);
  self->state = MONITOR_SERVICE_READY;
  g_free (self->log_path);
  self->log_path = perfq_dbus_results_dup_log_path (self->mirror->results);
  if (g_strcmp0 (self->log_path, "") == 0)
    g_clear_pointer (&self->log_path, g_free);
  monitor_reader_reset (&self->statistics->reader);
  emit_changed (self);
}

/* Paths end in rising numbers. */
static int
compare_ages (gconstpointer a, gconstpointer b)
{
  return strverscmp (g_dbus_object_get_object_path ((GDBusObject *) a),
                     g_dbus_object_get_object_path ((GDBusObject *) b));
}

static void
on_mirror (GObject *source, GAsyncResult *result, gpointer user_data)
{
  MonitorService *self = user_data;
  g_autoptr (GError) error = NULL;
  PqMirror *mirror = g_task_propagate_pointer (G_TASK (result), &error);
  g_autolist (GDBusObject) objects = NULL;

  if (step_failed (self, error))
    return;

  self->mirror = mirror;
  g_signal_connect_data (mirror->control, "g-properties-changed", G_CALLBACK (emit_changed), self,
                         NULL, G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  g_signal_connect_swapped (mirror->manager, "object-added", G_CALLBACK (on_object_added), self);
  g_signal_connect_swapped (mirror->manager, "object-removed", G_CALLBACK (on_object_removed),
                            self);
  objects = g_list_sort (g_dbus_object_manager_get_objects (mirror->manager), compare_ages);
  for (GList *link = objects; link != NULL; link = link->next)
    on_object_added (self, link->data);

  self->inbox =
      monitor_inbox_new (G_DBUS_CONNECTION (source),
                         g_dbus_proxy_get_name (G_DBUS_PROXY (mirror->results)), take_batch, self);

  /* No timeout, since polkit may be waiting for a password. */
  g_dbus_proxy_call (G_DBUS_PROXY (self->mirror->results), "Subscribe",
                     g_variant_new ("(a{sv})", NULL),
                     G_DBUS_CALL_FLAGS_ALLOW_INTERACTIVE_AUTHORIZATION, G_MAXINT, self->cancellable,
                     on_subscribed, self);
}

static void
make_mirror (GTask *task, gpointer bus, gpointer owner, GCancellable *cancellable)
{
  GError *error = NULL;
  PqMirror *mirror = pq_mirror_new (bus, owner, cancellable, &error);

  if (mirror != NULL)
    g_task_return_pointer (task, mirror, (GDestroyNotify) pq_mirror_free);
  else
    g_task_return_error (task, error);
}

static void
on_appeared (GDBusConnection *connection, const char *name, const char *owner, gpointer user_data)
{
  MonitorService *self = user_data;
  g_autoptr (GTask) task = NULL;

  /* The window outlives the bus, to say what happened. */
  g_dbus_connection_set_exit_on_close (connection, FALSE);
  drop_connection (self, MONITOR_SERVICE_CONNECTING);
  self->cancellable = g_cancellable_new ();
  task = g_task_new (connection, self->cancellable, on_mirror, self);
  g_task_set_task_data (task, g_strdup (owner), g_free);
  g_task_run_in_thread (task, make_mirror);
  emit_changed (self);
}

static void
on_vanished (GDBusConnection *connection, const char *name, gpointer user_data)
{
  MonitorService *self = user_data;

  drop_connection (self, connection != NULL ? MONITOR_SERVICE_ABSENT : MONITOR_SERVICE_NO_BUS);
  emit_changed (self);
}

void
monitor_service_reconnect (MonitorService *self)
{
  g_clear_handle_id (&self->watch_id, g_bus_unwatch_name);
  drop_connection (self, MONITOR_SERVICE_CONNECTING);
  self->watch_id =
      g_bus_watch_name (self->bus_type, PERFQ_BUS_NAME, G_BUS_NAME_WATCHER_FLAGS_AUTO_START,
                        on_appeared, on_vanished, self, NULL);
  emit_changed (self);
}

static void
read_statistics (MonitorService *self)
{
  if (self->state == MONITOR_SERVICE_READY)
    monitor_statistics_read (self->statistics,
                             g_dbus_proxy_get_connection (G_DBUS_PROXY (self->mirror->results)));
}

MonitorSums *
monitor_service_poll_sums (MonitorService *self)
{
  if (monitor_reader_is_due (&self->statistics->reader) &&
      (!self->store->paused || self->statistics->shown == NULL))
    read_statistics (self);
  return self->statistics->shown;
}

void
monitor_service_set_paused (MonitorService *self, gboolean paused)
{
  monitor_store_set_paused (self->store, paused);
  read_statistics (self);
  emit_changed (self);
}

void
monitor_service_clear (MonitorService *self)
{
  self->n_lost = 0;
  monitor_store_clear (self->store);
  monitor_statistics_restart (self->statistics, self->state == MONITOR_SERVICE_READY);
  read_statistics (self);
  emit_changed (self);
}

void
monitor_service_show_all (MonitorService *self)
{
  monitor_statistics_restart (self->statistics, FALSE);
  emit_changed (self);
}

static void
monitor_service_finalize (GObject *object)
{
  MonitorService *self = MONITOR_SERVICE (object);

  g_clear_handle_id (&self->watch_id, g_bus_unwatch_name);
  drop_connection (self, MONITOR_SERVICE_ABSENT);
  g_object_unref (self->apps);
  monitor_statistics_free (self->statistics);
  monitor_store_free (self->store);
  g_free (self->log_path);
  G_OBJECT_CLASS (monitor_service_parent_class)->finalize (object);
}

static void
monitor_service_class_init (MonitorServiceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = monitor_service_finalize;
  changed_signal = g_signal_new ("changed", MONITOR_TYPE_SERVICE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
}

static void
monitor_service_init (MonitorService *self)
{
  self->store = monitor_store_new ();
  self->statistics = monitor_statistics_new (emit_changed, self);
  self->apps = g_list_store_new (MONITOR_TYPE_APP);
}

MonitorService *
monitor_service_new (GBusType bus_type)
{
  MonitorService *self = g_object_new (MONITOR_TYPE_SERVICE, NULL);

  self->bus_type = bus_type;
  monitor_service_reconnect (self);
  return self;
}

MonitorService *
monitor_service_new_for_log (const char *path)
{
  MonitorService *self = g_object_new (MONITOR_TYPE_SERVICE, NULL);

  self->state = MONITOR_SERVICE_UNWANTED;
  self->log_path = g_strdup (path);
  return self;
}
