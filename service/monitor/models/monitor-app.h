/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfq-dbus.h"
#include "pq-event-state.h"

#define MONITOR_TYPE_APP (monitor_app_get_type ())
G_DECLARE_FINAL_TYPE (MonitorApp, monitor_app, MONITOR, APP, GObject)

/* One connected application. It emits ::changed for its settings and its events' availability. */
struct _MonitorApp
{
  GObject parent_instance;

  char *path; /* (owned) */
  char *name; /* (owned) plain text */
  guint32 pid;
  PerfqDBusControl *control; /* (owned) */
  PerfqDBusApp *info;        /* (owned) */

  /* private */
  GArray *states; /* (owned) of PqEventState, whose reasons are plain text */
  gboolean probed;
};

/* NULL if @object is not an application. */
MonitorApp *monitor_app_new (GDBusObject *object);

/* Asks it, once, about the events that are not in its list. */
void monitor_app_probe (MonitorApp *self);

/* NULL until the application has tried @event. */
const PqEventState *monitor_app_get_availability (MonitorApp *self, const char *event);
