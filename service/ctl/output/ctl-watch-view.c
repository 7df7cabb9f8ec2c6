/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-watch-view.h"

#include "ctl-caveats.h"
#include "ctl-table.h"
#include "pq-format.h"
#include "pq-metric.h"

/* Two whole event lists. Applications that have left cannot take their columns away. */
#define MAX_COLUMNS 128

/* Nearly every value fits this, so columns seldom grow and the titles seldom repeat. */
#define VALUE_WIDTH 7

typedef struct
{
  PqField field;
  guint supplier; /* a hash of the path of the application that last had it */
} Column;

struct _CtlWatchView
{
  GArray *columns; /* (owned) of Column */
  gboolean chosen; /* by the user */
  gboolean use_self;
  CtlTable *table; /* (owned) (nullable) until the columns change */
  CtlCaveats caveats;
};

CtlWatchView *
ctl_watch_view_new (GArray *columns, gboolean use_self)
{
  CtlWatchView *self = g_new0 (CtlWatchView, 1);

  self->columns = g_array_new (FALSE, FALSE, sizeof (Column));
  self->chosen = columns != NULL;
  self->use_self = use_self;
  for (guint i = 0; columns != NULL && i < columns->len; i++)
    if (g_array_index (columns, PqField, i).kind != PQ_FIELD_WALL)
      g_array_append_vals (self->columns, &(Column){ g_array_index (columns, PqField, i) }, 1);
  return self;
}

void
ctl_watch_view_free (CtlWatchView *self)
{
  g_array_unref (self->columns);
  g_clear_pointer (&self->table, ctl_table_free);
  ctl_caveats_clear (&self->caveats);
  g_free (self);
}

static Column *
column_at (CtlWatchView *self, guint i)
{
  return &g_array_index (self->columns, Column, i);
}

static gboolean
list_can_supply (const PqSchema *schema, const PqField *field)
{
  if (field->kind == PQ_FIELD_METRIC)
    return pq_schema_allows_metric (schema, field->name);
  return pq_schema_find (schema, field->name) >= 0;
}

static void
supply_column (CtlWatchView *self, PqField field, guint supplier)
{
  guint at = 0;

  for (guint i = 0; i < self->columns->len; i++)
    {
      if (column_at (self, i)->field.name == field.name)
        {
          column_at (self, i)->supplier = supplier;
          return;
        }
      /* Events come before metrics. */
      if (column_at (self, i)->field.kind <= field.kind)
        at = i + 1;
    }

  g_array_insert_vals (self->columns, at, &(Column){ field, supplier }, 1);
  if (self->columns->len > MAX_COLUMNS)
    g_array_remove_index (self->columns, 0);
  g_clear_pointer (&self->table, ctl_table_free);
}

static void
offer_column (CtlWatchView *self, GPtrArray *results, PqField field, guint supplier)
{
  for (guint i = 0; i < results->len; i++)
    if (pq_status_has_number (pq_result_get (results->pdata[i], &field, FALSE).status))
      {
        supply_column (self, field, supplier);
        return;
      }
}

static void
follow_event_list (CtlWatchView *self, GPtrArray *results)
{
  const PqResult *first = results->pdata[0];
  const PqSchema *schema = first->schema;
  guint supplier = g_str_hash (first->app_path);

  for (guint i = self->columns->len; i-- > 0;)
    if (column_at (self, i)->supplier == supplier &&
        !list_can_supply (schema, &column_at (self, i)->field))
      {
        g_array_remove_index (self->columns, i);
        g_clear_pointer (&self->table, ctl_table_free);
      }

  for (const PqEvent *event = schema->events; event < schema->events + schema->n_events; event++)
    offer_column (self, results, pq_field_for_event (event->name, event->unit, event->scale),
                  supplier);

  /* Metrics are of the totals, and would mislead beside self values. */
  for (const char *const *metric = perfq_list_metrics (); *metric != NULL && !self->use_self;
       metric++)
    if (pq_schema_allows_metric (schema, *metric))
      offer_column (self, results, pq_field_for_metric (*metric), supplier);
}

static void
add_value_column (CtlTable *table, const char *name, CtlColumnKind kind)
{
  g_autofree char *title = g_strdup_printf ("%*s", VALUE_WIDTH, name);

  ctl_table_add_column (table, title, kind);
}

static void
start_table (CtlWatchView *self)
{
  self->table = ctl_table_new ();
  ctl_table_add_column (self->table, "START", CTL_COLUMN_TEXT);
  ctl_table_add_column (self->table, "APP", CTL_COLUMN_TEXT);
  add_value_column (self->table, "WALL", CTL_COLUMN_NUMBER);
  for (guint i = 0; i < self->columns->len; i++)
    add_value_column (self->table, column_at (self, i)->field.name,
                      self->chosen ? CTL_COLUMN_NUMBER : CTL_COLUMN_OPTIONAL);
  ctl_table_add_column (self->table, "QUERY", CTL_COLUMN_ELASTIC);
}

void
ctl_watch_view_print (CtlWatchView *self, GPtrArray *results)
{
  g_autofree char *caveats = NULL;

  if (!self->chosen)
    follow_event_list (self, results);
  if (self->table == NULL)
    start_table (self);

  for (guint r = 0; r < results->len; r++)
    {
      const PqResult *result = results->pdata[r];

      ctl_table_take (self->table, CTL_STYLE_DIM, pq_format_time ((gint64) result->start_ns, "%T"));
      ctl_table_add (self->table, CTL_STYLE_PLAIN, result->app);
      ctl_table_add_duration (self->table, (double) result->wall_ns);
      for (guint i = 0; i < self->columns->len; i++)
        ctl_table_add_field_value (
            self->table, &column_at (self, i)->field,
            pq_result_get (result, &column_at (self, i)->field, self->use_self));
      ctl_table_add (self->table, CTL_STYLE_PLAIN, result->name);
      ctl_caveats_add_result (&self->caveats, result);
    }

  caveats = ctl_caveats_take_new (&self->caveats);
  if (caveats != NULL)
    ctl_warn ("%s. “perfqctl doctor” says why.", caveats);
  ctl_table_print_legend (self->table);
  ctl_table_print (self->table);
}
