/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "query/perf-result-private.h"

#include "counting/perf-event-value-private.h"
#include "perf-metric.h"

/**
 * PerfResult:
 *
 * What a complete [struct@Query] cost. It never changes, and any thread may read it.
 *
 * An event's *self* value is the work of the threads inside the query itself.
 * Its total adds the totals of the children that were complete before it.
 * Wherever a function takes an event, any spelling of its name will do.
 */

G_DEFINE_BOXED_TYPE (PerfResult, perf_result, perf_result_ref, perf_result_unref)

/**
 * perf_result_get_name:
 * @self: a result
 *
 * Returns: the query's name, repaired to UTF-8; empty if it had none
 */
const char *
perf_result_get_name (PerfResult *self)
{
  char *none = NULL;
  char *repaired;

  g_return_val_if_fail (self != NULL, NULL);

  if (self->repaired_name == NULL)
    {
      if (g_utf8_validate_len (self->name.data, self->name.length, NULL))
        return self->name.data;
      repaired = perf_text_repair (self->name.data);
      if (!atomic_compare_exchange_strong (&self->repaired_name, &none, repaired))
        g_free (repaired);
    }
  return self->repaired_name;
}

/**
 * perf_result_get_id:
 * @self: a result
 *
 * Returns: the query's id, which is unique in this process and never 0
 */
guint64
perf_result_get_id (PerfResult *self)
{
  g_return_val_if_fail (self != NULL, 0);

  return self->id;
}

/**
 * perf_result_get_parent_id:
 * @self: a result
 *
 * Returns: the id of the query's parent, or 0 for a root
 */
guint64
perf_result_get_parent_id (PerfResult *self)
{
  g_return_val_if_fail (self != NULL, 0);

  return self->parent_id;
}

/**
 * perf_result_get_start_ns:
 * @self: a result
 *
 * Returns: when the query was made, in nanoseconds since the Unix epoch
 */
guint64
perf_result_get_start_ns (PerfResult *self)
{
  g_return_val_if_fail (self != NULL, 0);

  return self->start_ns;
}

/**
 * perf_result_get_wall_ns:
 * @self: a result
 *
 * Returns: the nanoseconds from then until it was complete
 */
guint64
perf_result_get_wall_ns (PerfResult *self)
{
  g_return_val_if_fail (self != NULL, 0);

  return self->wall_ns;
}

/**
 * perf_result_get_sample_every:
 * @self: a result
 *
 * Gets [property@EventsCounters:sample-every] as it was when the query's root
 * was made. Multiply by it to estimate a sum over all queries.
 *
 * Returns: how many queries this one stands for
 */
guint
perf_result_get_sample_every (PerfResult *self)
{
  g_return_val_if_fail (self != NULL, 1);

  return self->sample_every;
}

static const char *
next_text (const char *text)
{
  return text + strlen (text) + 1;
}

/**
 * perf_result_get_label:
 * @self: a result
 * @key: a label's name
 *
 * Returns: (nullable): its text, or %NULL if the query had no such label
 */
const char *
perf_result_get_label (PerfResult *self, const char *key)
{
  const char *label;

  g_return_val_if_fail (self != NULL && key != NULL, NULL);

  label = self->labels.data;
  for (guint i = 0; i < self->n_labels; i++, label = next_text (next_text (label)))
    if (g_str_equal (label, key))
      return next_text (label);
  return NULL;
}

/**
 * perf_result_dup_label_keys:
 * @self: a result
 *
 * Returns: (transfer full) (array zero-terminated=1): the labels' names, the last one set last
 */
char **
perf_result_dup_label_keys (PerfResult *self)
{
  const char *label;
  char **keys;

  g_return_val_if_fail (self != NULL, NULL);

  keys = g_new0 (char *, self->n_labels + 1);
  label = self->labels.data;
  for (guint i = 0; i < self->n_labels; i++, label = next_text (next_text (label)))
    keys[i] = g_strdup (label);
  return keys;
}

/**
 * perf_result_get_n_events:
 * @self: a result
 *
 * Returns: the length of the list that the query began with
 */
guint
perf_result_get_n_events (PerfResult *self)
{
  g_return_val_if_fail (self != NULL, 0);

  return self->set->n_events;
}

/**
 * perf_result_get_event:
 * @self: a result
 * @index: below [method@Result.get_n_events]
 *
 * Returns: (transfer none): that event of the list, whether or not it has a number
 */
PerfEventInfo *
perf_result_get_event (PerfResult *self, guint index)
{
  g_return_val_if_fail (self != NULL && index < self->set->n_events, NULL);

  return perf_event_set_get_info (self->set, index);
}

/**
 * perf_result_read_event:
 * @self: a result
 * @index: below [method@Result.get_n_events]
 * @value: (out): that event's total, if the status is one that comes with a number
 * @flags: (out): what the total covers
 *
 * For code that goes through every event of every result. It looks up no name and allocates
 * nothing.
 *
 * Returns: the status of the total
 */
PerfEventStatus
perf_result_read_event (PerfResult *self, guint index, guint64 *value, PerfEventFlags *flags)
{
  g_return_val_if_fail (self != NULL && index < self->set->n_events, PERF_EVENT_STATUS_NOT_COUNTED);
  g_return_val_if_fail (value != NULL && flags != NULL, PERF_EVENT_STATUS_NOT_COUNTED);

  *value = self->total->values[index];
  *flags = perf_event_set_get_flags (self->set, self->total, index);
  return perf_tally_get_status (self->total, index);
}

static inline gboolean
get_value (PerfResult *self,
           const PerfTally *tally,
           guint64 mask,
           const char *event,
           guint64 *value)
{
  int index = perf_event_list_find (self->set->list, event);
  gboolean found = index >= 0 && (tally->marks.have & mask & PERF_BIT (index)) != 0;

  if (value != NULL)
    *value = found ? tally->values[index] : 0;
  return found;
}

/**
 * perf_result_get_value:
 * @self: a result
 * @event: an event's name
 * @value: (out) (optional): its total
 *
 * Returns: %FALSE when there is no number; [method@Result.dup_event_value] says why
 */
gboolean
perf_result_get_value (PerfResult *self, const char *event, guint64 *value)
{
  g_return_val_if_fail (self != NULL && event != NULL, FALSE);

  return get_value (self, self->total, G_MAXUINT64, event, value);
}

/**
 * perf_result_get_self_value:
 * @self: a result
 * @event: an event's name
 * @value: (out) (optional): its count without the children's
 *
 * Returns: %FALSE when there is no number
 */
gboolean
perf_result_get_self_value (PerfResult *self, const char *event, guint64 *value)
{
  g_return_val_if_fail (self != NULL && event != NULL, FALSE);

  return get_value (self, &self->self, G_MAXUINT64, event, value);
}

static PerfEventValue *
dup_event_value (PerfResult *self, const PerfTally *tally, const char *event)
{
  int index = perf_event_list_find (self->set->list, event);

  return index >= 0 ? perf_event_value_new (self->set, tally, index) : NULL;
}

/**
 * perf_result_dup_event_value:
 * @self: a result
 * @event: an event's name
 *
 * Returns: (transfer full) (nullable): its total with its status, or %NULL if it was not listed
 */
PerfEventValue *
perf_result_dup_event_value (PerfResult *self, const char *event)
{
  g_return_val_if_fail (self != NULL && event != NULL, NULL);

  return dup_event_value (self, self->total, event);
}

/**
 * perf_result_dup_self_event_value:
 * @self: a result
 * @event: an event's name
 *
 * Returns: (transfer full) (nullable): its self value with its status, or %NULL if it was not
 * listed
 */
PerfEventValue *
perf_result_dup_self_event_value (PerfResult *self, const char *event)
{
  g_return_val_if_fail (self != NULL && event != NULL, NULL);

  return dup_event_value (self, &self->self, event);
}

static PerfEventStatus
get_total_status (const char *event, gpointer user_data)
{
  PerfResult *self = user_data;
  int index = perf_event_list_find (self->set->list, event);

  return index >= 0 ? perf_tally_get_status (self->total, index) : PERF_EVENT_STATUS_NOT_COUNTED;
}

/**
 * perf_result_get_metric:
 * @self: a result
 * @metric: one of [func@list_metrics], such as "ipc"
 * @value: (out) (optional): the metric of the totals
 *
 * Returns: %FALSE when an input is missing or partial, or the divisor is 0
 */
gboolean
perf_result_get_metric (PerfResult *self, const char *metric, double *value)
{
  guint64 inputs[PERF_MAX_EVENTS];
  const char *const *names;
  gsize n = 0;

  g_return_val_if_fail (self != NULL && metric != NULL, FALSE);

  names = perfq_metric_find_inputs (metric, get_total_status, self, NULL);
  for (; names != NULL && names[n] != NULL; n++)
    perf_result_get_value (self, names[n], &inputs[n]);
  return n > 0 && perfq_metric_evaluate (metric, self->wall_ns, inputs, n, value);
}

/**
 * perf_result_get_n_threads:
 * @self: a result
 *
 * Returns: how many threads entered the query itself, up to 256
 */
guint
perf_result_get_n_threads (PerfResult *self)
{
  g_return_val_if_fail (self != NULL, 0);

  return self->n_threads;
}

/**
 * perf_result_get_thread_id:
 * @self: a result
 * @index: below [method@Result.get_n_threads]
 *
 * Returns: the kernel's id of that thread; 0 for the 256th, which stands for all the rest
 */
int
perf_result_get_thread_id (PerfResult *self, guint index)
{
  g_return_val_if_fail (self != NULL && index < self->n_threads, 0);

  return self->n_threads == 1 ? self->first_thread_id : self->threads[index].thread_id;
}

/**
 * perf_result_get_thread_value:
 * @self: a result
 * @index: below [method@Result.get_n_threads]
 * @event: an event's name
 * @value: (out) (optional): that thread's share of the self value
 *
 * Returns: %FALSE when there is no number, as for every machine-wide event
 */
gboolean
perf_result_get_thread_value (PerfResult *self, guint index, const char *event, guint64 *value)
{
  g_return_val_if_fail (self != NULL && event != NULL && index < self->n_threads, FALSE);

  return get_value (self, self->n_threads == 1 ? &self->self : &self->threads[index].tally,
                    ~(self->set->machine_wide | self->set->duration), event, value);
}
