/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-table.h"

#include "monitor-column-view.h"
#include "monitor-label.h"

/* GTK makes widgets for this many rows, however few are on screen. Thousands of cells at once
 * would freeze the window, so the table changes its shape by a few cells between frames,
 * and gains rows only as it is scrolled towards them. */
#define ROWS_WITH_WIDGETS 205
#define ROWS_PER_REACH 16
#define CELLS_PER_STEP 200
#define CELLS_PER_HEADER 10
/* A cell's widgets take about 6 kB, far more than the value that they show. */
#define MAX_CELLS (ROWS_WITH_WIDGETS * 24)

/* In pixels. */
#define NARROW_WIDTH 600
#define ROOM_FOR_NUMBER 100

typedef struct
{
  int id;
  char *title; /* (owned) */
} Column;

struct _MonitorTable
{
  AdwBin parent_instance;

  GtkColumnView *view;
  GtkStringList *blanks; /* an empty string for each row of the view */

  MonitorCellFunc func;
  gpointer user_data;
  guint n_rows;
  guint reach;          /* the rows that the view may have so far */
  GArray *columns;      /* (owned) Column: what the view is to have */
  GArray *next_columns; /* (owned) those named since the last update */
  GHashTable *cells;    /* (owned) the set of those on screen */
  guint reshape_id;
  double name_share; /* of the width, for the column of names */
  int name_width;
};

typedef struct
{
  MonitorTable *table;
  GtkListItem *item;
  int column;
} Place;

static guint activate_signal;
static guint columns_changed_signal;

G_DEFINE_FINAL_TYPE (MonitorTable, monitor_table, ADW_TYPE_BIN)

#define ID_KEY "monitor-table-id"
#define PLACE_KEY "monitor-table-place"

int
monitor_column_get_id (GtkColumnViewColumn *column)
{
  return GPOINTER_TO_INT (g_object_get_data (G_OBJECT (column), ID_KEY));
}

static void
fill_cell (gpointer cell, gpointer value, gpointer user_data)
{
  const Place *place = g_object_get_data (cell, PLACE_KEY);
  MonitorTable *self = place->table;
  guint row = gtk_list_item_get_position (place->item);
  g_auto (MonitorText) text = { NULL };

  if (row < self->n_rows)
    text = self->func (self->user_data, row, place->column);
  monitor_label_show (cell, &text);
}

static void
on_cell_mapped (GtkWidget *cell, GHashTable *cells)
{
  g_hash_table_add (cells, cell);
  fill_cell (cell, NULL, NULL);
}

static void
on_cell_unmapped (GtkWidget *cell, GHashTable *cells)
{
  g_hash_table_remove (cells, cell);
}

static void
on_bind (GtkListItemFactory *factory, GtkListItem *item)
{
  if (gtk_widget_get_mapped (gtk_list_item_get_child (item)))
    fill_cell (gtk_list_item_get_child (item), NULL, NULL);
}

static void
on_setup (GtkListItemFactory *factory, GtkListItem *item, MonitorTable *self)
{
  Place place = { self, item, GPOINTER_TO_INT (g_object_get_data (G_OBJECT (factory), ID_KEY)) };
  gboolean words = place.column == MONITOR_COLUMN_NAME || place.column == MONITOR_COLUMN_APP;
  gboolean wide = words || place.column == MONITOR_COLUMN_TIME;
  GtkWidget *cell =
      g_object_new (GTK_TYPE_INSCRIPTION, "min-chars", place.column == MONITOR_COLUMN_TIME ? 13 : 8,
                    "xalign", wide ? 0.0 : 1.0, "text-overflow",
                    GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_END, "valign", GTK_ALIGN_CENTER, NULL);

  g_object_set_data_full (G_OBJECT (cell), PLACE_KEY, g_memdup2 (&place, sizeof place), g_free);
  g_signal_connect (cell, "map", G_CALLBACK (on_cell_mapped), self->cells);
  g_signal_connect (cell, "unmap", G_CALLBACK (on_cell_unmapped), self->cells);
  gtk_list_item_set_child (item, cell);
}

static gboolean
is_wanted (MonitorTable *self, int id)
{
  for (guint i = 0; i < self->columns->len; i++)
    if (g_array_index (self->columns, Column, i).id == id)
      return TRUE;
  return FALSE;
}

static void
insert_column (MonitorTable *self, guint position, const Column *wanted)
{
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();
  g_autoptr (GtkColumnViewColumn) column = gtk_column_view_column_new (wanted->title, factory);

  g_object_set_data (G_OBJECT (factory), ID_KEY, GINT_TO_POINTER (wanted->id));
  g_object_set_data (G_OBJECT (column), ID_KEY, GINT_TO_POINTER (wanted->id));
  g_signal_connect (factory, "setup", G_CALLBACK (on_setup), self);
  g_signal_connect (factory, "bind", G_CALLBACK (on_bind), NULL);
  gtk_column_view_column_set_expand (column, is_wanted (self, MONITOR_COLUMN_NAME)
                                                 ? wanted->id == MONITOR_COLUMN_NAME
                                                 : position == 0);
  gtk_column_view_column_set_resizable (column, TRUE);
  if (wanted->id == MONITOR_COLUMN_NAME)
    self->name_width = 0;
  monitor_column_view_insert (self->view, position, column, wanted->id >= 0);
}

/* Returns FALSE when the columns are as wanted. They never trade places. */
static gboolean
change_one_column (MonitorTable *self)
{
  GListModel *present = gtk_column_view_get_columns (self->view);

  for (guint i = 0; i < MAX (g_list_model_get_n_items (present), self->columns->len); i++)
    {
      g_autoptr (GtkColumnViewColumn) column = g_list_model_get_item (present, i);
      gboolean stays = column != NULL && i < self->columns->len &&
                       is_wanted (self, monitor_column_get_id (column));

      if (stays && monitor_column_get_id (column) == g_array_index (self->columns, Column, i).id)
        {
          gtk_column_view_column_set_title (column, g_array_index (self->columns, Column, i).title);
          continue;
        }

      if (column != NULL && !stays)
        gtk_column_view_remove_column (self->view, column);
      else
        insert_column (self, i, &g_array_index (self->columns, Column, i));
      return TRUE;
    }
  return FALSE;
}

/* Numbers would otherwise squeeze the names until all looked alike. The user's own width holds
 * until the table's changes. */
static void
fit_names (MonitorTable *self)
{
  GListModel *columns = gtk_column_view_get_columns (self->view);
  int whole = gtk_widget_get_width (GTK_WIDGET (self));
  int width = (int) (whole * self->name_share);

  if (monitor_table_is_narrow (self))
    width = MIN ((int) (width * 2), whole - ROOM_FOR_NUMBER - 20);
  for (guint i = 0;
       i < g_list_model_get_n_items (columns) && width > 0 && width != self->name_width; i++)
    {
      g_autoptr (GtkColumnViewColumn) column = g_list_model_get_item (columns, i);

      if (monitor_column_get_id (column) == MONITOR_COLUMN_NAME)
        gtk_column_view_column_set_fixed_width (column, self->name_width = width);
    }
}

/* Returns FALSE when there is nothing left to change. */
static gboolean
change_shape (MonitorTable *self)
{
  guint n_blanks = g_list_model_get_n_items (G_LIST_MODEL (self->blanks));
  guint n_columns = g_list_model_get_n_items (gtk_column_view_get_columns (self->view));
  guint step = MAX (1, CELLS_PER_STEP / MAX (n_columns, self->columns->len));
  guint n_cells = 0;
  guint n_reached = MIN (self->n_rows, self->reach < ROWS_WITH_WIDGETS ? self->reach : G_MAXUINT);

  if (n_blanks > self->n_rows)
    {
      guint length = MAX (self->n_rows + step, MIN (n_blanks, ROWS_WITH_WIDGETS + step)) - step;

      gtk_string_list_splice (self->blanks, length, n_blanks - length, NULL);
      return TRUE;
    }

  while (n_cells < CELLS_PER_STEP && change_one_column (self))
    n_cells += n_blanks + CELLS_PER_HEADER;
  fit_names (self);
  if (n_cells > 0)
    {
      g_signal_emit (self, columns_changed_signal, 0);
      return TRUE;
    }

  if (n_blanks < n_reached)
    {
      guint n_added =
          n_blanks < ROWS_WITH_WIDGETS ? MIN (step, n_reached - n_blanks) : n_reached - n_blanks;
      g_autofree const char **added = g_new0 (const char *, n_added + 1);

      for (guint i = 0; i < n_added; i++)
        added[i] = "";
      gtk_string_list_splice (self->blanks, n_blanks, 0, added);
      return TRUE;
    }

  return FALSE;
}

static gboolean
reshape_when_idle (gpointer user_data)
{
  MonitorTable *self = user_data;

  /* Off screen, GTK would save up the work of all the steps for the moment of our return. */
  if (gtk_widget_get_mapped (user_data) && change_shape (self))
    return G_SOURCE_CONTINUE;
  self->reshape_id = 0;
  return G_SOURCE_REMOVE;
}

static void
reshape_soon (MonitorTable *self)
{
  if (self->reshape_id == 0 && self->columns->len > 0)
    self->reshape_id = g_idle_add (reshape_when_idle, self);
}

static void
on_scrolled (MonitorTable *self, GtkAdjustment *rows)
{
  double page = gtk_adjustment_get_page_size (rows);

  if (page > 0 && g_list_model_get_n_items (G_LIST_MODEL (self->blanks)) == self->reach &&
      gtk_adjustment_get_value (rows) + 1.25 * page > gtk_adjustment_get_upper (rows))
    {
      self->reach += ROWS_PER_REACH;
      reshape_soon (self);
    }
}

gboolean
monitor_table_is_narrow (MonitorTable *self)
{
  GtkWidget *widget = GTK_WIDGET (self);

  /* It has no width before it is first shown. */
  while (gtk_widget_get_width (widget) == 0 && gtk_widget_get_parent (widget) != NULL)
    widget = gtk_widget_get_parent (widget);
  return gtk_widget_get_width (widget) < NARROW_WIDTH;
}

void
monitor_table_want_column (MonitorTable *self, int id, const char *title)
{
  g_array_append_vals (self->next_columns, &(Column){ id, g_strdup (title) }, 1);
}

guint
monitor_table_get_max_rows (MonitorTable *self)
{
  guint n_rows = MAX_CELLS / self->next_columns->len;

  return n_rows < ROWS_WITH_WIDGETS ? n_rows : G_MAXUINT;
}

void
monitor_table_update (MonitorTable *self, guint n_rows)
{
  GArray *spare = self->columns;

  self->columns = self->next_columns;
  self->next_columns = g_array_set_size (spare, 0);
  self->n_rows = n_rows;
  on_scrolled (self, gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self->view)));
  g_hash_table_foreach (self->cells, fill_cell, NULL);
  reshape_soon (self);
}

void
monitor_table_set_source (MonitorTable *self,
                          const char *accessible_name,
                          MonitorCellFunc func,
                          gpointer user_data)
{
  self->func = func;
  self->user_data = user_data;
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->view), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  accessible_name, -1);
}

void
monitor_table_fit_rows (MonitorTable *self, double name_share)
{
  self->name_share = name_share;
  gtk_column_view_set_show_row_separators (self->view, TRUE);
  g_object_set (adw_bin_get_child (ADW_BIN (self)), "propagate-natural-height", TRUE,
                "max-content-height", 440, "overlay-scrolling", TRUE, NULL);
}

GtkColumnView *
monitor_table_get_view (MonitorTable *self)
{
  return self->view;
}

static void
on_activate (MonitorTable *self, guint position)
{
  if (position < self->n_rows)
    g_signal_emit (self, activate_signal, 0, position);
}

static void
monitor_table_dispose (GObject *object)
{
  MonitorTable *self = MONITOR_TABLE (object);

  self->n_rows = 0;
  g_array_set_size (self->columns, 0);
  g_clear_handle_id (&self->reshape_id, g_source_remove);
  G_OBJECT_CLASS (monitor_table_parent_class)->dispose (object);
}

static void
monitor_table_finalize (GObject *object)
{
  MonitorTable *self = MONITOR_TABLE (object);

  g_array_unref (self->columns);
  g_array_unref (self->next_columns);
  g_hash_table_unref (self->cells);
  G_OBJECT_CLASS (monitor_table_parent_class)->finalize (object);
}

static void
monitor_table_class_init (MonitorTableClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = monitor_table_dispose;
  G_OBJECT_CLASS (klass)->finalize = monitor_table_finalize;
  activate_signal = g_signal_new ("activate", MONITOR_TYPE_TABLE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
  columns_changed_signal = g_signal_new ("columns-changed", MONITOR_TYPE_TABLE, G_SIGNAL_RUN_LAST,
                                         0, NULL, NULL, NULL, G_TYPE_NONE, 0);

  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/table.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorTable, view);
  gtk_widget_class_bind_template_child (widget_class, MonitorTable, blanks);
  gtk_widget_class_bind_template_callback (widget_class, on_activate);
}

static void
column_clear (gpointer column)
{
  g_free (((Column *) column)->title);
}

static void
monitor_table_init (MonitorTable *self)
{
  GtkAdjustment *rows;

  self->cells = g_hash_table_new (NULL, NULL);
  self->columns = g_array_new (FALSE, FALSE, sizeof (Column));
  self->next_columns = g_array_new (FALSE, FALSE, sizeof (Column));
  g_array_set_clear_func (self->columns, column_clear);
  g_array_set_clear_func (self->next_columns, column_clear);
  self->name_share = 0.33;
  self->reach = ROWS_PER_REACH;
  gtk_widget_init_template (GTK_WIDGET (self));
  g_signal_connect_object (gtk_scrollable_get_hadjustment (GTK_SCROLLABLE (self->view)), "changed",
                           G_CALLBACK (reshape_soon), self, G_CONNECT_SWAPPED);
  rows = gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self->view));
  g_signal_connect_object (rows, "changed", G_CALLBACK (on_scrolled), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (rows, "value-changed", G_CALLBACK (on_scrolled), self,
                           G_CONNECT_SWAPPED);
}
