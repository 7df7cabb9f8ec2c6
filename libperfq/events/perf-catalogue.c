/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "events/perf-catalogue-private.h"

#include "events/perf-spelling-private.h"

#include <linux/perf_event.h>

const char *const perf_presets[] = {
  "default", "all",    "software", "cache",      "branch",  "tlb",
  "io",      "rusage", "sqlite",   "postgresql", "topdown", NULL,
};

enum
{
  DEFAULT = 1 << 0,
  ALL = 1 << 1,
  SOFTWARE = 1 << 2,
  CACHE = 1 << 3,
  BRANCH = 1 << 4,
  TLB = 1 << 5,
  IO = 1 << 6,
  RUSAGE = 1 << 7,
  SQLITE = 1 << 8,
  POSTGRESQL = 1 << 9,
  TOPDOWN = 1 << 10,
};

/* clang-format off */
#define SW(config, stand_in, unit) \
  PERF_EVENT_KIND_SOFTWARE, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config, PERF_FIELD_##stand_in, unit
#define HW(config) \
  PERF_EVENT_KIND_HARDWARE, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config, PERF_FIELD_NONE, ""
#define HC(cache, operation, result) \
  PERF_EVENT_KIND_HARDWARE, PERF_TYPE_HW_CACHE, \
  PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
  PERF_COUNT_HW_CACHE_RESULT_##result << 16, PERF_FIELD_NONE, ""
#define TD(kind) PERF_EVENT_KIND_HARDWARE, PERF_TYPE_TOPDOWN, PERF_SLOTS_##kind, PERF_FIELD_NONE, ""
#define RU(field, unit) PERF_EVENT_KIND_RUSAGE, 0, 0, PERF_FIELD_##field, unit
#define PROC(field, unit) PERF_EVENT_KIND_PROCFS, 0, 0, PERF_FIELD_##field, unit
#define OWN(kind, unit) PERF_EVENT_KIND_##kind, 0, 0, PERF_FIELD_NONE, unit

/* One line an event: name, source, presets, aliases, description. A preset
 * lists its events in this order. Aliases that start with "Perf" are
 * ClickHouse's names, those with "PAPI_" are PAPI's, and the rest with an
 * underscore are Intel's and AMD's. */
const PerfCatalogueEntry perf_catalogue[] = {
  { "task-clock", SW (TASK_CLOCK, CPU_TIME, "ns"), DEFAULT | ALL | SOFTWARE, "PerfTaskClock", "Time spent running on a CPU" },
  { "cpu-clock", SW (CPU_CLOCK, CPU_TIME, "ns"), ALL | SOFTWARE, "PerfCPUClock", "Time spent running, by the CPU's own timer" },
  { "page-faults", SW (PAGE_FAULTS, FAULTS, ""), DEFAULT | ALL | SOFTWARE, "faults", "Page faults of every kind" },
  { "minor-faults", SW (PAGE_FAULTS_MIN, MINOR_FAULTS, ""), ALL | SOFTWARE, "", "Page faults served from memory" },
  { "major-faults", SW (PAGE_FAULTS_MAJ, MAJOR_FAULTS, ""), ALL | SOFTWARE, "", "Page faults that waited for storage" },
  { "context-switches", SW (CONTEXT_SWITCHES, SWITCHES, ""), DEFAULT | ALL | SOFTWARE, "cs PerfContextSwitches", "Times the thread left its CPU" },
  { "cpu-migrations", SW (CPU_MIGRATIONS, NONE, ""), ALL | SOFTWARE, "migrations PerfCPUMigrations", "Moves from one CPU to another" },
  { "cgroup-switches", SW (CGROUP_SWITCHES, NONE, ""), SOFTWARE, "", "Context switches to a task of another cgroup" },
  { "alignment-faults", SW (ALIGNMENT_FAULTS, NONE, ""), ALL | SOFTWARE, "PerfAlignmentFaults", "Unaligned accesses that the kernel fixed up" },
  { "emulation-faults", SW (EMULATION_FAULTS, NONE, ""), ALL | SOFTWARE, "PerfEmulationFaults", "Instructions that the kernel emulated" },

  { "cycles", HW (CPU_CYCLES), DEFAULT | ALL, "cpu-cycles PerfCPUCycles PAPI_TOT_CYC cpu_clk_unhalted.thread cpu_clk_unhalted:thread cpu_clk_unhalted.core cpu_clk_unhalted:core ls_not_halted_cyc", "Processor cycles, at the frequency of the moment" },
  { "instructions", HW (INSTRUCTIONS), DEFAULT | ALL, "PerfInstructions PAPI_TOT_INS inst_retired.any inst_retired:any ex_ret_instr", "Instructions retired" },
  { "cache-references", HW (CACHE_REFERENCES), ALL | CACHE, "PerfCacheReferences", "Cache accesses, usually of the last level" },
  { "cache-misses", HW (CACHE_MISSES), DEFAULT | ALL | CACHE, "PerfCacheMisses", "Cache misses, usually of the last level" },
  { "branch-instructions", HW (BRANCH_INSTRUCTIONS), ALL | BRANCH, "branches PerfBranchInstructions PAPI_BR_INS ex_ret_brn", "Branch instructions retired" },
  { "branch-misses", HW (BRANCH_MISSES), DEFAULT | ALL | BRANCH, "PerfBranchMisses PAPI_BR_MSP ex_ret_brn_misp", "Mispredicted branches" },
  { "bus-cycles", HW (BUS_CYCLES), ALL, "PerfBusCycles", "Cycles of the bus clock" },
  { "stalled-cycles-frontend", HW (STALLED_CYCLES_FRONTEND), ALL, "idle-cycles-frontend PerfStalledCyclesFrontend", "Cycles stalled on fetching and decoding" },
  { "stalled-cycles-backend", HW (STALLED_CYCLES_BACKEND), ALL, "idle-cycles-backend PerfStalledCyclesBackend", "Cycles stalled on executing and retiring" },
  { "ref-cycles", HW (REF_CPU_CYCLES), ALL, "PerfRefCPUCycles PAPI_REF_CYC cpu_clk_unhalted.ref_tsc cpu_clk_unhalted:ref_tsc cpu_clk_unhalted.ref cpu_clk_unhalted:ref", "Cycles at a constant reference frequency" },

  { "L1-dcache-loads", HC (L1D, READ, ACCESS), CACHE, "PAPI_L1_DCR", "Reads of the level 1 data cache" },
  { "L1-dcache-load-misses", HC (L1D, READ, MISS), CACHE, "PAPI_L1_DCM PAPI_L1_LDM", "Reads that missed the level 1 data cache" },
  { "L1-dcache-stores", HC (L1D, WRITE, ACCESS), 0, "PAPI_L1_DCW", "Writes to the level 1 data cache" },
  { "L1-dcache-store-misses", HC (L1D, WRITE, MISS), 0, "PAPI_L1_STM", "Writes that missed the level 1 data cache" },
  { "L1-dcache-prefetches", HC (L1D, PREFETCH, ACCESS), 0, "", "Prefetches into the level 1 data cache" },
  { "L1-dcache-prefetch-misses", HC (L1D, PREFETCH, MISS), 0, "", "Prefetches that missed the level 1 data cache" },
  { "L1-icache-loads", HC (L1I, READ, ACCESS), 0, "PAPI_L1_ICR PAPI_L1_ICA", "Reads of the level 1 instruction cache" },
  { "L1-icache-load-misses", HC (L1I, READ, MISS), CACHE, "PAPI_L1_ICM", "Reads that missed the level 1 instruction cache" },
  { "L1-icache-prefetches", HC (L1I, PREFETCH, ACCESS), 0, "", "Prefetches into the level 1 instruction cache" },
  { "L1-icache-prefetch-misses", HC (L1I, PREFETCH, MISS), 0, "", "Prefetches that missed the level 1 instruction cache" },
  { "LLC-loads", HC (LL, READ, ACCESS), CACHE, "", "Reads of the last-level cache" },
  { "LLC-load-misses", HC (LL, READ, MISS), CACHE, "", "Reads that missed the last-level cache" },
  { "LLC-stores", HC (LL, WRITE, ACCESS), 0, "", "Writes to the last-level cache" },
  { "LLC-store-misses", HC (LL, WRITE, MISS), 0, "", "Writes that missed the last-level cache" },
  { "LLC-prefetches", HC (LL, PREFETCH, ACCESS), 0, "", "Prefetches into the last-level cache" },
  { "LLC-prefetch-misses", HC (LL, PREFETCH, MISS), 0, "", "Prefetches that missed the last-level cache" },
  { "dTLB-loads", HC (DTLB, READ, ACCESS), ALL | TLB, "PerfDataTLBReferences", "Data TLB look-ups for reads" },
  { "dTLB-load-misses", HC (DTLB, READ, MISS), ALL | TLB, "PerfDataTLBMisses", "Reads that missed the data TLB" },
  { "dTLB-stores", HC (DTLB, WRITE, ACCESS), 0, "", "Data TLB look-ups for writes" },
  { "dTLB-store-misses", HC (DTLB, WRITE, MISS), 0, "", "Writes that missed the data TLB" },
  { "dTLB-prefetches", HC (DTLB, PREFETCH, ACCESS), 0, "", "Data TLB look-ups for prefetches" },
  { "dTLB-prefetch-misses", HC (DTLB, PREFETCH, MISS), 0, "", "Prefetches that missed the data TLB" },
  { "iTLB-loads", HC (ITLB, READ, ACCESS), ALL | TLB, "PerfInstructionTLBReferences", "Instruction TLB look-ups" },
  { "iTLB-load-misses", HC (ITLB, READ, MISS), ALL | TLB, "PerfInstructionTLBMisses PAPI_TLB_IM", "Fetches that missed the instruction TLB" },
  { "branch-loads", HC (BPU, READ, ACCESS), 0, "", "Look-ups in the branch predictor" },
  { "branch-load-misses", HC (BPU, READ, MISS), 0, "", "Look-ups that the branch predictor got wrong" },
  { "node-loads", HC (NODE, READ, ACCESS), ALL, "PerfLocalMemoryReferences", "Reads of the local NUMA node's memory" },
  { "node-load-misses", HC (NODE, READ, MISS), ALL, "PerfLocalMemoryMisses", "Reads served by another NUMA node" },
  { "node-stores", HC (NODE, WRITE, ACCESS), 0, "", "Writes to the local NUMA node's memory" },
  { "node-store-misses", HC (NODE, WRITE, MISS), 0, "", "Writes served by another NUMA node" },
  { "node-prefetches", HC (NODE, PREFETCH, ACCESS), 0, "", "Prefetches from the local NUMA node's memory" },
  { "node-prefetch-misses", HC (NODE, PREFETCH, MISS), 0, "", "Prefetches served by another NUMA node" },

  { "pipeline-slots", TD (ALL), TOPDOWN, "", "Chances to start an operation: cycles times the core's width" },
  { "retiring-slots", TD (RETIRING), TOPDOWN, "", "Slots whose operation retired" },
  { "bad-speculation-slots", TD (BAD_SPECULATION), TOPDOWN, "", "Slots lost to work that was thrown away" },
  { "frontend-bound-slots", TD (FRONTEND_BOUND), TOPDOWN, "", "Slots left empty by fetching and decoding" },
  { "backend-bound-slots", TD (BACKEND_BOUND), TOPDOWN, "", "Slots left empty by waiting for data or execution units" },

  { "user-time", RU (USER_TIME, "ns"), ALL | RUSAGE, "user_time", "CPU time in user mode" },
  { "system-time", RU (SYSTEM_TIME, "ns"), ALL | RUSAGE, "system_time", "CPU time in kernel mode" },
  { "voluntary-switches", RU (VOLUNTARY_SWITCHES, ""), ALL | RUSAGE, "", "Times the thread gave up its CPU to wait" },
  { "involuntary-switches", RU (INVOLUNTARY_SWITCHES, ""), ALL | RUSAGE, "", "Times the thread was preempted" },
  { "block-reads", RU (BLOCK_READS, ""), ALL | RUSAGE | IO, "", "512-byte blocks read from storage" },
  { "block-writes", RU (BLOCK_WRITES, ""), ALL | RUSAGE | IO, "", "512-byte blocks written, or made dirty" },

  { "read-bytes", PROC (READ_BYTES, "bytes"), ALL | IO, "", "Bytes read from storage" },
  { "write-bytes", PROC (WRITE_BYTES, "bytes"), ALL | IO, "", "Bytes written to storage, or made dirty" },
  { "read-chars", PROC (READ_CHARS, "bytes"), ALL | IO, "", "Bytes returned by read calls, cached or not" },
  { "write-chars", PROC (WRITE_CHARS, "bytes"), ALL | IO, "", "Bytes taken by write calls" },
  { "run-delay", PROC (RUN_DELAY, "ns"), ALL, "", "Time spent ready to run but waiting for a CPU" },
  { "blocked-time", PROC (BLOCKED_TIME, "ns"), 0, "", "Time spent neither running nor waiting for a CPU" },

  { "duration-time", OWN (TOOL, "ns"), 0, "duration_time", "Wall time from the query's start to its end" },

  { "app-rows", OWN (APP, ""), SQLITE | POSTGRESQL, "", "Rows that the statement returned or changed" },
  { "app-vm-steps", OWN (APP, ""), SQLITE, "", "Steps of SQLite's virtual machine" },
  { "app-fullscan-steps", OWN (APP, ""), SQLITE, "", "Steps of full table scans, which an index might spare" },
  { "app-sorts", OWN (APP, ""), SQLITE, "", "Sorts, which an index might spare" },
  { "app-autoindexes", OWN (APP, ""), SQLITE, "", "Rows put into indexes that were built for one statement" },
  { "app-shared-blocks-hit", OWN (APP, ""), POSTGRESQL, "", "Blocks found in PostgreSQL's shared buffers" },
  { "app-shared-blocks-read", OWN (APP, ""), POSTGRESQL, "", "Blocks read into PostgreSQL's shared buffers" },
  { "app-temp-blocks-written", OWN (APP, ""), POSTGRESQL, "", "Blocks written to temporary files" },
  { "app-wal-bytes", OWN (APP, "bytes"), POSTGRESQL, "", "Bytes of write-ahead log made" },

  { NULL },
};

/* From the kernel's tables for Skylake and later, for Zen, and for Arm's PMUv3. */
const PerfMeaning perf_meanings[] = {
  { "cache-references", PERF_VENDOR_INTEL, "PAPI_L3_TCA PAPI_L2_TCM", "Accesses to the last-level cache", .needs_level_3 = TRUE },
  { "cache-references", PERF_VENDOR_AMD, "", "Requests to the level 2 cache" },
  { "cache-references", PERF_VENDOR_ARM, "PAPI_L1_DCA", "Accesses to the level 1 data cache" },
  { "cache-misses", PERF_VENDOR_INTEL, "PAPI_L3_TCM", "Misses of the last-level cache", .needs_level_3 = TRUE },
  { "cache-misses", PERF_VENDOR_AMD, "PAPI_L2_TCM", "Misses of the level 2 cache" },
  { "cache-misses", PERF_VENDOR_ARM, "", "Refills of the level 1 data cache" },
  { "L1-dcache-loads", PERF_VENDOR_INTEL, "PAPI_LD_INS" },
  { "L1-dcache-loads", PERF_VENDOR_AMD, "PAPI_L1_DCA", "Accesses to the level 1 data cache, writes too" },
  { "L1-dcache-stores", PERF_VENDOR_INTEL, "PAPI_SR_INS" },
  { "stalled-cycles-backend", PERF_VENDOR_ARM, "PAPI_RES_STL" },
  { "LLC-loads", PERF_VENDOR_INTEL, "PAPI_L3_DCR", .needs_level_3 = TRUE },
  { "LLC-load-misses", PERF_VENDOR_INTEL, "PAPI_L3_LDM", .needs_level_3 = TRUE },
  { "LLC-stores", PERF_VENDOR_INTEL, "PAPI_L3_DCW PAPI_L3_TCW", .needs_level_3 = TRUE },
  { "dTLB-loads", PERF_VENDOR_AMD, "", "Misses of the first-level data TLB, not all look-ups" },
  { "dTLB-load-misses", PERF_VENDOR_AMD, "", "Misses of both levels of the data TLB" },
  { "iTLB-loads", PERF_VENDOR_INTEL, "", "Instruction TLB misses that hit the second level, not all look-ups" },
  { "iTLB-loads", PERF_VENDOR_AMD, "", "Instruction TLB misses that hit the second level, not all look-ups" },
  { NULL },
};
/* clang-format on */

const PerfCatalogueEntry *
perf_catalogue_find (const char *spelling)
{
  guint64 config;

  for (const PerfCatalogueEntry *entry = perf_catalogue; entry->name != NULL; entry++)
    if (g_ascii_strcasecmp (entry->name, spelling) == 0 ||
        perf_spelling_has_word (entry->aliases, spelling))
      return entry;

  /* perf reads a bare "branch" as a cache event; here it is a preset. */
  if (perf_spelling_parse_cache (spelling, &config) && perf_catalogue_find_preset (spelling) == 0)
    return perf_catalogue_find_encoding (PERF_TYPE_HW_CACHE, config);
  return NULL;
}

const PerfCatalogueEntry *
perf_catalogue_find_encoding (guint32 type, guint64 config)
{
  for (const PerfCatalogueEntry *entry = perf_catalogue; entry->name != NULL; entry++)
    if (perf_event_kind_is_perf (entry->kind) && entry->type == type && entry->config == config)
      return entry;
  return NULL;
}

guint
perf_catalogue_find_preset (const char *name)
{
  for (guint i = 0; perf_presets[i] != NULL; i++)
    if (g_ascii_strcasecmp (perf_presets[i], name) == 0)
      return 1U << i;
  return 0;
}
