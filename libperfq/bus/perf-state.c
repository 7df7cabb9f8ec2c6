/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-state-private.h"

#include "base/perf-hash-private.h"
#include "base/perf-lock-private.h"
#include "bus/perf-trails-private.h"
#include "counting/perf-budget-private.h"
#include "counting/perf-event-value-private.h"
#include "counting/perf-probe-private.h"

/* Lists may name "app-" events, and others that this machine lacks. */
#define LIST_VERSION 2

struct _PerfState
{
  PerfFollower *follower;
  PerfArea *area;
  int pid;

  guint64 applied;
  char *settings_error; /* (owned) (nullable) */

  /* Parsing reads sysfs, so the operator's list is kept until it has been reported. */
  char *ordered_text;     /* (owned) (nullable) */
  PerfEventList *ordered; /* (owned) (nullable) */
  GPtrArray *probed;      /* (owned) (nullable) (element-type PerfEventValue) not yet sent */
  gboolean owes_running;

  /* The application's settings, from which this process's own may differ. */
  PerfSharedSettings shared;
  PerfEventSet *set; /* (owned) (nullable) of their list; never opened */
  guint set_generation;

  /* What the service has heard. */
  gboolean told_applied;
  gboolean told_events;
  guint told_generation;
  guint told_notes;
  guint64 told_pids; /* their hash */

  guint32 pids[PERF_MAX_PROCESSES + 1];
  guint n_pids;
};

PerfState *
perf_state_new (PerfFollower *follower, PerfArea *area, int pid)
{
  PerfState *self = g_try_new0 (PerfState, 1);

  if (self == NULL)
    return NULL;
  self->follower = follower;
  self->area = area;
  self->pid = pid;
  return self;
}

static void
forget_ordered_list (PerfState *self)
{
  g_clear_pointer (&self->ordered_text, g_free);
  g_clear_pointer (&self->ordered, perf_event_list_free);
}

void
perf_state_free (PerfState *self)
{
  g_clear_pointer (&self->probed, g_ptr_array_unref);
  g_clear_pointer (&self->set, perf_event_set_unref);
  g_free (self->settings_error);
  forget_ordered_list (self);
  g_free (self);
}

/* The Collector's `settings`. */
typedef struct
{
  PerfOrder order;
  gboolean enabled;
  guint sample_every;
  gboolean reset;
  gboolean probe;
  guint64 generation;
  gint64 delivered;
} Message;

static gboolean
is_entry (const PerfEntryValue *entry, const char *key, const char *type)
{
  return g_str_equal (entry->key, key) && g_str_equal (entry->type, type);
}

static void
read_message (PerfState *self, PerfReader *settings, Message *message)
{
  PerfEntryValue entry;

  perf_reader_enter_dict (settings);
  while (perf_reader_next_entry (settings, &entry))
    if (is_entry (&entry, "enabled", "b"))
      {
        message->enabled = entry.number != 0;
        message->order.enabled = &message->enabled;
      }
    else if (is_entry (&entry, "sample-every", "u") && entry.number > 0)
      {
        message->sample_every = entry.number;
        message->order.sample_every = &message->sample_every;
      }
    else if (is_entry (&entry, "event-list", "s"))
      message->order.list = entry.text;
    else if (is_entry (&entry, "reset", "b"))
      message->reset = entry.number != 0;
    else if (is_entry (&entry, "probe", "b"))
      message->probe = entry.number != 0;
    else if (is_entry (&entry, "list-running", "b"))
      self->owes_running = entry.number != 0;
    else if (is_entry (&entry, "generation", "t"))
      message->generation = entry.number;
    else if (is_entry (&entry, "serial", "t"))
      self->applied = entry.number;
    else if (is_entry (&entry, "delivered", "t"))
      message->delivered = (gint64) MIN (entry.number, G_MAXINT64);
}

/* A bad list is left out of @order. The rest came from other calls, which did nothing wrong. */
static PerfEventList *
parse_ordered_list (PerfState *self, PerfOrder *order)
{
  g_autoptr (GError) error = NULL;
  PerfEventList *list;

  if (order->list == NULL)
    return NULL;
  g_clear_pointer (&self->settings_error, g_free);
  if ((list = perf_event_list_parse (order->list, &error)) != NULL)
    {
      forget_ordered_list (self);
      self->ordered_text = g_strdup (order->list);
      self->ordered = perf_event_list_copy (list);
      return list;
    }
  self->settings_error = g_strdup (error->message);
  order->list = NULL;
  return NULL;
}

static void
obey_message (PerfState *self, Message *message)
{
  PerfSharedSettings *first = &self->shared;
  PerfSink *sink = self->follower->settings->sink;
  PerfOrder *order = &message->order;
  gboolean had_list = order->list != NULL;
  PerfEventList *list = parse_ordered_list (self, order);

  if (message->reset)
    {
      *first = self->area->first;
      first->list[sizeof first->list - 1] = '\0';
      first->sample_every = MAX (first->sample_every, 1);
      if (!had_list)
        g_clear_pointer (&self->settings_error, g_free);
      if (order->enabled == NULL)
        order->enabled = &first->enabled;
      if (order->sample_every == NULL)
        order->sample_every = &first->sample_every;
      if (list == NULL && (list = perf_event_list_parse (first->list, NULL)) != NULL)
        order->list = first->list;
    }

  if (order->enabled != NULL || list != NULL || order->sample_every != NULL)
    sink->announce (sink, perf_follower_change (self->follower, PERF_AUTHOR_OPERATOR, order, list));
}

gint64
perf_state_apply (PerfState *self, PerfReader *settings)
{
  Message message = { .delivered = -1 };
  PerfArea *area = self->area;

  read_message (self, settings, &message);
  if (!area->has_first)
    {
      perf_area_read_settings (area, &area->first);
      area->has_first = TRUE;
    }

  perf_follower_lock (self->follower);
  obey_message (self, &message);
  if (message.probe && self->probed == NULL)
    self->probed = perf_probe_catalogue (&self->follower->settings->declarations);
  perf_follower_unlock (self->follower);

  area->root_generation = MAX (area->root_generation, message.generation);
  self->told_applied = FALSE;
  return message.delivered;
}

/* Returns their hash. */
static guint64
list_processes (PerfState *self)
{
  gboolean listed = FALSE;

  self->n_pids = perf_roster_list (self->area, self->pids);
  for (guint i = 0; i < self->n_pids; i++)
    listed |= self->pids[i] == (guint32) self->pid;
  if (!listed)
    self->pids[self->n_pids++] = self->pid;
  return perf_hash_bytes (0, self->pids, self->n_pids * sizeof *self->pids);
}

gboolean
perf_state_owes_answer (PerfState *self)
{
  return !self->told_applied;
}

gboolean
perf_state_has_news (PerfState *self)
{
  return !self->told_applied || self->told_generation != self->area->generation ||
         self->told_notes != self->area->notes_version || self->told_pids != list_processes (self);
}

static void
write_processes (PerfState *self, PerfWriter *writer)
{
  guint64 hash = list_processes (self);
  PerfArrayMark mark;

  if (hash == self->told_pids)
    return;
  self->told_pids = hash;
  perf_writer_put_key (writer, "pids", "au");
  mark = perf_writer_open_array (writer, 4);
  for (guint i = 0; i < self->n_pids; i++)
    perf_writer_add_uint32 (writer, self->pids[i]);
  perf_writer_close_array (writer, mark);
}

/* (nullable) */
static PerfEventList *
parse_shared_list (PerfState *self)
{
  PerfEventList *list = NULL;

  if (g_strcmp0 (self->ordered_text, self->shared.list) == 0)
    list = g_steal_pointer (&self->ordered);
  forget_ordered_list (self);
  return list != NULL ? list : perf_event_list_parse (self->shared.list, NULL);
}

/* Needs the follower's lock. */
static void
renew_set (PerfState *self)
{
  const PerfDeclarations *declarations = &self->follower->settings->declarations;
  gboolean stale = self->set == NULL || self->set_generation != self->shared.list_generation;
  PerfEventList *list;

  perf_global_lock ();
  stale = stale || perf_declarations_have_news (declarations, self->set->list);
  perf_global_unlock ();
  if (!stale || (list = parse_shared_list (self)) == NULL)
    return;

  perf_global_lock ();
  perf_declarations_bind (declarations, list);
  perf_global_unlock ();
  g_clear_pointer (&self->set, perf_event_set_unref);
  self->set = perf_event_set_new (list, NULL, NULL);
  self->set_generation = self->shared.list_generation;
  self->told_events = FALSE;
}

/* Needs the follower's lock. */
static void
write_events (PerfState *self, PerfWriter *writer)
{
  g_autofree char *list = perf_event_list_to_string (self->set->list);
  const PerfNote *notes = perf_area_get_annex (self->area)->notes;
  gboolean locked = perf_robust_try (&self->area->notes_lock, NULL);
  gboolean noted = locked && self->area->notes_list_generation == self->set_generation &&
                   self->area->n_notes == self->set->n_events;
  PerfArrayMark mark;

  /* Whoever has the lock is about to change the version, so this is then done again. */
  self->told_notes = self->area->notes_version - !locked;
  if (!locked && self->told_events)
    return;
  self->told_events = TRUE;

  perf_writer_put_string (writer, "event-list", list);
  perf_writer_put_key (writer, "events", "aa{sv}");
  mark = perf_writer_open_array (writer, 4);
  for (guint i = 0; i < self->set->n_events; i++)
    {
      PerfNote untried;

      perf_note_take (&untried, self->set, i);
      perf_note_write (noted ? &notes[i] : &untried, self->set->list->events[i], writer);
    }
  perf_writer_close_array (writer, mark);
  if (locked)
    pthread_mutex_unlock (&self->area->notes_lock);
}

static void
write_settings (PerfState *self, PerfWriter *writer)
{
  self->told_generation = perf_area_read_settings (self->area, &self->shared);
  perf_writer_put_boolean (writer, "enabled", self->shared.enabled);
  perf_writer_put_uint32 (writer, "sample-every", self->shared.sample_every);

  perf_follower_lock (self->follower);
  perf_follower_catch_up (self->follower);
  perf_follower_leave_notes (self->follower);
  renew_set (self);
  if (self->set == NULL)
    self->told_notes = self->area->notes_version;
  else if (!self->told_events || self->told_notes != self->area->notes_version)
    write_events (self, writer);
  perf_follower_unlock (self->follower);
}

static void
write_probed (PerfState *self, PerfWriter *writer)
{
  PerfArrayMark mark;

  perf_writer_put_key (writer, "probed", "aa{sv}");
  mark = perf_writer_open_array (writer, 4);
  for (guint i = 0; i < self->probed->len; i++)
    {
      PerfEventSet *set = perf_event_value_peek_set (self->probed->pdata[i]);
      PerfNote note;

      perf_note_take (&note, set, 0);
      perf_note_write (&note, set->list->events[0], writer);
    }
  perf_writer_close_array (writer, mark);

  perf_follower_lock (self->follower);
  g_clear_pointer (&self->probed, g_ptr_array_unref);
  perf_follower_unlock (self->follower);
}

void
perf_state_write_changes (PerfState *self, PerfWriter *writer)
{
  write_settings (self, writer);
  write_processes (self, writer);
  perf_writer_put_uint32 (writer, "descriptors", perf_budget_get_n_descriptors ());
  if (self->probed != NULL)
    write_probed (self, writer);
  if (self->owes_running)
    perf_trails_write_running (self->area, writer);
  self->owes_running = FALSE;

  if (self->told_applied)
    return;
  self->told_applied = TRUE;
  perf_writer_put_uint64 (writer, "applied", self->applied);
  perf_writer_put_string (writer, "settings-error",
                          self->settings_error ? self->settings_error : "");
}

void
perf_state_write_all (PerfState *self, PerfWriter *writer)
{
  self->told_applied = self->told_events = FALSE;
  self->told_pids = 0;
  perf_state_write_changes (self, writer);

  perf_writer_put_string (writer, "library-version", PACKAGE_VERSION);
  perf_writer_put_uint32 (writer, "list-version", LIST_VERSION);
  perf_writer_put_uint32 (writer, "pid", self->pid);
  perf_writer_put_uint64 (writer, "instance", self->area->instance);
  if (self->area->has_first)
    perf_writer_put_uint64 (writer, "generation", self->area->root_generation);
}
