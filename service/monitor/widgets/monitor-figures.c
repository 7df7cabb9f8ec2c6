/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-figures.h"

#include "monitor-table.h"

static const struct
{
  const char *title;
  PqFieldKind of_wall; /* PQ_FIELD_WALL where the wall time has none */
  PqAggregate aggregate;
  gboolean use_self;
} figures[] = {
  { "Mean", PQ_FIELD_MEAN, PQ_AGGREGATE_MEAN },
  { "Maximum", PQ_FIELD_MAX, PQ_AGGREGATE_MAX },
  { "Total", PQ_FIELD_SUM, PQ_AGGREGATE_SUM },
  { "Self Total", PQ_FIELD_WALL, PQ_AGGREGATE_SUM, TRUE },
};

#define N_FIGURES G_N_ELEMENTS (figures)

struct _MonitorFigures
{
  AdwBin parent_instance;

  MonitorTable *table;
  GArray *cells; /* (owned) MonitorText: for each line its name, then its figures */
};

G_DEFINE_FINAL_TYPE (MonitorFigures, monitor_figures, ADW_TYPE_BIN)

static MonitorText
get_cell (gpointer user_data, guint row, int column)
{
  guint index = row * (N_FIGURES + 1) + (column == MONITOR_COLUMN_NAME ? 0 : column + 1);
  const MonitorText *text = &g_array_index (MONITOR_FIGURES (user_data)->cells, MonitorText, index);

  return (MonitorText){ g_strdup (text->text), g_strdup (text->note), text->style };
}

static MonitorText
describe_figure (const PqRow *row, PqField field, guint figure)
{
  PqAggregate aggregate = figures[figure].aggregate;

  if (field.kind == PQ_FIELD_WALL)
    field.kind = figures[figure].of_wall;
  if (field.kind == PQ_FIELD_WALL ||
      (field.kind == PQ_FIELD_METRIC && aggregate != PQ_AGGREGATE_MEAN))
    return (MonitorText){ NULL };
  return monitor_describe_row (row, &field, aggregate, figures[figure].use_self);
}

void
monitor_figures_show (MonitorFigures *self, const PqRow *row, const MonitorColumns *columns)
{
  g_array_set_size (self->cells, 0);
  for (guint i = 0; i < columns->shown->len; i++)
    {
      const MonitorMetric *metric = columns->shown->pdata[i];
      MonitorText line[N_FIGURES + 1] = { monitor_describe_name (metric->name) };

      for (guint figure = 0; figure < N_FIGURES; figure++)
        line[figure + 1] = describe_figure (row, metric->field, figure);
      g_array_append_vals (self->cells, line, G_N_ELEMENTS (line));
    }

  monitor_table_want_column (self->table, MONITOR_COLUMN_NAME, "Metric");
  for (guint figure = 0; figure < N_FIGURES; figure++)
    monitor_table_want_column (self->table, (int) figure, figures[figure].title);
  monitor_table_update (self->table, columns->shown->len);
}

static void
monitor_figures_finalize (GObject *object)
{
  g_array_unref (MONITOR_FIGURES (object)->cells);
  G_OBJECT_CLASS (monitor_figures_parent_class)->finalize (object);
}

static void
monitor_figures_class_init (MonitorFiguresClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = monitor_figures_finalize;
}

static void
monitor_figures_init (MonitorFigures *self)
{
  self->cells = g_array_new (FALSE, FALSE, sizeof (MonitorText));
  g_array_set_clear_func (self->cells, (GDestroyNotify) monitor_text_clear);
  self->table = g_object_new (MONITOR_TYPE_TABLE, NULL);
  monitor_table_set_source (self->table, "Figures", get_cell, self);
  monitor_table_fit_rows (self->table, 0.22);
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (self->table));
}
