/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-table-bar.h"

struct _MonitorTableBar
{
  GtkBox parent_instance;

  GtkEditable *search;
  GtkLabel *summary;
  GtkMenuButton *sort_button;
  GMenu *column_menu; /* GTK's headers cannot be reached by keyboard, so a menu sorts too */

  MonitorTable *table;
  GtkColumnView *view;
  GSimpleActionGroup *actions; /* (owned) */
  MonitorOrder usual_order;
  MonitorOrder order;
  int compared_column;
};

static guint changed_signal;

G_DEFINE_FINAL_TYPE (MonitorTableBar, monitor_table_bar, GTK_TYPE_BOX)

#define BAR_KEY "monitor-table-bar"

static void
emit_changed (MonitorTableBar *self)
{
  g_signal_emit (self, changed_signal, 0);
}

static GtkColumnViewColumn *
find_column (MonitorTableBar *self, int id)
{
  GListModel *columns = gtk_column_view_get_columns (self->view);

  for (guint i = 0; i < g_list_model_get_n_items (columns); i++)
    {
      g_autoptr (GtkColumnViewColumn) column = g_list_model_get_item (columns, i);

      if (monitor_column_get_id (column) == id)
        return column;
    }
  return NULL;
}

static void on_header_clicked (MonitorTableBar *self);

static void
set_order (MonitorTableBar *self, MonitorOrder order)
{
  GtkSorter *sorter = gtk_column_view_get_sorter (self->view);
  GActionMap *actions = G_ACTION_MAP (self->actions);
  gboolean changed =
      order.column != self->order.column || order.descending != self->order.descending;

  self->order = order;
  g_simple_action_set_state (G_SIMPLE_ACTION (g_action_map_lookup_action (actions, "column")),
                             g_variant_new_int32 (order.column));
  g_simple_action_set_state (G_SIMPLE_ACTION (g_action_map_lookup_action (actions, "descending")),
                             g_variant_new_boolean (order.descending));

  /* Without the first call, the earlier column keeps its arrow. */
  g_signal_handlers_block_by_func (sorter, on_header_clicked, self);
  gtk_column_view_sort_by_column (self->view, NULL, GTK_SORT_ASCENDING);
  gtk_column_view_sort_by_column (self->view, find_column (self, order.column),
                                  order.descending ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING);
  g_signal_handlers_unblock_by_func (sorter, on_header_clicked, self);

  if (changed)
    emit_changed (self);
}

/* Words start from A, and numbers from the largest. */
static MonitorOrder
get_first_order (int column)
{
  return (MonitorOrder){ column, column != MONITOR_COLUMN_NAME && column != MONITOR_COLUMN_APP };
}

static int
note_comparison (gconstpointer a, gconstpointer b, gpointer column)
{
  MonitorTableBar *self = g_object_get_data (column, BAR_KEY);

  self->compared_column = monitor_column_get_id (column);
  return GTK_ORDERING_SMALLER;
}

/* GTK 4.8 does not say which header it was, but its sorter asks that column first. */
static void
on_header_clicked (MonitorTableBar *self)
{
  GtkOrdering ordering =
      gtk_sorter_compare (gtk_column_view_get_sorter (self->view), self, self->view);

  if (ordering == GTK_ORDERING_EQUAL)
    return;
  if (self->compared_column == self->order.column)
    set_order (self, (MonitorOrder){ self->order.column, ordering == GTK_ORDERING_LARGER });
  else
    set_order (self, get_first_order (self->compared_column));
}

static void
on_columns_changed (MonitorTableBar *self)
{
  GListModel *columns = gtk_column_view_get_columns (self->view);

  for (guint i = 0; i < g_list_model_get_n_items (columns); i++)
    {
      g_autoptr (GtkColumnViewColumn) column = g_list_model_get_item (columns, i);
      g_autoptr (GtkSorter) sorter = NULL;

      if (gtk_column_view_column_get_sorter (column) != NULL)
        continue;
      sorter = GTK_SORTER (gtk_custom_sorter_new (note_comparison, column, NULL));
      g_object_set_data (G_OBJECT (column), BAR_KEY, self);
      gtk_column_view_column_set_sorter (column, sorter);
    }

  set_order (self,
             find_column (self, self->order.column) != NULL ? self->order : self->usual_order);
}

static void
fill_menu (GtkMenuButton *button, gpointer user_data)
{
  MonitorTableBar *self = user_data;
  GListModel *columns = gtk_column_view_get_columns (self->view);

  g_menu_remove_all (self->column_menu);
  for (guint i = 0; i < g_list_model_get_n_items (columns); i++)
    {
      g_autoptr (GtkColumnViewColumn) column = g_list_model_get_item (columns, i);
      g_autoptr (GString) label = g_string_new (gtk_column_view_column_get_title (column));
      g_autofree char *action = g_strdup_printf ("sort.column(%d)", monitor_column_get_id (column));

      g_string_replace (label, "_", "__", 0);
      g_string_replace (label, "\n", " ", 0);
      g_menu_append (self->column_menu, label->str, action);
    }
}

void
monitor_table_bar_attach (MonitorTableBar *self, MonitorTable *table, MonitorOrder order)
{
  self->table = table;
  self->view = monitor_table_get_view (table);
  monitor_table_bar_reset_order (self, order);
  g_signal_connect_object (table, "columns-changed", G_CALLBACK (on_columns_changed), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (gtk_column_view_get_sorter (self->view), "changed",
                           G_CALLBACK (on_header_clicked), self, G_CONNECT_SWAPPED);
}

void
monitor_table_bar_reset_order (MonitorTableBar *self, MonitorOrder order)
{
  self->order = self->usual_order = order;
}

MonitorOrder
monitor_table_bar_get_order (MonitorTableBar *self)
{
  return self->order;
}

const char *
monitor_table_bar_get_search (MonitorTableBar *self)
{
  return gtk_editable_get_text (self->search);
}

void
monitor_table_bar_focus_search (MonitorTableBar *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self->search));
}

void
monitor_table_bar_set_summary (MonitorTableBar *self, const char *summary)
{
  gtk_label_set_text (self->summary, monitor_table_is_narrow (self->table) ? "" : summary);
}

static void
focus_rows (MonitorTableBar *self)
{
  gtk_widget_child_focus (GTK_WIDGET (self->view), GTK_DIR_TAB_FORWARD);
}

static void
on_stop_search (MonitorTableBar *self)
{
  gtk_editable_set_text (self->search, "");
}

static void
choose_column (GSimpleAction *action, GVariant *column, gpointer self)
{
  set_order (self, get_first_order (g_variant_get_int32 (column)));
}

static void
choose_direction (GSimpleAction *action, GVariant *descending, gpointer user_data)
{
  MonitorTableBar *self = user_data;

  set_order (self, (MonitorOrder){ self->order.column, g_variant_get_boolean (descending) });
}

static void
monitor_table_bar_finalize (GObject *object)
{
  g_object_unref (MONITOR_TABLE_BAR (object)->actions);
  G_OBJECT_CLASS (monitor_table_bar_parent_class)->finalize (object);
}

static void
monitor_table_bar_class_init (MonitorTableBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = monitor_table_bar_finalize;
  changed_signal = g_signal_new ("changed", MONITOR_TYPE_TABLE_BAR, G_SIGNAL_RUN_LAST, 0, NULL,
                                 NULL, NULL, G_TYPE_NONE, 0);

  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/table-bar.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorTableBar, search);
  gtk_widget_class_bind_template_child (widget_class, MonitorTableBar, summary);
  gtk_widget_class_bind_template_child (widget_class, MonitorTableBar, sort_button);
  gtk_widget_class_bind_template_child (widget_class, MonitorTableBar, column_menu);
  gtk_widget_class_bind_template_callback (widget_class, emit_changed);
  gtk_widget_class_bind_template_callback (widget_class, focus_rows);
  gtk_widget_class_bind_template_callback (widget_class, on_stop_search);
}

static void
monitor_table_bar_init (MonitorTableBar *self)
{
  static const GActionEntry entries[] = {
    { "column", NULL, "i", "0", choose_column },
    { "descending", NULL, NULL, "true", choose_direction },
  };

  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_menu_button_set_create_popup_func (self->sort_button, fill_menu, self, NULL);
  self->actions = g_simple_action_group_new ();
  g_action_map_add_action_entries (G_ACTION_MAP (self->actions), entries, G_N_ELEMENTS (entries),
                                   self);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "sort", G_ACTION_GROUP (self->actions));
}
