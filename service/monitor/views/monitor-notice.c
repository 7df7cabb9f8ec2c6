/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-notice.h"

#include "monitor-access.h"
#include "monitor-advice.h"
#include "monitor-label.h"

struct _MonitorNotice
{
  MonitorView parent_instance;

  GtkWidget *banner;
  GtkLabel *banner_label;
  GtkButton *banner_button;
  GtkStack *stack;
  AdwBin *content;
  AdwStatusPage *page;
  GtkButton *page_button;
};

G_DEFINE_FINAL_TYPE (MonitorNotice, monitor_notice, MONITOR_TYPE_VIEW)

static void
show_button (GtkButton *button, const MonitorAdvice *advice)
{
  gtk_widget_set_visible (GTK_WIDGET (button), advice->button != NULL);
  if (advice->button != NULL && g_strcmp0 (gtk_button_get_label (button), advice->button) != 0)
    {
      gtk_button_set_label (button, advice->button);
      monitor_access_mend_button (GTK_WIDGET (button));
      gtk_actionable_set_action_name (GTK_ACTIONABLE (button), advice->action);
    }
}

static void
monitor_notice_refresh (MonitorView *view, MonitorTarget *target)
{
  MonitorNotice *self = MONITOR_NOTICE (view);
  AdwViewStack *views = ADW_VIEW_STACK (adw_bin_get_child (self->content));
  gboolean empty = monitor_view_is_empty (MONITOR_VIEW (adw_view_stack_get_visible_child (views)));
  g_auto (MonitorAdvice) advice = monitor_advise (target, empty);
  g_autofree char *markup = NULL;

  gtk_stack_set_visible_child (self->stack,
                               empty ? GTK_WIDGET (self->page) : GTK_WIDGET (self->content));
  gtk_widget_set_visible (self->banner, advice.title != NULL && !empty);
  if (advice.title == NULL)
    return;

  if (empty)
    {
      adw_status_page_set_icon_name (self->page, advice.icon);
      adw_status_page_set_title (self->page, advice.title);
      monitor_status_page_set_text (self->page, advice.description);
      show_button (self->page_button, &advice);
    }
  else
    {
      markup = g_markup_printf_escaped ("<b>%s</b>  %s", advice.title, advice.description);
      gtk_label_set_markup (self->banner_label, markup);
      show_button (self->banner_button, &advice);
    }
}

static void
monitor_notice_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  adw_bin_set_child (MONITOR_NOTICE (object)->content, g_value_get_object (value));
  g_signal_connect_object (g_value_get_object (value), "notify::visible-child",
                           G_CALLBACK (monitor_view_refresh), object, G_CONNECT_SWAPPED);
}

static void
monitor_notice_class_init (MonitorNoticeClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  MONITOR_VIEW_CLASS (klass)->refresh = monitor_notice_refresh;
  object_class->set_property = monitor_notice_set_property;
  g_object_class_install_property (
      object_class, 1,
      g_param_spec_object ("content", NULL, NULL, ADW_TYPE_VIEW_STACK, G_PARAM_WRITABLE));

  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/notice.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorNotice, banner);
  gtk_widget_class_bind_template_child (widget_class, MonitorNotice, banner_label);
  gtk_widget_class_bind_template_child (widget_class, MonitorNotice, banner_button);
  gtk_widget_class_bind_template_child (widget_class, MonitorNotice, stack);
  gtk_widget_class_bind_template_child (widget_class, MonitorNotice, content);
  gtk_widget_class_bind_template_child (widget_class, MonitorNotice, page);
  gtk_widget_class_bind_template_child (widget_class, MonitorNotice, page_button);
}

static void
monitor_notice_init (MonitorNotice *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  monitor_access_hide_other_pages (GTK_WIDGET (self->stack));
}
