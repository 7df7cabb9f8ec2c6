/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-charts.h"

#include "monitor-chart.h"
#include "monitor-text.h"

struct _MonitorCharts
{
  GtkBox parent_instance;

  GtkToggleButton *mean;
  GtkToggleButton *maximum;
  GtkToggleButton *count;
  MonitorChart *timeline;
  GtkLabel *caveat;
  GtkWidget *spread;
  GtkLabel *summary;
  MonitorChart *distribution;
};

static guint changed_signal;

G_DEFINE_FINAL_TYPE (MonitorCharts, monitor_charts, GTK_TYPE_BOX)

static MonitorStat
choose_stat (MonitorCharts *self, gboolean has_maximum)
{
  gtk_widget_set_sensitive (GTK_WIDGET (self->maximum), has_maximum);
  if (!has_maximum && gtk_toggle_button_get_active (self->maximum))
    gtk_toggle_button_set_active (self->mean, TRUE);

  if (gtk_toggle_button_get_active (self->count))
    return MONITOR_STAT_COUNT;
  return gtk_toggle_button_get_active (self->maximum) ? MONITOR_STAT_MAX : MONITOR_STAT_MEAN;
}

static void
show_caveat (MonitorCharts *self, const char *caveat)
{
  gtk_label_set_text (self->caveat, caveat ?: "");
  gtk_widget_set_visible (GTK_WIDGET (self->caveat), caveat != NULL);
}

void
monitor_charts_show_live (MonitorCharts *self,
                          const MonitorSeries *series,
                          const MonitorMetric *metric,
                          guint32 now)
{
  gboolean has_numbers = series != NULL && series->sums.total.count > 0;
  g_autofree char *caveat = NULL;
  MonitorPlot *distribution;

  monitor_chart_set_plot (
      self->timeline, monitor_plot_new_timeline (series, metric, choose_stat (self, TRUE), now));
  gtk_widget_set_visible (self->spread, has_numbers);
  if (!has_numbers)
    {
      show_caveat (self, "This window has no number for it yet. Choose a period to see the log’s.");
      return;
    }

  caveat = monitor_explain_sums (&series->sums, series->sums.total.count + series->n_missing);
  show_caveat (self, caveat);
  distribution = monitor_plot_new_distribution (series, metric);
  gtk_label_set_text (self->summary, distribution->summary);
  monitor_chart_set_plot (self->distribution, distribution);
}

void
monitor_charts_show_steps (MonitorCharts *self,
                           const MonitorSums *sums,
                           const MonitorMetric *metric)
{
  MonitorStat stat = choose_stat (self, metric->field.kind == PQ_FIELD_WALL);
  g_auto (MonitorText) whole = { NULL };

  if (sums->statistics->rows->len > 0)
    whole = monitor_describe_row (sums->statistics->rows->pdata[0], &metric->field,
                                  PQ_AGGREGATE_MEAN, FALSE);
  show_caveat (self, whole.note);
  monitor_chart_set_plot (self->timeline, monitor_plot_new_steps (sums, metric, stat));
  gtk_widget_hide (self->spread);
}

static void
on_toggled (MonitorCharts *self, GtkToggleButton *button)
{
  if (gtk_toggle_button_get_active (button))
    g_signal_emit (self, changed_signal, 0);
}

static void
monitor_charts_class_init (MonitorChartsClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  changed_signal = g_signal_new ("changed", MONITOR_TYPE_CHARTS, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
  g_type_ensure (MONITOR_TYPE_CHART);
  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/charts.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorCharts, mean);
  gtk_widget_class_bind_template_child (widget_class, MonitorCharts, maximum);
  gtk_widget_class_bind_template_child (widget_class, MonitorCharts, count);
  gtk_widget_class_bind_template_child (widget_class, MonitorCharts, timeline);
  gtk_widget_class_bind_template_child (widget_class, MonitorCharts, caveat);
  gtk_widget_class_bind_template_child (widget_class, MonitorCharts, spread);
  gtk_widget_class_bind_template_child (widget_class, MonitorCharts, summary);
  gtk_widget_class_bind_template_child (widget_class, MonitorCharts, distribution);
  gtk_widget_class_bind_template_callback (widget_class, on_toggled);
}

static void
monitor_charts_init (MonitorCharts *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
