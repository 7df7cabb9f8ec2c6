/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

#include "pq-result.h"

#define PERFD_LOG_DEFAULT_SIZE (G_GUINT64_CONSTANT (256) * 1000 * 1000)
#define PERFD_LOG_DEFAULT_RATE 1000

/* The query log. A thread of its own does all the writing; these functions
 * belong to the thread that made it, and only perfd_log_free() ever waits. */
typedef struct _PerfdLog PerfdLog;

/* What one application has used of the log. Zeroed at first, and opaque. */
typedef struct
{
  gint64 drained_at; /* when the rate limit will have forgotten its rows */
  guint64 generation;
  guint n_totals; /* that it has begun in @generation */
} PerfdLogQuota;

/* Once the log is idle, every result that was added is in one of the counts. */
typedef struct
{
  guint64 written;
  guint64 rate_limited;
  guint64 failed;
  const char *error; /* empty while rows can be written */
} PerfdLogState;

typedef void (*PerfdLogFunc) (const PerfdLogState *state, gpointer user_data);

/* Never fails: trouble with the file is reported once with g_message(), and through @changed,
 * which runs in the thread-default main context. A @rate of 0 is no limit. */
PerfdLog *perfd_log_new (const char *path,
                         guint64 max_bytes,
                         guint rate,
                         PerfdLogFunc changed,
                         gpointer user_data);

/* Writes what is waiting first. */
void perfd_log_free (PerfdLog *self);

/* Absolute. */
const char *perfd_log_get_path (PerfdLog *self);

void perfd_log_add (PerfdLog *self, PerfdLogQuota *quota, const PqResult *result);

/* Calls back once all that has been added is in the file, or has failed to get there. If it is not
 * urgent, that waits for the next commit that is due. */
void perfd_log_flush (PerfdLog *self,
                      gboolean is_urgent,
                      GAsyncReadyCallback callback,
                      gpointer user_data);
gboolean perfd_log_flush_finish (GAsyncResult *result, GError **error);

/* A size cap as people type it: "256MB", "1.5 GiB", "10m", "5000000". */
gboolean perfd_log_parse_size (const char *text, guint64 *bytes, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfdLog, perfd_log_free)
