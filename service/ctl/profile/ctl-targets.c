/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-targets.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "ctl-process.h"

#define KIB ((gint64) 1024)
#define MAX_LOCKED_BYTES (64 * KIB * KIB)
/* Events can come in bursts, and time cannot. */
#define CLOCK_BUFFER_BYTES (512 * KIB)
#define EVENTS_BUFFER_BYTES (4096 * KIB)
/* Room is left for at least this many threads more, with ever smaller buffers. */
#define MIN_EXPECTED 16

static void
clear_process (gpointer process)
{
  ctl_layout_unref (((CtlProcess *) process)->layout);
}

static void
unref_process (gpointer process)
{
  g_rc_box_release_full (process, clear_process);
}

static void
free_thread (gpointer data)
{
  CtlThread *thread = data;

  g_clear_pointer (&thread->sampler, ctl_sampler_free);
  unref_process (thread->process);
  g_free (thread);
}

static gint64
get_lockable_bytes (void)
{
  gint64 for_perf = ctl_read_sysctl ("perf_event_mlock_kb", 0) * KIB * g_get_num_processors ();
  struct rlimit limit;

  if (geteuid () == 0 || getrlimit (RLIMIT_MEMLOCK, &limit) < 0)
    return MAX_LOCKED_BYTES;
  return MIN (for_perf + (gint64) MIN (limit.rlim_max, (rlim_t) MAX_LOCKED_BYTES),
              MAX_LOCKED_BYTES);
}

void
ctl_targets_init (CtlTargets *self, const CtlSampling *sampling)
{
  *self = (CtlTargets){
    .sampling = sampling,
    .epoll_fd = epoll_create1 (EPOLL_CLOEXEC),
    .processes = g_hash_table_new_full (NULL, NULL, NULL, unref_process),
    .threads = g_hash_table_new_full (NULL, NULL, NULL, free_thread),
    .lockable = get_lockable_bytes (),
    .refused = g_hash_table_new (NULL, NULL),
    .admitted = g_hash_table_new (NULL, NULL),
  };
  g_mutex_init (&self->lock);
}

void
ctl_targets_clear (CtlTargets *self)
{
  g_hash_table_unref (self->threads);
  g_hash_table_unref (self->processes);
  g_hash_table_unref (self->refused);
  g_hash_table_unref (self->admitted);
  g_mutex_clear (&self->lock);
  close (self->epoll_fd);
}

gboolean
ctl_targets_have_had (CtlTargets *self, int pid)
{
  gboolean found;

  g_mutex_lock (&self->lock);
  found = g_hash_table_contains (self->admitted, GINT_TO_POINTER (pid));
  g_mutex_unlock (&self->lock);
  return found;
}

void
ctl_targets_refuse (CtlTargets *self, int id, int failure)
{
  if (failure == ESRCH || failure == ENOENT)
    return;
  g_hash_table_add (self->refused, GINT_TO_POINTER (id));
  self->refusal = failure;
}

static void
open_sampler (CtlTargets *self, CtlThread *thread)
{
  gboolean is_bursty =
      self->sampling->kind == CTL_SAMPLING_EVENTS || self->sampling->period < 2000000;
  gint64 n_to_come = (gint64) self->n_expected - g_hash_table_size (self->threads);
  gint64 share = self->lockable / (MAX (n_to_come, 0) + MIN_EXPECTED);
  gint64 size = CLAMP (share, 1, is_bursty ? EVENTS_BUFFER_BYTES : CLOCK_BUFFER_BYTES);

  thread->sampler = ctl_sampler_new (self->sampling, thread->tid, size);
  if (thread->sampler == NULL)
    {
      ctl_targets_refuse (self, thread->tid, errno);
      return;
    }
  self->lockable -= (gint64) ctl_sampler_get_size (thread->sampler);
  epoll_ctl (self->epoll_fd, EPOLL_CTL_ADD, ctl_sampler_get_fd (thread->sampler),
             &(struct epoll_event){ EPOLLIN, { thread } });
}

void
ctl_targets_add_thread (CtlTargets *self, CtlProcess *process, int tid)
{
  CtlThread *thread;

  if (g_hash_table_contains (self->threads, GINT_TO_POINTER (tid)))
    return;

  thread = g_new (CtlThread, 1);
  *thread = (CtlThread){ g_rc_box_acquire (process), tid, tid };
  process->n_threads++;
  if (self->sampling->kind != CTL_SAMPLING_WAITS)
    open_sampler (self, thread);
  self->n_sampled += thread->sampler != NULL || self->sampling->kind == CTL_SAMPLING_WAITS;
  if (process->inner_pid != process->pid)
    thread->inner_tid = ctl_process_get_inner_id (process->pid, tid);
  g_hash_table_insert (self->threads, GINT_TO_POINTER (tid), thread);
}

void
ctl_targets_remove_thread (CtlTargets *self, CtlThread *thread)
{
  if (thread->sampler != NULL)
    self->lockable += (gint64) ctl_sampler_get_size (thread->sampler);
  if (--thread->process->n_threads == 0)
    g_hash_table_remove (self->processes, GINT_TO_POINTER (thread->process->pid));
  g_hash_table_remove (self->threads, GINT_TO_POINTER (thread->tid));
}

void
ctl_targets_read_layout (CtlTargets *self, CtlProcess *process)
{
  gboolean has_area;
  CtlLayout *layout = ctl_layout_read (process->pid, process->trails->inode, &has_area);

  process->layout_time = ctl_now ();
  if (layout == NULL)
    return;
  ctl_layout_unref (process->layout);
  process->layout = layout;
  process->is_stranger = !has_area && !self->follows_all;
}

/* (nullable) A pid is only a claim, until the process is seen to map the area. */
static CtlLayout *
read_layout_of_member (CtlTargets *self, int pid, const CtlTrails *trails)
{
  gboolean has_area;
  g_autoptr (CtlLayout) layout = ctl_layout_read (pid, trails->inode, &has_area);

  if (layout == NULL)
    ctl_targets_refuse (self, pid, errno);
  return has_area || self->follows_all ? g_steal_pointer (&layout) : NULL;
}

/* Returns it if it is new and a member; without its other threads. */
static CtlProcess *
admit_process (CtlTargets *self, int pid, CtlTrails *trails, const CtlProcess *parent)
{
  CtlLayout *layout;
  CtlProcess *process;
  CtlThread *first;

  if (g_hash_table_contains (self->processes, GINT_TO_POINTER (pid)) ||
      g_hash_table_contains (self->threads, GINT_TO_POINTER (pid)))
    return NULL;
  layout =
      parent != NULL ? ctl_layout_ref (parent->layout) : read_layout_of_member (self, pid, trails);
  if (layout == NULL)
    return NULL;

  process = g_rc_box_new (CtlProcess);
  *process = (CtlProcess){ pid, pid, trails, layout, .birth_time = ctl_now () };
  g_hash_table_insert (self->processes, GINT_TO_POINTER (pid), process);
  g_mutex_lock (&self->lock);
  g_hash_table_add (self->admitted, GINT_TO_POINTER (pid));
  g_mutex_unlock (&self->lock);

  /* It may be short-lived, so sampling comes first. From then on the kernel tells of new code. */
  ctl_targets_add_thread (self, process, pid);
  ctl_targets_read_layout (self, process);
  first = g_hash_table_lookup (self->threads, GINT_TO_POINTER (pid));
  if (!ctl_process_shares (pid, "ns/pid") &&
      (first->inner_tid = ctl_process_get_inner_id (pid, pid)) == 0)
    first->inner_tid = pid;
  process->inner_pid = first->inner_tid;
  return process;
}

/* Adds the threads and the descendants of the CtlProcesses in @queue, which it empties.
 * @living: (nullable): gets the tids that were seen */
static void
add_kin (CtlTargets *self, GQueue *queue, GHashTable *living)
{
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (int));

  for (CtlProcess *process; (process = g_queue_pop_head (queue)) != NULL;)
    {
      if (process->is_stranger)
        continue;

      ctl_process_list_threads (process->pid, g_array_set_size (ids, 0));
      for (guint i = 0; i < ids->len; i++)
        {
          ctl_targets_add_thread (self, process, g_array_index (ids, int, i));
          if (living != NULL)
            g_hash_table_add (living, GINT_TO_POINTER (g_array_index (ids, int, i)));
        }

      ctl_process_list_children (process->pid, g_array_set_size (ids, 0));
      for (guint i = 0; i < ids->len; i++)
        {
          CtlProcess *child =
              admit_process (self, g_array_index (ids, int, i), process->trails, NULL);

          if (child != NULL)
            g_queue_push_tail (queue, child);
        }
    }
}

void
ctl_targets_add_process (CtlTargets *self, int pid, CtlTrails *trails, CtlProcess *parent)
{
  CtlProcess *process = admit_process (self, pid, trails, parent);
  GQueue queue = G_QUEUE_INIT;

  if (process != NULL)
    g_queue_push_tail (&queue, process);
  add_kin (self, &queue, NULL);
}

GPtrArray *
ctl_targets_rescan (CtlTargets *self)
{
  g_autoptr (GHashTable) living = g_hash_table_new (NULL, NULL);
  GPtrArray *gone = g_ptr_array_new ();
  GQueue queue = G_QUEUE_INIT;
  guint64 now = ctl_now ();
  GHashTableIter iter;
  gpointer value;

  g_hash_table_iter_init (&iter, self->processes);
  while (g_hash_table_iter_next (&iter, NULL, &value))
    {
      CtlProcess *process = value;

      /* A child that connects by itself mostly does so early, so this is done ever more seldom. */
      if (now - process->layout_time > process->layout_time - process->birth_time)
        ctl_targets_read_layout (self, process);
      g_queue_push_tail (&queue, process);
    }
  add_kin (self, &queue, living);

  g_hash_table_iter_init (&iter, self->threads);
  while (g_hash_table_iter_next (&iter, NULL, &value))
    if (!g_hash_table_contains (living, GINT_TO_POINTER (((CtlThread *) value)->tid)))
      g_ptr_array_add (gone, value);
  return gone;
}

static gboolean
is_thread (const CtlThread *thread, const CtlTrails *trails, int pid, int tid)
{
  return thread->inner_tid == tid && thread->process->inner_pid == pid &&
         thread->process->trails == trails;
}

CtlThread *
ctl_targets_find_thread (CtlTargets *self, const CtlTrails *trails, int pid, int tid)
{
  gpointer thread = g_hash_table_lookup (self->threads, GINT_TO_POINTER (tid));
  GHashTableIter iter;

  if (thread != NULL && is_thread (thread, trails, pid, tid))
    return thread;
  g_hash_table_iter_init (&iter, self->threads);
  while (g_hash_table_iter_next (&iter, NULL, &thread))
    if (is_thread (thread, trails, pid, tid))
      return thread;
  return NULL;
}
