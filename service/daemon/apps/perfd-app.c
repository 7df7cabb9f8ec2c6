/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-app.h"

#include "perfd-event-status.h"
#include "perfd-old-list.h"
#include "perfq-bus.h"
#include "pq-text.h"

#define MAX_LIST_BYTES 8192
#define MAX_ERROR_BYTES 1024
#define MAX_VERSION_BYTES 64
#define MAX_PROBED_EVENTS 1024

static guint32
translate_pid (gpointer pids, guint32 claimed)
{
  return perfd_pids_translate (pids, claimed);
}

PerfdApp *
perfd_app_new (PerfdBus *bus,
               const char *name,
               guint64 number,
               const PerfdCaller *caller,
               GVariant *state)
{
  g_autofree char *path = g_strdup_printf (PERFQ_APPS_PATH "/%" G_GUINT64_FORMAT, number);
  PerfdApp *self = g_new0 (PerfdApp, 1);
  guint32 claimed = caller->pid;

  g_variant_lookup (state, "pid", "u", &claimed);
  g_variant_lookup (state, "instance", "t", &self->instance);
  self->pids = perfd_pids_new (caller->pid, claimed);
  self->bus = bus;
  self->peer = g_strdup (caller->peer);
  self->origin = (PerfdOrigin){ pq_text_cut (name, PERFD_MAX_APP_BYTES),
                                g_strdup (path),
                                caller->pid,
                                caller->uid,
                                translate_pid,
                                self->pids };
  self->decoder = perfd_decoder_new (&self->origin);
  self->facts = perfq_dbus_app_skeleton_new ();
  self->control = perfq_dbus_control_skeleton_new ();
  self->object = perfq_dbus_object_skeleton_new (path);

  g_object_set (self->facts, "name", self->origin.app, "pid", caller->pid, "uid", caller->uid,
                "event-status", g_variant_new ("aa{sv}", NULL), NULL);
  self->members = perfd_members_new (self->facts);
  perfq_dbus_control_set_sample_every (self->control, 1);
  perfq_dbus_object_skeleton_set_app (self->object, self->facts);
  perfq_dbus_object_skeleton_set_control (self->object, self->control);
  return self;
}

void
perfd_app_free (PerfdApp *self)
{
  perfd_app_set_held (self, FALSE);
  g_clear_pointer (&self->sent, g_variant_unref);
  g_clear_pointer (&self->waiting, g_variant_dict_unref);
  g_clear_pointer (&self->probed, g_variant_unref);
  g_clear_pointer (&self->running, g_variant_unref);
  perfd_members_free (self->members);
  perfd_pids_free (self->pids);
  g_object_unref (self->object);
  g_object_unref (self->control);
  g_object_unref (self->facts);
  perfd_decoder_free (self->decoder);
  g_free (self->origin.app);
  g_free (self->origin.path);
  g_free (self->peer);
  g_free (self);
}

/* The key and the property have the same name. */
static void
take_text (GVariant *state, const char *key, gsize max_bytes, gpointer skeleton)
{
  g_autofree char *cut = NULL;
  const char *text;

  if (!g_variant_lookup (state, key, "&s", &text))
    return;
  cut = pq_text_cut (text, max_bytes);
  g_object_set (skeleton, key, cut, NULL);
}

static GVariant *
copy_events (GVariant *state, const char *key, gsize max_events)
{
  g_autoptr (GVariant) events = g_variant_lookup_value (state, key, G_VARIANT_TYPE ("aa{sv}"));

  return events != NULL ? perfd_event_status_copy (events, max_events) : NULL;
}

static void
take_settings (PerfdApp *self, GVariant *state)
{
  g_autoptr (GVariant) events = copy_events (state, "events", PQ_MAX_EVENTS);
  gboolean enabled;
  guint32 sample_every;

  if (g_variant_lookup (state, "enabled", "b", &enabled))
    perfq_dbus_control_set_enabled (self->control, enabled);
  if (g_variant_lookup (state, "sample-every", "u", &sample_every) && sample_every > 0)
    perfq_dbus_control_set_sample_every (self->control, sample_every);
  take_text (state, "event-list", MAX_LIST_BYTES, self->control);
  take_text (state, "settings-error", MAX_ERROR_BYTES, self->facts);

  if (events != NULL)
    {
      g_auto (GStrv) names = perfd_event_status_get_names (events);

      perfq_dbus_control_set_events (self->control, (const char *const *) names);
      perfq_dbus_app_set_event_status (self->facts, events);
    }
}

static void
take_answer (PerfdApp *self, GVariant *state)
{
  guint64 serial = 0, applied;

  if (self->sent == NULL || !g_variant_lookup (state, "applied", "t", &applied))
    return;
  g_variant_lookup (self->sent, "serial", "t", &serial);
  if (applied != serial)
    return;

  g_clear_pointer (&self->probed, g_variant_unref);
  if (g_variant_lookup (self->sent, "probe", "b", NULL))
    self->probed = copy_events (state, "probed", MAX_PROBED_EVENTS);
  g_clear_pointer (&self->running, g_variant_unref);
  self->running = g_variant_lookup_value (state, "running", G_VARIANT_TYPE ("aa{sv}"));
  g_variant_lookup (state, "running-incomplete", "b", &self->is_running_incomplete);
  g_clear_pointer (&self->sent, g_variant_unref);
  self->applied = applied;
}

void
perfd_app_update_members (PerfdApp *self, GVariant *state)
{
  g_autoptr (GVariant) claims = g_variant_lookup_value (state, "pids", G_VARIANT_TYPE ("au"));

  perfd_pids_expire (self->pids);
  if (claims != NULL)
    perfd_members_update (self->members, self->pids, claims);
}

guint64
perfd_app_update (PerfdApp *self, GVariant *state)
{
  guint64 n_before = self->n_dropped, n_dropped = 0;

  take_settings (self, state);
  take_answer (self, state);
  take_text (state, "library-version", MAX_VERSION_BYTES, self->facts);
  g_variant_lookup (state, "descriptors", "u", &self->n_descriptors);
  g_variant_lookup (state, "dropped", "t", &n_dropped);
  self->n_dropped = MAX (n_before, MIN (n_dropped, G_MAXINT64));
  return self->n_dropped - n_before;
}

void
perfd_app_publish (PerfdApp *self)
{
  g_object_set (self->facts, "descriptors", self->n_descriptors, "results-delivered",
                self->n_delivered, "results-dropped", self->n_dropped, "results-made",
                self->n_delivered + self->n_dropped, NULL);
  g_dbus_object_skeleton_flush (G_DBUS_OBJECT_SKELETON (self->object));
}

void
perfd_app_set_held (PerfdApp *self, gboolean held)
{
  if (held && !self->is_held)
    g_object_freeze_notify (G_OBJECT (self->facts));
  else if (!held && self->is_held)
    g_object_thaw_notify (G_OBJECT (self->facts));
  self->is_held = held;
}

static void
merge_settings (GVariantDict *earlier, GVariant *later)
{
  GVariantIter iter;
  const char *key;
  GVariant *value;

  if (g_variant_lookup (later, "reset", "b", NULL))
    {
      g_variant_dict_remove (earlier, "enabled");
      g_variant_dict_remove (earlier, "event-list");
      g_variant_dict_remove (earlier, "sample-every");
    }

  g_variant_iter_init (&iter, later);
  while (g_variant_iter_loop (&iter, "{&sv}", &key, &value))
    g_variant_dict_insert_value (earlier, key, value);
}

guint64
perfd_app_configure (PerfdApp *self, GVariant *settings)
{
  const char *list;

  /* From the clock, so that an answer to an earlier perfqd is not taken for one to us. */
  self->wanted = MAX (self->wanted + 1, (guint64) g_get_monotonic_time ());

  if (self->waiting == NULL)
    self->waiting = g_variant_dict_new (NULL);
  merge_settings (self->waiting, settings);
  if (self->has_old_lists && g_variant_lookup (settings, "event-list", "&s", &list))
    g_variant_dict_insert_value (self->waiting, "event-list",
                                 g_variant_new_take_string (perfd_old_list_translate (list)));
  g_variant_dict_insert (self->waiting, "serial", "t", self->wanted);
  return self->wanted;
}

static GVariant *
take_waiting (PerfdApp *self)
{
  g_autoptr (GVariantDict) waiting = g_steal_pointer (&self->waiting);

  return g_variant_ref_sink (g_variant_dict_end (waiting));
}

void
perfd_app_send_settings (PerfdApp *self)
{
  if (self->sent != NULL || self->waiting == NULL)
    return;

  self->sent = take_waiting (self);
  perfd_bus_emit (self->bus, self->peer, PERFQ_COLLECTOR_INTERFACE, "Configure",
                  g_variant_new ("(@a{sv})", self->sent));
}

GVariant *
perfd_app_resend_settings (PerfdApp *self)
{
  g_autoptr (GVariant) unanswered = g_steal_pointer (&self->sent);
  g_autoptr (GVariantDict) all = g_variant_dict_new (unanswered);
  g_autoptr (GVariant) nothing = g_variant_ref_sink (g_variant_new ("a{sv}", NULL));
  g_autoptr (GVariant) waiting = NULL;

  /* Even with no change it must answer, as it takes no signal until it has had this reply. */
  perfd_app_configure (self, nothing);
  waiting = take_waiting (self);
  merge_settings (all, waiting);
  return self->sent = g_variant_ref_sink (g_variant_dict_end (all));
}
