/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* PAPI counts nothing, not even software events, on a processor that its libpfm4
 * does not know. There, this passes the kernel's generic PMU off as the
 * processor's. Only PAPI's start-up sees it; the timed calls are as shipped. */

#include <dlfcn.h>
#include <glib.h>
#include <perfmon/pfmlib.h>

/* As many as PAPI may put in one set. */
#define N_COUNTERS 16

typedef pfm_err_t (*GetInfo) (pfm_pmu_t pmu, pfm_pmu_info_t *info);

static gboolean
knows_processor (GetInfo get_info)
{
  for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++)
    {
      pfm_pmu_info_t info = { .size = sizeof info };

      if (get_info (pmu, &info) == PFM_SUCCESS && info.is_present &&
          info.type == PFM_PMU_TYPE_CORE && pmu != PFM_PMU_INTEL_X86_ARCH)
        return TRUE;
    }
  return FALSE;
}

pfm_err_t
pfm_get_pmu_info (pfm_pmu_t pmu, pfm_pmu_info_t *output)
{
  GetInfo get_info = (GetInfo) dlsym (RTLD_NEXT, "pfm_get_pmu_info");
  pfm_err_t outcome = get_info (pmu, output);

  if (outcome == PFM_SUCCESS && pmu == PFM_PMU_PERF_EVENT && !knows_processor (get_info))
    {
      output->type = PFM_PMU_TYPE_CORE;
      output->num_cntrs = N_COUNTERS;
    }
  return outcome;
}
