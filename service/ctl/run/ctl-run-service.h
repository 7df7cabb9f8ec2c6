/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <perfq.h>

/* A run's own dbus-daemon and perfqd, and the application that they serve. That is perfqctl itself:
 * the command's processes put their results in our area, and our relay delivers them. The daemons
 * leave nothing on disk but the log, and end when we do. Starts zeroed. */
typedef struct
{
  char *address;        /* (owned) */
  GDBusConnection *bus; /* (owned) */
  int area;             /* the memfd for the command to inherit, or -1 */

  PerfEventsCounters *counters; /* (owned) */
  GPid bus_pid;
  GPid perfqd_pid;
  int messages; /* (owned) a memfd with the daemons' standard error; 0 until they start */
  guint subscription;
  guint n_direct;
} CtlRunService;

typedef struct
{
  const char *app;
  const char *events;
  guint sample_every;
  const char *log; /* (nullable) */
} CtlRunSettings;

/* What a report lacks, or may lack. */
typedef struct
{
  guint64 n_dropped;
  guint n_direct;     /* connections of processes that could not map the area */
  guint64 n_unlogged; /* results that are in the report and not in the log's rows */
  char *log_error;    /* (owned) (nullable) */
} CtlRunLosses;

gboolean
ctl_run_service_start (CtlRunService *self, const CtlRunSettings *settings, GError **error);

/* Takes @environment, and returns it with the way to this service. */
GStrv ctl_run_service_announce (const CtlRunService *self, const char *app, GStrv environment);

/* Has the relay look at the area, which a process in another network namespace cannot ask for. */
void ctl_run_service_nudge (CtlRunService *self);

/* Returns when all results so far are in the statistics and the log. The area gives no later ones.
 */
gboolean ctl_run_service_finish (CtlRunService *self, CtlRunLosses *losses, GError **error);

/* Stops the daemons. It may be called again. */
void ctl_run_service_clear (CtlRunService *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CtlRunService, ctl_run_service_clear)
