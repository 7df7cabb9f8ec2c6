/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-stats-view.h"

#include "pq-format.h"
#include "pq-metric.h"

gboolean
ctl_stats_view_parse (CtlStatsView *self,
                      CtlOptions *options,
                      CtlOptionFlags source,
                      GError **error)
{
  CtlRanking *ranking = &self->ranking;
  gboolean sum = FALSE;
  gboolean max = FALSE;
  const GOptionEntry entries[] = {
    { "sum", 0, 0, G_OPTION_ARG_NONE, &sum, "Use each event's sum, not its mean" },
    { "max", 0, 0, G_OPTION_ARG_NONE, &max, "Use each event's maximum, not its mean" },
    { "self", 0, 0, G_OPTION_ARG_NONE, &ranking->use_self,
      "Leave out the events of child queries" },
    { "details", 'd', 0, G_OPTION_ARG_NONE, &self->details, "Show all that is known of each name" },
    G_OPTION_ENTRY_NULL,
  };

  ranking->standard_columns = "count,sum,mean,p50,p95,p99,max";
  g_option_context_set_description (options->context,
                                    "A FIELD is count; sum, mean, p50, p95, p99 or max of the wall "
                                    "time; an event; or a metric.\n");
  if (!ctl_ranking_parse (ranking, options, source, entries, error))
    return FALSE;
  if (sum && max)
    return ctl_usage_error (error, "Give --sum or --max, not both.");
  if (sum || max)
    ranking->aggregate = sum ? PQ_AGGREGATE_SUM : PQ_AGGREGATE_MAX;
  return TRUE;
}

void
ctl_stats_view_clear (CtlStatsView *self)
{
  ctl_ranking_clear (&self->ranking);
}

GPtrArray *
ctl_stats_view_select (const CtlStatsView *self, const PqStatistics *statistics, guint *n_matching)
{
  GPtrArray *rows = ctl_ranking_select (&self->ranking, statistics);

  /* A row without a number is last. */
  if (rows->len > 1 &&
      !pq_status_has_number (
          ctl_ranking_get (&self->ranking, rows->pdata[0], &self->ranking.sort).status))
    ctl_warn ("No name has a number for %s, so they are in no order.", self->ranking.sort.name);

  *n_matching = rows->len;
  g_ptr_array_set_size (rows, (int) MIN (rows->len, self->ranking.limit));
  return rows;
}

static void
add_event_details (CtlTable *table, const PqRow *row, const PqRowEvent *event)
{
  const PqField field = pq_field_for_event (event->name, event->unit, event->scale);

  if (event->total.count == 0)
    return;

  ctl_table_add (table, CTL_STYLE_PLAIN, event->name);
  for (gboolean use_self = FALSE; use_self <= TRUE; use_self++)
    for (PqAggregate aggregate = PQ_AGGREGATE_MEAN; aggregate <= PQ_AGGREGATE_MAX; aggregate++)
      ctl_table_add_field_value (table, &field, pq_row_get (row, &field, aggregate, use_self));
}

static void
print_event_details (const PqRow *row)
{
  static const char *const titles[] = { "MEAN", "SUM", "MAX", "SELF MEAN", "SELF SUM", "SELF MAX" };
  g_autoptr (CtlTable) table = ctl_table_new ();

  ctl_table_add_column (table, "EVENT", CTL_COLUMN_TEXT);
  for (guint i = 0; i < G_N_ELEMENTS (titles); i++)
    ctl_table_add_column (table, titles[i], CTL_COLUMN_NUMBER);
  for (guint i = 0; i < row->n_events; i++)
    add_event_details (table, row, &row->events[i]);

  for (const char *const *metric = perfq_list_metrics (); *metric != NULL; metric++)
    {
      PqValue value = pq_row_get_metric (row, *metric);

      if (!pq_status_has_number (value.status))
        continue;
      ctl_table_add (table, CTL_STYLE_PLAIN, *metric);
      ctl_table_add_value (table, (double) value.number, perfq_metric_get_unit (*metric),
                           value.status);
      for (guint i = 1; i < G_N_ELEMENTS (titles); i++)
        ctl_table_add (table, CTL_STYLE_PLAIN, "");
    }

  ctl_table_print (table);
  ctl_table_print_legend (table);
}

static void
print_wall_details (const PqRow *row)
{
  const struct
  {
    const char *title;
    guint64 ns;
  } times[] = {
    { "MEAN", row->wall_sum_ns / row->count },
    { "SUM", row->wall_sum_ns },
    { "MIN", row->wall_min_ns },
    { "P50", row->wall_p50_ns },
    { "P95", row->wall_p95_ns },
    { "P99", row->wall_p99_ns },
    { "MAX", row->wall_max_ns },
  };
  g_autoptr (CtlTable) table = ctl_table_new ();

  ctl_table_add_column (table, "TIME", CTL_COLUMN_TEXT);
  for (guint i = 0; i < G_N_ELEMENTS (times); i++)
    ctl_table_add_column (table, times[i].title, CTL_COLUMN_NUMBER);
  ctl_table_add (table, CTL_STYLE_PLAIN, "wall");
  for (guint i = 0; i < G_N_ELEMENTS (times); i++)
    ctl_table_add_duration (table, (double) times[i].ns);
  ctl_table_print (table);
}

static void
print_details (const PqRow *row)
{
  g_autofree char *name = pq_row_format_name (row);
  g_autofree char *first = pq_format_time ((gint64) row->first_ns, CTL_STATS_TIME_FORMAT);
  g_autofree char *last = pq_format_time ((gint64) row->last_ns, CTL_STATS_TIME_FORMAT);

  ctl_print_paragraph (CTL_STYLE_BOLD, 0, "%s: %s", row->app, name);
  ctl_print ("Counted %" G_GUINT64_FORMAT, row->count);
  if (row->estimated_count > row->count)
    ctl_print (" of about %" G_GUINT64_FORMAT, row->estimated_count);
  ctl_print (", first at %s, last at %s\n", first, last);
  print_wall_details (row);
  /* The events that have had a number come first. */
  if (row->n_events > 0 && row->events[0].total.count > 0)
    print_event_details (row);
  ctl_print ("\n");
}

void
ctl_stats_view_print (const CtlStatsView *self, GPtrArray *rows)
{
  g_autofree char *caveats = ctl_ranking_list_caveats (rows);

  if (self->details)
    for (guint i = 0; i < rows->len; i++)
      print_details (rows->pdata[i]);
  else
    {
      g_autoptr (CtlTable) table = ctl_ranking_make_table (&self->ranking, rows);

      ctl_table_print (table);
      ctl_print ("\n");
      ctl_print_paragraph (CTL_STYLE_DIM, 0, "%s", ctl_ranking_describe (&self->ranking));
      ctl_table_print_legend (table);
    }

  if (caveats != NULL)
    ctl_print_paragraph (CTL_STYLE_DIM, 0, "%s", caveats);
}
