/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* A thread that does what the test says, and idles in between. */
typedef struct _Worker Worker;
typedef void (*WorkerFunc) (gpointer data);

Worker *worker_new (void);
/* Returns once the thread has exited. */
void worker_free (Worker *self);
/* Returns once @func has. */
void worker_run (Worker *self, WorkerFunc func, gpointer data);
int worker_get_thread_id (Worker *self);

/* @n workers, that have each run @func. */
GPtrArray *start_workers (guint n, WorkerFunc func, gpointer data);
void run_on_all (GPtrArray *workers, WorkerFunc func, gpointer data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Worker, worker_free)
