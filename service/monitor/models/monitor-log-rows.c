/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-log.h"

#include "pq-cursor.h"

/* A transaction of a few milliseconds, so that perfqd can go on writing. */
#define ROWS_PER_PAGE 10000

#define SELECT_COSTS                                                                               \
  "SELECT id, iif(?8 IS NULL, wall_ns, (SELECT value FROM json_each(events) WHERE key = ?8)) "     \
  "AS cost FROM query_log WHERE id BETWEEN ?1 AND ?2 AND name = ?3 AND app = ?4 AND uid = ?5 "     \
  "AND start_ns >= ?6 AND start_ns < ?7 ORDER BY cost DESC LIMIT " G_STRINGIFY (MONITOR_N_DEAREST)

typedef struct
{
  char *path;  /* (owned) */
  PqRow *key;  /* (owned) (nullable) */
  char *event; /* (owned) NULL for the wall time */
  gint64 since_ns;
  gint64 until_ns;
} Request;

typedef struct
{
  gint64 row;
  double cost;
} Candidate;

static void
request_free (gpointer data)
{
  Request *request = data;

  g_clear_pointer (&request->key, pq_row_free);
  g_free (request->path);
  g_free (request->event);
  g_free (request);
}

static gboolean
find_first_row (PqLogFile *file, gint64 *row, GError **error)
{
  g_autoptr (sqlite3_stmt) first =
      pq_log_file_prepare (file, "SELECT id FROM query_log ORDER BY id LIMIT 1", error);

  if (first == NULL)
    return FALSE;
  *row = sqlite3_step (first) == SQLITE_ROW ? sqlite3_column_int64 (first, 0) : file->last_id + 1;
  return pq_log_file_finish (file, first, error);
}

static int
compare_candidates (gconstpointer left, gconstpointer right)
{
  const Candidate *a = left;
  const Candidate *b = right;

  return (a->cost < b->cost) - (a->cost > b->cost);
}

static GArray *
find_dearest (PqLogFile *file, const Request *request, GError **error)
{
  g_autoptr (sqlite3_stmt) page = pq_log_file_prepare (file, SELECT_COSTS, error);
  g_autoptr (GArray) best = g_array_new (FALSE, FALSE, sizeof (Candidate));
  gint64 first;

  if (page == NULL || !find_first_row (file, &first, error))
    return NULL;

  sqlite3_bind_text (page, 3, request->key->name, -1, SQLITE_STATIC);
  sqlite3_bind_text (page, 4, request->key->app, -1, SQLITE_STATIC);
  sqlite3_bind_int64 (page, 5, request->key->uid);
  sqlite3_bind_int64 (page, 6, request->since_ns);
  sqlite3_bind_int64 (page, 7, request->until_ns);
  sqlite3_bind_text (page, 8, request->event, -1, SQLITE_STATIC);
  for (; first <= file->last_id; first += ROWS_PER_PAGE)
    {
      sqlite3_bind_int64 (page, 1, first);
      sqlite3_bind_int64 (page, 2, MIN (first + ROWS_PER_PAGE - 1, file->last_id));
      while (sqlite3_step (page) == SQLITE_ROW)
        if (sqlite3_column_type (page, 1) != SQLITE_NULL)
          g_array_append_vals (
              best, &(Candidate){ sqlite3_column_int64 (page, 0), sqlite3_column_double (page, 1) },
              1);
      if (!pq_log_file_finish (file, page, error))
        return NULL;

      g_array_sort (best, compare_candidates);
      g_array_set_size (best, MIN (best->len, MONITOR_N_DEAREST));
    }
  return g_steal_pointer (&best);
}

/* Leaves out any of @rows, which are Candidates, that the size cap has removed meanwhile. */
static GPtrArray *
copy_results (PqLogFile *file, GArray *rows, GError **error)
{
  g_autoptr (GArray) no_conditions = g_array_new (FALSE, FALSE, sizeof (PqCondition));
  const PqFilter everything = { .until_ns = G_MAXINT64, .conditions = no_conditions };
  g_autoptr (PqCursor) cursor = pq_cursor_new (file, &everything, FALSE, error);
  g_autoptr (GPtrArray) results = g_ptr_array_new_with_free_func ((GDestroyNotify) pq_result_free);

  if (cursor == NULL)
    return NULL;

  for (guint i = 0; i < rows->len; i++)
    {
      gint64 row = g_array_index (rows, Candidate, i).row;
      const PqResult *result;

      pq_cursor_seek (cursor, row, row);
      if ((result = pq_cursor_next (cursor)) != NULL)
        g_ptr_array_add (results, pq_result_copy (result));
    }
  return pq_cursor_check (cursor, error) ? g_steal_pointer (&results) : NULL;
}

static gpointer
read_dearest (gpointer data, GCancellable *cancellable, GError **error)
{
  const Request *request = data;
  g_autoptr (PqLogFile) file = monitor_log_open (request->path, cancellable, error);
  g_autoptr (GArray) rows = file != NULL ? find_dearest (file, request, error) : NULL;

  return rows != NULL ? copy_results (file, rows, error) : NULL;
}

void
monitor_log_read_dearest (MonitorReader *reader, const char *path, const MonitorDearest *dearest)
{
  const PqField *field = &dearest->metric->field;
  Request *request = g_new (Request, 1);

  g_assert (field->kind != PQ_FIELD_METRIC);
  *request = (Request){ g_strdup (path), pq_row_new (dearest->key),
                        field->kind == PQ_FIELD_EVENT ? g_strdup (field->name) : NULL,
                        dearest->since_ns, dearest->until_ns };
  monitor_reader_start (reader, read_dearest, request, request_free);
}
