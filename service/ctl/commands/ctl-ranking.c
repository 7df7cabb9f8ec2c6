/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-ranking.h"

#include "ctl-caveats.h"
#include "pq-amount.h"
#include "pq-format.h"

static gboolean
refuse_period (const char *option, const char *value, gpointer data, GError **error)
{
  return ctl_usage_error (
      error,
      "The statistics have no %s: they run from perfqd's start or the last reset. "
      "“perfqctl log” and “perfqctl compare” look at a period.",
      option);
}

gboolean
ctl_ranking_parse (CtlRanking *self,
                   CtlOptions *options,
                   CtlOptionFlags source,
                   const GOptionEntry *entries,
                   GError **error)
{
  const GOptionEntry own[] = {
    { "sort", 's', 0, G_OPTION_ARG_FILENAME, &self->sort_text,
      "Order by this, highest first; by default the sum of wall times", "FIELD" },
    { "limit", 'n', 0, G_OPTION_ARG_FILENAME, &self->limit_text, "Show at most N names", "N|all" },
    { "columns", 'c', 0, G_OPTION_ARG_FILENAME, &self->columns_text, "Show these fields", "LIST" },
    { "since", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_CALLBACK, refuse_period },
    { "until", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_CALLBACK, refuse_period },
    G_OPTION_ENTRY_NULL,
  };
  guint64 limit = G_MAXUINT;

  g_option_context_add_main_entries (options->context, own, NULL);
  if (!ctl_options_parse (options,
                          source | CTL_OPTIONS_JSON | CTL_OPTIONS_NAME | CTL_OPTIONS_THRESHOLDS |
                              CTL_OPTIONS_SUMMARY,
                          entries, error) ||
      !pq_field_parse (&self->sort, self->sort_text != NULL ? self->sort_text : "sum", TRUE,
                       error) ||
      (self->limit_text != NULL && !pq_parse_limit (self->limit_text, G_MAXUINT, &limit, error)) ||
      (self->columns_text != NULL &&
       (self->columns = pq_fields_parse_list (self->columns_text, TRUE, error)) == NULL))
    return FALSE;

  /* "The most time" is a sum, while "slower than" is about each query. */
  if (self->sort.kind == PQ_FIELD_WALL)
    pq_field_parse (&self->sort, "sum", TRUE, NULL);
  self->filter = &options->filter;
  self->limit = (guint) limit;
  self->is_sorted = TRUE;
  return TRUE;
}

void
ctl_ranking_clear (CtlRanking *self)
{
  g_clear_pointer (&self->columns, g_array_unref);
  g_free (self->sort_text);
  g_free (self->limit_text);
  g_free (self->columns_text);
}

guint
ctl_ranking_get_kinds (const CtlRanking *self)
{
  guint kinds = 1U << self->sort.kind;

  for (guint i = 0; i < self->filter->conditions->len; i++)
    kinds |= 1U << g_array_index (self->filter->conditions, PqCondition, i).field.kind;
  for (guint i = 0; self->columns != NULL && i < self->columns->len; i++)
    kinds |= 1U << g_array_index (self->columns, PqField, i).kind;
  return kinds;
}

PqValue
ctl_ranking_get (const CtlRanking *self, const PqRow *row, const PqField *field)
{
  return row != NULL ? pq_row_get (row, field, self->aggregate, self->use_self) : PQ_NO_VALUE;
}

static gboolean
passes_conditions (const CtlRanking *self, const PqRow *row)
{
  for (guint i = 0; i < self->filter->conditions->len; i++)
    {
      const PqCondition *condition = &g_array_index (self->filter->conditions, PqCondition, i);

      if (!pq_condition_holds (condition, ctl_ranking_get (self, row, &condition->field).number))
        return FALSE;
    }
  return TRUE;
}

typedef struct
{
  long double key;
  PqRow *row;
} Ranked;

static int
compare_ranked (gconstpointer a, gconstpointer b)
{
  long double left = (*(const Ranked *const *) a)->key;
  long double right = (*(const Ranked *const *) b)->key;

  return (left < right) - (left > right);
}

GPtrArray *
ctl_ranking_select (const CtlRanking *self, const PqStatistics *statistics)
{
  g_autofree Ranked *ranked = g_new (Ranked, statistics->rows->len);
  GPtrArray *rows = g_ptr_array_new ();

  for (guint i = 0; i < statistics->rows->len; i++)
    {
      PqRow *row = statistics->rows->pdata[i];

      if (row->count == 0 || !pq_filter_accepts_name (self->filter, row->name) ||
          !passes_conditions (self, row))
        continue;
      ranked[i] = (Ranked){ pq_value_get_sort_key (ctl_ranking_get (self, row, &self->sort)), row };
      g_ptr_array_add (rows, &ranked[i]);
    }

  g_ptr_array_sort (rows, compare_ranked);
  for (guint i = 0; i < rows->len; i++)
    rows->pdata[i] = ((Ranked *) rows->pdata[i])->row;
  return rows;
}

static gboolean
has_number (const CtlRanking *self, const PqRow *row, PqField field)
{
  return pq_status_has_number (ctl_ranking_get (self, row, &field).status);
}

GArray *
ctl_ranking_list_columns (const CtlRanking *self, GPtrArray *rows)
{
  g_autoptr (GHashTable) listed = g_hash_table_new (NULL, NULL); /* events' interned names */
  const char *const *metrics = perfq_list_metrics ();
  guint n_metrics = g_strv_length ((char **) metrics);
  g_autofree gboolean *has_metric = g_new0 (gboolean, n_metrics);
  GArray *fields;

  if (self->columns != NULL)
    return g_array_copy (self->columns);

  fields = pq_fields_parse_list (self->standard_columns, TRUE, NULL);
  for (guint i = 0; i < rows->len; i++)
    {
      const PqRow *row = rows->pdata[i];

      for (guint e = 0; e < row->n_events; e++)
        {
          const PqRowEvent *event = &row->events[e];
          PqField field;

          if (event->total.count == 0 || g_hash_table_contains (listed, event->name))
            continue;
          field = pq_field_for_event (event->name, event->unit, event->scale);
          if (has_number (self, row, field) && g_hash_table_add (listed, (char *) event->name))
            pq_fields_add (fields, &field);
        }
      for (guint m = 0; m < n_metrics; m++)
        has_metric[m] =
            has_metric[m] || has_number (self, row, (PqField){ PQ_FIELD_METRIC, metrics[m] });
    }
  for (guint m = 0; m < n_metrics; m++)
    {
      PqField field = pq_field_for_metric (metrics[m]);

      if (has_metric[m])
        pq_fields_add (fields, &field);
    }

  pq_fields_add (fields, &self->sort);
  return fields;
}

gboolean
ctl_ranking_has_one_app (GPtrArray *rows)
{
  for (guint i = 1; i < rows->len; i++)
    if (!g_str_equal (((PqRow *) rows->pdata[i])->app, ((PqRow *) rows->pdata[0])->app))
      return FALSE;
  return TRUE;
}

void
ctl_ranking_add_column (const CtlRanking *self, CtlTable *table, const PqField *field)
{
  gboolean is_sort_key = self->is_sorted && g_str_equal (field->name, self->sort.name);

  ctl_table_add_field_column (table, field, self->columns != NULL || is_sort_key);
}

void
ctl_ranking_add_cell (const CtlRanking *self,
                      CtlTable *table,
                      const PqRow *row,
                      const PqField *field)
{
  ctl_table_add_field_value (table, field, ctl_ranking_get (self, row, field));
}

CtlTable *
ctl_ranking_make_table (const CtlRanking *self, GPtrArray *rows)
{
  g_autoptr (GArray) fields = ctl_ranking_list_columns (self, rows);
  CtlTable *table = ctl_table_new ();

  if (self->has_times)
    ctl_table_add_column (table, "TIME", CTL_COLUMN_TEXT);
  if (self->has_lengths)
    ctl_table_add_column (table, "PERIOD", CTL_COLUMN_NUMBER);
  if (self->label == NULL)
    ctl_table_add_app_column (table, ctl_ranking_has_one_app (rows));
  for (guint i = 0; i < fields->len; i++)
    ctl_ranking_add_column (self, table, &g_array_index (fields, PqField, i));
  ctl_table_add_column (table, self->label != NULL ? self->label : "QUERY", CTL_COLUMN_ELASTIC);

  for (guint r = 0; r < rows->len; r++)
    {
      const PqRow *row = rows->pdata[r];

      if (self->has_times)
        ctl_table_take (table, CTL_STYLE_DIM, pq_format_time ((gint64) row->first_ns, "%F %R"));
      if (self->has_lengths)
        ctl_table_add_duration (table, (double) (row->last_ns - row->first_ns));
      if (self->label == NULL)
        ctl_table_add (table, CTL_STYLE_PLAIN, row->app);
      for (guint i = 0; i < fields->len; i++)
        ctl_ranking_add_cell (self, table, row, &g_array_index (fields, PqField, i));
      ctl_table_take (table, row->overflow ? CTL_STYLE_DIM : CTL_STYLE_PLAIN,
                      self->label != NULL ? pq_row_format_name_beside (row, CTL_NO_LABEL)
                                          : pq_row_format_name (row));
    }
  return table;
}

const char *
ctl_ranking_describe (const CtlRanking *self)
{
  static const char *const sentences[][2] = {
    [PQ_AGGREGATE_MEAN] = { "Wall times, then events as means, with children.",
                            "Wall times, then events as means, without children." },
    [PQ_AGGREGATE_SUM] = { "Wall times, then events as sums, with children.",
                           "Wall times, then events as sums, without children." },
    [PQ_AGGREGATE_MAX] = { "Wall times, then events as maxima, with children.",
                           "Wall times, then events as maxima, without children." },
  };

  return sentences[self->aggregate][self->use_self];
}

char *
ctl_ranking_list_caveats (GPtrArray *rows)
{
  g_auto (CtlCaveats) caveats = { 0 };

  for (guint i = 0; i < rows->len; i++)
    {
      const PqRow *row = rows->pdata[i];

      if (row->estimated_count > row->count)
        ctl_caveats_add (&caveats, "sampled", "counts and sums");
      for (guint e = 0; e < row->n_events; e++)
        {
          const PqRowEvent *event = &row->events[e];

          ctl_caveats_add_flags (&caveats, event->flags, event->name);
          if (event->missing != 0)
            ctl_caveats_add (&caveats, perf_event_status_to_string (event->missing), event->name);
        }
    }
  return ctl_caveats_take_new (&caveats);
}
