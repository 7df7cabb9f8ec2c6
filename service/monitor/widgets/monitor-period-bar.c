/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-period-bar.h"

#include "monitor-access.h"
#include "pq-log-schema.h"

static const struct
{
  const char *title;
  gint64 minutes;
} lengths[] = {
  { "1 Minute", 1 }, { "10 Minutes", 10 }, { "1 Hour", 60 },     { "6 Hours", 360 },
  { "1 Day", 1440 }, { "1 Week", 10080 },  { "30 Days", 43200 }, { "Whole Log", 0 },
};

struct _MonitorPeriodBar
{
  GtkBox parent_instance;

  GtkDropDown *chooser;
  GtkStringList *titles;
  GtkWidget *earlier;
  GtkWidget *later;

  guint n_live; /* 1 if the first choice is “Live” */
  MonitorSpan span;
};

static guint changed_signal;

G_DEFINE_FINAL_TYPE (MonitorPeriodBar, monitor_period_bar, GTK_TYPE_BOX)

const MonitorSpan *
monitor_period_bar_get_span (MonitorPeriodBar *self)
{
  return gtk_drop_down_get_selected (self->chooser) >= self->n_live ? &self->span : NULL;
}

static void
move_back (MonitorPeriodBar *self, guint n_back)
{
  self->span.n_back = n_back;
  gtk_widget_set_sensitive (self->earlier, self->span.length_ns > 0);
  gtk_widget_set_sensitive (self->later, n_back > 0);
  g_signal_emit (self, changed_signal, 0);
}

static void
on_chosen (MonitorPeriodBar *self)
{
  guint index = gtk_drop_down_get_selected (self->chooser) - self->n_live;

  self->span.length_ns = index < G_N_ELEMENTS (lengths) ? lengths[index].minutes * PQ_MINUTE_NS : 0;
  move_back (self, 0);
}

static void
on_move (MonitorPeriodBar *self, GtkWidget *button)
{
  move_back (self, button == self->earlier ? self->span.n_back + 1 : self->span.n_back - 1);
}

void
monitor_period_bar_set_span (MonitorPeriodBar *self, const MonitorSpan *span)
{
  guint position = 0;

  for (guint i = 0; span != NULL && i < G_N_ELEMENTS (lengths); i++)
    if (lengths[i].minutes * PQ_MINUTE_NS == span->length_ns)
      position = self->n_live + i;
  gtk_drop_down_set_selected (self->chooser, position);
  self->span = span != NULL ? *span : (MonitorSpan){ 0 };
  move_back (self, self->span.n_back);
}

void
monitor_period_bar_offer_live (MonitorPeriodBar *self)
{
  self->n_live = 1;
  gtk_string_list_splice (self->titles, 0, 0, (const char *[]){ "Live", NULL });
}

static void
monitor_period_bar_class_init (MonitorPeriodBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  changed_signal = g_signal_new ("changed", MONITOR_TYPE_PERIOD_BAR, G_SIGNAL_RUN_LAST, 0, NULL,
                                 NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/period-bar.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorPeriodBar, chooser);
  gtk_widget_class_bind_template_child (widget_class, MonitorPeriodBar, titles);
  gtk_widget_class_bind_template_child (widget_class, MonitorPeriodBar, earlier);
  gtk_widget_class_bind_template_child (widget_class, MonitorPeriodBar, later);
  gtk_widget_class_bind_template_callback (widget_class, on_chosen);
  gtk_widget_class_bind_template_callback (widget_class, on_move);
}

static void
monitor_period_bar_init (MonitorPeriodBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  monitor_access_mend_drop_down (self->chooser, "Period");
  for (guint i = 0; i < G_N_ELEMENTS (lengths); i++)
    gtk_string_list_append (self->titles, lengths[i].title);
}
