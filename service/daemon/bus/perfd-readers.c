/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-readers.h"

#include "perfq-bus.h"

#define NAME_FILTERS "app", "uid", "name"

static const char *const subscribe_options[] = { NAME_FILTERS, "pid", "min-wall-ns", "min-values",
                                                 NULL };
static const char *const statistics_options[] = { NAME_FILTERS, "cursor", NULL };
static const char *const reset_options[] = { NAME_FILTERS, NULL };

/* A caller's authority, which holds for all the pages of its statistics: polkit
 * could ask for a password for each, or change its mind halfway. */
typedef struct
{
  guint32 uid;
  GError *doubt; /* (owned) (nullable) */
} Verdict;

struct _PerfdReaders
{
  PerfdBus *bus;
  PerfdResults *results;
  PerfdCollector *collector;
  GHashTable *verdicts; /* (owned) by unique name, of those that have more pages to come */
};

static void
verdict_free (gpointer data)
{
  Verdict *verdict = data;

  g_clear_error (&verdict->doubt);
  g_free (verdict);
}

static void
keep_verdict (PerfdReaders *self, const PerfdCaller *caller)
{
  Verdict *verdict = g_new (Verdict, 1);

  *verdict = (Verdict){ caller->uid, caller->doubt != NULL ? g_error_copy (caller->doubt) : NULL };
  if (g_hash_table_insert (self->verdicts, g_strdup (caller->peer), verdict))
    perfd_bus_check_peer (self->bus, caller->peer);
}

static void
forget_verdict (PerfdReaders *self, const char *peer)
{
  g_hash_table_remove (self->verdicts, peer);
}

static gboolean
is_process_of_another (PerfdReaders *self, guint64 pid, guint32 uid)
{
  GHashTableIter iter;
  gpointer app;

  g_hash_table_iter_init (&iter, perfd_collector_get_apps (self->collector));
  while (g_hash_table_iter_next (&iter, NULL, &app))
    if (((PerfdApp *) app)->origin->pid == pid && ((PerfdApp *) app)->origin->uid != uid)
      return TRUE;
  return FALSE;
}

/* The call's filter, narrowed to what the caller may read; or NULL once it has been refused. */
static PerfdFilter *
confine (PerfdReaders *self,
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
subscribe (GDBusMethodInvocation *invocation, const PerfdCaller *caller, gpointer user_data)
{
  g_auto (GVariantDict) info = G_VARIANT_DICT_INIT (NULL);
  PerfdReaders *self = user_data;
  PerfdFilter *filter = confine (self, invocation, caller, &info);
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
get_statistics (GDBusMethodInvocation *invocation, const PerfdCaller *caller, gpointer user_data)
{
  g_auto (GVariantDict) info = G_VARIANT_DICT_INIT (NULL);
  PerfdReaders *self = user_data;
  const PerfdFilter *asked = g_object_get_data (G_OBJECT (invocation), "filter");
  /* polkit is not asked about a caller's own rows, so that says nothing of its authority. */
  gboolean is_verdict = asked->uid != caller->uid;
  g_autoptr (PerfdFilter) filter = confine (self, invocation, caller, &info);
  GVariant *rows;

  if (filter == NULL)
    return;

  rows = perfd_statistics_describe (self->results->statistics, filter, &info);
  if (is_verdict && g_variant_dict_contains (&info, "cursor"))
    keep_verdict (self, caller);
  else
    forget_verdict (self, caller->peer);
  perfq_dbus_results_complete_get_statistics (NULL, invocation, rows, g_variant_dict_end (&info));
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
begin (PerfdReaders *self,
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
  const Verdict *verdict = g_hash_table_lookup (self->verdicts, peer);

  if (filter == NULL)
    {
      g_dbus_method_invocation_take_error (invocation, error);
      return G_DBUS_METHOD_INVOCATION_HANDLED;
    }

  g_object_set_data_full (G_OBJECT (invocation), "filter", filter,
                          (GDestroyNotify) perfd_filter_free);
  if (func == get_statistics && filter->cursor != 0 && verdict != NULL)
    func (invocation, &(PerfdCaller){ .peer = peer, .uid = verdict->uid, .doubt = verdict->doubt },
          self);
  else
    perfd_access_check (invocation, action, filter->uid, func, self);
  return G_DBUS_METHOD_INVOCATION_HANDLED;
}

static gboolean
handle_subscribe (PerfdReaders *self, GDBusMethodInvocation *invocation)
{
  return begin (self, invocation, subscribe_options, PERFQ_ACTION_READ, subscribe);
}

static gboolean
handle_get_statistics (PerfdReaders *self, GDBusMethodInvocation *invocation)
{
  return begin (self, invocation, statistics_options, PERFQ_ACTION_READ, get_statistics);
}

static gboolean
handle_reset_statistics (PerfdReaders *self, GDBusMethodInvocation *invocation)
{
  return begin (self, invocation, reset_options, PERFQ_ACTION_CONTROL, reset_statistics);
}

static gboolean
complete (GDBusMethodInvocation *invocation, GError *error)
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
  return complete (invocation, error);
}

static gboolean
handle_unsubscribe (PerfdReaders *self, GDBusMethodInvocation *invocation, guint id)
{
  GError *error = NULL;

  perfd_subscriptions_remove (self->results->subscriptions,
                              g_dbus_method_invocation_get_sender (invocation), id, &error);
  return complete (invocation, error);
}

PerfdReaders *
perfd_readers_new (PerfdBus *bus, PerfdResults *results, PerfdCollector *collector)
{
  PerfdReaders *self = g_new (PerfdReaders, 1);

  *self = (PerfdReaders){ bus, results, collector,
                          g_hash_table_new_full (g_str_hash, g_str_equal, g_free, verdict_free) };
  g_signal_connect_swapped (bus, "peer-gone", G_CALLBACK (forget_verdict), self);
  g_object_connect (self->results->skeleton,                                                  //
                    "swapped-signal::handle-subscribe", handle_subscribe, self,               //
                    "swapped-signal::handle-acknowledge", handle_acknowledge, self,           //
                    "swapped-signal::handle-unsubscribe", handle_unsubscribe, self,           //
                    "swapped-signal::handle-get-statistics", handle_get_statistics, self,     //
                    "swapped-signal::handle-reset-statistics", handle_reset_statistics, self, //
                    NULL);
  return self;
}

void
perfd_readers_free (PerfdReaders *self)
{
  g_signal_handlers_disconnect_by_data (self->bus, self);
  g_signal_handlers_disconnect_by_data (self->results->skeleton, self);
  g_hash_table_unref (self->verdicts);
  g_free (self);
}
