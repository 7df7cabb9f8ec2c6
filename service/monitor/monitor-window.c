/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-window.h"

#include "monitor-access.h"
#include "monitor-chart.h"
#include "monitor-charts.h"
#include "monitor-choice.h"
#include "monitor-detail.h"
#include "monitor-footer.h"
#include "monitor-live.h"
#include "monitor-notice.h"
#include "monitor-picker.h"
#include "monitor-sidebar.h"
#include "monitor-table-bar.h"
#include "monitor-top.h"

struct _MonitorWindow
{
  AdwApplicationWindow parent_instance;

  AdwToastOverlay *toasts;
  AdwFlap *flap;
  AdwWindowTitle *title;
  GtkStack *pages;
  AdwViewStack *views;
  GtkMenuButton *events_button;
  GtkWidget *back_button;
  MonitorView *sidebar;
  MonitorView *picker;
  MonitorView *notice;
  MonitorView *footer;
  MonitorView *live;
  MonitorTop *top;
  MonitorCharts *charts;
  MonitorDetail *detail;

  MonitorTarget *target; /* (owned) */
};

G_DEFINE_FINAL_TYPE (MonitorWindow, monitor_window, ADW_TYPE_APPLICATION_WINDOW)

static GSimpleAction *
get_action (MonitorWindow *self, const char *name)
{
  return G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self), name));
}

static void
on_target_changed (MonitorWindow *self)
{
  gboolean ready = self->target->service->state == MONITOR_SERVICE_READY;

  g_simple_action_set_state (get_action (self, "count"),
                             g_variant_new_boolean (monitor_target_get_enabled (self->target)));
  g_simple_action_set_enabled (get_action (self, "count"), ready);
  g_simple_action_set_enabled (get_action (self, "choose-events"), ready);
  g_simple_action_set_enabled (get_action (self, "reset"), ready);
  gtk_widget_set_sensitive (GTK_WIDGET (self->events_button), ready);
  if (!ready)
    gtk_menu_button_popdown (self->events_button);
}

static void
on_problem (MonitorWindow *self, const char *problem)
{
  g_autofree char *markup = g_markup_escape_text (problem, -1);
  AdwToast *toast = adw_toast_new (markup);

  /* A toast's own title has one line, which would cut off the way out. */
  adw_toast_set_custom_title (toast, g_object_new (GTK_TYPE_LABEL, "label", problem, "wrap", TRUE,
                                                   "wrap-mode", PANGO_WRAP_WORD_CHAR,
                                                   "max-width-chars", 80, NULL));
  adw_toast_set_priority (toast, ADW_TOAST_PRIORITY_HIGH);
  adw_toast_overlay_add_toast (self->toasts, toast);
}

static void
show_page (MonitorWindow *self, const char *name)
{
  gtk_stack_set_visible_child_name (self->pages, name);
  g_simple_action_set_enabled (get_action (self, "back"), g_str_equal (name, "detail"));
}

static void
on_switched (MonitorWindow *self)
{
  show_page (self, "results");
  if (adw_flap_get_folded (self->flap))
    adw_flap_set_reveal_flap (self->flap, FALSE);
}

static void
on_open_record (MonitorWindow *self, MonitorRecord *record)
{
  monitor_detail_show (self->detail, record);
  show_page (self, "detail");
  gtk_widget_grab_focus (self->back_button);
}

static void
on_open_group (MonitorWindow *self, MonitorGroup *group)
{
  monitor_charts_show_group (self->charts, group);
  adw_view_stack_set_visible_child (self->views, GTK_WIDGET (self->charts));
}

static void
go_back (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  show_page (self, "results");
}

static void
show_view (GSimpleAction *action, GVariant *name, gpointer user_data)
{
  MonitorWindow *self = user_data;
  GtkWidget *view =
      adw_view_stack_get_child_by_name (self->views, g_variant_get_string (name, NULL));

  if (view != NULL)
    adw_view_stack_set_visible_child (self->views, view);
  show_page (self, "results");
}

static void
focus_search (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  MonitorWindow *self = user_data;
  GtkWidget *view = adw_view_stack_get_visible_child (self->views);

  show_page (self, "results");
  if (gtk_widget_get_mapped (view))
    monitor_view_search (MONITOR_VIEW (view));
}

static void
set_counting (GSimpleAction *action, GVariant *state, gpointer self)
{
  monitor_target_set_enabled (MONITOR_WINDOW (self)->target, g_variant_get_boolean (state));
}

static void
choose_events (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  show_page (self, "results");
  gtk_menu_button_popup (MONITOR_WINDOW (self)->events_button);
}

static void
set_paused (GSimpleAction *action, GVariant *state, gpointer self)
{
  g_simple_action_set_state (action, state);
  monitor_service_set_paused (MONITOR_WINDOW (self)->target->service,
                              g_variant_get_boolean (state));
}

static void
clear_results (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  monitor_service_clear (MONITOR_WINDOW (self)->target->service);
}

static void
reset_settings (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  monitor_target_reset (MONITOR_WINDOW (self)->target);
}

static void
reconnect_service (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  monitor_service_reconnect (MONITOR_WINDOW (self)->target->service);
}

static void
monitor_window_dispose (GObject *object)
{
  MonitorWindow *self = MONITOR_WINDOW (object);

  if (self->target != NULL)
    g_signal_handlers_disconnect_by_data (self->target, self);
  g_clear_object (&self->target);
  G_OBJECT_CLASS (monitor_window_parent_class)->dispose (object);
}

static void
monitor_window_class_init (MonitorWindowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  const GType named_in_templates[] = {
    MONITOR_TYPE_CHART,     MONITOR_TYPE_CHARTS, MONITOR_TYPE_CHOICE,  MONITOR_TYPE_DETAIL,
    MONITOR_TYPE_FOOTER,    MONITOR_TYPE_GROUP,  MONITOR_TYPE_LIVE,    MONITOR_TYPE_METRIC,
    MONITOR_TYPE_NOTICE,    MONITOR_TYPE_PICKER, MONITOR_TYPE_SIDEBAR, MONITOR_TYPE_TABLE,
    MONITOR_TYPE_TABLE_BAR, MONITOR_TYPE_TOP,
  };

  for (guint i = 0; i < G_N_ELEMENTS (named_in_templates); i++)
    g_type_ensure (named_in_templates[i]);

  G_OBJECT_CLASS (klass)->dispose = monitor_window_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/window.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, toasts);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, flap);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, title);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, pages);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, views);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, events_button);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, back_button);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, sidebar);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, picker);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, notice);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, footer);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, live);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, top);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, charts);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, detail);
  gtk_widget_class_bind_template_callback (widget_class, on_open_record);
  gtk_widget_class_bind_template_callback (widget_class, on_open_group);
}

static void
monitor_window_init (MonitorWindow *self)
{
  static const GActionEntry entries[] = {
    { "back", go_back },
    { "choose-events", choose_events },
    { "clear", clear_results },
    { "count", NULL, NULL, "false", set_counting },
    { "pause", NULL, NULL, "false", set_paused },
    { "reconnect", reconnect_service },
    { "reset", reset_settings },
    { "search", focus_search },
    { "view", show_view, "s" },
  };
  g_autoptr (GPropertyAction) sidebar = NULL;

  gtk_widget_init_template (GTK_WIDGET (self));
  monitor_access_hide_other_pages (GTK_WIDGET (self->pages));
  monitor_access_hide_other_pages (GTK_WIDGET (self->views));
  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  sidebar = g_property_action_new ("sidebar", self->flap, "reveal-flap");
  g_action_map_add_action (G_ACTION_MAP (self), G_ACTION (sidebar));
}

GtkWindow *
monitor_window_new (GtkApplication *application, MonitorService *service)
{
  MonitorWindow *self = g_object_new (MONITOR_TYPE_WINDOW, "application", application, NULL);
  gpointer views[] = { self->sidebar, self->picker, self->notice, self->footer,
                       self->live,    self->top,    self->charts, self->detail };

  self->target = monitor_target_new (service);
  for (guint i = 0; i < G_N_ELEMENTS (views); i++)
    monitor_view_attach (views[i], self->target);
  g_object_bind_property (monitor_top_get_metric_chooser (self->top), "selected",
                          monitor_charts_get_metric_chooser (self->charts), "selected",
                          G_BINDING_BIDIRECTIONAL);

  g_signal_connect_swapped (self->target, "changed", G_CALLBACK (on_target_changed), self);
  g_signal_connect_swapped (self->target, "switched", G_CALLBACK (on_switched), self);
  g_signal_connect_swapped (self->target, "problem", G_CALLBACK (on_problem), self);
  on_target_changed (self);
  show_page (self, "results");

  if (service->bus_type == G_BUS_TYPE_SYSTEM)
    adw_window_title_set_subtitle (self->title, "System bus");
  return GTK_WINDOW (self);
}
