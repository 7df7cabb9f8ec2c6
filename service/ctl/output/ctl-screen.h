/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-output.h"

/* The whole terminal, for a live display. It is given back as it was found,
 * also when the program is interrupted or suspended. */
typedef struct _CtlScreen CtlScreen;

/* Called from the default main context. The left and right arrows are '<' and '>',
 * the end of input is 'q', and the need to draw again is a form feed. */
typedef void (*CtlKeyFunc) (char key, gpointer user_data);

CtlScreen *ctl_screen_new (CtlKeyFunc func, gpointer user_data, GError **error);
void ctl_screen_free (CtlScreen *self);

/* What is printed between this and the next flush replaces the screen's contents. */
void ctl_screen_begin_frame (void);

/* One line, cut at the screen's edge. */
void ctl_screen_print_line (CtlStyle style, const char *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlScreen, ctl_screen_free)
