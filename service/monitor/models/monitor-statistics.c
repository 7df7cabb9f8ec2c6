/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-statistics.h"

#include "pq-client-statistics.h"

#define LEAST_PAUSE_MS 800

static gpointer
fetch_statistics (gpointer bus, GCancellable *cancellable, GError **error)
{
  const PqFilter everything = { .until_ns = G_MAXINT64 };

  return pq_statistics_fetch (bus, &everything, error);
}

static void
show_reading (MonitorStatistics *self, PqStatistics *reading)
{
  g_autoptr (PqStatistics) now = reading;

  /* perfqd has started again, or was reset, so all that it has came after the clearing. */
  if (self->baseline != NULL && self->baseline->since_ns != now->since_ns)
    {
      g_clear_pointer (&self->baseline, pq_statistics_free);
      self->cleared = FALSE;
    }

  g_clear_pointer (&self->shown, monitor_sums_unref);
  if (!self->cleared)
    {
      self->shown = monitor_sums_new (g_steal_pointer (&now));
      return;
    }

  self->shown = monitor_sums_new (pq_statistics_new_gain (now, self->baseline ?: now));
  if (self->baseline == NULL)
    self->baseline = g_steal_pointer (&now);
}

static void
on_read (gpointer owner)
{
  MonitorStatistics *self = owner;

  if (self->reader.result != NULL)
    show_reading (self, g_steal_pointer (&self->reader.result));
  self->notify (self->owner);
}

MonitorStatistics *
monitor_statistics_new (void (*notify) (gpointer owner), gpointer owner)
{
  MonitorStatistics *self = g_new0 (MonitorStatistics, 1);

  /* Subscribing has asked for any password, and a reading each second must not ask again. */
  pq_client_stop_activating ();
  monitor_reader_init (&self->reader, (GDestroyNotify) pq_statistics_free, LEAST_PAUSE_MS, on_read,
                       self);
  self->notify = notify;
  self->owner = owner;
  return self;
}

void
monitor_statistics_free (MonitorStatistics *self)
{
  monitor_statistics_restart (self, FALSE);
  g_free (self);
}

void
monitor_statistics_read (MonitorStatistics *self, GDBusConnection *bus)
{
  monitor_reader_start (&self->reader, fetch_statistics, g_object_ref (bus), g_object_unref);
}

void
monitor_statistics_restart (MonitorStatistics *self, gboolean cleared)
{
  monitor_reader_reset (&self->reader);
  g_clear_pointer (&self->shown, monitor_sums_unref);
  g_clear_pointer (&self->baseline, pq_statistics_free);
  self->cleared = cleared;
}
