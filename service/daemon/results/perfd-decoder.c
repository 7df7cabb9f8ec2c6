/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-decoder.h"

#include "perfq-batch.h"
#include "perfq-bus.h"
#include "pq-text.h"

#include <math.h>

/* The library's own limits. */
#define MAX_TEXT_BYTES 1024

#define MAX_THREADS 256
/* A list has 4,096 bytes, but its names may be spelt longer, and have units. */
#define MAX_EVENT_TEXT_BYTES 8192

#define KNOWN_FLAGS                                                                                \
  (PERF_EVENT_FLAGS_USER_ONLY | PERF_EVENT_FLAGS_MACHINE_WIDE | PERF_EVENT_FLAGS_STAND_IN)

struct _PerfdDecoder
{
  const PerfdOrigin *origin;

  /* The last list, which nearly every batch repeats. */
  GBytes *events_record; /* (owned) (nullable) */
  PqSchema *schema;      /* (owned) (nullable) */
};

/* One pass over a batch. */
typedef struct
{
  PerfdDecoder *decoder;
  PerfdResultFunc func; /* (nullable) */
  gpointer data;
  guint n_results;

  const guint8 *at;
  gsize left;
  PqSchema *schema; /* (nullable) */
  guint32 pid;
  const PerfMarksRecord *marks;
  PqValues marked; /* what @marks says, around @widened */
  guint64 widened[PQ_MAX_EVENTS];
} Pass;

PerfdDecoder *
perfd_decoder_new (const PerfdOrigin *origin)
{
  PerfdDecoder *self = g_new0 (PerfdDecoder, 1);

  self->origin = origin;
  return self;
}

void
perfd_decoder_free (PerfdDecoder *self)
{

  g_clear_pointer (&self->events_record, g_bytes_unref);
  g_clear_pointer (&self->schema, pq_schema_unref);
  g_free (self);
}

static gboolean
skip_bytes (Pass *pass, gsize size)
{
  if (size > pass->left)
    return FALSE;
  pass->at += size;
  pass->left -= size;
  return TRUE;
}

/* Takes one valid string from the front of a text. */
static const char *
next_string (const char **text, const char *end, gsize max_bytes)
{
  const char *start = *text;
  gsize length = strnlen (start, end - start);

  if (start + length == end || length > max_bytes || !g_utf8_validate_len (start, length, NULL))
    return NULL;
  *text += length + 1;
  return start;
}

static PqSchema *
parse_schema (const PerfEventsRecord *record)
{
  g_autoptr (PqSchema) schema = pq_schema_new (record->n_events);
  const double *scales = (const double *) (record + 1);
  const char *text = (const char *) (scales + record->n_events);
  const char *end = text + record->text_length;

  for (guint i = 0; i < record->n_events; i++)
    {
      const char *name = next_string (&text, end, MAX_EVENT_TEXT_BYTES);
      const char *unit = next_string (&text, end, MAX_EVENT_TEXT_BYTES);

      if (name == NULL || unit == NULL || *name == '\0' || !isfinite (scales[i]) ||
          pq_schema_find (schema, name) >= 0)
        return NULL;
      pq_schema_append (schema, name, unit, scales[i]);
    }
  return text == end ? g_steal_pointer (&schema) : NULL;
}

static gboolean
read_events (Pass *pass)
{
  const PerfEventsRecord *record = (const PerfEventsRecord *) pass->at;
  gsize size = perf_events_record_size (record->n_events, record->text_length);
  PerfdDecoder *self = pass->decoder;

  if (record->n_events == 0 || record->n_events > PQ_MAX_EVENTS ||
      record->text_length > MAX_EVENT_TEXT_BYTES || !skip_bytes (pass, size))
    return FALSE;

  if (self->schema == NULL || g_bytes_get_size (self->events_record) != size ||
      memcmp (g_bytes_get_data (self->events_record, NULL), record, size) != 0)
    {
      g_clear_pointer (&self->events_record, g_bytes_unref);
      g_clear_pointer (&self->schema, pq_schema_unref);
      self->events_record = g_bytes_new (record, size);
      self->schema = parse_schema (record);
    }

  pass->schema = self->schema;
  pass->pid = self->origin->pid;
  pass->marks = NULL;
  return pass->schema != NULL;
}

static gboolean
read_status_and_flags (const guint8 *bytes, guint n_events, PqValues *values)
{

  values->status = bytes;
  values->flags = bytes + n_events;
  for (guint i = 0; i < n_events; i++)
    if (values->status[i] > PERF_EVENT_STATUS_NO_DESCRIPTORS || values->flags[i] & ~KNOWN_FLAGS)
      return FALSE;
  return TRUE;
}

static gboolean
read_marks (Pass *pass)
{
  guint n_events = pass->schema->n_events;

  pass->marks = (const PerfMarksRecord *) pass->at;
  pass->marked.values = pass->widened;
  return skip_bytes (pass, perf_marks_record_size (n_events)) && pass->marks->sample_every > 0 &&
         read_status_and_flags ((const guint8 *) (pass->marks + 1), n_events, &pass->marked);
}

static gboolean
read_process (Pass *pass)
{
  const PerfdOrigin *origin = pass->decoder->origin;

  pass->pid = ((const PerfProcessRecord *) pass->at)->pid;
  if (pass->func != NULL && origin->translate_pid != NULL)
    pass->pid = origin->translate_pid (origin->data, pass->pid);
  return skip_bytes (pass, sizeof (PerfProcessRecord));
}

/* A name is whatever bytes the application had, so it is repaired, not refused. */
static void
deliver_result (Pass *pass, PqResult *result, gsize name_length)
{
  const PerfdOrigin *origin = pass->decoder->origin;
  g_autofree char *repaired = NULL;

  if (G_UNLIKELY (!g_utf8_validate_len (result->name, name_length, NULL)))
    {
      g_autofree char *valid = g_utf8_make_valid (result->name, (gssize) name_length);

      result->name = repaired = pq_text_cut (valid, MAX_TEXT_BYTES);
    }

  result->app = origin->app;
  result->app_path = origin->path;
  result->pid = pass->pid;
  result->uid = origin->uid;
  result->schema = pass->schema;
  pass->func (result, pass->data);
}

static gboolean
read_short (Pass *pass)
{
  const PerfShortRecord *record = (const PerfShortRecord *) pass->at;
  guint n_events = pass->schema->n_events;
  const char *name;
  PqResult result;
  PqThread thread;

  /* Its first 8 bytes are there, and hold the length. */
  if (pass->marks == NULL || record->name_length > MAX_TEXT_BYTES ||
      !skip_bytes (pass, perf_short_record_size (n_events, record->name_length)))
    return FALSE;

  name = (const char *) (record->values + n_events);
  if (name[record->name_length] != '\0')
    return FALSE;

  pass->n_results++;
  if (pass->func == NULL)
    return TRUE;

  for (guint i = 0; i < n_events; i++)
    pass->widened[i] = record->values[i];
  thread = (PqThread){ record->thread_id, pass->marked };
  result = (PqResult){
    .name = name,
    .id = record->id,
    .parent_id = record->parent_id,
    .start_ns = record->start_ns,
    .wall_ns = record->wall_ns,
    .sample_every = pass->marks->sample_every,
    .total = pass->marked,
    .self = pass->marked,
    .n_threads = 1,
    .threads = &thread,
  };
  deliver_result (pass, &result, record->name_length);
  return TRUE;
}

static gboolean
read_tally (const guint8 **at, guint n_events, PqValues *values)
{
  const double *coverage = (const double *) (*at + n_events * sizeof (guint64));

  values->values = (const guint64 *) *at;
  values->coverage = NULL;
  *at += perf_batch_tally_size (n_events);
  if (!read_status_and_flags ((const guint8 *) (coverage + n_events), n_events, values))
    return FALSE;

  for (guint i = 0; i < n_events; i++)
    {
      if (!(coverage[i] >= 0 && coverage[i] <= 1))
        return FALSE;
      if (coverage[i] < 1 && pq_values_have (values, i))
        values->coverage = coverage;
    }
  return TRUE;
}

static gboolean
read_labels (const char *text, const PerfFullRecord *record, PqLabel *labels)
{
  const char *end = text + record->labels_length;

  for (guint i = 0; i < record->n_labels; i++)
    {
      labels[i].key = next_string (&text, end, MAX_TEXT_BYTES);
      labels[i].value = next_string (&text, end, MAX_TEXT_BYTES);
      if (labels[i].key == NULL || labels[i].value == NULL)
        return FALSE;
    }
  return text == end;
}

static gboolean
read_full (Pass *pass)
{
  const PerfFullRecord *record = (const PerfFullRecord *) pass->at;
  guint n_events = pass->schema->n_events;
  PqThread threads[MAX_THREADS];
  PqLabel labels[PQ_MAX_LABELS];
  const gint32 *thread_ids;
  PqResult result;
  const guint8 *at;

  if (pass->left < sizeof *record || record->name_length > MAX_TEXT_BYTES ||
      record->n_labels > PQ_MAX_LABELS || record->labels_length > pass->left ||
      record->n_threads > MAX_THREADS || record->sample_every == 0 ||
      !skip_bytes (pass, perf_full_record_size (record, n_events)))
    return FALSE;

  result = (PqResult){
    .id = record->id,
    .parent_id = record->parent_id,
    .start_ns = record->start_ns,
    .wall_ns = record->wall_ns,
    .sample_every = record->sample_every,
    .n_labels = record->n_labels,
    .labels = labels,
    .n_threads = record->n_threads,
    .threads = threads,
  };

  at = (const guint8 *) (record + 1);
  if (!read_tally (&at, n_events, &result.self))
    return FALSE;
  result.total = result.self;
  if (record->has_children && !read_tally (&at, n_events, &result.total))
    return FALSE;

  thread_ids = (const gint32 *) at;
  at += PERF_BATCH_ALIGN (result.n_threads * sizeof (gint32));
  for (guint i = 0; i < result.n_threads; i++)
    {
      threads[i] = (PqThread){ thread_ids[i], result.self };
      if (result.n_threads > 1 && !read_tally (&at, n_events, &threads[i].values))
        return FALSE;
    }

  result.name = (const char *) at;
  if (result.name[record->name_length] != '\0' ||
      !read_labels (result.name + record->name_length + 1, record, labels))
    return FALSE;

  pass->n_results++;
  if (pass->func != NULL)
    deliver_result (pass, &result, record->name_length);
  return TRUE;
}

static gboolean
read_record (Pass *pass)
{
  guint16 type = *(const guint16 *) pass->at;

  if (type == PERF_RECORD_EVENTS)
    return read_events (pass);
  if (pass->schema == NULL)
    return FALSE;
  if (type == PERF_RECORD_SHORT)
    return read_short (pass);
  if (type == PERF_RECORD_PROCESS)
    return read_process (pass);
  if (type == PERF_RECORD_MARKS)
    return read_marks (pass);
  return type == PERF_RECORD_FULL && read_full (pass);
}

/* Returns the offset of the first bad record, or the size if there is none. */
static gsize
run_pass (Pass *pass, GBytes *batch)
{
  g_autofree guint8 *aligned = NULL;
  gsize size;

  pass->at = g_bytes_get_data (batch, &size);
  pass->left = size;
  if ((guintptr) pass->at % 8 != 0)
    pass->at = aligned = g_memdup2 (pass->at, size);

  while (pass->left >= 8)
    {
      gsize offset = size - pass->left;

      if (!read_record (pass))
        return offset;
    }
  return size - pass->left;
}

gboolean
perfd_decoder_check (PerfdDecoder *self, GBytes *batch, guint *n_results, GError **error)
{
  Pass pass = { .decoder = self };
  gsize size = g_bytes_get_size (batch);
  gsize offset;

  if (size > PERF_BATCH_MAX_BYTES)
    {
      g_set_error (error, PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_INVALID_ARGUMENT,
                   "The batch has %zu bytes, and the limit is %zu", size, PERF_BATCH_MAX_BYTES);
      return FALSE;
    }

  offset = run_pass (&pass, batch);
  if (offset != size)
    {
      g_set_error (error, PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_INVALID_ARGUMENT,
                   "The batch has a malformed record at byte %zu", offset);
      return FALSE;
    }

  *n_results = pass.n_results;
  return TRUE;
}

void
perfd_decoder_read (PerfdDecoder *self, GBytes *batch, PerfdResultFunc func, gpointer data)
{
  Pass pass = { .decoder = self, .func = func, .data = data };

  run_pass (&pass, batch);
}
