/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-order.h"
#include "monitor-recent.h"

#define MONITOR_FEED_MAX_ROWS 1000

/* There are fewer rows when they have many threads or children. */
#define MONITOR_FEED_MAX_BYTES ((gsize) 16 * 1024 * 1024)

/* The rows of the live table: of the records that pass its filter, the first in its order.
 * Every record competes as it arrives, so a slow query stays for as long as it is the slowest. */
typedef struct _MonitorFeed MonitorFeed;

MonitorFeed *monitor_feed_new (MonitorRecent *recent, GListStore *metrics);
void monitor_feed_free (MonitorFeed *self);

/* Each of these chooses anew, from the recent records and the older rows. */
void monitor_feed_set_app (MonitorFeed *self, const char *app_path, const char *app_name);
void monitor_feed_arrange (MonitorFeed *self, const char *search, MonitorOrder order);

void monitor_feed_offer (MonitorFeed *self, MonitorRecord *record);
void monitor_feed_clear (MonitorFeed *self);

/* Returns (transfer container) the rows as they are now. */
GPtrArray *monitor_feed_dup_rows (MonitorFeed *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorFeed, monitor_feed_free)
