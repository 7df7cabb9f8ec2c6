/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-listing.h"
#include "pq-amount.h"
#include "pq-lineage.h"
#include "pq-metric.h"
#include "pq-result-json.h"
#include "pq-row-json.h"
#include "pq-totals.h"

/* Deeper lines are indented no further, and say how deep they are. */
#define MAX_INDENT 12

typedef struct Fold Fold;

/* The queries of one name whose parents are in one fold: a line of the tree. */
struct Fold
{
  PqRow row;
  guint depth;
  gint64 slowest;      /* its id in the log */
  GPtrArray *children; /* (owned) in the order of their first starts */
  GHashTable *index;   /* (owned) the same, by name */
};

typedef struct
{
  const CtlListing *listing;
  PqResult *query;  /* (owned) */
  gint64 parent;    /* its id in the log, or 0 */
  GPtrArray *folds; /* (owned) the query's own first */
  PqRowBudget budget;
} Tree;

static void
fold_free (gpointer data)
{
  Fold *fold = data;

  g_ptr_array_unref (fold->children);
  g_hash_table_unref (fold->index);
  pq_row_free (&fold->row);
}

static void
tree_clear (Tree *self)
{
  g_clear_pointer (&self->query, pq_result_free);
  g_ptr_array_unref (self->folds);
  g_hash_table_unref (self->budget.texts);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Tree, tree_clear)

/* @parent is NULL for the query itself. */
static Fold *
fold_result (Tree *self, Fold *parent, const PqResult *result)
{
  Fold *fold = parent != NULL ? g_hash_table_lookup (parent->index, result->name) : NULL;

  if (fold == NULL)
    {
      fold = pq_row_alloc (&(PqRow){ result->app, result->name, result->uid }, sizeof (Fold));
      fold->children = g_ptr_array_new ();
      fold->index = g_hash_table_new (g_str_hash, g_str_equal);
      g_ptr_array_add (self->folds, fold);
      if (parent != NULL)
        {
          fold->depth = parent->depth + 1;
          g_ptr_array_add (parent->children, fold);
          g_hash_table_insert (parent->index, (char *) fold->row.name, fold);
        }
    }

  if (fold->row.count == 0 || result->wall_ns > fold->row.wall_max_ns)
    fold->slowest = result->row;
  pq_row_add_result (&fold->row, result, &self->budget);
  return fold;
}

static const PqResult *
read_row (PqCursor *cursor, gint64 row)
{
  pq_cursor_seek (cursor, row, row);
  return pq_cursor_next (cursor);
}

static gboolean
fold_descendants (Tree *self, PqLogFile *file, PqCursor *cursor, GError **error)
{
  const PqResult *query = self->query;
  const PqFilter of_app = { .app = (char *) query->app };
  g_autoptr (PqLineage) lineage = pq_lineage_read (file, &of_app, NULL, error);
  g_autoptr (GHashTable) folds = g_hash_table_new (NULL, NULL);
  g_autoptr (GArray) descendants = NULL;

  if (lineage == NULL)
    return FALSE;

  self->parent = pq_lineage_get_parent (lineage, query->row);
  descendants = pq_lineage_list_descendants (lineage, query->row);
  g_hash_table_insert (folds, GSIZE_TO_POINTER (query->row), fold_result (self, NULL, query));
  for (guint i = 0; i < descendants->len; i++)
    {
      const PqDescendant *link = &g_array_index (descendants, PqDescendant, i);
      Fold *parent = g_hash_table_lookup (folds, GSIZE_TO_POINTER (link->parent_row));
      const PqResult *result = parent != NULL ? read_row (cursor, link->row) : NULL;

      if (result != NULL)
        g_hash_table_insert (folds, GSIZE_TO_POINTER (link->row),
                             fold_result (self, parent, result));
    }
  return pq_cursor_check (cursor, error);
}

/* Each fold, followed by those under it. */
static GPtrArray *
list_lines (const Tree *self)
{
  g_autoptr (GPtrArray) stack = g_ptr_array_new ();
  GPtrArray *lines = g_ptr_array_new ();

  g_ptr_array_add (stack, self->folds->pdata[0]);
  while (stack->len > 0)
    {
      Fold *fold = g_ptr_array_remove_index (stack, stack->len - 1);

      g_ptr_array_add (lines, fold);
      for (guint i = fold->children->len; i-- > 0;)
        g_ptr_array_add (stack, fold->children->pdata[i]);
    }
  return lines;
}

static void
print_json (const Tree *self, GPtrArray *lines)
{
  g_autoptr (GString) json = pq_json_assign_result (g_string_new (NULL), self->query);

  if (self->parent != 0)
    pq_json_add_count (json, "parent_id", (guint64) self->parent);
  pq_json_begin_array (json, "descendants");
  for (guint i = 1; i < lines->len; i++)
    {
      const Fold *fold = lines->pdata[i];

      pq_json_begin_object (json, NULL);
      pq_json_add_string (json, "name", fold->row.name);
      pq_json_add_count (json, "depth", fold->depth);
      pq_json_add_count (json, "slowest_id", (guint64) fold->slowest);
      pq_json_add_totals (json, &fold->row);
      pq_json_end_object (json);
    }
  pq_json_end_array (json);
  ctl_print_json (json);
}

static void
print_item (const char *title, char *text)
{
  ctl_print_item (title, CTL_STYLE_PLAIN, text);
  g_free (text);
}

static void
print_facts (const Tree *self)
{
  const PqResult *query = self->query;

  ctl_print_item ("Query", CTL_STYLE_BOLD, query->name);
  print_item ("Application",
              g_strdup_printf ("%s (pid %u, uid %u)", query->app, query->pid, query->uid));
  print_item ("Started", pq_format_time ((gint64) query->start_ns, "%F %T.%f"));
  print_item ("Wall time", pq_format_quantity ((double) query->wall_ns, "ns"));
  if (query->sample_every > 1)
    print_item ("Sampled", g_strdup_printf ("one in %u", query->sample_every));
  if (self->parent != 0)
    print_item ("Parent", g_strdup_printf ("--id %" G_GINT64_FORMAT, self->parent));
  else if (query->parent_id != 0)
    ctl_print_item ("Parent", CTL_STYLE_DIM, "not in the log");
  for (guint i = 0; i < query->n_labels; i++)
    print_item (i == 0 ? "Labels" : "",
                g_strconcat (query->labels[i].key, "=", query->labels[i].value, NULL));
}

static char *
describe_status (PqValue total, PqValue own)
{
  g_auto (GStrv) flags = pq_flags_to_strv (total.flags);
  GString *text = g_string_new (perf_event_status_to_string (total.status));

  if (total.status == PERF_EVENT_STATUS_SCALED)
    g_string_append_printf (text, " from %.0f%%", total.coverage * 100);
  for (guint i = 0; flags[i] != NULL; i++)
    g_string_append_printf (text, ", %s", flags[i]);
  if (own.status != total.status)
    g_string_append_printf (text, "; self %s", perf_event_status_to_string (own.status));
  return g_string_free (text, FALSE);
}

static void
print_events (const PqResult *query)
{
  g_autoptr (CtlTable) table = ctl_table_new ();

  ctl_table_add_column (table, "EVENT", CTL_COLUMN_TEXT);
  ctl_table_add_column (table, "TOTAL", CTL_COLUMN_NUMBER);
  ctl_table_add_column (table, "SELF", CTL_COLUMN_NUMBER);
  ctl_table_add_column (table, "STATUS", CTL_COLUMN_TEXT);
  for (guint i = 0; i < query->schema->n_events; i++)
    {
      const PqEvent *event = &query->schema->events[i];
      PqValue total = pq_result_get_event (query, &query->total, i);
      PqValue own = pq_result_get_event (query, &query->self, i);

      ctl_table_add (table, CTL_STYLE_PLAIN, event->name);
      ctl_table_add_value (table, (double) total.number, event->unit, total.status);
      ctl_table_add_value (table, (double) own.number, event->unit, own.status);
      ctl_table_take (table, CTL_STYLE_DIM, describe_status (total, own));
    }

  for (const char *const *metric = perfq_list_metrics (); *metric != NULL; metric++)
    {
      PqValue value = pq_result_get_metric (query, *metric);

      if (!pq_status_has_number (value.status))
        continue;
      ctl_table_add (table, CTL_STYLE_PLAIN, *metric);
      ctl_table_add_value (table, (double) value.number, perfq_metric_get_unit (*metric),
                           value.status);
      ctl_table_add (table, CTL_STYLE_PLAIN, "");
      ctl_table_add (table, CTL_STYLE_PLAIN, "");
    }
  ctl_print ("\n");
  ctl_table_print (table);
}

static char *
format_line (const Fold *fold)
{
  GString *text = g_string_new (NULL);

  g_string_printf (text, "%*s", 2 * (int) MIN (fold->depth, MAX_INDENT), "");
  if (fold->depth > MAX_INDENT)
    g_string_append_printf (text, "[%u] ", fold->depth);
  if (fold->row.count > 1)
    g_string_append_printf (text, "%" G_GUINT64_FORMAT " x ", fold->row.count);
  return g_string_free (g_string_append (text, fold->row.name), FALSE);
}

static void
print_tree (const Tree *self, GPtrArray *lines)
{
  CtlRanking ranking = self->listing->ranking;
  g_autoptr (CtlTable) table = ctl_table_new ();
  g_autoptr (GArray) fields = NULL;
  PqField sum;

  pq_field_parse (&sum, "sum", TRUE, NULL);
  ranking.sort = sum;
  ranking.standard_columns = "sum";
  ranking.aggregate = PQ_AGGREGATE_SUM;
  fields = ctl_ranking_list_columns (&ranking, lines);

  ctl_table_add_column (table, "ID", CTL_COLUMN_NUMBER);
  ctl_table_add_column (table, "WALL", CTL_COLUMN_NUMBER);
  for (guint i = fields->len; i-- > 0;)
    if (g_array_index (fields, PqField, i).kind == PQ_FIELD_WALL ||
        g_array_index (fields, PqField, i).kind == PQ_FIELD_SUM)
      g_array_remove_index (fields, i);
  for (guint i = 0; i < fields->len; i++)
    ctl_ranking_add_column (&ranking, table, &g_array_index (fields, PqField, i));
  ctl_table_add_column (table, "QUERY", CTL_COLUMN_ELASTIC);

  for (guint line = 0; line < lines->len; line++)
    {
      const Fold *fold = lines->pdata[line];

      ctl_table_add_count (table, (guint64) fold->slowest);
      ctl_table_add_duration (table, (double) fold->row.wall_sum_ns);
      for (guint i = 0; i < fields->len; i++)
        ctl_ranking_add_cell (&ranking, table, &fold->row, &g_array_index (fields, PqField, i));
      ctl_table_take (table, CTL_STYLE_PLAIN, format_line (fold));
    }

  ctl_print ("\n");
  ctl_table_print (table);
  ctl_table_print_legend (table);
  ctl_print_paragraph (CTL_STYLE_DIM, 0, "%s Repeats have the ID of the slowest.",
                       ctl_ranking_describe (&ranking));
}

static gboolean
refuse_id (const PqLogFile *file, guint64 id, GError **error)
{
  if (id > (guint64) file->last_id)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                 "The query log has no row %" G_GUINT64_FORMAT ". Its latest is %" G_GINT64_FORMAT
                 ".",
                 id, file->last_id);
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                 "Row %" G_GUINT64_FORMAT " is no longer in the query log. " PQ_ROWS_ADVICE, id);
  return FALSE;
}

gboolean
ctl_query_print (const CtlListing *listing, const char *id, GError **error)
{
  const PqFilter *filter = &listing->options->filter;
  g_autoptr (PqLogFile) file = NULL;
  g_autoptr (PqCursor) cursor = NULL;
  g_auto (Tree) self = { .listing = listing,
                         .folds = g_ptr_array_new_with_free_func (fold_free),
                         .budget = { .limit = G_MAXSIZE, .texts = g_hash_table_new (NULL, NULL) } };
  g_autoptr (GPtrArray) lines = NULL;
  const PqResult *result;
  guint64 row;

  if (filter->app != NULL || filter->name != NULL || filter->n_labels > 0 ||
      filter->conditions->len > 0 || filter->since_ns != 0 || filter->until_ns != G_MAXINT64 ||
      listing->ranking.is_sorted || listing->ranking.limit_text != NULL)
    return ctl_usage_error (
        error, "--id shows one query whole, so it takes no filter, --sort or --limit.");

  if (!pq_parse_count (id, 1, G_MAXINT64 - 1, &row, error) ||
      (file = ctl_log_file_find (listing->options, listing->log, error)) == NULL ||
      (cursor = pq_cursor_new (file, filter, FALSE, error)) == NULL)
    return FALSE;
  if ((result = read_row (cursor, (gint64) row)) == NULL)
    return pq_cursor_check (cursor, error) && refuse_id (file, row, error);

  self.query = pq_result_copy (result);
  if (!fold_descendants (&self, file, cursor, error))
    return FALSE;

  lines = list_lines (&self);
  if (listing->options->json)
    print_json (&self, lines);
  else
    {
      print_facts (&self);
      print_events (self.query);
      if (lines->len > 1)
        print_tree (&self, lines);
    }
  ctl_log_file_report_gaps (
      file, (gint64) self.query->start_ns,
      (gint64) MIN (self.query->start_ns + self.query->wall_ns, G_MAXINT64 - 1) + 1);
  return TRUE;
}
