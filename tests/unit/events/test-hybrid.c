/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A hybrid processor, played by the real kernel: each core PMU's events become
 * page faults that count on one CPU only. Those can be 0, so they cannot play cycles. */

#include "count.h"
#include "counting/perf-kernel-private.h"
#include "fixture.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

enum
{
  CORE,
  ATOM,
};

static PerfKernel real_kernel;
static int cpus[2] = { -1, -1 };

static int
open_on_one_cpu (struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
  struct perf_event_attr faults = *attr;
  gboolean atom = attr->config >> PERF_PMU_TYPE_SHIFT == 10;
  guint32 event = (guint32) attr->config;

  if (attr->type == PERF_TYPE_SOFTWARE)
    return real_kernel.event_open (attr, pid, cpu, group_fd);
  if (attr->type != PERF_TYPE_HARDWARE || (atom && event == PERF_COUNT_HW_STALLED_CYCLES_BACKEND))
    {
      errno = attr->type == PERF_TYPE_HW_CACHE ? EINVAL : ENOENT;
      return -1;
    }

  faults.type = PERF_TYPE_SOFTWARE;
  faults.config = PERF_COUNT_SW_PAGE_FAULTS;
  return real_kernel.event_open (&faults, pid, cpus[atom ? ATOM : CORE], group_fd);
}

static void
move_to (guint kind)
{
  cpu_set_t set;

  CPU_ZERO (&set);
  CPU_SET (cpus[kind], &set);
  g_assert_no_errno (sched_setaffinity (0, sizeof set, &set));
}

/* NULL after skipping the test. */
static PerfEventsCounters *
start_on (guint kind, const char *list)
{
  if (cpus[ATOM] < 0)
    g_test_skip ("This needs two CPUs");
  if (cpus[ATOM] < 0 || !need_events ("bus-cycles"))
    return NULL;
  move_to (kind);
  return start (list);
}

/* A query that touches @n_first pages on one kind of core, then @n_second on the other. */
static PerfResult *
measure (PerfEventsCounters *counters, guint first, gsize n_first, gsize n_second)
{
  const gsize page = getpagesize ();
  const gsize size = (n_first + n_second) * page;
  volatile char *pages =
      mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  g_autoptr (PerfQuery) query = NULL;

  madvise ((void *) pages, size, MADV_NOHUGEPAGE);
  move_to (first);
  query = perf_query_begin (counters, "touch");
  for (gsize i = 0; i < n_first + n_second; i++)
    {
      if (i == n_first)
        move_to (!first);
      pages[i * page] = 1;
    }
  perf_query_end (query);
  munmap ((void *) pages, size);
  return perf_result_ref (perf_query_get_result (query));
}

static void
expect_faults (guint64 count, guint64 expected)
{
#ifdef PERFQ_SANITIZED
  g_assert_cmpuint (count, >=, expected);
  g_assert_cmpuint (count, <, expected * 3 / 2);
#else
  g_assert_cmpuint (count, ==, expected);
#endif
}

/* Scaling each part to the whole time would read about twice as much. */
static void
test_parts_are_added (void)
{
  static const char *const events[] = { "bus-cycles", "stalled-cycles-frontend", "cache-references",
                                        "cache-misses" };

  for (guint opened_on = CORE; opened_on <= ATOM; opened_on++)
    {
      g_autoptr (Counters) counters = start_on (
          opened_on, "page-faults,bus-cycles,idle-cycles-frontend,cache-references,cache-misses");

      for (guint round = 0; counters != NULL && round < 8; round++)
        {
          gsize n_second = round & 2 ? 300 : 0;
          g_autoptr (PerfResult) result = measure (counters, round & 1, 100, n_second);

          for (guint i = 0; i < G_N_ELEMENTS (events); i++)
            {
              expect_faults (get_count (result, events[i]), 100 + n_second);
              g_assert_cmpint (get_status (result, events[i]), ==, PERF_EVENT_STATUS_COUNTED);
            }
        }
    }
}

static void
test_one_kind_of_core (void)
{
  g_autoptr (Counters) counters =
      start_on (CORE, "cpu_core/bus-cycles/,cpu_atom/bus-cycles/,stalled-cycles-backend");
  g_autoptr (PerfResult) stays = NULL;
  g_autoptr (PerfResult) moves = NULL;
  g_autoptr (PerfEventValue) value = NULL;
  guint64 raw;

  if (counters == NULL)
    return;
  stays = measure (counters, ATOM, 100, 0);
  expect_faults (get_count (stays, "cpu_atom/bus-cycles/"), 100);
  g_assert_cmpint (get_status (stays, "cpu_core/bus-cycles/"), ==, PERF_EVENT_STATUS_NOT_COUNTED);
  g_assert_cmpint (get_status (stays, "stalled-cycles-backend"), ==, PERF_EVENT_STATUS_NOT_COUNTED);

  moves = measure (counters, ATOM, 100, 300);
  value = perf_result_dup_event_value (moves, "stalled-cycles-backend");
  g_assert_cmpint (perf_event_value_get_status (value), ==, PERF_EVENT_STATUS_SCALED);
  g_assert_true (perf_event_value_get_raw_count (value, &raw));
  expect_faults (raw, 300);
  g_assert_cmpfloat_with_epsilon ((double) get_count (moves, "stalled-cycles-backend"),
                                  (double) raw / perf_event_value_get_coverage (value), 1);
}

static void
test_metrics (void)
{
  g_autoptr (Counters) counters = start_on (CORE, "task-clock,cache,tlb");
  g_autoptr (PerfResult) result = NULL;
  double value;

  if (counters == NULL)
    return;
  result = measure (counters, CORE, 1000, 3000);
  g_assert_true (perf_result_get_metric (result, "cache-miss-rate", &value));
  g_assert_cmpfloat_with_epsilon (value, 100, 1);
  g_assert_true (perf_result_get_metric (result, "cpu-utilization", &value));
  g_assert_cmpfloat_with_epsilon (value,
                                  100.0 * (double) get_count (result, "task-clock") /
                                      (double) perf_result_get_wall_ns (result),
                                  1e-9);
  g_assert_false (perf_result_get_metric (result, "dtlb-miss-rate", &value));
}

static void
test_probe (void)
{
  g_autoptr (Counters) counters = start_on (ATOM, "bus-cycles");
  g_autoptr (GPtrArray) values = NULL;

  if (counters == NULL)
    return;
  values = perfq_probe_events ("stalled-cycles-backend,cpu_atom/stalled-cycles-backend/,dTLB-loads",
                               NULL);
  g_assert_cmpint (perf_event_value_get_status (values->pdata[0]), ==, PERF_EVENT_STATUS_COUNTED);
  for (guint i = 1; i < 3; i++)
    {
      g_assert_cmpint (perf_event_value_get_status (values->pdata[i]), ==,
                       PERF_EVENT_STATUS_UNSUPPORTED);
      g_assert_nonnull (strstr (perf_event_value_get_reason (values->pdata[i]), "no such event"));
    }
}

int
main (int argc, char **argv)
{
  G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (fixture_intel_hybrid);
  cpu_set_t allowed;

  g_assert_no_errno (sched_getaffinity (0, sizeof allowed, &allowed));
  for (int cpu = 0; cpu < CPU_SETSIZE && cpus[ATOM] < 0; cpu++)
    if (CPU_ISSET (cpu, &allowed))
      cpus[cpus[CORE] < 0 ? CORE : ATOM] = cpu;
  real_kernel = perf_kernel;
  perf_kernel.event_open = open_on_one_cpu;

  g_test_init (&argc, &argv, NULL);
  hide_messages ();
  g_test_add_func ("/hybrid/parts-are-added", test_parts_are_added);
  g_test_add_func ("/hybrid/one-kind-of-core", test_one_kind_of_core);
  g_test_add_func ("/hybrid/metrics", test_metrics);
  g_test_add_func ("/hybrid/probe", test_probe);
  return g_test_run ();
}
