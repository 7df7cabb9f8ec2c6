/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-name.h"

#include "monitor-access.h"
#include "monitor-advice.h"
#include "monitor-banner.h"
#include "monitor-charts.h"
#include "monitor-dearest-list.h"
#include "monitor-figures.h"
#include "monitor-label.h"
#include "monitor-period-bar.h"
#include "pq-text.h"

struct _MonitorName
{
  MonitorView parent_instance;

  MonitorBanner *banner;
  GtkAdjustment *scroll;
  GtkLabel *name;
  MonitorPeriodBar *period;
  GtkDropDown *metric_chooser;
  GtkLabel *caption;
  GtkWidget *results;
  MonitorCharts *charts;
  MonitorDearestList *dearest;
  MonitorFigures *figures;

  PqRow *key;                  /* (owned) (nullable) */
  MonitorReader reader;        /* of MonitorSums, for a period of the log */
  GPtrArray *choices;          /* (owned) the MonitorMetrics that the drop-down has */
  const MonitorMetric *chosen; /* (nullable) the user's choice, which a period may lack */
};

static guint open_signal;

G_DEFINE_FINAL_TYPE (MonitorName, monitor_name, MONITOR_TYPE_VIEW)

static void
on_metric_chosen (MonitorName *self)
{
  guint position = gtk_drop_down_get_selected (self->metric_chooser);

  if (position < self->choices->len)
    self->chosen = self->choices->pdata[position];
  monitor_view_refresh (self);
}

/* Returns the one to show. */
static const MonitorMetric *
offer_metrics (MonitorName *self, GPtrArray *metrics)
{
  g_autoptr (GtkStringList) names = NULL;
  guint position;

  if (!g_ptr_array_find (metrics, self->chosen, &position))
    position = 0;
  if (metrics->len == self->choices->len &&
      memcmp (metrics->pdata, self->choices->pdata, metrics->len * sizeof (gpointer)) == 0)
    return metrics->pdata[position];

  g_ptr_array_unref (self->choices);
  self->choices = g_ptr_array_ref (metrics);
  names = gtk_string_list_new (NULL);
  for (guint i = 0; i < metrics->len; i++)
    gtk_string_list_append (names, ((const MonitorMetric *) metrics->pdata[i])->name);

  g_signal_handlers_block_by_func (self->metric_chooser, on_metric_chosen, self);
  gtk_drop_down_set_model (self->metric_chooser, G_LIST_MODEL (names));
  gtk_drop_down_set_selected (self->metric_chooser, position);
  g_signal_handlers_unblock_by_func (self->metric_chooser, on_metric_chosen, self);
  return metrics->pdata[position];
}

static void
show_row (MonitorName *self, MonitorTarget *target, const MonitorSums *sums, const PqRow *row)
{
  MonitorStore *store = target->service->store;
  guint32 now = store->paused ? store->latest : g_get_real_time () / G_USEC_PER_SEC;
  g_autoptr (MonitorColumns) columns = monitor_columns_new (store->metrics);
  gboolean is_live = sums->steps == NULL;
  const MonitorMetric *metric;

  monitor_columns_add_row (columns, row);
  monitor_columns_settle (columns);
  metric = offer_metrics (self, columns->shown);
  monitor_banner_show (self->banner, target, columns);
  monitor_figures_show (self->figures, row, columns);

  /* The queries of an overflow row keep their own names everywhere else. */
  gtk_widget_set_visible (GTK_WIDGET (self->charts), !is_live || !row->overflow);
  gtk_widget_set_visible (GTK_WIDGET (self->dearest), !row->overflow);
  if (!row->overflow)
    monitor_dearest_list_show (self->dearest, target, row, metric,
                               (gint64) sums->statistics->since_ns,
                               is_live ? G_MAXINT64 : (gint64) sums->statistics->now_ns);

  /* A period is chosen for its chart, while the live ones start out empty. */
  gtk_box_reorder_child_after (GTK_BOX (self->results), GTK_WIDGET (self->charts),
                               is_live ? GTK_WIDGET (self->dearest) : NULL);
  if (is_live)
    monitor_charts_show_live (
        self->charts, monitor_store_watch_name (store, row)->series[metric->index], metric, now);
  else
    monitor_charts_show_steps (self->charts, sums, metric);
}

/* Returns NULL with the reason in @problem. */
static const MonitorSums *
poll_sums (MonitorName *self, MonitorService *service, const char **problem)
{
  const MonitorSpan *span = monitor_period_bar_get_span (self->period);

  if (span == NULL)
    {
      *problem = service->statistics->reader.error ?: "Waiting for the service…";
      return monitor_service_poll_sums (service);
    }

  if (service->log_path != NULL && monitor_reader_is_due (&self->reader))
    monitor_log_read_sums (&self->reader, service->log_path, *span, self->key);
  *problem = self->reader.error ?: "Reading the log…";
  if (service->log_path == NULL)
    *problem = MONITOR_NO_LOG;
  return self->reader.result;
}

static void
monitor_name_refresh (MonitorView *view, MonitorTarget *target)
{
  MonitorName *self = MONITOR_NAME (view);
  const char *problem;
  const MonitorSums *sums = poll_sums (self, target->service, &problem);
  const PqRow *row = monitor_sums_find (sums, self->key);
  g_autofree char *caption = sums != NULL ? monitor_describe_sums (sums, self->key) : NULL;

  gtk_label_set_text (self->caption, caption ?: problem);
  gtk_widget_set_visible (self->results, row != NULL);
  if (sums != NULL && row != NULL)
    show_row (self, target, sums, row);
  else
    gtk_widget_hide (GTK_WIDGET (self->banner));
}

static void
read_again (MonitorName *self)
{
  monitor_reader_reset (&self->reader);
  monitor_view_refresh (self);
}

void
monitor_name_show (MonitorName *self, const PqRow *key, const MonitorSpan *span)
{
  g_autofree char *name = pq_row_format_name (key);
  g_autofree char *plain = pq_text_plain (name);

  g_clear_pointer (&self->key, pq_row_free);
  self->key = pq_row_new (key);
  monitor_label_set_words (self->name, plain);
  monitor_period_bar_set_span (self->period, span);
  gtk_adjustment_set_value (self->scroll, 0);
}

const PqRow *
monitor_name_get_key (MonitorName *self)
{
  return self->key;
}

static void
monitor_name_attach (MonitorView *view, MonitorTarget *target)
{
  if (target->service->state != MONITOR_SERVICE_UNWANTED)
    monitor_period_bar_offer_live (MONITOR_NAME (view)->period);
}

static void
on_open (MonitorName *self, MonitorRecord *record)
{
  g_signal_emit (self, open_signal, 0, record);
}

static void
monitor_name_dispose (GObject *object)
{
  monitor_reader_reset (&MONITOR_NAME (object)->reader);
  G_OBJECT_CLASS (monitor_name_parent_class)->dispose (object);
}

static void
monitor_name_finalize (GObject *object)
{
  g_clear_pointer (&MONITOR_NAME (object)->key, pq_row_free);
  g_ptr_array_unref (MONITOR_NAME (object)->choices);
  G_OBJECT_CLASS (monitor_name_parent_class)->finalize (object);
}

static void
monitor_name_class_init (MonitorNameClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = monitor_name_dispose;
  G_OBJECT_CLASS (klass)->finalize = monitor_name_finalize;
  MONITOR_VIEW_CLASS (klass)->attach = monitor_name_attach;
  MONITOR_VIEW_CLASS (klass)->refresh = monitor_name_refresh;
  open_signal = g_signal_new ("open", MONITOR_TYPE_NAME, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                              G_TYPE_NONE, 1, G_TYPE_POINTER);

  g_type_ensure (MONITOR_TYPE_CHARTS);
  g_type_ensure (MONITOR_TYPE_DEAREST_LIST);
  g_type_ensure (MONITOR_TYPE_FIGURES);
  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/name.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorName, banner);
  gtk_widget_class_bind_template_child (widget_class, MonitorName, scroll);
  gtk_widget_class_bind_template_child (widget_class, MonitorName, name);
  gtk_widget_class_bind_template_child (widget_class, MonitorName, period);
  gtk_widget_class_bind_template_child (widget_class, MonitorName, metric_chooser);
  gtk_widget_class_bind_template_child (widget_class, MonitorName, caption);
  gtk_widget_class_bind_template_child (widget_class, MonitorName, results);
  gtk_widget_class_bind_template_child (widget_class, MonitorName, charts);
  gtk_widget_class_bind_template_child (widget_class, MonitorName, dearest);
  gtk_widget_class_bind_template_child (widget_class, MonitorName, figures);
  gtk_widget_class_bind_template_callback (widget_class, monitor_view_refresh);
  gtk_widget_class_bind_template_callback (widget_class, on_metric_chosen);
  gtk_widget_class_bind_template_callback (widget_class, on_open);
  gtk_widget_class_bind_template_callback (widget_class, read_again);
}

static void
monitor_name_init (MonitorName *self)
{
  self->choices = g_ptr_array_new ();
  monitor_reader_init (&self->reader, (GDestroyNotify) monitor_sums_unref, MONITOR_LOG_PAUSE_MS,
                       monitor_view_refresh, self);
  gtk_widget_init_template (GTK_WIDGET (self));
  monitor_access_mend_drop_down (self->metric_chooser, "Metric");
}
