/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <math.h>

#include "ctl-commands.h"
#include "ctl-listing.h"
#include "ctl-time.h"
#include "pq-format.h"
#include "pq-row-json.h"
#include "pq-totals.h"

#define DEFAULT_PERIOD_NS (60 * PQ_MINUTE_NS)

/* A smaller change is shown without colour. */
#define NOTABLE_PERCENT 10

typedef struct
{
  gint64 since_ns;
  gint64 until_ns;
  gboolean is_cut; /* it starts later than was asked, because of the size cap */
} Period;

/* One name in both periods. */
typedef struct
{
  const PqRow *row;    /* the later one of these two that exists */
  const PqRow *before; /* (nullable) */
  const PqRow *after;  /* (nullable) */
  double change;       /* of the sort field */
} Pair;

typedef struct
{
  const CtlListing *listing;
  const CtlRanking *ranking;
  Period before;
  Period after;
  GArray *pairs; /* (owned) of Pair */
} Comparison;

static gboolean
choose_periods (Comparison *self, const char *baseline, GError **error)
{
  const CtlOptions *options = self->listing->options;
  g_auto (GStrv) ends = g_strsplit (baseline != NULL ? baseline : "", "..", 2);
  gint64 now_ns = g_date_time_to_unix (options->now) * 1000000000 + 1;
  Period *before = &self->before;
  Period *after = &self->after;
  gint64 length_ns;

  after->until_ns =
      pq_ceil_minute (options->filter.until_ns != G_MAXINT64 ? options->filter.until_ns : now_ns);
  after->since_ns = options->filter.since_ns != 0 ? pq_floor_minute (options->filter.since_ns)
                                                  : MAX (after->until_ns - DEFAULT_PERIOD_NS, 0);
  length_ns = after->until_ns - after->since_ns;
  if (length_ns <= 0)
    return ctl_usage_error (error, "The period to compare is empty. Give an earlier --since.");

  *before = (Period){ MAX (after->since_ns - length_ns, 0), after->since_ns };
  if (baseline == NULL)
    return TRUE;

  if (!ctl_parse_time (ends[0] != NULL ? ends[0] : "", options->now, &before->since_ns, error))
    return FALSE;
  before->since_ns = pq_floor_minute (before->since_ns);
  before->until_ns = before->since_ns + MIN (length_ns, G_MAXINT64 - before->since_ns);
  if (ends[1] != NULL && !ctl_parse_time (ends[1], options->now, &before->until_ns, error))
    return FALSE;

  /* Down, so that "A..B" and "--since B" share no minute. */
  before->until_ns = pq_floor_minute (before->until_ns);
  if (before->until_ns <= before->since_ns)
    return ctl_usage_error (error, "The baseline must end at least a minute after it starts.");
  if (before->since_ns < after->until_ns && after->since_ns < before->until_ns)
    ctl_warn ("The two periods overlap, so some results are in both.");
  return TRUE;
}

/* Otherwise every name that had lost its totals would pass for a new one. */
static gboolean
cut_period (Period *period, const char *title, gint64 start_ns, GError **error)
{
  g_autofree char *start = pq_format_time (start_ns, "%F %R");

  if (period->since_ns >= start_ns)
    return TRUE;
  if (period->until_ns <= start_ns)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   CTL_TOTALS_REMOVED ", so %s is gone. Choose later periods with --since and "
                                      "--baseline. " CTL_TOTALS_ADVICE,
                   start, title);
      return FALSE;
    }

  ctl_warn (CTL_TOTALS_REMOVED ", so a part of %s is gone, and it starts then.", start, title);
  period->since_ns = start_ns;
  period->is_cut = TRUE;
  return TRUE;
}

/* The size cap may move on while the period is being read. */
static PqStatistics *
sum_period (PqTotals *totals, Period *period, const char *title, GError **error)
{
  g_autoptr (PqStatistics) sums = NULL;
  gint64 start_ns;

  while (pq_totals_get_start (totals, &start_ns, error))
    {
      if (sums != NULL && start_ns <= period->since_ns)
        {
          period->since_ns = (gint64) sums->since_ns;
          period->until_ns = (gint64) sums->now_ns;
          return g_steal_pointer (&sums);
        }

      g_clear_pointer (&sums, pq_statistics_free);
      if (!cut_period (period, title, start_ns, error) ||
          (sums = pq_totals_sum (totals, period->since_ns, period->until_ns, NULL, error)) == NULL)
        break;
    }
  return NULL;
}

static void
report_young_log (const Comparison *self, PqTotals *totals)
{
  g_autofree char *start = NULL;
  PqPeriod first;

  if (!pq_totals_find_period (totals, 0, G_MAXINT64, FALSE, &first, NULL) ||
      first.since_ns < self->before.until_ns)
    return;

  start = pq_format_time (first.since_ns, "%F %R");
  ctl_warn ("The log begins at %s, after the baseline, so every name is new to it.", start);
}

/* In percent: infinite from zero, and NAN without both numbers. */
static double
get_change (const Comparison *self, const Pair *pair, const PqField *field, gboolean *is_exact)
{
  PqValue before = ctl_ranking_get (self->ranking, pair->before, field);
  PqValue after = ctl_ranking_get (self->ranking, pair->after, field);

  if (is_exact != NULL)
    *is_exact = MAX (before.status, after.status) == PERF_EVENT_STATUS_COUNTED;
  if ((self->before.is_cut || self->after.is_cut) &&
      (field->kind == PQ_FIELD_COUNT || field->kind == PQ_FIELD_SUM))
    return NAN;
  if (before.number == 0 && after.number == 0)
    return 0;
  return (double) ((after.number - before.number) * 100 / before.number);
}

static int
compare_pairs (gconstpointer first, gconstpointer second)
{
  const Pair *a = first;
  const Pair *b = second;
  double left = isnan (a->change) ? -INFINITY : a->change;
  double right = isnan (b->change) ? -INFINITY : b->change;

  return (left < right) - (left > right);
}

/* Thresholds apply to the later period, or to the earlier one for a name that has gone. */
static void
make_pairs (Comparison *self, const PqStatistics *before, const PqStatistics *after)
{
  g_autoptr (GPtrArray) present = ctl_ranking_select (self->ranking, after);
  g_autoptr (GPtrArray) past = ctl_ranking_select (self->ranking, before);

  for (guint i = 0; i < present->len; i++)
    {
      Pair pair = { present->pdata[i], g_hash_table_lookup (before->index, present->pdata[i]),
                    present->pdata[i] };

      pair.change = get_change (self, &pair, &self->ranking->sort, NULL);
      g_array_append_val (self->pairs, pair);
    }
  for (guint i = 0; i < past->len; i++)
    if (!g_hash_table_contains (after->index, past->pdata[i]))
      g_array_append_vals (self->pairs, &(Pair){ past->pdata[i], past->pdata[i], NULL, NAN }, 1);

  g_array_sort (self->pairs, compare_pairs);
  g_array_set_size (self->pairs, (guint) MIN (self->pairs->len, self->listing->limit));
}

/* Of both periods, since a change is only as good as either side. */
static GPtrArray *
list_rows (const Comparison *self)
{
  GPtrArray *rows = g_ptr_array_new ();

  for (guint i = 0; i < self->pairs->len; i++)
    {
      const Pair *pair = &g_array_index (self->pairs, Pair, i);

      if (pair->after != NULL)
        g_ptr_array_add (rows, (gpointer) pair->after);
      if (pair->before != NULL)
        g_ptr_array_add (rows, (gpointer) pair->before);
    }
  return rows;
}

static void
add_period_json (GString *json, const char *key, const Period *period, const PqRow *row)
{
  pq_json_begin_object (json, key);
  pq_json_add_count (json, "since_ns", (guint64) period->since_ns);
  pq_json_add_count (json, "until_ns", (guint64) period->until_ns);
  if (period->is_cut)
    pq_json_add_boolean (json, "partly_removed", TRUE);
  if (row != NULL)
    pq_json_add_totals (json, row);
  else
    pq_json_add_count (json, "count", 0);
  pq_json_end_object (json);
}

static void
print_json (const Comparison *self, const Pair *pair, GArray *fields)
{
  g_autoptr (GString) json = pq_json_new ();

  pq_json_add_row_key (json, pair->row);
  add_period_json (json, "before", &self->before, pair->before);
  add_period_json (json, "after", &self->after, pair->after);

  pq_json_begin_object (json, "change_percent");
  for (guint i = 0; i < fields->len; i++)
    {
      const PqField *field = &g_array_index (fields, PqField, i);
      double change = get_change (self, pair, field, NULL);

      if (isfinite (change))
        pq_json_add_double (json, field->name, change);
    }
  pq_json_end_object (json);
  ctl_print_json (json);
}

static const char *
describe_absence (const Comparison *self, const Pair *pair)
{
  if (pair->before == NULL)
    return self->before.is_cut ? "unknown" : "new";
  return self->after.is_cut ? "unknown" : "gone";
}

static void
add_change (const Comparison *self, CtlTable *table, const Pair *pair, const PqField *field)
{
  gboolean is_exact;
  double change = get_change (self, pair, field, &is_exact);
  g_autofree char *number = isfinite (change) ? pq_format_quantity (change, "%") : NULL;
  CtlStyle style = change > 0 ? CTL_STYLE_BAD : CTL_STYLE_GOOD;

  /* More of a count or of a metric is not always worse. */
  if (!(fabs (change) >= NOTABLE_PERCENT) || field->kind == PQ_FIELD_COUNT ||
      field->kind == PQ_FIELD_METRIC)
    style = CTL_STYLE_PLAIN;

  if (number != NULL)
    ctl_table_take (table, style,
                    g_strconcat (is_exact ? "" : "~", change > 0 ? "+" : "", number, NULL));
  else if (isinf (change))
    ctl_table_add (table, style, "from 0");
  else if (pair->before != NULL && pair->after != NULL)
    ctl_table_add_value (table, 0, "", PERF_EVENT_STATUS_NOT_COUNTED);
  else if (field == &self->ranking->sort)
    ctl_table_add (table, CTL_STYLE_WARNING, describe_absence (self, pair));
  else
    ctl_table_add (table, style, "");
}

static void
add_line (const Comparison *self, CtlTable *table, const Pair *pair, GArray *others)
{
  const PqRow *sides[] = { pair->before, pair->after };

  ctl_table_add (table, CTL_STYLE_PLAIN, pair->row->app);
  ctl_table_take (table, CTL_STYLE_PLAIN,
                  g_strdup_printf ("%" G_GUINT64_FORMAT " → %" G_GUINT64_FORMAT,
                                   pair->before != NULL ? pair->before->count : 0,
                                   pair->after != NULL ? pair->after->count : 0));
  for (guint i = 0; i < G_N_ELEMENTS (sides); i++)
    if (sides[i] != NULL)
      ctl_ranking_add_cell (self->ranking, table, sides[i], &self->ranking->sort);
    else
      ctl_table_add (table, CTL_STYLE_PLAIN, "");

  add_change (self, table, pair, &self->ranking->sort);
  for (guint i = 0; i < others->len; i++)
    add_change (self, table, pair, &g_array_index (others, PqField, i));
  ctl_table_take (table, pair->row->overflow ? CTL_STYLE_DIM : CTL_STYLE_PLAIN,
                  pq_row_format_name (pair->row));
}

static void
print_period (const char *title, const Period *period)
{
  g_autofree char *since = pq_format_time (period->since_ns, "%F %R");
  g_autofree char *until = pq_format_time (period->until_ns, "%F %R");

  ctl_print ("%-8s%s to %s\n", title, since, until);
}

static void
print_table (const Comparison *self, GPtrArray *rows, GArray *fields)
{
  static const char *const titles[] = { "COUNTS", "BEFORE", "AFTER", "CHANGE" };
  const PqField *sort = &self->ranking->sort;
  g_autofree char *caveats = ctl_ranking_list_caveats (rows);
  g_autoptr (CtlTable) table = ctl_table_new ();

  for (guint i = fields->len; i-- > 0;)
    if (g_str_equal (g_array_index (fields, PqField, i).name, sort->name))
      g_array_remove_index (fields, i);

  ctl_table_add_app_column (table, ctl_ranking_has_one_app (rows));
  for (guint i = 0; i < G_N_ELEMENTS (titles); i++)
    ctl_table_add_column (table, titles[i], CTL_COLUMN_NUMBER);
  for (guint i = 0; i < fields->len; i++)
    ctl_ranking_add_column (self->ranking, table, &g_array_index (fields, PqField, i));
  ctl_table_add_column (table, "QUERY", CTL_COLUMN_ELASTIC);
  for (guint i = 0; i < self->pairs->len; i++)
    add_line (self, table, &g_array_index (self->pairs, Pair, i), fields);

  ctl_print ("\n");
  ctl_table_print (table);
  ctl_print ("\n");
  ctl_table_print_legend (table);
  if (caveats != NULL)
    ctl_print_paragraph (CTL_STYLE_DIM, 0, "%s", caveats);
  ctl_print_paragraph (CTL_STYLE_DIM, 0, "BEFORE and AFTER are the %s%s. %s", sort->name,
                       sort->kind > PQ_FIELD_COUNT ? " wall time" : "",
                       ctl_ranking_describe (self->ranking));
}

static void
print_comparison (const Comparison *self)
{
  g_autoptr (GPtrArray) rows = list_rows (self);
  g_autoptr (GArray) fields = ctl_ranking_list_columns (self->ranking, rows);

  if (self->listing->options->json)
    {
      for (guint i = 0; i < self->pairs->len; i++)
        print_json (self, &g_array_index (self->pairs, Pair, i), fields);
      return;
    }

  print_period ("Before:", &self->before);
  print_period ("After:", &self->after);
  if (rows->len > 0)
    print_table (self, rows, fields);
}

gboolean
ctl_command_compare (CtlOptions *options, GError **error)
{
  g_auto (CtlListing) listing = { .limit = CTL_LISTING_ALL };
  g_autofree char *baseline = NULL;
  const GOptionEntry entries[] = {
    { "baseline", 'b', 0, G_OPTION_ARG_FILENAME, &baseline,
      "Compare with the period that starts then, not the one just before", "TIME[..TIME]" },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GArray) pairs = g_array_new (FALSE, FALSE, sizeof (Pair));
  g_autoptr (PqLogFile) file = NULL;
  g_autoptr (PqTotals) totals = NULL;
  g_autoptr (PqStatistics) before = NULL;
  g_autoptr (PqStatistics) after = NULL;
  Comparison self = { &listing, &listing.ranking, .pairs = pairs };

  g_option_context_set_description (
      options->context,
      "--since and --until choose the later period; by default it is the last hour. Names are in\n"
      "order of the rise in a FIELD: count; sum, mean (the default) or max of the wall time; an\n"
      "event; or a metric.\n");
  if (!ctl_listing_parse (&listing, options, entries, error))
    return FALSE;
  if (listing.ranking.sort_text == NULL)
    listing.ranking.sort_text = g_strdup ("mean");
  if (!ctl_listing_resolve (&listing, TRUE, error) || !choose_periods (&self, baseline, error))
    return FALSE;

  if ((file = ctl_log_file_find (options, listing.log, error)) == NULL ||
      (totals = pq_totals_new (file, &options->filter, error)) == NULL ||
      (before = sum_period (totals, &self.before, "the baseline", error)) == NULL ||
      (after = sum_period (totals, &self.after, "the later period", error)) == NULL)
    return FALSE;

  listing.ranking.standard_columns = options->json ? "count,sum,mean,max" : "mean";
  make_pairs (&self, before, after);
  print_comparison (&self);
  report_young_log (&self, totals);
  ctl_listing_report (&listing, pairs->len, FALSE);
  return TRUE;
}
