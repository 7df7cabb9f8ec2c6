/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <perfq.h>

#include "demo-database.h"

/* Runs statements on a thread pool, each as one query, with the outcome of running them in order:
 * consecutive reads overlap, and anything else runs alone. Prints them in order too. */
typedef struct _DemoRunner DemoRunner;

typedef struct
{
  const char *file; /* must outlive the runner */
  guint line;
  const char *kind;  /* (nullable) the value of the label "kind" */
  PerfQuery *parent; /* (nullable) must stay open until demo_runner_wait() */
} DemoContext;

DemoRunner *demo_runner_new (PerfEventsCounters *counters, int n_threads, GError **error);
void demo_runner_free (DemoRunner *self);

/* Starts each statement of sql, whose first line is context->line. Returns FALSE, and runs no
 * more, once a statement has failed or a signal has come. */
gboolean demo_runner_run (DemoRunner *self,
                          DemoDatabase *database,
                          const char *sql,
                          const DemoContext *context);

/* Waits until every statement has been printed, and gives the first failure. */
gboolean demo_runner_wait (DemoRunner *self, GError **error);

/* How many statements were started, and how many of them had to run alone. */
guint64 demo_runner_get_n_started (DemoRunner *self);
guint64 demo_runner_get_n_alone (DemoRunner *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (DemoRunner, demo_runner_free)
