/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-listing.h"

#include "pq-amount.h"

gboolean
ctl_listing_parse (CtlListing *self,
                   CtlOptions *options,
                   const GOptionEntry *entries,
                   GError **error)
{
  CtlRanking *ranking = &self->ranking;
  const GOptionEntry own[] = {
    { "sort", 's', 0, G_OPTION_ARG_FILENAME, &ranking->sort_text, "Order by this, highest first",
      "FIELD" },
    { "limit", 'n', 0, G_OPTION_ARG_FILENAME, &ranking->limit_text, "Show at most N lines",
      "N|all" },
    { "columns", 'c', 0, G_OPTION_ARG_FILENAME, &ranking->columns_text, "Show these fields",
      "LIST" },
    { "self", 0, 0, G_OPTION_ARG_NONE, &ranking->use_self,
      "Leave out the events of child queries" },
    CTL_LOG_OPTION (&self->log),
    G_OPTION_ENTRY_NULL,
  };

  self->options = options;
  ranking->filter = &options->filter;
  g_option_context_add_main_entries (options->context, entries, NULL);
  if (!ctl_options_parse (options,
                          self->flags | CTL_OPTIONS_LOG | CTL_OPTIONS_JSON | CTL_OPTIONS_SUMMARY,
                          own, error))
    return FALSE;

  return ranking->limit_text == NULL ||
         pq_parse_limit (ranking->limit_text, CTL_LISTING_ALL, &self->limit, error);
}

gboolean
ctl_listing_resolve (CtlListing *self, gboolean of_totals, GError **error)
{
  const guint percentiles = 1U << PQ_FIELD_P50 | 1U << PQ_FIELD_P95 | 1U << PQ_FIELD_P99;
  CtlRanking *ranking = &self->ranking;

  ranking->is_sorted = ranking->sort_text != NULL;
  if ((ranking->is_sorted &&
       !pq_field_parse (&ranking->sort, ranking->sort_text, of_totals, error)) ||
      (ranking->columns_text != NULL &&
       (ranking->columns = pq_fields_parse_list (ranking->columns_text, of_totals, error)) == NULL))
    return FALSE;
  if (of_totals && ranking->sort.kind == PQ_FIELD_WALL)
    pq_field_parse (&ranking->sort, ranking->is_sorted ? "mean" : "sum", TRUE, NULL);
  if (of_totals && !self->has_percentiles && (ctl_ranking_get_kinds (ranking) & percentiles) != 0)
    return ctl_usage_error (error, "Sums of the log have no percentiles. Use “mean” or “max”, or "
                                   "“perfqctl stats” or “perfqctl compare”.");

  /* The thresholds were read before it was known that they are for single results. */
  for (guint i = 0;
       (!of_totals || self->has_single_thresholds) && i < ranking->filter->conditions->len; i++)
    {
      PqField field = g_array_index (ranking->filter->conditions, PqCondition, i).field;

      if (field.kind >= PQ_FIELD_COUNT && !pq_field_parse (&field, field.name, FALSE, error))
        return FALSE;
    }
  return TRUE;
}

void
ctl_listing_clear (CtlListing *self)
{
  ctl_ranking_clear (&self->ranking);
  g_free (self->log);
}

void
ctl_listing_report (const CtlListing *self, guint64 n_shown, gboolean has_more)
{
  if (n_shown == 0)
    ctl_warn ("Nothing in the query log matches.");
  else if (has_more && self->ranking.limit_text == NULL)
    ctl_warn ("These are the %s %" G_GUINT64_FORMAT ". --limit N or --limit all shows more.",
              self->ranking.is_sorted ? "highest" : "latest", n_shown);
}
