/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gtk/gtk.h>

/* These mend what GTK 4.8 gives a screen reader or a keyboard. */

/* Leaves it the page on screen. @stack is a GtkStack or an AdwViewStack that has its pages. */
void monitor_access_hide_other_pages (GtkWidget *stack);

/* Names the button inside too, since that has the focus, and lets a narrow window cut its
 * text. Its items are GtkStringObjects. */
void monitor_access_mend_drop_down (GtkDropDown *drop_down, const char *name);

/* After a label with a mnemonic is set, which would be read twice, once with its underscore. */
void monitor_access_mend_button (GtkWidget *button);
