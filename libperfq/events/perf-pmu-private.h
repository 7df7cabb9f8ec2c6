/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "events/perf-event-private.h"

/* One folder of /sys/bus/event_source/devices. */
typedef struct
{
  char *name;   /* (owned) */
  char *family; /* (owned) the name, less the number of a machine-wide PMU's box */
  char *path;   /* (owned) */
  guint32 type;
  PerfEventKind kind; /* HARDWARE for a core PMU, MACHINE, or PMU */
  gboolean hybrid;    /* a core PMU that is not the only one */
  GArray *cpus;       /* (owned) (nullable) of guint: where a MACHINE PMU is opened */
  GStrv events;       /* (owned) (nullable) use perf_pmu_get_events() */
} PerfPmu;

/* The machine's PMUs, read when first needed and kept for one event list. */
typedef struct
{
  GPtrArray *all; /* (owned) (nullable) use perf_pmus_get() */
} PerfPmus;

GPtrArray *perf_pmus_get (PerfPmus *self);
void perf_pmus_clear (PerfPmus *self);

/* Gives @resolved the encoding once, or once for each CPU of a machine-wide PMU. */
void perf_pmu_add_encodings (PerfPmu *self, PerfEvent *resolved, PerfEncoding encoding);

/* The names in its events folder, without their .scale and .unit files. */
GStrv perf_pmu_get_events (PerfPmu *self);

/* What a list of terms means on one PMU. */
typedef struct
{
  PerfEncoding encoding;
  char *event; /* (owned) (nullable) the named event among the terms */
  char *label; /* (owned) (nullable) the value of name= */
} PerfTerms;

gboolean perf_terms_parse (PerfTerms *self, PerfPmu *pmu, const char *text, GError **error);
void perf_terms_clear (PerfTerms *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (PerfPmus, perf_pmus_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (PerfTerms, perf_terms_clear)
