/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-checks.h"

#include "ctl-work.h"
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define N_LOOPS G_GUINT64_CONSTANT (10000000)
#define N_LINKS G_GUINT64_CONSTANT (500000)
#define N_PAGES 1000
#define N_SLEEPS 20
/* More than any PMU has counters. */
#define N_COPIES 24
/* Enough for each of their groups to have several turns. */
#define SHARING_NS 200000000
#define MAX_SHARING_LOOPS G_GUINT64_CONSTANT (2000000000)
#define MIN_CHAIN_BYTES (64 << 20)
#define MAX_CHAIN_BYTES (512 << 20)

typedef PerfEventsCounters Counters;

static void
stop_counters (Counters *counters)
{
  perf_events_counters_set_enabled (counters, FALSE);
  g_object_unref (counters);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Counters, stop_counters)

static Counters *
start_counters (const char *list)
{
  Counters *counters = perf_events_counters_new ();

  perf_events_counters_set_event_list (counters, list, NULL);
  perf_events_counters_set_enabled (counters, TRUE);
  return counters;
}

static PerfResult *
end_query (PerfQuery *query)
{
  g_autoptr (PerfQuery) owned = query;

  perf_query_end (owned);
  return perf_result_ref (perf_query_get_result (owned));
}

static PerfResult *
count_loop (Counters *counters, guint64 n)
{
  PerfQuery *query = perf_query_begin (counters, "loop");

  ctl_work_loop (n);
  return end_query (query);
}

/* Skips the check unless @value is exact. */
static gboolean
require_counted (CtlCheck *check, const PerfEventValue *value)
{
  if (perf_event_value_get_status (value) != PERF_EVENT_STATUS_COUNTED && check->skipped == NULL)
    check->skipped = g_strdup (perf_event_value_get_reason (value));
  return check->skipped == NULL;
}

/* Takes @result. */
static void
take_count (CtlCheck *check, PerfResult *result)
{
  g_autoptr (PerfEventValue) value = perf_result_dup_event_value (result, check->event);

  if (require_counted (check, value))
    perf_event_value_get_value (value, &check->count);
  perf_result_unref (result);
}

static void
check_loop (CtlCheck *check)
{
  g_autoptr (Counters) counters = start_counters (check->event);

  take_count (check, count_loop (counters, N_LOOPS));
}

/* The chain is not always many times the cache's size, and page tables and prefetches miss too. */
static void
check_chase (CtlCheck *check)
{
  g_autoptr (Counters) counters = start_counters (check->event);
  gsize cache = MAX (sysconf (_SC_LEVEL3_CACHE_SIZE), 0);
  gsize size = MIN_CHAIN_BYTES;
  g_autofree void **chain = NULL;
  PerfQuery *query;

  while (size < 4 * cache && size < MAX_CHAIN_BYTES)
    size *= 2;
  if (2 * size < 3 * cache || (chain = ctl_work_make_chain (size)) == NULL)
    {
      check->skipped = g_strdup ("A chain larger than the cache would take too much memory.");
      return;
    }
  check->min = N_LINKS * (size - cache) / size / 2;
  query = perf_query_begin (counters, "chase");
  ctl_work_chase (chain, N_LINKS);
  take_count (check, end_query (query));
}

__attribute__ ((no_sanitize ("address", "thread"))) static void
touch_pages (volatile char *pages, gsize size, gsize page_size)
{
  for (gsize at = 0; at < size; at += page_size)
    pages[at] = 1;
}

static void
check_pages (CtlCheck *check)
{
  g_autoptr (Counters) counters = start_counters (check->event);
  gsize page_size = getpagesize ();
  gsize size = N_PAGES * page_size;
  char *pages = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  PerfQuery *query;

  if (pages == MAP_FAILED)
    {
      check->skipped = g_strdup ("There is no memory for the pages.");
      return;
    }
  madvise (pages, size, MADV_NOHUGEPAGE);
  query = perf_query_begin (counters, "pages");
  touch_pages (pages, size, page_size);
  take_count (check, end_query (query));
  munmap (pages, size);
}

static guint64
count_preemptions (void)
{
  struct rusage usage = { 0 };

  getrusage (RUSAGE_THREAD, &usage);
  return usage.ru_nivcsw;
}

/* A busy machine adds switches, and a sleep that is over before it has begun makes none. */
static void
check_sleeps (CtlCheck *check)
{
  g_autoptr (Counters) counters = start_counters (check->event);
  PerfQuery *query;
  guint64 before;

  g_object_unref (perf_events_counters_prepare_thread (counters));
  before = count_preemptions ();
  query = perf_query_begin (counters, "sleeps");
  for (guint i = 0; i < N_SLEEPS; i++)
    g_usleep (2000);
  take_count (check, end_query (query));
  check->max += count_preemptions () - before;
}

/* Copies of the instruction count under names of their own, on the PMU of this core; or NULL. */
static char *
list_copies (void)
{
  g_autoptr (GPtrArray) events = perfq_list_events ();

  for (guint i = 0; i < events->len; i++)
    {
      const char *name = perf_event_info_get_name (events->pdata[i]);
      g_autoptr (Counters) counters = NULL;
      g_autoptr (PerfResult) result = NULL;
      GString *list;

      if (!g_str_has_suffix (name, "/instructions/") && !g_str_has_suffix (name, "/inst_retired/"))
        continue;
      counters = start_counters (name);
      result = count_loop (counters, 1000);
      if (!perf_result_get_value (result, name, NULL))
        continue;

      list = g_string_new (NULL);
      for (guint j = 0; j < N_COPIES; j++)
        g_string_append_printf (list, "%.*s,name=i%u/u,", (int) strlen (name) - 1, name, j);
      return g_string_free (list, FALSE);
    }
  return NULL;
}

static int
compare_counts (const void *a, const void *b)
{
  return (*(const guint64 *) a > *(const guint64 *) b) -
         (*(const guint64 *) a < *(const guint64 *) b);
}

/* The core's speed varies from turn to turn, so it is the median estimate that is judged. */
static void
estimate_copies (CtlCheck *check, const char *list)
{
  g_autoptr (Counters) counters = start_counters (list);
  g_autoptr (PerfResult) result = count_loop (counters, N_LOOPS);
  guint64 n = N_LOOPS * SHARING_NS / MAX (perf_result_get_wall_ns (result), 1);
  guint64 estimates[N_COPIES] = { 0 };
  gboolean has_scaled = FALSE;

  n = CLAMP (n, N_LOOPS, MAX_SHARING_LOOPS);
  perf_result_unref (result);
  result = count_loop (counters, n);
  for (guint i = 0; i < N_COPIES; i++)
    {
      g_autoptr (PerfEventValue) value = perf_result_dup_event_value (
          result, perf_event_info_get_name (perf_result_get_event (result, i)));

      has_scaled |= perf_event_value_get_status (value) == PERF_EVENT_STATUS_SCALED;
      if (!perf_event_value_get_value (value, &estimates[i]) && !require_counted (check, value))
        return;
    }
  if (!has_scaled)
    check->skipped = g_strdup ("This PMU has a counter for each of the events.");

  qsort (estimates, N_COPIES, sizeof *estimates, compare_counts);
  check->count = estimates[N_COPIES / 2];
  check->expected = 2 * n;
  check->min = 2 * n / 100 * 85;
  check->max = 2 * n / 100 * 115;
}

static void
check_sharing (CtlCheck *check)
{
  g_autofree char *list = NULL;
  cpu_set_t allowed, here;

  /* The copies are of one kind of core. */
  CPU_ZERO (&allowed);
  CPU_ZERO (&here);
  CPU_SET (MAX (sched_getcpu (), 0), &here);
  sched_getaffinity (0, sizeof allowed, &allowed);
  sched_setaffinity (0, sizeof here, &here);

  if ((list = list_copies ()) != NULL)
    estimate_copies (check, list);
  else
    check->skipped = g_strdup ("No PMU in sysfs has an instruction count that works.");
  sched_setaffinity (0, sizeof allowed, &allowed);
}

/* 0 if the kernel does not say. */
static guint64
count_read_calls (void)
{
  g_autofree char *text = NULL;
  const char *line;

  if (!g_file_get_contents ("/proc/thread-self/io", &text, NULL, NULL) ||
      (line = strstr (text, "syscr:")) == NULL)
    return 0;
  return g_ascii_strtoull (line + strlen ("syscr:"), NULL, 10);
}

static gboolean
reads_in_user_space (Counters *counters)
{
  guint64 before = count_read_calls ();

  for (guint i = 0; i < 100; i++)
    perf_result_unref (count_loop (counters, 1));
  return before != 0 && count_read_calls () - before < 100;
}

/* The library takes the variable when it is given a list. */
static Counters *
start_reading_by_syscall (const char *list)
{
  g_autofree char *setting = g_strdup (g_getenv ("PERFQ_USER_READS"));
  Counters *counters;

  g_setenv ("PERFQ_USER_READS", "0", TRUE);
  counters = start_counters (list);
  g_setenv ("PERFQ_USER_READS", setting != NULL ? setting : "", TRUE);
  return counters;
}

static void
check_user_reads (CtlCheck *check)
{
  g_autoptr (Counters) counters = start_reading_by_syscall (check->event);

  take_count (check, count_loop (counters, N_LOOPS));
  if (check->skipped != NULL)
    return;
  check->expected = check->count;
  check->min = check->count - check->count / 1000;
  check->max = check->count + check->count / 1000;
  stop_counters (counters);

  counters = start_counters (check->event);
  take_count (check, count_loop (counters, N_LOOPS));
  if (check->skipped == NULL && !reads_in_user_space (counters))
    check->skipped =
        g_strdup ("Counters are read by a system call here: the processor is hybrid, or "
                  "rdpmc, kernel.perf_user_access or PERFQ_USER_READS is 0.");
}

/* clang-format off */
/* The library's own instructions come on top, and on x86 one for each interrupt. */
#define NEARLY(n) n, (n) - (n) / 1000, (n) + (n) / 1000

static const struct
{
  CtlCheck check;
  void (*run) (CtlCheck *check);
} checks[] = {
  { { "loop-instructions", "instructions:u", NEARLY (2 * N_LOOPS) }, check_loop },
  { { "loop-branches", "branch-instructions:u", NEARLY (N_LOOPS) }, check_loop },
  /* Most cores take one cycle for a round, but that is not promised. */
  { { "loop-cycles", "cycles:u", N_LOOPS, N_LOOPS / 4, 16 * N_LOOPS }, check_loop },
  { { "pointer-chase", "cache-misses:u", N_LINKS, N_LINKS / 2, 8 * N_LINKS }, check_chase },
  { { "touched-pages", "page-faults", N_PAGES, N_PAGES, N_PAGES + N_PAGES / 100 }, check_pages },
  { { "sleeps", "context-switches", N_SLEEPS, N_SLEEPS * 3 / 4, N_SLEEPS + 2 }, check_sleeps },
  { { "shared-counters", "instructions:u", NEARLY (2 * N_LOOPS) }, check_sharing },
  { { "user-space-reads", "instructions:u", NEARLY (2 * N_LOOPS) }, check_user_reads },
};
/* clang-format on */

gboolean
ctl_check_run (guint index, CtlCheck *check)
{
  g_autoptr (GPtrArray) probed = NULL;

  if (index >= G_N_ELEMENTS (checks))
    return FALSE;
  *check = checks[index].check;
  probed = perfq_probe_events (check->event, NULL);
  if (!CTL_WORK_HAS_LOOP && g_str_has_suffix (check->event, ":u"))
    check->skipped = g_strdup ("The work for hardware events is written for x86-64 and arm64.");
  else if (require_counted (check, probed->pdata[0]))
    checks[index].run (check);
  return TRUE;
}

/* The quickest of several rounds is the one that other processes disturbed least. */
double
ctl_check_time_query (void)
{
  g_autoptr (Counters) counters = start_counters ("default");
  const guint n_queries = 1000;
  gint64 start = g_get_monotonic_time ();
  gint64 deadline = start + 30 * G_TIME_SPAN_MILLISECOND;
  gint64 least = G_MAXINT64;

  for (guint round = 0; round < 2 || (round < 100 && start < deadline); round++)
    {
      gint64 end;

      for (guint i = 0; i < n_queries; i++)
        {
          g_autoptr (PerfQuery) query = perf_query_begin (counters, "empty");

          perf_query_end (query);
        }
      end = g_get_monotonic_time ();
      least = MIN (least, end - start);
      start = end;
    }
  return 1000.0 * (double) least / n_queries;
}
