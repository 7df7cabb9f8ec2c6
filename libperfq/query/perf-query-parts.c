/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One query over several processes: a worker exports its part, and the leader imports it. */

#include "base/perf-hash-private.h"
#include "query/perf-thread-private.h"

/* "perfqp" and the version of what follows. */
#define MAGIC G_GUINT64_CONSTANT (0x0100707166726570)

/* Followed by a PartEvent for each event. Both sides are on one machine, so it has that byte order.
 */
typedef struct
{
  guint64 checksum; /* of all after it */
  guint64 magic;
  guint64 id; /* with @start_ns and @thread_id, makes the checksum tell parts apart */
  guint64 start_ns;
  gint32 thread_id; /* 0 if no thread entered */
  guint16 n_events;
  guint16 is_sent; /* perfqd has it as a result of its own */
  PerfMarks marks[2];
  guint64 time[2];
} PartHeader;

/* The indexes of those pairs. */
enum
{
  SELF,
  TOTAL
};

typedef struct
{
  guint64 identity;
  guint64 values[2];
  PerfTimes times[2];
} PartEvent;

static guint64
identify_event (const PerfEvent *event)
{
  guint64 hash = perf_hash_bytes (0, event->name, strlen (event->name) + 1);

  return perf_hash_bytes (hash, event->unit, strlen (event->unit));
}

static guint64
sum_bytes (const PartHeader *header, gsize size)
{
  return perf_hash_bytes (0, &header->magic, size - sizeof header->checksum);
}

static void
export_tally (PartHeader *header, guint which, const PerfTally *tally)
{
  PartEvent *events = (PartEvent *) (header + 1);

  header->marks[which] = tally->marks;
  header->time[which] = tally->time;
  for (guint i = 0; i < header->n_events; i++)
    events[i].values[which] = tally->values[i];
  PERF_FOR_EACH_BIT (i, tally->marks.timed)
    {
      events[i].times[which] = tally->times[i];
      /* Settling has extended the value over that time. */
      if (tally->marks.have & PERF_BIT (i))
        events[i].times[which].unseen = 0;
    }
}

/**
 * perf_result_export:
 * @self: (nullable): a result
 *
 * Packs the counts of @self for [method@Query.import] in another process on this
 * machine. The bytes are not for storing: another version may refuse them.
 *
 * Returns: (transfer full) (nullable): less than 6 KiB; %NULL if @self is, as
 *   when the query was not counted
 */
GBytes *
perf_result_export (PerfResult *self)
{
  PartHeader *header;
  gsize size;

  if (self == NULL)
    return NULL;

  size = sizeof *header + self->set->n_events * sizeof (PartEvent);
  header = g_malloc0 (size);
  header->magic = MAGIC;
  header->id = self->id;
  header->start_ns = self->start_ns;
  header->thread_id = self->n_threads > 0 ? self->first_thread_id : 0;
  header->n_events = self->set->n_events;
  header->is_sent = self->is_sent;
  for (guint i = 0; i < header->n_events; i++)
    ((PartEvent *) (header + 1))[i].identity = identify_event (self->set->list->events[i]);
  export_tally (header, SELF, &self->self);
  export_tally (header, TOTAL, self->total);
  header->checksum = sum_bytes (header, size);
  return g_bytes_new_take (header, size);
}

/* An aligned copy, or NULL. */
static PartHeader *
check_part (GBytes *part, GError **error)
{
  gsize size;
  gconstpointer data = g_bytes_get_data (part, &size);
  g_autofree PartHeader *header = NULL;

  if (size >= sizeof *header && size <= sizeof *header + PERF_MAX_EVENTS * sizeof (PartEvent))
    header = g_memdup2 (data, size);
  if (header != NULL && header->magic == MAGIC && header->checksum == sum_bytes (header, size) &&
      size == sizeof *header + header->n_events * sizeof (PartEvent))
    return g_steal_pointer (&header);

  g_set_error (
      error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
      "These %zu bytes are not the whole of what this version of perf_result_export() makes", size);
  return NULL;
}

static guint64
subtract_or_zero (guint64 total, guint64 part)
{
  return total - MIN (total, part);
}

/* Leaves in the part's totals only what its children did. */
static void
subtract_self (PartHeader *header)
{
  PartEvent *events = (PartEvent *) (header + 1);

  header->time[TOTAL] = subtract_or_zero (header->time[TOTAL], header->time[SELF]);
  for (PartEvent *event = events; event < events + header->n_events; event++)
    {
      const PerfTimes *own = &event->times[SELF];
      PerfTimes *all = &event->times[TOTAL];

      event->values[TOTAL] = subtract_or_zero (event->values[TOTAL], event->values[SELF]);
      *all = (PerfTimes){ subtract_or_zero (all->raw, own->raw),
                          subtract_or_zero (all->enabled, own->enabled),
                          subtract_or_zero (all->running, own->running),
                          subtract_or_zero (all->unseen, own->unseen) };
    }
}

/* Wall time and the machine's counts are the leader's alone. */
static guint64
get_summed_events (const PerfEventSet *set)
{
  return set->all & ~set->machine_wide & ~set->duration;
}

static void
add_part (PerfTally *tally, const PerfEventSet *set, const PartHeader *header, guint which)
{
  const PartEvent *events = (const PartEvent *) (header + 1);
  guint64 values[PERF_MAX_EVENTS];
  PerfTimes times[PERF_MAX_EVENTS];
  PerfTally from = { header->marks[which], 0, values, times };

  PERF_FOR_EACH_BIT (i, get_summed_events (set))
    {
      guint64 identity = identify_event (set->list->events[i]);
      guint index = 0;

      while (index < header->n_events && events[index].identity != identity)
        index++;
      if (index < header->n_events)
        {
          values[index] = events[index].values[which];
          times[index] = events[index].times[which];
          perf_tally_add_event (tally, i, &from, index);
        }
      /* Unless no thread entered it, a part without a number has missed some work. */
      if (index == header->n_events ||
          (header->thread_id != 0 && !((from.marks.have | from.marks.timed) & PERF_BIT (index))))
        tally->marks.lack |= PERF_BIT (i);
    }
  tally->time += header->time[which];
}

/* Each count is in one self value among the results that perfqd gets. */
static void
merge_part (PerfResult *result, PartHeader *header)
{
  gboolean has_children = header->time[TOTAL] != header->time[SELF] || header->thread_id == 0;
  const PartEvent *events = (const PartEvent *) (header + 1);

  for (guint i = 0; i < header->n_events; i++)
    has_children |= events[i].values[TOTAL] != events[i].values[SELF];
  has_children |= header->marks[TOTAL].lack != header->marks[SELF].lack;

  if (!header->is_sent && header->thread_id != 0)
    {
      PerfTally *thread_part = perf_result_get_thread_part (result, header->thread_id);

      add_part (&result->self, result->set, header, SELF);
      if (thread_part != NULL)
        add_part (thread_part, result->set, header, SELF);
      subtract_self (header);
    }
  if (header->is_sent || has_children)
    add_part (perf_result_get_children_tally (result), result->set, header, TOTAL);
}

/* With the query's lock. @header: (nullable) */
static gboolean
import_part (PerfQuery *self, PartHeader *header, GError **error)
{
  PerfResult *result = &self->result;

  if (!perf_query_is_open (self))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_CLOSED,
                   "The query is complete, or was begun in another process");
      return FALSE;
    }

  if (header == NULL)
    {
      result->self.marks.lack |= get_summed_events (result->set);
      return TRUE;
    }

  for (guint i = 0; i < result->n_imported; i++)
    if (result->imported[i] == header->checksum)
      {
        g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS, "The query has this part already");
        return FALSE;
      }
  result->imported = g_renew (guint64, result->imported, result->n_imported + 1);
  result->imported[result->n_imported++] = header->checksum;
  merge_part (result, header);
  return TRUE;
}

/* An ancestor counts the events that this query's list lacks by shadows, which the worker had none
 * of. */
static void
note_gaps (PerfQuery *self)
{
  for (PerfQuery *child = self; child->mixed; child = child->parent)
    {
      perf_lock (&child->parent->lock);
      if (child->gap != 0 && perf_query_is_open (child->parent))
        perf_result_get_children_tally (&child->parent->result)->marks.lack |=
            child->gap & ~child->parent->result.set->duration;
      perf_unlock (&child->parent->lock);
    }
}

/**
 * perf_query_import:
 * @self: a query
 * @part: (nullable): from [method@Result.export]; %NULL for a worker whose part never came
 * @error: return location for a #GIOErrorEnum
 *
 * Adds what another process did for @self. A part from counters that are not
 * connected counts like a thread of @self. One from connected counters has
 * reached perfqd by itself, and counts like a child.
 *
 * An event that the part lacks becomes partial, as do all if @part is %NULL.
 * A query that is not active takes any good part, and ignores it.
 *
 * Returns: %FALSE, with nothing added, if the bytes are damaged, @self has them
 *   already, or it is complete
 */
gboolean
perf_query_import (PerfQuery *self, GBytes *part, GError **error)
{
  g_autofree PartHeader *header = NULL;
  gboolean imported;
  PerfPause pause;

  g_return_val_if_fail (self != NULL, FALSE);
  g_return_val_if_fail (error == NULL || *error == NULL, FALSE);

  pause = perf_pause_begin ();
  imported = part == NULL || (header = check_part (part, error)) != NULL;
  if (imported && self->kind == PERF_QUERY_ACTIVE)
    {
      perf_lock (&self->lock);
      imported = import_part (self, header, error);
      perf_unlock (&self->lock);
      if (imported)
        note_gaps (self);
    }
  perf_pause_end (&pause);
  return imported;
}
