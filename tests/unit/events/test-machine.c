/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Machine-wide events in queries. */

#include "boxes.h"
#include "count.h"
#include "counting/perf-kernel-private.h"
#include "fixture.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#define READS "uncore_imc/cas_count_read/"
#define ENERGY "power/energy-pkg/"

/* Three memory channels on each of two sockets. */
#define N_CHANNELS 6
#define N_SOCKETS 2

static Fixture *fixture;

static PerfResult *
measure (PerfEventsCounters *counters, guint64 count, guint percent)
{
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "query");

  boxes_advance (count, percent);
  perf_query_end (query);
  return perf_result_ref (perf_query_get_result (query));
}

static void
expect_amount (PerfResult *result, const char *event, double amount, const char *unit)
{
  g_autoptr (PerfEventValue) value = perf_result_dup_event_value (result, event);
  PerfEventInfo *info = perf_event_value_get_event (value);

  g_assert_cmpint (perf_event_value_get_status (value), ==, PERF_EVENT_STATUS_COUNTED);
  g_assert_cmpint (perf_event_value_get_flags (value), ==, PERF_EVENT_FLAGS_MACHINE_WIDE);
  g_assert_cmpfloat ((double) get_count (result, event) * perf_event_info_get_scale (info), ==,
                     amount);
  g_assert_cmpstr (perf_event_info_get_unit (info), ==, unit);
}

static void
test_scale_and_unit (void)
{
  g_autoptr (Counters) counters = start (READS ",user-time," ENERGY);
  g_autoptr (PerfResult) result = NULL;

  boxes_advance (12345, 100);
  result = measure (counters, G_GUINT64_CONSTANT (1) << 32, 100);
  /* A read is 64 bytes, and a count of energy 2^-32 J. */
  expect_amount (result, READS, N_CHANNELS * 64 * 4096, "MiB");
  expect_amount (result, ENERGY, N_SOCKETS, "Joules");
}

static void
test_shared_boxes_are_scaled (void)
{
  g_autoptr (Counters) counters = start (READS);
  g_autoptr (PerfResult) result = measure (counters, 100, 25);

  g_assert_cmpint (get_status (result, READS), ==, PERF_EVENT_STATUS_SCALED);
  g_assert_cmpuint (get_count (result, READS), ==, 400 * N_CHANNELS);
}

static void
test_stopped_is_no_zero (void)
{
  g_autoptr (Counters) counters = start (ENERGY);
  g_autoptr (PerfQuery) query = NULL;

  boxes.frozen = TRUE;
  query = perf_query_begin (counters, "frozen");
  perf_query_end (query);
  boxes.frozen = FALSE;
  g_assert_cmpint (get_status (perf_query_get_result (query), ENERGY), ==,
                   PERF_EVENT_STATUS_NOT_COUNTED);
}

static void
test_pauses_are_left_out (void)
{
  g_autoptr (Counters) counters = start ("task-clock," ENERGY);

  for (int ends_paused = 0; ends_paused < 2; ends_paused++)
    {
      g_autoptr (PerfQuery) query = perf_query_begin (counters, "cursor");

      for (int row = 0; row < 5; row++)
        {
          boxes_advance (10, 100);
          perf_query_pause (query);
          boxes_advance (1000, 25);
          if (row < 4 || !ends_paused)
            perf_query_resume (query);
        }
      perf_query_end (query);
      g_assert_cmpint (get_status (perf_query_get_result (query), ENERGY), ==,
                       PERF_EVENT_STATUS_COUNTED);
      g_assert_cmpuint (get_count (perf_query_get_result (query), ENERGY), ==, 50 * N_SOCKETS);
    }
}

static gpointer
work (gpointer query)
{
  perf_query_enter (query);
  boxes_advance (10, 100);
  perf_query_leave (query);
  return NULL;
}

/* Each query has the machine's count from its start to its end, whoever was inside. */
static void
test_never_summed (void)
{
  g_autoptr (Counters) counters = start ("user-time," ENERGY);
  g_autoptr (Counters) others = start (ENERGY);
  g_autoptr (PerfQuery) parent = perf_query_new (counters, "parent", NULL);
  g_autoptr (PerfQuery) child = perf_query_new (counters, "child", parent);
  g_autoptr (PerfQuery) stranger = perf_query_new (others, "stranger", parent);
  PerfQuery *const queries[] = { child, stranger, parent };
  guint64 count;

  for (guint i = 0; i < 9; i++)
    g_thread_join (g_thread_new (NULL, work, queries[i % 3]));
  for (guint i = 0; i < 3; i++)
    {
      PerfResult *result;

      boxes_advance (1, 100);
      perf_query_end (queries[i]);
      result = perf_query_get_result (queries[i]);
      g_assert_cmpuint (get_count (result, ENERGY), ==, N_SOCKETS * (91 + i));
      g_assert_cmpint (get_status (result, ENERGY), ==, PERF_EVENT_STATUS_COUNTED);
      g_assert_true (perf_result_get_self_value (result, ENERGY, &count));
      g_assert_cmpuint (count, ==, N_SOCKETS * (91 + i));
      g_assert_cmpuint (perf_result_get_n_threads (result), ==, 3);
      g_assert_false (perf_result_get_thread_value (result, 0, ENERGY, &count));
    }
}

static gpointer
run_queries (gpointer counters)
{
  for (guint i = 0; i < 200; i++)
    {
      g_autoptr (PerfQuery) query = perf_query_begin (counters, "query");

      perf_query_end (query);
      g_assert_cmpuint (get_count (perf_query_get_result (query), READS), ==, 0);
    }
  return NULL;
}

static void
test_opened_once (void)
{
  PerfEventsCounters *counters[2];
  GThread *threads[8];

  boxes.n_attempts = 0;
  counters[0] = start (READS);
  counters[1] = start (ENERGY ",cas_count_read");
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new (NULL, run_queries, counters[i % 2]);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
  g_assert_cmpuint (boxes.n_attempts, ==, N_CHANNELS + N_SOCKETS);

  stop (counters[1]);
  g_assert_cmpuint (boxes.n_open, ==, N_CHANNELS);
  stop (counters[0]);
  g_assert_cmpuint (boxes.n_open, ==, 0);
}

static void
test_query_outlives_its_list (void)
{
  g_autoptr (Counters) counters = start (ENERGY);
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "long");
  g_autoptr (PerfQuery) discarded = perf_query_begin (counters, "discarded");

  g_assert_true (perf_events_counters_set_event_list (counters, "user-time", NULL));
  boxes_advance (7, 100);
  perf_query_discard (discarded);
  g_assert_cmpuint (boxes.n_open, ==, N_SOCKETS);
  perf_query_end (query);
  g_assert_cmpuint (get_count (perf_query_get_result (query), ENERGY), ==, 7 * N_SOCKETS);
  g_assert_cmpuint (boxes.n_open, ==, 0);
}

static void
test_fork (void)
{
  g_autoptr (Counters) counters = start (ENERGY);
  g_autoptr (PerfQuery) query = perf_query_new (counters, "forks", NULL);
  pid_t child = fork ();
  int status;

  if (child == 0)
    {
      alarm (60);
      g_assert_cmpuint (boxes.n_open, ==, 0);
      g_assert_cmpuint (get_count (measure (counters, 5, 100), ENERGY), ==, 5 * N_SOCKETS);
      perf_query_end (query);
      g_assert_false (perf_result_get_value (perf_query_get_result (query), ENERGY, NULL));
      perf_events_counters_set_enabled (counters, FALSE);
      g_assert_cmpuint (boxes.n_open, ==, 0);
      _exit (0);
    }
  g_assert_cmpint (waitpid (child, &status, 0), ==, child);
  g_assert_cmpint (status, ==, 0);
}

static void
test_denied (void)
{
  g_autoptr (Counters) counters = NULL;
  g_autoptr (PerfResult) result = NULL;
  g_autoptr (PerfEventValue) value = NULL;

  fixture_add (fixture, "/proc/sys/kernel/perf_event_paranoid: 1");
  boxes = (Boxes){ .error = EACCES };
  counters = start (READS);
  result = measure (counters, 1, 100);
  value = perf_result_dup_event_value (result, READS);
  g_assert_cmpint (perf_event_value_get_status (value), ==, PERF_EVENT_STATUS_DENIED);
  g_assert_nonnull (strstr (perf_event_value_get_reason (value), "perf_event_paranoid=0"));
  g_assert_cmpuint (boxes.n_attempts, ==, 1);
  boxes.error = 0;
}

/* A sum over four of the six would look like the whole. */
static void
test_all_boxes_or_none (void)
{
  g_autoptr (Counters) counters = NULL;
  g_autoptr (PerfResult) result = NULL;

  boxes = (Boxes){ .error = EMFILE, .fail_from = 4 };
  counters = start (READS);
  result = measure (counters, 1, 100);
  g_assert_cmpint (get_status (result, READS), ==, PERF_EVENT_STATUS_NO_DESCRIPTORS);
  g_assert_cmpuint (boxes.n_open, ==, 0);

  boxes.error = 0;
  for (guint attempt = 0; !perf_result_get_value (result, READS, NULL); attempt++)
    {
      g_assert_cmpuint (attempt, <, 1500);
      g_usleep (20000);
      perf_result_unref (result);
      result = measure (counters, 1, 100);
    }
  g_assert_cmpuint (get_count (result, READS), ==, N_CHANNELS);
}

static void
test_probe (void)
{
  g_autoptr (GPtrArray) values = perfq_probe_events (NULL, NULL);
  g_autoptr (GString) names = g_string_new (NULL);

  for (guint i = 0; i < values->len; i++)
    if (perf_event_value_get_flags (values->pdata[i]) & PERF_EVENT_FLAGS_MACHINE_WIDE &&
        perf_event_value_get_status (values->pdata[i]) == PERF_EVENT_STATUS_COUNTED)
      g_string_append_printf (
          names, "%s ", perf_event_info_get_name (perf_event_value_get_event (values->pdata[i])));
  g_assert_cmpstr (names->str, ==,
                   ENERGY " " READS " uncore_imc/clockticks/ uncore_imc_free_running/clockticks/ ");
  g_assert_cmpuint (boxes.n_open, ==, 0);
}

/* The real kernel, with its clock of CPU 0 for each of two boxes. */
static void
test_real_kernel (void)
{
  g_autoptr (Counters) counters = NULL;
  g_autoptr (PerfQuery) query = NULL;
  gint64 before, after;
  guint64 count;

  fixture_add (fixture, "clock_0/type: 1\nclock_0/cpumask: 0\nclock_0/events/time: config=0\n"
                        "clock_1/type: 1\nclock_1/cpumask: 0\nclock_1/events/time: config=0\n");
  if (!need_events ("clock/time/"))
    return;
  counters = start ("clock/time/");
  before = g_get_monotonic_time ();
  query = perf_query_begin (counters, "sleeps");
  g_usleep (20000);
  perf_query_end (query);
  after = g_get_monotonic_time ();

  count = get_count (perf_query_get_result (query), "clock/time/");
  g_assert_cmpfloat ((double) count, >, 2 * 0.99 * 20e6);
  g_assert_cmpfloat ((double) count, <, 2 * 1.01 * 1000 * (double) (after - before));
}

static PerfEventsCounters *racing;
static int (*open_box) (struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd);

static gpointer
measure_energy (gpointer unused)
{
  g_autoptr (PerfResult) result = measure (racing, 100, 100);

  g_assert_cmpuint (get_count (result, ENERGY), ==, (guint64) 100 * N_SOCKETS);
  return NULL;
}

static int
open_after_another_thread (struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
  perf_kernel.event_open = open_box;
  g_thread_join (g_thread_new (NULL, measure_energy, NULL));
  return open_box (attr, pid, cpu, group_fd);
}

static void
test_opening_holds_nobody_up (void)
{
  g_autoptr (Counters) counters = start (ENERGY);

  /* This closes what start() has opened. */
  perf_events_counters_set_enabled (counters, FALSE);
  perf_events_counters_set_enabled (counters, TRUE);
  racing = counters;
  open_box = perf_kernel.event_open;
  perf_kernel.event_open = open_after_another_thread;
  measure_energy (NULL);
  g_assert_true (perf_kernel.event_open == open_box);
  g_assert_cmpuint (boxes.n_open, ==, N_SOCKETS);
}

int
main (int argc, char **argv)
{
  g_autoptr (Fixture) owned = fixture_new (fixture_intel_server);

  fixture = owned;
  boxes_install ();
  g_test_init (&argc, &argv, NULL);
  hide_messages ();
  g_test_add_func ("/machine/scale-and-unit", test_scale_and_unit);
  g_test_add_func ("/machine/shared-boxes-are-scaled", test_shared_boxes_are_scaled);
  g_test_add_func ("/machine/stopped-is-no-zero", test_stopped_is_no_zero);
  g_test_add_func ("/machine/pauses-are-left-out", test_pauses_are_left_out);
  g_test_add_func ("/machine/never-summed", test_never_summed);
  g_test_add_func ("/machine/opened-once", test_opened_once);
  g_test_add_func ("/machine/opening-holds-nobody-up", test_opening_holds_nobody_up);
  g_test_add_func ("/machine/query-outlives-its-list", test_query_outlives_its_list);
  g_test_add_func ("/machine/fork", test_fork);
  g_test_add_func ("/machine/denied", test_denied);
  g_test_add_func ("/machine/all-boxes-or-none", test_all_boxes_or_none);
  g_test_add_func ("/machine/probe", test_probe);
  g_test_add_func ("/machine/real-kernel", test_real_kernel);
  return g_test_run ();
}
