/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-note-private.h"

void
perf_note_take (PerfNote *self, PerfEventSet *set, guint index)
{
  const PerfEvent *event = set->list->events[index];
  PerfEventFlags flags;
  PerfCause cause;

  self->status = perf_event_set_get_state (set, index, &flags, &cause);
  self->flags = flags;
  g_strlcpy (self->cause, perf_cause_get_name (cause.id) ?: "", sizeof self->cause);
  g_strlcpy (self->unit, event->unit, sizeof self->unit);
  g_strlcpy (self->reason, cause.reason ?: "", sizeof self->reason);
  g_strlcpy (self->description, event->kind == PERF_EVENT_KIND_APP ? event->description : "",
             sizeof self->description);
}

static void
put_field (PerfWriter *writer, const char *key, const char *field, gsize size, gboolean if_empty)
{
  g_autofree char *text = g_strndup (field, size);

  if (*text != '\0' || if_empty)
    perf_writer_put_string (writer, key, text);
}

/* The flags' GType has these names too, but getting its class takes a lock. */
static void
put_flags (PerfWriter *writer, PerfEventFlags flags)
{
  PerfArrayMark mark;

  perf_writer_put_key (writer, "flags", "as");
  mark = perf_writer_open_array (writer, 4);
  if (flags & PERF_EVENT_FLAGS_USER_ONLY)
    perf_writer_add_string (writer, "user-only");
  if (flags & PERF_EVENT_FLAGS_MACHINE_WIDE)
    perf_writer_add_string (writer, "machine-wide");
  if (flags & PERF_EVENT_FLAGS_STAND_IN)
    perf_writer_add_string (writer, "stand-in");
  perf_writer_close_array (writer, mark);
}

void
perf_note_write (const PerfNote *self, const PerfEvent *event, PerfWriter *writer)
{
  PerfArrayMark mark = perf_writer_open_array (writer, 8);
  PerfEventStatus status = self->status;

  if (status > PERF_EVENT_STATUS_NO_DESCRIPTORS)
    status = PERF_EVENT_STATUS_NOT_COUNTED;

  perf_writer_put_string (writer, "name", event->name);
  put_field (writer, "unit", self->unit, sizeof self->unit, TRUE);
  put_field (writer, "description", self->description, sizeof self->description, FALSE);
  perf_writer_put_double (writer, "scale", event->scale);
  perf_writer_put_string (writer, "status", perf_event_status_to_string (status));
  put_flags (writer, self->flags);
  put_field (writer, "cause", self->cause, sizeof self->cause, FALSE);
  put_field (writer, "reason", self->reason, sizeof self->reason, FALSE);
  perf_writer_close_array (writer, mark);
}
