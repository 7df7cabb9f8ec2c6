/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-change.h"

#include "pq-format.h"

/* A smaller change is shown without colour. */
#define NOTABLE_PERCENT 10

static gboolean
may_be_noise (const PqChange *change)
{
  return change->certainty == PQ_CHANGE_NOISE || change->certainty == PQ_CHANGE_FEW_ROWS;
}

double
monitor_change_get_rank (const MonitorSums *sums, const PqRow *row, const PqField *field)
{
  PqChange change = pq_comparison_get_change (&sums->comparison, row, field);

  return may_be_noise (&change) ? atan (change.percent) * 1e-9 : change.percent;
}

static MonitorText
describe_stranger (const MonitorSums *sums, const PqField *field, gboolean is_new)
{
  if (field->kind != PQ_FIELD_MEAN)
    return (MonitorText){ NULL };
  if (!is_new)
    return (MonitorText){ g_strdup ("gone"), g_strdup ("Only the earlier period has this name.") };
  return (MonitorText){ g_strdup (sums->is_cut ? "new?" : "new"),
                        g_strdup ("The log has this name only in the later period.") };
}

static char *
format_percent (PqChange change)
{
  change.low = change.high = 0;
  change.certainty = PQ_CHANGE_EXACT;
  return pq_change_format (&change);
}

static char *
explain_certainty (const PqChange *change)
{
  const char *verdict = change->certainty == PQ_CHANGE_NOISE ? " Noise may explain it." : "";

  if (change->certainty == PQ_CHANGE_NO_ROWS)
    return g_strdup (" The log lacks some of the rows, so the noise is not known.");
  if (change->certainty == PQ_CHANGE_FEW_ROWS)
    return g_strdup (" There are too few queries to tell that from noise.");
  if (change->low == change->high || !isfinite (change->high_percent))
    return g_strdup (verdict);
  return g_strdup_printf (" The 95%% interval is %+.1f%% to %+.1f%%.%s", change->low_percent,
                          change->high_percent, verdict);
}

MonitorText
monitor_describe_change (const MonitorSums *sums, const PqRow *row, const PqField *field)
{
  const PqRow *earlier = pq_side_find (sums->before, row).row;
  const PqRow *later = pq_side_find (sums->after, row).row;
  PqChange change = pq_comparison_get_change (&sums->comparison, row, field);
  g_auto (MonitorText) before = { NULL };
  g_auto (MonitorText) after = { NULL };
  g_autofree char *certainty = NULL;
  g_autofree char *percent = NULL;
  MonitorText text = { NULL };

  if (earlier == NULL || later == NULL)
    return describe_stranger (sums, field, earlier == NULL);

  before = monitor_describe_row (earlier, field, PQ_AGGREGATE_MEAN, FALSE);
  after = monitor_describe_row (later, field, PQ_AGGREGATE_MEAN, FALSE);
  certainty = explain_certainty (&change);
  text.note = g_strdup_printf ("From %s to %s.%s", before.text, after.text, certainty);
  if (isnan (change.percent))
    return (MonitorText){ g_strdup ("—"), text.note, "missing" };

  percent = format_percent (change);
  if (may_be_noise (&change))
    return (MonitorText){ g_strdup_printf ("(%s)", percent), text.note, "missing" };
  if (change.certainty == PQ_CHANGE_NO_ROWS)
    return (MonitorText){ g_strconcat (percent, "?", NULL), text.note };

  /* More of a count or of a metric is not always worse. */
  if (fabs (change.percent) >= NOTABLE_PERCENT && field->kind != PQ_FIELD_COUNT &&
      field->kind != PQ_FIELD_METRIC)
    text.style = change.percent > 0 ? "worse" : "better";
  text.text = g_steal_pointer (&percent);
  return text;
}

char *
monitor_describe_comparison (const MonitorSums *sums)
{
  const PqPeriod earlier = sums->before->period;
  g_autofree char *before = monitor_format_period (earlier.since_ns, earlier.until_ns);
  g_autofree char *after =
      monitor_format_period (sums->after->period.since_ns, sums->after->period.until_ns);
  g_autofree char *start = pq_format_time (MAX (sums->log_start_ns, 0), "%F %R");
  GString *text = g_string_new (NULL);

  g_string_printf (text, "%s, against %s.", after, before);
  if (sums->is_cut)
    g_string_append (text, " The log’s size cap has removed what came before.");
  else if (sums->log_start_ns > earlier.since_ns)
    g_string_append_printf (text, " The log begins at %s.", start);
  if (!pq_comparison_has_counts (&sums->comparison))
    g_string_append (text, " They differ in length, so their counts do not compare.");
  g_string_append (text, " Noise may explain a change in brackets.");
  return g_string_free (text, FALSE);
}
