/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Handing a connection down to a forked child. */

#include "base/perf-report-private.h"
#include "bus/perf-roster-private.h"
#include "bus/perf-upkeep-private.h"
#include "counting/perf-probe-private.h"
#include <unistd.h>

/* What the parent has applied and learnt, none of its children needs to. */
void
perf_client_prepare_fork (PerfClient *self)
{
  g_autoptr (PerfEventSet) set = NULL;

  perf_follower_lock (&self->follower);
  if (self->mode != PERF_CLIENT_IDLE && self->area == NULL)
    perf_upkeep_map_area (self);
  if (self->watched == NULL)
    return;

  perf_follower_catch_up (&self->follower);
  if ((set = perf_settings_dup_live_set (self->follower.settings)) != NULL && !set->tried)
    perf_probe_rehearse (set);
  perf_follower_leave_notes (&self->follower);
}

void
perf_client_resume_parent (PerfClient *self)
{
  perf_follower_unlock (&self->follower);
}

void
perf_client_adopt_child (PerfClient *self)
{
  g_clear_pointer (&self->relay, perf_relay_abandon);
  pthread_mutex_init (&self->connecting, NULL);
  self->slot = NULL;
  self->n_unplaced = 0;
  self->retry_at = self->bell.retry_at = 0;
  if (self->mode != PERF_CLIENT_IDLE)
    perf_report_bypass_glib ();

  if (self->watched != NULL)
    {
      /* A process whose parent it cannot see is in a pid namespace of its own. */
      self->queue.pid = self->queue.pid != 0 && getppid () != 0 ? getpid () : 0;
      self->slot = perf_roster_join (self->area, self->queue.pid);
      self->queue.process = perf_roster_identify (self->area, self->slot, self->queue.pid);
      perf_bell_nudge (&self->bell, self->area);
    }
  else if (self->area != NULL)
    perf_upkeep_leave_area (self);
  else if (self->mode == PERF_CLIENT_PREPARED)
    perf_upkeep_stop (self);
  perf_follower_unlock (&self->follower);
}
