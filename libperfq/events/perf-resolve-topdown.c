/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The first level of top-down analysis, by the formulas in Intel's and AMD's metric tables. Each
 * is multiplied out to a sum of counters, in slots. A result then means the same on any processor,
 * and can be added, stored and read on another machine like any count. */

#include "events/perf-sources-private.h"
#include "events/perf-sysfs-private.h"

#define MAX_COUNTERS 6

typedef struct
{
  guint64 config;
  gboolean never_zero;
  int weights[PERF_N_SLOTS_KINDS];
} Counter;

/* Fewer counters end with a config of 0. */
typedef Counter Formulas[MAX_COUNTERS + 1];

/* clang-format off */
/* The weights are in all slots, retiring, bad speculation, frontend and backend. */

/* Intel divides each share by the sum of the four, and calls what is left bad speculation. */
#define SHARES \
  { 0x8000, FALSE, { 1, 1, 0, 0, 0 } }, \
  { 0x8100, FALSE, { 1, 0, 1, 0, 0 } }, \
  { 0x8200, FALSE, { 1, 0, 0, 1, 0 } }, \
  { 0x8300, FALSE, { 1, 0, 0, 0, 1 } }

static const Formulas shares_alone = { SHARES };

static const Formulas sunny_cove = {
  SHARES,
  { 0x100d,    FALSE, { 0, 0,  1, -1, 0 } }, /* INT_MISC.UOP_DROPPING */
  { 0x104010d, FALSE, { 0, 0, -5,  0, 5 } }, /* INT_MISC.CLEARS_COUNT */
};

static const Formulas golden_cove = {
  SHARES,
  { 0x10ad, FALSE, { 0, 0, 1, -1, 0 } }, /* INT_MISC.UOP_DROPPING */
};

static const Formulas gracemont = {
  { 0x3c, TRUE, { 5, 0,  5, 0, 0 } }, /* CPU_CLK_UNHALTED.CORE */
  { 0xc2, TRUE, { 0, 1, -1, 0, 0 } }, /* TOPDOWN_RETIRING.ALL */
  { 0x71, TRUE, { 0, 0, -1, 1, 0 } }, /* TOPDOWN_FE_BOUND.ALL */
  { 0x74, TRUE, { 0, 0, -1, 0, 1 } }, /* TOPDOWN_BE_BOUND.ALL */
};

static const Formulas crestmont = {
  { 0x3c, TRUE,  { 6, 0, 0, 0, 0 } }, /* CPU_CLK_UNHALTED.CORE */
  { 0x72, TRUE,  { 0, 1, 0, 0, 0 } }, /* TOPDOWN_RETIRING.ALL_P */
  { 0x73, FALSE, { 0, 0, 1, 0, 0 } }, /* TOPDOWN_BAD_SPECULATION.ALL_P */
  { 0x71, TRUE,  { 0, 0, 0, 1, 0 } }, /* TOPDOWN_FE_BOUND.ALL_P */
  { 0x74, TRUE,  { 0, 0, 0, 0, 1 } }, /* TOPDOWN_BE_BOUND.ALL_P */
};

#define ZEN(width) { \
  { 0x76,        TRUE, { width, 0,  0, 0, 0 } }, /* ls_not_halted_cyc */ \
  { 0xc1,        TRUE, { 0,     1, -1, 0, 0 } }, /* ex_ret_ops */ \
  { 0x7aa,       TRUE, { 0,     0,  1, 0, 0 } }, /* de_src_op_disp.all */ \
  { 0x1000001a0, TRUE, { 0,     0,  0, 1, 0 } }, /* de_no_dispatch_per_slot.no_ops_from_frontend */ \
  { 0x100001ea0, TRUE, { 0,     0,  0, 0, 1 } }, /* de_no_dispatch_per_slot.backend_stalls */ \
}

static const Formulas zen4 = ZEN (6);
static const Formulas zen5 = ZEN (8);

/* The models of Intel's family 6. */
static const struct
{
  guint8 models[10];
  const Counter *large;
  const Counter *small;
} intel[] = {
  { { 0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 }, sunny_cove }, /* Ice, Tiger and Rocket Lake */
  { { 0x8f, 0xcf, 0xad, 0xae }, golden_cove },                  /* the Rapids */
  { { 0x97, 0x9a, 0xb7, 0xba, 0xbf }, golden_cove, gracemont }, /* Alder and Raptor Lake */
  { { 0xaa, 0xac, 0xb5 }, golden_cove, crestmont },             /* Meteor Lake, Arrow Lake U */
  { { 0xbe }, NULL, gracemont },                                /* Alder Lake N */
  { { 0xaf, 0xb6 }, NULL, crestmont },                          /* Sierra Forest, Grand Ridge */
};
/* clang-format on */

static const Counter *
find_for_intel (PerfPmu *core, PerfProcessor processor)
{
  GStrv events = perf_pmu_get_events (core);
  gboolean has_shares = perf_sysfs_match (events, "slots") != NULL &&
                        perf_sysfs_match (events, "topdown-retiring") != NULL;

  for (guint i = 0; i < G_N_ELEMENTS (intel) && processor.family == 6; i++)
    {
      if (processor.model == 0 ||
          memchr (intel[i].models, processor.model, sizeof intel[i].models) == NULL)
        continue;
      if (has_shares)
        return intel[i].large;
      /* A guest has one PMU for both kinds of core, and cannot know which it is on. */
      return intel[i].large == NULL || g_str_equal (core->name, "cpu_atom") ? intel[i].small : NULL;
    }
  return has_shares ? shares_alone : NULL;
}

/* Zen 3 shares a family with Zen 4, and Zen 6 with Zen 5. Each has blocks of 16 models. */
static const Counter *
find_for_amd (PerfProcessor processor)
{
  guint block = 1U << (processor.model >> 4 & 0xf);

  if (processor.family == 0x19 && !(block & (1 << 0 | 1 << 2 | 1 << 3 | 1 << 4 | 1 << 5)))
    return zen4;
  if (processor.family == 0x1a && (block & (1 << 0 | 1 << 1 | 1 << 2 | 1 << 4 | 1 << 6 | 1 << 7)))
    return zen5;
  return NULL;
}

void
perf_topdown_add_terms (PerfPmu *core, PerfEvent *resolved, PerfSlotsKind kind)
{
  PerfProcessor processor = perf_processor_get ();
  const Counter *counter = NULL;

  if (processor.vendor == PERF_VENDOR_INTEL)
    counter = find_for_intel (core, processor);
  else if (processor.vendor == PERF_VENDOR_AMD)
    counter = find_for_amd (processor);

  resolved->topdown = resolved->is_formula = TRUE;
  for (; counter != NULL && counter->config != 0; counter++)
    if (counter->weights[kind] != 0)
      perf_pmu_add_encodings (core, resolved,
                              (PerfEncoding){ .type = core->type,
                                              .config = counter->config,
                                              .pmu = core->type,
                                              .cpu = -1,
                                              .weight = counter->weights[kind],
                                              .never_zero = counter->never_zero });
}
