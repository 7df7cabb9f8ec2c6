/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "query/perf-result-private.h"

static void
reserve_text (PerfText *text, gsize size)
{
  if (G_LIKELY (text->capacity >= size))
    return;
  text->capacity = MAX (64, 1u << g_bit_storage (size - 1));
  text->data = g_realloc (text->data, text->capacity);
}

/* The length of @text, if need be cut between two characters. */
static gsize
measure_text (const char *text)
{
  gsize length = strnlen (text, PERF_MAX_NAME_BYTES + 1);

  if (G_LIKELY (length <= PERF_MAX_NAME_BYTES))
    return length;
  length = PERF_MAX_NAME_BYTES;
  while (length > PERF_MAX_NAME_BYTES - 3 && (text[length] & 0xc0) == 0x80)
    length--;
  return length;
}

char *
perf_text_repair (const char *text)
{
  char *valid = g_utf8_make_valid (text, (gssize) measure_text (text));

  /* A replacement character is longer than the byte that it replaces. */
  valid[measure_text (valid)] = '\0';
  return valid;
}

void
perf_result_set_name (PerfResult *self, const char *name)
{
  gsize length = measure_text (name != NULL ? name : (name = ""));

  reserve_text (&self->name, length + 1);
  memcpy (self->name.data, name, length);
  self->name.data[length] = '\0';
  self->name.length = length;
}

static void
remove_label (PerfResult *self, const char *key)
{
  char *end = self->labels.data + self->labels.length;

  for (char *label = self->labels.data, *next; label != end; label = next)
    {
      next = label + strlen (label) + 1;
      next += strlen (next) + 1;
      if (g_str_equal (label, key))
        {
          memmove (label, next, end - next);
          self->labels.length -= next - label;
          self->n_labels--;
          return;
        }
    }
}

static void
append_text (PerfText *text, const char *string)
{
  gsize size = strlen (string) + 1;

  reserve_text (text, text->length + size);
  memcpy (text->data + text->length, string, size);
  text->length += size;
}

static const char *
make_acceptable (const char *text, char **copy)
{
  gsize length = measure_text (text);

  if (G_LIKELY (text[length] == '\0' && g_utf8_validate_len (text, length, NULL)))
    return text;
  return *copy = perf_text_repair (text);
}

/* Returns the end of the copy, or NULL unless @text is ASCII and fits before @end. */
static inline char *
copy_ascii (char *out, const char *end, const char *text)
{
  for (; out < end && (guchar) *text < 0x80; text++)
    if ((*out++ = *text) == '\0')
      return out;
  return NULL;
}

/* A server labels every query, with its caches cold. This calls no other library, whose code
 * would have to be fetched. FALSE if the label is not of the usual kind. */
static inline gboolean
add_plain_label (PerfResult *self, const char *key, const char *value)
{
  PerfText *labels = &self->labels;
  char *start = labels->data + labels->length;
  char *end = start + MIN (labels->capacity - labels->length, PERF_MAX_NAME_BYTES);
  char *out;

  /* It may be there already if any text starts as the key does. */
  for (const char *at = labels->data; at < start; at++)
    if (at[0] == key[0] && (at == labels->data || at[-1] == '\0'))
      return FALSE;

  if ((out = copy_ascii (start, end, key)) == NULL || (out = copy_ascii (out, end, value)) == NULL)
    return FALSE;
  labels->length += out - start;
  self->n_labels++;
  return TRUE;
}

G_GNUC_NO_INLINE static gboolean
set_any_label (PerfResult *self, const char *key, const char *value)
{
  g_autofree char *key_copy = NULL;
  g_autofree char *value_copy = NULL;

  key = make_acceptable (key, &key_copy);
  if (self->n_labels > 0)
    remove_label (self, key);
  if (value == NULL)
    return TRUE;
  if (self->n_labels == PERF_MAX_LABELS)
    return FALSE;
  append_text (&self->labels, key);
  append_text (&self->labels, make_acceptable (value, &value_copy));
  self->n_labels++;
  return TRUE;
}

gboolean
perf_result_set_label (PerfResult *self, const char *key, const char *value)
{
  if (value != NULL && self->labels.data != NULL && self->n_labels < PERF_MAX_LABELS &&
      add_plain_label (self, key, value))
    return TRUE;
  return set_any_label (self, key, value);
}

void
perf_result_clear (PerfResult *self)
{
  for (guint i = 0; i < self->threads_capacity; i++)
    perf_tally_clear (&self->threads[i].tally);
  perf_tally_clear (&self->self);
  perf_tally_clear (&self->with_children);
  g_clear_pointer (&self->set, perf_event_set_unref);
  g_free (self->threads);
  g_free (self->imported);
  g_free (self->name.data);
  g_free (self->labels.data);
  g_free (self->repaired_name);
}

gsize
perf_result_get_size (const PerfResult *self)
{
  gsize tally = self->self.capacity * (sizeof (guint64) + sizeof (PerfTimes));

  return sizeof *self + self->name.capacity + self->labels.capacity + 2 * tally +
         self->threads_capacity * (sizeof (PerfThreadPart) + tally);
}

static PerfTally *
start_part (PerfResult *self, guint index, int thread_id)
{
  if (index == self->threads_capacity)
    {
      guint capacity = MAX (2, index * 2);

      self->threads = g_renew (PerfThreadPart, self->threads, capacity);
      memset (self->threads + index, 0, (capacity - index) * sizeof (PerfThreadPart));
      self->threads_capacity = capacity;
    }
  self->threads[index].thread_id = thread_id;
  perf_tally_reset (&self->threads[index].tally, self->set->n_events);
  return &self->threads[index].tally;
}

PerfTally *
perf_result_split_by_thread (PerfResult *self, int thread_id)
{
  if (self->n_threads == 1)
    perf_tally_add (start_part (self, 0, self->first_thread_id), &self->self,
                    ~self->set->machine_wide);

  for (guint i = 0; i < self->n_threads; i++)
    if (self->threads[i].thread_id == thread_id || self->threads[i].thread_id == 0)
      return &self->threads[i].tally;
  self->n_threads++;
  return start_part (self, self->n_threads - 1, self->n_threads < PERF_MAX_THREADS ? thread_id : 0);
}

PerfTally *
perf_result_get_children_tally (PerfResult *self)
{
  if (self->total == &self->self)
    {
      perf_tally_reset (&self->with_children, self->set->n_events);
      self->total = &self->with_children;
    }
  return self->total;
}

void
perf_result_add_child (PerfResult *self, const PerfResult *child)
{
  PerfTally *children = perf_result_get_children_tally (self);
  guint64 events = self->set->all & ~self->set->machine_wide;

  if (G_LIKELY (child->set == self->set))
    {
      perf_tally_add (children, child->total, events);
      return;
    }

  /* What the child's list lacks has come in through its shadows, but for
   * the application's counts, which the child has ignored. */
  PERF_FOR_EACH_BIT (i, events)
    {
      int index = perf_event_set_find (child->set, self->set->list->events[i]->name);

      if (index >= 0)
        perf_tally_add_event (children, i, child->total, index);
      else
        children->marks.lack |= self->set->list->declared & PERF_BIT (i);
    }
  children->time += child->total->time;
}

void
perf_result_forget_counts (PerfResult *self)
{
  perf_tally_reset (&self->self, self->set->n_events);
  /* Unlike a query that no thread entered, this one has missed work. */
  self->self.marks.lack = self->set->all;
  self->total = &self->self;
  self->n_threads = 0;
}

void
perf_result_sum (PerfResult *self)
{
  PerfMarks of_children = self->total->marks;

  perf_tally_add (self->total, &self->self, G_MAXUINT64);

  /* If no thread entered it, it truly did none of what its children could count. */
  if (self->n_threads == 0)
    {
      of_children.lack &= ~of_children.have;
      perf_marks_add (&self->self.marks, &of_children, G_MAXUINT64);
    }
}

static void
set_exact (PerfTally *tally, guint index, guint64 value)
{
  tally->values[index] = value;
  tally->marks.have |= PERF_BIT (index);
  tally->marks.lack &= ~PERF_BIT (index);
}

void
perf_result_settle (PerfResult *self)
{
  PERF_FOR_EACH_BIT (i, self->set->duration)
    {
      set_exact (&self->self, i, self->wall_ns);
      set_exact (self->total, i, self->wall_ns);
    }
  if (self->total->marks.timed == 0)
    return;
  perf_tally_settle (&self->self);
  if (self->total != &self->self)
    perf_tally_settle (self->total);
  for (guint i = 0; self->n_threads > 1 && i < self->n_threads; i++)
    perf_tally_settle (&self->threads[i].tally);
}
