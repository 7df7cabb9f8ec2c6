/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-link-private.h"

#include "base/perf-lock-private.h"
#include "bus/perf-channel-private.h"
#include "bus/perf-sender-private.h"
#include "perfq-batch.h"

#include <pthread.h>
#include <signal.h>

#define MS G_TIME_SPAN_MILLISECOND

/* How long results gather: briefly while they pour in, so that the queue cannot
 * fill meanwhile, and longer for a trickle, since each call costs far more than
 * a result. */
#define FLOOD_TICK_US (2 * MS)
#define TRICKLE_TICK_US (20 * MS)
#define FLOOD_BYTES 32768
/* The timer runs on for this long, to spare the next query a system call. */
#define LINGER_US (100 * MS)

#define MIN_RETRY_US (50 * MS)
#define MAX_RETRY_US (15000 * MS)
/* A service that fails sooner than this does not reset the back-off. */
#define STEADY_US (2000 * MS)

/* Far more than a thread needs to end, unless it is stuck in the host's log
 * handler, or on a lock of GLib's that a fork has left held. */
#define STOP_SECONDS 5

struct _PerfLink
{
  PerfQueue *queue;
  PerfChannel *channel; /* (owned) */
  PerfSender *sender;   /* (owned) */
  char *address;        /* (owned) */
  pthread_t thread;
  struct timespec stop_by; /* zero until it is told to stop */

  atomic_bool asleep;   /* only a wake-up will make it look at the queue */
  atomic_bool has_news; /* of the settings */

  GMutex mutex; /* guards these tickets of syncs, which only rise */
  GCond cond;
  guint64 requested;
  guint64 answered;
  guint64 succeeded;
  GError *failure; /* (owned) (nullable) why the last that failed did */

  /* The bus thread's own. */
  GHashTable *causes; /* (owned) of the failures that have been logged */
  guint64 attempt;    /* the last ticket that the work in hand will answer */
};

static guint64
get_requested (PerfLink *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  return self->requested;
}

static void
answer (PerfLink *self, guint64 ticket, const GError *failure)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  self->answered = MAX (self->answered, ticket);
  if (failure == NULL)
    self->succeeded = ticket;
  else
    {
      g_clear_error (&self->failure);
      self->failure = g_error_copy (failure);
    }
  g_cond_broadcast (&self->cond);
}

static void
on_configure (GVariant *settings, gpointer user_data)
{
  PerfLink *self = user_data;

  perf_sender_apply (self->sender, settings);
  self->has_news = TRUE;
}

/* Sends one batch. A sync is answered by the one that reaches @sync_position.
 * @size: (inout): that of the last batch */
static gboolean
send_next (PerfLink *self, guint64 *sync_position, gsize *size, GError **error)
{
  gboolean sync;

  if (self->attempt == self->answered)
    self->attempt = get_requested (self);
  if (self->attempt > self->answered && *sync_position == G_MAXUINT64)
    *sync_position = perf_queue_seal (self->queue);

  /* Chunks that are sealed early waste the queue's room, so a backlog goes first. */
  *size = perf_sender_load (self->sender, *size < PERF_BATCH_MAX_BYTES / 2);
  sync = perf_queue_get_position (self->queue) >= *sync_position;
  self->has_news = FALSE;
  if (!perf_sender_submit (self->sender, sync, error))
    return FALSE;

  if (sync)
    {
      answer (self, self->attempt, NULL);
      *sync_position = G_MAXUINT64;
    }
  return TRUE;
}

/* Returns when the service or the bus fails, or the link is stopped. */
static void
serve (PerfLink *self, GError **error)
{
  guint64 sync_position = G_MAXUINT64;
  guint64 n_dropped = perf_queue_get_n_dropped (self->queue);
  gsize size = 0;
  gint64 last_busy = 0;
  gint64 tick = 0; /* -1 while asleep */

  while (!perf_channel_is_lost (self->channel) && !perf_channel_is_stopped (self->channel))
    {
      gint64 now = g_get_monotonic_time ();
      gboolean waiting =
          !perf_queue_is_empty (self->queue) || n_dropped != perf_queue_get_n_dropped (self->queue);

      if (tick < 0 && !self->asleep)
        tick = now + FLOOD_TICK_US;

      if (self->has_news || get_requested (self) > self->answered ||
          (waiting && tick >= 0 && now >= tick))
        {
          self->asleep = FALSE;
          n_dropped = perf_queue_get_n_dropped (self->queue);
          if (!send_next (self, &sync_position, &size, error))
            return;

          if (size > 0)
            last_busy = now;
          tick = now + (size >= FLOOD_BYTES ? FLOOD_TICK_US : TRICKLE_TICK_US);
          if (size >= PERF_BATCH_MAX_BYTES / 2)
            tick = now;
        }
      else if (tick < 0 || now < tick)
        perf_channel_wait (self->channel, tick);
      else if (now - last_busy < LINGER_US)
        tick = now + TRICKLE_TICK_US;
      else
        {
          perf_queue_trim ();
          tick = -1;
          self->asleep = TRUE;
          /* A result may have come just before we said so. */
          if (!perf_queue_is_empty (self->queue))
            self->asleep = FALSE;
        }
    }

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED, "The connection was lost");
}

static void
fail (PerfLink *self, GError *error)
{
  g_autofree char *cause = g_strdup_printf ("%u %d", error->domain, error->code);
  g_autoptr (GError) failure = NULL;

  g_dbus_error_strip_remote_error (error);
  if (perf_channel_error_is_absence (error))
    failure = g_error_new (G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                           "perfqd is not running on the bus at %s", self->address);
  else
    failure =
        g_error_new (G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED,
                     "Cannot reach perfqd on the bus at %s: %s", self->address, error->message);

  if (g_hash_table_add (self->causes, g_steal_pointer (&cause)))
    g_message ("%s. Results will wait for it, as far as the queue allows.", failure->message);
  answer (self, self->attempt, failure);
}

/* A sync cuts it short, and so does a new service. */
static void
back_off (PerfLink *self, gint64 delay, gboolean until_lost)
{
  gint64 until = g_get_monotonic_time () + delay;

  while (!perf_channel_is_stopped (self->channel) && !perf_channel_has_newcomer (self->channel) &&
         get_requested (self) == self->answered)
    {
      gboolean timed = !until_lost || perf_channel_is_lost (self->channel);

      if (timed && g_get_monotonic_time () >= until)
        return;
      perf_channel_wait (self->channel, timed ? until : -1);
    }
}

static void *
run (void *data)
{
  PerfLink *self = data;
  gint64 delay = MIN_RETRY_US;

  pthread_setname_np (pthread_self (), "perfq-bus");
  perf_channel_enter (self->channel);
  while (!perf_channel_is_stopped (self->channel))
    {
      g_autoptr (GError) error = NULL;
      gboolean needs_newcomer = FALSE;

      self->attempt = get_requested (self);
      if (perf_channel_open (self->channel, self->address, &error) &&
          perf_sender_register (self->sender, &error))
        {
          gint64 start = g_get_monotonic_time ();

          self->has_news = TRUE;
          serve (self, &error);
          self->asleep = FALSE;
          if (g_get_monotonic_time () - start >= STEADY_US)
            delay = MIN_RETRY_US;
          /* A sync that is under way goes on to the next attempt, but must not hurry it. */
          if (!perf_channel_is_lost (self->channel))
            perf_channel_pause (self->channel, MIN_RETRY_US);
        }
      else if (!perf_channel_is_stopped (self->channel) &&
               !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        {
          needs_newcomer = perf_channel_error_is_absence (error) ||
                           perf_channel_error_is (error, "UnsupportedFormat");
          fail (self, error);
        }

      back_off (self, delay, needs_newcomer);
      delay = MIN (2 * delay, MAX_RETRY_US);
    }

  perf_sender_give_up (self->sender);
  perf_channel_leave (self->channel);
  return NULL;
}

static void
clear (gpointer data)
{
  PerfLink *self = data;

  perf_channel_free (self->channel);
  perf_sender_free (self->sender);
  g_hash_table_unref (self->causes);
  g_clear_error (&self->failure);
  g_mutex_clear (&self->mutex);
  g_cond_clear (&self->cond);
  g_free (self->address);
}

PerfLink *
perf_link_new (PerfSettings *counters,
               PerfQueue *queue,
               const char *name,
               const char *address,
               GError **error)
{
  g_autoptr (PerfLink) self = g_atomic_rc_box_new0 (PerfLink);
  sigset_t all, old;
  int failure;

  self->queue = queue;
  self->channel = perf_channel_new (on_configure, self);
  self->sender = perf_sender_new (counters, queue, self->channel, name);
  self->address = g_strdup (address);
  self->causes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_mutex_init (&self->mutex);
  g_cond_init (&self->cond);

  /* The thread inherits the mask, so it never takes a signal meant for the host. */
  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &old);
  failure = pthread_create (&self->thread, NULL, run, self);
  pthread_sigmask (SIG_SETMASK, &old, NULL);
  if (failure != 0)
    {
      g_set_error (error, G_IO_ERROR, g_io_error_from_errno (failure),
                   "Cannot start the thread that talks to perfqd: %s", g_strerror (failure));
      return NULL;
    }

  return g_steal_pointer (&self);
}

PerfLink *
perf_link_ref (PerfLink *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
perf_link_unref (PerfLink *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

gboolean
perf_link_stop (PerfLink *self)
{
  g_autoptr (GError) error = g_error_new (G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED,
                                          "The application has disconnected from perfqd");
  gboolean ended;

  if (self->stop_by.tv_sec == 0)
    {
      clock_gettime (CLOCK_REALTIME, &self->stop_by);
      self->stop_by.tv_sec += STOP_SECONDS;
    }

  perf_channel_stop (self->channel);
  ended = pthread_timedjoin_np (self->thread, NULL, &self->stop_by) == 0;
  answer (self, G_MAXUINT64, error);
  return ended;
}

void
perf_link_abandon (PerfLink *self)
{
  perf_channel_abandon (self->channel);
}

void
perf_link_results_queued (PerfLink *self)
{
  if (self->asleep && atomic_exchange (&self->asleep, FALSE))
    perf_channel_wake (self->channel);
}

void
perf_link_settings_changed (PerfLink *self)
{
  if (!atomic_exchange (&self->has_news, TRUE))
    perf_channel_wake (self->channel);
}

gboolean
perf_link_has_results (PerfLink *self)
{
  return !perf_queue_is_empty (self->queue) || perf_sender_has_batch (self->sender);
}

guint64
perf_link_begin_sync (PerfLink *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  guint64 ticket = ++self->requested;

  perf_cancel_block ();
  perf_channel_wake (self->channel);
  perf_cancel_unblock ();
  return ticket;
}

gboolean
perf_link_wait (PerfLink *self, guint64 ticket, gint64 deadline, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  while (self->answered < ticket && g_cond_wait_until (&self->cond, &self->mutex, deadline))
    ;

  if (self->succeeded >= ticket)
    return TRUE;

  if (self->answered >= ticket)
    g_propagate_error (error, g_error_copy (self->failure));
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
                 "perfqd has not answered in time. It or the bus may be stopped, or this process "
                 "was forked from one that had used GDBus");
  return FALSE;
}
