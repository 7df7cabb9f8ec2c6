/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-listing.h"
#include "pq-lineage.h"
#include "pq-row-json.h"

/* Rows are named for the label's values. The overflow row has the queries without one. */
typedef struct
{
  PqCursor *cursor;   /* (owned) */
  PqLineage *lineage; /* (owned) */
  PqStatistics *sums; /* (owned) */
  PqRowBudget budget;
  guint64 n_orphans; /* left out, since their value is not known */
} Sums;

static void
sums_clear (Sums *self)
{
  g_clear_pointer (&self->cursor, pq_cursor_free);
  g_clear_pointer (&self->lineage, pq_lineage_free);
  pq_statistics_free (self->sums);
  g_hash_table_unref (self->budget.texts);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Sums, sums_clear)

/* A parent's figures include its children's, which must not be added to the same sum again. */
static gboolean
is_in_ancestor (const Sums *self, GHashTable *matching, gint64 row)
{
  const char *value = pq_lineage_get_value (self->lineage, row);

  while ((row = pq_lineage_get_parent (self->lineage, row)) != 0)
    if (pq_lineage_get_value (self->lineage, row) == value &&
        g_hash_table_contains (matching, GSIZE_TO_POINTER (row)))
      return TRUE;
  return FALSE;
}

static void
add_result (Sums *self, const PqResult *result)
{
  const char *value = pq_lineage_get_value (self->lineage, result->row);
  const PqRow key = { "", value != NULL ? value : CTL_NO_LABEL, 0, value == NULL };
  PqRow *row = g_hash_table_lookup (self->sums->index, &key);

  if (value == NULL && pq_lineage_is_orphan (self->lineage, result->row))
    {
      self->n_orphans++;
      return;
    }
  if (row == NULL)
    pq_statistics_add (self->sums, row = pq_row_new (&key));
  pq_row_add_result (row, result, &self->budget);
}

static gboolean
sum_rows (Sums *self, gint64 last_id, GError **error)
{
  g_autoptr (GHashTable) matching = g_hash_table_new (NULL, NULL);
  const PqResult *result;

  while ((result = pq_cursor_next (self->cursor)) != NULL)
    g_hash_table_add (matching, GSIZE_TO_POINTER (result->row));

  pq_cursor_seek (self->cursor, 0, last_id);
  while ((result = pq_cursor_next (self->cursor)) != NULL)
    if (!is_in_ancestor (self, matching, result->row))
      add_result (self, result);
  return pq_cursor_check (self->cursor, error);
}

static void
print_json (const PqRow *row, const char *key)
{
  g_autoptr (GString) json = pq_json_new ();

  pq_json_add_string (json, "label", key);
  if (!row->overflow)
    pq_json_add_string (json, "value", row->name);
  pq_json_add_totals (json, row);
  ctl_print_json (json);
}

static void
print_table (const CtlRanking *ranking, GPtrArray *rows)
{
  g_autofree char *caveats = ctl_ranking_list_caveats (rows);
  g_autoptr (CtlTable) table = ctl_ranking_make_table (ranking, rows);

  ctl_table_print (table);
  ctl_table_print_legend (table);
  if (caveats != NULL)
    ctl_print_paragraph (CTL_STYLE_DIM, 0, "%s", caveats);
  ctl_print_paragraph (CTL_STYLE_DIM, 0, "%s", ctl_ranking_describe (ranking));
}

gboolean
ctl_labels_print (const CtlListing *listing, const char *key, GError **error)
{
  const PqFilter *filter = &listing->options->filter;
  g_autoptr (GArray) no_conditions = g_array_new (FALSE, FALSE, sizeof (PqCondition));
  g_autoptr (PqLogFile) file = ctl_log_file_find (listing->options, listing->log, error);
  g_auto (Sums) self = { .sums = pq_statistics_new (),
                         .budget = { .limit = G_MAXSIZE, .texts = g_hash_table_new (NULL, NULL) } };
  CtlListing ranked = *listing;
  g_autoptr (GPtrArray) rows = NULL;
  gboolean has_more;

  if (file == NULL ||
      (self.cursor = pq_cursor_new (file, filter, listing->ranking.use_self, error)) == NULL ||
      (self.lineage = pq_lineage_read (file, filter, key, error)) == NULL ||
      !sum_rows (&self, file->last_id, error))
    return FALSE;

  /* The filters have chosen the queries, and do not apply to their sums. */
  ranked.ranking.filter = &(PqFilter){ .conditions = no_conditions };
  ranked.ranking.aggregate = PQ_AGGREGATE_SUM;
  ranked.ranking.has_times = FALSE;
  ranked.ranking.is_sorted = TRUE;
  ranked.ranking.label = key;
  rows = ctl_ranking_select (&ranked.ranking, self.sums);
  if (rows->len == 1 && ((PqRow *) rows->pdata[0])->overflow)
    ctl_warn ("None of these queries has the label “%s”.", key);

  has_more = rows->len > listing->limit;
  g_ptr_array_set_size (rows, (int) MIN (rows->len, listing->limit));
  for (guint i = 0; listing->options->json && i < rows->len; i++)
    print_json (rows->pdata[i], key);
  if (!listing->options->json && rows->len > 0)
    print_table (&ranked.ranking, rows);

  if (self.n_orphans > 0)
    ctl_warn ("Left out for lack of a parent, which may still be running: %" G_GUINT64_FORMAT
              " child quer%s.",
              self.n_orphans, self.n_orphans == 1 ? "y" : "ies");
  ctl_log_file_report_gaps (file, filter->since_ns, filter->until_ns);
  ctl_listing_report (&ranked, rows->len, has_more);
  return TRUE;
}
