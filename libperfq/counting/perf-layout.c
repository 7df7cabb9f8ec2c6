/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-layout-private.h"

#include "events/perf-metric-private.h"

/* For a PMU that cannot be tried now, because the thread is on the other kind
 * of core. Every one has this many counters beside the NMI watchdog's. */
#define UNTRIED_GROUP_SIZE 3

/* What decides which events may share a group. */
typedef struct
{
  guint32 pmu;
  guint braces;
  guint topdown; /* 0, or 1 more than the modes, which Intel's shares take from their leader */
} Key;

typedef struct
{
  const PerfEvent *event;
  PerfEncoding encoding;
  PerfOutcome outcome;
} Source;

/* A group while it is being filled. */
typedef struct
{
  PerfGroup group;
  Key key;
  gboolean has_run;
  Source sources[PERF_MAX_EVENTS]; /* of its members */
} Draft;

typedef struct
{
  const PerfEventList *list;
  const PerfOutcome *assumed;
  PerfOutcome *outcomes;
  GPtrArray *drafts; /* Draft */
  GArray *parts;     /* PerfPart, with the index of a draft for its group */
} Layout;

/* The kernel's own events need no counter, so they always run, and together. */
static guint32
get_pmu (const PerfEvent *event, const PerfEncoding *encoding)
{
  if (event->kind == PERF_EVENT_KIND_HARDWARE || event->kind == PERF_EVENT_KIND_PMU)
    return encoding->pmu;
  return PERF_TYPE_SOFTWARE;
}

static Key
make_key (const Layout *layout, guint index, guint32 pmu)
{
  const PerfEvent *event = layout->list->events[index];

  if (event->topdown)
    return (Key){ pmu, 0, 1 + event->modes };
  return (Key){ pmu, pmu != PERF_TYPE_SOFTWARE ? layout->list->groups[index] : 0 };
}

/* The newest draft with this key, or -1. */
static int
find_draft (const Layout *layout, Key key)
{
  for (int i = (int) layout->drafts->len - 1; i >= 0; i--)
    if (memcmp (&((Draft *) layout->drafts->pdata[i])->key, &key, sizeof key) == 0)
      return i;
  return -1;
}

/* The member that counts @encoding, or -1. Top-down formulas have terms in common. */
static int
add_member (Draft *draft,
            const PerfEvent *event,
            const PerfEncoding *encoding,
            PerfOutcome *outcome)
{
  guint n = draft->group.n_members;

  for (guint i = 0; i < n && event->topdown; i++)
    if (draft->sources[i].encoding.config == encoding->config)
      {
        *outcome = draft->sources[i].outcome;
        return (int) i;
      }
  if (n == PERF_MAX_EVENTS || !perf_group_add (&draft->group, event, encoding, FALSE, outcome))
    return -1;
  draft->sources[n] = (Source){ event, *encoding, *outcome };
  return (int) n;
}

static gboolean
add_slots_leader (Draft *draft, const PerfEvent *event, PerfEncoding slots, PerfOutcome *outcome)
{
  slots.config = PERF_CONFIG_SLOTS;
  slots.never_zero = TRUE;
  return add_member (draft, event, &slots, outcome) >= 0;
}

/* Whether a group would get a turn. It may have failed to run only because another list or a
 * profiler has the PMU just now. A pinned copy goes before those, and reads as empty if it does
 * not fit beside what is pinned already. */
static gboolean
fits_in_its_turn (const Draft *draft)
{
  guint64 reading[PERF_READING_VALUES + PERF_MAX_EVENTS];
  PerfGroup trial = { .pinned = TRUE };
  gboolean fits;

  for (guint i = 0; i < draft->group.n_members; i++)
    {
      Source source = draft->sources[i];

      perf_group_add (&trial, source.event, &source.encoding, FALSE, &source.outcome);
    }
  /* A shortage of descriptors proves nothing. If the group is too large, a review finds that. */
  fits = trial.n_members < draft->group.n_members ||
         (perf_group_enable (&trial) && perf_group_read_into (&trial, reading));
  perf_group_close (&trial, FALSE);
  return fits;
}

/* What is wrong with the members from @first on. The kernel accepts groups under a disabled leader
 * that it can never run, and a hypervisor events that it never counts. */
static PerfCauseId
try_members (Draft *draft, guint first)
{
  guint64 dead = 0;

  for (guint i = first; i < draft->group.n_members; i++)
    dead |= draft->sources[i].encoding.never_zero ? PERF_BIT (i) : 0;
  if (perf_group_try (&draft->group, &dead))
    {
      draft->has_run = TRUE;
      return dead != 0 ? PERF_CAUSE_ALWAYS_ZERO : PERF_CAUSE_NONE;
    }

  /* One event cannot be split, and may have its turn later. */
  if (first == 0)
    return PERF_CAUSE_NONE;
  if (draft->group.hybrid && !draft->has_run && draft->key.braces == 0 && !draft->key.topdown &&
      draft->group.n_members > UNTRIED_GROUP_SIZE)
    return PERF_CAUSE_GROUP_TOO_LARGE;
  return fits_in_its_turn (draft) ? PERF_CAUSE_NONE : PERF_CAUSE_GROUP_TOO_LARGE;
}

/* Adds all that the event has on the draft's PMU. After a failure the caller takes it back. */
static gboolean
add_event (Layout *layout, guint draft_index, guint index, PerfOutcome *outcome)
{
  const PerfEvent *event = layout->list->events[index];
  Draft *draft = layout->drafts->pdata[draft_index];
  guint first = draft->group.n_members;
  gboolean has_times = TRUE;
  PerfCauseId fault = PERF_CAUSE_NONE;

  for (const PerfEncoding *encoding = event->encodings;
       encoding < event->encodings + event->n_encodings; encoding++)
    {
      PerfPart part = { index, draft_index, .weight = encoding->weight, .has_times = has_times };
      int member;

      if (get_pmu (event, encoding) != draft->key.pmu)
        continue;
      *outcome = layout->assumed[index];
      if (encoding->needs_slots && !add_slots_leader (draft, event, *encoding, outcome))
        return FALSE;
      *outcome = layout->assumed[index];
      if ((member = add_member (draft, event, encoding, outcome)) < 0)
        return FALSE;
      part.member = member;
      g_array_append_val (layout->parts, part);
      has_times = FALSE;
    }

  if (event->kind == PERF_EVENT_KIND_HARDWARE && draft->group.n_members > first)
    fault = try_members (draft, first);
  if (fault != PERF_CAUSE_NONE)
    *outcome = (PerfOutcome){ .cause = perf_cause_get (fault) };
  return fault == PERF_CAUSE_NONE;
}

/* Adds all of @events, or none. @refusal: (out): why not. */
static gboolean
join_draft (Layout *layout, guint draft_index, guint64 events, PerfOutcome *refusal)
{
  Draft *draft = layout->drafts->pdata[draft_index];
  guint n_members = draft->group.n_members;
  guint n_parts = layout->parts->len;
  PerfOutcome outcomes[PERF_MAX_EVENTS];

  PERF_FOR_EACH_BIT (i, events)
    if (!add_event (layout, draft_index, i, &outcomes[i]))
      {
        while (draft->group.n_members > n_members)
          perf_group_remove_last (&draft->group);
        g_array_set_size (layout->parts, n_parts);
        *refusal = outcomes[i];
        return FALSE;
      }

  PERF_FOR_EACH_BIT (i, events)
    if (!layout->outcomes[i].counts)
      layout->outcomes[i] = outcomes[i];
  draft->group.events |= events;
  return TRUE;
}

static void
free_draft (gpointer data)
{
  perf_group_close (&((Draft *) data)->group, FALSE);
  g_free (data);
}

static gboolean
start_draft (Layout *layout, Key key, guint64 events, PerfOutcome *refusal)
{
  Draft *draft = g_new0 (Draft, 1);

  draft->key = key;
  g_ptr_array_add (layout->drafts, draft);
  if (join_draft (layout, layout->drafts->len - 1, events, refusal))
    return TRUE;
  g_ptr_array_set_size (layout->drafts, (int) layout->drafts->len - 1);
  return FALSE;
}

static gboolean
place_together (Layout *layout, Key key, guint64 events, PerfOutcome *refusal)
{
  int found = find_draft (layout, key);

  return (found >= 0 && join_draft (layout, found, events, refusal)) ||
         start_draft (layout, key, events, refusal);
}

/* Why an event cannot be in its braces: for a reason of its own, or for lack of room. */
static PerfOutcome
explain_leftover (const Layout *layout, guint index, guint32 pmu)
{
  const PerfEvent *event = layout->list->events[index];
  PerfOutcome outcome = layout->assumed[index];
  PerfGroup alone = { 0 };

  for (guint i = 0; i < event->n_encodings; i++)
    if (event->encodings[i].pmu == pmu &&
        perf_group_add (&alone, event, &event->encodings[i], FALSE, &outcome))
      outcome = (PerfOutcome){ .cause = perf_cause_get (PERF_CAUSE_GROUP_TOO_LARGE) };
  perf_group_close (&alone, FALSE);
  return outcome;
}

static void
place_event (Layout *layout, guint index, guint32 pmu)
{
  Key key = make_key (layout, index, pmu);
  int found = find_draft (layout, key);
  PerfOutcome refusal;

  /* Braces that have fitted before are crowded by a rival that may leave, so they are split. */
  if (key.braces == 0 || found < 0 || layout->assumed[index].has_fitted)
    {
      if (place_together (layout, key, PERF_BIT (index), &refusal))
        return;
    }
  else if (join_draft (layout, found, PERF_BIT (index), &refusal))
    return;
  else if (refusal.cause.id != PERF_CAUSE_ALWAYS_ZERO)
    refusal = explain_leftover (layout, index, pmu);

  /* If one kind of core lacks the event, the others' count is scaled over its time. */
  if (!layout->outcomes[index].counts)
    layout->outcomes[index] = refusal;
}

/* The events of @mask that are the metric's inputs, if all of them are there. */
static guint64
find_inputs (const Layout *layout, const char *metric, PerfModes modes, guint64 mask)
{
  const char *const *names = perf_metric_get_inputs (metric, modes);
  guint64 inputs = 0;

  PERF_FOR_EACH_BIT (i, mask)
    if (g_strv_contains (names, layout->list->events[i]->name))
      inputs |= PERF_BIT (i);
  if ((guint) __builtin_popcountll (inputs) != g_strv_length ((char **) names))
    return 0;
  return inputs != 0 && perf_metric_holds_here (metric) ? inputs : 0;
}

/* A short query sees one turn, so it has a metric only if the inputs share a group. Returns the
 * events of @left that this has placed. */
static guint64
place_inputs (Layout *layout, guint32 pmu, guint64 inputs, guint64 left)
{
  PerfOutcome refusal;

  if ((inputs & ~left) == 0)
    return place_together (layout, (Key){ pmu }, inputs, &refusal) ? inputs : 0;

  for (guint i = 0; i < layout->drafts->len && (inputs & left) != 0; i++)
    {
      const Draft *draft = layout->drafts->pdata[i];

      if (draft->key.pmu == pmu && (draft->group.events & inputs) != 0 &&
          join_draft (layout, i, inputs & left, &refusal))
        return inputs & left;
    }
  return 0;
}

static void
place_on_pmu (Layout *layout, guint32 pmu, guint64 mask)
{
  guint64 topdown = 0, loose = 0, left;

  PERF_FOR_EACH_BIT (i, mask)
    {
      const PerfEvent *event = layout->list->events[i];

      topdown |= event->topdown ? PERF_BIT (i) : 0;
      if (event->kind == PERF_EVENT_KIND_HARDWARE && !event->topdown &&
          layout->list->groups[i] == 0)
        loose |= PERF_BIT (i);
    }

  /* The first group is read outermost, so the others do not count its system call. */
  PERF_FOR_EACH_BIT (i, topdown)
    place_event (layout, i, pmu);
  left = mask & ~topdown;

  for (const char *const *metric = perfq_list_metrics (); *metric != NULL && loose != 0; metric++)
    for (PerfModes modes = PERF_MODES_ANY; modes <= PERF_MODES_KERNEL; modes++)
      {
        guint64 inputs = find_inputs (layout, *metric, modes, loose);

        if (inputs != 0)
          left &= ~place_inputs (layout, pmu, inputs, left);
      }
  PERF_FOR_EACH_BIT (i, left)
    place_event (layout, i, pmu);
}

static guint64
select_on_pmu (const PerfEventList *list, guint64 mask, guint32 pmu)
{
  guint64 selected = 0;

  PERF_FOR_EACH_BIT (i, mask)
    for (guint j = 0; j < list->events[i]->n_encodings; j++)
      if (get_pmu (list->events[i], &list->events[i]->encodings[j]) == pmu)
        selected |= PERF_BIT (i);
  return selected;
}

static int
compare_parts (gconstpointer a, gconstpointer b)
{
  return (int) ((const PerfPart *) a)->event - (int) ((const PerfPart *) b)->event;
}

void
perf_layout_open (const PerfEventList *list,
                  guint64 mask,
                  PerfOutcome *outcomes,
                  GArray *groups,
                  GArray *parts)
{
  g_autofree PerfOutcome *assumed = g_memdup2 (outcomes, list->n_events * sizeof *outcomes);
  g_autoptr (GPtrArray) drafts = g_ptr_array_new_with_free_func (free_draft);
  g_autoptr (GHashTable) pmus = g_hash_table_new (NULL, NULL);
  Layout layout = { list, assumed, outcomes, drafts, parts };
  guint first_part = parts->len;

  PERF_FOR_EACH_BIT (i, mask)
    for (guint j = 0; j < list->events[i]->n_encodings; j++)
      {
        guint32 pmu = get_pmu (list->events[i], &list->events[i]->encodings[j]);

        if (g_hash_table_add (pmus, GUINT_TO_POINTER (pmu)))
          place_on_pmu (&layout, pmu, select_on_pmu (list, mask, pmu));
      }

  for (guint i = first_part; i < parts->len; i++)
    g_array_index (parts, PerfPart, i).group += groups->len;
  g_array_sort (parts, compare_parts);
  for (guint i = 0; i < drafts->len; i++)
    {
      Draft *draft = drafts->pdata[i];

      g_array_append_val (groups, draft->group);
      draft->group = (PerfGroup){ 0 };
    }
}
