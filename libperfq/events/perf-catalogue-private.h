/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "events/perf-event-private.h"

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

/* Both end with a NULL name. */
extern const PerfCatalogueEntry perf_catalogue[];
extern const char *const perf_presets[];

/* These ignore letter case, and allocate nothing. */
const PerfCatalogueEntry *perf_catalogue_find (const char *spelling);
const PerfCatalogueEntry *perf_catalogue_find_encoding (guint32 type, guint64 config);
guint perf_catalogue_find_preset (const char *name); /* its bit, or 0 */
