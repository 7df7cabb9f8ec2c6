/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-queue-private.h"

#include "base/perf-lock-private.h"
#include "bus/perf-encoder-private.h"

#include <sys/mman.h>

/* For all the queues of a process together. */
#define MAX_BYTES ((gsize) 16 * 1024 * 1024)
/* Some 800 usual results, so that changing chunks costs a result next to nothing. */
#define CHUNK_BYTES ((gsize) 64 * 1024)
/* Threads seldom meet on this many, and their open chunks are a small part of the limit. */
#define N_SHARDS 16
/* What an idle process keeps, so that a trickle of results maps nothing. */
#define N_SPARES 4
/* Two cache lines, which x86 fetches together. */
#define SHARD_ALIGNMENT 128
/* A few usual results. */
#define CLAIM_AHEAD 384

typedef struct _Chunk Chunk;

/* A batch in itself, so chunks can be joined in any order. */
struct _Chunk
{
  Chunk *next;
  gsize size; /* of the mapping */
  gsize length;
  gsize n_results;
  guint8 data[];
};

typedef struct
{
  _Alignas(SHARD_ALIGNMENT) PerfLock lock; /* guards the rest */
  Chunk *chunk;                            /* (owned) (nullable) never empty */
  PerfEncoder encoder;
} Shard;

struct _PerfQueue
{
  Shard shards[N_SHARDS];
  atomic_bool open;
  atomic_uint n_filled; /* chunks with results in them */
  atomic_uint_fast64_t n_dropped;

  PerfLock lock; /* guards the rest; taken after a shard's */
  Chunk *sealed; /* (owned) oldest first */
  Chunk **sealed_end;
  guint64 n_sealed;
  guint64 n_taken;
};

static atomic_size_t mapped_bytes;

/* Shared like the limit, or idle queues could hold all of it. */
static PerfLock spares_lock;
static Chunk *spares; /* (owned) */
static guint n_spares;

static Chunk *
chunk_new (gsize size)
{
  Chunk *chunk = MAP_FAILED;

  /* A fault on these pages would be charged to the parent of the query being
   * written. So they are populated now, and fork must not write-protect them. */
  if (atomic_fetch_add (&mapped_bytes, size) + size <= MAX_BYTES)
    chunk = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
                  -1, 0);
  if (chunk == MAP_FAILED)
    {
      atomic_fetch_sub (&mapped_bytes, size);
      return NULL;
    }

  madvise (chunk, size, MADV_DONTFORK);
  chunk->size = size;
  return chunk;
}

static void
chunk_free (Chunk *chunk)
{
  gsize size = chunk->size;

  munmap (chunk, size);
  atomic_fetch_sub (&mapped_bytes, size);
}

static Chunk *
pop_spare (guint n_to_keep)
{
  Chunk *chunk = NULL;

  perf_lock (&spares_lock);
  if (n_spares > n_to_keep)
    {
      chunk = spares;
      spares = chunk->next;
      n_spares--;
    }
  perf_unlock (&spares_lock);
  return chunk;
}

static void
free_spares (guint n_to_keep)
{
  Chunk *chunk;

  while ((chunk = pop_spare (n_to_keep)) != NULL)
    chunk_free (chunk);
}

static void
recycle (Chunk *chunk)
{
  if (chunk->size != CHUNK_BYTES)
    {
      chunk_free (chunk);
      return;
    }

  perf_lock (&spares_lock);
  chunk->next = spares;
  spares = chunk;
  n_spares++;
  perf_unlock (&spares_lock);
}

static Chunk *
obtain_chunk (gsize length)
{
  gsize size = (sizeof (Chunk) + length + CHUNK_BYTES - 1) / CHUNK_BYTES * CHUNK_BYTES;
  Chunk *chunk = size == CHUNK_BYTES ? pop_spare (0) : NULL;

  if (chunk == NULL)
    chunk = chunk_new (size);
  if (chunk == NULL && size > CHUNK_BYTES)
    {
      free_spares (0);
      chunk = chunk_new (size);
    }
  return chunk;
}

/* With the shard's lock. */
static void
seal_shard (PerfQueue *self, Shard *shard)
{
  if (shard->chunk == NULL)
    return;

  shard->chunk->next = NULL;
  perf_lock (&self->lock);
  *self->sealed_end = shard->chunk;
  self->sealed_end = &shard->chunk->next;
  self->n_sealed++;
  perf_unlock (&self->lock);
  shard->chunk = NULL;
}

/* Unlinks the oldest sealed chunks that fit in @room together. */
static Chunk *
take_chunks (PerfQueue *self, gsize room, gsize *length)
{
  Chunk *taken;
  Chunk **end = &taken;

  *length = 0;
  perf_lock (&self->lock);
  for (taken = self->sealed; *end != NULL && (*end)->length <= room - *length; end = &(*end)->next)
    {
      *length += (*end)->length;
      self->n_taken++;
      self->n_filled--;
    }
  self->sealed = g_steal_pointer (end);
  if (self->sealed == NULL)
    self->sealed_end = &self->sealed;
  perf_unlock (&self->lock);
  return taken;
}

PerfQueue *
perf_queue_new (void)
{
  PerfQueue *self = g_aligned_alloc0 (1, sizeof (PerfQueue), SHARD_ALIGNMENT);

  self->sealed_end = &self->sealed;
  return self;
}

/* In a forked child it has no chunks to free: they were not inherited. */
void
perf_queue_free (PerfQueue *self)
{
  g_aligned_free (self);
}

void
perf_queue_open (PerfQueue *self)
{
  self->open = TRUE;
}

void
perf_queue_close (PerfQueue *self)
{
  gsize length;

  self->open = FALSE;
  perf_queue_seal (self);
  for (Chunk *chunk = take_chunks (self, G_MAXSIZE, &length), *next; chunk != NULL; chunk = next)
    {
      next = chunk->next;
      self->n_dropped += chunk->n_results;
      chunk_free (chunk);
    }
  free_spares (0);
}

G_GNUC_NO_INLINE static gboolean
push_to_new_chunk (PerfQueue *self, Shard *shard, const PerfResult *result)
{
  PerfEncoder encoder = { 0 };
  gsize length = perf_encoder_write (&encoder, result, NULL, 0);
  Chunk *chunk = obtain_chunk (length);
  gboolean open;

  if (chunk == NULL)
    {
      self->n_dropped++;
      return TRUE;
    }

  chunk->length = perf_encoder_write (&encoder, result, chunk->data, length);
  chunk->n_results = 1;

  perf_lock (&shard->lock);
  open = self->open;
  if (open)
    {
      seal_shard (self, shard);
      shard->chunk = chunk;
      shard->encoder = encoder;
      self->n_filled++;
    }
  perf_unlock (&shard->lock);

  if (!open)
    {
      self->n_dropped++;
      chunk_free (chunk);
    }
  return open;
}

/* The reader's processor had these cache lines last, and taking the next lock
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

gboolean
perf_queue_push (PerfQueue *self, const PerfResult *result, guint thread_index)
{
  Shard *shard = &self->shards[thread_index % N_SHARDS];
  Chunk *chunk;

  perf_lock (&shard->lock);
  chunk = shard->chunk;
  if (G_LIKELY (chunk != NULL))
    {
      gsize room = chunk->size - sizeof (Chunk) - chunk->length;
      gsize size = perf_encoder_write (&shard->encoder, result, chunk->data + chunk->length, room);

      if (G_LIKELY (size <= room))
        {
          claim_lines (chunk->data + chunk->length + CLAIM_AHEAD);
          chunk->length += size;
          chunk->n_results++;
          perf_unlock (&shard->lock);
          return FALSE;
        }
    }
  perf_unlock (&shard->lock);

  return push_to_new_chunk (self, shard, result);
}

gboolean
perf_queue_is_empty (PerfQueue *self)
{
  return self->n_filled == 0;
}

guint64
perf_queue_get_n_dropped (PerfQueue *self)
{
  return self->n_dropped;
}

void
perf_queue_add_dropped (PerfQueue *self, guint64 n)
{
  self->n_dropped += n;
}

guint64
perf_queue_seal (PerfQueue *self)
{
  guint64 position;

  for (guint i = 0; i < N_SHARDS; i++)
    {
      perf_lock (&self->shards[i].lock);
      seal_shard (self, &self->shards[i]);
      perf_unlock (&self->shards[i].lock);
    }

  perf_lock (&self->lock);
  position = self->n_sealed;
  perf_unlock (&self->lock);
  return position;
}

GBytes *
perf_queue_take (PerfQueue *self, guint *n_results)
{
  gsize length;
  Chunk *chunk = take_chunks (self, PERF_BATCH_MAX_BYTES, &length);
  guint8 *batch = g_malloc (length);
  guint8 *out = batch;

  *n_results = 0;
  for (Chunk *next; chunk != NULL; chunk = next)
    {
      next = chunk->next;
      out = mempcpy (out, chunk->data, chunk->length);
      *n_results += chunk->n_results;
      recycle (chunk);
    }
  return g_bytes_new_take (batch, length);
}

guint64
perf_queue_get_position (PerfQueue *self)
{
  return self->n_taken;
}

void
perf_queue_trim (void)
{
  free_spares (N_SPARES);
}
