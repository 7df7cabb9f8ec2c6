/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-names.h"

#include "monitor-access.h"
#include "monitor-banner.h"
#include "monitor-ranking.h"
#include "monitor-table-bar.h"

#define BY_TOTAL_TIME ((MonitorOrder){ MONITOR_SUMMARY_COLUMN + PQ_FIELD_SUM, TRUE })
#define BY_RISE                                                                                    \
  ((MonitorOrder){ MONITOR_COLUMNS_CHANGE + MONITOR_SUMMARY_COLUMN + PQ_FIELD_MEAN, TRUE })

/* As the drop-down has them. */
static const struct
{
  const char *title;
  PqAggregate aggregate;
  gboolean use_self;
} aggregates[] = {
  { "Mean", PQ_AGGREGATE_MEAN },
  { "Total", PQ_AGGREGATE_SUM },
  { "Self Total", PQ_AGGREGATE_SUM, TRUE },
};

struct _MonitorNames
{
  GtkBox parent_instance;

  GtkDropDown *aggregate_chooser;
  MonitorTableBar *bar;
  MonitorBanner *banner;
  MonitorTable *table;
  AdwStatusPage *nothing;

  MonitorTarget *target; /* (nullable) */
  MonitorRanking ranking;
  gboolean compares;
  char *when; /* (owned) (nullable) */
};

static guint open_signal;

G_DEFINE_FINAL_TYPE (MonitorNames, monitor_names, GTK_TYPE_BOX)

static MonitorText
get_cell (gpointer user_data, guint row, int column)
{
  return monitor_ranking_describe (&MONITOR_NAMES (user_data)->ranking, row, column);
}

static void
want_summary (MonitorNames *self, int columns, PqFieldKind kind, const char *title)
{
  monitor_table_want_column (self->table, columns + MONITOR_SUMMARY_COLUMN + (int) kind, title);
}

static void
want_sums (MonitorNames *self)
{
  const GPtrArray *rows = self->ranking.sums->statistics->rows;

  want_summary (self, 0, PQ_FIELD_SUM, "Wall Time\nTotal");
  want_summary (self, 0, PQ_FIELD_COUNT, "Count");
  want_summary (self, 0, PQ_FIELD_MEAN, "Wall Time\nMean");
  if (rows->len > 0 && ((const PqRow *) rows->pdata[0])->is_whole)
    want_summary (self, 0, PQ_FIELD_P95, "Wall Time\np95");
}

static void
want_changes (MonitorNames *self)
{
  want_summary (self, MONITOR_COLUMNS_CHANGE, PQ_FIELD_MEAN, "Mean Time\nChange");
  want_summary (self, MONITOR_COLUMNS_BEFORE, PQ_FIELD_MEAN, "Mean Time\nBefore");
  want_summary (self, MONITOR_COLUMNS_AFTER, PQ_FIELD_MEAN, "Mean Time\nAfter");
  want_summary (self, MONITOR_COLUMNS_BEFORE, PQ_FIELD_COUNT, "Count\nBefore");
  want_summary (self, MONITOR_COLUMNS_AFTER, PQ_FIELD_COUNT, "Count\nAfter");
  want_summary (self, MONITOR_COLUMNS_CHANGE, PQ_FIELD_P95, "p95 Time\nChange");
}

static void
want_columns (MonitorNames *self, const char *aggregate)
{
  const MonitorRanking *ranking = &self->ranking;
  const GPtrArray *metrics = ranking->columns->shown;
  int columns = self->compares ? MONITOR_COLUMNS_CHANGE : 0;

  if (ranking->has_several_apps && !monitor_table_is_narrow (self->table))
    monitor_table_want_column (self->table, MONITOR_COLUMN_APP, "Application");
  monitor_table_want_column (self->table, MONITOR_COLUMN_NAME, "Query");
  (self->compares ? want_changes : want_sums) (self);

  /* The first is the wall time. */
  for (guint i = 1; i < metrics->len; i++)
    {
      const MonitorMetric *metric = metrics->pdata[i];
      gboolean has_aggregate = self->compares || metric->field.kind == PQ_FIELD_EVENT;
      g_autofree char *title = g_strconcat (metric->name, has_aggregate ? "\n" : NULL,
                                            self->compares ? "Change" : aggregate, NULL);

      monitor_table_want_column (self->table, columns + (int) metric->index, title);
    }
}

static void
show_ranking (MonitorNames *self, MonitorSums *sums)
{
  MonitorRanking *ranking = &self->ranking;
  const char *search = monitor_table_bar_get_search (self->bar);
  guint chosen = self->compares ? 0 : gtk_drop_down_get_selected (self->aggregate_chooser);
  g_autofree char *names = NULL;
  g_autoptr (GString) summary = g_string_new (NULL);
  guint n_rows;
  PqRow app;

  ranking->aggregate = aggregates[chosen].aggregate;
  ranking->use_self = aggregates[chosen].use_self;
  ranking->order = monitor_table_bar_get_order (self->bar);
  monitor_ranking_fill (ranking, sums, monitor_target_get_key (self->target, &app), search);

  want_columns (self, aggregates[chosen].title);
  n_rows = MIN (ranking->entries->len, monitor_table_get_max_rows (self->table));
  monitor_table_update (self->table, n_rows);
  monitor_banner_show (self->banner, self->target, ranking->columns);

  names = monitor_format_counted (ranking->entries->len, "name", "names");
  if (n_rows < ranking->entries->len)
    g_string_printf (summary, "The first %u of ", n_rows);
  g_string_append (summary, names);
  if (self->compares)
    g_string_append_printf (summary, ", %'u new, %'u gone", ranking->n_new, ranking->n_gone);
  if (self->when != NULL)
    g_string_append_printf (summary, " %s", self->when);
  monitor_table_bar_set_summary (self->bar, summary->str);

  adw_status_page_set_title (self->nothing,
                             *search != '\0' ? "No Matching Queries" : "No Queries in This Period");
  gtk_widget_set_visible (GTK_WIDGET (self->nothing), n_rows == 0);
}

void
monitor_names_show (MonitorNames *self, MonitorTarget *target, MonitorSums *sums, const char *when)
{
  self->target = target;
  self->ranking.metrics = target->service->store->metrics;
  g_free (self->when);
  self->when = g_strdup (when);
  if (self->compares != (sums->before != NULL))
    {
      self->compares = !self->compares;
      gtk_widget_set_visible (GTK_WIDGET (self->aggregate_chooser), !self->compares);
      monitor_table_bar_reset_order (self->bar, self->compares ? BY_RISE : BY_TOTAL_TIME);
    }
  show_ranking (self, sums);
}

static void
show_again (MonitorNames *self)
{
  if (self->ranking.sums != NULL)
    show_ranking (self, self->ranking.sums);
}

void
monitor_names_set_title (MonitorNames *self, const char *accessible_name)
{
  monitor_table_set_source (self->table, accessible_name, get_cell, self);
}

void
monitor_names_focus_search (MonitorNames *self)
{
  monitor_table_bar_focus_search (self->bar);
}

static void
on_activate (MonitorNames *self, guint row)
{
  g_signal_emit (self, open_signal, 0,
                 g_array_index (self->ranking.entries, MonitorEntry, row).row);
}

static void
monitor_names_finalize (GObject *object)
{
  monitor_ranking_clear (&MONITOR_NAMES (object)->ranking);
  g_free (MONITOR_NAMES (object)->when);
  G_OBJECT_CLASS (monitor_names_parent_class)->finalize (object);
}

static void
monitor_names_class_init (MonitorNamesClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = monitor_names_finalize;
  open_signal = g_signal_new ("open", MONITOR_TYPE_NAMES, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                              G_TYPE_NONE, 1, G_TYPE_POINTER);

  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/names.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorNames, aggregate_chooser);
  gtk_widget_class_bind_template_child (widget_class, MonitorNames, bar);
  gtk_widget_class_bind_template_child (widget_class, MonitorNames, banner);
  gtk_widget_class_bind_template_child (widget_class, MonitorNames, table);
  gtk_widget_class_bind_template_child (widget_class, MonitorNames, nothing);
  gtk_widget_class_bind_template_callback (widget_class, on_activate);
  gtk_widget_class_bind_template_callback (widget_class, show_again);
}

static void
monitor_names_init (MonitorNames *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  monitor_access_mend_drop_down (self->aggregate_chooser, "Events as");
  monitor_table_bar_attach (self->bar, self->table, BY_TOTAL_TIME);
}
