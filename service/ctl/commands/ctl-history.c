/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-listing.h"
#include "pq-amount.h"
#include "pq-format.h"
#include "pq-row-json.h"
#include "pq-totals.h"

#define LONGEST_STEP_NS (PQ_MINUTE_NS * 60 * 24 * 366)

/* A line to show. With its events a row takes kilobytes, so it is read again to be printed. */
typedef struct
{
  long double key; /* with --sort */
  PqPeriod period;
  guint n_ids;
  gint64 ids[]; /* of its totals */
} Line;

typedef struct
{
  const CtlListing *listing;
  const CtlRanking *ranking;
  gint64 step_ns;
  gint64 offset_ns; /* of local time, so that a day starts at midnight */
  PqPeriod period;

  GPtrArray *lines; /* (owned) of Line, chosen so far */
  GPtrArray *rows;  /* (owned) of PqRow, not yet printed */
  guint64 n_shown;
  guint64 n_chosen; /* more than were shown, if the size cap took some meanwhile */
  gboolean has_more;
} History;

static gint64
find_step_start (const History *self, gint64 time_ns)
{
  return time_ns - (time_ns + self->offset_ns) % self->step_ns;
}

/* A merged hour or day belongs to the step in which it starts, and may make that longer. */
static gboolean
find_step (const History *self, PqTotals *totals, gint64 time_ns, PqPeriod *step, GError **error)
{
  gint64 start_ns = find_step_start (self, time_ns);
  PqPeriod before = { start_ns - 1, start_ns };

  if (start_ns > self->period.since_ns && !pq_totals_widen (totals, &before, error))
    return FALSE;

  *step = (PqPeriod){ MAX (before.until_ns, self->period.since_ns),
                      MIN (start_ns + self->step_ns, self->period.until_ns) };
  return pq_totals_widen (totals, step, error);
}

static void
print_json (const PqRow *row)
{
  g_autoptr (GString) json = pq_json_new ();

  pq_json_add_row_key (json, row);
  pq_json_add_count (json, "since_ns", row->first_ns);
  pq_json_add_count (json, "until_ns", row->last_ns);
  pq_json_add_totals (json, row);
  ctl_print_json (json);
}

static void
print_table (const History *self)
{
  g_autofree char *caveats = ctl_ranking_list_caveats (self->rows);
  g_autoptr (CtlTable) table = NULL;
  CtlRanking ranking = *self->ranking;

  for (guint i = 0; i < self->rows->len; i++)
    {
      const PqRow *row = self->rows->pdata[i];

      ranking.has_lengths |= (gint64) (row->last_ns - row->first_ns) > self->step_ns;
    }

  table = ctl_ranking_make_table (&ranking, self->rows);
  ctl_table_print (table);
  ctl_table_print_legend (table);
  if (caveats != NULL)
    ctl_print_paragraph (CTL_STYLE_DIM, 0, "%s", caveats);
}

static void
print_rows (History *self)
{
  for (guint i = 0; self->listing->options->json && i < self->rows->len; i++)
    print_json (self->rows->pdata[i]);
  if (!self->listing->options->json && self->rows->len > 0)
    print_table (self);

  self->n_shown += self->rows->len;
  g_ptr_array_set_size (self->rows, 0);
}

static Line *
line_new (const History *self, const PqRow *row, const GArray *ids)
{
  Line *line = g_malloc (sizeof (Line) + ids->len * sizeof (gint64));

  line->period = (PqPeriod){ (gint64) row->first_ns, (gint64) row->last_ns };
  line->n_ids = ids->len;
  memcpy (line->ids, ids->data, ids->len * sizeof (gint64));
  line->key = pq_value_get_sort_key (ctl_ranking_get (self->ranking, row, &self->ranking->sort));
  return line;
}

static int
compare_keys (gconstpointer a, gconstpointer b)
{
  long double left = (*(Line *const *) a)->key;
  long double right = (*(Line *const *) b)->key;

  return (left < right) - (left > right);
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  gint64 left = (*(Line *const *) a)->period.since_ns;
  gint64 right = (*(Line *const *) b)->period.since_ns;

  return (left > right) - (left < right);
}

static gboolean
add_step (History *self, PqTotals *totals, PqPeriod step, GError **error)
{
  g_autoptr (GHashTable) ids =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  g_autoptr (PqStatistics) sums = pq_totals_sum (totals, step.since_ns, step.until_ns, ids, error);
  g_autoptr (GPtrArray) chosen = NULL;

  if (sums == NULL)
    return FALSE;

  chosen = ctl_ranking_select (self->ranking, sums);
  for (guint i = 0; i < chosen->len; i++)
    g_ptr_array_add (self->lines, line_new (self, chosen->pdata[i],
                                            g_hash_table_lookup (ids, chosen->pdata[i])));
  return TRUE;
}

static gboolean
print_lines (History *self, PqTotals *totals, GError **error)
{
  for (guint i = 0; i < self->lines->len && ctl_output_check (NULL); i++)
    {
      const Line *line = self->lines->pdata[i];

      self->n_chosen++;
      if (!pq_totals_sum_again (totals, line->period, line->ids, line->n_ids, self->rows, error))
        return FALSE;
      if (self->rows->len == CTL_LISTING_PAGE)
        print_rows (self);
    }
  print_rows (self);
  g_ptr_array_set_size (self->lines, 0);
  return TRUE;
}

static void
apply_limit (History *self)
{
  if (self->ranking->is_sorted)
    g_ptr_array_sort (self->lines, compare_keys);
  self->has_more |= self->lines->len > self->listing->limit;
  g_ptr_array_set_size (self->lines, (int) MIN (self->lines->len, self->listing->limit));
}

/* The latest lines are found from the end. All of them are printed as they come. */
static gboolean
print_steps (History *self, PqTotals *totals, GError **error)
{
  const CtlListing *listing = self->listing;
  gboolean is_streamed = !self->ranking->is_sorted && listing->limit == CTL_LISTING_ALL;
  PqPeriod rest = self->period;

  while (ctl_output_check (NULL) && (self->ranking->is_sorted || !self->has_more))
    {
      PqPeriod found, step;

      if (!pq_totals_find_period (totals, rest.since_ns, rest.until_ns, !is_streamed, &found,
                                  error))
        return FALSE;
      if (found.since_ns < 0)
        break;
      if (!find_step (self, totals, found.since_ns, &step, error))
        return FALSE;

      /* Otherwise a part of it, which perfqd has merged just now, would be shown twice. */
      if (step.since_ns < rest.since_ns || step.until_ns > rest.until_ns)
        self->n_chosen++;
      else if (!add_step (self, totals, step, error))
        return FALSE;

      if (is_streamed)
        rest.since_ns = step.until_ns;
      else
        rest.until_ns = step.since_ns;

      if (is_streamed && self->lines->len >= CTL_LISTING_PAGE && !print_lines (self, totals, error))
        return FALSE;
      if (self->lines->len > listing->limit)
        apply_limit (self);
    }

  apply_limit (self);
  if (!self->ranking->is_sorted)
    g_ptr_array_sort (self->lines, compare_times);
  return print_lines (self, totals, error);
}

/* A step that the size cap has cut starts where its totals do, and does not pass for a whole one.
 */
static gboolean
print_what_is_left (History *self, PqTotals *totals, GError **error)
{
  gint64 asked_ns = self->period.since_ns;
  gint64 start_ns;
  g_autofree char *start = NULL;

  if (!pq_totals_get_start (totals, &start_ns, error))
    return FALSE;

  self->period.since_ns = MAX (asked_ns, start_ns);
  if (!pq_totals_widen (totals, &self->period, error) || !print_steps (self, totals, error) ||
      !pq_totals_get_start (totals, &start_ns, error))
    return FALSE;

  start = pq_format_time (start_ns, "%F %R");
  if (asked_ns < start_ns && (self->ranking->is_sorted || !self->has_more))
    ctl_warn (PQ_TOTALS_REMOVED ". " PQ_TOTALS_ADVICE, start);
  if (self->n_shown < self->n_chosen)
    ctl_warn ("Some lines are left out, because perfqd merged or removed their totals while they "
              "were being read. Run the command again.");
  return TRUE;
}

gboolean
ctl_history_print (const CtlListing *listing, const char *step, GError **error)
{
  PqFilter *filter = &listing->options->filter;
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func ((GDestroyNotify) pq_row_free);
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (PqLogFile) file = NULL;
  g_autoptr (PqTotals) totals = NULL;
  guint64 step_ns = PQ_MINUTE_NS;
  History self = {
    .listing = listing,
    .ranking = &listing->ranking,
    .offset_ns = pq_floor_minute (g_date_time_get_utc_offset (listing->options->now) * 1000),
    .period = { pq_floor_minute (filter->since_ns), pq_ceil_minute (filter->until_ns) },
    .lines = lines,
    .rows = rows,
  };

  if (step != NULL && !pq_parse_duration (step, &step_ns, error))
    return FALSE;
  if (step_ns == 0 || step_ns % PQ_MINUTE_NS != 0 || step_ns > LONGEST_STEP_NS)
    return ctl_usage_error (error, "--step needs a whole number of minutes, up to a year.");
  self.step_ns = (gint64) step_ns;

  if ((file = ctl_log_file_find (listing->options, listing->log, error)) == NULL ||
      (totals = pq_totals_new (file, filter, error)) == NULL ||
      !print_what_is_left (&self, totals, error))
    return FALSE;

  if (self.n_shown > 0 && !listing->options->json)
    ctl_print_paragraph (CTL_STYLE_DIM, 0, "%s", ctl_ranking_describe (self.ranking));
  ctl_listing_report (listing, self.n_shown, self.has_more);
  return TRUE;
}
