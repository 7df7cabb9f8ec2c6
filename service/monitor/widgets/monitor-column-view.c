/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-column-view.h"

#define OLD_KEY "monitor-old-cell"

static void
mark_cells (GtkWidget *row)
{
  for (GtkWidget *cell = gtk_widget_get_first_child (row); cell != NULL;
       cell = gtk_widget_get_next_sibling (cell))
    g_object_set_data (G_OBJECT (cell), OLD_KEY, cell);
}

/* Moves the cell that has no mark to @position, and returns it. */
static GtkWidget *
place_new_cell (GtkWidget *row, guint position)
{
  GtkWidget *added = NULL;
  GtkWidget *previous = NULL;
  guint n_old = 0;

  for (GtkWidget *cell = gtk_widget_get_first_child (row); cell != NULL;
       cell = gtk_widget_get_next_sibling (cell))
    if (g_object_get_data (G_OBJECT (cell), OLD_KEY) == NULL)
      added = cell;
    else if (++n_old == position)
      previous = cell;

  if (added != NULL)
    gtk_widget_insert_after (added, row, previous);
  return added;
}

static void
align_right (GtkWidget *widget)
{
  if (GTK_IS_LABEL (widget))
    gtk_label_set_justify (GTK_LABEL (widget), GTK_JUSTIFY_RIGHT);
  else if (GTK_IS_BOX (widget))
    gtk_widget_set_direction (widget, GTK_TEXT_DIR_RTL);

  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    align_right (child);
}

void
monitor_column_view_insert (GtkColumnView *view,
                            guint position,
                            GtkColumnViewColumn *column,
                            gboolean numeric)
{
  GtkWidget *header = gtk_widget_get_first_child (GTK_WIDGET (view));
  GtkWidget *list = gtk_widget_get_last_child (GTK_WIDGET (view));
  GtkWidget *title;

  mark_cells (header);
  for (GtkWidget *row = gtk_widget_get_first_child (list); row != NULL;
       row = gtk_widget_get_next_sibling (row))
    mark_cells (row);

  gtk_column_view_insert_column (view, position, column);

  for (GtkWidget *row = gtk_widget_get_first_child (list); row != NULL;
       row = gtk_widget_get_next_sibling (row))
    place_new_cell (row, position);
  title = place_new_cell (header, position);
  if (numeric && title != NULL)
    align_right (title);
}
