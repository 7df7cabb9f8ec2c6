/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-picker.h"

#include "monitor-choice.h"
#include "monitor-event-list.h"
#include "monitor-search.h"

/* Laying out the whole catalogue at once would keep the window waiting. */
#define ROWS_PER_STEP 6

struct _MonitorPicker
{
  MonitorView parent_instance;

  GtkEditable *search;
  GtkFlowBox *presets;
  GtkListView *list;
  GtkWidget *by_name;

  GPtrArray *choices; /* (owned) MonitorChoice, in an order that holds while the picker is open */
  GPtrArray *matches; /* (owned) those that match the search */
  GListStore *shown;  /* (owned) the matches that have a row so far */
  guint show_id;
};

G_DEFINE_FINAL_TYPE (MonitorPicker, monitor_picker, MONITOR_TYPE_VIEW)

static void
monitor_picker_refresh (MonitorView *view, MonitorTarget *target)
{
  MonitorPicker *self = MONITOR_PICKER (view);
  g_auto (GStrv) listed = monitor_event_list_split (monitor_target_get_event_list (target));
  g_autoptr (GHashTable) reasons = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < self->matches->len; i++)
    monitor_choice_update (self->matches->pdata[i], target, listed, reasons);
}

static gboolean
show_more (gpointer user_data)
{
  MonitorPicker *self = user_data;
  guint n_shown = g_list_model_get_n_items (G_LIST_MODEL (self->shown));

  if (n_shown == self->matches->len)
    {
      self->show_id = 0;
      return G_SOURCE_REMOVE;
    }
  g_list_store_splice (self->shown, n_shown, 0, self->matches->pdata + n_shown,
                       MIN (ROWS_PER_STEP, self->matches->len - n_shown));
  return G_SOURCE_CONTINUE;
}

static void
on_search_changed (MonitorPicker *self)
{
  g_auto (GStrv) words = monitor_search_parse (gtk_editable_get_text (self->search));

  g_ptr_array_set_size (self->matches, 0);
  for (guint i = 0; i < self->choices->len; i++)
    if (monitor_choice_matches (self->choices->pdata[i], words))
      g_ptr_array_add (self->matches, self->choices->pdata[i]);
  gtk_widget_set_visible (self->by_name, self->matches->len == 0);
  monitor_picker_refresh (MONITOR_VIEW (self), monitor_view_get_target (self));

  g_list_store_remove_all (self->shown);
  g_clear_handle_id (&self->show_id, g_source_remove);
  if (show_more (self))
    self->show_id = g_idle_add (show_more, self);
}

static void
on_choice_activated (MonitorPicker *self, guint position)
{
  g_autoptr (MonitorChoice) choice = g_list_model_get_item (G_LIST_MODEL (self->shown), position);

  monitor_target_toggle_event (monitor_view_get_target (self), choice->name);
}

static void
close_popover (MonitorPicker *self)
{
  gtk_popover_popdown (GTK_POPOVER (gtk_widget_get_ancestor (GTK_WIDGET (self), GTK_TYPE_POPOVER)));
}

/* Enter takes the event of that very name, or the only match, or else leaves the name to perfqd. */
static void
on_search_activated (MonitorPicker *self)
{
  MonitorTarget *target = monitor_view_get_target (self);
  g_autofree char *text = g_strstrip (g_strdup (gtk_editable_get_text (self->search)));

  on_search_changed (self);
  for (guint i = 0; i < self->matches->len; i++)
    {
      const MonitorChoice *choice = self->matches->pdata[i];

      if (self->matches->len == 1 || g_ascii_strcasecmp (choice->name, text) == 0)
        {
          monitor_target_toggle_event (target, choice->name);
          return;
        }
    }

  if (self->matches->len > 0)
    {
      gtk_widget_child_focus (GTK_WIDGET (self->list), GTK_DIR_TAB_FORWARD);
      return;
    }
  monitor_target_toggle_event (target, text);
  close_popover (self);
}

static void
on_preset_clicked (MonitorPicker *self, GtkButton *button)
{
  monitor_target_choose_preset (monitor_view_get_target (self), gtk_button_get_label (button));
}

static void
list_presets (MonitorPicker *self, GVariant *presets)
{
  GtkWidget *child;

  while ((child = gtk_widget_get_first_child (GTK_WIDGET (self->presets))) != NULL)
    gtk_flow_box_remove (self->presets, child);

  for (gsize i = 0; presets != NULL && i < g_variant_n_children (presets); i++)
    {
      g_autoptr (GVariant) preset = g_variant_get_child_value (presets, i);
      const char *name;

      if (!g_variant_lookup (preset, "name", "&s", &name))
        continue;
      child = gtk_button_new_with_label (name);
      g_signal_connect_swapped (child, "clicked", G_CALLBACK (on_preset_clicked), self);
      gtk_flow_box_append (self->presets, child);
      gtk_widget_set_focusable (gtk_widget_get_parent (child), FALSE);
    }
}

static void
monitor_picker_map (GtkWidget *widget)
{
  MonitorPicker *self = MONITOR_PICKER (widget);
  MonitorTarget *target = monitor_view_get_target (self);

  monitor_target_probe (target);
  g_ptr_array_unref (self->choices);
  self->choices = monitor_list_choices (target);
  list_presets (self, target->service->mirror != NULL ? target->service->mirror->presets : NULL);
  gtk_editable_set_text (self->search, "");
  on_search_changed (self);
  GTK_WIDGET_CLASS (monitor_picker_parent_class)->map (widget);
}

static void
monitor_picker_dispose (GObject *object)
{
  g_clear_handle_id (&MONITOR_PICKER (object)->show_id, g_source_remove);
  G_OBJECT_CLASS (monitor_picker_parent_class)->dispose (object);
}

static void
monitor_picker_finalize (GObject *object)
{
  MonitorPicker *self = MONITOR_PICKER (object);

  g_ptr_array_unref (self->choices);
  g_ptr_array_unref (self->matches);
  g_object_unref (self->shown);
  G_OBJECT_CLASS (monitor_picker_parent_class)->finalize (object);
}

static void
monitor_picker_class_init (MonitorPickerClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = monitor_picker_dispose;
  G_OBJECT_CLASS (klass)->finalize = monitor_picker_finalize;
  MONITOR_VIEW_CLASS (klass)->refresh = monitor_picker_refresh;
  widget_class->map = monitor_picker_map;

  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/picker.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorPicker, search);
  gtk_widget_class_bind_template_child (widget_class, MonitorPicker, presets);
  gtk_widget_class_bind_template_child (widget_class, MonitorPicker, list);
  gtk_widget_class_bind_template_child (widget_class, MonitorPicker, by_name);
  gtk_widget_class_bind_template_callback (widget_class, close_popover);
  gtk_widget_class_bind_template_callback (widget_class, on_search_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_search_activated);
  gtk_widget_class_bind_template_callback (widget_class, on_choice_activated);
}

static void
monitor_picker_init (MonitorPicker *self)
{
  g_autoptr (GtkNoSelection) selection = NULL;

  self->choices = g_ptr_array_new ();
  self->matches = g_ptr_array_new ();
  self->shown = g_list_store_new (MONITOR_TYPE_CHOICE);
  selection = gtk_no_selection_new (g_object_ref (G_LIST_MODEL (self->shown)));
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_list_view_set_model (self->list, GTK_SELECTION_MODEL (selection));
}
