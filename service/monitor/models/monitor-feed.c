/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-feed.h"

#include "monitor-search.h"

struct _MonitorFeed
{
  MonitorRecent *recent;
  GListStore *metrics;

  char *app_path; /* (owned) NULL for all applications */
  char *app_name; /* (owned) (nullable) */
  char **words;   /* (owned) */
  MonitorOrder order;
  MonitorMetric *metric; /* (nullable) that of the order's column */

  GPtrArray *rows; /* (owned) the first n_sorted in order, then newcomers */
  guint n_sorted;
  gsize newcomers_size;
  gboolean full; /* a newcomer has to beat the last sorted row */
};

static GPtrArray *
rows_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) monitor_record_unref);
}

MonitorFeed *
monitor_feed_new (MonitorRecent *recent, GListStore *metrics)
{
  MonitorFeed *self = g_new0 (MonitorFeed, 1);

  self->recent = recent;
  self->metrics = metrics;
  self->order = (MonitorOrder){ MONITOR_COLUMN_TIME, TRUE };
  self->rows = rows_new ();
  return self;
}

void
monitor_feed_free (MonitorFeed *self)
{
  g_ptr_array_unref (self->rows);
  g_strfreev (self->words);
  g_free (self->app_path);
  g_free (self->app_name);
  g_free (self);
}

static gboolean
passes_filter (const MonitorFeed *self, const MonitorRecord *record)
{
  const PqResult *result = record->result;
  const char *fields[2 + 2 * PQ_MAX_LABELS] = { result->name, result->app };
  gsize n_fields = 2;

  /* A service that has restarted uses the same paths again. */
  if (self->app_path != NULL && (!g_str_equal (result->app, self->app_name) ||
                                 !g_str_equal (result->app_path, self->app_path)))
    return FALSE;

  for (guint i = 0; i < result->n_labels; i++)
    {
      fields[n_fields++] = result->labels[i].key;
      fields[n_fields++] = result->labels[i].value;
    }
  return monitor_search_matches (self->words, fields, n_fields);
}

static double
get_number (const MonitorRecord *record, const MonitorMetric *metric)
{
  return (double) monitor_record_get (record, &record->result->total, metric).number;
}

static int
compare_times (const MonitorRecord *a, const MonitorRecord *b)
{
  guint64 left = a->result->start_ns + a->result->wall_ns;
  guint64 right = b->result->start_ns + b->result->wall_ns;

  if (left != right)
    return left < right ? -1 : 1;
  return (a->serial > b->serial) - (a->serial < b->serial);
}

static int
compare_records (gconstpointer left, gconstpointer right, gpointer user_data)
{
  const MonitorFeed *self = user_data;
  const MonitorRecord *a = *(MonitorRecord *const *) left;
  const MonitorRecord *b = *(MonitorRecord *const *) right;
  int result;

  switch (self->order.column)
    {
    case MONITOR_COLUMN_TIME:
      return monitor_order_apply (self->order, compare_times (a, b));
    case MONITOR_COLUMN_NAME:
      result = monitor_order_apply (self->order, strcasecmp (a->result->name, b->result->name));
      break;
    case MONITOR_COLUMN_APP:
      result = monitor_order_apply (self->order, strcasecmp (a->result->app, b->result->app));
      break;
    default:
      result = monitor_order_numbers (self->order, get_number (a, self->metric),
                                      get_number (b, self->metric));
    }
  return result != 0 ? result : compare_times (b, a);
}

static gsize
get_size (const MonitorRecord *record)
{
  return record->size + record->descendants_size;
}

static void
settle_rows (MonitorFeed *self)
{
  gsize size = 0;

  if (self->n_sorted == self->rows->len)
    return;

  g_ptr_array_sort_with_data (self->rows, compare_records, self);
  self->n_sorted = 0;
  self->newcomers_size = 0;
  self->full = FALSE;
  while (self->n_sorted < self->rows->len && !self->full)
    {
      size += get_size (self->rows->pdata[self->n_sorted++]);
      self->full = self->n_sorted == MONITOR_FEED_MAX_ROWS || size >= MONITOR_FEED_MAX_BYTES;
    }
  g_ptr_array_set_size (self->rows, (int) self->n_sorted);
}

void
monitor_feed_offer (MonitorFeed *self, MonitorRecord *record)
{
  if (self->full && compare_records (&record, &self->rows->pdata[self->n_sorted - 1], self) > 0)
    return;
  if (!passes_filter (self, record))
    return;

  g_ptr_array_add (self->rows, monitor_record_ref (record));
  self->newcomers_size += get_size (record);
  if (self->rows->len == 2 * MONITOR_FEED_MAX_ROWS ||
      self->newcomers_size >= MONITOR_FEED_MAX_BYTES)
    settle_rows (self);
}

static void
choose_anew (MonitorFeed *self)
{
  g_autoptr (GPtrArray) old = self->rows;
  guint length = monitor_recent_get_length (self->recent);

  self->rows = rows_new ();
  monitor_feed_clear (self);

  /* The newest win most orders and all ties, so that the rest are turned away at once. */
  for (guint i = length; i > 0; i--)
    monitor_feed_offer (self, monitor_recent_get (self->recent, i - 1));

  for (guint i = 0; i < old->len; i++)
    {
      MonitorRecord *record = old->pdata[i];

      if (length == 0 || record->serial < monitor_recent_get (self->recent, 0)->serial)
        monitor_feed_offer (self, record);
    }
}

void
monitor_feed_set_app (MonitorFeed *self, const char *app_path, const char *app_name)
{
  g_free (self->app_path);
  g_free (self->app_name);
  self->app_path = g_strdup (app_path);
  self->app_name = g_strdup (app_name);
  choose_anew (self);
}

/* A numeric column is a metric's index. */
void
monitor_feed_arrange (MonitorFeed *self, const char *search, MonitorOrder order)
{
  g_strfreev (self->words);
  self->words = monitor_search_parse (search);
  self->order = order;
  self->metric = order.column >= 0 ? monitor_metrics_get (self->metrics, order.column) : NULL;
  choose_anew (self);
}

void
monitor_feed_clear (MonitorFeed *self)
{
  g_ptr_array_set_size (self->rows, 0);
  self->n_sorted = 0;
  self->newcomers_size = 0;
  self->full = FALSE;
}

GPtrArray *
monitor_feed_dup_rows (MonitorFeed *self)
{
  GPtrArray *rows = rows_new ();

  settle_rows (self);
  for (guint i = 0; i < self->rows->len; i++)
    g_ptr_array_add (rows, monitor_record_ref (self->rows->pdata[i]));
  return rows;
}
