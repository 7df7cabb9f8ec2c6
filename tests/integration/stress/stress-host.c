/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The application of the stress test: "stress-host SEED". Its threads come and go inside queries,
 * change the event list and fork. One line on standard input starts that, and the next ends it; it
 * then switches everything off, and prints what it checked and what it still holds, as JSON. */

#include <execinfo.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stress-oracle.h"

#define N_WORKERS 4
#define LIST_PERIOD_US 1500
/* A child that takes this long has deadlocked. */
#define CHILD_SECONDS 60

static PerfEventsCounters *counters;
static GStrv lists;
static int stopping; /* (atomic) */
static int n_lists;  /* (atomic) */
static int n_forks;  /* (atomic) */
static int n_exits;  /* (atomic) */

typedef struct
{
  PerfQuery *query;
  GRand *rand;
  Expected *expected;
  guint64 faults_at_start;
  int n_destructor_rounds;
} Guest;

static pthread_key_t guest_key;

static void
set_random_list (GRand *rand)
{
  g_autoptr (GError) error = NULL;
  const char *list = lists[g_rand_int_range (rand, 0, (int) g_strv_length (lists))];

  perf_events_counters_set_event_list (counters, list, &error);
  g_assert_no_error (error);
}

static void
run_plain_query (GRand *rand)
{
  g_autoptr (PerfQuery) query = perf_query_new (counters, "plain", NULL);
  Expected expected = { 0 };

  for (int n = g_rand_int_range (rand, 1, 4); n > 0; n--)
    oracle_work (query, rand, TRUE, &expected);

  perf_query_end (query);
  oracle_check (query, &expected);
}

/* The child's work is not in the self values of its parent, which is entered all the while. It is
 * in the parent's total, though the list may have changed between the two. */
static void
run_nested_queries (GRand *rand)
{
  g_autoptr (PerfQuery) parent = perf_query_new (counters, "parent", NULL);
  g_autoptr (PerfQuery) child = NULL;
  guint64 before = oracle_count_faults ();
  Expected of_parent = { 0 };
  Expected of_child = { 0 };

  oracle_work (parent, rand, FALSE, &of_parent);
  child = perf_query_new (counters, "child", parent);
  oracle_work (child, rand, TRUE, &of_child);
  perf_query_end (child);
  perf_query_end (parent);
  of_parent.most_faults = oracle_count_faults () - before - of_child.pages;

  oracle_check (child, &of_child);
  if (perf_query_is_active (child))
    oracle_check (parent, &of_parent);

  /* The parent's bound has every other fault of the child's already. */
  of_child.most_faults = of_child.pages;
  oracle_add (&of_parent, &of_child);

  /* When counting was switched off between the two, the child's work is the parent's own. */
  if (perf_query_is_active (child))
    oracle_check_total (parent, &of_parent);
  else
    oracle_check (parent, &of_parent);
}

/* Asks for a second round of destructors, so as to run after the library's. */
static void
on_guest_exit (void *data)
{
  Guest *guest = data;

  if (guest->n_destructor_rounds++ == 0)
    pthread_setspecific (guest_key, guest);
  else
    guest->expected->most_faults = oracle_count_faults () - guest->faults_at_start;
}

static void *
run_guest (void *data)
{
  Guest *guest = data;

  pthread_setspecific (guest_key, guest);
  guest->faults_at_start = oracle_count_faults ();
  oracle_work (guest->query, guest->rand, FALSE, guest->expected);
  return NULL;
}

/* A thread starts inside the query, and exits without leaving it. */
static void
run_query_with_guest (GRand *rand)
{
  g_autoptr (PerfQuery) query = perf_query_new (counters, "shared", NULL);
  guint64 before = oracle_count_faults ();
  Expected expected = { 0 };
  Expected of_guest = { 0 };
  Guest guest = { .query = query, .rand = rand, .expected = &of_guest };
  pthread_t thread;

  oracle_work (query, rand, FALSE, &expected);
  g_assert_cmpint (pthread_create (&thread, NULL, run_guest, &guest), ==, 0);
  pthread_join (thread, NULL);
  perf_query_end (query);

  expected.most_faults = oracle_count_faults () - before;
  oracle_add (&expected, &of_guest);
  oracle_check (query, &expected);
  g_atomic_int_inc (&n_exits);
}

static void
show_stack_and_exit (int signal_number)
{
  void *frames[32];

  backtrace_symbols_fd (frames, backtrace (frames, G_N_ELEMENTS (frames)), STDERR_FILENO);
  _exit (128 + signal_number);
}

static void
run_forked_child (PerfQuery *inherited, GRand *rand)
{
  PerfResult *result;
  guint64 count;
  int checked = tally.checked;

  alarm (CHILD_SECONDS);

  perf_query_end (inherited);
  result = perf_query_get_result (inherited);
  g_assert_false (result != NULL && perf_result_get_value (result, "page-faults", &count));

  run_plain_query (rand);
  set_random_list (rand);
  perf_events_counters_set_enabled (counters, TRUE);
  run_plain_query (rand);
  run_query_with_guest (rand);
  g_assert_cmpint (tally.checked, >=, checked + 2);
}

static void
run_query_with_fork (GRand *rand)
{
  g_autoptr (PerfQuery) query = perf_query_new (counters, "fork", NULL);
  gboolean execs = g_rand_boolean (rand);
  guint64 before = oracle_count_faults ();
  Expected expected = { 0 };
  pid_t child;
  int status;

  oracle_work (query, rand, FALSE, &expected);
  child = fork ();
  if (child == 0 && execs)
    _exit (execlp ("true", "true", NULL));
  if (child == 0)
    {
      run_forked_child (query, rand);
      _exit (0);
    }

  /* Whatever the child does must not stop or disturb the parent's counters. */
  g_assert_cmpint (waitpid (child, &status, 0), ==, child);
  g_assert_cmpint (status, ==, 0);
  oracle_work (query, rand, FALSE, &expected);
  perf_query_end (query);

  expected.most_faults = oracle_count_faults () - before;
  oracle_check (query, &expected);
  g_atomic_int_inc (&n_forks);
}

static gpointer
run_worker (gpointer seed)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (GPOINTER_TO_UINT (seed));

  for (int n = g_rand_int_range (rand, 1, 500); n > 0 && !g_atomic_int_get (&stopping); n--)
    {
      int dice = g_rand_int_range (rand, 0, 1000);

      if (dice < 3)
        run_query_with_fork (rand);
      else if (dice < 60)
        run_query_with_guest (rand);
      else if (dice < 300)
        run_nested_queries (rand);
      else
        run_plain_query (rand);
    }

  return NULL;
}

static gpointer
run_workers_in_turn (gpointer seed)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (GPOINTER_TO_UINT (seed));

  while (!g_atomic_int_get (&stopping))
    g_thread_join (g_thread_new ("worker", run_worker, GUINT_TO_POINTER (g_rand_int (rand))));

  return NULL;
}

static gpointer
change_settings (gpointer seed)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (GPOINTER_TO_UINT (seed));

  while (!g_atomic_int_get (&stopping))
    {
      set_random_list (rand);
      perf_events_counters_set_enabled (counters, g_rand_int_range (rand, 0, 50) > 0);
      g_atomic_int_inc (&n_lists);
      g_usleep (g_rand_int_range (rand, 0, 2 * LIST_PERIOD_US));
    }

  return NULL;
}

static void
await_line (void)
{
  char line[16];

  if (fgets (line, sizeof line, stdin) == NULL)
    exit (EXIT_SUCCESS);
}

static void
run_round (GRand *rand)
{
  GThread *threads[N_WORKERS + 1];
  gint64 deadline;

  perf_events_counters_connect_service (counters, "stress", NULL);
  g_atomic_int_set (&stopping, FALSE);
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new ("stress", i < N_WORKERS ? run_workers_in_turn : change_settings,
                               GUINT_TO_POINTER (g_rand_int (rand)));

  await_line ();
  g_atomic_int_set (&stopping, TRUE);
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);

  /* The bus and perfqd are back by now, so the library must find them. */
  deadline = g_get_monotonic_time () + G_TIME_SPAN_MINUTE;
  while (!perf_events_counters_sync (counters, 1000, NULL))
    {
      g_assert_cmpint (g_get_monotonic_time (), <, deadline);
      g_usleep (20000);
    }

  perf_events_counters_disconnect_service (counters);
  perf_events_counters_set_enabled (counters, FALSE);
}

static void
report (void)
{
  struct mallinfo2 heap = mallinfo2 ();

  printf ("{\"checked\": %d, \"exact\": %d, \"watched\": %d, \"lists\": %d, \"forks\": %d, "
          "\"exits\": %d, \"heap\": %zu}\n",
          tally.checked, tally.exact, tally.watched, n_lists, n_forks, n_exits,
          heap.uordblks + heap.hblkhd);
  fflush (stdout);
}

int
main (int argc, char **argv)
{
  struct sigaction on_alarm = { .sa_handler = show_stack_and_exit };
  void *frame;
  g_autoptr (GRand) rand = NULL;
  g_autofree char *breakpoint = oracle_dup_breakpoint ();
  g_autofree char *joined =
      g_strdup_printf ("page-faults;default;page-faults,minor-faults,major-faults,task-clock;all;"
                       "{context-switches,page-faults};page-faults,%s;%s,default",
                       breakpoint, breakpoint);

  g_assert_cmpint (argc, ==, 2);
  rand = g_rand_new_with_seed (g_ascii_strtoull (argv[1], NULL, 10));
  lists = g_strsplit (joined, ";", -1);
  counters = perf_events_counters_get_default ();
  pthread_key_create (&guest_key, on_guest_exit);

  /* The first call loads a library, which a signal handler could not. */
  backtrace (&frame, 1);
  sigaction (SIGALRM, &on_alarm, NULL);

  for (;;)
    {
      await_line ();
      run_round (rand);
      report ();
    }
}
