/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-histogram.h"
#include "pq-result.h"

/* The name of an overflow row, which takes the names that have no row of their own. */
#define PQ_ROW_OTHER "(other)"

/* Room for two whole lists that have nothing in common. */
#define PQ_ROW_MAX_EVENTS (2 * PQ_MAX_EVENTS)
#define PQ_MAX_METRIC_INPUTS 8

#define PQ_N_BOUNDS 25
extern const guint64 pq_row_bounds[PQ_N_BOUNDS];

typedef struct
{
  guint64 count; /* the results that had a number */
  guint64 sum;
  guint64 max;
} PqSums;

typedef struct
{
  const char *name; /* within a row, an interned GRefString that the row owns */
  const char *unit; /* likewise */
  double scale;
  guint8 flags;   /* all the PerfEventFlags that came with a number */
  guint8 missing; /* the latest PerfEventStatus without a number, or 0 */
  PqSums total;
  PqSums self;
  guint64 n_scaled;
  guint64 n_partial;
} PqRowEvent;

/* A ratio is only right over the results that had all its inputs, so each has sums of its own. */
typedef struct
{
  const char *name; /* as perfq_list_metrics() has it */
  double stated;    /* perfqd's figure, in a row that came without the sums; otherwise NAN */
  guint64 wall_ns;
  guint64 inputs[PQ_MAX_METRIC_INPUTS];
} PqRowMetric;

/* The statistics of one query name in one application. */
typedef struct
{
  /* Its key. A row that is only a key has nothing else, and borrows the strings. */
  const char *app;  /* (owned) */
  const char *name; /* (owned) */
  guint32 uid;
  gboolean overflow;

  guint64 count;
  guint64 estimated_count;
  guint64 first_ns;
  guint64 last_ns;
  guint64 wall_sum_ns;
  guint64 wall_max_ns; /* 0 in a gain */
  guint n_events;
  guint n_buckets;
  PqRowEvent *events; /* (owned) */
  guint64 *buckets;   /* (owned) the wall times up to each bound, and above the one before */

  /* A whole row is one of perfqd's statistics, or a client's copy of it. The log's totals and
   * gains lack what follows, and the events' maxima, since those cannot be added or subtracted.
   * The row of a PqSample has the percentiles. */
  gboolean is_whole;
  guint n_metrics;
  PqRowMetric *metrics;   /* (owned) */
  PqHistogram *histogram; /* (owned) in perfqd, which works the next four out from it */
  guint64 wall_min_ns;
  guint64 wall_p50_ns;
  guint64 wall_p95_ns;
  guint64 wall_p99_ns;
} PqRow;

/* The memory that rows hold together. */
typedef struct
{
  gsize used;
  gsize limit;       /* past it, a row takes no new event */
  GHashTable *texts; /* (owned) the event names and units that have been paid for */
} PqRowBudget;

/* What an event's value in a row means. */
typedef enum
{
  PQ_AGGREGATE_MEAN,
  PQ_AGGREGATE_SUM,
  PQ_AGGREGATE_MAX,
} PqAggregate;

/* An empty row with the key of @key, at the start of a zeroed block of @size bytes. */
gpointer pq_row_alloc (const PqRow *key, gsize size);
#define pq_row_new(...) ((PqRow *) pq_row_alloc (__VA_ARGS__, sizeof (PqRow)))
void pq_row_free (PqRow *self);

/* For an empty row that results will be added to. */
void pq_row_make_whole (PqRow *self);

guint pq_row_hash (gconstpointer row);
gboolean pq_row_equal (gconstpointer a, gconstpointer b);

/* The name, for where nothing else tells an overflow row apart. A query that is really named so
 * gains a backslash, as does one that would then look like it. */
char *pq_row_format_name (const PqRow *self);

/* The same, where the overflow row has another name. */
char *pq_row_format_name_beside (const PqRow *self, const char *overflow_name);

/* Adds all that the row holds to @budget. */
void pq_row_charge (const PqRow *self, PqRowBudget *budget);

/* Charges what it grows by. */
void pq_row_add_result (PqRow *self, const PqResult *result, PqRowBudget *budget);

/* Sets the minimum and the percentiles of a row that has a histogram. */
void pq_row_find_percentiles (PqRow *self);

/* Adds the counts and wall times of @other, but none of its events. */
void pq_row_add_wall (PqRow *self, const PqRow *other);
PqRowEvent *pq_row_add_event (PqRow *self, const PqRowEvent *event);

/* Adds all that can be added of @other. */
void pq_row_add_row (PqRow *self, const PqRow *other);

/* What @now has gained over @before (nullable). That is all of it if the row was reset between. */
PqRow *pq_row_new_gain (const PqRow *now, const PqRow *before);

/* (nullable) */
PqRowEvent *pq_row_find_event (const PqRow *self, const char *name);

/* @aggregate and @use_self apply to events. The wall time is the mean. */
PqValue
pq_row_get (const PqRow *self, const PqField *field, PqAggregate aggregate, gboolean use_self);

/* A whole row as an a{sv} of GetStatistics, and back. */
GVariant *pq_row_to_variant (const PqRow *self);
PqRow *pq_row_new_from_variant (GVariant *variant, gsize n_buckets, GError **error);

static inline void
pq_add_saturating (guint64 *sum, guint64 value)
{
  if (!g_uint64_checked_add (sum, *sum, value))
    *sum = G_MAXUINT64;
}

static inline void
pq_sums_add (PqSums *self, guint64 value)
{
  self->count++;
  pq_add_saturating (&self->sum, value);
  self->max = MAX (self->max, value);
}

/* Adds one result's total, which is meaningless if @status has no number. */
static inline void
pq_row_event_add (PqRowEvent *self, guint64 value, PerfEventStatus status, PerfEventFlags flags)
{
  if (!pq_status_has_number (status))
    {
      self->missing = status;
      return;
    }

  pq_sums_add (&self->total, value);
  self->flags |= flags;
  self->n_scaled += status == PERF_EVENT_STATUS_SCALED;
  self->n_partial += status == PERF_EVENT_STATUS_PARTIAL;
}

/* In the event's unit, or NAN. */
long double
pq_row_event_aggregate (const PqRowEvent *self, PqAggregate aggregate, gboolean use_self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PqRow, pq_row_free)
