/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-queue-private.h"

#include <sched.h>

/* A few usual results. */
#define CLAIM_AHEAD 384
/* Every shard is in use only if as many writers were preempted, so giving way to them helps. */
#define MAX_ROUNDS 4

typedef enum
{
  WRITTEN,
  IN_USE,
  FULL,
} Outcome;

void
perf_queue_set_area (PerfQueue *self, PerfArea *area)
{
  for (guint i = 0; i < PERF_N_LANES; i++)
    perf_lock (&self->lanes[i].lock);
  self->area = area;
  for (guint i = 0; i < PERF_N_LANES; i++)
    {
      self->lanes[i].generation = 0;
      perf_unlock (&self->lanes[i].lock);
    }
}

static gboolean
back_range (PerfShard *shard, guint8 *ring, guint32 offset, gsize size)
{
  for (gsize i = offset / PERF_RING_PART_BYTES; i * PERF_RING_PART_BYTES < offset + size; i++)
    {
      gsize part = i % PERF_RING_PARTS;

      if (!(shard->backed >> part & 1) &&
          !perf_memory_populate (ring + part * PERF_RING_PART_BYTES, PERF_RING_PART_BYTES))
        return FALSE;
      shard->backed |= 1u << part;
    }
  return TRUE;
}

/* For @size bytes that begin in a part with no memory, or end in another part. */
G_GNUC_NO_INLINE static gboolean
write_across (PerfShard *shard,
              guint8 *ring,
              guint32 offset,
              gsize size,
              const PerfResult *result,
              int pid)
{
  gsize before_end = PERF_RING_BYTES - offset;
  g_autofree guint8 *whole = NULL;

  if (!back_range (shard, ring, offset, size))
    return FALSE;
  if (size <= before_end)
    return perf_encoder_write (&shard->encoder, result, pid, ring + offset, size) == size;

  if ((whole = g_try_malloc (size)) == NULL ||
      perf_encoder_write (&shard->encoder, result, pid, whole, size) != size)
    return FALSE;
  memcpy (ring + offset, whole, before_end);
  memcpy (ring, whole + before_end, size - before_end);
  return TRUE;
}

/* The relay's processor had these cache lines last, and taking the next lock
 * would wait for them. x86's plain prefetch would fetch them only for reading. */
static inline void
claim_lines (const guint8 *start)
{
#ifdef __x86_64__
  __asm__("prefetchw (%0); prefetchw 64(%0)" : : "r"(start));
#else
  __builtin_prefetch (start, 1);
  __builtin_prefetch (start + 64, 1);
#endif
}

/* With the shard's lock. */
static inline gboolean
append_result (PerfShard *shard, guint8 *ring, const PerfResult *result, int pid)
{
  PerfPlace head = atomic_load_explicit (&shard->head, memory_order_relaxed);
  guint32 tail = atomic_load_explicit (&shard->tail, memory_order_acquire);
  guint32 stretch = (guint32) head - atomic_load_explicit (&shard->restart, memory_order_relaxed);
  guint32 at = (guint32) head & ~7u;
  guint32 offset = at % PERF_RING_BYTES;
  guint32 used = at - tail;
  gsize room = 0;
  gboolean restarts;
  gsize size;

  if (G_UNLIKELY (used > PERF_RING_BYTES))
    return FALSE;
  /* The relay keeps the stretch that it is in, unless that has become long or was unreadable. */
  if (G_UNLIKELY (stretch >= PERF_RING_PART_BYTES || stretch > used))
    perf_encoder_forget (&shard->encoder);
  restarts = !perf_encoder_has_events (&shard->encoder, result);

  if (G_LIKELY (shard->backed >> offset / PERF_RING_PART_BYTES & 1))
    room = MIN (PERF_RING_BYTES - used, PERF_RING_PART_BYTES - offset % PERF_RING_PART_BYTES);
  size = perf_encoder_write (&shard->encoder, result, pid, ring + offset, room);
  if (G_UNLIKELY (size > room) &&
      (size > PERF_RING_BYTES - used || !write_across (shard, ring, offset, size, result, pid)))
    return FALSE;

  g_assert (size % 8 == 0 && used + size <= PERF_RING_BYTES);
  claim_lines (ring + offset + CLAIM_AHEAD);
  if (G_UNLIKELY (restarts))
    atomic_store_explicit (&shard->restart, at, memory_order_relaxed);
  atomic_store_explicit (&shard->head, ((head >> 32) + 1) << 32 | (guint32) (at + size),
                         memory_order_release);
  return TRUE;
}

static inline Outcome
try_shard (PerfQueue *self, guint index, const PerfResult *result)
{
  PerfShard *shard = &self->area->shards[index];
  gboolean orphaned, written;

  if (G_UNLIKELY (!perf_robust_try (&shard->lock, &orphaned)))
    return IN_USE;
  /* The dead writer may have noted records that it never published. */
  if (G_UNLIKELY (orphaned))
    perf_encoder_forget (&shard->encoder);
  written =
      append_result (shard, perf_area_get_annex (self->area)->rings[index], result, self->pid);
  pthread_mutex_unlock (&shard->lock);
  return written ? WRITTEN : FULL;
}

/* Spares a full queue the locks and the encoding. */
static gboolean
looks_full (const PerfShard *shard, const PerfResult *result)
{
  guint32 used = (guint32) shard->head - shard->tail;

  return used + perf_short_record_size (result->set->n_events, result->name.length) >
         PERF_RING_BYTES;
}

G_GNUC_NO_INLINE static void
try_other_shards (PerfQueue *self, PerfLane *lane, const PerfResult *result, gboolean has_filled)
{
  gboolean any_full = FALSE;

  for (guint round = 0; round < MAX_ROUNDS && !any_full; round++)
    {
      if (round > 0)
        sched_yield ();
      for (guint i = 1; i <= PERF_N_SHARDS; i++)
        {
          guint index = (lane->shard + i) % PERF_N_SHARDS;
          Outcome outcome = FULL;

          if (!looks_full (&self->area->shards[index], result))
            outcome = try_shard (self, index, result);
          any_full |= outcome == FULL;
          if (outcome == WRITTEN)
            {
              lane->shard = index;
              if (has_filled)
                self->area->shards[index].turn = ++self->area->next_turn;
              return;
            }
        }
    }
  self->area->n_refused++;
}

gboolean
perf_queue_push (PerfQueue *self, const PerfResult *result, guint thread_index)
{
  PerfLane *lane = &self->lanes[thread_index % PERF_N_LANES];
  gboolean has_area;
  Outcome outcome;

  perf_lock (&lane->lock);
  has_area = self->area != NULL;
  if (G_UNLIKELY (has_area && lane->generation != perf_fork_generation))
    {
      lane->generation = perf_fork_generation;
      lane->shard = self->area->next_shard++ % PERF_N_SHARDS;
    }
  if (G_LIKELY (has_area) &&
      G_UNLIKELY ((outcome = try_shard (self, lane->shard, result)) != WRITTEN))
    try_other_shards (self, lane, result, outcome == FULL);
  perf_unlock (&lane->lock);
  return has_area;
}

void
perf_queue_claim_trail (PerfQueue *self, PerfMarker *marker)
{
  PerfLane *lane = &self->lanes[gettid () % PERF_N_LANES];

  perf_lock (&lane->lock);
  if (self->area != NULL)
    perf_trails_claim (self->area, self->process, marker);
  perf_unlock (&lane->lock);
}
