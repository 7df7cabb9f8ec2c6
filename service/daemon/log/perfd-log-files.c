/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-log-files.h"

#include <glib/gstdio.h>

#include "pq-mapping.h"

void
perfd_log_files_init (PerfdLogFiles *self)
{
  pq_mapping_guard_thread ();
  *self = (PerfdLogFiles){ .n_mapping_faults = pq_mapping_count_faults () };
}

/* Zeroed if there is no such file. */
static GStatBuf
stat_companion (sqlite3 *sqlite, const char *suffix)
{
  g_autofree char *path = g_strconcat (sqlite3_db_filename (sqlite, "main"), suffix, NULL);
  GStatBuf info;

  if (g_stat (path, &info) != 0)
    return (GStatBuf){ 0 };
  return info;
}

void
perfd_log_files_note (PerfdLogFiles *self, sqlite3 *sqlite)
{
  GStatBuf wal = stat_companion (sqlite, "-wal");

  self->wal = wal.st_ino;
  self->shm = stat_companion (sqlite, "-shm").st_ino;
  self->wal_has_frames = wal.st_size > 0;
}

/* The size would not tell, since the next write to an emptied file brings it back, with a hole.
 * This reads through SQLite, since closing a descriptor of our own would drop its locks. */
static gboolean
lacks_header (sqlite3 *sqlite, int which)
{
  sqlite3_file *file = NULL;
  guint32 magic = G_MAXUINT32;

  sqlite3_file_control (sqlite, "main", which, (gpointer) &file);
  if (file != NULL && file->pMethods != NULL)
    file->pMethods->xRead (file, &magic, sizeof magic, 0);
  return magic == 0;
}

PerfdLogFilesState
perfd_log_files_check (const PerfdLogFiles *self, sqlite3 *sqlite)
{
  GStatBuf shm;
  int moved = FALSE;

  if (pq_mapping_count_faults () != self->n_mapping_faults)
    return PERFD_LOG_FILES_CUT;
  if (self->shm == 0)
    return PERFD_LOG_FILES_SOUND;

  shm = stat_companion (sqlite, "-shm");
  if (lacks_header (sqlite, SQLITE_FCNTL_FILE_POINTER) ||
      (self->wal_has_frames && lacks_header (sqlite, SQLITE_FCNTL_JOURNAL_POINTER)) ||
      (shm.st_ino == self->shm && shm.st_size == 0))
    return PERFD_LOG_FILES_CUT;

  sqlite3_file_control (sqlite, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  if (moved || shm.st_ino != self->shm || stat_companion (sqlite, "-wal").st_ino != self->wal)
    return PERFD_LOG_FILES_MOVED;
  return PERFD_LOG_FILES_SOUND;
}
