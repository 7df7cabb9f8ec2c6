/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* The machine-wide PMUs of fixture_intel_server, behind the kernel seam. Each
 * open counter of each box and socket reads what boxes_advance() has given it. */

typedef struct
{
  guint n_open;
  guint n_attempts;
  guint fail_from; /* with @error, the attempts from this one on fail */
  int error;
  gboolean frozen; /* their time stands still */
} Boxes;

extern Boxes boxes;

void boxes_install (void);

/* Lets 1 ms pass, in which each counter runs for @percent of the time and counts @count. */
void boxes_advance (guint64 count, guint percent);
