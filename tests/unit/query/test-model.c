/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Seeded random trees of queries over several threads, against a simple model. */

#include "support.h"
#include "worker.h"

#define N_THREADS 4
#define N_QUERIES 24
#define N_STEPS 250
#define N_ROUNDS 30

typedef struct _Node Node;

struct _Node
{
  PerfQuery *query;
  Node *parent;
  guint n_inside;
  gboolean ended, complete, discarded;
  gboolean entered; /* by a thread, or by way of a child */
  guint self, children;
  guint by_thread[N_THREADS];
};

typedef enum
{
  NEW,
  BEGIN,
  ENTER,
  LEAVE,
  END,
  DISCARD,
  TOUCH,
} Action;

typedef struct
{
  Action action;
  PerfEventsCounters *counters;
  Node *node;
  Node *parent;
  guint n_pages;
} Step;

static Node nodes[N_QUERIES];
static guint n_nodes;
static GPtrArray *stacks[N_THREADS];
static Step step;

static void
perform_step (gpointer unused)
{
  switch (step.action)
    {
    case NEW:
      step.node->query =
          perf_query_new (step.counters, "new", step.parent != NULL ? step.parent->query : NULL);
      break;
    case BEGIN:
      step.node->query = perf_query_begin (step.counters, "begun");
      break;
    case ENTER:
      perf_query_enter (step.node->query);
      break;
    case LEAVE:
      perf_query_leave (step.node->query);
      break;
    case END:
      perf_query_end (step.node->query);
      break;
    case DISCARD:
      perf_query_discard (step.node->query);
      break;
    case TOUCH:
      touch_pages (step.n_pages);
      break;
    }
}

static Node *
get_top (GPtrArray *stack)
{
  return stack->len > 0 ? stack->pdata[stack->len - 1] : NULL;
}

static void
model_enter (GPtrArray *stack, Node *node)
{
  if (node->complete)
    return;
  g_ptr_array_add (stack, node);
  node->n_inside++;
  node->entered = TRUE;
}

static void
model_leave (GPtrArray *stack, Node *node, guint times)
{
  for (guint i = stack->len; i-- > 0 && times > 0;)
    if (stack->pdata[i] == node)
      {
        g_ptr_array_remove_index (stack, i);
        node->n_inside--;
        times--;
      }
  if (node->complete || !node->ended || node->n_inside > 0)
    return;
  node->complete = TRUE;
  if (node->parent != NULL && !node->parent->complete)
    {
      node->parent->children += node->self + node->children;
      node->parent->entered |= node->entered;
    }
}

static void
model_step (guint thread)
{
  GPtrArray *stack = stacks[thread];
  Node *top = get_top (stack);
  Node *parent = step.action == BEGIN ? top : step.parent;

  if (step.action == NEW || step.action == BEGIN)
    step.node->parent = parent != NULL && !parent->ended ? parent : NULL;
  if (step.action == BEGIN || step.action == ENTER)
    model_enter (stack, step.node);
  if (step.action == LEAVE)
    model_leave (stack, step.node, 1);
  if (step.action == END || step.action == DISCARD)
    {
      step.node->ended = TRUE;
      step.node->discarded |= step.action == DISCARD && !step.node->complete;
      model_leave (stack, step.node, G_MAXUINT);
    }
  if (step.action == TOUCH && top != NULL)
    {
      top->self += step.n_pages;
      top->by_thread[thread] += step.n_pages;
    }
}

static void
take_step (GPtrArray *workers, guint thread, Step next)
{
  step = next;
  worker_run (workers->pdata[thread], perform_step, NULL);
  model_step (thread);
  if (next.node != NULL)
    g_assert_cmpint (perf_query_get_result (next.node->query) != NULL, ==,
                     next.node->complete && !next.node->discarded);
}

static Step
choose_step (GRand *rand, PerfEventsCounters *counters)
{
  static const Action actions[] = { NEW,   BEGIN, BEGIN, ENTER, ENTER, ENTER, LEAVE, LEAVE,
                                    LEAVE, END,   TOUCH, TOUCH, TOUCH, TOUCH, TOUCH, TOUCH };
  Step next = { actions[g_rand_int (rand) % G_N_ELEMENTS (actions)], counters };
  Node *any = n_nodes > 0 ? &nodes[g_rand_int (rand) % n_nodes] : NULL;

  if (next.action <= BEGIN ? n_nodes == N_QUERIES : any == NULL)
    next.action = TOUCH;
  if (next.action == END && g_rand_int (rand) % 5 == 0)
    next.action = DISCARD;
  next.node = next.action <= BEGIN ? &nodes[n_nodes++] : any;
  next.parent = g_rand_int (rand) % 4 != 0 ? any : NULL;
  next.n_pages = 1 + g_rand_int (rand) % 5;
  return next;
}

static void
compare_node (const Node *node, GPtrArray *workers)
{
  PerfResult *result = perf_query_get_result (node->query);

  g_assert_cmpuint (perf_result_get_parent_id (result), ==,
                    node->parent != NULL ? perf_query_get_id (node->parent->query) : 0);
  if (!node->entered)
    {
      g_assert_cmpint (get_status (node->query, "page-faults"), ==, PERF_EVENT_STATUS_NOT_COUNTED);
      return;
    }
  assert_faults (get_self (node->query, "page-faults"), node->self);
  assert_faults (get_total (node->query, "page-faults"), node->self + node->children);
  g_assert_cmpint (get_status (node->query, "page-faults"), ==, PERF_EVENT_STATUS_COUNTED);

  for (guint thread = 0; thread < N_THREADS; thread++)
    {
      guint64 faults = 0;

      for (guint i = 0; i < perf_result_get_n_threads (result); i++)
        if (perf_result_get_thread_id (result, i) == worker_get_thread_id (workers->pdata[thread]))
          g_assert_true (perf_result_get_thread_value (result, i, "page-faults", &faults));
      assert_faults (faults, node->by_thread[thread]);
    }
}

static void
run_round (guint seed, GPtrArray *workers, PerfEventsCounters **counters, guint n_counters)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);

  memset (nodes, 0, sizeof nodes);
  n_nodes = 0;
  for (guint i = 0; i < N_STEPS; i++)
    take_step (workers, g_rand_int (rand) % N_THREADS,
               choose_step (rand, counters[g_rand_int (rand) % n_counters]));
  for (guint i = n_nodes; i-- > 0;)
    for (guint thread = 0; thread < N_THREADS; thread++)
      if (!nodes[i].complete)
        take_step (workers, thread, (Step){ END, NULL, &nodes[i] });

  for (guint i = 0; i < n_nodes; i++)
    if (!nodes[i].discarded)
      compare_node (&nodes[i], workers);
  for (guint i = 0; i < n_nodes; i++)
    perf_query_unref (nodes[i].query);
}

static void
run_rounds (guint n_lists)
{
  g_autoptr (PerfEventsCounters) first = new_counters ("default");
  g_autoptr (PerfEventsCounters) second = new_counters (EIGHT_EVENTS);
  g_autoptr (GPtrArray) workers = start_workers (N_THREADS, NULL, NULL);
  PerfEventsCounters *counters[] = { first, second };

  for (guint thread = 0; thread < N_THREADS; thread++)
    stacks[thread] = g_ptr_array_new ();
  for (guint round = 0; round < N_ROUNDS; round++)
    run_round (100 * n_lists + round, workers, counters, n_lists);
}

static void
test_one_list (void)
{
  run_rounds (1);
}

static void
test_two_lists (void)
{
  run_rounds (2);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_test ("/model/one-list", ALSO_UNPRIVILEGED, test_one_list);
  add_test ("/model/two-lists", ANYWHERE, test_two_lists);
  return g_test_run ();
}
