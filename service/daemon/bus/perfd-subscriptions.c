/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-subscriptions.h"

#include "perfq-bus.h"
#include "pq-batch.h"

#define MAX_SUBSCRIPTIONS 64
#define MAX_SUBSCRIPTIONS_OF_USER 16

/* Each has an equal share, so one that is stopped takes nothing from the others. */
#define ALL_BACKLOG_BYTES ((gsize) 16 * 1024 * 1024)
#define MAX_BACKLOG_BYTES ((gsize) 8 * 1024 * 1024)

/* A batch that a stopped subscriber leaves unread counts against our connection. */
#define BATCH_BYTES ((gsize) 256 * 1024)
#define TABLE_BYTES (BATCH_BYTES / 2 - 4096)

/* A table has one pid, and the results of an application's processes come mixed. */
#define MAX_OPEN_TABLES 64

typedef struct
{
  guint id;
  char *peer; /* (owned) */
  guint32 uid;
  PerfdFilter *filter; /* (owned) */

  GQueue tables; /* (owned) (element-type GVariant) finished, oldest first */
  gsize backlog; /* their bytes */
  GQueue open;   /* (owned) (element-type PqBatchWriter) oldest first */
  gsize open_bytes;
  guint64 n_dropped;
  guint64 n_dropped_told;
  gboolean unacknowledged;
} Subscription;

struct _PerfdSubscriptions
{
  PerfdBus *bus;
  GPtrArray *all; /* (owned) (element-type Subscription) */
  guint last_id;
};

static void
subscription_free (gpointer data)
{
  Subscription *subscription = data;

  g_queue_clear_full (&subscription->tables, (GDestroyNotify) g_variant_unref);
  g_queue_clear_full (&subscription->open, (GDestroyNotify) pq_batch_writer_free);
  perfd_filter_free (subscription->filter);
  g_free (subscription->peer);
  g_free (subscription);
}

static void
on_peer_gone (PerfdSubscriptions *self, const char *peer)
{
  for (guint i = self->all->len; i-- > 0;)
    if (g_str_equal (((Subscription *) self->all->pdata[i])->peer, peer))
      g_ptr_array_remove_index (self->all, i);
}

/* To subscribers, a new connection is a new service. */
static void
on_connected (PerfdSubscriptions *self)
{
  g_ptr_array_set_size (self->all, 0);
}

PerfdSubscriptions *
perfd_subscriptions_new (PerfdBus *bus)
{
  PerfdSubscriptions *self = g_new0 (PerfdSubscriptions, 1);

  self->bus = bus;
  self->all = g_ptr_array_new_with_free_func (subscription_free);
  g_signal_connect_swapped (bus, "peer-gone", G_CALLBACK (on_peer_gone), self);
  g_signal_connect_swapped (bus, "connected", G_CALLBACK (on_connected), self);
  return self;
}

void
perfd_subscriptions_free (PerfdSubscriptions *self)
{
  g_signal_handlers_disconnect_by_data (self->bus, self);
  g_ptr_array_unref (self->all);
  g_free (self);
}

guint
perfd_subscriptions_add (PerfdSubscriptions *self,
                         const PerfdCaller *caller,
                         PerfdFilter *filter,
                         GError **error)
{
  Subscription *subscription;
  guint n_of_user = 0;

  for (guint i = 0; i < self->all->len; i++)
    n_of_user += ((Subscription *) self->all->pdata[i])->uid == caller->uid;

  if (self->all->len >= MAX_SUBSCRIPTIONS ||
      (n_of_user >= MAX_SUBSCRIPTIONS_OF_USER && !perfd_access_trusts (caller->uid)))
    {
      perfd_filter_free (filter);
      g_set_error (error, PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_LIMIT_EXCEEDED,
                   "There can be %d subscriptions, and %d of one user. End one first",
                   MAX_SUBSCRIPTIONS, MAX_SUBSCRIPTIONS_OF_USER);
      return 0;
    }

  subscription = g_new0 (Subscription, 1);
  subscription->id = self->last_id = self->last_id % G_MAXUINT32 + 1;
  subscription->peer = g_strdup (caller->peer);
  subscription->uid = caller->uid;
  subscription->filter = filter;
  g_ptr_array_add (self->all, subscription);
  perfd_bus_check_peer (self->bus, caller->peer);
  return subscription->id;
}

static Subscription *
find_subscription (PerfdSubscriptions *self, const char *peer, guint id, GError **error)
{
  for (guint i = 0; i < self->all->len; i++)
    {
      Subscription *subscription = self->all->pdata[i];

      if (subscription->id == id && g_strcmp0 (subscription->peer, peer) == 0)
        return subscription;
    }

  g_set_error (error, PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_NOT_FOUND,
               "This connection has no subscription %u", id);
  return NULL;
}

gboolean
perfd_subscriptions_remove (PerfdSubscriptions *self, const char *peer, guint id, GError **error)
{
  Subscription *subscription = find_subscription (self, peer, id, error);

  return subscription != NULL && g_ptr_array_remove (self->all, subscription);
}

static void
finish_tables (Subscription *subscription)
{
  while (subscription->open.length > 0)
    {
      g_autoptr (PqBatchWriter) table = g_queue_pop_head (&subscription->open);
      GVariant *description = pq_batch_writer_describe (table);

      subscription->backlog += g_variant_get_size (description);
      g_queue_push_tail (&subscription->tables, description);
    }
  subscription->open_bytes = 0;
}

/* Only the latest table of its process will do, so that each process's results keep their order. */
static PqBatchWriter *
find_open_table (Subscription *subscription, const PqResult *result)
{
  for (GList *link = subscription->open.tail; link != NULL; link = link->prev)
    if (pq_batch_writer_get_pid (link->data) == result->pid)
      return pq_batch_writer_accepts (link->data, result) ? link->data : NULL;
  return NULL;
}

static void
offer_result (Subscription *subscription, const PqResult *result, gsize max_backlog)
{
  PqBatchWriter *table;

  if (subscription->open_bytes >= TABLE_BYTES)
    finish_tables (subscription);
  if ((table = find_open_table (subscription, result)) != NULL)
    subscription->open_bytes -= pq_batch_writer_get_size (table);
  else
    {
      if (subscription->open.length == MAX_OPEN_TABLES)
        finish_tables (subscription);
      if (subscription->backlog >= max_backlog)
        {
          subscription->n_dropped++;
          return;
        }
      table = pq_batch_writer_new (result);
      g_queue_push_tail (&subscription->open, table);
    }
  pq_batch_writer_add (table, result);
  subscription->open_bytes += pq_batch_writer_get_size (table);
}

static void
send_batch (PerfdSubscriptions *self, Subscription *subscription)
{
  g_auto (GVariantBuilder) tables = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  gsize size = 0;

  if (subscription->unacknowledged)
    return;
  if (subscription->backlog < BATCH_BYTES)
    finish_tables (subscription);
  if (subscription->backlog == 0 && subscription->n_dropped == subscription->n_dropped_told)
    return;

  while (subscription->tables.length > 0 &&
         (size == 0 || size + g_variant_get_size (subscription->tables.head->data) <= BATCH_BYTES))
    {
      g_autoptr (GVariant) table = g_queue_pop_head (&subscription->tables);

      size += g_variant_get_size (table);
      g_variant_builder_add_value (&tables, table);
    }

  subscription->backlog -= size;
  subscription->n_dropped_told = subscription->n_dropped;
  subscription->unacknowledged = TRUE;
  perfd_bus_emit (self->bus, subscription->peer, PERFQ_RESULTS_INTERFACE, "Batch",
                  g_variant_new ("(utaa{sv})", subscription->id, subscription->n_dropped, &tables));
}

gboolean
perfd_subscriptions_acknowledge (PerfdSubscriptions *self,
                                 const char *peer,
                                 guint id,
                                 GError **error)
{
  Subscription *subscription = find_subscription (self, peer, id, error);

  if (subscription == NULL)
    return FALSE;

  subscription->unacknowledged = FALSE;
  send_batch (self, subscription);
  return TRUE;
}

void
perfd_subscriptions_offer (PerfdSubscriptions *self, const PqResult *result)
{
  for (guint i = 0; i < self->all->len; i++)
    {
      Subscription *subscription = self->all->pdata[i];

      if (perfd_filter_match (subscription->filter, result))
        offer_result (subscription, result,
                      MIN (MAX_BACKLOG_BYTES, ALL_BACKLOG_BYTES / self->all->len));
    }
}

void
perfd_subscriptions_flush (PerfdSubscriptions *self)
{
  for (guint i = 0; i < self->all->len; i++)
    send_batch (self, self->all->pdata[i]);
}
