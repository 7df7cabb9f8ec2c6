/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "measure.h"

#include <time.h>

double
now_ns (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return (double) now.tv_sec * 1e9 + (double) now.tv_nsec;
}

static int
compare_doubles (const void *a, const void *b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

Quartiles
get_quartiles (double *samples, guint n_samples)
{
  qsort (samples, n_samples, sizeof *samples, compare_doubles);
  return (Quartiles){ samples[n_samples / 4], samples[n_samples / 2], samples[3 * n_samples / 4] };
}

gboolean
wants_json (int argc, char **argv)
{
  if (argc > 2 || (argc == 2 && !g_str_equal (argv[1], "--json")))
    {
      g_printerr ("Usage: %s [--json]\n", argv[0]);
      exit (2);
    }
  return argc == 2;
}
