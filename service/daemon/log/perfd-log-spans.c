/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-log-spans.h"

#include "perfd-log-totals.h"
#include "pq-log-schema.h"

/* Thirty whole days, and the one that is being filled. */
#define KEPT_DAYS 31

/* The recent past stays finer than a day, even if that costs some of those days. */
#define KEPT_HOURS 3
#define MINUTES_PER_KEPT_HOUR 2

/* Names come and go, so a span has room for more of an application's than a minute has. */
#define NAMES_PER_APP (G_GINT64_CONSTANT (2) * PERFD_LOG_NAMES_PER_MINUTE)

/* Of the size cap, for each total that a span may have. No minute has more. */
#define CAP_BYTES_PER_TOTAL 6400

#define ADD_EXCLUDED(column) PERFD_LOG_ADD (column, "excluded." column)

/* clang-format off */
#define MOVE_WALL(table) \
  "INSERT INTO span_totals SELECT NULL, ?2, ?3, ?4, " \
  "count, estimated_count, wall_sum_ns, wall_max_ns FROM " table " WHERE id = ?1 " \
  "ON CONFLICT DO UPDATE SET count = count + excluded.count, " ADD_EXCLUDED ("estimated_count") \
  ", " ADD_EXCLUDED ("wall_sum_ns") ", wall_max_ns = max(wall_max_ns, excluded.wall_max_ns)"

/* An application's own event has no unit until it has a number. */
#define MOVE_EVENTS(table, key) \
  "INSERT INTO span_events SELECT ?2, event, count, sum, max, self_count, self_sum, " \
  "scaled_count, partial_count, missing, flags, unit, scale FROM " table " WHERE " key " = ?1 " \
  "ON CONFLICT DO UPDATE SET count = count + excluded.count, " ADD_EXCLUDED ("sum") ", " \
  "max = max(max, excluded.max), self_count = self_count + excluded.self_count, " \
  ADD_EXCLUDED ("self_sum") ", scaled_count = scaled_count + excluded.scaled_count, " \
  "partial_count = partial_count + excluded.partial_count, " \
  "missing = coalesce(excluded.missing, missing), flags = flags | excluded.flags, " \
  "unit = iif(count, unit, excluded.unit), scale = iif(count, scale, excluded.scale)"
/* clang-format on */

#define KEY_OF_MINUTE "SELECT uid, app, name FROM minutes WHERE id = ?1"

typedef struct
{
  gint64 hours;
  gint64 since_ns;
} Span;

static const gint64 tier_hours[PERFD_LOG_N_TIERS] = { 0, 1, 24 };
static const gint64 tier_ns[PERFD_LOG_N_TIERS] = { PQ_MINUTE_NS, PQ_HOUR_NS, PQ_DAY_NS };

static gboolean
run_with_numbers (PerfdLogDb *db,
                  const char *sql,
                  const gint64 *arguments,
                  guint n_columns,
                  gint64 *columns)
{
  sqlite3_stmt *statement = perfd_log_db_prepare (db, sql);

  for (int i = 0; i < sqlite3_bind_parameter_count (statement); i++)
    sqlite3_bind_int64 (statement, i + 1, arguments[i]);
  return perfd_log_db_run (db, statement, n_columns, columns);
}

/* The first value that @sql gives, or 0. */
static gint64
query_with_numbers (PerfdLogDb *db, const char *sql, const gint64 *arguments)
{
  gint64 value;

  run_with_numbers (db, sql, arguments, 1, &value);
  return value;
}

#define QUERY(db, sql, ...) query_with_numbers (db, sql, (const gint64[4]){ __VA_ARGS__ })

static PerfdLogOldest
find_oldest (PerfdLogDb *db, PerfdLogTier tier)
{
  static const char of_minutes[] =
      "SELECT id, minute_ns, minute_ns + ?1 FROM minutes ORDER BY minute_ns LIMIT 1";
  static const char of_spans[] =
      "SELECT id, since_ns, until_ns FROM spans CROSS JOIN span_totals USING (hours, since_ns) "
      "WHERE spans.hours = ?1 ORDER BY spans.since_ns LIMIT 1";
  gint64 columns[3];

  if (tier == PERFD_LOG_TIER_MINUTES)
    run_with_numbers (db, of_minutes, &tier_ns[tier], 3, columns);
  else
    run_with_numbers (db, of_spans, &tier_hours[tier], 3, columns);
  return (PerfdLogOldest){ tier, columns[0], columns[1], columns[2] };
}

PerfdLogOldest
perfd_log_spans_find_first (PerfdLogDb *db)
{
  PerfdLogOldest first = { 0 };

  for (PerfdLogTier tier = 0; tier < PERFD_LOG_N_TIERS; tier++)
    {
      PerfdLogOldest oldest = find_oldest (db, tier);

      if (oldest.id != 0 && (first.id == 0 || oldest.until_ns < first.until_ns))
        first = oldest;
    }
  return first;
}

static gboolean
find_enclosing_span (PerfdLogDb *db, const PerfdLogOldest *total, Span *span)
{
  for (PerfdLogTier tier = PERFD_LOG_TIER_DAYS; tier > total->tier; tier--)
    {
      gint64 ends[2];

      run_with_numbers (db,
                        "SELECT since_ns, until_ns FROM spans WHERE hours = ?1 AND since_ns <= ?2 "
                        "ORDER BY since_ns DESC LIMIT 1",
                        (const gint64[]){ tier_hours[tier], total->since_ns }, 2, ends);
      *span = (Span){ tier_hours[tier], ends[0] };
      if (ends[1] > total->since_ns)
        return TRUE;
    }
  return FALSE;
}

PerfdLogOldest
perfd_log_spans_find_straggler (PerfdLogDb *db)
{
  for (PerfdLogTier tier = 0; tier < PERFD_LOG_TIER_DAYS; tier++)
    {
      PerfdLogOldest oldest = find_oldest (db, tier);
      Span span;

      if (oldest.id != 0 && find_enclosing_span (db, &oldest, &span))
        return oldest;
    }
  return (PerfdLogOldest){ 0 };
}

/* One seek for each, however many names they have. */
static gboolean
has_more_minutes (PerfdLogDb *db, gint64 n)
{
  return QUERY (db,
                "WITH RECURSIVE known (time, n) AS (SELECT min(minute_ns), 1 FROM minutes "
                "UNION ALL SELECT (SELECT min(minute_ns) FROM minutes WHERE minute_ns > time), "
                "n + 1 FROM known WHERE time NOT NULL AND n <= ?1) SELECT count(time) FROM known",
                n) > n;
}

/* The three tiers keep numbers of periods that are alike, so each reaches much further back than
 * the one before, with few names as with many. */
PerfdLogOldest
perfd_log_spans_choose (PerfdLogDb *db)
{
  static const char count_spans[] = "SELECT count(*) FROM spans WHERE hours = ?1";
  gint64 n_hours = QUERY (db, count_spans, tier_hours[PERFD_LOG_TIER_HOURS]);
  gint64 n_days = QUERY (db, count_spans, tier_hours[PERFD_LOG_TIER_DAYS]);

  if (n_days > MAX (KEPT_DAYS, n_hours))
    return find_oldest (db, PERFD_LOG_TIER_DAYS);
  if (has_more_minutes (db, MINUTES_PER_KEPT_HOUR * MAX (n_hours, 1)))
    return find_oldest (db, PERFD_LOG_TIER_MINUTES);
  if (n_hours > KEPT_HOURS)
    return find_oldest (db, PERFD_LOG_TIER_HOURS);
  return perfd_log_spans_find_first (db);
}

/* A span claims no time whose totals have been removed, or are in a day already. */
static Span
extend_span (PerfdLogDb *db, const PerfdLogOldest *total)
{
  PerfdLogTier tier = total->tier + 1;
  gint64 taken_ns = QUERY (db,
                           "SELECT max(until_ns) FROM (SELECT until_ns FROM removals UNION ALL "
                           "SELECT until_ns FROM spans WHERE hours > ?2) WHERE until_ns <= ?1",
                           total->since_ns, tier_hours[tier]);
  Span span = { tier_hours[tier],
                MAX (total->since_ns - total->since_ns % tier_ns[tier], taken_ns) };

  QUERY (db,
         "INSERT INTO spans VALUES (?1, ?2, ?3, 0) "
         "ON CONFLICT DO UPDATE SET until_ns = max(until_ns, ?3)",
         span.hours, span.since_ns, total->until_ns);
  return span;
}

/* The file may be left with a name that has no total, which the caller takes away. */
static gint64
find_name (PerfdLogDb *db, const PerfdLogOldest *total)
{
  gint64 id;

  if (total->tier != PERFD_LOG_TIER_MINUTES)
    return QUERY (db, "SELECT name_id FROM span_totals WHERE id = ?1", total->id);

  id = QUERY (db, "SELECT id FROM names WHERE (uid, app, name) = (" KEY_OF_MINUTE ")", total->id);
  if (id != 0)
    return id;
  return QUERY (db, "INSERT INTO names SELECT NULL, *, 0 FROM (" KEY_OF_MINUTE ") RETURNING id",
                total->id);
}

static gint64
find_total (PerfdLogDb *db, Span span, gint64 name_id)
{
  return QUERY (db, "SELECT id FROM span_totals WHERE (hours, since_ns, name_id) = (?1, ?2, ?3)",
                span.hours, span.since_ns, name_id);
}

/* That of the application of @name_id, or else the one that all applications share. */
static gint64
find_overflow_name (PerfdLogDb *db, gint64 name_id, gboolean is_shared)
{
  return QUERY (db,
                "INSERT INTO names SELECT NULL, iif(?2, ?3, uid), iif(?2, '" PQ_ROW_OTHER
                "', app), "
                "'" PQ_ROW_OTHER "', 0 FROM names WHERE id = ?1 "
                "ON CONFLICT DO UPDATE SET n_totals = n_totals RETURNING id",
                name_id, is_shared, PERFD_LOG_OTHER_UID);
}

static gint64
choose_name (PerfdLogDb *db, Span span, gint64 name_id, guint64 max_bytes)
{
  gint64 n_own;
  gint64 n_left;

  if (find_total (db, span, name_id) != 0)
    return name_id;

  n_own = QUERY (db,
                 "SELECT a.n_totals FROM names CROSS JOIN span_apps AS a USING (uid, app) "
                 "WHERE id = ?3 AND hours = ?1 AND since_ns = ?2",
                 span.hours, span.since_ns, name_id);
  n_left = (gint64) (max_bytes / CAP_BYTES_PER_TOTAL) -
           QUERY (db, "SELECT n_totals FROM spans WHERE (hours, since_ns) = (?1, ?2)", span.hours,
                  span.since_ns);
  if (n_own < NAMES_PER_APP && n_left > 0)
    return name_id;
  return find_overflow_name (db, name_id, n_own == 0);
}

static void
delete_total (PerfdLogDb *db, const PerfdLogOldest *total)
{
  if (total->tier != PERFD_LOG_TIER_MINUTES)
    {
      QUERY (db, "DELETE FROM span_totals WHERE id = ?1", total->id);
      return;
    }

  /* A minute that goes with its count is recorded as removed. */
  QUERY (db, "UPDATE minutes SET count = 0 WHERE id = ?1", total->id);
  QUERY (db, "DELETE FROM minute_events WHERE minute = ?1", total->id);
  QUERY (db, "DELETE FROM minutes WHERE id = ?1", total->id);
}

void
perfd_log_spans_merge (PerfdLogDb *db, const PerfdLogOldest *total, guint64 max_bytes)
{
  gboolean is_minute = total->tier == PERFD_LOG_TIER_MINUTES;
  gint64 own_name_id = find_name (db, total);
  gint64 name_id;
  Span span;

  g_assert (total->tier != PERFD_LOG_TIER_DAYS);
  if (!find_enclosing_span (db, total, &span))
    span = extend_span (db, total);

  name_id = choose_name (db, span, own_name_id, max_bytes);
  QUERY (db, is_minute ? MOVE_WALL ("minutes") : MOVE_WALL ("span_totals"), total->id, span.hours,
         span.since_ns, name_id);
  QUERY (db,
         is_minute ? MOVE_EVENTS ("minute_events", "minute") : MOVE_EVENTS ("span_events", "total"),
         total->id, find_total (db, span, name_id));

  delete_total (db, total);
  if (name_id != own_name_id)
    QUERY (db, "DELETE FROM names WHERE id = ?1 AND n_totals = 0", own_name_id);
}

void
perfd_log_spans_remove (PerfdLogDb *db, const PerfdLogOldest *total)
{
  QUERY (db, "UPDATE removals SET until_ns = ?1 WHERE until_ns < ?1", total->until_ns);
  delete_total (db, total);
}
