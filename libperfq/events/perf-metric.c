/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "events/perf-metric-private.h"

#include "events/perf-processor-private.h"

/* A metric's inputs have no modifier, or all have ":u", or all have ":k". */
#define N_MODES 3
#define MAX_INPUTS 8

/* Takes the inputs in the order of the table, and returns FALSE where the metric is undefined. */
typedef gboolean (*Formula) (const guint64 *inputs, guint64 wall_ns, double *value);

typedef struct
{
  const char *name;
  const char *inputs[N_MODES][MAX_INPUTS + 1];
  Formula formula;
  const char *unit;
  const char *description;
  guint vendors; /* those whose events mean what the formula needs; 0 for all */
} Metric;

static gboolean
divide_by (double dividend, guint64 divisor, double *value)
{
  if (divisor != 0 && value != NULL)
    *value = dividend / (double) divisor;
  return divisor != 0;
}

static gboolean
ratio_of_two (const guint64 *inputs, guint64 wall_ns, double *value)
{
  return divide_by ((double) inputs[0], inputs[1], value);
}

static gboolean
percent_of_other (const guint64 *inputs, guint64 wall_ns, double *value)
{
  return divide_by (100 * (double) inputs[0], inputs[1], value);
}

static gboolean
per_thousand (const guint64 *inputs, guint64 wall_ns, double *value)
{
  return divide_by (1000 * (double) inputs[0], inputs[1], value);
}

static gboolean
percent_of_wall (const guint64 *inputs, guint64 wall_ns, double *value)
{
  return divide_by (100 * (double) inputs[0], wall_ns, value);
}

/* clang-format off */
#define ONE(a) { { a }, { a ":u" }, { a ":k" } }
#define TWO(a, b) { { a, b }, { a ":u", b ":u" }, { a ":k", b ":k" } }

/* Where counters are short, the inputs of the earlier metrics are the ones kept together. */
static const Metric metrics[] = {
  { "ipc", TWO ("instructions", "cycles"), ratio_of_two, "", "Instructions per cycle: instructions / cycles" },
  { "cache-miss-rate", TWO ("cache-misses", "cache-references"), percent_of_other, "%", "Cache accesses that missed: cache-misses / cache-references" },
  { "branch-miss-rate", TWO ("branch-misses", "branch-instructions"), percent_of_other, "%", "Branches mispredicted: branch-misses / branch-instructions" },
  { "dtlb-miss-rate", TWO ("dTLB-load-misses", "dTLB-loads"), percent_of_other, "%", "Data TLB look-ups that missed, on Intel and Arm: dTLB-load-misses / dTLB-loads", PERF_VENDOR_INTEL | PERF_VENDOR_ARM },
  { "itlb-miss-rate", TWO ("iTLB-load-misses", "iTLB-loads"), percent_of_other, "%", "Instruction TLB look-ups that missed, on Arm: iTLB-load-misses / iTLB-loads", PERF_VENDOR_ARM },
  { "cpu-utilization", ONE ("task-clock"), percent_of_wall, "%", "Share of one CPU used: task-clock / wall time" },
  { "cache-mpki", TWO ("cache-misses", "instructions"), per_thousand, "", "Cache misses for 1,000 instructions: cache-misses / instructions" },
  { "branch-mpki", TWO ("branch-misses", "instructions"), per_thousand, "", "Mispredictions for 1,000 instructions: branch-misses / instructions" },
  { "retiring", TWO ("retiring-slots", "pipeline-slots"), percent_of_other, "%", "The core did useful work: retiring-slots / pipeline-slots" },
  { "bad-speculation", TWO ("bad-speculation-slots", "pipeline-slots"), percent_of_other, "%", "The core's work was thrown away: bad-speculation-slots / pipeline-slots" },
  { "frontend-bound", TWO ("frontend-bound-slots", "pipeline-slots"), percent_of_other, "%", "The core waited for instructions: frontend-bound-slots / pipeline-slots" },
  { "backend-bound", TWO ("backend-bound-slots", "pipeline-slots"), percent_of_other, "%", "The core waited for data or execution units: backend-bound-slots / pipeline-slots" },
};
/* clang-format on */

static const char *metric_names[G_N_ELEMENTS (metrics) + 1];

__attribute__ ((constructor)) static void
collect_names (void)
{
  for (guint i = 0; i < G_N_ELEMENTS (metrics); i++)
    metric_names[i] = metrics[i].name;
}

static const Metric *
find_metric (const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (metrics); i++)
    if (g_ascii_strcasecmp (metrics[i].name, name) == 0)
      return &metrics[i];
  return NULL;
}

static gboolean
holds_here (const Metric *metric)
{
  return metric->vendors == 0 || (metric->vendors & perf_processor_get ().vendor) != 0;
}

gboolean
perf_metric_holds_here (const char *metric)
{
  return holds_here (find_metric (metric));
}

const char *const *
perf_metric_get_inputs (const char *metric, guint modes)
{
  const Metric *found = find_metric (metric);

  return found != NULL ? found->inputs[modes] : NULL;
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
  return metric_names;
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
 * perfq_metric_find_inputs:
 * @metric: a metric's name, in any letter case
 * @func: (scope call) (closure user_data): tells the status of an event
 * @user_data: passed to @func
 * @status: (out) (optional): the metric's: counted, scaled if an input is, or not counted
 *
 * Chooses the events that a metric is worked out from: those without a
 * modifier, or else all with `:u`, or else all with `:k`. Each must be counted
 * or scaled. A partial one will not do, since a ratio of counts that cover
 * different work means nothing. The TLB rates are also absent on processors
 * whose events count something other than look-ups.
 *
 * Returns: (transfer none) (nullable) (array zero-terminated=1): their names, in the order of
 *   [func@metric_evaluate], or %NULL if the metric is absent
 */
const char *const *
perfq_metric_find_inputs (const char *metric,
                          PerfStatusFunc func,
                          gpointer user_data,
                          PerfEventStatus *status)
{
  const Metric *found;

  g_return_val_if_fail (metric != NULL && func != NULL, NULL);

  found = find_metric (metric);
  for (guint mode = 0; found != NULL && mode < N_MODES; mode++)
    {
      PerfEventStatus worst = PERF_EVENT_STATUS_COUNTED;

      for (const char *const *input = found->inputs[mode]; *input != NULL; input++)
        {
          PerfEventStatus of_input = func (*input, user_data);

          worst = MAX (worst, of_input);
        }
      if (worst > PERF_EVENT_STATUS_SCALED || !holds_here (found))
        continue;
      if (status != NULL)
        *status = worst;
      return found->inputs[mode];
    }
  if (status != NULL)
    *status = PERF_EVENT_STATUS_NOT_COUNTED;
  return NULL;
}

/**
 * perfq_metric_evaluate:
 * @metric: a metric's name, in any letter case
 * @wall_ns: the wall time that the inputs cover, in nanoseconds
 * @inputs: (array length=n_inputs): the values of the events from [func@metric_find_inputs]
 * @n_inputs: how many there are
 * @value: (out) (optional): the metric, in its unit
 *
 * Applies a metric's formula. For a metric over many results, add up the
 * inputs and the wall times of those in which it is not absent.
 *
 * Returns: %FALSE if there is no such metric, it has more inputs, or the divisor is zero
 */
gboolean
perfq_metric_evaluate (const char *metric,
                       guint64 wall_ns,
                       const guint64 *inputs,
                       gsize n_inputs,
                       double *value)
{
  const Metric *found;

  g_return_val_if_fail (metric != NULL, FALSE);

  found = find_metric (metric);
  return found != NULL && n_inputs >= g_strv_length ((char **) found->inputs[0]) &&
         found->formula (inputs, wall_ns, value);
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
 * results. Its inputs may all be `:u` or all be `:k`, but are never mixed.
 * Where values have a status, use [func@metric_find_inputs] instead.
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

  /* The first release of perfqd counts on being asked for each input once, and in order. */
  found = find_metric (metric);
  for (guint mode = 0; found != NULL && mode < N_MODES; mode++)
    {
      const char *const *names = found->inputs[mode];
      guint64 inputs[MAX_INPUTS] = { 0 };
      guint n = 0;

      while (names[n] != NULL && func (names[n], &inputs[n], user_data))
        n++;
      if (names[n] == NULL && holds_here (found) && found->formula (inputs, wall_ns, value))
        return TRUE;
    }
  return FALSE;
}
