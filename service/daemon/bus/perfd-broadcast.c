/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-broadcast.h"

#include "perfd-schema.h"
#include "perfd-signal.h"
#include "perfq-bus.h"

#define SIGNALS_PER_SECOND 1000
/* More than a second's worth of usual results. */
#define MAX_WAITING_BYTES ((gsize) 2 * 1024 * 1024)

/* A result that outlives its batch. */
typedef struct
{
  PerfdResult result; /* (owned) its origin and schema */
  GPtrArray *blocks;  /* (owned) all else that it points to */
  gsize size;
} Copy;

struct _PerfdBroadcast
{
  PerfdBus *bus;
  GQueue waiting; /* (owned) (element-type Copy) oldest first */
  gsize waiting_bytes;
  guint idle;
  gint64 second_ends_at;
  guint n_left; /* of this second's signals */
};

static gpointer
keep (Copy *copy, gconstpointer block, gsize size)
{
  gpointer kept = g_memdup2 (block, size);

  g_ptr_array_add (copy->blocks, kept);
  copy->size += size;
  return kept;
}

static void
keep_values (Copy *copy, PerfdValues *values)
{
  gsize n_events = copy->result.schema->n_events;

  values->values = keep (copy, values->values, n_events * sizeof (guint64));
  values->status = keep (copy, values->status, n_events);
  values->flags = keep (copy, values->flags, n_events);
  if (values->coverage != NULL)
    values->coverage = keep (copy, values->coverage, n_events * sizeof (double));
}

static Copy *
copy_new (const PerfdResult *result)
{
  Copy *copy = g_new (Copy, 1);
  PerfdThread *threads;
  PerfdLabel *labels;

  *copy = (Copy){ *result, g_ptr_array_new_with_free_func (g_free), sizeof *copy };
  perfd_origin_ref (result->origin);
  perfd_schema_ref (result->schema);
  copy->result.name = keep (copy, result->name, result->name_length + 1);
  keep_values (copy, &copy->result.total);
  keep_values (copy, &copy->result.self);

  copy->result.labels = labels = keep (copy, result->labels, result->n_labels * sizeof *labels);
  for (guint i = 0; i < result->n_labels; i++)
    {
      labels[i].key = keep (copy, labels[i].key, strlen (labels[i].key) + 1);
      labels[i].value = keep (copy, labels[i].value, strlen (labels[i].value) + 1);
    }

  copy->result.threads = threads =
      keep (copy, result->threads, result->n_threads * sizeof *threads);
  for (guint i = 0; i < result->n_threads; i++)
    keep_values (copy, &threads[i].values);
  return copy;
}

static void
copy_free (gpointer data)
{
  Copy *copy = data;

  perfd_origin_unref ((PerfdOrigin *) copy->result.origin);
  perfd_schema_unref (copy->result.schema);
  g_ptr_array_unref (copy->blocks);
  g_free (copy);
}

static gboolean
send_oldest (gpointer user_data)
{
  PerfdBroadcast *self = user_data;
  Copy *copy = g_queue_pop_head (&self->waiting);

  perfd_bus_emit (self->bus, NULL, PERFQ_RESULTS_INTERFACE, "QueryFinished",
                  perfd_signal_describe (&copy->result));
  self->waiting_bytes -= copy->size;
  copy_free (copy);

  if (self->waiting.length == 0)
    g_clear_handle_id (&self->idle, g_source_remove);
  return G_SOURCE_CONTINUE;
}

PerfdBroadcast *
perfd_broadcast_new (PerfdBus *bus)
{
  PerfdBroadcast *self = g_new0 (PerfdBroadcast, 1);

  self->bus = bus;
  return self;
}

void
perfd_broadcast_free (PerfdBroadcast *self)
{
  g_clear_handle_id (&self->idle, g_source_remove);
  g_queue_clear_full (&self->waiting, copy_free);
  g_free (self);
}

void
perfd_broadcast_begin_batch (PerfdBroadcast *self)
{
  gint64 now = g_get_monotonic_time ();

  if (now < self->second_ends_at)
    return;

  self->second_ends_at = now + G_TIME_SPAN_SECOND;
  /* Those that still wait will be sent in this second. */
  self->n_left = SIGNALS_PER_SECOND - self->waiting.length;
}

gboolean
perfd_broadcast_offer (PerfdBroadcast *self, const PerfdResult *result)
{
  Copy *copy;

  if (self->n_left == 0 || self->waiting_bytes >= MAX_WAITING_BYTES ||
      !perfd_bus_may_broadcast (self->bus))
    return FALSE;

  copy = copy_new (result);
  g_queue_push_tail (&self->waiting, copy);
  self->waiting_bytes += copy->size;
  self->n_left--;
  if (self->idle == 0)
    self->idle = g_idle_add (send_oldest, self);
  return TRUE;
}

void
perfd_broadcast_flush (PerfdBroadcast *self)
{
  while (self->waiting.length > 0)
    send_oldest (self);
}
