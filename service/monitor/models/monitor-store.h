/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-feed.h"
#include "monitor-scope.h"

/* All that the window has gathered from results. Every part of it is bounded. */
typedef struct
{
  GListStore *metrics;     /* (owned) */
  MonitorHistory *history; /* (owned) */
  MonitorFeed *feed;       /* (owned) */
  MonitorScope *all;       /* (owned) */
  GHashTable *sources;     /* (owned) by the path of each connected application */
  guint series_budget;

  guint32 latest; /* when results were last taken, in seconds since 1970 */
  gboolean paused;
  guint64 n_skipped; /* results that came during the latest pause */
} MonitorStore;

MonitorStore *monitor_store_new (void);
void monitor_store_free (MonitorStore *self);

/* Results of an application that was not added count only towards all applications. */
void monitor_store_add_app (MonitorStore *self, const char *app_path);
void monitor_store_remove_app (MonitorStore *self, const char *app_path);

/* @now is in seconds since 1970. */
void monitor_store_add_batch (MonitorStore *self, const PqBatch *batch, guint32 now);
void monitor_store_set_paused (MonitorStore *self, gboolean paused);
void monitor_store_clear (MonitorStore *self);

/* Here a NULL @app_path means all applications. */
MonitorScope *monitor_store_get_scope (MonitorStore *self, const char *app_path);

/* Returns (transfer container) the metrics that the latest results of @app_path have, or any of
 * the records in @rows: wall time, the events, and last the derived ones. */
GPtrArray *monitor_store_list_columns (MonitorStore *self, const char *app_path, GPtrArray *rows);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorStore, monitor_store_free)
