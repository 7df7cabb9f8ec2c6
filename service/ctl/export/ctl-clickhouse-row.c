/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-clickhouse-row.h"

#include "pq-format.h"
#include "pq-json.h"

#define NS_PER_SECOND 1000000000
#define SECONDS_PER_DAY 86400

/* ClickHouse's DateTime ends in 2106, and a row that it refused would hold up all later ones. */
#define LAST_SECOND G_GUINT64_CONSTANT (4260211199)

/* An event as ClickHouse has it. */
typedef struct
{
  const char *name;
  guint divisor;
} Translation;

/* Those that ClickHouse reads through perf have their names in the catalogue. */
static const struct
{
  const char *ours;
  Translation theirs;
} other_events[] = {
  { "minor-faults", { "SoftPageFaults", 1 } },
  { "major-faults", { "HardPageFaults", 1 } },
  { "user-time", { "UserTimeMicroseconds", 1000 } },
  { "system-time", { "SystemTimeMicroseconds", 1000 } },
  { "run-delay", { "OSCPUWaitMicroseconds", 1000 } },
  { "read-bytes", { "OSReadBytes", 1 } },
  { "write-bytes", { "OSWriteBytes", 1 } },
  { "read-chars", { "OSReadChars", 1 } },
  { "write-chars", { "OSWriteChars", 1 } },
};

struct _CtlClickhouseRows
{
  GString *id; /* (owned) starts with the log's id */
  gsize id_prefix_length;
  GHashTable *translations; /* (owned) an interned name to its Translation */

  guint64 day; /* of @date */
  char *date;  /* (owned) (nullable) */
  guint n_dates;
};

CtlClickhouseRows *
ctl_clickhouse_rows_new (const char *log_id)
{
  CtlClickhouseRows *self = g_new0 (CtlClickhouseRows, 1);

  self->id = g_string_append_c (g_string_new (log_id), '-');
  self->id_prefix_length = self->id->len;
  self->translations =
      g_hash_table_new_full (NULL, NULL, (GDestroyNotify) g_ref_string_release, g_free);

  return self;
}

void
ctl_clickhouse_rows_free (CtlClickhouseRows *self)
{
  g_string_free (self->id, TRUE);
  g_hash_table_unref (self->translations);
  g_free (self->date);
  g_free (self);
}

guint
ctl_clickhouse_rows_count_dates (CtlClickhouseRows *self)
{
  return self->n_dates;
}

static Translation
find_translation (const char *name)
{
  g_autoptr (PerfEventInfo) event = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (other_events); i++)
    if (g_str_equal (name, other_events[i].ours))
      return other_events[i].theirs;

  if ((event = perf_event_info_lookup (name, NULL)) != NULL)
    for (const char *const *alias = perf_event_info_get_aliases (event); *alias != NULL; alias++)
      if (g_str_has_prefix (*alias, "Perf"))
        return (Translation){ g_intern_string (*alias), 1 };
  return (Translation){ name, 1 };
}

static const Translation *
translate_event (CtlClickhouseRows *self, const PqEvent *event)
{
  Translation *translation = g_hash_table_lookup (self->translations, event->name);

  if (translation == NULL)
    {
      translation = g_new (Translation, 1);
      *translation = find_translation (event->name);
      g_hash_table_insert (self->translations, g_ref_string_acquire (event->name), translation);
    }
  return translation;
}

static void
add_times (CtlClickhouseRows *self, const PqResult *result, GString *body)
{
  guint64 start_ns = result->start_ns;
  guint64 end = MIN ((start_ns + result->wall_ns) / NS_PER_SECOND, LAST_SECOND);

  if (self->date == NULL || self->day != end / SECONDS_PER_DAY)
    {
      g_autoptr (GDateTime) time = g_date_time_new_from_unix_utc ((gint64) end);

      g_free (self->date);
      self->date = g_date_time_format (time, "%F");
      self->day = end / SECONDS_PER_DAY;
      self->n_dates++;
    }

  /* Ten digits in quotes are seconds since 1970 to every version, in any time zone. */
  pq_json_add_string (body, "event_date", self->date);
  g_string_append_printf (body, ",\"event_time\":\"%010u\",\"query_start_time\":\"%010u\"",
                          (guint) end, (guint) MIN (start_ns / NS_PER_SECOND, LAST_SECOND));
  pq_json_add_count (body, "query_duration_ms", result->wall_ns / 1000000);
  pq_json_add_count (body, "start_ns", start_ns);
  pq_json_add_count (body, "wall_ns", result->wall_ns);
}

/* The log has each coverage as a ratio, so the times are made to give the lowest one. A thread's
 * events are enabled while it is on a CPU. FALSE if no event has a number. */
static gboolean
get_enabled_times (const PqResult *result, guint64 *enabled, guint64 *running)
{
  int clock = pq_schema_find (result->schema, "task-clock");
  double coverage = 1;
  gboolean found = FALSE;

  *enabled = MAX (result->wall_ns, 1);
  for (guint i = 0; i < result->schema->n_events; i++)
    if (pq_values_have (&result->total, i))
      {
        if ((int) i == clock && result->total.values[i] > 0)
          *enabled = result->total.values[i];
        coverage = CLAMP (pq_values_get_coverage (&result->total, i), 0, coverage);
        found = TRUE;
      }
  *running = (guint64) ((long double) *enabled * coverage + (coverage < 1 ? 0.5L : 0));
  return found;
}

static void
add_events (CtlClickhouseRows *self, const PqResult *result, gboolean is_self, GString *body)
{
  const PqValues *counts = is_self ? &result->self : &result->total;
  const char *names[PQ_MAX_EVENTS + 2];
  guint64 values[PQ_MAX_EVENTS + 2];
  guint n = 0;

  for (guint i = 0; i < result->schema->n_events; i++)
    if (pq_values_have (counts, i))
      {
        const Translation *event = translate_event (self, &result->schema->events[i]);

        names[n] = event->name;
        values[n++] = counts->values[i] / event->divisor;
      }
  if (!is_self && get_enabled_times (result, &values[n], &values[n + 1]))
    {
      names[n++] = "PerfMinEnabledTime";
      names[n++] = "PerfMinEnabledRunningTime";
    }

  pq_json_begin_array (body, is_self ? "SelfProfileEvents.Names" : "ProfileEvents.Names");
  for (guint i = 0; i < n; i++)
    pq_json_add_string (body, NULL, names[i]);
  pq_json_end_array (body);
  pq_json_begin_array (body, is_self ? "SelfProfileEvents.Values" : "ProfileEvents.Values");
  for (guint i = 0; i < n; i++)
    pq_json_add_count (body, NULL, values[i]);
  pq_json_end_array (body);
}

static void
add_statuses (CtlClickhouseRows *self, const PqResult *result, GString *body)
{
  const PqValues *total = &result->total;
  guint noted[PQ_MAX_EVENTS];
  guint n = 0;

  for (guint i = 0; i < result->schema->n_events; i++)
    if (total->status[i] != PERF_EVENT_STATUS_COUNTED || total->flags[i] != 0)
      noted[n++] = i;

  pq_json_begin_array (body, "EventStatus.Names");
  for (guint i = 0; i < n; i++)
    pq_json_add_string (body, NULL,
                        translate_event (self, &result->schema->events[noted[i]])->name);
  pq_json_end_array (body);
  pq_json_begin_array (body, "EventStatus.Status");
  for (guint i = 0; i < n; i++)
    pq_json_add_string (body, NULL, perf_event_status_to_string (total->status[noted[i]]));
  pq_json_end_array (body);
  pq_json_begin_array (body, "EventStatus.Coverage");
  for (guint i = 0; i < n; i++)
    pq_json_add_double (body, NULL,
                        pq_values_have (total, noted[i]) ? pq_values_get_coverage (total, noted[i])
                                                         : 0);
  pq_json_end_array (body);
  pq_json_begin_array (body, "EventStatus.Flags");
  for (guint i = 0; i < n; i++)
    {
      g_auto (GStrv) words =
          total->flags[noted[i]] != 0 ? pq_flags_to_strv (total->flags[noted[i]]) : NULL;
      g_autofree char *flags = words != NULL ? g_strjoinv (",", words) : NULL;

      pq_json_add_string (body, NULL, flags != NULL ? flags : "");
    }
  pq_json_end_array (body);
}

static void
add_labels (const PqResult *result, GString *body)
{
  for (guint side = 0; side < 2; side++)
    {
      pq_json_begin_array (body, side == 0 ? "Labels.Names" : "Labels.Values");
      for (guint i = 0; i < result->n_labels; i++)
        pq_json_add_string (body, NULL,
                            side == 0 ? result->labels[i].key : result->labels[i].value);
      pq_json_end_array (body);
    }
}

static void
add_query_id (GString *body, const char *key, gboolean exists, guint64 id)
{
  pq_json_add_key (body, key);
  g_string_append_c (body, '"');
  if (exists)
    pq_json_append_digits (body, id);
  g_string_append_c (body, '"');
}

void
ctl_clickhouse_rows_append (CtlClickhouseRows *self, const PqResult *result, GString *body)
{
  pq_json_append_digits (g_string_truncate (self->id, self->id_prefix_length),
                         (guint64) result->row);

  pq_json_begin_object (body, NULL);
  pq_json_add_string (body, "id", self->id->str);
  pq_json_add_string (body, "hostname", g_get_host_name ());
  pq_json_add_string (body, "app", result->app);
  pq_json_add_count (body, "pid", result->pid);
  pq_json_add_count (body, "uid", result->uid);
  add_times (self, result, body);
  pq_json_add_string (body, "query", result->name);
  add_query_id (body, "query_id", TRUE, result->id);
  add_query_id (body, "parent_query_id", result->parent_id != 0, result->parent_id);
  pq_json_add_count (body, "is_initial_query", result->parent_id == 0);
  pq_json_add_count (body, "sample_every", result->sample_every);
  add_events (self, result, FALSE, body);
  add_events (self, result, TRUE, body);
  add_statuses (self, result, body);
  add_labels (result, body);
  g_string_append (body, "}\n");
}
