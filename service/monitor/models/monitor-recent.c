/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-recent.h"

struct _MonitorRecent
{
  MonitorRecord *ring[MONITOR_RECENT_MAX_RECORDS]; /* (owned) */
  guint first;
  guint length;
  gsize size;
  guint64 last_serial;

  GHashTable *by_key;  /* (owned) MonitorKey → a record of the ring */
  GHashTable *orphans; /* (owned) a parent's MonitorKey → GQueue of the ring's records */
};

static guint
key_hash (gconstpointer data)
{
  const MonitorKey *key = data;

  return (guint) (((key->id ^ ((guint64) key->pid << 40)) * 0x9e3779b97f4a7c15U) >> 32);
}

static gboolean
key_equal (gconstpointer a, gconstpointer b)
{
  const MonitorKey *left = a;
  const MonitorKey *right = b;

  return left->id == right->id && left->pid == right->pid;
}

MonitorRecent *
monitor_recent_new (void)
{
  MonitorRecent *self = g_new0 (MonitorRecent, 1);

  self->by_key = g_hash_table_new (key_hash, key_equal);
  self->orphans =
      g_hash_table_new_full (key_hash, key_equal, g_free, (GDestroyNotify) g_queue_free);
  return self;
}

void
monitor_recent_free (MonitorRecent *self)
{
  monitor_recent_clear (self);
  g_hash_table_unref (self->by_key);
  g_hash_table_unref (self->orphans);
  g_free (self);
}

static void
adopt_child (MonitorRecord *parent, MonitorRecord *child)
{
  gsize size = child->size + child->descendants_size;

  parent->n_children++;

  /* Ids come from other processes, so they may even form a loop. */
  for (MonitorRecord *above = parent; above != NULL; above = above->parent)
    if (above == child || above->descendants_size + size > MONITOR_MAX_DESCENDANTS_SIZE)
      return;
  for (MonitorRecord *above = parent; above != NULL; above = above->parent)
    above->descendants_size += size;

  if (parent->children == NULL)
    parent->children = g_ptr_array_new_with_free_func ((GDestroyNotify) monitor_record_unref);
  g_ptr_array_add (parent->children, monitor_record_ref (child));
  child->parent = parent;
}

static void
adopt_orphans (MonitorRecent *self, MonitorRecord *parent)
{
  GQueue *orphans = g_hash_table_lookup (self->orphans, &parent->key);

  if (orphans == NULL)
    return;
  for (GList *link = orphans->head; link != NULL; link = link->next)
    adopt_child (parent, link->data);
  g_hash_table_remove (self->orphans, &parent->key);
}

static void
find_parent (MonitorRecent *self, MonitorRecord *child)
{
  MonitorKey key = { child->result->parent_id, child->key.pid };
  MonitorRecord *parent = g_hash_table_lookup (self->by_key, &key);
  GQueue *orphans;

  if (parent != NULL)
    {
      adopt_child (parent, child);
      return;
    }

  orphans = g_hash_table_lookup (self->orphans, &key);
  if (orphans == NULL)
    {
      orphans = g_queue_new ();
      g_hash_table_insert (self->orphans, g_memdup2 (&key, sizeof key), orphans);
    }
  g_queue_push_tail (orphans, child);
}

static void
remove_oldest (MonitorRecent *self)
{
  g_autoptr (MonitorRecord) record = g_steal_pointer (&self->ring[self->first]);
  MonitorKey parent_key = { record->result->parent_id, record->key.pid };
  GQueue *orphans = g_hash_table_lookup (self->orphans, &parent_key);

  if (orphans != NULL && g_queue_peek_head (orphans) == record)
    {
      g_queue_pop_head (orphans);
      if (g_queue_is_empty (orphans))
        g_hash_table_remove (self->orphans, &parent_key);
    }
  if (g_hash_table_lookup (self->by_key, &record->key) == record)
    g_hash_table_remove (self->by_key, &record->key);

  self->first = (self->first + 1) % MONITOR_RECENT_MAX_RECORDS;
  self->length--;
  self->size -= record->size;
}

void
monitor_recent_add (MonitorRecent *self, MonitorRecord *record)
{
  while (self->length == MONITOR_RECENT_MAX_RECORDS ||
         (self->length > 0 && self->size + record->size > MONITOR_RECENT_MAX_BYTES))
    remove_oldest (self);

  record->serial = ++self->last_serial;
  adopt_orphans (self, record);
  if (record->result->parent_id != 0)
    find_parent (self, record);

  self->ring[(self->first + self->length++) % MONITOR_RECENT_MAX_RECORDS] =
      monitor_record_ref (record);
  self->size += record->size;
  g_hash_table_replace (self->by_key, &record->key, record);
}

void
monitor_recent_clear (MonitorRecent *self)
{
  while (self->length > 0)
    remove_oldest (self);
}

guint
monitor_recent_get_length (const MonitorRecent *self)
{
  return self->length;
}

/* Returns (transfer none). */
MonitorRecord *
monitor_recent_get (const MonitorRecent *self, guint index)
{
  return self->ring[(self->first + index) % MONITOR_RECENT_MAX_RECORDS];
}
