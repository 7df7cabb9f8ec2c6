/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Cuts each of the plain @names to @width columns. Cutting the ends would make statements look
 * alike, so it keeps the places where a name parts from the others, and cuts what lies between. */
GStrv ctl_abridge_names (const char *const *names, guint n_names, guint width);
