/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

typedef struct
{
  double low;
  double median;
  double high;
} Quartiles;

/* The monotonic clock. */
double now_ns (void);
/* Sorts @samples. */
Quartiles get_quartiles (double *samples, guint n_samples);
/* Whether the only argument is --json. Exits with the usage on any other. */
gboolean wants_json (int argc, char **argv);
