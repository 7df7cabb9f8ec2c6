/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-scope.h"

/* Returns (transfer none). */
static MonitorGroup *
append_group (MonitorScope *self, const char *app, const char *name)
{
  g_autoptr (MonitorGroup) group = monitor_group_new (app, name);

  g_list_store_append (self->groups, group);
  return group;
}

MonitorScope *
monitor_scope_new (guint *budget)
{
  MonitorScope *self = g_new0 (MonitorScope, 1);

  self->budget = budget;
  self->groups = g_list_store_new (MONITOR_TYPE_GROUP);
  self->named = g_hash_table_new (pq_row_hash, pq_row_equal);
  monitor_scope_clear (self);
  return self;
}

void
monitor_scope_free (MonitorScope *self)
{
  *self->budget += self->n_series;
  g_hash_table_unref (self->named);
  g_object_unref (self->groups);
  g_free (self);
}

void
monitor_scope_clear (MonitorScope *self)
{
  g_autoptr (MonitorGroup) all = monitor_group_new ("", "All Queries");

  *self->budget += self->n_series;
  self->n_series = 0;
  self->all = all;
  self->other = NULL;
  g_hash_table_remove_all (self->named);
  g_list_store_splice (self->groups, 0, g_list_model_get_n_items (G_LIST_MODEL (self->groups)),
                       (gpointer *) &all, 1);
}

static MonitorGroup *
choose_group (MonitorScope *self, const MonitorRecord *record)
{
  const MonitorSchema *schema = record->schema;
  const PqRow key = { record->result->app, record->result->name };
  MonitorGroup *group = g_hash_table_lookup (self->named, &key);
  guint cost = group != NULL ? monitor_group_count_new_series (group, schema) : schema->n_slots;

  if (cost > *self->budget)
    {
      if (self->other == NULL)
        self->other = append_group (self, "", "Other Queries");
      return self->other;
    }

  *self->budget -= cost;
  self->n_series += cost;
  if (group == NULL)
    {
      group = append_group (self, key.app, key.name);
      g_hash_table_insert (self->named, &group->key, group);
    }
  return group;
}

void
monitor_scope_add (MonitorScope *self, const MonitorRecord *record, guint32 now)
{
  monitor_group_add (self->all, record, now);
  monitor_group_add (choose_group (self, record), record, now);
}
