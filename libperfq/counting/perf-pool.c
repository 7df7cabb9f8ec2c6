/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-pool-private.h"

#include "base/perf-lock-private.h"
#include "counting/perf-machine-private.h"
#include "counting/perf-warmth-private.h"

/* The holders of every thread's pool. Guarded by the global lock. */
static GQueue registry = G_QUEUE_INIT;

static void
drop_holder (PerfHolder *holder)
{
  /* In this order, so that a child forked in between still finds what to close. */
  perf_holder_close (holder);
  perf_global_lock ();
  g_queue_unlink (&registry, &holder->link);
  perf_global_unlock ();
  perf_holder_free (holder);
}

static void
drop_retired (PerfPool *self)
{
  for (PerfHolder **place = &self->first; *place != NULL;)
    {
      PerfHolder *holder = *place;

      if (holder->state == PERF_HOLDER_RETIRED)
        {
          *place = holder->next;
          drop_holder (holder);
        }
      else
        place = &holder->next;
    }
}

PerfHolder *
perf_pool_obtain (PerfPool *self, PerfEventSet *set)
{
  PerfHolder *holder = perf_pool_find (self, set->serial);

  if (holder != NULL)
    return holder;

  drop_retired (self);
  holder = perf_holder_new (set);
  holder->next = self->first;
  self->first = holder;

  perf_global_lock ();
  if (set->retired)
    holder->state = PERF_HOLDER_RETIRED;
  g_queue_push_tail_link (&registry, &holder->link);
  perf_global_unlock ();
  return holder;
}

void
perf_pool_clear (PerfPool *self)
{
  while (self->first != NULL)
    {
      PerfHolder *holder = self->first;

      self->first = holder->next;
      drop_holder (holder);
    }
}

void
perf_pool_retire (PerfEventSet *set)
{
  g_autoptr (GPtrArray) meters = g_ptr_array_new ();

  perf_fork_block ();
  perf_global_lock ();
  set->retired = TRUE;
  for (GList *link = registry.head; link != NULL; link = link->next)
    {
      PerfHolder *holder = link->data;

      if (holder->set == set && atomic_fetch_or (&holder->state, PERF_HOLDER_RETIRED) == 0 &&
          holder->meter != NULL)
        g_ptr_array_add (meters, g_steal_pointer (&holder->meter));
    }
  perf_global_unlock ();

  for (guint i = 0; i < meters->len; i++)
    perf_meter_close (meters->pdata[i], FALSE);
  perf_warmth_release (set);
  perf_fork_unblock ();

  if (set->machine != NULL)
    perf_machine_retire (set);
}

/* A child's descriptors count its parent's threads. The forking thread opens
 * its own at its next query; the other threads' holders stay empty for good. */
static void
close_inherited (void)
{
  for (GList *link = registry.head; link != NULL; link = link->next)
    {
      PerfHolder *holder = link->data;

      if (holder->meter != NULL)
        perf_meter_close (g_steal_pointer (&holder->meter), TRUE);
      /* Every child would spend the parent's tickets alike. */
      holder->sampler = (PerfSampler){ 0 };
      holder->rest = (PerfRest){ 0 };
    }
}

__attribute__ ((constructor)) static void
watch_forks (void)
{
  perf_fork_add_child_func (close_inherited);
}
