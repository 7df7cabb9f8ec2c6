/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <sys/types.h>

/* SQLite trusts that nobody touches the three files of an open database. People do, to free space.
 */
typedef enum
{
  PERFD_LOG_FILES_SOUND,
  PERFD_LOG_FILES_MOVED, /* one was removed or renamed, but the connection still has all of them */
  PERFD_LOG_FILES_CUT,   /* one was emptied, so a checkpoint would spoil the database */
} PerfdLogFilesState;

/* What the files of a connection were like when it was opened. */
typedef struct
{
  guint n_mapping_faults;
  ino_t wal; /* 0 until they are noted */
  ino_t shm;
  gboolean wal_has_frames; /* kept up to date by whoever commits and checkpoints */
} PerfdLogFiles;

/* Before the connection is opened, on the thread that will use it. */
void perfd_log_files_init (PerfdLogFiles *self);

/* Once it has read in WAL mode. */
void perfd_log_files_note (PerfdLogFiles *self, sqlite3 *sqlite);

PerfdLogFilesState perfd_log_files_check (const PerfdLogFiles *self, sqlite3 *sqlite);
