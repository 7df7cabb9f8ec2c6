/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The catalogue's events and raw codes, which every kind of core is asked for. */

#include "events/perf-sources-private.h"
#include "events/perf-sysfs-private.h"

/* Before Linux 6.6, Arm's PMUs refuse a generic event that names one of them. */
static gboolean
encode_by_arm_name (PerfPmu *core, PerfEncoding *encoding)
{
  static const char *const names[PERF_COUNT_HW_MAX] = {
    [PERF_COUNT_HW_CPU_CYCLES] = "cpu_cycles",
    [PERF_COUNT_HW_INSTRUCTIONS] = "inst_retired",
    [PERF_COUNT_HW_CACHE_REFERENCES] = "l1d_cache",
    [PERF_COUNT_HW_CACHE_MISSES] = "l1d_cache_refill",
    [PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = "br_retired",
    [PERF_COUNT_HW_BRANCH_MISSES] = "br_mis_pred",
    [PERF_COUNT_HW_BUS_CYCLES] = "bus_cycles",
    [PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = "stall_frontend",
    [PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = "stall_backend",
  };
  const char *name = encoding->config < PERF_COUNT_HW_MAX ? names[encoding->config] : NULL;
  g_auto (PerfTerms) terms = { 0 };

  if (name == NULL || perf_sysfs_match (perf_pmu_get_events (core), name) == NULL ||
      !perf_terms_parse (&terms, core, name, NULL))
    return FALSE;
  encoding->type = core->type;
  encoding->config = terms.encoding.config;
  return TRUE;
}

static void
add_on_core (PerfPmu *core, PerfEvent *resolved, guint32 type, guint64 config)
{
  PerfEncoding encoding = { .type = type, .config = config, .pmu = core->type, .cpu = -1 };

  /* Older kernels refuse a PMU's type in a generic config, so it is given only
   * where there is a choice. */
  if (core->hybrid && type == PERF_TYPE_RAW)
    encoding.type = core->type;
  else if (core->hybrid && (type != PERF_TYPE_HARDWARE || !encode_by_arm_name (core, &encoding)))
    encoding.config |= (guint64) core->type << PERF_PMU_TYPE_SHIFT;
  perf_pmu_add_encodings (core, resolved, encoding);
}

static void
add_on_cores (PerfPmus *pmus, PerfEvent *resolved, guint32 type, guint64 config)
{
  const PerfEncoding plain = { .type = type, .config = config, .pmu = PERF_TYPE_RAW, .cpu = -1 };
  GPtrArray *all = perf_pmus_get (pmus);

  for (guint i = 0; i < all->len; i++)
    if (((PerfPmu *) all->pdata[i])->kind == PERF_EVENT_KIND_HARDWARE)
      add_on_core (all->pdata[i], resolved, type, config);

  /* sysfs may be hidden, so the kernel has the last word on whether there is a PMU. */
  if (resolved->n_encodings == 0)
    perf_event_add_encoding (resolved, &plain);
}

PerfEvent *
perf_resolve_entry (PerfPmus *pmus, const PerfCatalogueEntry *entry)
{
  PerfEvent *resolved = perf_event_new (entry->kind, entry->name, entry->unit, entry->description);
  PerfEncoding software = {
    .type = entry->type, .config = entry->config, .pmu = entry->type, .cpu = -1
  };

  g_strfreev (resolved->aliases);
  resolved->aliases = g_strsplit (entry->aliases, " ", -1);
  resolved->field = entry->field;

  if (entry->kind == PERF_EVENT_KIND_HARDWARE)
    add_on_cores (pmus, resolved, entry->type, entry->config);
  else if (entry->kind == PERF_EVENT_KIND_SOFTWARE)
    perf_event_add_encoding (resolved, &software);
  return resolved;
}

PerfEvent *
perf_resolve_raw (PerfPmus *pmus, guint64 config)
{
  g_autofree char *name = g_strdup_printf ("r%" G_GINT64_MODIFIER "x", config);
  PerfEvent *resolved =
      perf_event_new (PERF_EVENT_KIND_HARDWARE, name, "", "A raw event of the core PMU");

  add_on_cores (pmus, resolved, PERF_TYPE_RAW, config);
  return resolved;
}

/* "cpu_atom/cycles/": a generic event on one kind of core. */
PerfEvent *
perf_resolve_on_core (PerfPmu *pmu, const char *text)
{
  const PerfCatalogueEntry *entry = perf_catalogue_find (text);
  g_autofree char *name = NULL;
  PerfEvent *resolved;

  if (entry == NULL || entry->kind != PERF_EVENT_KIND_HARDWARE || pmu->kind != entry->kind ||
      perf_sysfs_match (perf_pmu_get_events (pmu), text) != NULL)
    return NULL;

  /* Keep the spelling: the usual one may be a sysfs event with another encoding. */
  name = g_strdup_printf ("%s/%s/", pmu->name,
                          g_ascii_strcasecmp (text, entry->name) == 0 ? entry->name : text);
  resolved = perf_event_new (entry->kind, name, "", entry->description);
  add_on_core (pmu, resolved, entry->type, entry->config);
  return resolved;
}
