/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-charts.h"

#include "monitor-access.h"
#include "monitor-chart.h"
#include "monitor-text.h"

struct _MonitorCharts
{
  MonitorView parent_instance;

  GtkDropDown *metric_chooser;
  GtkDropDown *group_chooser;
  GtkToggleButton *maximum;
  GtkStack *stack;
  AdwStatusPage *no_values;
  MonitorChart *timeline;
  MonitorChart *distribution;
  GtkWidget *summary;
  GtkLabel *caveat;
};

G_DEFINE_FINAL_TYPE (MonitorCharts, monitor_charts, MONITOR_TYPE_VIEW)

static void
follow_scope (MonitorCharts *self, MonitorTarget *target)
{
  GListModel *groups = G_LIST_MODEL (monitor_target_get_scope (target)->groups);

  if (gtk_drop_down_get_model (self->group_chooser) != groups)
    gtk_drop_down_set_model (self->group_chooser, groups);
}

static void
show_plots (MonitorCharts *self,
            MonitorTarget *target,
            const MonitorSeries *series,
            const MonitorMetric *metric)
{
  MonitorStore *store = target->service->store;
  MonitorStat stat =
      gtk_toggle_button_get_active (self->maximum) ? MONITOR_STAT_MAX : MONITOR_STAT_MEAN;
  guint32 now = store->paused ? store->latest : g_get_real_time () / G_USEC_PER_SEC;
  MonitorPlot *distribution = monitor_plot_new_distribution (series, metric);

  gtk_label_set_text (GTK_LABEL (self->summary), distribution->summary);
  monitor_chart_set_plot (self->distribution, distribution);
  monitor_chart_set_plot (self->timeline, monitor_plot_new_timeline (series, metric, stat, now));
}

static void
monitor_charts_refresh (MonitorView *view, MonitorTarget *target)
{
  MonitorCharts *self = MONITOR_CHARTS (view);
  const MonitorMetric *metric = gtk_drop_down_get_selected_item (self->metric_chooser);
  const MonitorSeries *series = NULL;
  g_auto (MonitorText) mean = { NULL };
  const MonitorGroup *group;

  follow_scope (self, target);
  group = gtk_drop_down_get_selected_item (self->group_chooser);
  if (group != NULL)
    series = monitor_group_get_series (group, metric);
  mean = monitor_describe_stat (series, MONITOR_STAT_MEAN, metric,
                                monitor_target_explain (target, NULL, metric));

  if (series == NULL || series->sums.total.count == 0)
    {
      g_autofree char *markup = g_markup_escape_text (mean.note, -1);

      adw_status_page_set_description (self->no_values, markup);
      gtk_stack_set_visible_child_name (self->stack, "no-values");
      return;
    }

  show_plots (self, target, series, metric);
  gtk_label_set_text (self->caveat, mean.note != NULL ? mean.note : "");
  gtk_widget_set_visible (GTK_WIDGET (self->caveat), mean.note != NULL);
  gtk_stack_set_visible_child_name (self->stack, "charts");
}

static void
monitor_charts_attach (MonitorView *view, MonitorTarget *target)
{
  gtk_drop_down_set_model (MONITOR_CHARTS (view)->metric_chooser,
                           G_LIST_MODEL (target->service->store->metrics));
}

GtkDropDown *
monitor_charts_get_metric_chooser (MonitorCharts *self)
{
  return self->metric_chooser;
}

void
monitor_charts_show_group (MonitorCharts *self, MonitorGroup *group)
{
  MonitorTarget *target = monitor_view_get_target (self);
  guint position;

  follow_scope (self, target);
  if (g_list_store_find (monitor_target_get_scope (target)->groups, group, &position))
    gtk_drop_down_set_selected (self->group_chooser, position);
}

static void
monitor_charts_search (MonitorView *view)
{
  gtk_widget_activate (GTK_WIDGET (MONITOR_CHARTS (view)->group_chooser));
}

static void
monitor_charts_class_init (MonitorChartsClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  MONITOR_VIEW_CLASS (klass)->attach = monitor_charts_attach;
  MONITOR_VIEW_CLASS (klass)->refresh = monitor_charts_refresh;
  MONITOR_VIEW_CLASS (klass)->search = monitor_charts_search;

  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/charts.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorCharts, metric_chooser);
  gtk_widget_class_bind_template_child (widget_class, MonitorCharts, group_chooser);
  gtk_widget_class_bind_template_child (widget_class, MonitorCharts, maximum);
  gtk_widget_class_bind_template_child (widget_class, MonitorCharts, stack);
  gtk_widget_class_bind_template_child (widget_class, MonitorCharts, no_values);
  gtk_widget_class_bind_template_child (widget_class, MonitorCharts, timeline);
  gtk_widget_class_bind_template_child (widget_class, MonitorCharts, distribution);
  gtk_widget_class_bind_template_child (widget_class, MonitorCharts, summary);
  gtk_widget_class_bind_template_child (widget_class, MonitorCharts, caveat);
  gtk_widget_class_bind_template_callback (widget_class, monitor_view_refresh);
}

static void
monitor_charts_init (MonitorCharts *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  monitor_access_mend_drop_down (self->metric_chooser, "Metric");
  monitor_access_mend_drop_down (self->group_chooser, "Query name");
  monitor_access_hide_other_pages (GTK_WIDGET (self->stack));
}
