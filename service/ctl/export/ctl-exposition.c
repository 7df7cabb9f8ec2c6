/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-exposition.h"

#include "pq-decimal.h"
#include "pq-text.h"

/* Seconds are written with every digit, which a double would not keep. */
#define NS_PLACES 9

static void
add_family (GString *text, const char *name, const char *type, const char *help)
{
  g_string_append_printf (text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void
add_label (GString *labels, const char *key, const char *value)
{
  if (labels->len > 0)
    g_string_append_c (labels, ',');
  g_string_append (labels, key);
  g_string_append (labels, "=\"");
  for (const char *p = value; *p != '\0'; p++)
    {
      if (*p == '\\' || *p == '"' || *p == '\n')
        g_string_append_c (labels, '\\');
      g_string_append_c (labels, *p == '\n' ? 'n' : *p);
    }
  g_string_append_c (labels, '"');
}

static void
add_sample (GString *text, const char *name, const GString *labels, const char *value)
{
  pq_text_append (text, name, strlen (name));
  if (labels != NULL)
    {
      g_string_append_c (text, '{');
      pq_text_append (text, labels->str, labels->len);
      g_string_append_c (text, '}');
    }
  g_string_append_c (text, ' ');
  pq_text_append (text, value, strlen (value));
  g_string_append_c (text, '\n');
}

static void
add_decimal (GString *text, const char *name, const GString *labels, guint64 count, guint places)
{
  char digits[PQ_DECIMAL_SIZE];

  pq_decimal_write (digits, count, places);
  add_sample (text, name, labels, digits);
}

static void
add_count (GString *text, const char *name, const GString *labels, guint64 count)
{
  add_decimal (text, name, labels, count, 0);
}

static void
add_seconds (GString *text, const char *name, const GString *labels, guint64 ns)
{
  add_decimal (text, name, labels, ns, NS_PLACES);
}

/* @key is nullable. */
static GString *
row_labels (const PqRow *row, const char *key, const char *value)
{
  g_autofree char *name = pq_row_format_name (row);
  GString *labels = g_string_sized_new (200);

  add_label (labels, "app", row->app);
  add_label (labels, "query", name);
  if (key != NULL)
    add_label (labels, key, value);
  return labels;
}

/* The label of each bucket, after a comma. */
static GPtrArray *
label_bounds (const GArray *bounds_ns)
{
  GPtrArray *labels = g_ptr_array_new_with_free_func (g_free);
  char digits[PQ_DECIMAL_SIZE];

  for (guint i = 0; i < bounds_ns->len; i++)
    {
      pq_decimal_write (digits, g_array_index (bounds_ns, guint64, i), NS_PLACES);
      g_ptr_array_add (labels, g_strdup_printf (",le=\"%s\"", digits));
    }
  g_ptr_array_add (labels, g_strdup (",le=\"+Inf\""));
  return labels;
}

static void
add_histogram (GString *text, const PqRow *row, GPtrArray *bounds)
{
  g_autoptr (GString) labels = row_labels (row, NULL, NULL);
  gsize length = labels->len;
  guint64 n_faster = 0;

  for (guint i = 0; i < bounds->len; i++)
    {
      n_faster = i + 1 == bounds->len ? row->count : n_faster + row->buckets[i];
      pq_text_append (labels, bounds->pdata[i], strlen (bounds->pdata[i]));
      add_count (text, "perfq_query_duration_seconds_bucket", labels, n_faster);
      g_string_truncate (labels, length);
    }
  add_seconds (text, "perfq_query_duration_seconds_sum", labels, row->wall_sum_ns);
  add_count (text, "perfq_query_duration_seconds_count", labels, row->count);
}

typedef enum
{
  FAMILY_EVENTS,
  FAMILY_SECONDS,
  FAMILY_BYTES,
  FAMILY_RESULTS,
  FAMILY_INEXACT,
  N_FAMILIES
} EventFamily;

/* The event is a label, since "cpu/event=0x3c/u" makes no metric name. */
static const char *const event_families[N_FAMILIES][2] = {
  [FAMILY_EVENTS] = { "perfq_query_events_total",
                      "Events in counted queries, without their children's." },
  [FAMILY_SECONDS] = { "perfq_query_event_seconds_total", "The same for events that are times." },
  [FAMILY_BYTES] = { "perfq_query_event_bytes_total", "The same for events that are sizes." },
  [FAMILY_RESULTS] = { "perfq_query_event_results_total",
                       "Results that had a number for the event." },
  [FAMILY_INEXACT] = { "perfq_query_event_inexact_results_total",
                       "Results in which the event was scaled or partial." },
};

static EventFamily
family_of (const PqRowEvent *event)
{
  if (g_str_equal (event->unit, "ns"))
    return FAMILY_SECONDS;
  return g_str_equal (event->unit, "bytes") ? FAMILY_BYTES : FAMILY_EVENTS;
}

static void
add_event (GString **families, const PqRow *row, const PqRowEvent *event)
{
  g_autoptr (GString) labels = row_labels (row, "event", event->name);
  EventFamily family = family_of (event);
  const char *name = event_families[family][0];
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  if (event->scale != 1)
    add_sample (families[family], name, labels,
                g_ascii_dtostr (digits, sizeof digits,
                                (double) event->self.sum * event->scale /
                                    (family == FAMILY_SECONDS ? 1e9 : 1)));
  else if (family == FAMILY_SECONDS)
    add_seconds (families[family], name, labels, event->self.sum);
  else
    add_count (families[family], name, labels, event->self.sum);

  add_count (families[FAMILY_RESULTS], event_families[FAMILY_RESULTS][0], labels,
             event->self.count);
  if (event->n_scaled + event->n_partial > 0)
    add_count (families[FAMILY_INEXACT], event_families[FAMILY_INEXACT][0], labels,
               event->n_scaled + event->n_partial);
}

static void
add_events (GString *text, GPtrArray *rows)
{
  GString *families[N_FAMILIES];

  /* A family's samples must be together. */
  for (guint i = 0; i < N_FAMILIES; i++)
    families[i] = g_string_new (NULL);

  for (guint r = 0; r < rows->len; r++)
    {
      const PqRow *row = rows->pdata[r];

      for (guint e = 0; e < row->n_events; e++)
        add_event (families, row, &row->events[e]);
    }

  for (guint i = 0; i < N_FAMILIES; i++)
    {
      add_family (text, event_families[i][0], "counter", event_families[i][1]);
      g_string_append (text, families[i]->str);
      g_string_free (families[i], TRUE);
    }
}

static void
add_lone (GString *text, const char *name, const char *help, guint64 value)
{
  add_family (text, name, g_str_has_suffix (name, "_total") ? "counter" : "gauge", help);
  add_count (text, name, NULL, value);
}

void
ctl_exposition_add_queries (GString *text, CtlSeries *series)
{
  const PqStatistics *sums = ctl_series_get_sums (series);
  g_autoptr (GPtrArray) bounds = label_bounds (sums->bounds_ns);

  add_family (text, "perfq_queries_total", "counter",
              "Queries that ran while counting was on; an estimate under sampling.");
  for (guint i = 0; i < sums->rows->len; i++)
    {
      const PqRow *row = sums->rows->pdata[i];
      g_autoptr (GString) labels = row_labels (row, NULL, NULL);

      add_count (text, "perfq_queries_total", labels, row->estimated_count);
    }

  add_family (text, "perfq_query_duration_seconds", "histogram", "Wall time of counted queries.");
  for (guint i = 0; i < sums->rows->len; i++)
    add_histogram (text, sums->rows->pdata[i], bounds);

  add_events (text, sums->rows);
  add_lone (text, "perfq_export_folded_names",
            "Query names that the cap on series puts under (other).",
            ctl_series_get_n_folded (series));
}

typedef enum
{
  APP_MADE,
  APP_DROPPED,
  APP_DESCRIPTORS,
  APP_PROCESSES,
  APP_ENABLED,
  APP_MISSING,
  N_APP_FAMILIES
} AppFamily;

static const char *const app_families[N_APP_FAMILIES][3] = {
  [APP_MADE] = { "perfq_app_results_made_total", "counter",
                 "Results that the application has delivered or dropped." },
  [APP_DROPPED] = { "perfq_app_results_dropped_total", "counter",
                    "Results that the application could not deliver." },
  [APP_DESCRIPTORS] = { "perfq_app_descriptors", "gauge",
                        "File descriptors that counting holds open in the process." },
  [APP_PROCESSES] = { "perfq_app_processes", "gauge", "Processes that share the connection." },
  [APP_ENABLED] = { "perfq_app_enabled", "gauge", "Whether the application is counting." },
  [APP_MISSING] = { "perfq_app_missing_events", "gauge",
                    "Events in its list that the application cannot count." },
};

/* A process may connect several times under one name, and must still be one series. */
static guint64
merge_app (guint64 value, const PqApp *app, AppFamily family)
{
  switch (family)
    {
    case APP_MADE:
      return value + app->made;
    case APP_DROPPED:
      return value + app->dropped;
    case APP_DESCRIPTORS:
      return MAX (value, app->descriptors);
    case APP_PROCESSES:
      return MAX (value, app->n_processes);
    case APP_ENABLED:
      return value || app->settings.enabled;
    default:
      for (guint i = 0; i < app->states->len; i++)
        value += pq_event_state_is_missing (&g_array_index (app->states, PqEventState, i));
      return value;
    }
}

static void
add_app_family (GString *text, GPtrArray *apps, AppFamily family)
{
  guint64 value = 0;

  add_family (text, app_families[family][0], app_families[family][1], app_families[family][2]);
  for (guint i = 0; i < apps->len; i++)
    {
      const PqApp *app = apps->pdata[i];
      const PqApp *next = i + 1 < apps->len ? apps->pdata[i + 1] : NULL;
      g_autoptr (GString) labels = NULL;

      value = merge_app (value, app, family);
      if (next != NULL && next->pid == app->pid && g_str_equal (next->name, app->name))
        continue;

      labels = g_string_new (NULL);
      add_label (labels, "app", app->name);
      g_string_append_printf (labels, ",pid=\"%u\"", app->pid);
      add_count (text, app_families[family][0], labels, value);
      value = 0;
    }
}

void
ctl_exposition_add_service (GString *text, const PqRoot *root, GPtrArray *apps)
{
  add_lone (text, "perfq_results_received_total", "Results that have reached perfqd.",
            root->received);
  add_lone (text, "perfq_results_dropped_total", "Results that applications could not deliver.",
            root->dropped);
  if (*root->log_path != '\0')
    {
      add_lone (text, "perfq_log_rows_written_total", "Rows committed to the query log.",
                root->log_written);
      add_lone (text, "perfq_log_rows_rate_limited_total", "Rows left out by the log's rate limit.",
                root->log_rate_limited);
      add_lone (text, "perfq_log_rows_failed_total", "Rows that could not be written.",
                root->log_failed);
    }

  for (AppFamily family = 0; family < N_APP_FAMILIES; family++)
    add_app_family (text, apps, family);
}
