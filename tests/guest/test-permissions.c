/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What an ordinary user gets at each kernel.perf_event_paranoid, on Debian's kernel. */

#include "pmu.h"

#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NOBODY 65534
#define N_PAGES 100
#define N_SLEEPS 20
#define N_LOOPS 1000000

#define USER_ONLY PERF_EVENT_FLAGS_USER_ONLY
#define STAND_IN PERF_EVENT_FLAGS_STAND_IN
#define DENIED (-1)

typedef struct
{
  const char *path;
  int paranoid;
  guint64 capabilities;
  /* The flags of each value, or DENIED. */
  int clock, faults, switches, migrations, instructions;
  const char *advice; /* in each reason, and in the one message; NULL for neither */
} Case;

/* clang-format off */
static const Case cases[] = {
  { "/paranoid/3", 3, 0, STAND_IN, STAND_IN, STAND_IN, DENIED, DENIED, "sudo sysctl kernel.perf_event_paranoid=2" },
  { "/paranoid/3-with-perfmon", 3, PERF_BIT (CAP_PERFMON), STAND_IN, STAND_IN, STAND_IN, DENIED, DENIED, "CAP_PERFMON is not enough" },
  { "/paranoid/3-with-sys-admin", 3, PERF_BIT (CAP_SYS_ADMIN), 0, 0, 0, 0, 0, NULL },
  { "/paranoid/2", 2, 0, 0, USER_ONLY, STAND_IN, DENIED, USER_ONLY, "Give the process CAP_PERFMON" },
  { "/paranoid/2-with-perfmon", 2, PERF_BIT (CAP_PERFMON), 0, 0, 0, 0, 0, NULL },
  { "/paranoid/1", 1, 0, 0, 0, 0, 0, 0, NULL },
};
/* clang-format on */

static void
become_nobody (guint64 capabilities)
{
  struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
  struct __user_cap_data_struct data[2] = { 0 };

  for (guint i = 0; i < 2; i++)
    data[i].effective = data[i].permitted = (guint32) (capabilities >> 32 * i);
  g_assert_no_errno (prctl (PR_SET_KEEPCAPS, 1));
  g_assert_no_errno (setresuid (NOBODY, NOBODY, NOBODY));
  g_assert_no_errno ((int) syscall (SYS_capset, &header, data));
}

static PerfResult *
measure_known_work (PerfEventsCounters *counters)
{
  gsize size = (gsize) N_PAGES * getpagesize ();
  volatile char *pages =
      mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  g_autoptr (PerfQuery) query = NULL;

  g_assert_no_errno (madvise ((void *) pages, size, MADV_NOHUGEPAGE));
  query = perf_query_begin (counters, "work");
  for (gsize i = 0; i < size; i += size / N_PAGES)
    pages[i] = 1;
  for (guint i = 0; i < N_SLEEPS; i++)
    usleep (1000);
  ctl_work_loop (N_LOOPS);
  perf_query_end (query);
  return perf_result_ref (perf_query_get_result (query));
}

static void
expect_value (const Case *test, PerfResult *result, const char *event, int flags)
{
  g_autoptr (PerfEventValue) in_result = perf_result_dup_event_value (result, event);
  g_autoptr (GPtrArray) probed = perfq_probe_events (event, NULL);
  const PerfEventValue *values[] = { in_result, probed->pdata[0] };

  for (guint i = 0; i < G_N_ELEMENTS (values); i++)
    {
      const char *reason = perf_event_value_get_reason (values[i]);

      g_assert_cmpint (perf_event_value_get_status (values[i]), ==,
                       flags == DENIED ? PERF_EVENT_STATUS_DENIED : PERF_EVENT_STATUS_COUNTED);
      g_assert_cmpint (perf_event_value_get_flags (values[i]), ==, flags == DENIED ? 0 : flags);
      if (flags == 0)
        g_assert_null (reason);
      else if (reason == NULL || strstr (reason, test->advice) == NULL)
        g_error ("The reason for %s is “%s”", event, reason);
    }
}

static void
keep_message (const char *domain, GLogLevelFlags level, const char *message, gpointer messages)
{
  g_ptr_array_add (messages, g_strdup (message));
}

static void
run_as_nobody (const Case *test)
{
  g_autoptr (GPtrArray) messages = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (Counters) counters = NULL;
  g_autoptr (PerfResult) result = NULL;

  g_log_set_handler ("perfq", G_LOG_LEVEL_MESSAGE, keep_message, messages);
  become_nobody (test->capabilities);
  counters = start ("task-clock,page-faults,context-switches,cpu-migrations,instructions,cycles");
  /* The first time, the test's own code is paged in. */
  perf_result_unref (measure_known_work (counters));
  result = measure_known_work (counters);

  expect_value (test, result, "task-clock", test->clock);
  expect_value (test, result, "page-faults", test->faults);
  expect_value (test, result, "context-switches", test->switches);
  expect_value (test, result, "cpu-migrations", test->migrations);
  expect_value (test, result, "instructions", test->instructions);

  g_assert_cmpuint (get_count (result, "page-faults"), ==, N_PAGES);
  /* A kernel thread may preempt it. */
  g_assert_cmpfloat_with_epsilon ((double) get_count (result, "context-switches"), N_SLEEPS + 1, 2);
  g_assert_cmpfloat_with_epsilon ((double) get_count (result, "task-clock"), 3e6, 1e6);
  if (test->instructions == USER_ONLY)
    g_assert_cmpfloat_with_epsilon ((double) get_count (result, "instructions"), 2002500, 2500);
  else if (test->instructions == 0)
    g_assert_cmpfloat_with_epsilon ((double) get_count (result, "instructions"), 3.05e6, 1e6);
  g_assert_cmpint (perf_result_get_metric (result, "ipc", NULL), ==, test->instructions != DENIED);

  g_assert_cmpuint (messages->len, ==, test->advice != NULL);
  if (test->advice != NULL)
    g_assert_nonnull (strstr (messages->pdata[0], test->advice));
}

static void
test_case (gconstpointer data)
{
  const Case *test = data;

  if (g_test_subprocess ())
    {
      run_as_nobody (test);
      return;
    }
  set_sysctl ("perf_event_paranoid", test->paranoid);
  set_sysctl ("perf_user_access", 1);
  g_test_trap_subprocess (NULL, G_TIME_SPAN_MINUTE, G_TEST_SUBPROCESS_INHERIT_STDERR);
  g_test_trap_assert_passed ();
}

void
add_permission_tests (void)
{
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    g_test_add_data_func (cases[i].path, &cases[i], test_case);
}
