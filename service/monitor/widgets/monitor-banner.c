/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-banner.h"

#include "monitor-advice.h"
#include "monitor-label.h"

struct _MonitorBanner
{
  GtkBox parent_instance;

  GtkWidget *label;

  MonitorTarget *target; /* (nullable) */
};

G_DEFINE_FINAL_TYPE (MonitorBanner, monitor_banner, GTK_TYPE_BOX)

void
monitor_banner_show (MonitorBanner *self, MonitorTarget *target, const MonitorColumns *columns)
{
  g_auto (MonitorText) text = monitor_describe_uncounted (target, columns->uncounted);

  self->target = target;
  monitor_label_show (self->label, &text);
  gtk_widget_set_visible (GTK_WIDGET (self),
                          text.text != NULL && g_strcmp0 (text.text, target->dismissed) != 0);
}

static void
dismiss_banner (MonitorBanner *self)
{
  g_free (self->target->dismissed);
  self->target->dismissed = g_strdup (gtk_label_get_text (GTK_LABEL (self->label)));
  gtk_widget_hide (GTK_WIDGET (self));
}

static void
monitor_banner_class_init (MonitorBannerClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/banner.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorBanner, label);
  gtk_widget_class_bind_template_callback (widget_class, dismiss_banner);
}

static void
monitor_banner_init (MonitorBanner *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
