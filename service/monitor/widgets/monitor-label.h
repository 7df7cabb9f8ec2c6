/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-text.h"

#include <gtk/gtk.h>

/* Shows @text in a GtkLabel or a GtkInscription: its style, and its note as the tooltip and the
 * accessible description. Nothing is read as markup. */
void monitor_label_show (GtkWidget *label, const MonitorText *text);
