/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-ledger-private.h"

#include "bus/perf-queue-private.h"
#include <sys/mman.h>
#include <unistd.h>

/* The bits of the area's ledger_state. */
#define CURRENT 1
#define IN_DOUBT 2

/* What an idle shard keeps, so that a trickle of results seldom asks for memory. */
#define MAX_IDLE_PARTS 4

#define MIN_RESULT_BYTES perf_short_record_size (1, 0)

G_STATIC_ASSERT (PERF_N_SHARDS <= 32 && PERF_RING_BYTES <= PERF_BATCH_MAX_BYTES);

static PerfLedger *
get_current (PerfArea *area)
{
  return &area->ledgers[area->ledger_state & CURRENT];
}

static PerfLedger *
get_next (PerfArea *area)
{
  return &area->ledgers[!(area->ledger_state & CURRENT)];
}

guint32
perf_ledger_find_waiting (PerfArea *area)
{
  const PerfLedger *ledger = get_current (area);
  guint32 shards = 0;

  for (guint i = 0; i < PERF_N_SHARDS; i++)
    shards |= (guint32) (area->shards[i].head != ledger->taken[i]) << i;
  return shards;
}

/* No more than a ring can hold, whatever has been written over the places. */
static guint32
count_between (PerfPlace from, PerfPlace to)
{
  return MIN ((guint32) ((to >> 32) - (from >> 32)), PERF_RING_BYTES / MIN_RESULT_BYTES);
}

guint64
perf_ledger_count_waiting (PerfArea *area)
{
  const PerfLedger *ledger = get_current (area);
  guint64 n = 0;

  for (guint i = 0; i < PERF_N_SHARDS; i++)
    {
      PerfPlace taken = ledger->taken[i];

      n += count_between (taken, area->shards[i].head);
    }
  return n;
}

guint64
perf_ledger_get_n_delivered (PerfArea *area)
{
  return get_current (area)->n_delivered;
}

guint64
perf_ledger_get_n_dropped (PerfArea *area)
{
  return area->n_refused + get_current (area)->n_lost;
}

/* One pass over the copy of a ring, which keeps what belongs in the batch. */
typedef struct
{
  guint8 *data;
  gsize length;
  gsize n_old; /* the bytes whose results an earlier batch had */
  guint format;

  gsize n_kept;
  gsize stretch;  /* where the last one begins */
  guint n_events; /* 0 until there is an EVENTS record */
  gboolean has_marks;
  guint n_results;
} Sieve;

/* 0 unless a whole record that may come next is at @at. perfqd checks what is in it. */
static gsize
measure_record (const Sieve *sieve, gsize at)
{
  gconstpointer record = sieve->data + at;
  const PerfEventsRecord *events = record;
  gsize left = sieve->length - at;
  gsize size = 0;

  if (events->type == PERF_RECORD_EVENTS && events->n_events > 0 &&
      events->n_events <= PERF_MAX_EVENTS)
    size = perf_events_record_size (events->n_events, events->text_length);
  else if (sieve->n_events == 0)
    return 0;
  else if (events->type == PERF_RECORD_PROCESS)
    size = sizeof (PerfProcessRecord);
  else if (events->type == PERF_RECORD_MARKS)
    size = perf_marks_record_size (sieve->n_events);
  else if (events->type == PERF_RECORD_SHORT && sieve->has_marks)
    size =
        perf_short_record_size (sieve->n_events, ((const PerfShortRecord *) record)->name_length);
  else if (events->type == PERF_RECORD_FULL && left >= sizeof (PerfFullRecord))
    size = perf_full_record_size (record, sieve->n_events);
  return size <= left ? size : 0;
}

/* Returns whether the batch needs the record. */
static gboolean
note_record (Sieve *sieve, gsize at)
{
  const PerfEventsRecord *record = (const PerfEventsRecord *) (sieve->data + at);

  switch (record->type)
    {
    case PERF_RECORD_EVENTS:
      sieve->stretch = at;
      sieve->n_events = record->n_events;
      sieve->has_marks = FALSE;
      return TRUE;
    case PERF_RECORD_MARKS:
      sieve->has_marks = TRUE;
      return TRUE;
    case PERF_RECORD_PROCESS:
      return sieve->format > 1;
    default:
      sieve->n_results += at >= sieve->n_old;
      return at >= sieve->n_old;
    }
}

static void
keep_bytes (Sieve *sieve, gsize from, gsize to)
{
  if (from != sieve->n_kept)
    memmove (sieve->data + sieve->n_kept, sieve->data + from, to - from);
  sieve->n_kept += to - from;
}

/* Returns whether all from @at to the end is readable. */
static gboolean
sift_records (Sieve *sieve, gsize at)
{
  gsize run = at;
  gsize size;

  sieve->n_events = 0;
  for (; at < sieve->length && (size = measure_record (sieve, at)) > 0; at += size)
    if (!note_record (sieve, at))
      {
        if (run < at)
          keep_bytes (sieve, run, at);
        run = at + size;
      }
  keep_bytes (sieve, run, at);

  /* So that nothing before it is read a second time. */
  sieve->n_old = MAX (sieve->n_old, at);
  return at == sieve->length;
}

static void
copy_from_ring (guint8 *out, const guint8 *ring, guint32 from, gsize length)
{
  gsize offset = from % PERF_RING_BYTES;
  gsize before_end = MIN (length, PERF_RING_BYTES - offset);

  memcpy (out, ring + offset, before_end);
  memcpy (out + before_end, ring, length - before_end);
}

/* Adds all the results of a shard to @batch, or none if they do not fit. */
static void
take_shard (PerfArea *area, guint index, guint format, PerfBatch *batch)
{
  PerfShard *shard = &area->shards[index];
  PerfLedger *next = get_next (area);
  PerfPlace head = shard->head;
  PerfPlace taken = next->taken[index];
  guint32 tail = next->tails[index];
  guint32 restart = shard->restart - tail;
  guint32 n_new = count_between (taken, head);
  Sieve sieve = { batch->data + batch->size, (guint32) head - tail, (guint32) taken - tail,
                  format };
  gboolean readable = sieve.length <= PERF_RING_BYTES && sieve.length % 8 == 0;

  if (readable && sieve.length > PERF_BATCH_MAX_BYTES - batch->size)
    return;
  if (readable)
    {
      copy_from_ring (sieve.data, perf_area_get_annex (area)->rings[index], tail, sieve.length);
      readable = sift_records (&sieve, 0) || (restart >= sieve.n_kept && restart < sieve.length &&
                                              restart % 8 == 0 && sift_records (&sieve, restart));
    }

  g_assert (batch->size + sieve.n_kept <= PERF_BATCH_MAX_BYTES);
  batch->size += sieve.n_kept;
  batch->shards |= 1u << index;
  next->n_in_batch += sieve.n_results;
  next->n_spoilt += n_new - MIN (n_new, sieve.n_results);
  next->taken[index] = head;
  /* After a long stretch the next writer begins a new one, as it does when the tail has passed it.
   */
  if (readable && sieve.length - sieve.stretch < PERF_RING_PART_BYTES)
    next->tails[index] = tail + sieve.stretch;
  else
    next->tails[index] = (guint32) head & ~7u;
}

/* A shard goes to the back of the line when it is taken, and when a writer spills into it. So none
 * starves, and the results of a thread that has filled several arrive in their order. */
static guint
find_oldest (PerfArea *area, guint32 shards)
{
  guint oldest = __builtin_ctz (shards);

  PERF_FOR_EACH_BIT (i, shards)
    if (perf_ticket_is_reached (area->shards[oldest].turn, area->shards[i].turn))
      oldest = i;
  return oldest;
}

void
perf_ledger_take (PerfArea *area, guint format, PerfBatch *batch)
{
  const PerfLedger *current = get_current (area);
  guint32 waiting = perf_ledger_find_waiting (area);
  PerfLedger *next = get_next (area);

  for (guint i = 0; i < PERF_N_SHARDS; i++)
    {
      next->taken[i] = current->taken[i];
      next->tails[i] = current->tails[i];
    }
  next->n_in_batch = next->n_spoilt = 0;
  batch->size = 0;
  batch->shards = ~waiting;

  while (batch->shards != G_MAXUINT32)
    {
      guint index = find_oldest (area, ~batch->shards);

      take_shard (area, index, format, batch);
      if (!(batch->shards >> index & 1))
        break;
      area->shards[index].turn = ++area->next_turn;
    }
  area->ledger_state |= IN_DOUBT;
}

gboolean
perf_ledger_is_in_doubt (PerfArea *area)
{
  return (area->ledger_state & IN_DOUBT) != 0;
}

void
perf_ledger_settle (PerfArea *area, PerfBatchFate fate)
{
  const PerfLedger *current = get_current (area);
  guint index = area->ledger_state & CURRENT;
  PerfLedger *next = get_next (area);

  if (fate != PERF_BATCH_UNSENT)
    {
      guint32 n_arrived = fate == PERF_BATCH_DELIVERED ? next->n_in_batch : 0;

      next->n_delivered = current->n_delivered + n_arrived;
      next->n_lost = current->n_lost + next->n_spoilt + (next->n_in_batch - n_arrived);
      index = !index;
    }
  area->ledger_state = index;

  for (guint i = 0; i < PERF_N_SHARDS; i++)
    if (area->shards[i].tail != area->ledgers[index].tails[i])
      area->shards[i].tail = area->ledgers[index].tails[i];
}

/* The tail is less than a part behind the head, so those two parts hold all that is needed. */
static void
trim_shard (PerfShard *shard, guint8 *ring)
{
  guint32 needed = 1u << shard->tail % PERF_RING_BYTES / PERF_RING_PART_BYTES |
                   1u << (guint32) shard->head % PERF_RING_BYTES / PERF_RING_PART_BYTES;
  guint32 spare = shard->backed & ~needed;

  if ((guint32) shard->head - shard->tail >= PERF_RING_PART_BYTES ||
      __builtin_popcount (shard->backed) <= MAX_IDLE_PARTS ||
      getpagesize () > (int) PERF_RING_PART_BYTES)
    return;
  shard->backed &= needed;
  PERF_FOR_EACH_BIT (part, spare)
    madvise (ring + part * PERF_RING_PART_BYTES, PERF_RING_PART_BYTES, MADV_REMOVE);
}

void
perf_ledger_trim (PerfArea *area)
{
  for (guint i = 0; i < PERF_N_SHARDS; i++)
    {
      PerfShard *shard = &area->shards[i];
      gboolean orphaned;

      if (!perf_robust_try (&shard->lock, &orphaned))
        continue;
      if (orphaned)
        perf_encoder_forget (&shard->encoder);
      trim_shard (shard, perf_area_get_annex (area)->rings[i]);
      pthread_mutex_unlock (&shard->lock);
    }
}
