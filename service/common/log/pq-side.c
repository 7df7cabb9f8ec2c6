/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-side.h"

#include "pq-cursor.h"

/* Each takes some kilobytes. Any more are left to the totals. */
#define MAX_NAMES 50000

/* perfqd writes totals before their rows, so a live log may lack those for a moment. */
#define N_LOOKS 4
#define LOOK_AGAIN_US (100 * G_TIME_SPAN_MILLISECOND)

/* The rows of one name. Its count also has those that only the widened period has. */
typedef struct
{
  PqRow key;
  PqSample *sample; /* (owned) (nullable) */
} Found;

typedef struct
{
  PqSide *side;
  PqStatistics *totals; /* (owned) */
  GPtrArray *found;     /* (owned) of Found, in the order of their first rows */
  GHashTable *index;    /* (owned) the same, as a set */
  guint64 n_rows;
  PqRowBudget budget;
} Reader;

static void
found_free (gpointer data)
{
  Found *found = data;

  g_clear_pointer (&found->sample, pq_sample_free);
  pq_row_free (&found->key);
}

static void
reader_clear (Reader *self)
{
  g_clear_pointer (&self->totals, pq_statistics_free);
  g_hash_table_unref (self->index);
  g_ptr_array_unref (self->found);
  g_hash_table_unref (self->budget.texts);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reader, reader_clear)

/* Otherwise every name that had lost its totals would pass for a new one. */
static gboolean
cut_period (PqSide *self, const char *title, gint64 start_ns, GError **error)
{
  g_autofree char *start = pq_format_time (start_ns, "%F %R");

  if (self->period.since_ns >= start_ns)
    return TRUE;
  if (self->period.until_ns <= start_ns)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   PQ_TOTALS_REMOVED ", so %s is gone. Choose later periods. " PQ_TOTALS_ADVICE,
                   start, title);
      return FALSE;
    }

  self->period.since_ns = start_ns;
  self->is_cut = TRUE;
  return TRUE;
}

/* The size cap may move on while the period is being read. */
static PqStatistics *
sum_period (PqSide *self, PqTotals *totals, const char *title, GError **error)
{
  g_autoptr (PqStatistics) sums = NULL;
  PqPeriod *period = &self->period;
  gint64 start_ns;

  while (pq_totals_get_start (totals, &start_ns, error))
    {
      if (sums != NULL && start_ns <= period->since_ns)
        return g_steal_pointer (&sums);

      g_clear_pointer (&sums, pq_statistics_free);
      if (!cut_period (self, title, start_ns, error) ||
          (sums = pq_totals_sum (totals, period->since_ns, period->until_ns, NULL, error)) == NULL)
        break;
    }
  return NULL;
}

static void
join_users (Reader *self)
{
  g_autoptr (PqStatistics) apart = self->totals;

  self->totals = pq_statistics_new ();
  self->totals->since_ns = apart->since_ns;
  self->totals->now_ns = apart->now_ns;
  for (guint i = 0; i < apart->rows->len; i++)
    {
      const PqRow *row = apart->rows->pdata[i];
      const PqRow key = { row->app, row->name, 0, row->overflow };
      PqRow *joined = g_hash_table_lookup (self->totals->index, &key);

      if (joined == NULL)
        pq_statistics_add (self->totals, joined = pq_row_new (&key));
      pq_row_add_row (joined, row);
    }
}

static void
add_result (Reader *self, const PqResult *result)
{
  const PqSide *side = self->side;
  const PqRow key = { result->app, result->name, side->kind == PQ_SIDE_WHOLE ? 0 : result->uid };
  Found *found = g_hash_table_lookup (self->index, &key);

  if (found == NULL && self->found->len == MAX_NAMES)
    return;
  if (found == NULL)
    {
      found = pq_row_alloc (&key, sizeof (Found));
      g_ptr_array_add (self->found, found);
      g_hash_table_add (self->index, found);
    }

  found->key.count++;
  self->n_rows++;
  if (side->kind == PQ_SIDE_EXACT && ((gint64) result->start_ns < side->period.since_ns ||
                                      (gint64) result->start_ns >= side->period.until_ns))
    return;
  if (found->sample == NULL)
    found->sample = pq_sample_new ();
  pq_sample_add (found->sample, result, &self->budget);
}

/* The rows have their names also where the totals have "(other)". */
static gboolean
has_every_row (const Reader *self)
{
  guint64 n_results = 0;

  for (guint i = 0; i < self->totals->rows->len; i++)
    {
      const PqRow *total = self->totals->rows->pdata[i];
      const PqRow *found = g_hash_table_lookup (self->index, total);

      if (!total->overflow && (found == NULL || found->count < total->count))
        return FALSE;
      n_results += total->count;
    }
  return self->n_rows >= n_results;
}

static gboolean
read_rows (Reader *self, PqLogFile *file, const PqFilter *filter, GError **error)
{
  g_autoptr (GArray) no_conditions = g_array_new (FALSE, FALSE, sizeof (PqCondition));
  const PqFilter widened = { .app = filter->app,
                             .name = filter->name,
                             .since_ns = (gint64) self->totals->since_ns,
                             .until_ns = (gint64) self->totals->now_ns,
                             .conditions = no_conditions };
  g_autoptr (PqCursor) cursor = pq_cursor_new (file, &widened, FALSE, error);
  gint64 next_id = 0;

  for (guint look = 0; cursor != NULL && look < N_LOOKS; look++)
    {
      gint64 known_id = file->last_id;
      const PqResult *result;

      if (!pq_log_file_refresh (file, error))
        return FALSE;
      pq_cursor_seek (cursor, next_id, file->last_id);
      while ((result = pq_cursor_next (cursor)) != NULL)
        add_result (self, result);
      next_id = file->last_id + 1;

      if (has_every_row (self) || (look > 0 && file->last_id == known_id))
        break;
      g_usleep (LOOK_AGAIN_US);
    }
  return cursor != NULL && pq_cursor_check (cursor, error);
}

static void
take_sample (PqSide *self, Found *found)
{
  PqRow *row = pq_sample_finish (found->sample, &found->key);

  pq_statistics_add (self->sums, row);
  g_hash_table_insert (self->samples, row, g_steal_pointer (&found->sample));
}

static void
choose_sources (Reader *self, gboolean is_complete)
{
  for (guint i = 0; is_complete && i < self->found->len; i++)
    if (((Found *) self->found->pdata[i])->sample != NULL)
      take_sample (self->side, self->found->pdata[i]);

  for (guint i = 0; !is_complete && i < self->totals->rows->len; i++)
    {
      const PqRow *total = self->totals->rows->pdata[i];
      Found *found = g_hash_table_lookup (self->index, total);
      PqRow *copy;

      if (found != NULL && found->key.count >= total->count)
        {
          take_sample (self->side, found);
          continue;
        }
      pq_statistics_add (self->side->sums, copy = pq_row_new (total));
      pq_row_add_row (copy, total);
    }
}

PqSide *
pq_side_read (PqLogFile *file,
              PqFilter *filter,
              PqPeriod period,
              PqSideKind kind,
              const char *title,
              GError **error)
{
  g_autoptr (PqTotals) totals = pq_totals_new (file, filter, error);
  g_autoptr (PqSide) self = g_new (PqSide, 1);
  g_auto (Reader) reader = {
    .side = self,
    .found = g_ptr_array_new_with_free_func (found_free),
    .index = g_hash_table_new (pq_row_hash, pq_row_equal),
    .budget = { .limit = G_MAXSIZE, .texts = g_hash_table_new (NULL, NULL) },
  };
  gboolean is_complete;

  *self = (PqSide){
    .kind = kind,
    .period = kind == PQ_SIDE_WHOLE ? (PqPeriod){ 0, G_MAXINT64 } : period,
    .sums = pq_statistics_new (),
    .samples = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) pq_sample_free),
  };
  if (totals == NULL || (reader.totals = sum_period (self, totals, title, error)) == NULL)
    return NULL;

  if (kind == PQ_SIDE_WHOLE)
    join_users (&reader);
  if (kind == PQ_SIDE_WIDENED)
    {
      period = (PqPeriod){ (gint64) reader.totals->since_ns, (gint64) reader.totals->now_ns };
      self->is_merged = period.since_ns < pq_floor_minute (self->period.since_ns) ||
                        period.until_ns > pq_ceil_minute (self->period.until_ns);
      self->period = period;
    }
  if (!read_rows (&reader, file, filter, error))
    return NULL;

  is_complete = has_every_row (&reader);
  if (kind == PQ_SIDE_EXACT && !is_complete)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   "So short a period is read from the rows, and some of those around %s are gone. "
                   "Choose longer periods. " PQ_ROWS_ADVICE,
                   title);
      return NULL;
    }
  choose_sources (&reader, is_complete);
  return g_steal_pointer (&self);
}

void
pq_side_free (PqSide *self)
{
  g_hash_table_unref (self->samples);
  pq_statistics_free (self->sums);
  g_free (self);
}

PqEvidence
pq_side_find (const PqSide *self, const PqRow *row)
{
  const PqRow *own = g_hash_table_lookup (self->sums->index, row);

  return (PqEvidence){ own, g_hash_table_lookup (self->samples, own) };
}
