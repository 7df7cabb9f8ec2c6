/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-window.h"

#include "monitor-access.h"
#include "monitor-banner.h"
#include "monitor-choice.h"
#include "monitor-detail.h"
#include "monitor-footer.h"
#include "monitor-history.h"
#include "monitor-live.h"
#include "monitor-name.h"
#include "monitor-names.h"
#include "monitor-notice.h"
#include "monitor-period-bar.h"
#include "monitor-picker.h"
#include "monitor-profile.h"
#include "monitor-sidebar.h"
#include "monitor-table-bar.h"
#include "monitor-top.h"

/* In pixels. */
#define NARROW_WIDTH 860
#define PICKER_WIDTH 440
#define NARROW_PICKER_WIDTH 300

struct _MonitorWindow
{
  AdwApplicationWindow parent_instance;

  AdwToastOverlay *toasts;
  AdwFlap *flap;
  AdwWindowTitle *title;
  GtkStack *pages;
  AdwViewStack *views;
  GtkStack *details;
  AdwHeaderBar *results_header;
  GtkWidget *switcher;
  GtkWidget *switcher_bar;
  GtkWidget *sidebar_button;
  GtkWidget *count_label;
  GtkWidget *count_switch;
  GtkMenuButton *events_button;
  GtkWidget *pause_button;
  AdwWindowTitle *detail_title;
  GtkWidget *back_button;
  GtkWidget *profile_button;
  GtkWidget *name_button;
  MonitorView *sidebar;
  MonitorView *picker;
  MonitorView *notice;
  MonitorView *footer;
  MonitorView *live;
  MonitorView *top;
  MonitorHistory *history;
  MonitorName *name;
  MonitorDetail *detail;
  MonitorProfile *profile;

  MonitorTarget *target;    /* (owned) */
  gboolean returns_to_name; /* going back leads there, and not to the views */
  gboolean is_narrow;
  guint adapt_id;
};

G_DEFINE_FINAL_TYPE (MonitorWindow, monitor_window, ADW_TYPE_APPLICATION_WINDOW)

static GSimpleAction *
get_action (MonitorWindow *self, const char *name)
{
  return G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self), name));
}

static gboolean
shows_file (MonitorWindow *self)
{
  return self->target->service->state == MONITOR_SERVICE_UNWANTED;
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
show_details (MonitorWindow *self, gpointer view, const char *title)
{
  gboolean is_name = view == (gpointer) self->name;

  self->returns_to_name = !is_name && gtk_widget_get_mapped (GTK_WIDGET (self->name));
  adw_window_title_set_title (self->detail_title, title);
  adw_window_title_set_subtitle (self->detail_title, "");
  gtk_widget_set_visible (self->profile_button, is_name && !shows_file (self) &&
                                                    !monitor_name_get_key (self->name)->overflow);
  gtk_widget_set_visible (self->name_button, view == (gpointer) self->detail);
  gtk_stack_set_visible_child (self->details, view);
  show_page (self, "detail");
  gtk_widget_grab_focus (self->back_button);
}

static void
on_open_record (MonitorWindow *self, MonitorRecord *record)
{
  monitor_detail_show (self->detail, record);
  show_details (self, self->detail, "Query");
}

static void
on_open_name (MonitorWindow *self, const PqRow *key)
{
  gboolean is_logged = adw_view_stack_get_visible_child (self->views) == GTK_WIDGET (self->history);

  monitor_name_show (self->name, key, is_logged ? monitor_history_get_span (self->history) : NULL);
  show_details (self, self->name, "Query Name");
}

static void
on_name_clicked (MonitorWindow *self)
{
  const PqRow key = monitor_result_get_key (monitor_detail_get_result (self->detail));

  on_open_name (self, &key);
}

static void
on_profile_clicked (MonitorWindow *self)
{
  g_auto (MonitorText) name = monitor_describe_key (monitor_name_get_key (self->name));

  show_details (self, self->profile, "Profile");
  adw_window_title_set_subtitle (self->detail_title, name.text);
  monitor_profile_start (self->profile, monitor_name_get_key (self->name));
}

static void
go_back (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  MonitorWindow *self = user_data;

  if (self->returns_to_name)
    show_details (self, self->name, "Query Name");
  else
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

  if (gtk_widget_get_mapped (GTK_WIDGET (self->profile)))
    view = GTK_WIDGET (self->profile);
  else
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
adapt_to_width (gpointer user_data)
{
  MonitorWindow *self = user_data;
  gboolean is_wide = !self->is_narrow;

  self->adapt_id = 0;
  (is_wide ? gtk_widget_remove_css_class : gtk_widget_add_css_class) (user_data, "narrow");
  if (shows_file (self))
    return;

  adw_flap_set_fold_policy (self->flap,
                            is_wide ? ADW_FLAP_FOLD_POLICY_AUTO : ADW_FLAP_FOLD_POLICY_ALWAYS);
  gtk_widget_set_visible (self->switcher, is_wide);
  gtk_widget_set_visible (self->count_label, is_wide);
  gtk_widget_set_visible (self->pause_button, is_wide);
  gtk_widget_set_size_request (GTK_WIDGET (self->picker),
                               is_wide ? PICKER_WIDTH : NARROW_PICKER_WIDTH, -1);
  if (is_wide)
    gtk_menu_button_set_label (self->events_button, "Events");
  else
    gtk_menu_button_set_icon_name (self->events_button, "perfq-chart-symbolic");
}

/* libadwaita 1.2 has no breakpoints. */
static void
monitor_window_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  MonitorWindow *self = MONITOR_WINDOW (widget);

  if (self->is_narrow != (width < NARROW_WIDTH))
    {
      self->is_narrow = !self->is_narrow;
      g_clear_handle_id (&self->adapt_id, g_source_remove);
      self->adapt_id = g_idle_add_once (adapt_to_width, self);
    }
  GTK_WIDGET_CLASS (monitor_window_parent_class)->size_allocate (widget, width, height, baseline);
}

static void
monitor_window_dispose (GObject *object)
{
  MonitorWindow *self = MONITOR_WINDOW (object);

  g_clear_handle_id (&self->adapt_id, g_source_remove);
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
    MONITOR_TYPE_BANNER,  MONITOR_TYPE_CHOICE,     MONITOR_TYPE_DETAIL,    MONITOR_TYPE_FOOTER,
    MONITOR_TYPE_HISTORY, MONITOR_TYPE_LIVE,       MONITOR_TYPE_NAME,      MONITOR_TYPE_NAMES,
    MONITOR_TYPE_NOTICE,  MONITOR_TYPE_PERIOD_BAR, MONITOR_TYPE_PICKER,    MONITOR_TYPE_PROFILE,
    MONITOR_TYPE_SIDEBAR, MONITOR_TYPE_TABLE,      MONITOR_TYPE_TABLE_BAR, MONITOR_TYPE_TOP,
  };

  for (guint i = 0; i < G_N_ELEMENTS (named_in_templates); i++)
    g_type_ensure (named_in_templates[i]);

  G_OBJECT_CLASS (klass)->dispose = monitor_window_dispose;
  widget_class->size_allocate = monitor_window_size_allocate;
  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/window.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, toasts);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, flap);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, title);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, pages);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, views);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, details);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, results_header);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, switcher);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, switcher_bar);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, sidebar_button);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, count_label);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, count_switch);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, events_button);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, pause_button);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, detail_title);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, back_button);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, profile_button);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, name_button);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, sidebar);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, picker);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, notice);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, footer);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, live);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, top);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, history);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, name);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, detail);
  gtk_widget_class_bind_template_child (widget_class, MonitorWindow, profile);
  gtk_widget_class_bind_template_callback (widget_class, on_open_record);
  gtk_widget_class_bind_template_callback (widget_class, on_open_name);
  gtk_widget_class_bind_template_callback (widget_class, on_name_clicked);
  gtk_widget_class_bind_template_callback (widget_class, on_profile_clicked);
}

static void
monitor_window_init (MonitorWindow *self)
{
  static const GActionEntry entries[] = { { "back", go_back }, { "search", focus_search } };

  gtk_widget_init_template (GTK_WIDGET (self));
  monitor_access_hide_other_pages (GTK_WIDGET (self->pages));
  monitor_access_hide_other_pages (GTK_WIDGET (self->views));
  monitor_access_hide_other_pages (GTK_WIDGET (self->details));
  monitor_access_mend_button (self->profile_button);
  monitor_access_mend_button (self->name_button);
  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
}

static void
set_up_for_service (MonitorWindow *self)
{
  static const GActionEntry entries[] = {
    { "choose-events", choose_events },
    { "clear", clear_results },
    { "count", NULL, NULL, "false", set_counting },
    { "pause", NULL, NULL, "false", set_paused },
    { "reconnect", reconnect_service },
    { "reset", reset_settings },
    { "view", show_view, "s" },
  };
  g_autoptr (GPropertyAction) sidebar =
      g_property_action_new ("sidebar", self->flap, "reveal-flap");

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  g_action_map_add_action (G_ACTION_MAP (self), G_ACTION (sidebar));
  g_signal_connect_swapped (self->target, "changed", G_CALLBACK (on_target_changed), self);
  g_signal_connect_swapped (self->target, "switched", G_CALLBACK (on_switched), self);
  g_signal_connect_swapped (self->target, "problem", G_CALLBACK (on_problem), self);
  on_target_changed (self);

  adw_view_stack_set_visible_child (self->views, GTK_WIDGET (self->top));
  if (self->target->service->bus_type == G_BUS_TYPE_SYSTEM)
    adw_window_title_set_subtitle (self->title, "System bus");
}

static void
set_up_for_file (MonitorWindow *self)
{
  gpointer controls[] = { self->sidebar_button, self->count_label,  self->count_switch,
                          self->events_button,  self->pause_button, self->footer,
                          self->switcher_bar };
  g_autofree char *name = g_filename_display_basename (self->target->service->log_path);
  g_autofree char *title = g_strdup_printf ("%s – %s", name, g_get_application_name ());

  for (guint i = 0; i < G_N_ELEMENTS (controls); i++)
    gtk_widget_hide (controls[i]);
  g_object_set (self->flap, "locked", TRUE, "reveal-flap", FALSE, "swipe-to-open", FALSE, NULL);
  adw_header_bar_set_title_widget (self->results_header, adw_window_title_new (name, "Query log"));
  gtk_window_set_title (GTK_WINDOW (self), title);
  adw_view_stack_set_visible_child (self->views, GTK_WIDGET (self->history));
}

GtkWindow *
monitor_window_new (GtkApplication *application, MonitorService *service)
{
  MonitorWindow *self = g_object_new (MONITOR_TYPE_WINDOW, "application", application, NULL);
  gpointer views[] = { self->sidebar, self->picker,  self->notice, self->footer, self->live,
                       self->top,     self->history, self->name,   self->detail, self->profile };

  self->target = monitor_target_new (service);
  for (guint i = 0; i < G_N_ELEMENTS (views); i++)
    monitor_view_attach (views[i], self->target);

  if (shows_file (self))
    set_up_for_file (self);
  else
    set_up_for_service (self);
  adapt_to_width (self);
  show_page (self, "results");
  return GTK_WINDOW (self);
}
