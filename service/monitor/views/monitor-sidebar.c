/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-sidebar.h"

/* The first row stands for all applications, and the rest follow the service's list. */
struct _MonitorSidebar
{
  MonitorView parent_instance;

  GtkListBox *list;
  AdwActionRow *all;
};

G_DEFINE_FINAL_TYPE (MonitorSidebar, monitor_sidebar, MONITOR_TYPE_VIEW)

static GtkListBoxRow *
get_row (MonitorSidebar *self, guint position)
{
  return gtk_list_box_get_row_at_index (self->list, (int) position + 1);
}

static void
monitor_sidebar_refresh (MonitorView *view, MonitorTarget *target)
{
  MonitorSidebar *self = MONITOR_SIDEBAR (view);
  g_autofree char *summary = NULL;
  MonitorApp *app;
  guint i;

  for (i = 0; (app = monitor_service_get_app (target->service, i)) != NULL; i++)
    {
      gboolean enabled = perfq_dbus_control_get_enabled (app->control);
      guint n_processes = perfq_dbus_app_get_processes (app->info);
      g_autoptr (GString) state = g_string_new (enabled ? "Counting" : "Off");

      g_string_append_printf (state, " · PID %u", app->pid);
      if (n_processes > 1)
        g_string_append_printf (state, "\n%u processes", n_processes);
      adw_action_row_set_subtitle (ADW_ACTION_ROW (get_row (self, i)), state->str);
    }

  summary = g_strdup_printf ("%u connected", i);
  adw_action_row_set_subtitle (self->all, summary);
}

static void
on_apps_changed (MonitorSidebar *self, guint position, guint n_removed, guint n_added)
{
  MonitorService *service = monitor_view_get_target (self)->service;

  for (guint i = 0; i < n_removed; i++)
    gtk_list_box_remove (self->list, GTK_WIDGET (get_row (self, position)));

  for (guint i = position; i < position + n_added; i++)
    {
      GtkWidget *row =
          g_object_new (ADW_TYPE_ACTION_ROW, "use-markup", FALSE, "title-lines", 1, NULL);

      adw_preferences_row_set_title (ADW_PREFERENCES_ROW (row),
                                     monitor_service_get_app (service, i)->name);
      gtk_list_box_insert (self->list, row, (int) i + 1);
    }
}

static void
on_switched (MonitorSidebar *self, MonitorTarget *target)
{
  if (target->app == NULL)
    gtk_list_box_select_row (self->list, GTK_LIST_BOX_ROW (self->all));
}

static void
on_row_selected (MonitorSidebar *self, GtkListBoxRow *row)
{
  MonitorTarget *target = monitor_view_get_target (self);
  int index = row != NULL ? gtk_list_box_row_get_index (row) : -1;

  if (index >= 0)
    monitor_target_switch (target,
                           index > 0 ? monitor_service_get_app (target->service, index - 1) : NULL);
}

static void
monitor_sidebar_attach (MonitorView *view, MonitorTarget *target)
{
  MonitorSidebar *self = MONITOR_SIDEBAR (view);

  g_signal_connect_object (target->service->apps, "items-changed", G_CALLBACK (on_apps_changed),
                           self, G_CONNECT_SWAPPED);
  g_signal_connect_object (target, "switched", G_CALLBACK (on_switched), self, G_CONNECT_SWAPPED);
  on_switched (self, target);
}

static void
monitor_sidebar_class_init (MonitorSidebarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  MONITOR_VIEW_CLASS (klass)->attach = monitor_sidebar_attach;
  MONITOR_VIEW_CLASS (klass)->refresh = monitor_sidebar_refresh;

  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/sidebar.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorSidebar, list);
  gtk_widget_class_bind_template_child (widget_class, MonitorSidebar, all);
  gtk_widget_class_bind_template_callback (widget_class, on_row_selected);
}

static void
monitor_sidebar_init (MonitorSidebar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
