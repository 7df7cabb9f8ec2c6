/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Events of PMUs that other machines have. They are unsupported here rather
 * than unknown, so that one list serves a fleet. */

#include "events/perf-sources-private.h"
#include "events/perf-spelling-private.h"

typedef struct
{
  PerfEventKind kind;
  const char *pmus;   /* apart by spaces; a name may end in "*", or be followed by a box's number */
  const char *events; /* those that only some machines with such a PMU have */
} Family;

/* clang-format off */
static const Family families[] = {
  { PERF_EVENT_KIND_HARDWARE, "cpu cpu_core cpu_atom cpu_lowpower",
    "slots topdown-retiring topdown-bad-spec topdown-fe-bound topdown-be-bound topdown-heavy-ops "
    "topdown-br-mispredict topdown-fetch-lat topdown-mem-bound mem-loads mem-stores" },
  { PERF_EVENT_KIND_HARDWARE, "armv7_* armv8_* armv9_* apple_*", "" },
  { PERF_EVENT_KIND_PMU, "msr", "tsc aperf mperf pperf smi irperf ptsc" },
  { PERF_EVENT_KIND_MACHINE, "power power_core",
    "energy-pkg energy-cores energy-core energy-ram energy-gpu energy-psys" },
  { PERF_EVENT_KIND_MACHINE, "cstate_core cstate_module cstate_pkg",
    "c1-residency c2-residency c3-residency c6-residency c7-residency c8-residency c9-residency "
    "c10-residency" },
  { PERF_EVENT_KIND_MACHINE, "uncore_imc uncore_imc_free_running",
    "cas_count_read cas_count_write clockticks data_read data_reads data_write data_writes" },
  { PERF_EVENT_KIND_MACHINE,
    "uncore_arb uncore_cbox uncore_cha uncore_clock uncore_ha uncore_hbm uncore_iio "
    "uncore_iio_free_running uncore_irp uncore_m2m uncore_m2pcie uncore_m3upi uncore_mdf uncore_pcu "
    "uncore_qpi uncore_r2pcie uncore_r3qpi uncore_sbox uncore_ubox uncore_upi "
    "amd_df amd_iommu amd_l2 amd_l3 amd_umc "
    "arm_cmn arm_cspmu arm_dmc620_* arm_dsu hisi_* nvidia_* smmuv3_pmcg_*", "" },
};
/* clang-format on */

static gboolean
is_member (const char *pmu, const char *pattern)
{
  const char *rest;

  if (!g_str_has_prefix (pmu, pattern))
    return g_pattern_match_simple (pattern, pmu);
  rest = pmu + strlen (pattern);
  return *rest == '\0' ||
         (*rest == '_' && g_ascii_string_to_unsigned (rest + 1, 10, 0, G_MAXUINT, NULL, NULL));
}

static const Family *
find_family (const char *pmu)
{
  for (guint i = 0; i < G_N_ELEMENTS (families); i++)
    {
      g_auto (GStrv) patterns = g_strsplit (families[i].pmus, " ", -1);

      for (char **pattern = patterns; *pattern != NULL; pattern++)
        if (is_member (pmu, *pattern))
          return &families[i];
    }
  return NULL;
}

PerfEvent *
perf_resolve_absent (const char *pmu, const char *terms, gboolean has_pmu)
{
  g_autofree char *uncore = g_strconcat ("uncore_", pmu, NULL);
  const char *full_name = find_family (uncore) != NULL ? uncore : pmu;
  const Family *family = find_family (full_name);
  g_autofree char *name = g_strdup_printf ("%s/%s/", full_name, terms);
  PerfEvent *resolved;

  if (family == NULL || (has_pmu && !perf_spelling_has_word (family->events, terms)))
    return NULL;

  resolved = perf_event_new (family->kind, name, "", "An event that other machines have");
  resolved->unresolved = perf_cause_get (PERF_CAUSE_ABSENT_PMU);
  if (full_name == uncore)
    perf_event_add_alias (resolved, name + strlen ("uncore_"));
  return resolved;
}

void
perf_absent_suggest (PerfSuggestion *suggestion)
{
  for (guint i = 0; i < G_N_ELEMENTS (families); i++)
    {
      g_auto (GStrv) patterns = g_strsplit (families[i].pmus, " ", -1);

      for (char **pattern = patterns; *pattern != NULL; pattern++)
        if (strchr (*pattern, '*') == NULL)
          perf_suggestion_offer (suggestion, *pattern);
    }
}
