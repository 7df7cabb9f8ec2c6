/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-footer.h"

#include "monitor-advice.h"
#include "monitor-label.h"

/* Batches come unevenly, so a shorter time gives a rate that jumps about. */
#define RATE_INTERVAL_US (1900 * 1000)

struct _MonitorFooter
{
  MonitorView parent_instance;

  GtkLabel *flow;
  GtkWidget *losses;

  guint64 earlier_count;
  gint64 earlier_time;
  guint64 rate;
};

G_DEFINE_FINAL_TYPE (MonitorFooter, monitor_footer, MONITOR_TYPE_VIEW)

static void
restart_rate (MonitorFooter *self, MonitorTarget *target)
{
  self->earlier_count = monitor_target_count_results (target);
  self->earlier_time = g_get_monotonic_time ();
  self->rate = 0;
}

static void
monitor_footer_refresh (MonitorView *view, MonitorTarget *target)
{
  MonitorFooter *self = MONITOR_FOOTER (view);
  guint64 count = monitor_target_count_results (target);
  guint64 elapsed = g_get_monotonic_time () - self->earlier_time;
  g_auto (MonitorText) losses = monitor_describe_losses (target);
  g_autofree char *flow = NULL;

  if (count < self->earlier_count)
    restart_rate (self, target);
  else if (elapsed >= RATE_INTERVAL_US)
    {
      guint64 rate = (count - self->earlier_count) * G_USEC_PER_SEC / elapsed;

      restart_rate (self, target);
      self->rate = rate;
    }

  flow = monitor_describe_flow (target, self->rate);
  gtk_label_set_text (self->flow, flow);
  monitor_label_show (self->losses, &losses);
}

static void
monitor_footer_attach (MonitorView *view, MonitorTarget *target)
{
  g_signal_connect_object (target, "switched", G_CALLBACK (restart_rate), view, G_CONNECT_SWAPPED);
  restart_rate (MONITOR_FOOTER (view), target);
}

static void
monitor_footer_class_init (MonitorFooterClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  MONITOR_VIEW_CLASS (klass)->attach = monitor_footer_attach;
  MONITOR_VIEW_CLASS (klass)->refresh = monitor_footer_refresh;

  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/footer.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorFooter, flow);
  gtk_widget_class_bind_template_child (widget_class, MonitorFooter, losses);
}

static void
monitor_footer_init (MonitorFooter *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
