/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-encoder-private.h"

#include "base/perf-hash-private.h"

/* The buffers are reused, and padding must not carry what they held before. */
static inline void
clear_padding (guint8 *start, gsize size)
{
  memset (start + size - 8, 0, 8);
}

static gsize
measure_event_text (const PerfEventSet *set)
{
  gsize length = 0;

  for (guint i = 0; i < set->n_events; i++)
    length += strlen (set->list->events[i]->name) + strlen (set->list->events[i]->unit) + 2;
  return length;
}

guint64
perf_encoder_digest (PerfEventSet *set)
{
  guint64 digest = 0;

  for (guint i = 0; i < set->n_events; i++)
    {
      const PerfEvent *event = set->list->events[i];

      digest = perf_hash_bytes (digest, event->name, strlen (event->name) + 1);
      digest = perf_hash_bytes (digest, event->unit, strlen (event->unit) + 1);
      digest = perf_hash_bytes (digest, &event->scale, sizeof event->scale);
    }
  set->digest = MAX (digest, 1);
  return set->digest;
}

static guint8 *
write_events (guint8 *out, const PerfEventSet *set)
{
  PerfEventsRecord *record = (PerfEventsRecord *) out;
  double *scales = (double *) (record + 1);
  char *text = (char *) (scales + set->n_events);
  gsize size;

  *record = (PerfEventsRecord){ PERF_RECORD_EVENTS, set->n_events, measure_event_text (set) };
  size = perf_events_record_size (set->n_events, record->text_length);
  clear_padding (out, size);

  for (guint i = 0; i < set->n_events; i++)
    {
      scales[i] = set->list->events[i]->scale;
      text = g_stpcpy (text, set->list->events[i]->name) + 1;
      text = g_stpcpy (text, set->list->events[i]->unit) + 1;
    }
  return out + size;
}

static void
write_status_and_flags (guint8 *out, PerfEventSet *set, const PerfTally *tally)
{
  for (guint i = 0; i < set->n_events; i++)
    {
      out[i] = perf_tally_get_status (tally, i);
      out[set->n_events + i] = perf_event_set_get_flags (set, tally, i);
    }
}

static guint8 *
write_marks (guint8 *out, const PerfResult *result)
{
  gsize size = perf_marks_record_size (result->set->n_events);

  clear_padding (out, size);
  *(PerfMarksRecord *) out =
      (PerfMarksRecord){ .type = PERF_RECORD_MARKS, .sample_every = result->sample_every };
  write_status_and_flags (out + sizeof (PerfMarksRecord), result->set, &result->self);
  return out + size;
}

static inline gboolean
is_short (const PerfResult *result)
{
  const PerfTally *tally = &result->self;
  guint64 bits = result->wall_ns;

  if (result->total != tally || result->n_threads != 1 || result->n_labels != 0)
    return FALSE;

  PERF_FOR_EACH_BIT (i, tally->marks.timed & tally->marks.have)
    if (tally->times[i].running != tally->times[i].enabled || tally->times[i].unseen != 0)
      return FALSE;

  for (guint i = 0; i < result->set->n_events; i++)
    bits |= tally->values[i];
  return bits <= G_MAXUINT32;
}

static inline void
write_short (guint8 *out, const PerfResult *result, gsize size)
{
  PerfShortRecord *record = (PerfShortRecord *) out;
  const guint64 *values = result->self.values;
  guint n_events = result->set->n_events;

  /* This also ends the name. */
  clear_padding (out, size);
  record->type = PERF_RECORD_SHORT;
  record->name_length = result->name.length;
  record->wall_ns = result->wall_ns;
  record->id = result->id;
  record->parent_id = result->parent_id;
  record->start_ns = result->start_ns;
  record->thread_id = result->first_thread_id;
  for (guint i = 0; i < n_events; i++)
    record->values[i] = values[i];
  if (result->name.length > 0)
    memcpy (record->values + n_events, result->name.data, result->name.length);
}

static guint8 *
write_tally (guint8 *out, PerfEventSet *set, const PerfTally *tally)
{
  gsize size = perf_batch_tally_size (set->n_events);
  guint64 *values = (guint64 *) out;
  double *coverage = (double *) (values + set->n_events);

  clear_padding (out, size);
  for (guint i = 0; i < set->n_events; i++)
    {
      values[i] = tally->values[i];
      coverage[i] = (tally->marks.have & PERF_BIT (i)) != 0;
    }
  PERF_FOR_EACH_BIT (i, tally->marks.timed & tally->marks.have)
    {
      PerfTimes times = perf_tally_get_times (tally, i);

      if (times.running < times.enabled)
        coverage[i] = (double) times.running / (double) times.enabled;
    }
  write_status_and_flags ((guint8 *) (coverage + set->n_events), set, tally);
  return out + size;
}

static PerfFullRecord
describe_full (const PerfResult *result)
{
  return (PerfFullRecord){
    .type = PERF_RECORD_FULL,
    .name_length = result->name.length,
    .labels_length = result->n_labels > 0 ? result->labels.length : 0,
    .id = result->id,
    .parent_id = result->parent_id,
    .start_ns = result->start_ns,
    .wall_ns = result->wall_ns,
    .sample_every = result->sample_every,
    .n_threads = result->n_threads,
    .n_labels = result->n_labels,
    .has_children = result->total != &result->self,
  };
}

static void
write_full (guint8 *out, const PerfResult *result, gsize size)
{
  PerfFullRecord *record = (PerfFullRecord *) out;
  guint n_threads = result->n_threads;
  gint32 *thread_ids;

  clear_padding (out, size);
  *record = describe_full (result);
  out = write_tally (out + sizeof *record, result->set, &result->self);
  if (record->has_children)
    out = write_tally (out, result->set, result->total);

  thread_ids = (gint32 *) out;
  out += PERF_BATCH_ALIGN (n_threads * sizeof (gint32));
  if (n_threads % 2 != 0)
    thread_ids[n_threads] = 0;
  if (n_threads == 1)
    thread_ids[0] = result->first_thread_id;
  else
    for (guint i = 0; i < n_threads; i++)
      {
        thread_ids[i] = result->threads[i].thread_id;
        out = write_tally (out, result->set, &result->threads[i].tally);
      }

  if (record->name_length > 0)
    memcpy (out, result->name.data, record->name_length);
  out[record->name_length] = '\0';
  if (record->labels_length > 0)
    memcpy (out + record->name_length + 1, result->labels.data, record->labels_length);
}

static inline gboolean
has_marks (const PerfEncoder *self, const PerfResult *result)
{
  return self->sample_every == result->sample_every &&
         memcmp (&self->marks, &result->self.marks, sizeof (PerfMarks)) == 0;
}

G_GNUC_NO_INLINE static gsize
write_unusual (PerfEncoder *self, const PerfResult *result, int pid, guint8 *out, gsize room)
{
  PerfEventSet *set = result->set;
  PerfFullRecord full = describe_full (result);
  gboolean as_short = is_short (result);
  gboolean new_events = !perf_encoder_has_events (self, result);
  gboolean new_pid = new_events || self->pid != pid;
  gboolean new_marks = as_short && (new_events || !has_marks (self, result));
  gsize own_size = as_short ? perf_short_record_size (set->n_events, result->name.length)
                            : perf_full_record_size (&full, set->n_events);
  gsize size = own_size;

  if (new_events)
    size += perf_events_record_size (set->n_events, measure_event_text (set));
  if (new_pid)
    size += sizeof (PerfProcessRecord);
  if (new_marks)
    size += perf_marks_record_size (set->n_events);
  if (size > room)
    return size;

  if (new_events)
    {
      out = write_events (out, set);
      self->digest = set->digest;
      self->sample_every = 0;
    }
  if (new_pid)
    {
      *(PerfProcessRecord *) out = (PerfProcessRecord){ .type = PERF_RECORD_PROCESS, .pid = pid };
      out += sizeof (PerfProcessRecord);
      self->pid = pid;
    }
  if (new_marks)
    {
      out = write_marks (out, result);
      self->sample_every = result->sample_every;
      self->marks = result->self.marks;
    }

  if (as_short)
    write_short (out, result, own_size);
  else
    write_full (out, result, own_size);
  return size;
}

gsize
perf_encoder_write (PerfEncoder *self, const PerfResult *result, int pid, guint8 *out, gsize room)
{
  gsize size;

  if (!perf_encoder_has_events (self, result) || self->pid != pid || !is_short (result) ||
      !has_marks (self, result))
    return write_unusual (self, result, pid, out, room);

  size = perf_short_record_size (result->set->n_events, result->name.length);
  if (G_LIKELY (size <= room))
    write_short (out, result, size);
  return size;
}
