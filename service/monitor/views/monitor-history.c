/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-history.h"

#include "monitor-access.h"
#include "monitor-advice.h"
#include "monitor-change.h"
#include "monitor-label.h"
#include "monitor-names.h"
#include "monitor-period-bar.h"
#include "pq-log-schema.h"

/* As the drop-down has them. */
static const gint64 baselines_ns[] = { 0, MONITOR_PERIOD_BEFORE, 24 * PQ_HOUR_NS,
                                       168 * PQ_HOUR_NS };

struct _MonitorHistory
{
  MonitorView parent_instance;

  MonitorPeriodBar *period;
  GtkDropDown *baseline_chooser;
  GtkLabel *caption;
  GtkStack *stack;
  AdwStatusPage *status;
  MonitorNames *names;

  MonitorSpan span;
  MonitorReader reader; /* of MonitorSums */
};

static guint open_signal;

G_DEFINE_FINAL_TYPE (MonitorHistory, monitor_history, MONITOR_TYPE_VIEW)

const MonitorSpan *
monitor_history_get_span (MonitorHistory *self)
{
  return &self->span;
}

static void
show_status (MonitorHistory *self, const char *title, const char *text)
{
  adw_status_page_set_title (self->status, title);
  monitor_status_page_set_text (self->status, text);
  gtk_label_set_text (self->caption, "");
  gtk_stack_set_visible_child (self->stack, GTK_WIDGET (self->status));
}

static void
show_sums (MonitorHistory *self, MonitorTarget *target, MonitorSums *sums)
{
  g_autofree char *caption =
      sums->before != NULL ? monitor_describe_comparison (sums) : monitor_describe_period (sums);

  gtk_label_set_text (self->caption, caption);
  monitor_names_show (self->names, target, sums, NULL);
  gtk_stack_set_visible_child (self->stack, GTK_WIDGET (self->names));
}

static void
monitor_history_refresh (MonitorView *view, MonitorTarget *target)
{
  MonitorHistory *self = MONITOR_HISTORY (view);
  const char *path = target->service->log_path;
  gboolean has_span = self->span.length_ns > 0 || self->span.baseline_ns == 0;

  if (path != NULL && has_span && monitor_reader_is_due (&self->reader))
    monitor_log_read_sums (&self->reader, path, self->span, NULL);

  if (path == NULL)
    show_status (self, "No Query Log", MONITOR_NO_LOG);
  else if (!has_span)
    show_status (self, "Choose a Period", "Nothing comes before the whole log to compare it with.");
  else if (self->reader.error != NULL)
    show_status (self, "No History", self->reader.error);
  else if (self->reader.result == NULL)
    show_status (self, "Reading the Log…", "");
  else
    show_sums (self, target, self->reader.result);
}

static void
read_again (MonitorHistory *self)
{
  self->span = *monitor_period_bar_get_span (self->period);
  self->span.baseline_ns = baselines_ns[gtk_drop_down_get_selected (self->baseline_chooser)];
  monitor_reader_reset (&self->reader);
  monitor_view_refresh (self);
}

static void
monitor_history_attach (MonitorView *view, MonitorTarget *target)
{
  MonitorSpan span = { .length_ns = 60 * PQ_MINUTE_NS };

  if (target->service->state == MONITOR_SERVICE_UNWANTED)
    span = (MonitorSpan){ .is_finished = TRUE };
  monitor_period_bar_set_span (MONITOR_HISTORY (view)->period, &span);
}

static void
on_open (MonitorHistory *self, const PqRow *row)
{
  g_signal_emit (self, open_signal, 0, row);
}

static void
monitor_history_search (MonitorView *view)
{
  if (MONITOR_HISTORY (view)->reader.result != NULL)
    monitor_names_focus_search (MONITOR_HISTORY (view)->names);
}

static void
monitor_history_dispose (GObject *object)
{
  monitor_reader_reset (&MONITOR_HISTORY (object)->reader);
  G_OBJECT_CLASS (monitor_history_parent_class)->dispose (object);
}

static void
monitor_history_class_init (MonitorHistoryClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = monitor_history_dispose;
  MONITOR_VIEW_CLASS (klass)->attach = monitor_history_attach;
  MONITOR_VIEW_CLASS (klass)->refresh = monitor_history_refresh;
  MONITOR_VIEW_CLASS (klass)->search = monitor_history_search;
  open_signal = g_signal_new ("open", MONITOR_TYPE_HISTORY, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                              G_TYPE_NONE, 1, G_TYPE_POINTER);

  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/history.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorHistory, period);
  gtk_widget_class_bind_template_child (widget_class, MonitorHistory, baseline_chooser);
  gtk_widget_class_bind_template_child (widget_class, MonitorHistory, caption);
  gtk_widget_class_bind_template_child (widget_class, MonitorHistory, stack);
  gtk_widget_class_bind_template_child (widget_class, MonitorHistory, status);
  gtk_widget_class_bind_template_child (widget_class, MonitorHistory, names);
  gtk_widget_class_bind_template_callback (widget_class, on_open);
  gtk_widget_class_bind_template_callback (widget_class, read_again);
}

static void
monitor_history_init (MonitorHistory *self)
{
  monitor_reader_init (&self->reader, (GDestroyNotify) monitor_sums_unref, MONITOR_LOG_PAUSE_MS,
                       monitor_view_refresh, self);
  gtk_widget_init_template (GTK_WIDGET (self));
  monitor_access_hide_other_pages (GTK_WIDGET (self->stack));
  monitor_access_mend_drop_down (self->baseline_chooser, "Compare with");
  monitor_names_set_title (self->names, "Logged queries");
}
