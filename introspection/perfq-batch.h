/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* The records of Collector.Submit, in the machine's byte order. Each begins
 * with its type, and is padded with zeros to a multiple of 8 bytes. A batch
 * stands alone: it has an EVENTS record before any other.
 *
 * An old library may meet a new perfqd, and the reverse, so a layout never
 * changes. Another gets another number, and both go on using the earlier ones.
 * Format 1 is format 2 without PROCESS records. */
#define PERF_BATCH_FORMAT 2

#define PERF_BATCH_MAX_BYTES ((gsize) 1024 * 1024)
#define PERF_BATCH_ALIGN(size) (((gsize) (size) + 7) & ~(gsize) 7)

typedef enum
{
  PERF_RECORD_EVENTS = 1,
  PERF_RECORD_MARKS,
  PERF_RECORD_SHORT,
  PERF_RECORD_FULL,
  PERF_RECORD_PROCESS,
} PerfRecordType;

/* The E events of the records after it. Followed by double scales[E], then
 * each event's name and unit, both ending in NUL. */
typedef struct
{
  guint16 type;
  guint16 n_events;
  guint32 text_length;
} PerfEventsRecord;

/* Which process made the results after it, until the next EVENTS record. Without one, it is the
 * process that has the connection. */
typedef struct
{
  guint16 type;
  guint16 unused;
  guint32 pid; /* in that process's pid namespace; 0 if it has none there */
} PerfProcessRecord;

/* What the SHORT records after it share, until the next EVENTS record.
 * Followed by guint8 status[E] and guint8 flags[E]. */
typedef struct
{
  guint16 type;
  guint16 unused;
  guint32 sample_every;
} PerfMarksRecord;

/* The usual result: one thread, no children, no labels, full coverage, and
 * numbers that fit. Followed by the name and a NUL. */
typedef struct
{
  guint16 type;
  guint16 name_length;
  guint32 wall_ns;
  guint64 id;
  guint64 parent_id;
  guint64 start_ns;
  gint32 thread_id;
  guint32 values[]; /* E */
} PerfShortRecord;

/* Any result. Followed by the tally of its self values; that of its totals, if
 * it has children; gint32 thread_ids[n_threads], padded; a tally for each
 * thread, if there are several; the name; and each label's key and value. Every
 * text ends in NUL.
 *
 * A tally is guint64 values[E], double coverage[E], guint8 status[E] and
 * guint8 flags[E], padded. */
typedef struct
{
  guint16 type;
  guint16 name_length;
  guint32 labels_length;
  guint64 id;
  guint64 parent_id;
  guint64 start_ns;
  guint64 wall_ns;
  guint32 sample_every;
  guint16 n_threads;
  guint8 n_labels;
  guint8 has_children;
} PerfFullRecord;

static inline gsize
perf_events_record_size (gsize n_events, gsize text_length)
{
  return PERF_BATCH_ALIGN (sizeof (PerfEventsRecord) + n_events * sizeof (double) + text_length);
}

static inline gsize
perf_marks_record_size (gsize n_events)
{
  return PERF_BATCH_ALIGN (sizeof (PerfMarksRecord) + 2 * n_events);
}

static inline gsize
perf_short_record_size (gsize n_events, gsize name_length)
{
  return PERF_BATCH_ALIGN (offsetof (PerfShortRecord, values) + n_events * sizeof (guint32) +
                           name_length + 1);
}

static inline gsize
perf_batch_tally_size (gsize n_events)
{
  return PERF_BATCH_ALIGN (n_events * (sizeof (guint64) + sizeof (double) + 2));
}

static inline gsize
perf_full_record_size (const PerfFullRecord *record, gsize n_events)
{
  gsize n_threads = record->n_threads;
  gsize n_tallies = (record->has_children ? 2 : 1) + (n_threads > 1 ? n_threads : 0);

  return sizeof *record + n_tallies * perf_batch_tally_size (n_events) +
         PERF_BATCH_ALIGN (n_threads * sizeof (gint32)) +
         PERF_BATCH_ALIGN ((gsize) record->name_length + 1 + record->labels_length);
}
