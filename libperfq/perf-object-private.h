/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib-object.h>

/* g_object_unref() for an event or a holder, which a forked child may come to free. */
void perf_object_unref (gpointer object);
