/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-result.h"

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

/* @serial is not 0, and is never used twice. */
PerfdLogChunk *perfd_log_chunk_new (guint64 serial);
void perfd_log_chunk_free (PerfdLogChunk *self);

guint perfd_log_chunk_get_n_rows (PerfdLogChunk *self);

/* FALSE when it is full. @shared is NULL, or is only ever passed with one name. */
gboolean
perfd_log_chunk_add (PerfdLogChunk *self, const PqResult *result, PerfdLogSharedName *shared);

/* Each row in turn, once. @row points into the chunk and to @labels, and has no threads. Its self
 * values are the very array of its totals when they are equal. */
gboolean perfd_log_chunk_next (PerfdLogChunk *self, PqResult *row, PqLabel labels[PQ_MAX_LABELS]);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfdLogChunk, perfd_log_chunk_free)
