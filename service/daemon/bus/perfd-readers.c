/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-readers.h"

#include "perfd-passes.h"
#include "perfd-roster.h"
#include "perfd-running.h"
#include "perfq-bus.h"

#define NAME_FILTERS "app", "uid", "name"

static const char *const subscribe_options[] = { NAME_FILTERS, "pid", "min-wall-ns", "min-values",
                                                 NULL };
static const char *const statistics_options[] = { NAME_FILTERS, "cursor", NULL };
static const char *const running_options[] = { NAME_FILTERS, "pid", NULL };
static const char *const reset_options[] = { NAME_FILTERS, NULL };

struct _PerfdReaders
{
  PerfdBus *bus;
  PerfdResults *results;
  PerfdCollector *collector;
  PerfdPasses *passes; /* (owned) */
};

static void
on_peer_gone (PerfdReaders *self, const char *peer)
{
  perfd_passes_end (self->passes, peer);
}

static gboolean
is_process_of_another (PerfdReaders *self, guint64 pid, guint32 uid)
{
  GHashTableIter iter;
  gpointer app;

  g_hash_table_iter_init (&iter, perfd_collector_get_apps (self->collector));
  while (g_hash_table_iter_next (&iter, NULL, &app))
    if (((PerfdApp *) app)->origin.uid != uid && pid != PERFD_ANY &&
        perfd_members_contain (((PerfdApp *) app)->members, pid))
      return TRUE;
  return FALSE;
}

/* The call's filter, narrowed to what the caller may read; or NULL once it has been refused. */
static PerfdFilter *
confine_filter (PerfdReaders *self,
                GDBusMethodInvocation *invocation,
                const PerfdCaller *caller,
                GVariantDict *info)
{
  g_autoptr (PerfdFilter) filter = g_object_steal_data (G_OBJECT (invocation), "filter");
  gboolean names_another = (filter->uid != PERFD_ANY && filter->uid != caller->uid) ||
                           is_process_of_another (self, filter->pid, caller->uid);

  if (names_another && perfd_access_refuse (invocation, caller))
    return NULL;

  if (caller->doubt != NULL)
    filter->uid = caller->uid;
  g_variant_dict_insert (info, "own-only", "b", caller->doubt != NULL);
  return g_steal_pointer (&filter);
}

static void
add_subscription (GDBusMethodInvocation *invocation, const PerfdCaller *caller, gpointer user_data)
{
  g_auto (GVariantDict) info = G_VARIANT_DICT_INIT (NULL);
  PerfdReaders *self = user_data;
  PerfdFilter *filter = confine_filter (self, invocation, caller, &info);
  GError *error = NULL;
  guint id;

  if (filter == NULL)
    return;

  id = perfd_subscriptions_add (self->results->subscriptions, caller, filter, &error);
  if (id == 0)
    g_dbus_method_invocation_take_error (invocation, error);
  else
    perfq_dbus_results_complete_subscribe (NULL, invocation, id, g_variant_dict_end (&info));
}

static void
list_running (GDBusMethodInvocation *invocation, const PerfdCaller *caller, gpointer user_data)
{
  g_auto (GVariantDict) info = G_VARIANT_DICT_INIT (NULL);
  PerfdReaders *self = user_data;
  PerfdFilter *filter = confine_filter (self, invocation, caller, &info);

  if (filter != NULL)
    perfd_running_list (self->collector, invocation, filter, g_variant_dict_end (&info));
}

/* Returns the cursor of the next page, or 0 if there is none. */
static guint64
send_page (PerfdReaders *self, GDBusMethodInvocation *invocation, const PerfdCaller *caller)
{
  g_auto (GVariantDict) info = G_VARIANT_DICT_INIT (NULL);
  g_autoptr (PerfdFilter) filter = confine_filter (self, invocation, caller, &info);
  guint64 cursor = 0;
  GVariant *rows;

  if (filter == NULL)
    return 0;

  if (g_str_equal (g_dbus_method_invocation_get_method_name (invocation), "GetStatistics"))
    rows = perfd_statistics_describe (self->results->statistics, filter, &info);
  else
    rows = perfd_statistics_tabulate (self->results->statistics, filter, &info);
  g_variant_dict_lookup (&info, "cursor", "t", &cursor);
  g_dbus_method_invocation_return_value (
      invocation, g_variant_new ("(*@a{sv})", rows, g_variant_dict_end (&info)));
  return cursor;
}

static void
begin_pass (GDBusMethodInvocation *invocation, const PerfdCaller *caller, gpointer user_data)
{
  /* It holds the caller's name, which is needed after the reply. */
  g_autoptr (GDBusMethodInvocation) held = g_object_ref (invocation);
  PerfdReaders *self = user_data;
  const PerfdFilter *asked = g_object_get_data (G_OBJECT (held), "filter");
  /* polkit is not asked about a caller's own rows, so that says nothing of its authority. */
  gboolean is_verdict = asked->uid != caller->uid;
  guint64 cursor = send_page (self, invocation, caller);

  if (!is_verdict || cursor == 0)
    {
      perfd_passes_end (self->passes, caller->peer);
      return;
    }
  perfd_passes_begin (self->passes, caller, cursor, g_get_monotonic_time ());
  perfd_bus_check_peer (self->bus, caller->peer);
}

static void
continue_pass (PerfdReaders *self, GDBusMethodInvocation *invocation, const PerfdCaller *caller)
{
  guint64 cursor = send_page (self, invocation, caller);

  if (cursor == 0)
    perfd_passes_end (self->passes, caller->peer);
  else
    perfd_passes_advance (self->passes, caller->peer, cursor);
}

static void
reset_statistics (GDBusMethodInvocation *invocation, const PerfdCaller *caller, gpointer user_data)
{
  PerfdReaders *self = user_data;

  if (perfd_access_refuse (invocation, caller))
    return;

  perfd_statistics_reset (self->results->statistics,
                          g_object_get_data (G_OBJECT (invocation), "filter"));
  perfq_dbus_results_complete_reset_statistics (NULL, invocation);
}

/* Leaves the filter on @invocation for @func. */
static gboolean
begin_request (PerfdReaders *self,
               GDBusMethodInvocation *invocation,
               const char *const *allowed,
               const char *action,
               PerfdCallerFunc func)
{
  g_autoptr (GVariant) options =
      g_variant_get_child_value (g_dbus_method_invocation_get_parameters (invocation), 0);
  GError *error = NULL;
  PerfdFilter *filter = perfd_filter_new (options, allowed, &error);
  const char *peer = g_dbus_method_invocation_get_sender (invocation);
  const PerfdCaller *known = NULL;

  if (filter == NULL)
    {
      g_dbus_method_invocation_take_error (invocation, error);
      return G_DBUS_METHOD_INVOCATION_HANDLED;
    }

  g_object_set_data_full (G_OBJECT (invocation), "filter", filter,
                          (GDestroyNotify) perfd_filter_free);
  if (func == begin_pass)
    known = perfd_passes_find (self->passes, peer, filter->cursor, g_get_monotonic_time ());
  if (known != NULL)
    continue_pass (self, invocation, known);
  else
    perfd_access_check (invocation, action, filter->uid, func, self);
  return G_DBUS_METHOD_INVOCATION_HANDLED;
}

static gboolean
handle_subscribe (PerfdReaders *self, GDBusMethodInvocation *invocation)
{
  return begin_request (self, invocation, subscribe_options, PERFQ_ACTION_READ, add_subscription);
}

static gboolean
handle_get_statistics (PerfdReaders *self, GDBusMethodInvocation *invocation)
{
  return begin_request (self, invocation, statistics_options, PERFQ_ACTION_READ, begin_pass);
}

static gboolean
handle_list_running (PerfdReaders *self, GDBusMethodInvocation *invocation)
{
  return begin_request (self, invocation, running_options, PERFQ_ACTION_READ, list_running);
}

static gboolean
handle_reset_statistics (PerfdReaders *self, GDBusMethodInvocation *invocation)
{
  return begin_request (self, invocation, reset_options, PERFQ_ACTION_CONTROL, reset_statistics);
}

static gboolean
complete_call (GDBusMethodInvocation *invocation, GError *error)
{
  if (error != NULL)
    g_dbus_method_invocation_take_error (invocation, error);
  else
    g_dbus_method_invocation_return_value (invocation, NULL);
  return G_DBUS_METHOD_INVOCATION_HANDLED;
}

static gboolean
handle_acknowledge (PerfdReaders *self, GDBusMethodInvocation *invocation, guint id)
{
  GError *error = NULL;

  perfd_subscriptions_acknowledge (self->results->subscriptions,
                                   g_dbus_method_invocation_get_sender (invocation), id, &error);
  return complete_call (invocation, error);
}

static gboolean
handle_unsubscribe (PerfdReaders *self, GDBusMethodInvocation *invocation, guint id)
{
  GError *error = NULL;

  perfd_subscriptions_remove (self->results->subscriptions,
                              g_dbus_method_invocation_get_sender (invocation), id, &error);
  return complete_call (invocation, error);
}

static void
on_log_flushed (GObject *source, GAsyncResult *result, gpointer invocation)
{
  g_autoptr (GError) error = NULL;

  if (perfd_log_flush_finish (result, &error))
    complete_call (invocation, NULL);
  else
    complete_call (invocation,
                   g_error_new_literal (G_DBUS_ERROR, G_DBUS_ERROR_IO_ERROR, error->message));
}

/* Those who cannot read the file must not be able to keep the disk busy with commits. */
static void
flush_log (GDBusMethodInvocation *invocation, const PerfdCaller *caller, gpointer user_data)
{
  PerfdReaders *self = user_data;

  if (self->results->log != NULL)
    perfd_log_flush (self->results->log, perfd_access_trusts (caller->uid), on_log_flushed,
                     invocation);
  else
    complete_call (invocation, NULL);
}

static gboolean
handle_flush_log (PerfdReaders *self, GDBusMethodInvocation *invocation)
{
  perfd_access_check (invocation, NULL, PERFD_ANY, flush_log, self);
  return G_DBUS_METHOD_INVOCATION_HANDLED;
}

static gboolean
handle_list_apps (PerfdReaders *self, GDBusMethodInvocation *invocation, GVariant *options)
{
  GError *error = NULL;

  if (perfd_check_options (options, (const char *const[]){ NULL }, &error))
    perfq_dbus_results_complete_list_apps (
        NULL, invocation, perfd_roster_describe (perfd_collector_get_apps (self->collector)));
  else
    g_dbus_method_invocation_take_error (invocation, error);
  return G_DBUS_METHOD_INVOCATION_HANDLED;
}

PerfdReaders *
perfd_readers_new (PerfdBus *bus, PerfdResults *results, PerfdCollector *collector)
{
  PerfdReaders *self = g_new (PerfdReaders, 1);

  *self = (PerfdReaders){ bus, results, collector, perfd_passes_new () };
  g_signal_connect_swapped (bus, "peer-gone", G_CALLBACK (on_peer_gone), self);
  g_object_connect (self->results->skeleton,                                                    //
                    "swapped-signal::handle-subscribe", handle_subscribe, self,                 //
                    "swapped-signal::handle-acknowledge", handle_acknowledge, self,             //
                    "swapped-signal::handle-unsubscribe", handle_unsubscribe, self,             //
                    "swapped-signal::handle-flush-log", handle_flush_log, self,                 //
                    "swapped-signal::handle-list-apps", handle_list_apps, self,                 //
                    "swapped-signal::handle-list-running-queries", handle_list_running, self,   //
                    "swapped-signal::handle-get-statistics", handle_get_statistics, self,       //
                    "swapped-signal::handle-get-statistics-table", handle_get_statistics, self, //
                    "swapped-signal::handle-reset-statistics", handle_reset_statistics, self,   //
                    NULL);
  return self;
}

void
perfd_readers_free (PerfdReaders *self)
{
  g_signal_handlers_disconnect_by_data (self->bus, self);
  g_signal_handlers_disconnect_by_data (self->results->skeleton, self);
  perfd_passes_free (self->passes);
  g_free (self);
}
