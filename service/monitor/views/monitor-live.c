/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-live.h"

#include "monitor-banner.h"
#include "monitor-table-bar.h"

struct _MonitorLive
{
  MonitorView parent_instance;

  MonitorBanner *banner;
  MonitorTableBar *bar;
  MonitorTable *table;
  GtkWidget *no_matches;

  GPtrArray *rows; /* (owned) MonitorRecord */
};

static guint open_signal;

G_DEFINE_FINAL_TYPE (MonitorLive, monitor_live, MONITOR_TYPE_VIEW)

static MonitorText
get_cell (gpointer user_data, guint row, int column)
{
  MonitorLive *self = user_data;
  MonitorTarget *target = monitor_view_get_target (self);
  const MonitorRecord *record = self->rows->pdata[row];
  const MonitorMetric *metric;

  switch (column)
    {
    case MONITOR_COLUMN_TIME:
      return (MonitorText){ monitor_format_end_time (record) };
    case MONITOR_COLUMN_APP:
      return monitor_describe_name (record->result->app);
    case MONITOR_COLUMN_NAME:
      return monitor_describe_name (record->result->name);
    default:
      metric = monitor_metrics_get (target->service->store->metrics, column);
      return monitor_describe_record (
          record, &record->result->total, metric,
          monitor_target_explain (target, record->result->app_path, metric));
    }
}

static void
monitor_live_refresh (MonitorView *view, MonitorTarget *target)
{
  MonitorLive *self = MONITOR_LIVE (view);
  MonitorStore *store = target->service->store;
  g_autoptr (MonitorColumns) columns = NULL;
  gboolean is_wide = !monitor_table_is_narrow (self->table);
  g_autofree char *count = NULL;
  g_autofree char *summary = NULL;
  guint max_rows;

  g_ptr_array_unref (self->rows);
  self->rows = monitor_feed_dup_rows (store->feed);
  columns = monitor_store_choose_columns (store, target->app != NULL ? target->app->path : NULL,
                                          self->rows);

  monitor_banner_show (self->banner, target, columns);
  if (is_wide)
    monitor_table_want_column (self->table, MONITOR_COLUMN_TIME, "Finished");
  if (is_wide && target->app == NULL)
    monitor_table_want_column (self->table, MONITOR_COLUMN_APP, "Application");
  monitor_table_want_column (self->table, MONITOR_COLUMN_NAME, "Query");
  for (guint i = 0; i < columns->shown->len; i++)
    {
      const MonitorMetric *metric = columns->shown->pdata[i];

      monitor_table_want_column (self->table, (int) metric->index, metric->name);
    }
  max_rows = MIN (monitor_table_get_max_rows (self->table), MONITOR_FEED_MAX_ROWS);
  g_ptr_array_set_size (self->rows, (int) MIN (self->rows->len, max_rows));
  monitor_table_update (self->table, self->rows->len);

  count = monitor_format_counted (self->rows->len, "query", "queries");
  summary = g_strconcat (self->rows->len == max_rows ? "Limited to " : "", count, NULL);
  monitor_table_bar_set_summary (self->bar, summary);
  gtk_widget_set_visible (self->no_matches, self->rows->len == 0 &&
                                                *monitor_table_bar_get_search (self->bar) != '\0');
}

static gboolean
monitor_live_is_empty (MonitorView *view, MonitorTarget *target)
{
  return monitor_target_count_results (target) == 0;
}

static void
on_bar_changed (MonitorLive *self)
{
  monitor_feed_arrange (monitor_view_get_target (self)->service->store->feed,
                        monitor_table_bar_get_search (self->bar),
                        monitor_table_bar_get_order (self->bar));
  monitor_view_refresh (self);
}

static void
on_activate (MonitorLive *self, guint row)
{
  g_signal_emit (self, open_signal, 0, self->rows->pdata[row]);
}

static void
monitor_live_search (MonitorView *view)
{
  monitor_table_bar_focus_search (MONITOR_LIVE (view)->bar);
}

static void
monitor_live_finalize (GObject *object)
{
  g_ptr_array_unref (MONITOR_LIVE (object)->rows);
  G_OBJECT_CLASS (monitor_live_parent_class)->finalize (object);
}

static void
monitor_live_class_init (MonitorLiveClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = monitor_live_finalize;
  MONITOR_VIEW_CLASS (klass)->is_empty = monitor_live_is_empty;
  MONITOR_VIEW_CLASS (klass)->refresh = monitor_live_refresh;
  MONITOR_VIEW_CLASS (klass)->search = monitor_live_search;
  open_signal = g_signal_new ("open", MONITOR_TYPE_LIVE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                              G_TYPE_NONE, 1, G_TYPE_POINTER);

  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/live.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorLive, banner);
  gtk_widget_class_bind_template_child (widget_class, MonitorLive, bar);
  gtk_widget_class_bind_template_child (widget_class, MonitorLive, table);
  gtk_widget_class_bind_template_child (widget_class, MonitorLive, no_matches);
  gtk_widget_class_bind_template_callback (widget_class, on_bar_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_activate);
}

static void
monitor_live_init (MonitorLive *self)
{
  self->rows = g_ptr_array_new ();
  gtk_widget_init_template (GTK_WIDGET (self));
  monitor_table_set_source (self->table, "Live queries", get_cell, self);
  monitor_table_bar_attach (self->bar, self->table, (MonitorOrder){ MONITOR_COLUMN_TIME, TRUE });
}
