/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-caveats.h"
#include "ctl-commands.h"
#include "ctl-listing.h"
#include "pq-format.h"
#include "pq-result-json.h"

#define DEFAULT_LIMIT 20

/* Two whole event lists. */
#define MAX_COLUMNS 128

/* Rows to show. Only their ids are kept, and they are read again to be printed. */
typedef struct
{
  gint64 first;
  gint64 last;
  long double key; /* with --sort, of its one row */
} Range;

typedef struct
{
  const CtlListing *listing;
  const CtlRanking *ranking;
  PqCursor *cursor; /* (owned) */
  GArray *ranges;   /* (owned) of Range */
  gboolean has_more;

  GArray *columns; /* (owned) of PqField */
  char *first_app; /* (owned) (nullable) */
  gboolean has_one_app;
  gboolean omits_date; /* on a terminal, if every row is of today */
  CtlTable *table;     /* (owned) */
  GString *line;       /* (owned) */
  CtlCaveats caveats;
  guint64 n_shown;
} View;

static void
view_clear (View *self)
{
  g_clear_pointer (&self->cursor, pq_cursor_free);
  g_array_unref (self->ranges);
  g_array_unref (self->columns);
  g_free (self->first_app);
  ctl_table_free (self->table);
  g_string_free (self->line, TRUE);
  ctl_caveats_clear (&self->caveats);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (View, view_clear)

static void
choose_latest (View *self, gint64 last_id)
{
  Range range = { 0, last_id };
  const PqResult *result;

  pq_cursor_seek_backward (self->cursor, 0, last_id);
  for (guint64 n = 0; self->listing->limit != CTL_LISTING_ALL && !self->has_more &&
                      (result = pq_cursor_next (self->cursor)) != NULL;
       n++)
    {
      if (n == 0)
        range.last = result->row;
      if (n < self->listing->limit)
        range.first = result->row;
      else
        self->has_more = TRUE;
    }
  if (range.first != 0 || self->listing->limit == CTL_LISTING_ALL)
    g_array_append_val (self->ranges, range);
}

static int
compare_ranges (gconstpointer first, gconstpointer second)
{
  const Range *a = first;
  const Range *b = second;

  if (a->key != b->key)
    return a->key > b->key ? -1 : 1;
  return a->first > b->first ? -1 : 1;
}

static void
keep_highest (View *self)
{
  g_array_sort (self->ranges, compare_ranges);
  self->has_more |= self->ranges->len > self->listing->limit;
  g_array_set_size (self->ranges, (guint) MIN (self->ranges->len, self->listing->limit));
}

static void
choose_highest (View *self)
{
  const PqResult *result;

  while ((result = pq_cursor_next (self->cursor)) != NULL)
    {
      Range range = { result->row, result->row };

      range.key = pq_value_get_sort_key (
          pq_result_get (result, &self->ranking->sort, self->ranking->use_self));
      g_array_append_val (self->ranges, range);
      if (self->ranges->len / 2 > self->listing->limit)
        keep_highest (self);
    }
  keep_highest (self);
}

static void
for_each_result (View *self, void (*func) (View *self, const PqResult *result))
{
  const PqResult *result;

  for (guint i = 0; i < self->ranges->len; i++)
    {
      const Range *range = &g_array_index (self->ranges, Range, i);

      pq_cursor_seek (self->cursor, range->first, range->last);
      while (ctl_output_check (NULL) && (result = pq_cursor_next (self->cursor)) != NULL)
        func (self, result);
    }
}

static void
offer_column (View *self, const PqResult *result, PqField field)
{
  if (self->columns->len < MAX_COLUMNS &&
      pq_status_has_number (pq_result_get (result, &field, self->ranking->use_self).status))
    pq_fields_add (self->columns, &field);
}

static void
find_columns (View *self, const PqResult *result)
{
  if (self->omits_date)
    {
      g_autofree char *today = g_date_time_format (self->listing->options->now, "%F");
      g_autofree char *day = pq_format_time ((gint64) result->start_ns, "%F");

      self->omits_date = g_str_equal (day, today);
    }
  if (self->first_app == NULL)
    {
      self->first_app = g_strdup (result->app);
      self->has_one_app = TRUE;
    }
  self->has_one_app &= g_str_equal (result->app, self->first_app);

  for (const PqEvent *event = result->schema->events;
       event < result->schema->events + result->schema->n_events; event++)
    offer_column (self, result, pq_field_for_event (event->name, event->unit, event->scale));

  /* Metrics are of the totals, and would mislead beside self values. */
  for (const char *const *name = perfq_list_metrics (); *name != NULL && !self->ranking->use_self;
       name++)
    offer_column (self, result, pq_field_for_metric (*name));
}

static int
compare_kinds (gconstpointer a, gconstpointer b)
{
  return (int) ((const PqField *) a)->kind - (int) ((const PqField *) b)->kind;
}

static void
start_table (View *self)
{
  GArray *chosen = self->ranking->columns;

  if (chosen == NULL)
    {
      PqField wall;

      pq_field_parse (&wall, "wall", FALSE, NULL);
      pq_fields_add (self->columns, &wall);
      self->omits_date = ctl_output_get_size (NULL, NULL);
      for_each_result (self, find_columns);
      g_array_sort (self->columns, compare_kinds);
    }
  else
    g_array_append_vals (self->columns, chosen->data, chosen->len);
  if (self->ranking->is_sorted)
    pq_fields_add (self->columns, &self->ranking->sort);

  ctl_table_add_column (self->table, "ID", CTL_COLUMN_NUMBER);
  ctl_table_add_column (self->table, "TIME", CTL_COLUMN_TEXT);
  ctl_table_add_app_column (self->table, self->has_one_app);
  for (guint i = 0; i < self->columns->len; i++)
    ctl_ranking_add_column (self->ranking, self->table, &g_array_index (self->columns, PqField, i));
  ctl_table_add_column (self->table, "QUERY", CTL_COLUMN_ELASTIC);
}

static void
add_to_table (View *self, const PqResult *result)
{
  ctl_table_add_count (self->table, (guint64) result->row);
  ctl_table_take (self->table, CTL_STYLE_DIM,
                  pq_format_time ((gint64) result->start_ns, self->omits_date ? "%T" : "%F %T"));
  ctl_table_add (self->table, CTL_STYLE_PLAIN, result->app);
  for (guint i = 0; i < self->columns->len; i++)
    {
      const PqField *field = &g_array_index (self->columns, PqField, i);

      ctl_table_add_field_value (self->table, field,
                                 pq_result_get (result, field, self->ranking->use_self));
    }
  ctl_table_add (self->table, CTL_STYLE_PLAIN, result->name);

  ctl_caveats_add_result (&self->caveats, result);

  if (++self->n_shown % CTL_LISTING_PAGE == 0)
    ctl_table_print (self->table);
}

static void
print_table (View *self)
{
  g_autofree char *caveats = NULL;

  start_table (self);
  for_each_result (self, add_to_table);
  if (self->n_shown == 0)
    return;

  ctl_table_print (self->table);
  ctl_table_print_legend (self->table);
  if ((caveats = ctl_caveats_take_new (&self->caveats)) != NULL)
    ctl_print_paragraph (CTL_STYLE_DIM, 0, "%s", caveats);
}

static void
print_json (View *self, const PqResult *result)
{
  ctl_print_json (pq_json_assign_result (self->line, result));
  self->n_shown++;
}

static gboolean
print_rows (const CtlListing *listing, GError **error)
{
  g_autoptr (PqLogFile) file = ctl_log_file_find (listing->options, listing->log, error);
  g_auto (View) self = {
    .listing = listing,
    .ranking = &listing->ranking,
    .ranges = g_array_new (FALSE, FALSE, sizeof (Range)),
    .columns = g_array_new (FALSE, FALSE, sizeof (PqField)),
    .table = ctl_table_new (),
    .line = g_string_new (NULL),
  };

  if (file == NULL || (self.cursor = pq_cursor_new (file, &listing->options->filter,
                                                    self.ranking->use_self, error)) == NULL)
    return FALSE;

  if (self.ranking->is_sorted)
    choose_highest (&self);
  else
    choose_latest (&self, file->last_id);

  if (listing->options->json)
    for_each_result (&self, print_json);
  else
    print_table (&self);
  if (!pq_cursor_check (self.cursor, error))
    return FALSE;

  ctl_cursor_report_removed (self.cursor, "shown");
  if (self.ranking->is_sorted || !self.has_more)
    ctl_log_file_report_removed (file, &listing->options->filter);
  if (file->last_id == 0)
    ctl_warn ("The query log is empty. “perfqctl status” shows whether anything is being counted.");
  else
    ctl_listing_report (listing, self.n_shown, self.has_more);
  return TRUE;
}

gboolean
ctl_command_log (CtlOptions *options, GError **error)
{
  g_auto (CtlListing) listing = {
    .ranking = { .standard_columns = "count,sum,mean,max", .has_times = TRUE },
    .limit = DEFAULT_LIMIT,
    .flags = CTL_OPTIONS_LABEL,
  };
  g_autofree char *step = NULL;
  g_autofree char *id = NULL;
  g_autofree char *key = NULL;
  gboolean totals = FALSE;
  const GOptionEntry entries[] = {
    { "totals", 0, 0, G_OPTION_ARG_NONE, &totals,
      "Show each name's totals by the minute, not single results" },
    { "step", 0, 0, G_OPTION_ARG_FILENAME, &step, "Show the totals in longer steps, such as 1h",
      "DURATION" },
    { "id", 0, 0, G_OPTION_ARG_FILENAME, &id, "Show this query whole, with its children", "N" },
    { "by", 0, 0, G_OPTION_ARG_FILENAME, &key, "Sum the queries by their value for this label",
      "KEY" },
    G_OPTION_ENTRY_NULL,
  };

  g_option_context_set_description (
      options->context,
      "Without --limit it shows the latest 20 lines, or with --sort the highest.\n"
      "A FIELD is wall, an event or a metric; for --totals and --by also count, sum, mean or "
      "max.\n");
  if (!ctl_listing_parse (&listing, options, entries, error))
    return FALSE;

  totals |= step != NULL;
  if (totals + (id != NULL) + (key != NULL) > 1)
    return ctl_usage_error (error, "Give only one of --totals, --id and --by.");
  if (totals && options->filter.n_labels > 0)
    return ctl_usage_error (error, "The totals have no labels. “--by KEY” sums the rows by one.");
  if (key != NULL && *g_strstrip (key) == '\0')
    return ctl_usage_error (error, "--by needs a label's key, such as tenant.");
  listing.has_single_thresholds = key != NULL;
  if (!ctl_listing_resolve (&listing, totals || key != NULL, error))
    return FALSE;

  if (id != NULL)
    return ctl_query_print (&listing, id, error);
  if (key != NULL)
    return ctl_labels_print (&listing, key, error);
  return totals ? ctl_history_print (&listing, step, error) : print_rows (&listing, error);
}
