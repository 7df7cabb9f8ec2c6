/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The catalogue's events and raw codes, which every kind of core is asked for. */

#include "events/perf-sources-private.h"
#include "events/perf-spelling-private.h"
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

static PerfEncoding
encode_generic (guint32 type, guint64 config, guint32 pmu)
{
  PerfEncoding encoding = { .type = type, .config = config, .pmu = pmu, .cpu = -1 };

  if (type == PERF_TYPE_HARDWARE)
    encoding.never_zero =
        config == PERF_COUNT_HW_CPU_CYCLES || config == PERF_COUNT_HW_REF_CPU_CYCLES ||
        config == PERF_COUNT_HW_INSTRUCTIONS || config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
  else if (type == PERF_TYPE_HW_CACHE)
    encoding.never_zero = config == PERF_COUNT_HW_CACHE_L1D; /* its reads */
  return encoding;
}

static void
add_on_core (PerfPmu *core, PerfEvent *resolved, guint32 type, guint64 config)
{
  PerfEncoding encoding = encode_generic (type, config, core->type);

  if (type == PERF_TYPE_TOPDOWN)
    {
      perf_topdown_add_terms (core, resolved, config);
      return;
    }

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
  const PerfEncoding plain = encode_generic (type, config, PERF_TYPE_RAW);
  GPtrArray *all = perf_pmus_get (pmus);

  for (guint i = 0; i < all->len; i++)
    if (((PerfPmu *) all->pdata[i])->kind == PERF_EVENT_KIND_HARDWARE)
      add_on_core (all->pdata[i], resolved, type, config);

  if (resolved->n_encodings > 0)
    return;
  /* sysfs may be hidden, so the kernel has the last word on whether there is a PMU. */
  if (type != PERF_TYPE_TOPDOWN)
    perf_event_add_encoding (resolved, &plain);
  else if (resolved->topdown)
    resolved->unresolved = perf_cause_get (PERF_CAUSE_NO_TOPDOWN);
  else
    resolved->unresolved = perf_cause_get (all->len > 0 ? PERF_CAUSE_NO_PMU : PERF_CAUSE_NO_SYSFS);
}

static gboolean
is_true_here (const PerfMeaning *meaning)
{
  PerfProcessor processor = perf_processor_get ();

  return meaning->vendor == processor.vendor && (processor.has_level_3 || !meaning->needs_level_3);
}

/* (nullable) */
static const PerfMeaning *
find_meaning (const PerfCatalogueEntry *entry)
{
  for (const PerfMeaning *meaning = perf_meanings; meaning->name != NULL; meaning++)
    if (g_str_equal (meaning->name, entry->name) && is_true_here (meaning))
      return meaning;
  return NULL;
}

static const char *
describe_entry (const PerfCatalogueEntry *entry, const PerfMeaning *meaning)
{
  return meaning != NULL && meaning->description != NULL ? meaning->description
                                                         : entry->description;
}

PerfEvent *
perf_resolve_entry (PerfPmus *pmus, const PerfCatalogueEntry *entry)
{
  const PerfMeaning *meaning = find_meaning (entry);
  PerfEvent *resolved =
      perf_event_new (entry->kind, entry->name, entry->unit, describe_entry (entry, meaning));
  PerfEncoding software = {
    .type = entry->type, .config = entry->config, .pmu = entry->type, .cpu = -1
  };

  g_strfreev (resolved->aliases);
  resolved->aliases = g_strsplit (entry->aliases, " ", -1);
  if (meaning != NULL)
    perf_event_add_aliases (resolved, meaning->aliases);
  resolved->field = entry->field;

  if (entry->kind == PERF_EVENT_KIND_HARDWARE)
    add_on_cores (pmus, resolved, entry->type, entry->config);
  else if (entry->kind == PERF_EVENT_KIND_SOFTWARE)
    perf_event_add_encoding (resolved, &software);
  return resolved;
}

/* On other processors the same generic event would be a wrong number under this name. */
PerfEvent *
perf_resolve_vendor_alias (PerfPmus *pmus, const char *name)
{
  g_autofree char *preset = g_ascii_strup (name, -1);
  gboolean is_known = FALSE;
  PerfEvent *resolved;

  for (const PerfMeaning *meaning = perf_meanings; meaning->name != NULL; meaning++)
    {
      if (!perf_spelling_has_word (meaning->aliases, name))
        continue;
      if (is_true_here (meaning))
        return perf_resolve_entry (pmus, perf_catalogue_find (meaning->name));
      is_known = TRUE;
    }
  if (!is_known)
    return NULL;

  resolved =
      perf_event_new (PERF_EVENT_KIND_HARDWARE, preset, "", "An event that other machines have");
  resolved->unresolved = perf_cause_get (PERF_CAUSE_OTHER_VENDOR);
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
  resolved = perf_event_new (entry->kind, name, "", describe_entry (entry, find_meaning (entry)));
  add_on_core (pmu, resolved, entry->type, entry->config);
  if (resolved->n_encodings == 0)
    resolved->unresolved = perf_cause_get (PERF_CAUSE_NO_TOPDOWN);
  return resolved;
}
