/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "query/perf-shadow-private.h"

typedef struct
{
  PerfQuery *ancestor; /* NULL when unused; its child holds it */
  guint64 events;
  PerfHolder *holder; /* (nullable) acquired */
  PerfMark mark;
} Shadow;

guint64
perf_shadow_find_gap (const PerfEventSet *parent, const PerfEventSet *child)
{
  guint64 gap = 0;

  PERF_FOR_EACH_BIT (i, parent->all & ~parent->machine_wide)
    if (perf_event_set_find (child, parent->list->events[i]->name) < 0)
      gap |= PERF_BIT (i);
  return gap;
}

static void
clear_shadow (gpointer data)
{
  g_free (((Shadow *) data)->mark.slots);
}

/* Unused shadows stay in the array, after the others, for the sake of their marks. */
static Shadow *
get_shadow (GArray *shadows, guint index)
{
  Shadow *shadow = index < shadows->len ? &g_array_index (shadows, Shadow, index) : NULL;

  return shadow != NULL && shadow->ancestor != NULL ? shadow : NULL;
}

/* A retired list is not opened for a shadow: a long-lived parent would keep all
 * its children opening and closing events that the operator has taken away. */
static PerfHolder *
acquire_holder (PerfPool *pool, PerfEventSet *set)
{
  PerfHolder *holder =
      set->retired ? perf_pool_find (pool, set->serial) : perf_pool_obtain (pool, set);

  if (holder == NULL || (set->retired && holder->n_users == 0))
    return NULL;
  perf_holder_acquire (holder);
  return holder;
}

void
perf_shadows_cast (GArray **shadows, PerfQuery *query, PerfPool *pool)
{
  guint n = 0;

  if (*shadows == NULL)
    {
      *shadows = g_array_new (FALSE, TRUE, sizeof (Shadow));
      g_array_set_clear_func (*shadows, clear_shadow);
    }

  for (PerfQuery *child = query; child->mixed && !child->parent->complete; child = child->parent)
    {
      Shadow *shadow;

      if (child->gap == 0)
        continue;
      g_array_set_size (*shadows, MAX ((*shadows)->len, n + 1));
      shadow = &g_array_index (*shadows, Shadow, n++);
      shadow->ancestor = child->parent;
      shadow->events = child->gap;
      shadow->holder = acquire_holder (pool, child->parent->result.set);
    }
}

void
perf_shadows_lift (GArray *shadows)
{
  Shadow *shadow;

  for (guint i = 0; (shadow = get_shadow (shadows, i)) != NULL; i++)
    {
      g_clear_pointer (&shadow->holder, perf_holder_release);
      shadow->ancestor = NULL;
    }
}

void
perf_shadows_open (GArray *shadows)
{
  Shadow *shadow;

  for (guint i = 0; (shadow = get_shadow (shadows, i)) != NULL; i++)
    if (shadow->holder != NULL && perf_holder_needs_open (shadow->holder))
      perf_holder_open (shadow->holder);
}

void
perf_shadows_start (GArray *shadows)
{
  Shadow *shadow;

  for (guint i = 0; (shadow = get_shadow (shadows, i)) != NULL; i++)
    if (shadow->holder != NULL)
      perf_meter_start (shadow->holder->meter, &shadow->mark);
}

void
perf_shadows_stop (GArray *shadows)
{
  Shadow *shadow;

  /* All are read before any is charged, since charging may allocate. */
  for (guint i = 0; (shadow = get_shadow (shadows, i)) != NULL; i++)
    if (shadow->holder != NULL)
      perf_meter_stop (shadow->holder->meter, &shadow->mark);

  for (guint i = 0; (shadow = get_shadow (shadows, i)) != NULL; i++)
    {
      PerfQuery *ancestor = shadow->ancestor;

      perf_lock (&ancestor->lock);
      if (perf_query_is_open (ancestor))
        {
          PerfTally *children = perf_result_get_children_tally (&ancestor->result);
          guint64 time = children->time;

          if (shadow->holder != NULL)
            perf_meter_charge (shadow->holder->meter, &shadow->mark, shadow->events, children);
          else
            children->marks.lack |= shadow->events;
          /* The child brings its own time. */
          children->time = time;
        }
      perf_unlock (&ancestor->lock);
    }
}
