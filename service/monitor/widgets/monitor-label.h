/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-text.h"

#include <adwaita.h>

/* Shows @text in a GtkLabel or a GtkInscription: its style, and its note as the tooltip and the
 * accessible description. Nothing is read as markup. */
void monitor_label_show (GtkWidget *label, const MonitorText *text);

/* Makes @label wrap anywhere, and shows plain @text in it. */
void monitor_label_set_words (GtkLabel *label, const char *text);

/* Sets the description from plain text. */
void monitor_status_page_set_text (AdwStatusPage *page, const char *text);
