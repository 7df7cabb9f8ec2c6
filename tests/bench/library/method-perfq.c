/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "method.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <perfq.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define NAME "SELECT value FROM t WHERE id = ?"

static PerfEventsCounters *counters;

static void
start_with (const char *list, gboolean enabled, guint sample_every)
{
  counters = perf_events_counters_new ();
  g_object_set (counters, "event-list", list, "enabled", enabled, "sample-every", sample_every,
                NULL);
}

static void
start_eight (void)
{
  start_with (EIGHT_EVENTS, TRUE, 1);
}

static void
start_default (void)
{
  start_with ("default", TRUE, 1);
}

static void
start_one_in_100 (void)
{
  start_with ("default", TRUE, 100);
}

static void
start_one_in_1000 (void)
{
  start_with ("default", TRUE, 1000);
}

static void
start_unsampled (void)
{
  start_with (EIGHT_EVENTS, TRUE, G_MAXUINT);
}

static void
start_off (void)
{
  start_with (EIGHT_EVENTS, FALSE, 1);
}

static guint
open_descriptors (void)
{
  g_autoptr (PerfDescriptorsHolder) holder = perf_events_counters_prepare_thread (counters);

  return perf_descriptors_holder_get_n_descriptors (holder);
}

static void
start_default_unsampled (void)
{
  start_with ("default", TRUE, G_MAXUINT);
  g_assert_cmpuint (open_descriptors (), >, 0);
}

static void
start_idle (void)
{
  start_eight ();
  g_assert_cmpuint (open_descriptors (), >, 0);
}

static void
sync_or_die (void)
{
  g_autoptr (GError) error = NULL;

  if (!perf_events_counters_sync (counters, 10000, &error))
    g_error ("perfqd: %s", error->message);
}

/* The library's thread is started unpinned, as it would be in a server. */
static void
start_connected (void)
{
  start_eight ();
  unpin ();
  perf_events_counters_connect_service (counters, "bench", "session");
  sync_or_die ();
  pin_to_cpu (0);
}

static void
stop (void)
{
  g_clear_object (&counters);
}

static void
stop_connected (void)
{
  sync_or_die ();
  /* A dropped result costs less than a delivered one. */
  g_assert_cmpuint (perf_events_counters_get_n_dropped (counters), ==, 0);
  stop ();
}

static inline void
end_query (PerfQuery *query)
{
  PerfResult *result;
  guint64 faults;

  perf_query_end (query);
  result = perf_query_get_result (query);
  if (result != NULL && !perf_result_get_value (result, "page-faults", &faults))
    g_error ("A query has no page-faults.");
  perf_query_unref (query);
}

static void
run (const Work *work, guint n)
{
  PerfQuery *query;

  RUN_QUERIES (work, n, query = perf_query_begin (counters, NAME), end_query (query))
}

const Method perfq_eight = { start_eight, run, stop };
const Method perfq_default = { start_default, run, stop };
const Method perfq_one_in_100 = { start_one_in_100, run, stop };
const Method perfq_one_in_1000 = { start_one_in_1000, run, stop };
const Method perfq_unsampled = { start_unsampled, run, stop };
const Method perfq_default_unsampled = { start_default_unsampled, run, stop };
const Method perfq_off = { start_off, run, stop };
const Method perfq_connected = { start_connected, run, stop_connected };
const Method perfq_inherited = { start_connected, run, stop_connected, TRUE };

static const char *const own_events[] = { "app-rows", "app-vm-steps", "app-fullscan-steps",
                                          "app-sorts", "app-autoindexes" };

static void
start_own_events (void)
{
  start_with (EIGHT_EVENTS ",sqlite", TRUE, 1);
  for (guint i = 0; i < G_N_ELEMENTS (own_events); i++)
    g_assert_true (perf_events_counters_declare_event (counters, own_events[i], NULL, NULL, NULL));
}

static inline void
add_counts_and_end (PerfQuery *query)
{
  for (guint i = 0; i < G_N_ELEMENTS (own_events); i++)
    perf_query_add_count (query, own_events[i], 1);
  end_query (query);
}

static void
run_with_counts (const Work *work, guint n)
{
  PerfQuery *query;

  RUN_QUERIES (work, n, query = perf_query_begin (counters, NAME), add_counts_and_end (query))
}

const Method perfq_own_events = { start_own_events, run_with_counts, stop };

void
run_nothing (const Work *work, guint n)
{
  RUN_QUERIES (work, n, (void) 0, __asm__ volatile("" ::: "memory"))
}

const Method no_method = { NULL, run_nothing, NULL };
const Method perfq_idle = { start_idle, run_nothing, stop };

static gpointer
meet_denial (gpointer unused)
{
  struct sock_filter code[] = {
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, nr)),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = { G_N_ELEMENTS (code), code };

  g_assert_no_errno (prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
  g_assert_no_errno (prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
  run (&no_work, 1);
  return NULL;
}

/* The library remembers one thread's refusal for all, which spares the timed
 * thread the cost of a filter. */
static void
deny_perf (void)
{
  g_thread_join (g_thread_new (NULL, meet_denial, NULL));
  g_assert_cmpuint (open_descriptors (), ==, 0);
}

static void
start_denied (void)
{
  start_eight ();
  deny_perf ();
}

static void
start_default_denied (void)
{
  start_default ();
  deny_perf ();
}

const Method perfq_default_denied = { start_default_denied, run, stop };
const Method perfq_denied = { start_denied, run, stop };
