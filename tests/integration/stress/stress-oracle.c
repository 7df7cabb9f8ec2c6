/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "stress-oracle.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define MAX_PAGES 16
#define MAX_STORES 4

Tally tally;

static int watched; /* (atomic) */

char *
oracle_dup_breakpoint (void)
{
  return g_strdup_printf ("mem:%p/4:w", (void *) &watched);
}

guint64
oracle_count_faults (void)
{
  struct rusage usage;

  getrusage (RUSAGE_THREAD, &usage);
  return usage.ru_minflt + usage.ru_majflt;
}

static guint64
count_switches (void)
{
  struct rusage usage;

  getrusage (RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw + usage.ru_nivcsw;
}

void
oracle_add (Expected *expected, const Expected *more)
{
  expected->pages += more->pages;
  expected->stores += more->stores;
  expected->most_faults += more->most_faults;
  expected->least_switches += more->least_switches;
}

void
oracle_work (PerfQuery *query, GRand *rand, gboolean leave, Expected *expected)
{
  gsize page = getpagesize ();
  gsize n_pages = g_rand_int_range (rand, 0, MAX_PAGES + 1);
  int n_stores = g_rand_int_range (rand, 0, MAX_STORES + 1);
  gboolean sleeps = g_rand_int_range (rand, 0, 4) == 0;
  volatile char *pages = mmap (NULL, MAX_PAGES * page, PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  guint64 before;

  g_assert_true (pages != MAP_FAILED);
  madvise ((void *) pages, MAX_PAGES * page, MADV_NOHUGEPAGE);

  before = oracle_count_faults ();
  perf_query_enter (query);

  for (gsize i = 0; i < n_pages; i++)
    pages[i * page] = 1;
  if (sleeps)
    {
      guint64 switches = count_switches ();

      g_usleep (100);
      expected->least_switches += count_switches () - switches;
    }
  for (int i = 0; i < n_stores; i++)
    __atomic_store_n (&watched, i, __ATOMIC_RELAXED);

  if (leave)
    perf_query_leave (query);
  expected->most_faults += oracle_count_faults () - before;
  expected->pages += n_pages;
  expected->stores += n_stores;

  munmap ((void *) pages, MAX_PAGES * page);
}

static void
check_value (PerfResult *result, PerfEventValue *value, const Expected *expected)
{
  PerfEventInfo *event = perf_event_value_get_event (value);
  const char *name = perf_event_info_get_name (event);
  const char *status = perf_event_status_to_string (perf_event_value_get_status (value));
  guint64 count = 0;

  perf_event_value_get_value (value, &count);

  if (g_str_equal (name, "page-faults"))
    {
      g_assert_cmpstr (status, ==, "counted");
      g_assert_cmpuint (count, >=, expected->pages);
      g_assert_cmpuint (count, <=, expected->most_faults);
      g_atomic_int_inc (&tally.checked);
      g_atomic_int_add (&tally.exact, expected->pages == expected->most_faults);
    }
  else if (g_str_equal (name, "context-switches"))
    {
      g_assert_cmpstr (status, ==, "counted");
      g_assert_cmpuint (count, >=, expected->least_switches);
    }
  else if (g_str_equal (name, "task-clock"))
    {
      g_assert_cmpstr (status, ==, "counted");
      g_assert_cmpuint (count, <=,
                        perf_result_get_wall_ns (result) * perf_result_get_n_threads (result));
    }
  /* A user may be denied the breakpoint, and there are only four slots. */
  else if (perf_event_info_get_kind (event) == PERF_EVENT_KIND_BREAKPOINT &&
           g_str_equal (status, "counted"))
    {
      g_assert_cmpuint (count, ==, expected->stores);
      g_atomic_int_inc (&tally.watched);
    }
}

static void
check (PerfQuery *query,
       PerfEventValue *(*dup_value) (PerfResult *result, const char *event),
       const Expected *expected)
{
  PerfResult *result = perf_query_get_result (query);

  if (!perf_query_is_active (query))
    return;

  g_assert_nonnull (result);
  for (guint i = 0; i < perf_result_get_n_events (result); i++)
    {
      g_autoptr (PerfEventValue) value =
          dup_value (result, perf_event_info_get_name (perf_result_get_event (result, i)));

      check_value (result, value, expected);
    }
}

void
oracle_check (PerfQuery *query, const Expected *expected)
{
  check (query, perf_result_dup_self_event_value, expected);
}

void
oracle_check_total (PerfQuery *query, const Expected *expected)
{
  check (query, perf_result_dup_event_value, expected);
}
