/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-metric.h"

/* An event's name without a modifier, and with each. */
#define N_MODES 3
#define IN_EACH_MODE(event)                                                                        \
  {                                                                                                \
    event, event ":u", event ":k"                                                                  \
  }

typedef struct
{
  const char *unit;
  double factor;
  const char *numerator[N_MODES];
  const char *denominator[N_MODES]; /* NULL: the wall time */
  const char *description;
} Metric;

/* In the same order as the table. */
static const char *const names[] = {
  "ipc",
  "cache-miss-rate",
  "branch-miss-rate",
  "dtlb-miss-rate",
  "itlb-miss-rate",
  "cpu-utilization",
  NULL,
};

/* clang-format off */
static const Metric metrics[] = {
  { "", 1, IN_EACH_MODE ("instructions"), IN_EACH_MODE ("cycles"), "Instructions per cycle: instructions / cycles" },
  { "%", 100, IN_EACH_MODE ("cache-misses"), IN_EACH_MODE ("cache-references"), "Cache accesses that missed: cache-misses / cache-references" },
  { "%", 100, IN_EACH_MODE ("branch-misses"), IN_EACH_MODE ("branch-instructions"), "Branches mispredicted: branch-misses / branch-instructions" },
  { "%", 100, IN_EACH_MODE ("dTLB-load-misses"), IN_EACH_MODE ("dTLB-loads"), "Data TLB look-ups that missed: dTLB-load-misses / dTLB-loads" },
  { "%", 100, IN_EACH_MODE ("iTLB-load-misses"), IN_EACH_MODE ("iTLB-loads"), "Instruction TLB look-ups that missed: iTLB-load-misses / iTLB-loads" },
  { "%", 100, IN_EACH_MODE ("task-clock"), { NULL }, "Share of one CPU used: task-clock / wall time" },
};
/* clang-format on */

G_STATIC_ASSERT (G_N_ELEMENTS (names) == G_N_ELEMENTS (metrics) + 1);

static const Metric *
find_metric (const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (metrics); i++)
    if (g_ascii_strcasecmp (names[i], name) == 0)
      return &metrics[i];
  return NULL;
}

/**
 * perfq_list_metrics:
 *
 * Lists the metrics that are derived from events, such as `ipc`.
 *
 * Returns: (transfer none) (array zero-terminated=1): their names
 */
const char *const *
perfq_list_metrics (void)
{
  return names;
}

/**
 * perfq_metric_get_unit:
 * @metric: a metric's name, in any letter case
 *
 * Gets a metric's unit: `%`, or empty for a plain ratio.
 *
 * Returns: (nullable): the unit, or %NULL if there is no such metric
 */
const char *
perfq_metric_get_unit (const char *metric)
{
  const Metric *found;

  g_return_val_if_fail (metric != NULL, NULL);

  found = find_metric (metric);
  return found != NULL ? found->unit : NULL;
}

/**
 * perfq_metric_get_description:
 * @metric: a metric's name, in any letter case
 *
 * Gets what a metric means, and the events that it is made from.
 *
 * Returns: (nullable): the description, or %NULL if there is no such metric
 */
const char *
perfq_metric_get_description (const char *metric)
{
  const Metric *found;

  g_return_val_if_fail (metric != NULL, NULL);

  found = find_metric (metric);
  return found != NULL ? found->description : NULL;
}

/**
 * perfq_metric_compute:
 * @metric: a metric's name, in any letter case
 * @wall_ns: the wall time that the values cover, in nanoseconds
 * @func: (scope call) (closure user_data): supplies the values of events
 * @user_data: passed to @func
 * @value: (out) (optional): the metric, in its unit
 *
 * Works a metric out from any source of values, such as sums over many
 * results. Its inputs may both be `:u` or both be `:k`, but are never mixed.
 *
 * Returns: %FALSE if there is no such metric, an input has no number, or the
 *   divisor is zero
 */
gboolean
perfq_metric_compute (const char *metric,
                      guint64 wall_ns,
                      PerfValueFunc func,
                      gpointer user_data,
                      double *value)
{
  const Metric *found;

  g_return_val_if_fail (metric != NULL, FALSE);
  g_return_val_if_fail (func != NULL, FALSE);

  found = find_metric (metric);
  for (guint mode = 0; found != NULL && mode < N_MODES; mode++)
    {
      const char *divisor = found->denominator[mode];
      guint64 numerator = 0;
      guint64 denominator = wall_ns;

      if (func (found->numerator[mode], &numerator, user_data) &&
          (divisor == NULL || func (divisor, &denominator, user_data)) && denominator != 0)
        {
          if (value != NULL)
            *value = found->factor * (double) numerator / (double) denominator;
          return TRUE;
        }
    }
  return FALSE;
}
