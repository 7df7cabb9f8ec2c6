/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gtk/gtk.h>

/* As gtk_column_view_insert_column(), with two things that GTK 4.8 lacks: a screen reader finds
 * the column where the eye does, and a @numeric one has its title on the right. */
void monitor_column_view_insert (GtkColumnView *view,
                                 guint position,
                                 GtkColumnViewColumn *column,
                                 gboolean numeric);
