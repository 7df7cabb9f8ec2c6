/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-app.h"
#include "monitor-inbox.h"
#include "monitor-statistics.h"
#include "monitor-store.h"
#include "pq-mirror.h"

typedef enum
{
  MONITOR_SERVICE_CONNECTING,
  MONITOR_SERVICE_NO_BUS,
  MONITOR_SERVICE_ABSENT,
  MONITOR_SERVICE_FAILED,
  MONITOR_SERVICE_READY,
  MONITOR_SERVICE_UNWANTED, /* the window shows a log file */
} MonitorServiceState;

#define MONITOR_TYPE_SERVICE (monitor_service_get_type ())
G_DECLARE_FINAL_TYPE (MonitorService, monitor_service, MONITOR, SERVICE, GObject)

/* perfqd as the window sees it, across restarts. It fills the store with every result, and
 * emits ::changed for its state, any settings and new statistics. Its fields are for reading. */
struct _MonitorService
{
  GObject parent_instance;

  GBusType bus_type;
  MonitorServiceState state;
  char *error;         /* (owned) (nullable) why it failed, or why a batch could not be read */
  MonitorStore *store; /* (owned) */
  MonitorStatistics *statistics; /* (owned) */
  char *log_path;                /* (owned) (nullable) it outlasts the connection */
  GListStore *apps;              /* (owned) MonitorApp, oldest first */
  gboolean own_only;             /* other users' results are withheld */
  guint64 n_lost;                /* results that perfqd dropped because we were slow */

  PqMirror *mirror; /* (owned) (nullable) set in the ready state */

  /* private */

  GCancellable *cancellable; /* (owned) ends with the name's owner */
  guint watch_id;
  MonitorInbox *inbox; /* (owned) (nullable) */
  guint64 subscription_lost;
};

MonitorService *monitor_service_new (GBusType bus_type);

/* One that never connects, and has only that log. */
MonitorService *monitor_service_new_for_log (const char *path);

/* Starts again, which also asks the bus to start perfqd. */
void monitor_service_reconnect (MonitorService *self);

void monitor_service_set_paused (MonitorService *self, gboolean paused);
void monitor_service_clear (MonitorService *self);

/* Undoes what clearing has done to the statistics. */
void monitor_service_show_all (MonitorService *self);

/* Returns (transfer none) (nullable) the latest statistics. They are read only while they are
 * asked for. */
MonitorSums *monitor_service_poll_sums (MonitorService *self);

/* Returns (transfer none) (nullable). */
MonitorApp *monitor_service_get_app (MonitorService *self, guint position);
