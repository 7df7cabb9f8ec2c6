/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "events/perf-declarations-private.h"

#include "base/perf-lock-private.h"
#include "events/perf-catalogue-private.h"
#include "events/perf-spelling-private.h"
#include "perf-error.h"

/* These keep a whole list's names, descriptions and reasons within what perfqd takes. */
#define MAX_UNIT_BYTES 32
#define MAX_DESCRIPTION_BYTES 200
#define MAX_REASON_BYTES 400

static PerfEvent *
find_declared (const PerfDeclarations *self, const char *name)
{
  for (guint i = 0; i < self->n_events; i++)
    if (g_str_equal (self->events[i]->name, name))
      return self->events[i];
  return NULL;
}

static gboolean
check_text (const char *name, const char *what, const char *text, guint max_bytes, GError **error)
{
  gboolean printable = g_utf8_validate (text, -1, NULL);

  for (const char *c = text; printable && *c != '\0'; c = g_utf8_next_char (c))
    printable = g_unichar_isprint (g_utf8_get_char (c));
  if (printable && strlen (text) <= max_bytes)
    return TRUE;
  g_set_error (error, PERF_ERROR, printable ? PERF_ERROR_LIMIT : PERF_ERROR_SYNTAX,
               "The %s of “%s” must be one line of printable UTF-8, of %u bytes at most.", what,
               name, max_bytes);
  return FALSE;
}

gboolean
perf_declarations_add (PerfDeclarations *self,
                       const char *name,
                       const char *unit,
                       const char *description,
                       GError **error)
{
  g_autofree char *canonical = perf_spelling_normalise_app (name, error);
  const PerfCatalogueEntry *entry = perf_catalogue_find (name);
  gboolean declared;

  if (unit == NULL)
    unit = entry != NULL ? entry->unit : "";
  if (description == NULL)
    description = entry != NULL ? entry->description : "";
  if (canonical == NULL || !check_text (canonical, "unit", unit, MAX_UNIT_BYTES, error) ||
      !check_text (canonical, "description", description, MAX_DESCRIPTION_BYTES, error))
    return FALSE;

  perf_global_lock ();
  if (find_declared (self, canonical) == NULL && self->n_events < PERF_MAX_EVENTS)
    self->events[self->n_events++] =
        perf_event_new (PERF_EVENT_KIND_APP, canonical, unit, description);
  declared = find_declared (self, canonical) != NULL;
  perf_global_unlock ();

  if (!declared)
    g_set_error (error, PERF_ERROR, PERF_ERROR_LIMIT,
                 "An application declares at most %d events, and “%s” is one more.",
                 PERF_MAX_EVENTS, canonical);
  return declared;
}

void
perf_declarations_clear (PerfDeclarations *self)
{
  while (self->n_events > 0)
    perf_event_unref (self->events[--self->n_events]);
}

/* Reasons are never freed. There is one for each declaration at most. */
static const char *
explain_undeclared (const PerfDeclarations *self)
{
  static GStringChunk *reasons;
  g_autoptr (GString) text = NULL;
  guint n_named = 0;

  if (self->n_events == 0)
    return "The application has not declared this event, nor any other of its own.";

  text = g_string_new ("The application has not declared this event. It has declared");
  for (; n_named < self->n_events && text->len < MAX_REASON_BYTES; n_named++)
    g_string_append_printf (text, "%s %s", n_named > 0 ? "," : "", self->events[n_named]->name);
  if (n_named < self->n_events)
    g_string_append_printf (text, " and %u more", self->n_events - n_named);
  if (reasons == NULL)
    reasons = g_string_chunk_new (MAX_REASON_BYTES);
  return g_string_chunk_insert_const (reasons, g_string_append_c (text, '.')->str);
}

static PerfEvent *
dup_bound (const PerfDeclarations *self, const PerfEvent *listed)
{
  PerfEvent *event = find_declared (self, listed->name);

  if (event != NULL)
    return perf_event_ref (event);
  event = perf_event_new (listed->kind, listed->name, listed->unit, listed->description);
  event->unresolved = perf_cause_get (PERF_CAUSE_UNDECLARED);
  event->unresolved.reason = explain_undeclared (self);
  return event;
}

void
perf_declarations_bind (const PerfDeclarations *self, PerfEventList *list)
{
  list->n_declared = self->n_events;
  list->declared = list->undeclared = 0;
  for (guint i = 0; i < list->n_events; i++)
    {
      PerfEvent *listed = list->events[i];

      if (listed->kind != PERF_EVENT_KIND_APP)
        continue;
      list->events[i] = dup_bound (self, listed);
      perf_event_unref (listed);
      if (list->events[i]->unresolved.reason == NULL)
        list->declared |= G_GUINT64_CONSTANT (1) << i;
      else
        list->undeclared |= G_GUINT64_CONSTANT (1) << i;
    }
}

gboolean
perf_declarations_have_news (const PerfDeclarations *self, const PerfEventList *list)
{
  return list->undeclared != 0 && list->n_declared != self->n_events;
}
