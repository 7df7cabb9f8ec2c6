/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "events/perf-event-private.h"
#include "events/perf-processor-private.h"

/* The type of the events that perf-resolve-topdown.c has formulas for, and their configs. */
#define PERF_TYPE_TOPDOWN G_MAXUINT32

typedef enum
{
  PERF_SLOTS_ALL,
  PERF_SLOTS_RETIRING,
  PERF_SLOTS_BAD_SPECULATION,
  PERF_SLOTS_FRONTEND_BOUND,
  PERF_SLOTS_BACKEND_BOUND,
  PERF_N_SLOTS_KINDS
} PerfSlotsKind;

/* An event that has the same name on every machine. */
typedef struct
{
  const char *name;
  PerfEventKind kind;
  guint32 type;
  guint64 config;
  PerfField field;
  const char *unit;
  guint presets;       /* bit N: it is in perf_presets[N] */
  const char *aliases; /* separated by spaces */
  const char *description;
} PerfCatalogueEntry;

/* What the kernel makes of an entry on one vendor's processors. */
typedef struct
{
  const char *name;
  PerfVendor vendor;
  const char *aliases;     /* the PAPI presets that it equals only there */
  const char *description; /* (nullable) */
  gboolean needs_level_3;  /* the last level of older Atoms is the second */
} PerfMeaning;

/* These end with a NULL name. */
extern const PerfMeaning perf_meanings[];
extern const PerfCatalogueEntry perf_catalogue[];
extern const char *const perf_presets[];

/* These ignore letter case, and allocate nothing. */
const PerfCatalogueEntry *perf_catalogue_find (const char *spelling);
const PerfCatalogueEntry *perf_catalogue_find_encoding (guint32 type, guint64 config);
guint perf_catalogue_find_preset (const char *name); /* its bit, or 0 */
