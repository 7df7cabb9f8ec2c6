/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <perfq.h>

/* One line of the self-test: work with a known answer, counted through the library. */
typedef struct
{
  const char *name;
  const char *event;
  guint64 expected;
  guint64 min; /* from here to @max it passes */
  guint64 max;
  guint64 count;
  char *skipped; /* (owned) (nullable) why there is no count to judge */
} CtlCheck;

/* Runs the check of this number, from 0. FALSE if there are no more. */
gboolean ctl_check_run (guint index, CtlCheck *check);

/* What an empty query takes with the list `default`, in nanoseconds. */
double ctl_check_time_query (void);
