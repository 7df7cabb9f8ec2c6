/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-holder-private.h"

#include "base/perf-lock-private.h"
#include <link.h>
#include <unistd.h>

/**
 * PerfDescriptorsHolder:
 *
 * One thread's open descriptors for one event list.
 *
 * Each thread makes its holder at its first query and reuses it. The
 * descriptors are closed when the thread exits, the list changes or counting is
 * switched off, whoever still has a reference. An application meets a holder
 * only through [method@EventsCounters.prepare_thread].
 */
struct _PerfDescriptorsHolder
{
  GObject parent_instance;

  PerfHolder *holder; /* (nullable) guarded by the global lock */
  int thread_id;      /* once the holder is gone */
  guint generation;   /* the process that made it */
};

/* Reopening costs about 100 µs, so a source that keeps failing takes 1% of a thread. */
#define MEND_INTERVAL_NS 10000000

PerfHolder *
perf_holder_new (PerfEventSet *set)
{
  PerfHolder *self = g_new0 (PerfHolder, 1);

  self->link.data = self;
  self->thread_id = gettid ();
  self->set = perf_event_set_ref (set);
  self->serial = set->serial;
  return self;
}

void
perf_holder_free (PerfHolder *self)
{
  PerfDescriptorsHolder *object = self->object;

  g_assert (self->n_users == 0 && !(self->state & PERF_HOLDER_BUSY));
  g_assert (self->meter == NULL);
  if (object != NULL)
    {
      perf_global_lock ();
      object->holder = NULL;
      object->thread_id = self->thread_id;
      perf_global_unlock ();
      /* A child leaves one that it inherited, since freeing it takes GObject's locks. */
      if (object->generation == perf_fork_generation)
        g_object_unref (object);
    }
  perf_event_set_unref (self->set);
  g_free (self->mark.slots);
  g_free (self);
}

void
perf_holder_close (PerfHolder *self)
{
  PerfMeter *meter;

  perf_fork_block ();
  perf_global_lock ();
  meter = g_steal_pointer (&self->meter);
  perf_global_unlock ();
  if (meter != NULL)
    perf_meter_close (meter, FALSE);
  perf_fork_unblock ();
}

/* The first call of a function on a page that is not yet mapped is a page
 * fault, which would be charged to the query that made the call. */
__attribute__ ((no_sanitize ("address", "thread"))) static void
touch_own_code (void)
{
  /* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name */
  extern const char __ehdr_start[] __attribute__ ((visibility ("hidden")));
  static atomic_uint touched_in;
  const ElfW (Ehdr) *header = (const void *) __ehdr_start;
  const ElfW (Phdr) *segments = (const void *) (__ehdr_start + header->e_phoff);
  gsize page_size = getpagesize ();
  gsize base = 0;

  if (atomic_exchange (&touched_in, perf_fork_generation) == perf_fork_generation)
    return;

  /* There can be holes between segments. The first of them holds the header. */
  for (const ElfW (Phdr) *segment = segments; segment < segments + header->e_phnum; segment++)
    {
      if (segment->p_type == PT_LOAD && segment->p_offset == 0)
        base = segment->p_vaddr;
      if (segment->p_type != PT_LOAD || (segment->p_flags & (PF_R | PF_W)) != PF_R)
        continue;
      for (gsize at = segment->p_vaddr & -page_size; at < segment->p_vaddr + segment->p_memsz;
           at += page_size)
        (void) ((const volatile char *) __ehdr_start)[at - base];
    }
}

void
perf_holder_open (PerfHolder *self)
{
  PerfMeter *meter;

  g_assert (self->n_users > 0 && (self->state & PERF_HOLDER_BUSY));
  if (self->meter != NULL)
    {
      self->mend_after = perf_now () + MEND_INTERVAL_NS;
      perf_holder_close (self);
    }

  perf_fork_block ();
  meter = perf_meter_open (self->set);
  perf_global_lock ();
  self->meter = meter;
  perf_global_unlock ();
  perf_fork_unblock ();
  self->thread_id = gettid ();

  /* A dry run takes the faults of first use. */
  touch_own_code ();
  perf_meter_start (meter, &self->mark);
  perf_meter_stop (meter, &self->mark);
}

void
perf_holder_rest (PerfHolder *self)
{
  /* A host that has prepared the thread wants no query to wait for its counters. */
  if (self->n_users > 0 || self->object != NULL)
    return;
  perf_holder_acquire (self);
  if (self->meter != NULL && perf_rest_is_due (&self->rest, self->set, self->meter))
    perf_holder_close (self);
  perf_holder_release (self);
}

gboolean
perf_holder_is_due (PerfHolder *self)
{
  return perf_now () >= (self->meter->broken ? self->mend_after : self->meter->retry_at);
}

void
perf_holder_acquire_retired (PerfHolder *self)
{
  /* The lock waits for the retiring thread to have taken the meter. */
  perf_global_lock ();
  g_assert (self->state == PERF_HOLDER_RETIRED && self->n_users == 1);
  g_assert (self->meter == NULL);
  self->state = PERF_HOLDER_BUSY | PERF_HOLDER_RETIRED;
  perf_global_unlock ();
}

void
perf_holder_release_retired (PerfHolder *self)
{
  g_assert (self->state == (PERF_HOLDER_BUSY | PERF_HOLDER_RETIRED) && self->n_users == 0);
  perf_holder_close (self);
  self->state = PERF_HOLDER_RETIRED;
}

G_DEFINE_FINAL_TYPE (PerfDescriptorsHolder, perf_descriptors_holder, G_TYPE_OBJECT)

static void
perf_descriptors_holder_class_init (PerfDescriptorsHolderClass *klass)
{
}

static void
perf_descriptors_holder_init (PerfDescriptorsHolder *self)
{
  self->generation = perf_fork_generation;
}

PerfDescriptorsHolder *
perf_holder_dup_object (PerfHolder *self)
{
  if (self->object == NULL)
    {
      self->object = g_object_new (PERF_TYPE_DESCRIPTORS_HOLDER, NULL);
      self->object->holder = self;
    }
  return g_object_ref (self->object);
}

/**
 * perf_descriptors_holder_get_thread_id:
 * @self: a holder
 *
 * Returns: the kernel's id of the thread that the holder counts
 */
int
perf_descriptors_holder_get_thread_id (PerfDescriptorsHolder *self)
{
  int id;

  g_return_val_if_fail (PERF_IS_DESCRIPTORS_HOLDER (self), 0);

  perf_global_lock ();
  id = self->holder != NULL ? self->holder->thread_id : self->thread_id;
  perf_global_unlock ();
  return id;
}

/**
 * perf_descriptors_holder_get_n_descriptors:
 * @self: a holder
 *
 * Any thread may ask. Some events need no descriptor of their own.
 *
 * Returns: how many descriptors are open now
 */
guint
perf_descriptors_holder_get_n_descriptors (PerfDescriptorsHolder *self)
{
  guint n = 0;

  g_return_val_if_fail (PERF_IS_DESCRIPTORS_HOLDER (self), 0);

  perf_global_lock ();
  if (self->holder != NULL && self->holder->meter != NULL)
    n = self->holder->meter->n_descriptors;
  perf_global_unlock ();
  return n;
}
