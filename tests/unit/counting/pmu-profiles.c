/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pmu-profiles.h"

#include "fixture.h"
#include <errno.h>
#include <linux/perf_event.h>

#define ATOM_TYPE 10

/* clang-format off */
#define CPU(id) FIXTURE_PROCESSOR ("x86," id)
#define CORE(name, type) \
  name "/type: " type "\n" \
  name "/format/event: config:0-7\n" \
  name "/format/umask: config:8-15\n" \
  name "/events/instructions: event=0xc0\n"
#define SHARES(name) \
  name "/events/slots: event=0x00,umask=0x4\n" \
  name "/events/topdown-retiring: event=0x00,umask=0x80\n" \
  name "/events/topdown-be-bound: event=0x00,umask=0x83\n"

const Processor processors[N_PROFILES] = {
  [SKYLAKE_SERVER] = { "skylake-server", CPU ("ven0000fam0006mod0055") CORE ("cpu", "4"), { 4 }, TRUE },
  [ICE_LAKE] = { "ice-lake", CPU ("ven0000fam0006mod006A") CORE ("cpu", "4") SHARES ("cpu"), { 8 }, TRUE },
  [ALDER_LAKE] = { "alder-lake", CPU ("ven0000fam0006mod0097") CORE ("cpu_core", "4") SHARES ("cpu_core")
                   CORE ("cpu_atom", "10") "cpu_core/cpus: 0-15\ncpu_atom/cpus: 16-23\n", { 8, 6 }, TRUE },
  [ZEN_4] = { "zen-4", CPU ("ven0002fam0019mod0011") CORE ("cpu", "4"), { 6 }, TRUE },
  [KVM_GUEST] = { "kvm-guest", CPU ("ven0000fam0006mod0055") CORE ("cpu", "4"), { 4 }, FALSE },
};

/* The cores: the profiles, and then Alder Lake's small one. */
enum
{
  SKL = 1 << SKYLAKE_SERVER | 1 << KVM_GUEST,
  ICL = 1 << ICE_LAKE,
  GLC = 1 << ALDER_LAKE,
  ZEN = 1 << ZEN_4,
  GRT = 1 << N_PROFILES,
  INTEL = SKL | ICL | GLC | GRT,
  EVERY = INTEL | ZEN,
};

#define ANY 0xff
#define LOW 0x0f /* the events of loads */
#define FIXED(n) (1 << (FIRST_FIXED + (n)))
#define SHARE(n) (1 << (FIRST_SHARE + (n)))
#define HW(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define CACHE(id, miss) PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##id | (miss) << 16
#define RAW(config) PERF_TYPE_RAW, config

/* The generic events come first, in the order of their quantities. */
static const struct
{
  guint32 type;
  guint64 config;
  guint cores;
  Quantity quantity;
  guint counters;
  const char *name;
} events[] = {
  { HW (CPU_CYCLES), EVERY, CYCLES, ANY | FIXED (1), "cycles" },
  { HW (INSTRUCTIONS), EVERY, INSTRUCTIONS, ANY | FIXED (0), "instructions" },
  { HW (REF_CPU_CYCLES), INTEL, REF_CYCLES, FIXED (2), "ref-cycles" },
  { HW (BRANCH_INSTRUCTIONS), EVERY, BRANCHES, ANY, "branch-instructions" },
  { HW (BRANCH_MISSES), EVERY, BRANCH_MISSES, ANY, "branch-misses" },
  { HW (CACHE_REFERENCES), EVERY, CACHE_REFERENCES, ANY, "cache-references" },
  { HW (CACHE_MISSES), EVERY, CACHE_MISSES, ANY, "cache-misses" },
  { CACHE (L1D, 0), EVERY, L1_LOADS, LOW, "L1-dcache-loads" },
  { CACHE (L1D, 1), EVERY & ~GRT, L1_MISSES, LOW, "L1-dcache-load-misses" },
  { CACHE (LL, 0), INTEL, LLC_LOADS, LOW, "LLC-loads" },
  { CACHE (LL, 1), INTEL, LLC_MISSES, LOW, "LLC-load-misses" },
  { CACHE (DTLB, 0), EVERY, DTLB_LOADS, LOW, "dTLB-loads" },
  { CACHE (DTLB, 1), EVERY, DTLB_MISSES, LOW, "dTLB-load-misses" },
  { CACHE (ITLB, 0), SKL | ZEN, ITLB_LOADS, LOW, "iTLB-loads" },
  { CACHE (ITLB, 1), EVERY, ITLB_MISSES, LOW, "iTLB-load-misses" },
  { RAW (0xc0), EVERY, INSTRUCTIONS, ANY | FIXED (0) },
  { RAW (0x400), ICL | GLC, SLOTS, FIXED (3) },
  { RAW (0x8000), ICL | GLC, RETIRING, SHARE (0) },
  { RAW (0x8100), ICL | GLC, BAD_SPECULATION, SHARE (1) },
  { RAW (0x8200), ICL | GLC, FRONTEND, SHARE (2) },
  { RAW (0x8300), ICL | GLC, BACKEND, SHARE (3) },
  { RAW (0x100d), ICL, DROPPED, ANY },
  { RAW (0x104010d), ICL, CLEARS, ANY },
  { RAW (0x10ad), GLC, DROPPED, ANY },
  { RAW (0x3c), GRT, RAW_CYCLES, ANY | FIXED (1) },
  { RAW (0xc2), GRT, RETIRING, ANY },
  { RAW (0x71), GRT, FRONTEND, ANY },
  { RAW (0x74), GRT, BACKEND, ANY },
  { RAW (0x76), ZEN, RAW_CYCLES, ANY },
  { RAW (0xc1), ZEN, RETIRING, ANY },
  { RAW (0x7aa), ZEN, DISPATCHED, ANY },
  { RAW (0x1000001a0), ZEN, FRONTEND, ANY },
  { RAW (0x100001ea0), ZEN, BACKEND, ANY },
};
/* clang-format on */

const char *
model_get_name (Quantity quantity)
{
  return events[quantity].name;
}

int
map_event (Profile profile, guint32 type, guint64 config, Mapping *mapping)
{
  gboolean is_generic = type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
  guint kind = (is_generic ? config >> PERF_PMU_TYPE_SHIFT : type) == ATOM_TYPE;
  guint general = (1U << processors[profile].n_general[kind]) - 1;

  if (is_generic)
    config &= PERF_HW_EVENT_MASK;
  else if (kind == 1)
    type = PERF_TYPE_RAW;

  for (guint i = 0; i < G_N_ELEMENTS (events); i++)
    {
      if (events[i].type != type || events[i].config != config ||
          !(events[i].cores & (kind == 1 ? GRT : 1U << profile)))
        continue;
      /* They need the off-core response registers. */
      if (profile == KVM_GUEST &&
          (events[i].quantity == LLC_LOADS || events[i].quantity == LLC_MISSES))
        return ENXIO;
      *mapping = (Mapping){ kind, events[i].quantity, events[i].counters & (general | ~ANY) };
      if (profile == ZEN_4)
        mapping->counters = general;
      return 0;
    }
  return type == PERF_TYPE_HW_CACHE ? EINVAL : ENOENT;
}

typedef struct
{
  Profile profile;
  void (*test) (Profile profile);
} Case;

static void
run_case (gconstpointer data)
{
  const Case *self = data;

  model_start (self->profile);
  self->test (self->profile);
  model_stop ();
}

void
add_model_test (const char *path, guint profiles, void (*test) (Profile profile))
{
  static Case cases[128];
  static guint n_cases;

  for (Profile profile = 0; profile < N_PROFILES; profile++)
    {
      g_autofree char *full_path = g_strconcat (path, "/", processors[profile].name, NULL);

      if (!(profiles & ONLY (profile)))
        continue;
      g_assert_cmpuint (n_cases, <, G_N_ELEMENTS (cases));
      cases[n_cases] = (Case){ profile, test };
      g_test_add_data_func (full_path, &cases[n_cases++], run_case);
    }
}
