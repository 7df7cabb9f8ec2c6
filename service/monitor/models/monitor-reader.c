/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-reader.h"

#include "pq-text.h"

#define PAUSE_PER_READING 9

typedef struct
{
  MonitorReadFunc func;
  gpointer request; /* (owned) */
  GDestroyNotify free_request;
  GDestroyNotify free_result;
} Reading;

static void
reading_free (gpointer data)
{
  Reading *reading = data;

  reading->free_request (reading->request);
  g_free (reading);
}

void
monitor_reader_init (MonitorReader *self,
                     GDestroyNotify free_result,
                     guint least_pause_ms,
                     void (*notify) (gpointer owner),
                     gpointer owner)
{
  *self = (MonitorReader){ NULL, NULL, free_result, least_pause_ms, notify, owner };
}

static void
abandon_reading (MonitorReader *self)
{
  g_cancellable_cancel (self->cancellable);
  g_clear_object (&self->cancellable);
}

void
monitor_reader_reset (MonitorReader *self)
{
  abandon_reading (self);
  g_clear_pointer (&self->result, self->free_result);
  g_clear_pointer (&self->error, g_free);
  self->due = 0;
}

gboolean
monitor_reader_is_due (const MonitorReader *self)
{
  return self->cancellable == NULL && g_get_monotonic_time () >= self->due;
}

static void
read_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  const Reading *reading = data;
  GError *error = NULL;
  gpointer result = reading->func (reading->request, cancellable, &error);

  if (result != NULL)
    g_task_return_pointer (task, result, reading->free_result);
  else
    g_task_return_error (task, error);
}

static void
on_read (GObject *source, GAsyncResult *task, gpointer user_data)
{
  MonitorReader *self = user_data;
  g_autoptr (GError) error = NULL;
  gint64 now = g_get_monotonic_time ();

  /* Then the reader may have been freed. */
  if (g_cancellable_is_cancelled (g_task_get_cancellable (G_TASK (task))))
    return;

  g_clear_object (&self->cancellable);
  monitor_reader_reset (self);
  self->result = g_task_propagate_pointer (G_TASK (task), &error);
  if (error != NULL)
    self->error = pq_text_plain (error->message);
  self->due = now + MAX ((now - self->started) * PAUSE_PER_READING,
                         self->least_pause_ms * G_TIME_SPAN_MILLISECOND);
  self->notify (self->owner);
}

void
monitor_reader_start (MonitorReader *self,
                      MonitorReadFunc func,
                      gpointer request,
                      GDestroyNotify free_request)
{
  const Reading reading = { func, request, free_request, self->free_result };
  g_autoptr (GTask) task = NULL;

  abandon_reading (self);
  self->cancellable = g_cancellable_new ();
  self->started = g_get_monotonic_time ();
  task = g_task_new (NULL, self->cancellable, on_read, self);
  g_task_set_task_data (task, g_memdup2 (&reading, sizeof reading), reading_free);
  g_task_run_in_thread (task, read_in_thread);
}
