/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-app.h"

#include "pq-text.h"

/* Far more than any catalogue, so that only an application which invents names meets it. */
#define MAX_KNOWN_EVENTS 4096

static guint changed_signal;

G_DEFINE_FINAL_TYPE (MonitorApp, monitor_app, G_TYPE_OBJECT)

static void
monitor_app_finalize (GObject *object)
{
  MonitorApp *self = MONITOR_APP (object);

  g_array_unref (self->states);
  g_object_unref (self->control);
  g_object_unref (self->info);
  g_free (self->path);
  g_free (self->name);
  G_OBJECT_CLASS (monitor_app_parent_class)->finalize (object);
}

static void
monitor_app_class_init (MonitorAppClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = monitor_app_finalize;
  changed_signal = g_signal_new ("changed", MONITOR_TYPE_APP, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
}

static void
monitor_app_init (MonitorApp *self)
{
  self->states = pq_event_states_new ();
}

static void
emit_changed (MonitorApp *self)
{
  g_signal_emit (self, changed_signal, 0);
}

static void
learn_states (MonitorApp *self, GVariant *events)
{
  g_autoptr (GArray) told = events != NULL ? pq_event_states_from_variant (events) : NULL;

  if (self->states->len > MAX_KNOWN_EVENTS)
    g_array_set_size (self->states, 0);

  for (guint i = 0; told != NULL && i < told->len; i++)
    {
      PqEventState state = g_array_index (told, PqEventState, i);
      const PqEventState *known = pq_event_states_find (self->states, state.name);
      g_autofree char *reason = state.reason != NULL ? pq_text_plain (state.reason) : NULL;

      /* An event that no query has tried yet says nothing against what a probe found. */
      if (reason == NULL && state.status == PERF_EVENT_STATUS_NOT_COUNTED)
        continue;
      if (known != NULL)
        g_array_remove_index_fast (self->states, known - (PqEventState *) self->states->data);
      state.reason = reason;
      pq_event_states_add (self->states, &state);
    }
  emit_changed (self);
}

static void
on_event_status (MonitorApp *self)
{
  learn_states (self, perfq_dbus_app_get_event_status (self->info));
}

MonitorApp *
monitor_app_new (GDBusObject *object)
{
  PerfqDBusControl *control = perfq_dbus_object_peek_control (PERFQ_DBUS_OBJECT (object));
  PerfqDBusApp *info = perfq_dbus_object_peek_app (PERFQ_DBUS_OBJECT (object));
  MonitorApp *self;

  if (control == NULL || info == NULL || perfq_dbus_app_get_name (info) == NULL)
    return NULL;

  self = g_object_new (MONITOR_TYPE_APP, NULL);
  self->path = g_strdup (g_dbus_object_get_object_path (object));
  self->name = pq_text_plain (perfq_dbus_app_get_name (info));
  self->pid = perfq_dbus_app_get_pid (info);
  self->control = g_object_ref (control);
  self->info = g_object_ref (info);

  g_signal_connect_object (control, "g-properties-changed", G_CALLBACK (emit_changed), self,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  g_signal_connect_object (info, "notify::settings-error", G_CALLBACK (emit_changed), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (info, "notify::processes", G_CALLBACK (emit_changed), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (info, "notify::event-status", G_CALLBACK (on_event_status), self,
                           G_CONNECT_SWAPPED);
  on_event_status (self);
  return self;
}

static void
on_probed (GObject *info, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (MonitorApp) self = user_data;
  g_autoptr (GVariant) events = NULL;

  /* Without an answer the picker still works, and learns of each event when it is picked. */
  self->probed = perfq_dbus_app_call_probe_events_finish (self->info, &events, result, NULL);
  learn_states (self, events);
}

void
monitor_app_probe (MonitorApp *self)
{
  if (self->probed)
    return;

  self->probed = TRUE;
  perfq_dbus_app_call_probe_events (self->info, g_variant_new ("a{sv}", NULL), NULL, on_probed,
                                    g_object_ref (self));
}

const PqEventState *
monitor_app_get_availability (MonitorApp *self, const char *event)
{
  return pq_event_states_find (self->states, event);
}
