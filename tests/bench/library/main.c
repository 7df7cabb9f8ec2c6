/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What counting adds to a query. In each round the work is timed alone, with
 * perfq and with the peer, one after the other, so that all meet the same noise.
 * A ratio is the median of the rounds' own ratios. */

#include "measure.h"
#include "method.h"
#include "scaling.h"
#include <gio/gio.h>
#include <grp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define N_ROUNDS 25
#define N_TURNS 5
#define NOBODY 65534

typedef struct
{
  const char *name;
  const Method *method;
  const Work *work; /* (nullable) the case's own */
} Peer;

typedef struct
{
  const char *name;
  const Method *method;
  const Work *work;
  const Peer *peer;
  double limit; /* of the ratio; 0 for none */
} Case;

static const Peer b = { "B", &papi_read, &no_work };
static const Peer r = { "R", &raw_getrusage };
static const Peer papi = { "PAPI, same work", &papi_read };

static const Work few_times = { .n_per_turn = 100 };

static const Case cases[] = {
  { "sleeps between, default list", &perfq_default, &just_woken, &r, 2.7 },
  { "sleeps between, perf denied", &perfq_default_denied, &just_woken, &r, 2.1 },
  { "sleeps between, one in 100", &perfq_one_in_100, &just_woken, &r, 1.15 },
  { "sleeps between, one in 1,000", &perfq_one_in_1000, &often_woken, &r, 0.3 },
  { "floor: sleeps, counters running", &perfq_default_unsampled, &just_woken, &r },
  { "floor: sleeps, perf denied", &raw_stand_ins, &just_woken, &r },
  { "sleeps between, and inside", &perfq_default, &woken_then_sleep, &r },
  { "empty, just woken", &perfq_eight, &just_woken, &papi, 0.55 },
  { "just woken, then a sleep", &perfq_eight, &woken_then_sleep, &papi, 0.85 },
  { "floor: just woken, no library", &raw_read_after_sleep, &just_woken, &papi },
  { "floor: woken, then a sleep", &raw_read_after_sleep, &woken_then_sleep, &papi },
  { "one sleep", &perfq_eight, &one_sleep, &papi, 1 },
  { "a sleep outside any query", &perfq_idle, &one_sleep, &papi },
  { "empty", &perfq_eight, &no_work, &b, 0.05 },
  { "empty, five counts added", &perfq_own_events, &no_work, &b },
  { "empty, one in 100", &perfq_one_in_100, &no_work, &b, 0.05 },
  { "one page fault, default list", &perfq_default, &one_fault, &b, 0.25 },
  { "floor: one fault, no library", &raw_sampled_faults, &one_fault, &b },
  { "floor: one fault, not sampled", &perfq_default_unsampled, &one_fault, &b },
  { "one page fault", &perfq_eight, &one_fault, &papi, 1 },
  { "perf denied, stand-ins only", &perfq_denied, &no_work, &b, 1.25 },
  { "not sampled", &perfq_unsampled, &no_work, &b, 0.05 },
  { "off", &perfq_off, &no_work, &b, 0.01 },
  { "peer: two raw group reads", &raw_read, &no_work, &b },
  { "peer: PAPI_start and PAPI_stop", &papi_start_stop, &few_times, &b },
  { "peer: open, read and close", &raw_open_close, &few_times, &b },
};

static const Case connected[] = {
  { "empty, connected to perfqd", &perfq_connected, &no_work, &b, 0.10 },
  { "the same in a forked child", &perfq_inherited, &no_work, &b, 0.10 },
};
/* Last, as it changes PAPI for good. */
static const Case regions = { "peer: PAPI high-level region", &papi_regions, &few_times, &b };

static gboolean json;
static char *only; /* (nullable) a pattern for the cases to run */

static void
report (const char *name, const char *peer, double *ours, double *theirs, guint n, double limit)
{
  g_autofree double *ratios = g_new (double, n);
  Quartiles ratio;

  for (guint i = 0; i < n; i++)
    ratios[i] = ours[i] / theirs[i];
  ratio = get_quartiles (ratios, n);
  if (json)
    printf ("{\"benchmark\": \"library\", \"root\": %s, \"case\": \"%s\", \"ns\": %.1f, "
            "\"peer\": \"%s\", \"peer_ns\": %.1f, \"ratio\": %.4f, \"ratio_p25\": %.4f, "
            "\"ratio_p75\": %.4f}\n",
            geteuid () == 0 ? "true" : "false", name, get_quartiles (ours, n).median, peer,
            get_quartiles (theirs, n).median, ratio.median, ratio.low, ratio.high);
  else
    {
      printf ("%-34s %9.1f  %-16s %8.1f %8.3f %7.3f-%-7.3f", name, get_quartiles (ours, n).median,
              peer, get_quartiles (theirs, n).median, ratio.median, ratio.low, ratio.high);
      if (limit > 0)
        printf (" %5.2f%s", limit, ratio.median > limit ? "  MISSED" : "");
      putchar ('\n');
    }
  fflush (stdout);
}

static double
time_turns (const Method *method, const Work *work)
{
  double turns[1 + N_TURNS];

  for (guint i = 0; i <= N_TURNS; i++)
    {
      double start;

      if (work->reset != NULL)
        work->reset ();
      start = now_ns ();
      method->run (work, work->n_per_turn);
      turns[i] = (now_ns () - start) / work->n_per_turn;
    }
  /* The first turn opens the counters and fills the caches. */
  return get_quartiles (turns + 1, N_TURNS).median;
}

static double
time_turns_in_child (const Method *method, const Work *work)
{
  double ns = 0;
  int ends[2];
  pid_t child;

  g_assert_no_errno (pipe (ends));
  if ((child = fork ()) == 0)
    {
      ns = time_turns (method, work);
      _exit (write (ends[1], &ns, sizeof ns) < 0);
    }
  close (ends[1]);
  g_assert_cmpint (read (ends[0], &ns, sizeof ns), ==, sizeof ns);
  close (ends[0]);
  waitpid (child, NULL, 0);
  return ns;
}

static double
time_method (const Method *method, const Work *work)
{
  double ns;

  if (method->start != NULL)
    method->start ();
  ns = method->forks ? time_turns_in_child (method, work) : time_turns (method, work);
  if (method->stop != NULL)
    method->stop ();
  return ns;
}

static double
time_added (const Method *method, const Work *work)
{
  return time_method (method, work) - time_method (&no_method, work);
}

static void
run_case (const Case *self)
{
  const Peer *peer = self->peer;
  double ours[N_ROUNDS], theirs[N_ROUNDS];

  if (only != NULL && !g_regex_match_simple (only, self->name, 0, 0))
    return;
  for (guint i = 0; i < N_ROUNDS; i++)
    {
      ours[i] = time_added (self->method, self->work);
      theirs[i] = time_added (peer->method, peer->work != NULL ? peer->work : self->work);
    }
  report (self->name, peer->name, ours, theirs, N_ROUNDS, self->limit);
}

static void
run_scaling (const char *name,
             const char *peer,
             double (*time) (guint n_threads),
             guint few,
             guint many,
             guint n_rounds,
             double limit)
{
  double ours[N_ROUNDS], theirs[N_ROUNDS];

  for (guint i = 0; i < n_rounds; i++)
    {
      theirs[i] = time (few);
      ours[i] = time (many);
      if (ours[i] == 0)
        {
          g_printerr ("%s: left out, for lack of CPUs or descriptors\n", name);
          return;
        }
    }
  report (name, peer, ours, theirs, n_rounds, limit);
}

static void
run_connected (void)
{
  g_autoptr (GTestDBus) bus = g_test_dbus_new (G_TEST_DBUS_NONE);
  g_autoptr (GSubprocess) service = NULL;
  g_autoptr (GSubprocess) waiting = NULL;
  g_autoptr (GError) error = NULL;

  unpin ();
  g_test_dbus_up (bus);
  /* Where perfqd would keep the operator's settings; it is given none. */
  g_setenv ("XDG_RUNTIME_DIR", "/nonexistent", TRUE);
  service = g_subprocess_new (G_SUBPROCESS_FLAGS_NONE, &error, PERFQD, "--no-log", NULL);
  g_assert_no_error (error);
  waiting = g_subprocess_new (G_SUBPROCESS_FLAGS_NONE, &error, "gdbus", "wait", "--session",
                              "--timeout=10", "org.perfq.Perfq1", NULL);
  g_assert_true (waiting != NULL && g_subprocess_wait_check (waiting, NULL, NULL));
  pin_to_cpu (0);
  for (guint i = 0; i < G_N_ELEMENTS (connected); i++)
    run_case (&connected[i]);
  g_subprocess_force_exit (service);
  g_test_dbus_down (bus);
}

static void
run_all (void)
{
  double cold = time_cold_start ();

  if (!json)
    printf ("\nAs %s. Added time per query; eight events unless named.\n"
            "B is two PAPI_read, and R what two getrusage add to the same work.\n"
            "%-34s %9s  %-16s %8s %8s %-15s %5s\n",
            geteuid () == 0 ? "root" : "an unprivileged user", "case", "ns", "peer", "ns", "ratio",
            "   quartiles", "limit");
  if (!peers_init ())
    {
      g_printerr ("PAPI cannot count here, so there is nothing to compare with. It needs "
                  "kernel.perf_event_paranoid at 2 or lower, or root.\n");
      exit (1);
    }
  keep_kernel_warm ();

  pin_to_cpu (0);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    run_case (&cases[i]);
  if (access (PERFQD, X_OK) == 0)
    run_connected ();
  else
    g_printerr ("%s: left out, as this user cannot run %s\n", connected[0].name, PERFQD);
  if (only != NULL)
    return;
  run_scaling ("two threads at once", "one thread", time_two_cpus, 1, 2, N_ROUNDS, 1.2);
  run_scaling ("first query, 4,096 threads", "400 threads", time_first_queries, 400, 4096, 3, 1.5);
  report ("first query after switching on", "a later thread", &cold,
          &(double){ time_first_queries (400) }, 1, 0);
  run_case (&regions);
}

/* In a process of its own, which spares PAPI's report at exit too. */
static gboolean
run_as (uid_t user)
{
  int status = -1;
  pid_t pid = fork ();

  if (pid != 0)
    return waitpid (pid, &status, 0) == pid && status == 0;
  if (user != geteuid ())
    {
      g_assert_true (setgroups (0, NULL) == 0 && setgid (user) == 0 && setuid (user) == 0);
      prctl (PR_SET_DUMPABLE, 1);
    }
  run_all ();
  _exit (0);
}

static void
ignore_message (const char *domain, GLogLevelFlags level, const char *text, gpointer unused)
{
}

int
main (int argc, char **argv)
{
  json = wants_json (argc, argv);
  only = g_strdup (g_getenv ("PERFQ_BENCH_CASES"));
  g_log_set_handler ("perfq", G_LOG_LEVEL_MESSAGE, ignore_message, NULL);
  return run_as (geteuid ()) && (geteuid () != 0 || run_as (NOBODY)) ? 0 : 1;
}
