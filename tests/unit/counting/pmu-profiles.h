/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The processors of pmu-model.c. */

#pragma once

#include "pmu-model.h"

/* Counters are numbered from the general ones, as bits of a constraint. */
#define FIRST_FIXED 8
#define FIRST_SHARE 12
#define N_COUNTERS 16

typedef struct
{
  const char *name;
  const char *files; /* for fixture_new() */
  guint n_general[2];
  gboolean has_timer;
} Processor;

extern const Processor processors[N_PROFILES];

/* What the kernel makes of an event. */
typedef struct
{
  guint kind; /* of core */
  Quantity quantity;
  guint counters; /* those that can count it */
} Mapping;

/* Returns 0, or the errno of perf_event_open. */
int map_event (Profile profile, guint32 type, guint64 config, Mapping *mapping);
