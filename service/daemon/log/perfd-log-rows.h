/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-result.h"

/* Holds the largest result, which is 36 KiB, and stays under malloc's mmap threshold. */
#define PERFD_LOG_CHUNK_BYTES (96 * 1024)

/* Results on their way to the writer, packed so that a burst takes little memory. */
typedef struct _PerfdLogChunk PerfdLogChunk;

/* Where a chunk already has a name. */
typedef struct
{
  guint64 chunk; /* its serial */
  const char *text;
} PerfdLogSharedName;

/* A result as the writer sees it. The pointers are into its chunk. */
typedef struct
{
  const char *app;
  guint32 pid;
  guint32 uid;
  guint sample_every;
  const PerfdSchema *schema;
  const char *name;
  guint64 id;
  guint64 parent_id;
  guint64 start_ns;
  guint64 wall_ns;
  const guint8 *status; /* one for each event; @self_status and @flags follow it directly */
  const guint8 *self_status;
  const guint8 *flags;
  const guint64 *values;
  const guint64 *self_values; /* (nullable) NULL when they are the totals */
  const double *coverage;     /* (nullable) NULL when it is full */
  guint n_labels;
  const char *labels; /* key NUL value NUL for each */
} PerfdLogRow;

/* @serial is not 0, and is never used twice. */
PerfdLogChunk *perfd_log_chunk_new (guint64 serial);
void perfd_log_chunk_free (PerfdLogChunk *self);

guint perfd_log_chunk_get_n_rows (PerfdLogChunk *self);

/* FALSE when it is full. @shared is NULL, or is only ever passed with one name. */
gboolean
perfd_log_chunk_add (PerfdLogChunk *self, const PerfdResult *result, PerfdLogSharedName *shared);

/* Each row in turn, once. */
gboolean perfd_log_chunk_next (PerfdLogChunk *self, PerfdLogRow *row);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfdLogChunk, perfd_log_chunk_free)
