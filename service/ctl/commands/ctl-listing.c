/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-listing.h"

#include "pq-amount.h"

gboolean
ctl_listing_parse (CtlListing *self,
                   CtlOptions *options,
                   const GOptionEntry *entries,
                   GError **error)
{
  const GOptionEntry own[] = {
    { "sort", 's', 0, G_OPTION_ARG_FILENAME, &self->sort_text, "Order by this, highest first",
      "FIELD" },
    { "limit", 'n', 0, G_OPTION_ARG_FILENAME, &self->limit_text, "Show at most N lines", "N|all" },
    { "columns", 'c', 0, G_OPTION_ARG_FILENAME, &self->columns_text, "Show these fields", "LIST" },
    { "self", 0, 0, G_OPTION_ARG_NONE, &self->use_self, "Leave out the events of child queries" },
    CTL_LOG_OPTION (&self->log),
    G_OPTION_ENTRY_NULL,
  };

  self->options = options;
  g_option_context_add_main_entries (options->context, entries, NULL);
  if (!ctl_options_parse (options, CTL_OPTIONS_LOG | CTL_OPTIONS_JSON | CTL_OPTIONS_SUMMARY, own,
                          error))
    return FALSE;

  return self->limit_text == NULL ||
         pq_parse_limit (self->limit_text, CTL_LISTING_ALL, &self->limit, error);
}

/* Refuses the percentiles, which totals lack. @sort and @columns may be NULL. */
static gboolean
check_totals_fields (const PqFilter *filter, const PqField *sort, GArray *columns, GError **error)
{
  guint kinds = sort != NULL ? 1U << sort->kind : 0;

  for (guint i = 0; i < filter->conditions->len; i++)
    kinds |= 1U << g_array_index (filter->conditions, PqCondition, i).field.kind;
  for (guint i = 0; columns != NULL && i < columns->len; i++)
    kinds |= 1U << g_array_index (columns, PqField, i).kind;

  if (kinds & (1U << PQ_FIELD_P50 | 1U << PQ_FIELD_P95 | 1U << PQ_FIELD_P99))
    return ctl_usage_error (
        error, "The log's totals have no percentiles. Use “mean” or “max”, or “perfqctl stats”.");
  return TRUE;
}

gboolean
ctl_listing_resolve (CtlListing *self, gboolean of_totals, GError **error)
{
  const PqFilter *filter = &self->options->filter;

  self->is_sorted = self->sort_text != NULL;
  if ((self->is_sorted && !pq_field_parse (&self->sort, self->sort_text, of_totals, error)) ||
      (self->columns_text != NULL &&
       (self->columns = pq_fields_parse_list (self->columns_text, of_totals, error)) == NULL))
    return FALSE;
  if (of_totals && self->is_sorted && self->sort.kind == PQ_FIELD_WALL)
    pq_field_parse (&self->sort, "mean", TRUE, NULL);
  if (of_totals)
    return check_totals_fields (filter, self->is_sorted ? &self->sort : NULL, self->columns, error);

  /* The thresholds were read before it was known that they are for single results. */
  for (guint i = 0; i < filter->conditions->len; i++)
    {
      PqField field = g_array_index (filter->conditions, PqCondition, i).field;

      if (field.kind >= PQ_FIELD_COUNT && !pq_field_parse (&field, field.name, FALSE, error))
        return FALSE;
    }
  return TRUE;
}

void
ctl_listing_clear (CtlListing *self)
{
  g_clear_pointer (&self->columns, g_array_unref);
  g_free (self->log);
  g_free (self->sort_text);
  g_free (self->limit_text);
  g_free (self->columns_text);
}

void
ctl_listing_add_column (const CtlListing *self, CtlTable *table, const PqField *field)
{
  ctl_table_add_field_column (table, field,
                              self->columns != NULL ||
                                  (self->is_sorted && g_str_equal (field->name, self->sort.name)));
}

void
ctl_listing_report (const CtlListing *self, guint64 n_shown, gboolean has_more)
{
  if (n_shown == 0)
    ctl_warn ("Nothing in the query log matches.");
  else if (has_more && self->limit_text == NULL)
    ctl_warn ("These are the %s %" G_GUINT64_FORMAT ". --limit N or --limit all shows more.",
              self->is_sorted ? "highest" : "latest", n_shown);
}
