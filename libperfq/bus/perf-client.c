/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-client-private.h"

#include "base/perf-family-private.h"
#include "base/perf-report-private.h"
#include "bus/perf-roster-private.h"
#include "bus/perf-run-private.h"
#include "counting/perf-outcome-private.h"
#include "counting/perf-probe-private.h"
#include "perf-error.h"
#include "query/perf-thread-private.h"
#include <errno.h>
#include <unistd.h>

#define MS G_TIME_SPAN_MILLISECOND

/* The longest that the last results may hold up a disconnection. */
#define LAST_RESULTS_US (1000 * MS)
/* Far more than a thread needs to start or to end, unless it is stuck in the host's log handler. */
#define THREAD_US (5000 * MS)
#define SHORTAGE_RETRY_US (1000 * MS)
/* How often to look again while somebody else is starting a relay, or may have died. */
#define GLANCE_US (20 * MS)
#define RUN_SYNC_MS 5000

/* No lock's word is this. */
#define RELAY_UNSEEN G_MAXUINT

#define STUCK_MESSAGE "The last connection's thread has not ended. A log handler is blocking it"

/* Takes @error. */
static void
set_failure (PerfClient *self, GError *error)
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
  set_failure (self, error);
  self->retry_at = g_get_monotonic_time () + SHORTAGE_RETRY_US;
}

/* The functions up to perf_client_new() need the follower's lock. */

static PerfArea *
obtain_area (PerfClient *self)
{
  PerfArea *area;

  if (!perf_family_found ())
    return NULL;
  area = perf_run_join_area (self->vacated);
  self->is_guest = area != NULL;
  return area != NULL ? area : perf_area_new (self->vacated, &self->file);
}

static void
map_area (PerfClient *self)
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
  perf_queue_set_area (&self->queue, area);
  area->n_refused += atomic_exchange (&self->n_unplaced, 0);
  self->relay_seen = RELAY_UNSEEN;
  self->watched = area;
  self->lacks_area = FALSE;
}

static void
leave_area (PerfClient *self)
{
  PerfArea *area = g_steal_pointer (&self->area);
  gboolean unmappable = self->slot == NULL || perf_roster_leave (g_steal_pointer (&self->slot));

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

/* Frees a relay that has ended, and returns the phase that it was in. */
static PerfRelayPhase
reap_relay (PerfClient *self)
{
  PerfRelayPhase phase = PERF_RELAY_ENDED;

  if (self->relay != NULL && (phase = perf_relay_await (self->relay, 0, 0)) >= PERF_RELAY_ENDED)
    g_clear_pointer (&self->relay, perf_relay_free);
  return phase;
}

static gboolean
make_relay (PerfClient *self)
{
  self->relay =
      perf_relay_new (self->area, &self->bell, &self->follower, &self->identity, self->queue.pid);
  errno = ENOMEM;
  return self->relay != NULL;
}

static void
start_relay (PerfClient *self)
{
  PerfRelayPhase phase = reap_relay (self);

  self->retry_at = g_get_monotonic_time () + GLANCE_US;
  errno = ENOMEM;
  if (phase < PERF_RELAY_ENDED ||
      (phase == PERF_RELAY_ENDED && !perf_roster_claim (self->area, self->slot)))
    return;
  if (phase == PERF_RELAY_ENDED && make_relay (self) && perf_relay_start (self->relay))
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
      set_failure (self, NULL);
    }
  else if (may_start)
    start_relay (self);
}

/* @is_due: whether to try what has failed before */
static void
mend_connection (PerfClient *self, gboolean is_due)
{
  if (self->mode == PERF_CLIENT_IDLE)
    return;
  if (self->area == NULL && is_due)
    map_area (self);
  if (self->area == NULL)
    return;
  perf_follower_catch_up (&self->follower);
  see_to_relay (self, is_due);
}

static void
stop_using_area (PerfClient *self)
{
  self->mode = PERF_CLIENT_IDLE;
  self->lacks_area = self->awaits_run = self->is_guest = FALSE;
  self->watched = NULL;
  self->retry_at = 0;
  self->n_dropped_before += atomic_exchange (&self->n_unplaced, 0);
  perf_follower_set_area (&self->follower, NULL);
}

PerfClient *
perf_client_new (PerfSettings *settings)
{
  PerfClient *self = g_aligned_alloc0 (1, sizeof (PerfClient), _Alignof(PerfClient));

  self->follower.settings = settings;
  self->lacks_area = self->awaits_run = perf_address_get_run_bus () != NULL;
  pthread_mutex_init (&self->follower.lock, NULL);
  pthread_mutex_init (&self->connecting, NULL);
  return self;
}

void
perf_client_free (PerfClient *self)
{
  g_clear_pointer (&self->vacated, perf_area_free);
  g_clear_error (&self->failure);
  pthread_mutex_destroy (&self->follower.lock);
  pthread_mutex_destroy (&self->connecting);
  g_aligned_free (self);
}

typedef struct
{
  gint64 deadline;
  guint n_connections;
  guint ticket;
  gboolean begun;
  guint answered;
} Sync;

/* Needs the follower's lock. TRUE when it is over, with or without an error. */
static gboolean
advance_sync (PerfClient *self, Sync *sync, GError **error)
{
  gboolean is_first = !sync->begun;
  PerfArea *area;

  if (!is_first && (self->mode == PERF_CLIENT_IDLE || sync->n_connections != self->n_connections))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED,
                   "The application has disconnected from perfqd");
      return TRUE;
    }

  mend_connection (self, is_first || g_get_monotonic_time () >= self->retry_at);
  if (self->failure != NULL && (self->mode == PERF_CLIENT_IDLE || self->relay == NULL))
    *error = g_error_copy (self->failure);
  else if (self->mode == PERF_CLIENT_IDLE)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_INITIALIZED,
                 "The application has not connected to perfqd");
  else if (self->is_guest && !perf_robust_is_held (&self->area->relay_lock))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED,
                 "The “perfqctl run” that started this process has ended");
  if (*error != NULL)
    return TRUE;

  area = self->area;
  if (is_first)
    *sync = (Sync){ sync->deadline, self->n_connections, ++area->sync_requested, TRUE };
  sync->answered = area->sync_answered;
  if (!perf_ticket_is_reached (sync->answered, sync->ticket))
    {
      perf_bell_ring (&self->bell, area);
      return FALSE;
    }

  if (!perf_ticket_is_reached (area->sync_succeeded, sync->ticket))
    *error = perf_area_dup_failure (area);
  perf_follower_catch_up (&self->follower);
  return TRUE;
}

static gboolean
sync_until (PerfClient *self, gint64 deadline, GError **error)
{
  Sync sync = { deadline };
  GError *failure = NULL;

  for (;;)
    {
      PerfArea *area;
      gboolean is_over;
      gint64 now;

      perf_follower_lock (&self->follower);
      is_over = advance_sync (self, &sync, &failure);
      area = self->area;
      perf_follower_unlock (&self->follower);

      if (is_over && failure == NULL)
        return TRUE;
      if (is_over)
        break;
      if ((now = g_get_monotonic_time ()) >= deadline)
        {
          failure = g_error_new (G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
                                 "perfqd has not answered in time. It, the bus or the process that "
                                 "has the relay may be stopped");
          break;
        }
      perf_futex_wait (&area->sync_answered, sync.answered, MIN (deadline, now + GLANCE_US));
    }
  g_propagate_error (error, failure);
  return FALSE;
}

/* Whether the results in the area may have no process left to deliver them. */
static gboolean
has_orphans (PerfClient *self)
{
  PerfArea *area;
  gboolean found;

  perf_follower_lock (&self->follower);
  area = self->area;
  found = self->mode == PERF_CLIENT_CONNECTED && area != NULL &&
          reap_relay (self) >= PERF_RELAY_ENDED && perf_ledger_find_waiting (area) != 0 &&
          (area->leaving || !perf_robust_is_held (&area->relay_lock));
  perf_follower_unlock (&self->follower);
  return found;
}

/* Needs @connecting. FALSE if the relay is stuck, which keeps it and the area in place. */
static gboolean
end_connection (PerfClient *self, gint64 deliver_by, gint64 end_by, gboolean is_exit)
{
  gboolean was_stuck = self->mode == PERF_CLIENT_IDLE;
  PerfRelay *relay;
  gboolean ended;

  if (has_orphans (self))
    sync_until (self, deliver_by, NULL);

  perf_follower_lock (&self->follower);
  stop_using_area (self);
  /* A signal handler that exits may have interrupted this thread's own writing. */
  if (!is_exit && self->area != NULL)
    perf_queue_set_area (&self->queue, NULL);
  reap_relay (self);
  if ((relay = self->relay) != NULL)
    perf_relay_stop (relay, deliver_by);
  perf_follower_unlock (&self->follower);

  if (relay != NULL && !was_stuck)
    perf_relay_await (relay, PERF_RELAY_ENDED, end_by);

  perf_follower_lock (&self->follower);
  ended = reap_relay (self) >= PERF_RELAY_ENDED;
  if (ended && self->area != NULL)
    leave_area (self);
  set_failure (self, ended ? NULL
                           : g_error_new (G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED,
                                          "The application has disconnected from perfqd"));
  perf_follower_unlock (&self->follower);
  return ended;
}

static gboolean
end_connection_now (PerfClient *self)
{
  gint64 now = g_get_monotonic_time ();

  return end_connection (self, now + LAST_RESULTS_US, now + THREAD_US, FALSE);
}

static void
lock_connecting (PerfClient *self)
{
  perf_cancel_block ();
  pthread_mutex_lock (&self->connecting);
}

static void
unlock_connecting (PerfClient *self)
{
  pthread_mutex_unlock (&self->connecting);
  perf_cancel_unblock ();
}

void
perf_client_disconnect (PerfClient *self)
{
  lock_connecting (self);
  end_connection_now (self);
  unlock_connecting (self);
}

gboolean
perf_client_close (PerfClient *self)
{
  gboolean ended;

  lock_connecting (self);
  ended = end_connection_now (self);
  self->closed = TRUE;
  unlock_connecting (self);
  return ended;
}

void
perf_client_exit (PerfClient *self, gint64 deadline)
{
  if (self->mode == PERF_CLIENT_IDLE || pthread_mutex_trylock (&self->connecting) != 0)
    return;
  if (perf_mutex_lock_by (&self->follower.lock, deadline))
    {
      pthread_mutex_unlock (&self->follower.lock);
      end_connection (self, deadline, deadline, TRUE);
    }
  self->closed = TRUE;
  pthread_mutex_unlock (&self->connecting);
}

static char *
choose_name (const char *app_name)
{
  /* Whoever starts a privileged program must not choose whom it speaks for. */
  const char *variable = secure_getenv ("PERFQ_APP");

  if (variable != NULL && *variable != '\0')
    return perf_text_repair (variable);
  if (app_name == NULL)
    app_name = g_get_prgname ();
  return perf_text_repair (app_name != NULL ? app_name : program_invocation_short_name);
}

/* Needs @connecting. */
static gboolean
begin_connection (PerfClient *self,
                  PerfClientMode mode,
                  const char *app_name,
                  const char *bus,
                  GError **error)
{
  g_autofree char *name = choose_name (app_name);
  PerfAddress address;

  if (!perf_address_resolve (&address, bus, error))
    return FALSE;

  /* The first use of a quark takes a lock, which a child could find held. */
  (void) (G_IO_ERROR + G_FILE_ERROR + G_NUMBER_PARSER_ERROR + PERF_ERROR);

  perf_follower_lock (&self->follower);
  g_strlcpy (self->identity.name, name, sizeof self->identity.name);
  self->identity.address = address;
  self->n_connections++;
  self->mode = mode;
  self->lacks_area = TRUE;
  mend_connection (self, TRUE);

  /* A child that is forked next must not take the relay for dead. */
  if (self->relay != NULL)
    {
      perf_relay_await (self->relay, PERF_RELAY_RUNNING, g_get_monotonic_time () + THREAD_US);
      mend_connection (self, TRUE);
    }
  perf_follower_unlock (&self->follower);
  return TRUE;
}

void
perf_client_connect (PerfClient *self, PerfClientMode mode, const char *app_name, const char *bus)
{
  gboolean is_run = perf_address_get_run_bus () != NULL && mode == PERF_CLIENT_CONNECTED;
  g_autoptr (GError) error = NULL;

  lock_connecting (self);
  /* The whole of a run is one application, whatever its processes ask for. */
  if (!self->is_guest && (!is_run || self->mode == PERF_CLIENT_IDLE))
    {
      /* While a run is awaited there is nothing to end, and other threads must go on waiting. */
      if (!self->awaits_run && !end_connection_now (self))
        g_set_error_literal (&error, G_IO_ERROR, G_IO_ERROR_BUSY, STUCK_MESSAGE);
      else if (!self->closed && !begin_connection (self, mode, app_name, bus, &error))
        {
          perf_follower_lock (&self->follower);
          set_failure (self, g_error_copy (error));
          perf_follower_unlock (&self->follower);
        }
      else if (is_run && !self->is_guest)
        sync_until (self, g_get_monotonic_time () + RUN_SYNC_MS * MS, NULL);
    }
  self->awaits_run = FALSE;
  if (self->mode == PERF_CLIENT_IDLE)
    self->lacks_area = FALSE;
  unlock_connecting (self);

  if (error != NULL && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED))
    perf_report_queue (g_strdup_printf ("Results will not be sent to perfqd. %s.", error->message));
  perf_report_flush ();
}

gboolean
perf_client_sync (PerfClient *self, guint timeout_ms, GError **error)
{
  gboolean answered;

  if (self->awaits_run)
    perf_client_mend (self);
  answered = sync_until (self, g_get_monotonic_time () + timeout_ms * MS, error);
  perf_report_flush ();
  return answered;
}

static gboolean
has_new_settings (PerfClient *self)
{
  const PerfArea *area = self->watched;

  return area != NULL && area->generation != self->follower.generation;
}

void
perf_client_mend (PerfClient *self)
{
  gboolean is_due = g_get_monotonic_time () >= self->retry_at;
  PerfPause pause;

  if (!is_due && !has_new_settings (self))
    return;

  pause = perf_pause_begin ();
  if (self->awaits_run)
    perf_client_connect (self, PERF_CLIENT_CONNECTED, NULL, NULL);
  perf_follower_lock (&self->follower);
  mend_connection (self, is_due);
  perf_follower_unlock (&self->follower);
  perf_report_flush ();
  perf_pause_end (&pause);
}

static void
stop_relay (GCancellable *cancellable, gpointer data)
{
  PerfClient *self = data;

  perf_follower_lock (&self->follower);
  if (self->relay != NULL)
    perf_relay_stop (self->relay, g_get_monotonic_time () + LAST_RESULTS_US);
  perf_follower_unlock (&self->follower);
}

void
perf_client_run_relay (PerfClient *self, GCancellable *cancellable)
{
  PerfRelay *relay = NULL;
  gulong handler = 0;
  sigset_t all, old;

  /* A handler that runs only while the relay waits finds no lock held, and so can cancel. */
  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &old);
  perf_cancel_block ();
  perf_follower_lock (&self->follower);
  mend_connection (self, TRUE);
  if (self->mode == PERF_CLIENT_PREPARED && self->area != NULL && self->relay == NULL &&
      make_relay (self))
    relay = self->relay;
  perf_follower_unlock (&self->follower);
  perf_report_flush ();

  if (relay != NULL)
    {
      if (cancellable != NULL)
        handler = g_cancellable_connect (cancellable, G_CALLBACK (stop_relay), self, NULL);
      perf_relay_run (relay, &old);
      g_cancellable_disconnect (cancellable, handler);

      /* Otherwise another thread is disconnecting, and does this. */
      perf_follower_lock (&self->follower);
      if (self->mode == PERF_CLIENT_PREPARED)
        reap_relay (self);
      perf_follower_unlock (&self->follower);
    }
  perf_cancel_unblock ();
  pthread_sigmask (SIG_SETMASK, &old, NULL);
}

PerfChanges
perf_client_change (PerfClient *self, const PerfOrder *order, PerfEventList *list)
{
  PerfChanges changes;

  perf_follower_lock (&self->follower);
  changes = perf_follower_change (
      &self->follower,
      self->founder == perf_fork_generation ? PERF_AUTHOR_FOUNDER : PERF_AUTHOR_CHILD, order, list);
  if (self->watched != NULL)
    perf_bell_nudge (&self->bell, self->area);
  perf_follower_unlock (&self->follower);
  return changes;
}

G_GNUC_NO_INLINE static void
leave_notes (PerfClient *self, PerfEventSet *set)
{
  if (set->retired)
    set->has_news = FALSE;
  else if (pthread_mutex_trylock (&self->follower.lock) == 0)
    {
      perf_follower_leave_notes (&self->follower);
      pthread_mutex_unlock (&self->follower.lock);
    }
}

void
perf_client_submit (PerfClient *self, const PerfResult *result, guint thread_index)
{
  PerfArea *area = atomic_load_explicit (&self->watched, memory_order_acquire);

  if (area == NULL)
    {
      if (G_UNLIKELY (self->mode != PERF_CLIENT_IDLE))
        self->n_unplaced++;
      return;
    }

  /* Before as well as after, in case this process is killed in between. */
  perf_bell_nudge (&self->bell, area);
  if (G_UNLIKELY (atomic_load_explicit (&result->set->has_news, memory_order_relaxed)))
    leave_notes (self, result->set);
  if (G_UNLIKELY (!perf_queue_push (&self->queue, result, thread_index)))
    self->n_unplaced++;
  perf_bell_nudge (&self->bell, area);
}

guint64
perf_client_get_n_dropped (PerfClient *self)
{
  guint64 n;

  perf_follower_lock (&self->follower);
  n = self->n_dropped_before + self->n_unplaced;
  if (self->area != NULL)
    n += perf_ledger_get_n_dropped (self->area);
  perf_follower_unlock (&self->follower);
  return n;
}

/* What the parent has applied and learnt, none of its children needs to. */
void
perf_client_prepare_fork (PerfClient *self)
{
  g_autoptr (PerfEventSet) set = NULL;

  perf_follower_lock (&self->follower);
  if (self->mode != PERF_CLIENT_IDLE && self->area == NULL)
    map_area (self);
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
      perf_bell_nudge (&self->bell, self->area);
    }
  else if (self->area != NULL)
    leave_area (self);
  else if (self->mode == PERF_CLIENT_PREPARED)
    stop_using_area (self);
  perf_follower_unlock (&self->follower);
}
