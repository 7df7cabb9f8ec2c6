/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-top.h"

#include "monitor-access.h"
#include "monitor-ranking.h"
#include "monitor-table-bar.h"

struct _MonitorTop
{
  MonitorView parent_instance;

  GtkDropDown *metric_chooser;
  MonitorTableBar *bar;
  MonitorTable *table;
  GtkWidget *no_matches;

  GPtrArray *rows; /* (owned) MonitorGroup */
};

static guint open_signal;

G_DEFINE_FINAL_TYPE (MonitorTop, monitor_top, MONITOR_TYPE_VIEW)

static MonitorText
get_cell (gpointer user_data, guint row, int column)
{
  MonitorTop *self = user_data;
  const MonitorGroup *group = self->rows->pdata[row];
  const MonitorMetric *metric = gtk_drop_down_get_selected_item (self->metric_chooser);

  switch (column)
    {
    case MONITOR_COLUMN_APP:
      return monitor_describe_name (group->key.app);
    case MONITOR_COLUMN_NAME:
      return monitor_describe_name (group->key.name);
    case MONITOR_COLUMN_COUNT:
      return (MonitorText){ monitor_format_count (group->count) };
    default:
      return monitor_describe_stat (
          monitor_group_get_series (group, metric), column, metric,
          monitor_target_explain (monitor_view_get_target (self), NULL, metric));
    }
}

static void
monitor_top_refresh (MonitorView *view, MonitorTarget *target)
{
  static const char *const titles[] = { "Total", "Self", "Mean", "p50", "p95", "p99", "Max" };
  MonitorTop *self = MONITOR_TOP (view);
  const MonitorMetric *metric = gtk_drop_down_get_selected_item (self->metric_chooser);
  const char *search = monitor_table_bar_get_search (self->bar);
  g_autofree char *summary = NULL;

  g_ptr_array_unref (self->rows);
  self->rows = monitor_rank_groups (monitor_target_get_scope (target), metric, search,
                                    monitor_table_bar_get_order (self->bar));

  if (target->app == NULL)
    monitor_table_want_column (self->table, MONITOR_COLUMN_APP, "Application");
  monitor_table_want_column (self->table, MONITOR_COLUMN_NAME, "Query");
  monitor_table_want_column (self->table, MONITOR_COLUMN_COUNT, "Count");
  for (MonitorStat stat = MONITOR_STAT_SUM; stat <= MONITOR_STAT_MAX; stat++)
    if (monitor_metric_has_stat (metric, stat))
      monitor_table_want_column (self->table, (int) stat, titles[stat]);
  monitor_table_update (self->table, self->rows->len);

  summary = monitor_format_counted (self->rows->len, "name", "names");
  monitor_table_bar_set_summary (self->bar, summary);
  gtk_widget_set_visible (self->no_matches, self->rows->len == 0 && *search != '\0');
}

static void
monitor_top_attach (MonitorView *view, MonitorTarget *target)
{
  gtk_drop_down_set_model (MONITOR_TOP (view)->metric_chooser,
                           G_LIST_MODEL (target->service->store->metrics));
}

GtkDropDown *
monitor_top_get_metric_chooser (MonitorTop *self)
{
  return self->metric_chooser;
}

static void
on_activate (MonitorTop *self, guint row)
{
  g_signal_emit (self, open_signal, 0, self->rows->pdata[row]);
}

static void
monitor_top_search (MonitorView *view)
{
  monitor_table_bar_focus_search (MONITOR_TOP (view)->bar);
}

static void
monitor_top_finalize (GObject *object)
{
  g_ptr_array_unref (MONITOR_TOP (object)->rows);
  G_OBJECT_CLASS (monitor_top_parent_class)->finalize (object);
}

static void
monitor_top_class_init (MonitorTopClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = monitor_top_finalize;
  MONITOR_VIEW_CLASS (klass)->attach = monitor_top_attach;
  MONITOR_VIEW_CLASS (klass)->refresh = monitor_top_refresh;
  MONITOR_VIEW_CLASS (klass)->search = monitor_top_search;
  open_signal = g_signal_new ("open", MONITOR_TYPE_TOP, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                              G_TYPE_NONE, 1, MONITOR_TYPE_GROUP);

  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/top.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorTop, metric_chooser);
  gtk_widget_class_bind_template_child (widget_class, MonitorTop, bar);
  gtk_widget_class_bind_template_child (widget_class, MonitorTop, table);
  gtk_widget_class_bind_template_child (widget_class, MonitorTop, no_matches);
  gtk_widget_class_bind_template_callback (widget_class, monitor_view_refresh);
  gtk_widget_class_bind_template_callback (widget_class, on_activate);
}

static void
monitor_top_init (MonitorTop *self)
{
  self->rows = g_ptr_array_new ();
  gtk_widget_init_template (GTK_WIDGET (self));
  monitor_access_mend_drop_down (self->metric_chooser, "Metric");
  monitor_table_set_source (self->table, "Top queries", get_cell, self);
  monitor_table_bar_attach (self->bar, self->table, (MonitorOrder){ MONITOR_STAT_MEAN, TRUE });
}
