/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "demo-workload.h"

#include <poll.h>

#include "demo-print.h"
#include "demo-signals.h"

/* The workload is there to be watched, not to keep a processor busy. */
#define PAUSE_MS 500

#define REPORT_NAME "sales report"

typedef struct
{
  const char *kind;
  const char *sql;
} Step;

static const Step setup = {
  "setup",
  "CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INT, region INT, cents INT, note TEXT);"
  "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 50000) "
  "INSERT INTO orders SELECT i, i % 997, i % 7, i * 7919 % 20000, hex(randomblob(24)) FROM n;"
  "CREATE INDEX orders_by_customer ON orders (customer);",
};

/* Each stresses something else: the processor, an index, a scan, the sorter, the journal and
 * fresh memory. None makes the database grow. */
static const Step steps[] = {
  { "compute", "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 1000000) "
               "SELECT max(random()) FROM n" },
  { "lookup", "SELECT cents FROM orders WHERE id = (SELECT 1 + abs(random() % 50000))" },
  { "lookup", "SELECT count(*), sum(cents) FROM orders WHERE customer = 42" },
  { "scan", "SELECT count(*) FROM orders WHERE note LIKE '%C0FFEE%'" },
  { "sort", "SELECT id FROM orders ORDER BY note LIMIT 1 OFFSET 25000" },
  { "write", "UPDATE orders SET cents = abs(random() % 20000) WHERE customer < 20" },
  { "memory", "SELECT length(randomblob(40000000 + abs(random() % 8000000)))" },
};

static const Step report = {
  "report",
  "SELECT region, sum(cents) FROM orders GROUP BY region ORDER BY 2 DESC LIMIT 3;"
  "SELECT customer, sum(cents) FROM orders GROUP BY customer ORDER BY 2 DESC LIMIT 3;"
  "SELECT min(cents), round(avg(cents)), max(cents) FROM orders;"
  "SELECT count(DISTINCT cents) FROM orders;",
};

static gboolean
run_step (DemoRunner *runner, DemoDatabase *database, const Step *step, PerfQuery *parent)
{
  DemoContext context = { .file = "workload", .line = 1, .kind = step->kind, .parent = parent };

  return demo_runner_run (runner, database, step->sql, &context);
}

/* One query whose children run on several threads; its totals include theirs. */
static gboolean
run_report (DemoRunner *runner,
            DemoDatabase *database,
            PerfEventsCounters *counters,
            guint round,
            GError **error)
{
  static const char *const tenants[] = { "north", "south", "west" };
  g_autoptr (PerfQuery) query = perf_query_begin (counters, REPORT_NAME);
  g_autoptr (GString) output = g_string_new (NULL);

  perf_query_set_label (query, "kind", report.kind);
  perf_query_set_label (query, "tenant", tenants[round % G_N_ELEMENTS (tenants)]);

  run_step (runner, database, &report, query);
  if (!demo_runner_wait (runner, error))
    {
      perf_query_discard (query);
      return FALSE;
    }

  perf_query_end (query);
  demo_format_query (output, counters, REPORT_NAME, NULL, perf_query_get_result (query));
  return demo_print (output, error);
}

static gboolean
run_rounds (DemoRunner *runner, PerfEventsCounters *counters, guint rounds, GError **error)
{
  g_autoptr (DemoDatabase) database = demo_database_open (DEMO_DATABASE_PARALLEL, error);

  if (database == NULL)
    return FALSE;

  run_step (runner, database, &setup, NULL);

  for (guint round = 0; rounds == 0 || round < rounds; round++)
    {
      /* Unlike g_usleep(), this returns when a signal comes. */
      if (round > 0)
        poll (NULL, 0, PAUSE_MS);

      for (gsize i = 0; i < G_N_ELEMENTS (steps); i++)
        run_step (runner, database, &steps[i], NULL);

      if (!demo_runner_wait (runner, error) ||
          !run_report (runner, database, counters, round, error))
        return FALSE;
    }

  return TRUE;
}

gboolean
demo_workload_run (DemoRunner *runner, PerfEventsCounters *counters, int rounds, GError **error)
{
  g_autoptr (GError) failure = NULL;

  if (run_rounds (runner, counters, rounds, &failure) || demo_signals_get_caught () != 0)
    return TRUE;

  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}
