/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "scaling.h"

#include "measure.h"
#include "method.h"
#include <perfq.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>

#define N_QUERIES 20000
#define STACK_BYTES (128 * 1024)

typedef struct
{
  pthread_t thread;
  guint index;
  double ns;
} Runner;

static pthread_barrier_t barrier;
static sem_t done;

static void *
run_at_once (void *data)
{
  Runner *self = data;
  gboolean pinned = pin_to_cpu (self->index);
  double start;

  perfq_eight.run (&no_work, 100);
  pthread_barrier_wait (&barrier);
  start = now_ns ();
  perfq_eight.run (&no_work, N_QUERIES);
  self->ns = pinned ? (now_ns () - start) / N_QUERIES : 0;
  return NULL;
}

double
time_two_cpus (guint n_at_once)
{
  Runner runners[] = { { .index = 0 }, { .index = 1 } };

  perfq_eight.start ();
  pthread_barrier_init (&barrier, NULL, n_at_once);
  for (guint first = 0; first < G_N_ELEMENTS (runners); first += n_at_once)
    {
      for (guint i = first; i < first + n_at_once; i++)
        pthread_create (&runners[i].thread, NULL, run_at_once, &runners[i]);
      for (guint i = first; i < first + n_at_once; i++)
        pthread_join (runners[i].thread, NULL);
    }
  perfq_eight.stop ();
  return runners[1].ns > 0 ? (runners[0].ns + runners[1].ns) / 2 : 0;
}

static double
time_one_query (void)
{
  double start = now_ns ();

  perfq_default.run (&no_work, 1);
  return now_ns () - start;
}

static void *
run_first_query (void *data)
{
  ((Runner *) data)->ns = time_one_query ();
  sem_post (&done);
  pthread_barrier_wait (&barrier);
  return NULL;
}

double
time_first_queries (guint n_threads)
{
  g_autofree Runner *runners = g_new0 (Runner, n_threads);
  pthread_attr_t small;
  struct rlimit limit;
  double sum = 0;

  /* Two descriptors each without a PMU. A thread past the budget would be cheaper. */
  getrlimit (RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit (RLIMIT_NOFILE, &limit);
  if (limit.rlim_cur * 7 / 10 < 2 * n_threads + 100)
    return 0;

  perfq_default.start ();
  time_one_query ();
  sem_init (&done, 0, 0);
  pthread_barrier_init (&barrier, NULL, n_threads + 1);
  pthread_attr_init (&small);
  pthread_attr_setstacksize (&small, STACK_BYTES);
  for (guint i = 0; i < n_threads; i++)
    {
      g_assert_cmpint (pthread_create (&runners[i].thread, &small, run_first_query, &runners[i]),
                       ==, 0);
      sem_wait (&done);
      sum += runners[i].ns;
    }
  pthread_barrier_wait (&barrier);
  for (guint i = 0; i < n_threads; i++)
    pthread_join (runners[i].thread, NULL);
  perfq_default.stop ();
  return sum / n_threads;
}

double
time_cold_start (void)
{
  double ns;

  /* The kernel winds perf down a second after the last event has closed. */
  g_usleep (1200000);
  perfq_default.start ();
  ns = time_one_query ();
  perfq_default.stop ();
  return ns;
}
