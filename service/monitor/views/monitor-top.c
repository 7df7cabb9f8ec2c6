/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-top.h"

#include "monitor-access.h"
#include "monitor-names.h"
#include "monitor-ranking.h"
#include "pq-format.h"

struct _MonitorTop
{
  MonitorView parent_instance;

  GtkWidget *cleared;
  GtkWidget *show_all_button;
  MonitorNames *names;
};

static guint open_signal;

G_DEFINE_FINAL_TYPE (MonitorTop, monitor_top, MONITOR_TYPE_VIEW)

static gboolean
monitor_top_is_empty (MonitorView *view, MonitorTarget *target)
{
  const MonitorSums *sums = monitor_service_poll_sums (target->service);
  PqRow key;
  const PqRow *app = monitor_target_get_key (target, &key);

  for (guint i = 0; sums != NULL && i < sums->statistics->rows->len; i++)
    if (monitor_row_is_of (sums->statistics->rows->pdata[i], app))
      return FALSE;

  /* The way back to what was cleared has to stay in sight. */
  return !target->service->statistics->cleared;
}

static void
monitor_top_refresh (MonitorView *view, MonitorTarget *target)
{
  MonitorTop *self = MONITOR_TOP (view);
  MonitorSums *sums = monitor_service_poll_sums (target->service);
  g_autofree char *since = NULL;

  gtk_widget_set_visible (self->cleared, target->service->statistics->cleared);
  gtk_widget_set_visible (GTK_WIDGET (self->names), sums != NULL);
  if (sums == NULL)
    return;

  since = pq_format_time ((gint64) sums->statistics->since_ns, "since %F %T");
  monitor_names_show (self->names, target, sums, since);
}

static void
show_all (MonitorTop *self)
{
  monitor_service_show_all (monitor_view_get_target (self)->service);
}

static void
on_open (MonitorTop *self, const PqRow *row)
{
  g_signal_emit (self, open_signal, 0, row);
}

static void
monitor_top_search (MonitorView *view)
{
  monitor_names_focus_search (MONITOR_TOP (view)->names);
}

static void
monitor_top_class_init (MonitorTopClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  MONITOR_VIEW_CLASS (klass)->is_empty = monitor_top_is_empty;
  MONITOR_VIEW_CLASS (klass)->refresh = monitor_top_refresh;
  MONITOR_VIEW_CLASS (klass)->search = monitor_top_search;
  open_signal = g_signal_new ("open", MONITOR_TYPE_TOP, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                              G_TYPE_NONE, 1, G_TYPE_POINTER);

  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/top.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorTop, cleared);
  gtk_widget_class_bind_template_child (widget_class, MonitorTop, show_all_button);
  gtk_widget_class_bind_template_child (widget_class, MonitorTop, names);
  gtk_widget_class_bind_template_callback (widget_class, on_open);
  gtk_widget_class_bind_template_callback (widget_class, show_all);
}

static void
monitor_top_init (MonitorTop *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  monitor_access_mend_button (self->show_all_button);
  monitor_names_set_title (self->names, "Top queries");
}
