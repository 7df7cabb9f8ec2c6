/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-log-cap.h"

#include <glib/gstdio.h>

#include "perfd-log-spans.h"
#include "pq-log-schema.h"

/* The WAL's share of the cap. A transaction starts in its first half and takes a quarter, and
 * what is left covers the row and the removal that run over. */
#define MIN_WAL_BYTES (400 * 1024)
#define MAX_WAL_BYTES (32 * 1024 * 1024)
#define MAX_TRANSACTION_PAGES 512
#define FRAME_HEADER_BYTES 24

/* The file is measured this often, and may overshoot by that and the largest row. */
#define MEASURE_BYTES 8192
#define SPARE_PAGES 16
#define SPARE_BYTES (192 * 1024) /* for those, and the first block of shared memory */

/* A merge takes room before it gives any, so it starts while this part of the file is free. */
#define HEADROOM_SHARE 12

static int
on_commit (gpointer user_data, sqlite3 *sqlite, const char *name, int frames)
{
  PerfdLogCap *self = user_data;

  self->frames = frames;
  self->db->files.wal_has_frames = TRUE;
  return SQLITE_OK;
}

void
perfd_log_cap_init (PerfdLogCap *self, PerfdLogDb *db, guint64 max_bytes)
{
  gint64 page_size = perfd_log_db_query (db, "PRAGMA page_size", 0);
  gint64 wal_bytes = (gint64) CLAMP (max_bytes / 8, MIN_WAL_BYTES, MAX_WAL_BYTES);
  gint64 transaction_pages;
  GStatBuf wal;

  *self = (PerfdLogCap){ .max_bytes = max_bytes, .is_shrinking = TRUE };
  if (db->error != NULL)
    return;

  self->db = db;
  self->max_pages = ((gint64) max_bytes - wal_bytes - wal_bytes / 256 - SPARE_BYTES) / page_size;
  self->max_frames = wal_bytes / (page_size + FRAME_HEADER_BYTES);
  if (g_stat (sqlite3_filename_wal (sqlite3_db_filename (db->sqlite, "main")), &wal) == 0)
    self->frames = wal.st_size / page_size;

  /* SQLite spills once its cache is full of changed pages, which measures a transaction exactly. */
  transaction_pages = MIN (self->max_frames / 4, MAX_TRANSACTION_PAGES);
  self->transaction_bytes = transaction_pages * page_size;
  self->rows_per_step = MAX (transaction_pages / 4, 1);
  perfd_log_db_exec (db, "PRAGMA cache_size = %lld; PRAGMA journal_size_limit = %lld",
                     (long long) transaction_pages, (long long) wal_bytes / 2);
  sqlite3_wal_hook (db->sqlite, on_commit, self);
}

static int
checkpoint_wal (PerfdLogCap *self, int mode)
{
  int code = sqlite3_wal_checkpoint_v2 (self->db->sqlite, "main", mode, NULL, NULL);

  if (code == SQLITE_OK && mode != SQLITE_CHECKPOINT_PASSIVE)
    self->frames = 0;
  if (mode == SQLITE_CHECKPOINT_TRUNCATE && code == SQLITE_OK)
    self->db->files.wal_has_frames = FALSE;
  return code;
}

void
perfd_log_cap_truncate_wal (PerfdLogCap *self)
{
  if (self->db != NULL && self->db->sqlite != NULL && self->db->error == NULL &&
      perfd_log_db_check_files (self->db) != PERFD_LOG_FILES_CUT)
    checkpoint_wal (self, SQLITE_CHECKPOINT_TRUNCATE);
}

static void
make_room_in_wal (PerfdLogCap *self)
{
  int code = SQLITE_OK;

  if (self->frames >= self->max_frames / 2)
    code = checkpoint_wal (self, SQLITE_CHECKPOINT_RESTART);
  else if (self->frames >= self->max_frames / 4)
    checkpoint_wal (self, SQLITE_CHECKPOINT_PASSIVE);

  if ((code & 0xff) == SQLITE_BUSY)
    g_set_error_literal (&self->db->error, PERFD_LOG_ERROR, PERFD_LOG_ERROR_PASSING,
                         "another program has it locked by a long transaction");
  else if (code != SQLITE_OK)
    perfd_log_db_fail (self->db, code);
}

/* Charges what has changed to the part that was being written. Returns the file's pages. */
static gint64
measure_file (PerfdLogCap *self)
{
  gint64 pages = perfd_log_db_query (self->db, "PRAGMA page_count", 0);
  gint64 used = pages - perfd_log_db_query (self->db, "PRAGMA freelist_count", 0);

  if (self->part == PERFD_LOG_PART_TOTALS)
    self->totals_pages += used - self->used_pages;
  self->totals_pages = CLAMP (self->totals_pages, 0, used);
  self->used_pages = used;
  return pages;
}

static int
count_spills (PerfdLogCap *self, gboolean reset)
{
  int spills = 0;
  int highest;

  sqlite3_db_status (self->db->sqlite, SQLITE_DBSTATUS_CACHE_SPILL, &spills, &highest, reset);
  return spills;
}

void
perfd_log_cap_begin (PerfdLogCap *self)
{
  if (self->db->error != NULL)
    return;

  make_room_in_wal (self);
  count_spills (self, TRUE);
  perfd_log_db_exec (self->db, "BEGIN IMMEDIATE");
  perfd_log_db_check_version (self->db);

  /* Nothing is carried over, since another perfqd may share the file. */
  self->totals_pages = perfd_log_db_query (self->db, "SELECT totals_pages FROM state", 0);
  self->part = PERFD_LOG_PART_ROWS;
  self->unmeasured_bytes = MEASURE_BYTES;
  self->may_have_stragglers = TRUE;
  measure_file (self);
}

void
perfd_log_cap_commit (PerfdLogCap *self)
{
  measure_file (self);
  perfd_log_db_query (self->db, "UPDATE state SET totals_pages = ?1", self->totals_pages);
  perfd_log_db_exec (self->db, "COMMIT");
}

gboolean
perfd_log_cap_must_commit (PerfdLogCap *self)
{
  return count_spills (self, FALSE) > 0;
}

/* Removes some of the oldest rows, if the first of them started before @until_ns. */
static gboolean
remove_rows (PerfdLogCap *self, gint64 until_ns)
{
  PerfdLogDb *db = self->db;
  gint64 id_and_time[2];

  if (!perfd_log_db_run (
          db, perfd_log_db_prepare (db, "SELECT id, start_ns FROM results ORDER BY id LIMIT 1"), 2,
          id_and_time) ||
      (id_and_time[1] >= until_ns && until_ns != G_MAXINT64))
    return FALSE;

  self->part = PERFD_LOG_PART_ROWS;
  perfd_log_db_query (db, "DELETE FROM results WHERE id < ?1",
                      id_and_time[0] + self->rows_per_step);
  perfd_log_db_query (db, "DELETE FROM shapes WHERE last_id < ?1",
                      id_and_time[0] + self->rows_per_step);
  return TRUE;
}

/* Totals go by whole periods, and never before their rows. */
static void
remove_total (PerfdLogCap *self, const PerfdLogOldest *total)
{
  if (self->doomed_until_ns == 0 && remove_rows (self, total->until_ns))
    return;

  self->part = PERFD_LOG_PART_TOTALS;
  self->doomed_until_ns = total->until_ns;
  perfd_log_spans_remove (self->db, total);
}

static gboolean
go_on_removing (PerfdLogCap *self)
{
  PerfdLogOldest first;

  if (self->doomed_until_ns == 0)
    return FALSE;

  first = perfd_log_spans_find_first (self->db);
  if (first.id == 0 || first.until_ns > self->doomed_until_ns)
    self->doomed_until_ns = 0;
  else
    remove_total (self, &first);
  return self->doomed_until_ns != 0;
}

/* Totals that take half of a nearly full file are merged, and in the end their days are removed. */
static gboolean
thin_out_totals (PerfdLogCap *self)
{
  PerfdLogOldest total = { 0 };

  if (self->may_have_stragglers)
    total = perfd_log_spans_find_straggler (self->db);
  if (total.id == 0 && self->totals_pages >= self->max_pages / 2 &&
      self->used_pages > self->max_pages - self->max_pages / HEADROOM_SHARE)
    total = perfd_log_spans_choose (self->db);

  self->may_have_stragglers = total.id != 0;
  if (total.id == 0)
    return FALSE;

  if (total.tier == PERFD_LOG_TIER_DAYS)
    remove_total (self, &total);
  else
    {
      self->part = PERFD_LOG_PART_TOTALS;
      perfd_log_spans_merge (self->db, &total, self->max_bytes);
    }
  return TRUE;
}

/* The file must not grow now, as it can in a merge. So rows go, unless the totals have left them
 * much less than their half. */
static void
remove_oldest (PerfdLogCap *self)
{
  PerfdLogOldest first;

  if (self->totals_pages < self->max_pages * 3 / 4 && remove_rows (self, G_MAXINT64))
    return;

  first = perfd_log_spans_find_first (self->db);
  if (first.id != 0)
    remove_total (self, &first);
  else if (!remove_rows (self, G_MAXINT64) && self->db->error == NULL)
    g_set_error_literal (&self->db->error, PERFD_LOG_ERROR, PERFD_LOG_ERROR_PASSING,
                         "other tables in it take up the whole size cap. Raise --log-size");
}

gboolean
perfd_log_cap_reserve (PerfdLogCap *self, PerfdLogPart part, gsize bytes)
{
  gint64 pages;
  gboolean is_over;

  if (part == self->part && self->unmeasured_bytes < MEASURE_BYTES)
    {
      self->unmeasured_bytes += bytes;
      return TRUE;
    }

  self->unmeasured_bytes = MEASURE_BYTES;
  pages = measure_file (self);
  is_over = self->used_pages > self->max_pages;
  self->is_shrinking &= is_over;
  if (go_on_removing (self) || ((!is_over || self->is_shrinking) && thin_out_totals (self)))
    return FALSE;
  if (is_over)
    {
      remove_oldest (self);
      return FALSE;
    }

  /* The cap was higher when the file grew. */
  if (pages > self->max_pages + SPARE_PAGES &&
      perfd_log_db_query (self->db, "PRAGMA auto_vacuum", 0) == 2)
    {
      self->part = PERFD_LOG_PART_ROWS;
      perfd_log_db_exec (self->db, "PRAGMA incremental_vacuum(4)");
      return FALSE;
    }

  self->part = part;
  self->unmeasured_bytes = bytes;
  return TRUE;
}
