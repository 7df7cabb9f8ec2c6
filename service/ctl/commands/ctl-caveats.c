/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-caveats.h"

#include "pq-format.h"

/* Nobody reads more, and it bounds the search for each one. */
#define MAX_ENTRIES 128

typedef struct
{
  const char *word;  /* interned */
  const char *event; /* interned */
} Entry;

static const Entry *
entry_at (const CtlCaveats *self, guint i)
{
  return &g_array_index (self->entries, Entry, i);
}

void
ctl_caveats_add (CtlCaveats *self, const char *word, const char *event)
{
  if (self->entries == NULL)
    self->entries = g_array_new (FALSE, FALSE, sizeof (Entry));

  for (guint i = 0; i < self->entries->len; i++)
    if (g_str_equal (entry_at (self, i)->event, event) &&
        g_str_equal (entry_at (self, i)->word, word))
      return;
  if (self->entries->len < MAX_ENTRIES)
    g_array_append_vals (self->entries, &(Entry){ g_intern_string (word), g_intern_string (event) },
                         1);
}

void
ctl_caveats_add_flags (CtlCaveats *self, PerfEventFlags flags, const char *event)
{
  g_auto (GStrv) words = flags != 0 ? pq_flags_to_strv (flags) : NULL;

  for (guint i = 0; words != NULL && words[i] != NULL; i++)
    ctl_caveats_add (self, words[i], event);
}

void
ctl_caveats_add_result (CtlCaveats *self, const PqResult *result)
{
  for (guint i = 0; i < result->schema->n_events; i++)
    {
      const char *event = result->schema->events[i].name;

      if (pq_values_have (&result->total, i))
        ctl_caveats_add_flags (self, result->total.flags[i], event);
      else
        ctl_caveats_add (self, perf_event_status_to_string (result->total.status[i]), event);
    }
}

static int
compare_words (gconstpointer a, gconstpointer b, gpointer unused)
{
  return strcmp (((const Entry *) a)->word, ((const Entry *) b)->word);
}

char *
ctl_caveats_take_new (CtlCaveats *self)
{
  guint first = self->n_said;
  GString *text;

  if (self->entries == NULL || first == self->entries->len)
    return NULL;

  self->n_said = self->entries->len;
  g_qsort_with_data (entry_at (self, first), (int) (self->n_said - first), sizeof (Entry),
                     compare_words, NULL);

  text = g_string_new (NULL);
  for (guint i = first; i < self->n_said; i++)
    {
      const Entry *entry = entry_at (self, i);

      if (i > first && entry->word == entry[-1].word)
        g_string_append_printf (text, ", %s", entry->event);
      else
        g_string_append_printf (text, "%s%s: %s", i > first ? "; " : "", entry->word, entry->event);
    }
  return g_string_free (text, FALSE);
}

void
ctl_caveats_clear (CtlCaveats *self)
{
  g_clear_pointer (&self->entries, g_array_unref);
}
