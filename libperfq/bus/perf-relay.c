/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-relay-private.h"

#include "base/perf-report-private.h"
#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#define MS G_TIME_SPAN_MILLISECOND

/* How long results gather: briefly while they pour in, so that the queue cannot
 * fill meanwhile, and longer for a trickle, since each call costs far more than
 * a result. */
#define FLOOD_TICK_US (2 * MS)
#define TRICKLE_TICK_US (20 * MS)
#define FLOOD_BYTES 32768
/* The timer runs on for this long, to spare the next query a system call. */
#define LINGER_US (100 * MS)
/* How often to look for results once a process has been unable to ring. */
#define DEAF_TICK_US (1000 * MS)

#define MIN_RETRY_US (50 * MS)
#define MAX_RETRY_US (15000 * MS)
#define MAX_SHORTAGE_RETRY_US (1000 * MS)
/* A service that fails sooner than this does not reset the back-off. */
#define STEADY_US (2000 * MS)

struct _PerfRelay
{
  PerfArea *area;
  const PerfAddress *address;
  PerfChannel channel;
  PerfSender sender;
  pthread_t thread;
  gboolean has_thread;
  atomic_int thread_id;
  atomic_uint phase;
  atomic_bool is_leaving;

  guint faults_logged; /* a bit for each */
  guint attempt;       /* the last ticket that the work in hand will answer */
};

static gboolean
is_sync_wanted (PerfRelay *self)
{
  return self->area->sync_requested != self->area->sync_answered;
}

/* @failure: (nullable) */
static void
answer_syncs (PerfRelay *self, GIOErrorEnum code, const char *failure)
{
  PerfArea *area = self->area;

  if (failure == NULL)
    area->sync_succeeded = self->attempt;
  else
    perf_area_set_failure (area, code, failure);
  area->sync_answered = self->attempt;
  perf_futex_wake (&area->sync_answered);
}

static gboolean
has_work (PerfRelay *self)
{
  return perf_ledger_find_waiting (self->area) != 0 ||
         perf_ledger_get_n_dropped (self->area) != self->area->n_dropped_told ||
         perf_state_has_news (self->sender.state);
}

/* @unsynced: (inout): the shards that the sync in hand still waits for, or 0 */
static PerfFault
send_next_batch (PerfRelay *self, guint32 *unsynced)
{
  gboolean syncing = is_sync_wanted (self);
  PerfFault fault;

  if (syncing && *unsynced == 0)
    {
      self->attempt = self->area->sync_requested;
      *unsynced = G_MAXUINT32;
    }
  fault = perf_sender_submit (&self->sender, syncing ? unsynced : NULL);
  if (fault == PERF_FAULT_NONE && syncing && *unsynced == 0)
    answer_syncs (self, 0, NULL);
  return fault;
}

static gint64
get_tick_after (gsize batch_size)
{
  if (batch_size >= PERF_BATCH_MAX_BYTES / 3)
    return 0;
  return batch_size >= FLOOD_BYTES ? FLOOD_TICK_US : TRICKLE_TICK_US;
}

/* Returns at the next sign of life. */
static void
take_nap (PerfRelay *self)
{
  gint64 settled = g_get_monotonic_time () + TRICKLE_TICK_US;
  PerfArea *area = self->area;
  guint n_knocks = area->n_knocks;

  /* A writer may have missed the sign, but what it wrote is in sight a tick later. One that has
   * rung may have yet to take the sign down, and to write. */
  area->nap = n_knocks << 1 | 1;
  perf_channel_wait (&self->channel, settled);
  if (g_get_monotonic_time () >= settled && area->n_knocks == n_knocks && !has_work (self) &&
      !is_sync_wanted (self) && !self->channel.lost && !perf_channel_is_stopped (&self->channel))
    {
      perf_ledger_trim (area);
      madvise (self->sender.batch.data, PERF_BATCH_MAX_BYTES, MADV_DONTNEED);
      perf_channel_wait (&self->channel, area->deaf ? g_get_monotonic_time () + DEAF_TICK_US : -1);
    }
  area->nap = 0;
}

/* Returns when the service or the bus fails, or the relay is stopped. */
static void
serve_results (PerfRelay *self)
{
  PerfChannel *channel = &self->channel;
  gint64 last_busy = g_get_monotonic_time ();
  guint32 unsynced = 0;
  gint64 tick = 0;

  while (!channel->lost && !perf_channel_is_stopped (channel))
    {
      gint64 now = g_get_monotonic_time ();

      if (is_sync_wanted (self) || perf_state_owes_answer (self->sender.state) ||
          (now >= tick && has_work (self)))
        {
          if (send_next_batch (self, &unsynced) != PERF_FAULT_NONE)
            return;
          last_busy = now;
          tick = now + get_tick_after (self->sender.batch.size);
        }
      else if (now < tick)
        perf_channel_wait (channel, tick);
      else if (now - last_busy < LINGER_US)
        tick = now + TRICKLE_TICK_US;
      else
        {
          take_nap (self);
          last_busy = g_get_monotonic_time ();
          tick = last_busy + FLOOD_TICK_US;
        }
    }
}

static void
report_fault (PerfRelay *self, PerfFault fault)
{
  gboolean absent = fault == PERF_FAULT_NO_SERVICE || fault == PERF_FAULT_NO_OWNER;
  char text[PERF_MAX_FAILURE_BYTES];

  if (absent)
    g_snprintf (text, sizeof text, "perfqd is not running on the bus at %s", self->address->text);
  else
    g_snprintf (text, sizeof text, "Cannot reach perfqd on the bus at %s: %s", self->address->text,
                self->channel.text);

  if (!(self->faults_logged >> fault & 1))
    {
      self->faults_logged |= 1u << fault;
      perf_report_queue (
          g_strconcat (text, ". Results will wait for it, as far as the queue allows.", NULL));
      perf_report_flush ();
    }
  answer_syncs (self, absent ? G_IO_ERROR_NOT_FOUND : G_IO_ERROR_NOT_CONNECTED, text);
}

/* A sync cuts it short, and so does a new service. */
static void
back_off (PerfRelay *self, gint64 delay, gboolean needs_newcomer)
{
  PerfChannel *channel = &self->channel;
  gint64 until = g_get_monotonic_time () + delay;

  while (!perf_channel_is_stopped (channel) && !channel->newcomer && !is_sync_wanted (self))
    {
      gboolean timed = !needs_newcomer || channel->lost;

      if (timed && g_get_monotonic_time () >= until)
        return;
      perf_channel_wait (channel, timed ? until : -1);
    }
}

static void
keep_registered (PerfRelay *self)
{
  PerfChannel *channel = &self->channel;
  gint64 delay = MIN_RETRY_US;

  while (!perf_channel_is_stopped (channel))
    {
      PerfFault fault;

      self->attempt = self->area->sync_requested;
      if ((fault = perf_channel_open (channel, self->address)) == PERF_FAULT_NONE &&
          (fault = perf_sender_register (&self->sender)) == PERF_FAULT_NONE)
        {
          gint64 start = g_get_monotonic_time ();

          serve_results (self);
          if (g_get_monotonic_time () - start >= STEADY_US)
            delay = MIN_RETRY_US;
          /* A sync that is under way goes on to the next attempt, but must not hurry it. */
          if (!channel->lost)
            perf_channel_pause (channel, MIN_RETRY_US);
        }
      else if (fault != PERF_FAULT_LOST)
        report_fault (self, fault);

      back_off (self, delay, fault == PERF_FAULT_NO_SERVICE || fault == PERF_FAULT_FORMAT);
      delay = MIN (2 * delay, fault == PERF_FAULT_SHORTAGE ? MAX_SHORTAGE_RETRY_US : MAX_RETRY_US);
    }
}

static void
enter_phase (PerfRelay *self, PerfRelayPhase phase)
{
  self->phase = phase;
  perf_futex_wake (&self->phase);
}

/* FALSE if there is another relay. */
static gboolean
serve_if_alone (PerfRelay *self)
{
  PerfArea *area = self->area;
  gboolean alone = perf_robust_try (&area->relay_lock, NULL);

  area->claim = 0;
  if (!alone)
    return FALSE;

  area->bell = 0;
  area->nap = 0;
  area->leaving = FALSE;
  /* Its process may have begun to exit while the thread was starting. */
  if (self->is_leaving)
    area->leaving = TRUE;
  enter_phase (self, PERF_RELAY_RUNNING);
  keep_registered (self);
  perf_channel_close (&self->channel);
  pthread_mutex_unlock (&area->relay_lock);
  return TRUE;
}

/* Where there is no address space for a thread's heap, glibc maps a page for each allocation. One
 * would soon fail, and GLib would abort. */
static gboolean
has_heap (void)
{
  g_autofree void *probe = g_try_malloc (1);

  return probe != NULL && malloc_usable_size (probe) < 1024;
}

static void *
run_thread (void *data)
{
  PerfRelay *self = data;

  self->thread_id = gettid ();
  pthread_setname_np (pthread_self (), "perfq-bus");
  if (!has_heap ())
    {
      self->area->claim = 0;
      enter_phase (self, PERF_RELAY_STARVED);
      return NULL;
    }
  serve_if_alone (self);
  enter_phase (self, PERF_RELAY_ENDED);
  return NULL;
}

gboolean
perf_relay_start (PerfRelay *self)
{
  pthread_attr_t defaults;
  size_t stack_size = 0;
  sigset_t all, old;
  int failure;

  pthread_attr_init (&defaults);
  pthread_attr_getstacksize (&defaults, &stack_size);
  pthread_attr_destroy (&defaults);
  if (!perf_has_room_for (stack_size))
    return FALSE;

  /* The thread inherits the mask, so it never takes a signal meant for the host. */
  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &old);
  failure = pthread_create (&self->thread, NULL, run_thread, self);
  pthread_sigmask (SIG_SETMASK, &old, NULL);

  self->has_thread = failure == 0;
  errno = failure;
  return self->has_thread;
}

void
perf_relay_run (PerfRelay *self, const sigset_t *signals)
{
  static const struct timespec pause = { 0, MIN_RETRY_US * 1000 };

  self->thread_id = gettid ();
  self->channel.signals = signals;
  /* One that was stopped before it began still has the results so far to deliver. */
  while (!serve_if_alone (self) && self->channel.stop_at == 0)
    ppoll (NULL, 0, &pause, signals);
  self->channel.signals = NULL;
  enter_phase (self, PERF_RELAY_ENDED);
}

void
perf_relay_stop (PerfRelay *self, gint64 deadline)
{
  PerfArea *area = self->area;

  if (self->channel.stop_at != 0)
    return;
  self->is_leaving = TRUE;
  area->leaving = TRUE;
  /* Without results there is nothing to wait for, and a ticket from the past has been answered. */
  if (perf_ledger_find_waiting (area) != 0 ||
      perf_ledger_get_n_dropped (area) != area->n_dropped_told)
    self->channel.stop_ticket = ++area->sync_requested;
  else
    self->channel.stop_ticket = area->sync_answered;
  self->channel.stop_at = deadline;
  perf_bell_ring (self->channel.bell, area);
}

PerfRelayPhase
perf_relay_await (PerfRelay *self, PerfRelayPhase phase, gint64 deadline)
{
  guint now;

  /* A handler that calls exit() runs on the relay's own thread. */
  while ((now = self->phase) < phase && self->thread_id != gettid () &&
         g_get_monotonic_time () < deadline)
    perf_futex_wait (&self->phase, now, deadline);
  return now;
}

static void
apply_settings (PerfReader *settings, gpointer state)
{
  perf_state_apply (state, settings);
}

PerfRelay *
perf_relay_new (PerfArea *area,
                PerfBell *bell,
                PerfFollower *follower,
                const PerfIdentity *identity,
                int pid)
{
  void *batch =
      mmap (NULL, PERF_BATCH_MAX_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  PerfState *state = perf_state_new (follower, area, pid);
  PerfRelay *self = g_try_new0 (PerfRelay, 1);

  if (batch == MAP_FAILED || state == NULL || self == NULL)
    {
      if (batch != MAP_FAILED)
        munmap (batch, PERF_BATCH_MAX_BYTES);
      g_clear_pointer (&state, perf_state_free);
      g_free (self);
      return NULL;
    }

  /* Or each child would keep a copy of it as it was. */
  madvise (batch, PERF_BATCH_MAX_BYTES, MADV_DONTFORK);
  self->area = area;
  self->address = &identity->address;
  self->channel = (PerfChannel){ area, bell, NULL, apply_settings, state };
  self->sender = (PerfSender){ area, &self->channel, state, identity->name, .batch.data = batch };
  return self;
}

void
perf_relay_free (PerfRelay *self)
{
  if (self->has_thread)
    pthread_join (self->thread, NULL);
  munmap (self->sender.batch.data, PERF_BATCH_MAX_BYTES);
  perf_state_free (self->sender.state);
  perf_writer_clear (&self->channel.call);
  g_free (self);
}

/* Otherwise the bus would think the parent alive for as long as the child is. The memory stays, as
 * the parent's thread may have been changing it. */
void
perf_relay_abandon (PerfRelay *self)
{
  perf_descriptor_close (&self->channel.socket);
  perf_descriptor_close (&self->channel.bell->socket);
}
