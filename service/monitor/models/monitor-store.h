/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-columns.h"
#include "monitor-dearest.h"
#include "monitor-feed.h"
#include "monitor-group.h"

/* All that the window has gathered from results. Every part of it is bounded. */
typedef struct
{
  GListStore *metrics;     /* (owned) */
  MonitorRecent *recent;   /* (owned) */
  MonitorFeed *feed;       /* (owned) */
  MonitorGroup *group;     /* (owned) (nullable) of the name that is open, as is the next */
  MonitorDearest *dearest; /* (owned) (nullable) */
  GHashTable *sources;     /* (owned) by the path of each connected application */
  guint64 n_results;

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

/* Each of these starts from the recent records, and gets all that follow until the next call. The
 * first keeps the group that it has for the same @key, and the second takes @dearest. */
const MonitorGroup *monitor_store_watch_name (MonitorStore *self, const PqRow *key);
void monitor_store_watch_dearest (MonitorStore *self, MonitorDearest *dearest);

/* For a result that came from the log. */
MonitorRecord *monitor_store_make_record (MonitorStore *self, const PqResult *result);

/* Here a NULL @app_path means all applications. */
guint64 monitor_store_count_results (MonitorStore *self, const char *app_path);

/* For the records in @rows, and the results of @app_path with its latest event list. */
MonitorColumns *
monitor_store_choose_columns (MonitorStore *self, const char *app_path, GPtrArray *rows);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorStore, monitor_store_free)
