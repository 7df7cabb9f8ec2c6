/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

/* docs/log.md describes this format, and other programs rely on it. A change that an earlier perfq
 * could not read and write needs a new version, a migration, and a sample file in
 * tests/integration/log/samples/. */

#define PQ_LOG_VERSION 1
#define PQ_LOG_APPLICATION_ID 1885696625 /* "perq" */

#define PQ_MINUTE_NS (G_GINT64_CONSTANT (60) * 1000 * 1000 * 1000)
#define PQ_HOUR_NS (60 * PQ_MINUTE_NS)
#define PQ_DAY_NS (24 * PQ_HOUR_NS)

/* clang-format off */
#define PQ_LOG_WALL_COLUMNS \
  "  count INTEGER NOT NULL,\n" \
  "  estimated_count INTEGER NOT NULL,\n" \
  "  wall_sum_ns INTEGER NOT NULL,\n" \
  "  wall_max_ns INTEGER NOT NULL,\n"

#define PQ_LOG_EVENT_COLUMNS \
  "  event TEXT NOT NULL,\n" \
  "  count INTEGER NOT NULL,\n" \
  "  sum INTEGER NOT NULL,\n" \
  "  max INTEGER NOT NULL,\n" \
  "  self_count INTEGER NOT NULL,\n" \
  "  self_sum INTEGER NOT NULL,\n" \
  "  scaled_count INTEGER NOT NULL,\n" \
  "  partial_count INTEGER NOT NULL,\n" \
  "  missing TEXT,\n" \
  "  flags INTEGER NOT NULL,\n" \
  "  unit TEXT NOT NULL,\n" \
  "  scale REAL NOT NULL,\n"

#define PQ_LOG_SCHEMA \
  "CREATE TABLE state (\n" \
  "  log_id TEXT NOT NULL,\n" \
  "  last_id INTEGER NOT NULL,\n" \
  "  totals_pages INTEGER NOT NULL\n" \
  ");" \
  "INSERT INTO state VALUES (lower(hex(randomblob(16))), 0, 0);" \
  \
  /* Statuses and units are most of a row's text, and seldom change. */ \
  "CREATE TABLE shapes (\n" \
  "  id INTEGER PRIMARY KEY,\n" \
  "  status TEXT NOT NULL,\n" \
  "  units TEXT NOT NULL,\n" \
  "  last_id INTEGER NOT NULL,\n" \
  "  UNIQUE (status, units)\n" \
  ");" \
  "CREATE INDEX shapes_by_age ON shapes (last_id);" \
  \
  "CREATE TABLE results (\n" \
  "  id INTEGER PRIMARY KEY,\n" \
  "  start_ns INTEGER NOT NULL,\n" \
  "  wall_ns INTEGER NOT NULL,\n" \
  "  app TEXT NOT NULL,\n" \
  "  pid INTEGER NOT NULL,\n" \
  "  uid INTEGER NOT NULL,\n" \
  "  query_id INTEGER NOT NULL,\n" \
  "  parent_query_id INTEGER,\n" \
  "  sample_every INTEGER NOT NULL,\n" \
  "  shape INTEGER NOT NULL,\n" \
  "  name TEXT NOT NULL,\n" \
  "  events TEXT NOT NULL,\n" \
  "  self_events TEXT,\n" \
  "  status TEXT,\n" \
  "  labels TEXT\n" \
  ");" \
  \
  "CREATE TABLE minutes (\n" \
  "  id INTEGER PRIMARY KEY,\n" \
  "  minute_ns INTEGER NOT NULL,\n" \
  "  uid INTEGER NOT NULL,\n" \
  "  app TEXT NOT NULL,\n" \
  "  name TEXT NOT NULL,\n" \
  PQ_LOG_WALL_COLUMNS \
  "  UNIQUE (minute_ns, uid, app, name)\n" \
  ");" \
  \
  "CREATE TABLE minute_events (\n" \
  "  minute INTEGER NOT NULL,\n" \
  PQ_LOG_EVENT_COLUMNS \
  "  PRIMARY KEY (minute, event)\n" \
  ") WITHOUT ROWID;" \
  \
  "CREATE VIEW query_log AS SELECT\n" \
  "  r.id, strftime('%Y-%m-%d %H:%M:%f', start_ns / 1000000 / 1e3, 'unixepoch') AS time,\n" \
  "  start_ns, wall_ns, app, pid, uid, name, query_id, parent_query_id, sample_every,\n" \
  "  events, coalesce(self_events, events) AS self_events,\n" \
  "  coalesce(r.status, s.status) AS status, units, coalesce(labels, '{}') AS labels\n" \
  "FROM results AS r LEFT JOIN shapes AS s ON s.id = shape;"

/* Whether the file has the rest, below. The first files of version 1 have three of those views,
 * each without its last columns. */
#define PQ_LOG_IS_COMPLETE "SELECT count(*) FROM sqlite_schema WHERE name = 'removals'"

/* The totals of a query that is really called "(other)" have that name as a BLOB, which the unique
 * key tells from the text of the overflow's name. */
#define PERFD_LOG_TOTALS_KEY \
  "  datetime(minute_ns / 1000000000, 'unixepoch') AS time, minute_ns, app, uid,\n" \
  "  CAST(name AS TEXT) AS name,\n"

#define PQ_LOG_EVENT_FIGURES \
  "  event, e.count, iif(e.count, sum, NULL) AS sum, iif(e.count, max, NULL) AS max,\n" \
  "  self_count, iif(self_count, self_sum, NULL) AS self_sum,\n" \
  "  scaled_count, partial_count, missing, flags, unit, scale"

/* perfqd adds these to the file, and a reader to its own connection. Only the size cap leaves gaps
 * in the ids of minutes, which shows what it did before it kept a record. */
#define PQ_LOG_COMPLETION(table, view) \
  "CREATE " table " removals AS SELECT\n" \
  "  iif(count(*) < max(id), min(minute_ns), 0) AS until_ns FROM minutes;" \
  \
  "CREATE " view " log_info AS SELECT\n" \
  "  log_id, last_id, (SELECT until_ns FROM removals) AS totals_since_ns FROM state;" \
  \
  "CREATE " view " query_totals AS SELECT\n" PERFD_LOG_TOTALS_KEY \
  "  count, estimated_count, wall_sum_ns, wall_max_ns, name = '(other)' AS overflow, id\n" \
  "FROM minutes;" \
  \
  "CREATE " view " event_totals AS SELECT\n" PERFD_LOG_TOTALS_KEY PQ_LOG_EVENT_FIGURES \
  ",\n  name = '(other)' AS overflow, id\n" \
  "FROM minutes AS m CROSS JOIN minute_events AS e ON minute = m.id;"

#define PQ_LOG_HAS_SPANS "SELECT count(*) FROM sqlite_schema WHERE name = 'spans'"

#define PQ_LOG_SPAN_KEY \
  "  datetime(t.since_ns / 1000000000, 'unixepoch') AS time, t.since_ns, until_ns, t.hours,\n" \
  "  app, uid, CAST(name AS TEXT) AS name, name = '(other)' AS overflow, t.id,\n"

#define PQ_LOG_SPAN_SOURCE \
  "FROM span_totals AS t CROSS JOIN spans USING (hours, since_ns)\n" \
  "  CROSS JOIN names AS n ON n.id = name_id"

/* A span is an hour or a day that finer totals have been merged into, or as much of it as has been
 * merged so far. Each result is in one total. A finer total may lie within a span, while it waits
 * to be merged; spans overlap in no other way. The first release ignores all this, and a reader
 * gives a file that lacks it empty tables on its own connection. */
#define PQ_LOG_SPANS(table, view) \
  "CREATE " table " spans (\n" \
  "  hours INTEGER NOT NULL,\n" \
  "  since_ns INTEGER NOT NULL,\n" \
  "  until_ns INTEGER NOT NULL,\n" \
  "  n_totals INTEGER NOT NULL,\n" \
  "  PRIMARY KEY (hours, since_ns)\n" \
  ") WITHOUT ROWID;" \
  \
  "CREATE " table " span_apps (\n" \
  "  hours INTEGER NOT NULL,\n" \
  "  since_ns INTEGER NOT NULL,\n" \
  "  uid INTEGER NOT NULL,\n" \
  "  app TEXT NOT NULL,\n" \
  "  n_totals INTEGER NOT NULL,\n" \
  "  PRIMARY KEY (hours, since_ns, uid, app)\n" \
  ") WITHOUT ROWID;" \
  \
  /* An SQL statement and its place in an index would be most of each total. */ \
  "CREATE " table " names (\n" \
  "  id INTEGER PRIMARY KEY,\n" \
  "  uid INTEGER NOT NULL,\n" \
  "  app TEXT NOT NULL,\n" \
  "  name TEXT NOT NULL,\n" \
  "  n_totals INTEGER NOT NULL,\n" \
  "  UNIQUE (uid, app, name)\n" \
  ");" \
  \
  "CREATE " table " span_totals (\n" \
  "  id INTEGER PRIMARY KEY,\n" \
  "  hours INTEGER NOT NULL,\n" \
  "  since_ns INTEGER NOT NULL,\n" \
  "  name_id INTEGER NOT NULL,\n" \
  PQ_LOG_WALL_COLUMNS \
  "  UNIQUE (since_ns, hours, name_id)\n" \
  ");" \
  \
  "CREATE " table " span_events (\n" \
  "  total INTEGER NOT NULL,\n" \
  PQ_LOG_EVENT_COLUMNS \
  "  PRIMARY KEY (total, event)\n" \
  ") WITHOUT ROWID;" \
  \
  "CREATE " view " merged_periods AS SELECT since_ns, until_ns, hours FROM spans;" \
  \
  "CREATE " view " merged_query_totals AS SELECT\n" PQ_LOG_SPAN_KEY \
  "  count, estimated_count, wall_sum_ns, wall_max_ns\n" PQ_LOG_SPAN_SOURCE ";" \
  \
  "CREATE " view " merged_event_totals AS SELECT\n" PQ_LOG_SPAN_KEY PQ_LOG_EVENT_FIGURES "\n" \
  PQ_LOG_SPAN_SOURCE " CROSS JOIN span_events AS e ON total = t.id;"

/* These keep the counts, and take away what no total needs. The last one also records what a
 * perfqd of the first release removes, which would otherwise pass for a quiet time. */
#define PQ_LOG_TRIGGERS \
  "CREATE TRIGGER span_total_added AFTER INSERT ON span_totals BEGIN\n" \
  "  UPDATE names SET n_totals = n_totals + 1 WHERE id = new.name_id;\n" \
  "  UPDATE spans SET n_totals = n_totals + 1\n" \
  "    WHERE (hours, since_ns) = (new.hours, new.since_ns);\n" \
  "  INSERT INTO span_apps SELECT new.hours, new.since_ns, uid, app, 1 FROM names\n" \
  "    WHERE id = new.name_id\n" \
  "    ON CONFLICT (hours, since_ns, uid, app) DO UPDATE SET n_totals = n_totals + 1;\n" \
  "END;" \
  \
  "CREATE TRIGGER span_total_removed AFTER DELETE ON span_totals BEGIN\n" \
  "  DELETE FROM span_events WHERE total = old.id;\n" \
  "  DELETE FROM span_apps WHERE (hours, since_ns) = (old.hours, old.since_ns)\n" \
  "    AND (uid, app) = (SELECT uid, app FROM names WHERE id = old.name_id);\n" \
  "  UPDATE names SET n_totals = n_totals - 1 WHERE id = old.name_id;\n" \
  "  DELETE FROM names WHERE id = old.name_id AND n_totals = 0;\n" \
  "  UPDATE spans SET n_totals = n_totals - 1\n" \
  "    WHERE (hours, since_ns) = (old.hours, old.since_ns);\n" \
  "  DELETE FROM spans WHERE (hours, since_ns, n_totals) = (old.hours, old.since_ns, 0);\n" \
  "END;" \
  \
  "CREATE TRIGGER minute_removed AFTER DELETE ON minutes WHEN old.count > 0 BEGIN\n" \
  "  UPDATE removals SET until_ns = max(until_ns, old.minute_ns + 60000000000);\n" \
  "END;"
/* clang-format on */
