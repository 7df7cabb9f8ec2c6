/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

/* Runs in another thread, and returns its result or NULL. */
typedef gpointer (*MonitorReadFunc) (gpointer request, GCancellable *cancellable, GError **error);

/* Keeps the latest outcome of something that is slow to read, and paces the readings so that they
 * take a tenth of the time at most. Its owner asks whether one is due, and starts it. */
typedef struct
{
  gpointer result; /* (owned) (nullable) */
  char *error;     /* (owned) (nullable) plain text; then there is no result */

  /* private */
  GDestroyNotify free_result;
  guint least_pause_ms;
  void (*notify) (gpointer owner);
  gpointer owner;
  GCancellable *cancellable; /* (owned) (nullable) set during a reading */
  gint64 started;
  gint64 due;
} MonitorReader;

/* @notify is called for each outcome. */
void monitor_reader_init (MonitorReader *self,
                          GDestroyNotify free_result,
                          guint least_pause_ms,
                          void (*notify) (gpointer owner),
                          gpointer owner);

/* Abandons any reading and forgets the outcome, so that the next is due. It frees all it has. */
void monitor_reader_reset (MonitorReader *self);

gboolean monitor_reader_is_due (const MonitorReader *self);

/* Takes @request. It abandons a reading that is under way. */
void monitor_reader_start (MonitorReader *self,
                           MonitorReadFunc func,
                           gpointer request,
                           GDestroyNotify free_request);
