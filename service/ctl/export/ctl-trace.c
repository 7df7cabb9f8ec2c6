/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-formats.h"
#include "ctl-output.h"
#include "ctl-tracks.h"
#include "pq-result-json.h"

/* Naming a process again does no harm, so a small table of the recent ones is enough. */
#define N_RECENT_PIDS 1024

typedef struct
{
  GString *text; /* (owned) */
  CtlTracks *tracks;
  gboolean started;

  /* Viewers keep times as doubles, in which microseconds since 1970 lose the nanoseconds. */
  guint64 origin_ns;
  guint64 named[N_RECENT_PIDS]; /* a pid plus one */
} Trace;

static void
open_event (Trace *self, const char *phase, const char *name, const PqResult *result)
{
  g_string_append (self->text, self->started ? ",\n{" : "\n{");
  self->started = TRUE;
  pq_json_add_string (self->text, "ph", phase);
  pq_json_add_string (self->text, "name", name);
  pq_json_add_count (self->text, "pid", result->pid);
  pq_json_add_count (self->text, "tid", result->pid);
}

static void
name_process (Trace *self, const PqResult *result)
{
  guint64 *slot = &self->named[result->pid % N_RECENT_PIDS];

  if (*slot == (guint64) result->pid + 1)
    return;

  *slot = (guint64) result->pid + 1;
  open_event (self, "M", "process_name", result);
  pq_json_begin_object (self->text, "args");
  pq_json_add_string (self->text, "name", result->app);
  g_string_append (self->text, "}}");
}

static void
open_edge (Trace *self, const char *phase, const PqResult *result, gint64 track, guint64 time_ns)
{
  guint64 ns = time_ns - self->origin_ns;

  open_event (self, phase, result->name, result);
  g_string_append_printf (self->text,
                          ",\"cat\":\"query\",\"id2\":{\"local\":\"0x%" G_GINT64_MODIFIER
                          "x\"},\"ts\":%" G_GUINT64_FORMAT ".%03u",
                          (guint64) track, ns / 1000, (guint) (ns % 1000));
}

static void
write_result (Trace *self, const PqResult *result)
{
  GString *text = g_string_truncate (self->text, 0);
  CtlSlice slice = ctl_tracks_place (self->tracks, result);

  name_process (self, result);
  open_edge (self, "b", result, slice.track, slice.start_ns);
  pq_json_begin_object (text, "args");
  pq_json_add_count (text, "query_id", result->id);
  if (result->parent_id != 0)
    pq_json_add_count (text, "parent_query_id", result->parent_id);
  pq_json_add_count (text, "sample_every", result->sample_every);
  pq_json_add_measurements (text, result);
  g_string_append (text, "}}");

  open_edge (self, "e", result, slice.track, slice.end_ns);
  pq_json_end_object (text);
  ctl_write (text->str, text->len);
}

gboolean
ctl_write_trace (PqCursor *cursor, gint64 last, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (CtlTracks) tracks = ctl_tracks_new ();
  Trace self = { text, tracks };
  const PqResult *result;
  gint64 first = last + 1;

  while ((result = pq_cursor_next (cursor)) != NULL)
    {
      self.origin_ns = first > last ? result->start_ns : MIN (self.origin_ns, result->start_ns);
      first = MIN (first, result->row);
    }
  if (!pq_cursor_check (cursor, error))
    return FALSE;

  ctl_print ("{\"displayTimeUnit\":\"ns\",\"otherData\":{\"start_ns\":\"%" G_GUINT64_FORMAT
             "\"},\"traceEvents\":[",
             self.origin_ns);
  pq_cursor_seek_backward (cursor, first, last);
  while (ctl_output_check (NULL) && (result = pq_cursor_next (cursor)) != NULL)
    write_result (&self, result);
  ctl_print ("\n]}\n");
  return TRUE;
}
