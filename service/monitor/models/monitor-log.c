/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-log.h"

#include "pq-totals.h"

#define MAX_STEPS 120
#define INSTRUCTIONS_PER_CHECK 10000

/* perfqd has written a result by then. */
#define SETTLING_NS (2000 * G_TIME_SPAN_MILLISECOND * 1000)

typedef struct
{
  char *path; /* (owned) */
  MonitorSpan span;
  PqRow *key; /* (owned) (nullable) */
} Request;

static void
request_free (gpointer data)
{
  Request *request = data;

  g_clear_pointer (&request->key, pq_row_free);
  g_free (request->path);
  g_free (request);
}

static int
is_cancelled (void *cancellable)
{
  return g_cancellable_is_cancelled (cancellable);
}

PqLogFile *
monitor_log_open (const char *path, GCancellable *cancellable, GError **error)
{
  PqLogFile *file = pq_log_file_open (path, error);

  if (file != NULL)
    sqlite3_progress_handler (file->sqlite, INSTRUCTIONS_PER_CHECK, is_cancelled, cancellable);
  return file;
}

static gboolean
resolve_span (PqTotals *totals, MonitorSpan span, PqPeriod *period, GError **error)
{
  gint64 now_ns = g_get_real_time () * 1000;
  gint64 end_ns = pq_ceil_minute (now_ns);
  PqPeriod first;
  PqPeriod last;

  if (!pq_totals_find_period (totals, 0, G_MAXINT64, FALSE, &first, error) ||
      !pq_totals_find_period (totals, 0, G_MAXINT64, TRUE, &last, error))
    return FALSE;

  /* The part of a minute that is still to come would look like a fall in the counts. */
  if (span.baseline_ns != 0)
    end_ns = pq_floor_minute (now_ns - SETTLING_NS);
  if (last.since_ns >= 0 && (span.is_finished || span.length_ns == 0))
    end_ns = last.until_ns;
  if (span.length_ns == 0)
    *period = (PqPeriod){ first.since_ns >= 0 ? first.since_ns : end_ns - PQ_MINUTE_NS, end_ns };
  else
    {
      period->until_ns = end_ns - MIN (span.n_back, end_ns / span.length_ns) * span.length_ns;
      period->since_ns = MAX (period->until_ns - span.length_ns, 0);
    }
  return TRUE;
}

/* Each divides the next, and so the hours and days that old totals are merged into. */
static gint64
choose_step (gint64 length_ns)
{
  static const gint64 round_minutes[] = { 1, 5, 15, 60, 120, 360, 1440 };
  gint64 step_ns = PQ_MINUTE_NS;

  for (guint i = 1; length_ns / step_ns > MAX_STEPS; i++)
    step_ns = i < G_N_ELEMENTS (round_minutes) ? round_minutes[i] * PQ_MINUTE_NS : 2 * step_ns;
  return step_ns;
}

static gboolean
read_steps (PqTotals *totals, MonitorSums *sums, GError **error)
{
  gint64 at_ns = (gint64) sums->statistics->since_ns;
  gint64 until_ns = (gint64) sums->statistics->now_ns;

  sums->step_ns = choose_step (until_ns - at_ns);
  sums->steps = g_ptr_array_new_with_free_func ((GDestroyNotify) pq_statistics_free);
  while (at_ns < until_ns)
    {
      gint64 next_ns = at_ns + MIN (sums->step_ns - at_ns % sums->step_ns, until_ns - at_ns);
      PqStatistics *step = pq_totals_sum (totals, at_ns, next_ns, NULL, error);

      if (step == NULL)
        return FALSE;
      g_ptr_array_add (sums->steps, step);
      at_ns = (gint64) step->now_ns;
    }
  return TRUE;
}

static gboolean
refuse_removed (gint64 start_ns, GError **error)
{
  g_autofree char *start = pq_format_time (start_ns, "%F %R");

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
               "The log’s size cap has removed the totals before %s. Choose a later period.",
               start);
  return FALSE;
}

static MonitorSums *
sum_period (PqTotals *totals, PqPeriod period, GError **error)
{
  PqStatistics *statistics;
  MonitorSums *sums;
  gint64 start_ns;

  if (!pq_totals_get_start (totals, &start_ns, error) ||
      (start_ns >= period.until_ns && !refuse_removed (start_ns, error)) ||
      (statistics = pq_totals_sum (totals, MAX (period.since_ns, start_ns), period.until_ns, NULL,
                                   error)) == NULL)
    return NULL;

  sums = monitor_sums_new (statistics);
  sums->is_cut = start_ns > period.since_ns;
  return sums;
}

static MonitorSums *
compare_periods (PqLogFile *file,
                 PqTotals *totals,
                 PqPeriod period,
                 gint64 shift_ns,
                 GError **error)
{
  PqFilter everything = { .until_ns = G_MAXINT64 };
  g_autoptr (PqSide) before = NULL;
  g_autoptr (PqSide) after = NULL;
  MonitorSums *sums;
  PqPeriod earlier;
  PqPeriod first;

  if (!pq_totals_find_period (totals, 0, G_MAXINT64, FALSE, &first, error) ||
      (after = pq_side_read (file, &everything, period, PQ_SIDE_WIDENED, "this period", error)) ==
          NULL)
    return NULL;

  if (shift_ns == MONITOR_PERIOD_BEFORE)
    shift_ns = after->period.until_ns - after->period.since_ns;
  earlier = (PqPeriod){ MAX (after->period.since_ns - shift_ns, 0),
                        MAX (after->period.until_ns - shift_ns, 0) };
  before = pq_side_read (file, &everything, earlier, PQ_SIDE_WIDENED, "the earlier period", error);
  if (before == NULL)
    return NULL;

  if (before->period.until_ns > after->period.since_ns)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                   "The two periods overlap, and that would hide a change. Move them apart.");
      return NULL;
    }

  sums = monitor_sums_new_compared (g_steal_pointer (&before), g_steal_pointer (&after));
  sums->log_start_ns = first.since_ns;
  return sums;
}

static gpointer
read_sums (gpointer data, GCancellable *cancellable, GError **error)
{
  const Request *request = data;
  PqFilter everything = { .until_ns = G_MAXINT64 };
  g_autoptr (PqLogFile) file = monitor_log_open (request->path, cancellable, error);
  g_autoptr (PqTotals) totals = file != NULL ? pq_totals_new (file, &everything, error) : NULL;
  g_autoptr (MonitorSums) sums = NULL;
  PqPeriod period;

  if (totals == NULL || !resolve_span (totals, request->span, &period, error))
    return NULL;
  if (request->key == NULL && request->span.baseline_ns != 0)
    return compare_periods (file, totals, period, request->span.baseline_ns, error);
  if (request->key != NULL)
    pq_totals_set_key (totals, request->key);

  sums = sum_period (totals, period, error);
  if (sums == NULL || (request->key != NULL && !read_steps (totals, sums, error)))
    return NULL;
  return g_steal_pointer (&sums);
}

void
monitor_log_read_sums (MonitorReader *reader, const char *path, MonitorSpan span, const PqRow *key)
{
  Request *request = g_new (Request, 1);

  *request = (Request){ g_strdup (path), span, key != NULL ? pq_row_new (key) : NULL };
  monitor_reader_start (reader, read_sums, request, request_free);
}
