/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-layout-private.h"

/* For a PMU that cannot be tried now, as when the thread is on the other kind
 * of core. Every one has this many counters beside the NMI watchdog's. */
#define UNTRIED_GROUP_SIZE 3

/* What decides which events may join a group. */
typedef struct
{
  guint32 pmu;
  guint braces;
  gboolean can_try; /* its leader ran alone, so a group that does not run is too large */
} Key;

typedef struct
{
  const PerfEventList *list;
  GArray *groups;
  GArray *parts;
  GArray *keys; /* for the groups from @first on */
  guint first;
} Layout;

static Key
make_key (const PerfEvent *event, const PerfEncoding *encoding, guint braces)
{
  /* The kernel's own events need no counter, so they always run, and together. */
  if (event->kind == PERF_EVENT_KIND_HARDWARE || event->kind == PERF_EVENT_KIND_PMU)
    return (Key){ encoding->pmu, braces };
  return (Key){ PERF_TYPE_SOFTWARE, 0 };
}

/* The newest group with this key, as an index into keys, or -1. */
static int
find_group (const Layout *layout, Key key)
{
  for (int i = (int) layout->keys->len - 1; i >= 0; i--)
    {
      const Key *other = &g_array_index (layout->keys, Key, i);

      if (other->pmu == key.pmu && other->braces == key.braces)
        return i;
    }
  return -1;
}

static void
add_to_trial (PerfGroup *trial, const PerfEvent *event, guint32 pmu)
{
  PerfOutcome outcome = { 0 };

  for (guint i = 0; i < event->n_encodings; i++)
    if (event->encodings[i].pmu == pmu)
      perf_group_add (trial, event, &event->encodings[i], FALSE, &outcome);
}

/* Whether a group, with @event, would get a turn. It may have failed to run only because
 * another list or a profiler has the PMU just now. A pinned copy goes before those, and
 * reads as empty if it does not fit beside what is pinned already. */
static gboolean
fits_in_its_turn (const Layout *layout, guint index, const PerfEvent *event, guint32 pmu)
{
  guint64 reading[PERF_READING_VALUES + PERF_MAX_EVENTS];
  PerfGroup trial = { .pinned = TRUE };
  gboolean fits;

  for (guint i = 0; i < layout->parts->len; i++)
    {
      const PerfPart *part = &g_array_index (layout->parts, PerfPart, i);

      if (part->group == index)
        add_to_trial (&trial, layout->list->events[part->event], pmu);
    }
  add_to_trial (&trial, event, pmu);
  fits = trial.n_members == 0 ||
         (perf_group_enable (&trial) && perf_group_read_into (&trial, reading));
  perf_group_close (&trial, FALSE);
  return fits;
}

/* The kernel accepts groups under a disabled leader that it can never run. */
static gboolean
join_group (Layout *layout,
            guint found,
            const PerfEvent *event,
            const PerfEncoding *encoding,
            PerfOutcome *outcome)
{
  PerfGroup *group = &g_array_index (layout->groups, PerfGroup, layout->first + found);
  const Key *key = &g_array_index (layout->keys, Key, found);
  gboolean counter = event->kind == PERF_EVENT_KIND_HARDWARE;
  PerfOutcome joined = *outcome;
  gboolean fits;

  if (counter && !key->can_try && key->braces == 0 && group->n_members >= UNTRIED_GROUP_SIZE)
    return FALSE;
  if (!perf_group_add (group, event, encoding, FALSE, &joined))
    return FALSE;

  if (!counter)
    fits = TRUE;
  else if (key->can_try)
    fits = perf_group_try (group);
  else
    fits = key->braces == 0;
  if (!fits && key->braces != 0)
    fits = fits_in_its_turn (layout, layout->first + found, event, key->pmu);
  if (!fits)
    {
      perf_group_remove_last (group);
      return FALSE;
    }
  *outcome = joined;
  return TRUE;
}

/* The index of the group that took the encoding, or -1. */
static int
place_encoding (Layout *layout,
                const PerfEvent *event,
                const PerfEncoding *encoding,
                guint braces,
                PerfOutcome *outcome)
{
  Key key = make_key (event, encoding, braces);
  int found = find_group (layout, key);
  PerfGroup group = { 0 };

  if (found >= 0 && join_group (layout, found, event, encoding, outcome))
    return (int) layout->first + found;

  if (!perf_group_add (&group, event, encoding, FALSE, outcome))
    return -1;
  if (found >= 0 && key.braces != 0)
    {
      perf_group_close (&group, FALSE);
      *outcome = (PerfOutcome){ .cause = perf_cause_get (PERF_CAUSE_GROUP_TOO_LARGE) };
      return -1;
    }
  key.can_try = event->kind == PERF_EVENT_KIND_HARDWARE && perf_group_try (&group);
  g_array_append_val (layout->groups, group);
  g_array_append_val (layout->keys, key);
  return (int) layout->groups->len - 1;
}

void
perf_layout_open (const PerfEventList *list,
                  guint64 mask,
                  PerfOutcome *outcomes,
                  GArray *groups,
                  GArray *parts)
{
  g_autoptr (GArray) keys = g_array_new (FALSE, FALSE, sizeof (Key));
  Layout layout = { list, groups, parts, keys, groups->len };

  PERF_FOR_EACH_BIT (i, mask)
    {
      const PerfEvent *event = list->events[i];
      const PerfOutcome assumed = outcomes[i];

      for (guint j = 0; j < event->n_encodings; j++)
        {
          PerfOutcome outcome = assumed;
          int index =
              place_encoding (&layout, event, &event->encodings[j], list->groups[i], &outcome);
          PerfGroup *group;
          PerfPart part;

          /* If one kind of core lacks the event, the others' count is scaled over its time. */
          if (!outcomes[i].counts)
            outcomes[i] = outcome;
          if (index < 0)
            continue;
          group = &g_array_index (groups, PerfGroup, index);
          group->events |= PERF_BIT (i);
          part = (PerfPart){ i, index, group->n_members - 1 };
          g_array_append_val (parts, part);
        }
    }
}
