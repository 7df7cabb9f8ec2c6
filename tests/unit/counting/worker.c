/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "worker.h"

#include "support.h"
#include <semaphore.h>
#include <unistd.h>

/* Semaphores, unlike GLib's queues, allocate nothing while a query is entered. */
struct _Worker
{
  GThread *thread;
  int thread_id;
  sem_t ready;
  sem_t done;
  WorkerFunc func; /* NULL to exit */
  gpointer data;
};

static gpointer
serve (gpointer data)
{
  Worker *self = data;

  warm_stack ();
  self->thread_id = gettid ();
  for (;;)
    {
      sem_post (&self->done);
      sem_wait (&self->ready);
      if (self->func == NULL)
        return NULL;
      self->func (self->data);
    }
}

Worker *
worker_new (void)
{
  Worker *self = g_new0 (Worker, 1);

  sem_init (&self->ready, 0, 0);
  sem_init (&self->done, 0, 0);
  self->thread = g_thread_new ("worker", serve, self);
  sem_wait (&self->done);
  return self;
}

void
worker_free (Worker *self)
{
  self->func = NULL;
  sem_post (&self->ready);
  g_thread_join (self->thread);
  g_free (self);
}

void
worker_run (Worker *self, WorkerFunc func, gpointer data)
{
  self->func = func;
  self->data = data;
  sem_post (&self->ready);
  sem_wait (&self->done);
}

int
worker_get_thread_id (Worker *self)
{
  return self->thread_id;
}

GPtrArray *
start_workers (guint n, WorkerFunc func, gpointer data)
{
  GPtrArray *workers = g_ptr_array_new_full (n, (GDestroyNotify) worker_free);

  for (guint i = 0; i < n; i++)
    g_ptr_array_add (workers, worker_new ());
  if (func != NULL)
    run_on_all (workers, func, data);
  return workers;
}

void
run_on_all (GPtrArray *workers, WorkerFunc func, gpointer data)
{
  for (guint i = 0; i < workers->len; i++)
    worker_run (workers->pdata[i], func, data);
}
