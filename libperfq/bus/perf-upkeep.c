/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-upkeep-private.h"

#include "base/perf-family-private.h"
#include "base/perf-report-private.h"
#include "bus/perf-roster-private.h"
#include "bus/perf-run-private.h"
#include "counting/perf-outcome-private.h"
#include <errno.h>
#include <unistd.h>

#define SHORTAGE_RETRY_US G_TIME_SPAN_SECOND

/* No lock's word is this. */
#define RELAY_UNSEEN G_MAXUINT

void
perf_upkeep_set_failure (PerfClient *self, GError *error)
{
  g_clear_error (&self->failure);
  self->failure = error;
}

static void
note_shortage (PerfClient *self, const char *what)
{
  char buffer[128];
  GError *error = g_error_new (G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED, "Cannot %s: %s", what,
                               strerror_r (errno, buffer, sizeof buffer));

  if (self->failure == NULL)
    perf_report_queue (g_strdup_printf (
        "%s. Results reach perfqd once a later query finds that it can.", error->message));
  perf_upkeep_set_failure (self, error);
  self->retry_at = g_get_monotonic_time () + SHORTAGE_RETRY_US;
}

static PerfArea *
obtain_area (PerfClient *self)
{
  PerfArea *area;

  if (!perf_family_found ())
    return NULL;
  area = perf_run_join_area (self->vacated);
  self->is_guest = area != NULL;
  return area != NULL ? area : perf_area_new (self->vacated, self->identity.name, &self->file);
}

void
perf_upkeep_map_area (PerfClient *self)
{
  PerfArea *area = obtain_area (self);

  if (area == NULL)
    {
      note_shortage (self, "map the memory for results");
      return;
    }

  self->area = area;
  self->vacated = NULL;
  self->queue.pid = perf_area_shares_pids (area) ? getpid () : 0;
  if (self->is_guest)
    {
      self->mode = PERF_CLIENT_PREPARED;
      self->founder = 0;
      /* The run's report names the missing events once, and standard error is the command's. */
      perf_outcomes_keep_quiet ();
      perf_follower_join_area (&self->follower, area);
    }
  else
    {
      self->founder = perf_fork_generation;
      perf_follower_set_area (&self->follower, area);
    }

  /* A process with a relay is known by that. */
  if (self->mode == PERF_CLIENT_PREPARED && gettid () == getpid ())
    self->slot = perf_roster_join (area, self->queue.pid);
  self->queue.process = perf_roster_identify (area, self->slot, self->queue.pid);
  perf_queue_set_area (&self->queue, area);
  self->follower.settings->sink->epoch = ++self->n_areas;
  area->n_refused += atomic_exchange (&self->n_unplaced, 0);
  self->relay_seen = RELAY_UNSEEN;
  self->watched = area;
  self->lacks_area = FALSE;
}

void
perf_upkeep_leave_area (PerfClient *self)
{
  PerfArea *area = g_steal_pointer (&self->area);
  gboolean unmappable = TRUE;

  if (self->slot != NULL)
    unmappable = perf_roster_leave (g_steal_pointer (&self->slot));
  else
    perf_trails_release_all (area, self->queue.process);
  self->n_dropped_before += perf_ledger_get_n_dropped (area);
  if (perf_robust_is_held (&area->relay_lock))
    perf_bell_nudge (&self->bell, area);
  else if (perf_roster_list (area, NULL) == 0)
    self->n_dropped_before += perf_ledger_count_waiting (area);

  perf_descriptor_close (&self->file);
  /* At exit the queue keeps the area, for threads that are still writing. */
  if (!unmappable || self->queue.area != NULL)
    return;
  perf_area_vacate (area);
  self->vacated = area;
}

PerfRelayPhase
perf_upkeep_reap_relay (PerfClient *self)
{
  PerfRelayPhase phase = PERF_RELAY_ENDED;

  if (self->relay != NULL && (phase = perf_relay_await (self->relay, 0, 0)) >= PERF_RELAY_ENDED)
    g_clear_pointer (&self->relay, perf_relay_free);
  return phase;
}

gboolean
perf_upkeep_make_relay (PerfClient *self)
{
  self->relay =
      perf_relay_new (self->area, &self->bell, &self->follower, &self->identity, self->queue.pid);
  errno = ENOMEM;
  return self->relay != NULL;
}

static void
start_relay (PerfClient *self)
{
  PerfRelayPhase phase = perf_upkeep_reap_relay (self);

  self->retry_at = g_get_monotonic_time () + PERF_GLANCE_US;
  errno = ENOMEM;
  if (phase < PERF_RELAY_ENDED ||
      (phase == PERF_RELAY_ENDED && !perf_roster_claim (self->area, self->slot)))
    return;
  if (phase == PERF_RELAY_ENDED && perf_upkeep_make_relay (self) && perf_relay_start (self->relay))
    return;

  note_shortage (self, "start the thread that talks to perfqd");
  g_clear_pointer (&self->relay, perf_relay_free);
  self->area->claim = 0;
}

static void
see_to_relay (PerfClient *self, gboolean may_start)
{
  guint word = *perf_robust_get_word (&self->area->relay_lock);

  if ((word & FUTEX_TID_MASK) != 0 || self->mode == PERF_CLIENT_PREPARED)
    {
      self->relay_seen = word;
      self->retry_at = 0;
      perf_upkeep_set_failure (self, NULL);
    }
  else if (may_start)
    start_relay (self);
}

void
perf_upkeep_mend (PerfClient *self, gboolean is_due)
{
  if (self->mode == PERF_CLIENT_IDLE)
    return;
  if (self->area == NULL && is_due)
    perf_upkeep_map_area (self);
  if (self->area == NULL)
    return;
  perf_follower_catch_up (&self->follower);
  see_to_relay (self, is_due);
}

void
perf_upkeep_stop (PerfClient *self)
{
  self->mode = PERF_CLIENT_IDLE;
  self->lacks_area = self->awaits_run = self->is_guest = FALSE;
  if (self->watched != NULL)
    self->follower.settings->sink->epoch = 0;
  self->watched = NULL;
  self->retry_at = 0;
  self->n_dropped_before += atomic_exchange (&self->n_unplaced, 0);
  perf_follower_set_area (&self->follower, NULL);
}
