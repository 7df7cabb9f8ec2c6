/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-roster-private.h"

#include <signal.h>
#include <unistd.h>

#define LEFT (-1)
#define UNLISTED ((guint64) G_MAXUINT32)

static guint
count_slots (PerfArea *area)
{
  return MIN (area->n_slots, PERF_MAX_PROCESSES);
}

static gboolean
is_living (const PerfSlot *slot)
{
  return slot->ready && perf_robust_is_held (&slot->lock) && slot->pid != LEFT;
}

static PerfSlot *
take_free_slot (PerfArea *area)
{
  PerfSlot *slots = perf_area_get_annex (area)->slots;

  for (guint i = 0, n = count_slots (area); i < n; i++)
    if (slots[i].ready && !perf_robust_is_held (&slots[i].lock) &&
        perf_robust_try (&slots[i].lock, NULL))
      return &slots[i];
  return NULL;
}

static PerfSlot *
take_new_slot (PerfArea *area)
{
  PerfSlot *slots = perf_area_get_annex (area)->slots;
  guint index = area->n_slots;

  /* Others read every slot below the count, so it has its memory first. */
  do
    if (index >= PERF_MAX_PROCESSES || !perf_memory_populate (&slots[index], sizeof (PerfSlot)))
      return NULL;
  while (!atomic_compare_exchange_weak (&area->n_slots, &index, index + 1));

  perf_robust_init (&slots[index].lock);
  return perf_robust_try (&slots[index].lock, NULL) ? &slots[index] : NULL;
}

PerfSlot *
perf_roster_join (PerfArea *area, int pid)
{
  PerfSlot *slot = take_free_slot (area);

  if (slot == NULL && (slot = take_new_slot (area)) == NULL)
    return NULL;
  slot->n_joins++;
  slot->pid = pid;
  slot->ready = TRUE;
  return slot;
}

gboolean
perf_roster_leave (PerfSlot *slot)
{
  /* If the main thread has ended before the process, the slot may be another's by now. */
  if ((*perf_robust_get_word (&slot->lock) & FUTEX_TID_MASK) != (guint) getpid ())
    return FALSE;
  slot->pid = LEFT;
  return gettid () == getpid () && pthread_mutex_unlock (&slot->lock) == 0;
}

guint
perf_roster_list (PerfArea *area, guint32 *pids)
{
  const PerfSlot *slots = perf_area_get_annex (area)->slots;
  guint n_living = 0;

  for (guint i = 0, n = count_slots (area); i < n; i++)
    {
      int pid = slots[i].pid;

      if (pid < 0 || !is_living (&slots[i]))
        continue;
      if (pids != NULL)
        pids[n_living] = pid;
      n_living++;
    }
  return n_living;
}

PerfProcess
perf_roster_identify (PerfArea *area, const PerfSlot *slot, int pid)
{
  if (slot == NULL)
    return UNLISTED << 32 | (guint32) pid;
  return (guint64) (slot - perf_area_get_annex (area)->slots + 1) << 32 | slot->n_joins;
}

int
perf_roster_find_pid (PerfArea *area, PerfProcess process)
{
  const PerfSlot *slots = perf_area_get_annex (area)->slots;
  guint index = (guint) (process >> 32) - 1;
  int pid = (int) (process & G_MAXINT);

  if (process >> 32 == UNLISTED)
    return pid == 0 || kill (pid, 0) == 0 || errno != ESRCH ? pid : -1;
  if (index < count_slots (area) && is_living (&slots[index]) &&
      slots[index].n_joins == (guint32) process)
    return slots[index].pid;
  return -1;
}

gboolean
perf_roster_claim (PerfArea *area, PerfSlot *slot)
{
  PerfSlot *slots = perf_area_get_annex (area)->slots;
  guint64 claim = area->claim;
  guint index = (guint) (claim >> 32) - 1;

  if (index < count_slots (area) && &slots[index] != slot && is_living (&slots[index]) &&
      slots[index].pid == (int) (guint32) claim)
    return FALSE;

  /* Without a claim two threads may start, and the one that does not get the lock ends. */
  if (slot == NULL)
    return TRUE;
  return atomic_compare_exchange_strong (&area->claim, &claim,
                                         (guint64) (slot - slots + 1) << 32 | (guint32) slot->pid);
}
