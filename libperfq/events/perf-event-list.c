/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "events/perf-event-list-private.h"

#include "events/perf-metric-private.h"
#include "events/perf-resolve-private.h"
#include "events/perf-spelling-private.h"
#include "perf-error.h"

/* Any current PMU runs a group of this many events beside the NMI watchdog. */
#define SAFE_GROUP_SIZE 4

typedef struct
{
  PerfEventList *list;
  PerfPmus *pmus;
  guint source_group; /* the item's group that the list's last group came from */
  guint8 n_groups;
} Builder;

/* @name is not empty. */
static inline guint8
hash_start (const char *name)
{
  return (guint8) (name[0] * 29 + name[1]);
}

static inline int
find_name (const PerfEventList *self, const char *name, guint first)
{
  for (guint i = first; i < self->n_events; i++)
    {
      const char *candidate = self->events[i]->name;

      /* No name is empty. Two letters tell most apart, without a call. */
      if (candidate[0] == name[0] && candidate[1] == name[1] && strcmp (candidate, name) == 0)
        return (int) i;
    }
  return -1;
}

static void
remove_event (PerfEventList *self, guint index)
{
  perf_event_unref (self->events[index]);
  self->n_events--;
  for (guint i = index; i < self->n_events; i++)
    {
      self->events[i] = self->events[i + 1];
      self->groups[i] = self->groups[i + 1];
    }
}

/* Takes @event. */
static gboolean
add_event (Builder *self, PerfEvent *event, const PerfListItem *item, GError **error)
{
  g_autoptr (PerfEvent) owned = event;
  PerfEventList *list = self->list;
  int earlier;

  /* The modifier of a group or a preset passes over members that cannot take it. */
  perf_resolve_apply_modes (event, perf_modifier_to_modes (item->modifier | item->group_modifier));

  /* An event is counted once, but "default,{cycles,instructions}" still gets its group. */
  earlier = find_name (list, event->name, 0);
  if (earlier >= 0 && (item->group == 0 || list->groups[earlier] != 0))
    return TRUE;
  if (earlier >= 0)
    remove_event (list, earlier);

  if (list->n_events == PERF_MAX_EVENTS)
    {
      g_set_error (error, PERF_ERROR, PERF_ERROR_LIMIT,
                   "An event list has at most %d events, and “%s” is one more.", PERF_MAX_EVENTS,
                   event->name);
      return FALSE;
    }

  if (item->group != 0 && item->group != self->source_group)
    {
      self->source_group = item->group;
      self->n_groups++;
    }
  list->groups[list->n_events] = item->group != 0 ? self->n_groups : 0;
  list->events[list->n_events++] = g_steal_pointer (&owned);
  return TRUE;
}

static gboolean
add_preset (Builder *self, guint preset, const PerfListItem *item, GError **error)
{
  for (const PerfCatalogueEntry *entry = perf_catalogue; entry->name != NULL; entry++)
    if ((entry->presets & preset) != 0 &&
        !add_event (self, perf_resolve_entry (self->pmus, entry), item, error))
      return FALSE;
  return TRUE;
}

static gboolean
add_name (Builder *self, const char *name, const PerfListItem *item, GError **error)
{
  g_autoptr (PerfEvent) event = perf_resolve (self->pmus, name, error);

  if (event == NULL)
    return FALSE;

  if (perf_modifier_to_modes (item->modifier) != PERF_MODES_ANY &&
      !perf_event_kind_has_modes (event->kind))
    {
      g_set_error (error, PERF_ERROR, PERF_ERROR_SYNTAX,
                   "“%s” does not tell user mode from kernel mode. Leave out its modifier.",
                   event->name);
      return FALSE;
    }
  return add_event (self, g_steal_pointer (&event), item, error);
}

/* Moves the events that have a bit in @mask behind the others, as a new group. */
static void
gather_group (Builder *self, guint64 mask)
{
  PerfEventList *list = self->list;

  self->n_groups++;
  for (guint i = 0, n_moved = 0; i < list->n_events; i++)
    if (mask >> i & 1)
      {
        PerfEvent *event = perf_event_ref (list->events[i - n_moved]);

        remove_event (list, i - n_moved++);
        list->groups[list->n_events] = self->n_groups;
        list->events[list->n_events++] = event;
      }
}

/* An event is counted once, so metrics that share an input share a group, if that surely fits. */
static void
group_inputs (Builder *self, const char *const *inputs)
{
  PerfEventList *list = self->list;
  guint64 mask = 0;

  for (; *inputs != NULL; inputs++)
    {
      int index = find_name (list, *inputs, 0);
      guint64 its_group;

      if (index < 0)
        return;
      its_group = G_GUINT64_CONSTANT (1) << index;
      for (guint i = 0; i < list->n_events && list->groups[index] != 0; i++)
        its_group |= (guint64) (list->groups[i] == list->groups[index]) << i;
      /* Either they are together already, or they always are. */
      if (its_group == mask || g_str_has_prefix (*inputs, "pipeline-slots"))
        return;
      mask |= its_group;
    }
  if (__builtin_popcountll (mask) <= SAFE_GROUP_SIZE)
    gather_group (self, mask);
}

static gboolean
add_metric (Builder *self, const PerfListItem *item, GError **error)
{
  const char *const *inputs = perf_metric_get_inputs (item->name, PERF_MODES_ANY);

  for (const char *const *input = inputs; *input != NULL; input++)
    if (!add_name (self, *input, item, error))
      return FALSE;
  if (item->group == 0 && inputs[1] != NULL)
    group_inputs (self,
                  perf_metric_get_inputs (item->name, perf_modifier_to_modes (item->modifier)));
  return TRUE;
}

static gboolean
add_item (Builder *self, const PerfListItem *item, GError **error)
{
  guint preset = perf_catalogue_find_preset (item->name);
  g_autoptr (GPtrArray) names = NULL;

  if (preset != 0)
    return add_preset (self, preset, item, error);
  if (perfq_metric_get_unit (item->name) != NULL)
    return add_metric (self, item, error);

  if (perf_tracepoint_is_pattern (item->name))
    names = perf_tracepoint_expand (item->name);
  if (names == NULL || names->len == 0)
    return add_name (self, item->name, item, error);

  for (guint i = 0; i < names->len; i++)
    if (!add_name (self, names->pdata[i], item, error))
      return FALSE;
  return TRUE;
}

/* A weak group that may not fit is no group, so that its members take turns. */
static void
loosen_group (Builder *self, const PerfListItem *last)
{
  PerfEventList *list = self->list;
  guint first = list->n_events;

  if (!(last->group_modifier & PERF_MODIFIER_WEAK) || last->group != self->source_group)
    return;
  while (first > 0 && list->groups[first - 1] == self->n_groups)
    first--;
  if (list->n_events - first > SAFE_GROUP_SIZE)
    memset (list->groups + first, 0, list->n_events - first);
}

/* Groups that were merged or loosened leave gaps among the numbers. */
static void
renumber_groups (Builder *self)
{
  PerfEventList *list = self->list;
  guint8 previous = 0;

  self->n_groups = 0;
  for (guint i = 0; i < list->n_events; i++)
    {
      guint8 group = list->groups[i];

      self->n_groups += group != 0 && group != previous;
      list->groups[i] = group != 0 ? self->n_groups : 0;
      previous = group;
    }
}

PerfEventList *
perf_event_list_parse (const char *text, GError **error)
{
  g_autoptr (GArray) items = perf_list_split (text != NULL ? text : "", error);
  g_autoptr (PerfEventList) self = g_new0 (PerfEventList, 1);
  g_auto (PerfPmus) pmus = { NULL };
  g_autofree char *canonical = NULL;
  Builder builder = { .list = self, .pmus = &pmus };

  if (items == NULL)
    return NULL;
  if (items->len == 0)
    return perf_event_list_parse ("all", error);

  for (guint i = 0; i < items->len; i++)
    {
      const PerfListItem *item = &g_array_index (items, PerfListItem, i);

      if (!add_item (&builder, item, error))
        return NULL;
      if (item->group == 0 || i + 1 == items->len || item[1].group != item->group)
        {
          loosen_group (&builder, item);
          renumber_groups (&builder);
        }
    }

  for (guint i = self->n_events; i-- > 0;)
    self->guesses[hash_start (self->events[i]->name)] = i;

  /* The service passes a list on in this form, so that must be within the limit too. */
  canonical = perf_event_list_to_string (self);
  if (strlen (canonical) > PERF_MAX_LIST_BYTES)
    {
      g_set_error (error, PERF_ERROR, PERF_ERROR_LIMIT,
                   "An event list is at most %d bytes long, with its names written in full.",
                   PERF_MAX_LIST_BYTES);
      return NULL;
    }
  return g_steal_pointer (&self);
}

PerfEventList *
perf_event_list_copy (const PerfEventList *self)
{
  for (guint i = 0; i < self->n_events; i++)
    perf_event_ref (self->events[i]);
  return g_memdup2 (self, sizeof *self);
}

PerfEvent *
perf_event_list_parse_one (const char *text, GError **error)
{
  g_autoptr (GArray) items = perf_list_split (text, error);
  g_autoptr (PerfEventList) list = g_new0 (PerfEventList, 1);
  g_auto (PerfPmus) pmus = { NULL };
  Builder builder = { .list = list, .pmus = &pmus };
  const PerfListItem *item;

  if (items == NULL)
    return NULL;

  item = items->len == 1 ? &g_array_index (items, PerfListItem, 0) : NULL;
  if (item == NULL || perf_catalogue_find_preset (item->name) != 0 ||
      perf_tracepoint_is_pattern (item->name))
    {
      g_autofree char *shown = g_strdelimit (g_strdup (text), "\t\n\v\f\r", ' ');

      g_set_error (error, PERF_ERROR, PERF_ERROR_UNKNOWN_EVENT,
                   "“%s” is not the name of one event. " PERF_LIST_ADVICE, shown);
      return NULL;
    }
  return add_name (&builder, item->name, item, error) ? perf_event_ref (list->events[0]) : NULL;
}

void
perf_event_list_free (PerfEventList *self)
{
  if (self == NULL)
    return;
  for (guint i = 0; i < self->n_events; i++)
    perf_event_unref (self->events[i]);
  g_free (self);
}

char *
perf_event_list_to_string (const PerfEventList *self)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < self->n_events; i++)
    {
      guint group = self->groups[i];
      gboolean opens = group != 0 && (i == 0 || self->groups[i - 1] != group);
      gboolean closes = group != 0 && (i + 1 == self->n_events || self->groups[i + 1] != group);

      g_string_append_printf (text, "%s%s%s%s", i > 0 ? "," : "", opens ? "{" : "",
                              self->events[i]->name, closes ? "}" : "");
    }
  return g_string_free (text, FALSE);
}

static gboolean
is_spelt (const char *name, const char *base, const char *suffix)
{
  size_t length;

  /* Letters that differ only in case differ only in this bit. */
  if (((name[0] ^ base[0]) & ~0x20) != 0)
    return FALSE;
  length = strlen (base);
  return g_ascii_strncasecmp (name, base, length) == 0 &&
         g_ascii_strcasecmp (name + length, suffix) == 0;
}

static int
find_name_or_alias (const PerfEventList *self, const char *base, const char *suffix)
{
  for (guint i = 0; i < self->n_events; i++)
    if (is_spelt (self->events[i]->name, base, suffix))
      return (int) i;

  for (guint i = 0; i < self->n_events; i++)
    for (char **alias = self->events[i]->aliases; *alias != NULL; alias++)
      if (is_spelt (*alias, base, suffix))
        return (int) i;
  return -1;
}

/* Out of line, so that finding an exact name pays for none of this. */
G_GNUC_NO_INLINE static int
find_other_spelling (const PerfEventList *self, const char *spelling)
{
  char buffer[256];
  const char *base = buffer;
  g_autofree char *allocated = NULL;
  const PerfCatalogueEntry *entry;
  PerfEncoding encoding;
  PerfModes modes;
  size_t length = 0;
  int index = find_name_or_alias (self, spelling, "");

  if (index >= 0)
    return index;

  for (; *spelling != '\0' && length < sizeof buffer - 1; spelling++)
    if (!g_ascii_isspace (*spelling))
      buffer[length++] = *spelling;
  buffer[length] = '\0';
  if (*spelling != '\0')
    return -1;
  modes = perf_modifier_to_modes (perf_spelling_take_modifier (buffer));

  if (perf_spelling_is_breakpoint (buffer))
    base = allocated = perf_spelling_parse_breakpoint (buffer, &encoding, NULL);
  else if (strchr (buffer, '/') != NULL)
    base = allocated = perf_spelling_normalise_terms (buffer, NULL);
  else if (perf_spelling_parse_cache (buffer, &encoding.config) &&
           (entry = perf_catalogue_find (buffer)) != NULL)
    base = entry->name;
  else if (perf_spelling_parse_raw (buffer, &encoding.config))
    g_snprintf (buffer, sizeof buffer, "r%" G_GINT64_MODIFIER "x", encoding.config);

  if (base == NULL)
    return -1;
  return find_name_or_alias (self, base, perf_spelling_get_suffix (base, modes));
}

int
perf_event_list_find (const PerfEventList *self, const char *spelling)
{
  int index;

  if (G_UNLIKELY (spelling[0] == '\0'))
    return -1;
  index = find_name (self, spelling, self->guesses[hash_start (spelling)]);
  return G_LIKELY (index >= 0) ? index : find_other_spelling (self, spelling);
}
