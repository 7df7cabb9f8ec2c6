/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-plot.h"

#include "monitor-text.h"
#include "pq-format.h"
#include "pq-log-schema.h"

#include <math.h>

#define N_BARS 48
#define SECONDS_PER_TICK 20
#define MAX_TIME_TICKS 8

/* Past this ratio of the largest value to the smallest, a linear axis hides most of them. */
#define LOGARITHMIC_RATIO 8

static void
tick_clear (gpointer tick)
{
  g_free (((MonitorTick *) tick)->label);
}

static void
point_clear (gpointer point)
{
  g_free (((MonitorPoint *) point)->label);
}

static GArray *
array_new (guint element_size, GDestroyNotify clear)
{
  GArray *array = g_array_new (FALSE, FALSE, element_size);

  g_array_set_clear_func (array, clear);
  return array;
}

static MonitorPlot *
plot_new (void)
{
  MonitorPlot *self = g_new0 (MonitorPlot, 1);

  self->points = array_new (sizeof (MonitorPoint), point_clear);
  self->x_ticks = array_new (sizeof (MonitorTick), tick_clear);
  self->y_ticks = array_new (sizeof (MonitorTick), tick_clear);
  self->markers = array_new (sizeof (MonitorTick), tick_clear);
  return self;
}

void
monitor_plot_free (MonitorPlot *self)
{
  g_array_unref (self->points);
  g_array_unref (self->x_ticks);
  g_array_unref (self->y_ticks);
  g_array_unref (self->markers);
  g_free (self->x_title);
  g_free (self->y_title);
  g_free (self->summary);
  g_free (self);
}

/* Takes @label. */
static void
add_tick (GArray *ticks, double position, char *label)
{
  g_array_append_vals (ticks, &(MonitorTick){ position, label }, 1);
}

/* A round step that covers @span in four at most. Bytes are round in powers of two. */
static double
choose_step (double span, const char *unit)
{
  double power = pow (10, floor (log10 (span / 4)));

  if (g_str_equal (unit, "bytes"))
    return exp2 (ceil (log2 (span / 4)));
  if (power * 4 >= span)
    return power;
  if (power * 8 >= span)
    return power * 2;
  return power * 20 >= span ? power * 5 : power * 10;
}

/* Gives the plot a y axis from zero, and turns its points' values into heights. */
static void
fit_y_axis (MonitorPlot *self, const char *unit, double least_step)
{
  double highest = 0;
  double step;
  int n_steps;

  for (guint i = 0; i < self->points->len; i++)
    highest = fmax (highest, g_array_index (self->points, MonitorPoint, i).height);

  step = highest > 0 ? fmax (choose_step (highest, unit), least_step) : 1;
  n_steps = MAX (1, (int) ceil (highest / step));
  for (int i = 0; i <= n_steps; i++)
    add_tick (self->y_ticks, (double) i / n_steps, pq_format_quantity (i * step, unit));
  for (guint i = 0; i < self->points->len; i++)
    g_array_index (self->points, MonitorPoint, i).height /= n_steps * step;
}

static char *
format_second (guint32 time)
{
  return pq_format_time ((gint64) time * 1000000000, "%H:%M:%S");
}

/* Gives a plot over time its titles and its y axis. A count is per @period. */
static void
finish_timeline (MonitorPlot *self,
                 const MonitorMetric *metric,
                 MonitorStat stat,
                 const char *period,
                 const char *latest)
{
  const char *kind = stat == MONITOR_STAT_MAX ? "Maximum" : "Mean";

  if (stat == MONITOR_STAT_COUNT)
    self->y_title = g_strdup_printf ("Queries a %s", period);
  else
    self->y_title = g_strdup_printf ("%s of %s", kind, metric->name);
  fit_y_axis (self, stat == MONITOR_STAT_COUNT ? "" : metric->unit, 0);
  self->summary = g_strdup_printf ("%s: %s", self->y_title, latest);
}

MonitorPlot *
monitor_plot_new_timeline (const MonitorSeries *series,
                           const MonitorMetric *metric,
                           MonitorStat stat,
                           guint32 now)
{
  /* The ring's other place belongs to the second that is still filling. */
  const guint n_points = MONITOR_TIMELINE_SECONDS - 1;
  MonitorPlot *self = plot_new ();
  const char *latest = "no values in the last two minutes";

  for (guint i = 0; i < n_points; i++)
    {
      guint32 time = now - n_points + i;
      const MonitorSecond *second = monitor_series_get_second (series, time);
      MonitorPoint point = { NAN };

      if (time % SECONDS_PER_TICK == 0)
        add_tick (self->x_ticks, (i + 0.5) / n_points, format_second (time));
      if (second != NULL)
        {
          double number = stat == MONITOR_STAT_MAX ? second->max : second->mean;
          g_autofree char *when = format_second (time);
          g_autofree char *value = pq_format_quantity (number, metric->unit);
          g_autofree char *count = monitor_format_counted (second->count, "query", "queries");

          if (stat == MONITOR_STAT_COUNT)
            point = (MonitorPoint){ second->count, g_strdup_printf ("%s at %s", count, when) };
          else
            point = (MonitorPoint){ number, g_strdup_printf ("%s at %s, %s", value, when, count) };
          latest = point.label;
        }
      g_array_append_val (self->points, point);
    }

  finish_timeline (self, metric, stat, "second", latest);
  self->x_title = g_strdup ("The last two minutes");
  return self;
}

/* At round times of the local clock. */
static void
add_time_ticks (MonitorPlot *self, gint64 since_ns, gint64 until_ns)
{
  static const gint64 round_minutes[] = { 1, 2, 5, 10, 30, 60, 180, 360, 720, 1440 };
  g_autoptr (GDateTime) start = g_date_time_new_from_unix_local (since_ns / 1000000000);
  gint64 local_ns = since_ns + g_date_time_get_utc_offset (start) * 1000;
  gint64 length_ns = until_ns - since_ns;
  gint64 tick_ns = PQ_MINUTE_NS;

  for (guint i = 1; length_ns / tick_ns > MAX_TIME_TICKS; i++)
    tick_ns = i < G_N_ELEMENTS (round_minutes) ? round_minutes[i] * PQ_MINUTE_NS : 2 * tick_ns;
  for (gint64 at_ns = (tick_ns - local_ns % tick_ns) % tick_ns; at_ns < length_ns; at_ns += tick_ns)
    {
      gboolean is_midnight = (local_ns + at_ns) % (24 * PQ_HOUR_NS) == 0;

      add_tick (self->x_ticks, (double) at_ns / (double) length_ns,
                pq_format_time (since_ns + at_ns, is_midnight ? "%b %-e" : "%R"));
    }
}

static MonitorPoint
describe_step (const PqStatistics *step, const MonitorMetric *metric, MonitorStat stat)
{
  const PqRow *row = step->rows->pdata[0];
  const PqField field =
      stat == MONITOR_STAT_MAX ? (PqField){ PQ_FIELD_MAX, "", "ns" } : metric->field;
  g_auto (MonitorText) value = monitor_describe_row (row, &field, PQ_AGGREGATE_MEAN, FALSE);
  g_autofree char *when = monitor_format_period ((gint64) step->since_ns, (gint64) step->now_ns);
  g_autofree char *count = monitor_format_counted (row->count, "query", "queries");

  if (stat == MONITOR_STAT_COUNT)
    return (MonitorPoint){ (double) row->count * PQ_MINUTE_NS /
                               (double) (step->now_ns - step->since_ns),
                           g_strdup_printf ("%s from %s", count, when) };
  return (MonitorPoint){ (double) pq_row_get (row, &field, PQ_AGGREGATE_MEAN, FALSE).number,
                         g_strdup_printf ("%s from %s, %s", value.text, when, count) };
}

MonitorPlot *
monitor_plot_new_steps (const MonitorSums *sums, const MonitorMetric *metric, MonitorStat stat)
{
  gint64 since_ns = (gint64) sums->statistics->since_ns;
  gint64 until_ns = (gint64) sums->statistics->now_ns;
  gint64 first_ns = since_ns - since_ns % sums->step_ns;
  gint64 at_ns = first_ns;
  MonitorPlot *self = plot_new ();
  const char *latest = "no queries";

  /* Where the log has merged its totals, one step covers several points. */
  for (guint i = 0; i < sums->steps->len; i++)
    {
      const PqStatistics *step = sums->steps->pdata[i];

      for (; at_ns < (gint64) step->now_ns; at_ns += sums->step_ns)
        {
          MonitorPoint point = { NAN };

          if (step->rows->len > 0)
            point = describe_step (step, metric, stat);
          if (!(point.height <= G_MAXFLOAT))
            point.height = NAN;
          latest = point.label ?: latest;
          g_array_append_val (self->points, point);
        }
    }

  self->bars = TRUE;
  add_time_ticks (self, first_ns, at_ns);
  finish_timeline (self, metric, stat, "minute", latest);
  self->x_title = monitor_format_period (since_ns, until_ns);
  return self;
}

/* How values are dealt into bars. */
typedef struct
{
  double low;
  double high;
  guint n_bars;
  gboolean whole;       /* a bar for each whole number */
  gboolean logarithmic; /* of the value plus the shift, which lets zero in */
  double shift;
} Bins;

static Bins
choose_bins (const MonitorSeries *series, const MonitorMetric *metric)
{
  double min = monitor_series_get (series, MONITOR_STAT_MIN);
  double max = monitor_series_get (series, MONITOR_STAT_MAX);
  Bins bins = { min, max, N_BARS };
  gboolean counts = metric->field.kind != PQ_FIELD_METRIC &&
                    (*metric->unit == '\0' || g_str_equal (metric->unit, "bytes"));

  if (counts && max < N_BARS)
    {
      guint n_bars = MAX ((guint) max + 1, 9);

      return (Bins){ -0.5, n_bars - 0.5, n_bars, .whole = TRUE };
    }

  /* Values that are all but equal stand as one bar in the middle. */
  if (min >= max * 0.9)
    return (Bins){ 0, max > 0 ? max * 2 : 1, 25 };

  if (min == 0)
    bins.shift = counts ? 1 : max / 1e4;
  bins.logarithmic =
      metric->field.kind != PQ_FIELD_METRIC && max > LOGARITHMIC_RATIO * (min + bins.shift);

  /* Bars narrower than the histogram's buckets would leave false gaps. */
  if (!bins.logarithmic)
    bins.n_bars = (guint) (32 * (1 - min / max));
  return bins;
}

static double
get_position (const Bins *bins, double value)
{
  if (!bins->logarithmic)
    return (value - bins->low) / (bins->high - bins->low);
  return log ((value + bins->shift) / (bins->low + bins->shift)) /
         log ((bins->high + bins->shift) / (bins->low + bins->shift));
}

static char *
format_position (const Bins *bins, double position, const char *unit)
{
  double low = bins->low + bins->shift;
  double high = bins->high + bins->shift;
  double value =
      bins->logarithmic ? low * pow (high / low, position) : low + (high - low) * position;

  return pq_format_quantity (value - bins->shift, unit);
}

static char *
describe_bar (const Bins *bins, guint bar, guint64 count, const char *unit)
{
  g_autofree char *queries = monitor_format_counted (count, "query", "queries");
  g_autofree char *from = format_position (bins, (double) bar / bins->n_bars, unit);
  g_autofree char *to = format_position (bins, (bar + 1.0) / bins->n_bars, unit);

  if (bins->whole)
    return g_strdup_printf ("%s with %u", queries, bar);
  return g_strdup_printf ("%s from %s to %s", queries, from, to);
}

static void
add_value_ticks (MonitorPlot *self, const Bins *bins, const char *unit)
{
  double step;

  if (bins->logarithmic)
    {
      static const double multiples[] = { 1, 2, 5 };
      double least = bins->low > 0 ? bins->low : bins->shift;
      guint n_multiples = bins->high / least > 1000 ? 1 : G_N_ELEMENTS (multiples);

      for (int power = (int) floor (log10 (least)); power <= log10 (bins->high); power++)
        for (guint i = 0; i < n_multiples; i++)
          {
            double value = multiples[i] * pow (10, power);

            if (value >= least && value <= bins->high)
              add_tick (self->x_ticks, get_position (bins, value),
                        pq_format_quantity (value, unit));
          }
      return;
    }

  step = fmax (choose_step ((bins->high - bins->low) / 2, unit), bins->whole);
  for (gint64 i = (gint64) ceil (bins->low / step); (double) i * step <= bins->high; i++)
    add_tick (self->x_ticks, get_position (bins, (double) i * step),
              pq_format_quantity ((double) i * step, unit));
}

static void
add_percentiles (MonitorPlot *self, const Bins *bins, const MonitorSeries *series, const char *unit)
{
  static const char *const names[] = { "p50", "p95", "p99" };
  g_autofree char *queries = monitor_format_counted (series->sums.total.count, "query", "queries");
  GString *summary = g_string_new (queries);

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      double value = monitor_series_get (series, MONITOR_STAT_P50 + i);
      g_autofree char *text = pq_format_quantity (value, unit);

      add_tick (self->markers, get_position (bins, value), g_strdup (names[i]));
      g_string_append_printf (summary, " · %s %s", names[i], text);
    }
  self->summary = g_string_free (summary, FALSE);
}

MonitorPlot *
monitor_plot_new_distribution (const MonitorSeries *series, const MonitorMetric *metric)
{
  MonitorPlot *self = plot_new ();
  Bins bins = choose_bins (series, metric);
  guint64 counts[N_BARS] = { 0 };

  for (guint i = 0; i < series->histogram->n_buckets; i++)
    {
      guint64 steps;
      guint64 count = pq_histogram_get_bucket (series->histogram, i, &steps);
      double position = get_position (&bins, (double) steps * series->sums.scale);

      counts[MIN ((guint) (position * bins.n_bars), bins.n_bars - 1)] += count;
    }

  for (guint i = 0; i < bins.n_bars; i++)
    {
      MonitorPoint point = { NAN };

      if (counts[i] > 0)
        point =
            (MonitorPoint){ (double) counts[i], describe_bar (&bins, i, counts[i], metric->unit) };
      g_array_append_val (self->points, point);
    }

  self->bars = TRUE;
  self->y_title = g_strdup ("Queries");
  self->x_title = g_strconcat (metric->name, bins.logarithmic ? " (logarithmic)" : NULL, NULL);
  fit_y_axis (self, "", 1);
  add_value_ticks (self, &bins, metric->unit);
  add_percentiles (self, &bins, series, metric->unit);
  return self;
}
