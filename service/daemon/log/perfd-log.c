/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-log.h"

#include <signal.h>

#include "perfd-log-store.h"
#include "pq-amount.h"

#define BURST_ROWS 50000

/* The queue holds a whole burst, even one that arrives faster than the disk takes it. A large log
 * has a longer one, since a gate needs every row of a run. */
#define MIN_QUEUE_BYTES (16 << 20)
#define MAX_QUEUE_BYTES (256 << 20)
#define CAP_PER_QUEUE 16

#define EAGER_CHUNKS 8 /* this many are written without waiting for the interval */

/* A lone result is in the file almost at once; a trickle shares its commits. */
#define GATHER_US (10 * G_TIME_SPAN_MILLISECOND)
#define INTERVAL_US (250 * G_TIME_SPAN_MILLISECOND)
#define RETRY_US G_TIME_SPAN_SECOND

/* Nobody watches an idle log's files, so after this long its rows are moved out of the WAL. */
#define IDLE_US (3 * G_TIME_SPAN_SECOND)

/* A nearly full disk fails and recovers again and again, which is one piece of news. */
#define QUIET_US (10 * G_TIME_SPAN_MINUTE)

#define MIN_SIZE 1e6
#define MAX_SIZE 1e15

struct _PerfdLog
{
  char *path; /* (owned) */
  gint64 ns_per_row;
  guint max_chunks;
  PerfdLogFunc changed;
  gpointer user_data;
  GSource *source; /* (owned) calls @changed */
  GThread *thread; /* (owned) */

  /* The writer takes this only to move pointers, so adding a result never waits for the disk. */
  GMutex lock;
  GCond wake;
  gboolean stopping;
  gboolean overflowed;
  gboolean is_urgent;
  GSList *flushes;        /* (owned) of GTask */
  PerfdLogTotals *totals; /* (owned) (nullable) */
  GQueue chunks;          /* (owned) of PerfdLogChunk */
  guint n_chunks;         /* those, and the ones that the writer has taken */
  guint64 serial;
  PerfdLogState state; /* its error is NULL */
  char *error;         /* (owned) (nullable) */

  /* The writer's own. */
  PerfdLogStore *store; /* (owned) */
  GPtrArray *unwritten; /* (owned) (nullable) totals, which wait out an error */
  gboolean is_open;
  char *last_message; /* (owned) (nullable) */
  gint64 last_message_at;
  gboolean owes_good_news;
};

static gboolean
take_quota (PerfdLog *self, PerfdLogQuota *quota)
{
  struct timespec time;
  gint64 now;

  if (self->ns_per_row == 0)
    return TRUE;

  clock_gettime (CLOCK_MONOTONIC_COARSE, &time);
  now = time.tv_sec * G_GINT64_CONSTANT (1000000000) + time.tv_nsec;
  if (quota->drained_at - now > (BURST_ROWS - 1) * self->ns_per_row)
    return FALSE;

  quota->drained_at = MAX (quota->drained_at, now) + self->ns_per_row;
  return TRUE;
}

static gboolean
queue_row (PerfdLog *self, const PqResult *result, PerfdLogSharedName *name)
{
  PerfdLogChunk *chunk = self->chunks.tail != NULL ? self->chunks.tail->data : NULL;

  if (chunk != NULL && perfd_log_chunk_add (chunk, result, name))
    return TRUE;
  if (self->n_chunks == self->max_chunks)
    return FALSE;

  chunk = perfd_log_chunk_new (++self->serial);
  g_queue_push_tail (&self->chunks, chunk);
  self->n_chunks++;
  if (self->chunks.length == EAGER_CHUNKS)
    g_cond_signal (&self->wake);
  return perfd_log_chunk_add (chunk, result, name);
}

void
perfd_log_add (PerfdLog *self, PerfdLogQuota *quota, const PqResult *result)
{
  PerfdLogTotal *total;

  g_mutex_lock (&self->lock);
  if (self->totals == NULL)
    {
      self->totals = perfd_log_totals_new (++self->serial);
      g_cond_signal (&self->wake);
    }

  total = perfd_log_totals_add (self->totals, quota, result);
  if (!take_quota (self, quota))
    self->state.rate_limited++;
  else if (!queue_row (self, result, total != NULL ? &total->shared_name : NULL))
    {
      self->state.failed++;
      self->overflowed = TRUE;
    }
  g_mutex_unlock (&self->lock);
}

void
perfd_log_flush (PerfdLog *self,
                 gboolean is_urgent,
                 GAsyncReadyCallback callback,
                 gpointer user_data)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->flushes = g_slist_prepend (self->flushes, g_task_new (NULL, NULL, callback, user_data));
  self->is_urgent |= is_urgent;
  g_cond_signal (&self->wake);
}

gboolean
perfd_log_flush_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_boolean (G_TASK (result), error);
}

static void
finish_flush (gpointer task, gpointer error)
{
  if (error != NULL)
    g_task_return_error (task, g_error_copy (error));
  else
    g_task_return_boolean (task, TRUE);
}

static gboolean
say_once (PerfdLog *self, const char *message)
{
  gint64 now = g_get_monotonic_time ();
  gboolean is_news =
      g_strcmp0 (message, self->last_message) != 0 || now - self->last_message_at > QUIET_US;

  if (is_news)
    g_message ("%s", message);
  g_free (self->last_message);
  self->last_message = g_strdup (message);
  self->last_message_at = now;
  return is_news;
}

static void
set_error (PerfdLog *self, const GError *error)
{
  g_autofree char *path = g_filename_display_name (self->path);
  g_autofree char *message = NULL;
  g_autofree char *old = self->error;

  if (error != NULL)
    {
      message = g_strdup_printf ("Cannot write the query log %s: %s.", path, error->message);
      self->owes_good_news |= say_once (self, message);
    }
  else if (self->owes_good_news)
    {
      g_message ("The query log %s is being written again.", path);
      self->owes_good_news = FALSE;
    }

  g_mutex_lock (&self->lock);
  self->error = g_steal_pointer (&message);
  g_mutex_unlock (&self->lock);
}

/* Totals go first, so that even after a crash they cover every row. */
static gboolean
write_batch (PerfdLog *self, GQueue *chunks, GError **error)
{
  PerfdLogProgress before = perfd_log_store_get_progress (self->store);
  gboolean ok = TRUE;

  for (guint i = 0; ok && self->unwritten != NULL && i < self->unwritten->len; i++)
    ok = perfd_log_store_add_total (self->store, self->unwritten->pdata[i]);

  while (ok && chunks->length > 0)
    {
      g_autoptr (PerfdLogChunk) chunk = g_queue_pop_head (chunks);

      ok = perfd_log_store_add_chunk (self->store, chunk);
      g_mutex_lock (&self->lock);
      self->n_chunks--;
      g_mutex_unlock (&self->lock);
    }
  ok = perfd_log_store_finish (self->store, error);

  if (self->unwritten != NULL)
    {
      guint n_written = (guint) (perfd_log_store_get_progress (self->store).totals - before.totals);

      g_ptr_array_remove_range (self->unwritten, 0, n_written);
      if (self->unwritten->len == 0)
        g_clear_pointer (&self->unwritten, g_ptr_array_unref);
    }
  return ok;
}

/* Rows that cannot be written now are counted and let go. */
static void
write_all (PerfdLog *self)
{
  g_autoptr (GError) error = NULL;
  gboolean proves_health = !self->is_open || self->unwritten != NULL;
  g_autoslist (GTask) flushes = NULL;
  GQueue chunks = G_QUEUE_INIT;
  PerfdLogTotals *totals;
  guint64 n_rows = 0;
  PerfdLogProgress progress;
  guint64 written;
  gboolean overflowed;
  gboolean ok;

  self->is_open = perfd_log_store_open (self->store, &error);
  ok = self->is_open && write_batch (self, &chunks, &error);

  g_mutex_lock (&self->lock);
  totals = ok ? g_steal_pointer (&self->totals) : NULL;
  chunks = self->chunks;
  g_queue_init (&self->chunks);
  overflowed = self->overflowed;
  self->overflowed = FALSE;
  flushes = g_steal_pointer (&self->flushes);
  self->is_urgent = FALSE;
  g_mutex_unlock (&self->lock);

  for (GList *link = chunks.head; link != NULL; link = link->next)
    n_rows += perfd_log_chunk_get_n_rows (link->data);
  if (totals != NULL)
    {
      self->unwritten = perfd_log_totals_free_to_array (totals);
      ok = write_batch (self, &chunks, &error);
      proves_health = TRUE;
    }

  /* Otherwise a fault would be shown for as long as no result came. */
  if (ok && !proves_health && self->error != NULL)
    {
      ok = perfd_log_store_probe (self->store, &error);
      proves_health = TRUE;
    }

  if (ok && overflowed && self->error == NULL)
    say_once (self, "Results come faster than the query log can be written, so it lacks some "
                    "rows. Its totals have them. A lower --log-rate prevents this.");
  if (!ok || proves_health)
    set_error (self, error);

  progress = perfd_log_store_get_progress (self->store);
  written = progress.rows - progress.lost_rows;
  g_mutex_lock (&self->lock);
  self->n_chunks -= chunks.length;
  self->state.failed += n_rows + self->state.written - written;
  self->state.written = written;
  g_mutex_unlock (&self->lock);

  g_queue_clear_full (&chunks, (GDestroyNotify) perfd_log_chunk_free);
  g_source_set_ready_time (self->source, 0);
  g_slist_foreach (flushes, finish_flush, error);
}

static gboolean
has_work (PerfdLog *self)
{
  return self->stopping || self->totals != NULL || self->error != NULL || self->flushes != NULL;
}

static gboolean
wait_until_idle (PerfdLog *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gint64 deadline = g_get_monotonic_time () + IDLE_US;

  while (!has_work (self))
    if (!g_cond_wait_until (&self->wake, &self->lock, deadline))
      return TRUE;
  return FALSE;
}

/* Returns FALSE when it is time to stop. */
static gboolean
wait_for_work (PerfdLog *self)
{
  gint64 deadline = g_get_monotonic_time () + (self->error != NULL ? RETRY_US : INTERVAL_US);
  g_autoptr (GMutexLocker) locker = NULL;

  if (wait_until_idle (self))
    {
      write_all (self);
      perfd_log_store_checkpoint (self->store);
    }

  locker = g_mutex_locker_new (&self->lock);
  while (!has_work (self))
    g_cond_wait (&self->wake, &self->lock);

  deadline = MAX (deadline, g_get_monotonic_time () + GATHER_US);
  while (!self->stopping && !self->is_urgent &&
         (self->error != NULL || self->chunks.length < EAGER_CHUNKS))
    if (!g_cond_wait_until (&self->wake, &self->lock, deadline))
      break;
  return !self->stopping;
}

static gpointer
run_writer (gpointer user_data)
{
  PerfdLog *self = user_data;
  sigset_t signals;

  /* A file size limit is to fail a write, and not to end the service. */
  sigemptyset (&signals);
  sigaddset (&signals, SIGXFSZ);
  pthread_sigmask (SIG_BLOCK, &signals, NULL);

  do
    write_all (self);
  while (wait_for_work (self));
  write_all (self);

  g_clear_pointer (&self->store, perfd_log_store_free);
  return NULL;
}

static gboolean
dispatch_changed (GSource *source, GSourceFunc callback, gpointer user_data)
{
  PerfdLog *self = user_data;
  g_autofree char *error = NULL;
  PerfdLogState state;

  g_source_set_ready_time (source, -1);
  g_mutex_lock (&self->lock);
  state = self->state;
  state.error = error = g_strdup (self->error != NULL ? self->error : "");
  g_mutex_unlock (&self->lock);

  self->changed (&state, self->user_data);
  return G_SOURCE_CONTINUE;
}

PerfdLog *
perfd_log_new (const char *path,
               guint64 max_bytes,
               guint rate,
               PerfdLogFunc changed,
               gpointer user_data)
{
  static GSourceFuncs source_funcs = { .dispatch = dispatch_changed };
  PerfdLog *self = g_new0 (PerfdLog, 1);

  self->path = g_canonicalize_filename (path, NULL);
  self->ns_per_row = rate != 0 ? 1000000000 / rate : 0;
  self->max_chunks = (guint) (CLAMP (max_bytes / CAP_PER_QUEUE, MIN_QUEUE_BYTES, MAX_QUEUE_BYTES) /
                              PERFD_LOG_CHUNK_BYTES);
  self->changed = changed;
  self->user_data = user_data;
  self->store = perfd_log_store_new (self->path, max_bytes);
  g_mutex_init (&self->lock);
  g_cond_init (&self->wake);

  self->source = g_source_new (&source_funcs, sizeof (GSource));
  g_source_set_callback (self->source, NULL, self, NULL);
  g_source_attach (self->source, g_main_context_get_thread_default ());
  self->thread = g_thread_new ("query-log", run_writer, self);
  return self;
}

void
perfd_log_free (PerfdLog *self)
{
  g_mutex_lock (&self->lock);
  self->stopping = TRUE;
  g_cond_signal (&self->wake);
  g_mutex_unlock (&self->lock);
  g_thread_join (self->thread);

  g_source_destroy (self->source);
  g_source_unref (self->source);
  g_clear_pointer (&self->totals, perfd_log_totals_free);
  g_clear_pointer (&self->unwritten, g_ptr_array_unref);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->wake);
  g_free (self->path);
  g_free (self->error);
  g_free (self->last_message);
  g_free (self);
}

const char *
perfd_log_get_path (PerfdLog *self)
{
  return self->path;
}

gboolean
perfd_log_parse_size (const char *text, guint64 *bytes, GError **error)
{
  long double size;

  if (!pq_parse_quantity (text, "bytes", &size, error))
    return FALSE;
  if (size < MIN_SIZE || size > MAX_SIZE)
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                   "The size of the query log must be from 1MB to 1000TB, not “%s”.", text);
      return FALSE;
    }
  *bytes = (guint64) size;
  return TRUE;
}
