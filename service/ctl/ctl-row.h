/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <perfq.h>

typedef struct
{
  guint64 count; /* the results that had a number */
  guint64 sum;
  guint64 max;
} CtlSums;

typedef struct
{
  const char *name; /* interned */
  const char *unit; /* interned */
  double scale;
  PerfEventFlags flags;
  CtlSums total;
  CtlSums self;
  guint64 n_scaled;
  guint64 n_partial;
} CtlRowEvent;

/* The name of an overflow row, which takes the names that have no row of their own. */
#define CTL_ROW_OTHER "(other)"

/* The statistics of one query name in one application. */
typedef struct
{
  char *app;  /* (owned) */
  char *name; /* (owned) */
  guint32 uid;
  gboolean overflow;

  guint64 count;
  guint64 estimated_count;
  guint64 first_ns;
  guint64 last_ns;
  guint64 wall_sum_ns;
  GArray *buckets; /* (owned) of guint64, cumulative */
  GArray *events;  /* (owned) of CtlRowEvent */

  /* Only a row from perfqd has these, since they cannot be subtracted; so with each "max". */
  gboolean has_spread;
  guint64 wall_min_ns;
  guint64 wall_p50_ns;
  guint64 wall_p95_ns;
  guint64 wall_p99_ns;
  guint64 wall_max_ns;
  GVariant *missing; /* (owned) (nullable) a{ss} */
  GVariant *metrics; /* (owned) (nullable) a{sd} */
} CtlRow;

CtlRow *ctl_row_new (const char *app, const char *name);

/* From one a{sv} of GetStatistics. */
CtlRow *ctl_row_new_from_variant (GVariant *variant, gsize n_buckets, GError **error);

/* What @now has gained over @before (nullable). That is all of it if the row was reset between. */
CtlRow *ctl_row_new_gain (const CtlRow *now, const CtlRow *before);

void ctl_row_free (CtlRow *self);

/* By user, application, name and whether it is an overflow row. */
guint ctl_row_hash (gconstpointer row);
gboolean ctl_row_equal (gconstpointer a, gconstpointer b);

/* The name, for where nothing else tells an overflow row apart. A query that is really named so
 * gains a backslash, as does one that would then look like it. */
char *ctl_row_format_name (const CtlRow *self);

/* (nullable) */
CtlRowEvent *ctl_row_find_event (const CtlRow *self, const char *name);

/* Adds the counts and wall times of @other, but none of its events. */
void ctl_row_add_wall (CtlRow *self, const CtlRow *other);
void ctl_row_add_event (CtlRow *self, const CtlRowEvent *event);

typedef enum
{
  CTL_AGGREGATE_MEAN,
  CTL_AGGREGATE_SUM,
  CTL_AGGREGATE_MAX,
} CtlAggregate;

/* These return how far *@value can be trusted; it is in the event's or the metric's unit. */
PerfEventStatus ctl_row_get_event (const CtlRow *self,
                                   const char *name,
                                   CtlAggregate aggregate,
                                   gboolean use_self,
                                   long double *value);
PerfEventStatus ctl_row_get_metric (const CtlRow *self, const char *name, double *value);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlRow, ctl_row_free)
