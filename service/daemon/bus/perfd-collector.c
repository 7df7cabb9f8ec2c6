/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-collector.h"

#include "perfd-departed.h"
#include "perfd-refusals.h"
#include "perfq-batch.h"
#include "perfq-bus.h"

#define MAX_APPS 1024
#define MAX_APPS_OF_USER 256
#define PUBLISH_MS 250

/* Announcing EventStatus is the dearest part of a change of list, for perfqd and for the bus. With
 * more applications than this it waits for the others' answers, and is then done so many at a time.
 */
#define RELEASE_APPS 32
#define HOLD_MS 1500
#define RELEASE_MS 50

struct _PerfdCollector
{
  GObject parent_instance;

  PerfdBus *bus;
  PerfdSettings *settings;
  PerfdResults *results;
  PerfdRefusals *refusals;           /* (owned) */
  PerfqDBusCollector *skeleton;      /* (owned) */
  GDBusObjectManagerServer *manager; /* (owned) */
  GHashTable *apps;                  /* (owned) (element-type utf8 PerfdApp) */
  GHashTable *by_path;               /* (owned) the same, by object path */
  GHashTable *stale;                 /* (owned) those whose counts have yet to be published */
  PerfdDeparted departed;
  guint64 last_number;
  guint publish_timer;
  guint release_timer;
};

G_DEFINE_FINAL_TYPE (PerfdCollector, perfd_collector, G_TYPE_OBJECT)

static guint app_added_signal, answered_signal, closing_signal;

static gboolean
publish_stale (gpointer user_data)
{
  PerfdCollector *self = user_data;
  GHashTableIter iter;
  gpointer app;

  g_hash_table_iter_init (&iter, self->stale);
  while (g_hash_table_iter_next (&iter, &app, NULL))
    perfd_app_publish (app);
  g_hash_table_remove_all (self->stale);
  perfd_results_publish (self->results);

  self->publish_timer = 0;
  return G_SOURCE_REMOVE;
}

static void
release_some (gpointer user_data)
{
  PerfdCollector *self = user_data;
  GHashTableIter iter;
  gpointer app;
  guint n = 0;

  g_hash_table_iter_init (&iter, self->apps);
  while (n < RELEASE_APPS && g_hash_table_iter_next (&iter, NULL, &app))
    {
      n += ((PerfdApp *) app)->is_held;
      perfd_app_set_held (app, FALSE);
    }
  self->release_timer = n == RELEASE_APPS ? g_timeout_add_once (RELEASE_MS, release_some, self) : 0;
}

/* The timer is not put back by later answers, so that no stream of changes holds one for ever. */
static void
hold_app (PerfdCollector *self, PerfdApp *app)
{
  perfd_app_set_held (app, TRUE);
  if (self->release_timer == 0)
    self->release_timer = g_timeout_add_once (HOLD_MS, release_some, self);
}

static gboolean
is_sync (GVariant *state)
{
  gboolean sync;

  return g_variant_lookup (state, "sync", "b", &sync) && sync;
}

static void
update_app (PerfdCollector *self, PerfdApp *app, GVariant *state)
{
  guint64 applied = app->applied;

  if (is_sync (state))
    perfd_app_set_held (app, FALSE);
  else if (app->sent != NULL && g_hash_table_size (self->apps) > RELEASE_APPS &&
           g_variant_lookup (state, "events", "aa{sv}", NULL))
    hold_app (self, app);

  perfd_results_add_dropped (self->results, perfd_app_update (app, state));
  if (is_sync (state) || app->applied != applied)
    {
      perfd_app_publish (app);
      perfd_results_publish (self->results);
    }
  else if (g_hash_table_add (self->stale, app) && self->publish_timer == 0)
    self->publish_timer = g_timeout_add (PUBLISH_MS, publish_stale, self);

  if (app->applied != applied)
    g_signal_emit (self, answered_signal, 0, app->peer);
  g_clear_pointer (&app->probed, g_variant_unref);
  g_clear_pointer (&app->running, g_variant_unref);
}

static guint
count_apps_of (PerfdCollector *self, guint32 uid)
{
  GHashTableIter iter;
  guint n = 0;
  gpointer app;

  g_hash_table_iter_init (&iter, self->apps);
  while (g_hash_table_iter_next (&iter, NULL, &app))
    n += ((PerfdApp *) app)->origin.uid == uid;
  return n;
}

/* Returns the `cause` for RefusedApps and sets @error, or NULL if the caller can be taken. */
static const char *
find_objection (PerfdCollector *self, const PerfdCaller *caller, guint32 format, GError **error)
{
  if (format < 1 || format > PERF_BATCH_FORMAT)
    {
      g_set_error (error, PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_UNSUPPORTED_FORMAT,
                   "perfqd " PACKAGE_VERSION " cannot read results of format %u. Upgrade it",
                   format);
      return "format";
    }
  if (g_hash_table_contains (self->apps, caller->peer))
    return NULL;

  if (!perfd_access_trusts (caller->uid) && count_apps_of (self, caller->uid) >= MAX_APPS_OF_USER)
    {
      g_set_error (error, PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_LIMIT_EXCEEDED,
                   "perfqd takes %d applications, and %d of one user. Stop one of user %u's",
                   MAX_APPS, MAX_APPS_OF_USER, caller->uid);
      return "user-limit";
    }
  if (g_hash_table_size (self->apps) >= MAX_APPS)
    {
      g_set_error (error, PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_LIMIT_EXCEEDED,
                   "perfqd takes %d applications, and %d of one user. Stop any one of them",
                   MAX_APPS, MAX_APPS_OF_USER);
      return "app-limit";
    }
  return NULL;
}

static void
on_peer_gone (PerfdCollector *self, const char *peer)
{
  PerfdApp *app = g_hash_table_lookup (self->apps, peer);

  if (app == NULL)
    return;

  perfd_departed_add (&self->departed, app);
  perfd_app_publish (app);
  perfd_results_publish (self->results);
  g_dbus_object_manager_server_unexport (self->manager, app->origin.path);
  g_hash_table_remove (self->by_path, app->origin.path);
  g_hash_table_remove (self->stale, app);
  g_hash_table_remove (self->apps, peer);
  g_signal_emit (self, answered_signal, 0, peer);
}

static gboolean
is_same_application (gpointer peer, gpointer data, gpointer user_data)
{
  const PerfdApp *app = data, *successor = user_data;

  return app->instance != 0 && app->instance == successor->instance &&
         app->origin.uid == successor->origin.uid;
}

/* The news that its last relay has gone may be behind that relay's last batch, which must not
 * arrive once the new one has been told that it did not. */
static gboolean
succeed_last_relay (PerfdCollector *self, PerfdApp *app)
{
  const PerfdApp *last = g_hash_table_find (self->apps, is_same_application, app);

  if (last != NULL)
    {
      g_autofree char *peer = g_strdup (last->peer);

      on_peer_gone (self, peer);
    }
  return perfd_departed_restore (&self->departed, app);
}

/* @known: (out): whether it has had another connection */
static PerfdApp *
add_app (PerfdCollector *self,
         const PerfdCaller *caller,
         const char *name,
         GVariant *state,
         gboolean *known)
{
  PerfdApp *app = perfd_app_new (self->bus, name, ++self->last_number, caller, state);
  guint64 generation;
  gboolean has_generation = g_variant_lookup (state, "generation", "t", &generation);
  g_autoptr (GVariant) settings = g_variant_ref_sink (
      perfd_settings_get_since (self->settings, has_generation ? &generation : NULL));

  app->has_old_lists = !g_variant_lookup (state, "list-version", "u", NULL);
  perfd_app_configure (app, settings);
  g_variant_lookup (state, "delivered", "t", &app->n_delivered);
  g_variant_lookup (state, "dropped-before", "t", &app->n_dropped);
  *known = succeed_last_relay (self, app);
  g_hash_table_insert (self->apps, app->peer, app);
  g_hash_table_insert (self->by_path, app->origin.path, app);
  perfd_app_update_members (app, state);
  update_app (self, app, state);
  perfd_app_publish (app);

  g_signal_emit (self, app_added_signal, 0, app);
  g_dbus_object_manager_server_export (self->manager, G_DBUS_OBJECT_SKELETON (app->object));
  perfd_bus_check_peer (self->bus, app->peer);
  return app;
}

static void
register_caller (GDBusMethodInvocation *invocation, const PerfdCaller *caller, gpointer user_data)
{
  PerfdCollector *self = user_data;
  PerfdApp *app = g_hash_table_lookup (self->apps, caller->peer);
  gboolean known = app != NULL;
  g_autoptr (GVariantDict) settings = NULL;
  g_autoptr (GVariant) state = NULL;
  GError *error = NULL;
  const char *name, *cause;
  guint32 format;

  g_variant_get (g_dbus_method_invocation_get_parameters (invocation), "(&su@a{sv})", &name,
                 &format, &state);
  cause = find_objection (self, caller, format, &error);
  if (cause != NULL)
    {
      perfd_refusals_add (self->refusals, caller, name, cause, error->message);
      g_dbus_method_invocation_take_error (invocation, error);
      return;
    }

  perfd_refusals_remove (self->refusals, caller, name);
  if (known)
    {
      perfd_app_update_members (app, state);
      update_app (self, app, state);
    }
  else
    app = add_app (self, caller, name, state, &known);

  settings = g_variant_dict_new (perfd_app_resend_settings (app));
  if (known)
    g_variant_dict_insert (settings, "delivered", "t", app->n_delivered);
  perfq_dbus_collector_complete_register (self->skeleton, invocation, app->origin.path,
                                          g_variant_dict_end (settings));
}

static gboolean
handle_register (PerfdCollector *self, GDBusMethodInvocation *invocation)
{
  perfd_access_check (invocation, NULL, PERFD_ANY, register_caller, self);
  return G_DBUS_METHOD_INVOCATION_HANDLED;
}

static gboolean
handle_submit (PerfdCollector *self,
               GDBusMethodInvocation *invocation,
               GVariant *state,
               GVariant *records)
{
  PerfdApp *app =
      g_hash_table_lookup (self->apps, g_dbus_method_invocation_get_sender (invocation));
  g_autoptr (GBytes) batch = g_variant_get_data_as_bytes (records);
  GError *error = NULL;
  guint n_results;

  if (app == NULL)
    g_set_error (&error, PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_NOT_FOUND,
                 "This connection has not called Register");
  if (app == NULL || !perfd_decoder_check (app->decoder, batch, &n_results, &error))
    {
      g_dbus_method_invocation_take_error (invocation, error);
      return G_DBUS_METHOD_INVOCATION_HANDLED;
    }

  /* Replying first lets the next batch travel while this one is dealt with. */
  if (!is_sync (state))
    perfq_dbus_collector_complete_submit (self->skeleton, g_object_ref (invocation));

  app->n_delivered += n_results;
  perfd_app_update_members (app, state);
  perfd_results_add_batch (self->results, app->decoder, batch, &app->log_quota);
  if (is_sync (state))
    perfd_broadcast_flush (self->results->broadcast);
  update_app (self, app, state);
  perfd_app_send_settings (app);
  if (is_sync (state))
    perfq_dbus_collector_complete_submit (self->skeleton, invocation);
  else
    g_object_unref (invocation);
  return G_DBUS_METHOD_INVOCATION_HANDLED;
}

static void
on_connected (PerfdCollector *self, GDBusConnection *connection)
{
  GHashTableIter iter;
  gpointer peer;

  g_dbus_object_manager_server_set_connection (self->manager, connection);
  g_hash_table_iter_init (&iter, self->apps);
  while (g_hash_table_iter_next (&iter, &peer, NULL))
    perfd_bus_check_peer (self->bus, peer);
}

static void
perfd_collector_finalize (GObject *object)
{
  PerfdCollector *self = PERFD_COLLECTOR (object);

  g_clear_handle_id (&self->publish_timer, g_source_remove);
  g_clear_handle_id (&self->release_timer, g_source_remove);
  perfd_refusals_free (self->refusals);
  g_hash_table_unref (self->by_path);
  g_hash_table_unref (self->stale);
  g_hash_table_unref (self->apps);
  g_object_unref (self->manager);
  g_object_unref (self->skeleton);

  G_OBJECT_CLASS (perfd_collector_parent_class)->finalize (object);
}

static void
perfd_collector_class_init (PerfdCollectorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = perfd_collector_finalize;
  app_added_signal = g_signal_new ("app-added", PERFD_TYPE_COLLECTOR, G_SIGNAL_RUN_LAST, 0, NULL,
                                   NULL, NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);
  answered_signal = g_signal_new ("answered", PERFD_TYPE_COLLECTOR, G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
  closing_signal = g_signal_new ("closing", PERFD_TYPE_COLLECTOR, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
}

static void
perfd_collector_init (PerfdCollector *self)
{
  self->skeleton = perfq_dbus_collector_skeleton_new ();
  self->manager = g_dbus_object_manager_server_new (PERFQ_ROOT_PATH);
  self->apps =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) perfd_app_free);
  self->by_path = g_hash_table_new (g_str_hash, g_str_equal);
  self->stale = g_hash_table_new (NULL, NULL);
  g_signal_connect_swapped (self->skeleton, "handle-register", G_CALLBACK (handle_register), self);
  g_signal_connect_swapped (self->skeleton, "handle-submit", G_CALLBACK (handle_submit), self);
}

PerfdCollector *
perfd_collector_new (PerfdBus *bus, PerfdSettings *settings, PerfdResults *results)
{
  PerfdCollector *self = g_object_new (PERFD_TYPE_COLLECTOR, NULL);

  self->bus = bus;
  self->settings = settings;
  self->results = results;
  self->refusals = perfd_refusals_new (bus, results->skeleton);
  perfd_bus_export (bus, self->skeleton);
  g_signal_connect_object (bus, "connected", G_CALLBACK (on_connected), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (bus, "peer-gone", G_CALLBACK (on_peer_gone), self, G_CONNECT_SWAPPED);
  return self;
}

GHashTable *
perfd_collector_get_apps (PerfdCollector *self)
{
  return self->apps;
}

PerfdApp *
perfd_collector_find_app (PerfdCollector *self, const char *path)
{
  return g_hash_table_lookup (self->by_path, path);
}

void
perfd_collector_close (PerfdCollector *self)
{
  g_signal_emit (self, closing_signal, 0);
}
