/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-log-rows.h"

#define ALIGNED(size) (((size) + 7) & ~(gsize) 7)

/* What a run of rows has in common. */
typedef struct
{
  PqSchema *schema;  /* (owned) */
  gpointer previous; /* the chunk's Sender before this one */
  guint32 pid;
  guint32 uid;
  guint sample_every;
  char app[];
} Sender;

/* A result of 8 events takes 152 bytes like this, and over 400 as a copy of a PqResult, which would
 * leave room for about a third of the burst. Records grow from the chunk's start; senders and texts
 * from its end. */
typedef struct
{
  const Sender *sender;
  const char *name;
  const char *labels;
  guint64 id;
  guint64 parent_id;
  guint64 start_ns;
  guint64 wall_ns;
  guint8 n_labels;
  guint8 has_self;
  guint8 has_coverage;
  guint64 values[]; /* totals; self values and coverage, if any; three bytes for each event */
} Record;

struct _PerfdLogChunk
{
  guint64 serial;
  guint n_rows;
  Sender *sender; /* the latest */
  char *next;     /* the record to read */
  char *low;      /* the free space is from here to @high */
  char *high;
  guint64 data[];
};

PerfdLogChunk *
perfd_log_chunk_new (guint64 serial)
{
  PerfdLogChunk *self = g_malloc (PERFD_LOG_CHUNK_BYTES);

  *self = (PerfdLogChunk){
    .serial = serial,
    .next = (char *) self->data,
    .low = (char *) self->data,
    .high = (char *) self + PERFD_LOG_CHUNK_BYTES,
  };
  return self;
}

void
perfd_log_chunk_free (PerfdLogChunk *self)
{
  for (Sender *sender = self->sender; sender != NULL; sender = sender->previous)
    pq_schema_unref (sender->schema);
  g_free (self);
}

guint
perfd_log_chunk_get_n_rows (PerfdLogChunk *self)
{
  return self->n_rows;
}

static gsize
record_size (gsize n_events, gboolean has_self, gboolean has_coverage)
{
  return sizeof (Record) + 8 * n_events * (1 + has_self + has_coverage) + ALIGNED (3 * n_events);
}

/* NULL unless there is room for @size bytes and for a record of @reserved. */
static gpointer
take_from_end (PerfdLogChunk *self, gsize size, gsize reserved)
{
  if (ALIGNED (size) + reserved > (gsize) (self->high - self->low))
    return NULL;
  return self->high -= ALIGNED (size);
}

static const Sender *
add_sender (PerfdLogChunk *self, const PqResult *result, gsize reserved)
{

  Sender *sender = self->sender;
  gsize app_size;

  if (sender != NULL && sender->schema == result->schema && sender->pid == result->pid &&
      sender->uid == result->uid && sender->sample_every == result->sample_every &&
      g_str_equal (sender->app, result->app))
    return sender;

  app_size = strlen (result->app) + 1;
  sender = take_from_end (self, sizeof (Sender) + app_size, reserved);
  if (sender == NULL)
    return NULL;

  *sender = (Sender){ pq_schema_ref (result->schema), self->sender, result->pid, result->uid,
                      result->sample_every };
  memcpy (sender->app, result->app, app_size);
  return self->sender = sender;
}

static const char *
add_name (PerfdLogChunk *self, const PqResult *result, PerfdLogSharedName *shared)
{
  gsize size;
  char *name;

  if (shared != NULL && shared->chunk == self->serial)
    return shared->text;

  size = strlen (result->name) + 1;
  name = take_from_end (self, size, 0);
  if (name == NULL)
    return NULL;

  memcpy (name, result->name, size);
  if (shared != NULL)
    *shared = (PerfdLogSharedName){ self->serial, name };
  return name;
}

static const char *
add_labels (PerfdLogChunk *self, const PqResult *result, gsize reserved)
{
  gsize size = 0;
  char *labels;
  char *end;

  for (guint i = 0; i < result->n_labels; i++)
    size += strlen (result->labels[i].key) + strlen (result->labels[i].value) + 2;

  end = labels = take_from_end (self, size, reserved);
  for (guint i = 0; labels != NULL && i < result->n_labels; i++)
    end = stpcpy (stpcpy (end, result->labels[i].key) + 1, result->labels[i].value) + 1;
  return labels;
}

static gboolean
bytes_differ (gconstpointer a, gconstpointer b, gsize size)
{
  return a != b && memcmp (a, b, size) != 0;
}

gboolean
perfd_log_chunk_add (PerfdLogChunk *self, const PqResult *result, PerfdLogSharedName *shared)
{
  gsize n = result->schema->n_events;
  gboolean has_self = bytes_differ (result->self.status, result->total.status, n) ||
                      bytes_differ (result->self.values, result->total.values, 8 * n);
  gboolean has_coverage = result->total.coverage != NULL;
  gsize size = record_size (n, has_self, has_coverage);
  const char *name = add_name (self, result, shared);
  const Sender *sender = add_sender (self, result, size);
  const char *labels = add_labels (self, result, size);
  Record *record = (Record *) self->low;
  char *end;

  if (name == NULL || sender == NULL || labels == NULL)
    return FALSE;

  *record = (Record){
    sender,
    name,
    labels,
    result->id,
    result->parent_id,
    result->start_ns,
    result->wall_ns,
    result->n_labels,
    has_self,
    has_coverage,
  };
  end = mempcpy (record->values, result->total.values, 8 * n);
  if (has_self)
    end = mempcpy (end, result->self.values, 8 * n);
  if (has_coverage)
    end = mempcpy (end, result->total.coverage, 8 * n);
  end = mempcpy (end, result->total.status, n);
  end = mempcpy (end, result->self.status, n);
  memcpy (end, result->total.flags, n);

  self->low += size;
  self->n_rows++;
  return TRUE;
}

gboolean
perfd_log_chunk_next (PerfdLogChunk *self, PqResult *row, PqLabel labels[PQ_MAX_LABELS])
{
  const Record *record = (const Record *) self->next;
  const guint64 *coverage;
  const guint8 *status;
  const char *text;
  gsize n;

  if (self->next == self->low)
    return FALSE;

  n = record->sender->schema->n_events;
  coverage = record->values + n * (1 + record->has_self);
  status = (const guint8 *) (coverage + n * record->has_coverage);
  *row = (PqResult){
    .app = record->sender->app,
    .pid = record->sender->pid,
    .uid = record->sender->uid,
    .sample_every = record->sender->sample_every,
    .schema = record->sender->schema,
    .name = record->name,
    .id = record->id,
    .parent_id = record->parent_id,
    .start_ns = record->start_ns,
    .wall_ns = record->wall_ns,
    .total = { record->values, status, status + 2 * n,
               record->has_coverage ? (const double *) coverage : NULL },
    .self = { record->values + n * record->has_self, status + n, status + 2 * n },
    .n_labels = record->n_labels,
    .labels = labels,
  };

  text = record->labels;
  for (guint i = 0; i < record->n_labels; i++)
    {
      labels[i] = (PqLabel){ text, strchr (text, '\0') + 1 };
      text = strchr (labels[i].value, '\0') + 1;
    }
  self->next += record_size (n, record->has_self, record->has_coverage);
  return TRUE;
}
