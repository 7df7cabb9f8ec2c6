/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-collector.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ctl-waits.h"

#define MS G_GUINT64_CONSTANT (1000000)
#define RENEW_MS 200
#define RESCAN_NS (1000 * MS)
#define MIN_LAYOUT_AGE_NS (200 * MS)
#define MAX_WAITING_BYTES ((gsize) 32 * 1024 * 1024)
/* A poll that is later than this cannot speak for the time since the last. */
#define MAX_POLL_DELAY_NS (100 * MS)
#define TURN_NS (MS / 10)

void
ctl_collector_init (CtlCollector *self, const CtlSampling *sampling)
{
  *self = (CtlCollector){
    .areas = g_ptr_array_new_with_free_func ((GDestroyNotify) ctl_trails_free),
    .samples = g_async_queue_new_full ((GDestroyNotify) ctl_sample_free),
    .stop_fd = eventfd (0, EFD_CLOEXEC),
  };
  ctl_targets_init (&self->targets, sampling);
  epoll_ctl (self->targets.epoll_fd, EPOLL_CTL_ADD, self->stop_fd,
             &(struct epoll_event){ EPOLLIN });
}

void
ctl_collector_clear (CtlCollector *self)
{
  ctl_collector_stop (self);
  ctl_targets_clear (&self->targets);
  g_ptr_array_unref (self->areas);
  g_async_queue_unref (self->samples);
  close (self->stop_fd);
}

guint
ctl_collector_count_samples (CtlCollector *self)
{
  return g_async_queue_length (self->samples);
}

CtlSample *
ctl_collector_take_sample (CtlCollector *self)
{
  CtlSample *sample = g_async_queue_pop (self->samples);

  self->waiting_bytes -= sizeof *sample + sample->stack_size;
  return sample;
}

/* Takes @sample. */
static void
queue_sample (CtlCollector *self, CtlProcess *process, CtlSample *sample, CtlStay stay)
{
  sample->id = stay.id;
  sample->is_unchanged = stay.since <= sample->previous_time;
  if (stay.trail != NULL && stay.id != 0)
    sample->name = perfq_trail_dup_name (stay.trail, stay.id, NULL);

  /* The news of a dlopen may have been lost, or be in another thread's buffer. */
  if (sample->amount > 0 && ctl_now () > process->layout_time + MIN_LAYOUT_AGE_NS &&
      (self->targets.sampling->kind == CTL_SAMPLING_WAITS
           ? ctl_now () > process->layout_time + RESCAN_NS
           : ctl_layout_find (process->layout, sample->registers[CTL_PROGRAM_COUNTER]) == NULL))
    ctl_targets_read_layout (&self->targets, process);
  sample->layout = ctl_layout_ref (process->layout);
  sample->pid = process->pid;

  if (!process->is_stranger && self->waiting_bytes < MAX_WAITING_BYTES)
    {
      self->waiting_bytes += sizeof *sample + sample->stack_size;
      g_async_queue_push (self->samples, sample);
    }
  else
    {
      self->n_lost += !process->is_stranger;
      ctl_sample_free (sample);
    }
}

static void
change_layout (CtlProcess *process, const CtlMapping *mapping)
{
  g_autoptr (CtlLayout) old = process->layout;

  process->layout = ctl_layout_change (old, mapping);
}

static void
take_news (CtlCollector *self, CtlThread *thread, CtlNews *news)
{
  CtlProcess *process = thread->process;

  switch (news->kind)
    {
    case CTL_NEWS_SAMPLE:
      queue_sample (self, process, news->sample,
                    ctl_trails_look_up (process->trails, process->inner_pid, thread->inner_tid,
                                        news->sample->time));
      break;
    case CTL_NEWS_LOSS:
      self->n_lost += news->n_lost;
      break;
    case CTL_NEWS_BIRTH:
      if (news->pid == process->pid)
        ctl_targets_add_thread (&self->targets, process, news->tid);
      else if (!process->is_stranger && news->pid > 0)
        ctl_targets_add_process (&self->targets, news->pid, process->trails, process);
      break;
    case CTL_NEWS_MAPPING:
      change_layout (process, &news->mapping);
      break;
    case CTL_NEWS_EXEC:
      change_layout (process, NULL);
      process->is_stranger = !self->targets.follows_all;
      break;
    }
}

static void
read_news (CtlCollector *self, CtlThread *thread)
{
  CtlNews news;

  while (ctl_sampler_read (thread->sampler, &news))
    take_news (self, thread, &news);
}

static void
finish_thread (CtlCollector *self, CtlThread *thread)
{
  if (thread->sampler != NULL)
    {
      ctl_sampler_stop (thread->sampler);
      read_news (self, thread);
      self->paused_ns += ctl_sampler_measure_pause (thread->sampler);
    }
  ctl_targets_remove_thread (&self->targets, thread);
}

static void
rescan_targets (CtlCollector *self)
{
  g_autoptr (GPtrArray) gone = NULL;

  self->rescan_time = ctl_now ();
  gone = ctl_targets_rescan (&self->targets);
  for (guint i = 0; i < gone->len; i++)
    finish_thread (self, gone->pdata[i]);
}

static void
do_chores (CtlCollector *self)
{
  for (guint i = 0; i < self->areas->len; i++)
    if (self->targets.sampling->kind != CTL_SAMPLING_WAITS)
      ctl_trails_renew (self->areas->pdata[i]);
  if (ctl_now () > self->rescan_time + RESCAN_NS)
    rescan_targets (self);
  self->is_alone = g_hash_table_size (self->targets.threads) == 0;
}

static void
follow_samplers (CtlCollector *self)
{
  for (guint64 chore_time = 0;;)
    {
      struct epoll_event events[64];
      int n_events;

      if (ctl_now () > chore_time + RENEW_MS * MS / 2)
        {
          do_chores (self);
          chore_time = ctl_now ();
        }

      n_events = epoll_wait (self->targets.epoll_fd, events, G_N_ELEMENTS (events), RENEW_MS);
      for (int i = 0; i < n_events; i++)
        {
          CtlThread *thread = events[i].data.ptr;

          if (thread == NULL)
            return;
          read_news (self, thread);
          if ((events[i].events & EPOLLHUP) || thread->process->is_stranger)
            finish_thread (self, thread);
        }
    }
}

/* @elapsed: since the last poll */
static void
poll_thread (CtlCollector *self, CtlThread *thread, const PerfqTrail *trail, guint64 elapsed)
{
  CtlStay stay = { trail->last.id, 0, trail };
  CtlSample *sample = ctl_waits_take_sample (thread->process->pid, thread->tid);

  if (sample == NULL)
    {
      if (errno != 0)
        ctl_targets_refuse (&self->targets, thread->tid, errno);
    }
  /* It may be blocked in another query by now, or in none. */
  else if (stay.id == 0 || trail->last.id != stay.id)
    {
      self->n_lost += stay.id != 0;
      ctl_sample_free (sample);
    }
  else
    {
      sample->amount = elapsed;
      queue_sample (self, thread->process, sample, stay);
    }
}

static void
poll_area (CtlCollector *self, CtlTrails *area, guint64 elapsed)
{
  for (guint i = 0, n = perfq_trails_count (area->shared); i < n; i++)
    {
      const PerfqTrailOwner *owner = &area->shared->owners[i];
      CtlThread *thread;

      if (area->shared->trails[i].last.id == 0 || owner->process == 0)
        continue;
      thread = ctl_targets_find_thread (&self->targets, area, owner->pid, owner->tid);
      if (thread == NULL && owner->since > self->rescan_time && owner->since < ctl_now ())
        {
          rescan_targets (self);
          thread = ctl_targets_find_thread (&self->targets, area, owner->pid, owner->tid);
        }
      if (thread != NULL)
        poll_thread (self, thread, &area->shared->trails[i], elapsed);
    }
}

/* The pauses are random, so that they keep step with no timer of the host's. */
static void
poll_waits (CtlCollector *self)
{
  guint64 period = self->targets.sampling->period;

  for (guint64 last = ctl_now ();;)
    {
      guint64 due = last + (guint64) ((double) period * g_random_double_range (0.5, 1.5));
      guint64 pause = due - MIN (due, ctl_now ());
      struct timespec timeout = { (time_t) (pause / (1000 * MS)), (long) (pause % (1000 * MS)) };
      guint64 now;

      if (ppoll (&(struct pollfd){ self->stop_fd, POLLIN }, 1, &timeout, NULL) > 0)
        return;
      now = ctl_now ();
      for (guint i = 0; i < self->areas->len; i++)
        poll_area (self, self->areas->pdata[i],
                   now < due + MAX_POLL_DELAY_NS ? now - last : period);
      if (now >= due + MAX_POLL_DELAY_NS)
        self->n_lost += (now - due) / period;
      last = now;
      do_chores (self);
    }
}

/* On a busy machine a thread would get its turn just as one of the host's gives up the CPU, and so
 * see mostly the beginnings of waits. Anyone may ask for short, prompt turns. */
static void
ask_for_prompt_turns (void)
{
  struct
  {
    guint32 size, policy;
    guint64 flags;
    gint32 nice;
    guint32 priority;
    guint64 runtime, deadline, period;
  } attr = { sizeof attr, SCHED_OTHER, .nice = getpriority (PRIO_PROCESS, 0), .runtime = TURN_NS };

  if (sched_getscheduler (0) == SCHED_OTHER)
    syscall (SYS_sched_setattr, 0, &attr, 0);
}

static gpointer
run_collector (gpointer data)
{
  CtlCollector *self = data;
  g_autoptr (GList) threads = NULL;

  ask_for_prompt_turns ();
  self->rescan_time = ctl_now ();
  if (self->targets.sampling->kind == CTL_SAMPLING_WAITS)
    {
      rescan_targets (self);
      poll_waits (self);
    }
  else
    follow_samplers (self);

  /* The last news may be of further threads. */
  while ((threads = g_hash_table_get_values (self->targets.threads)) != NULL)
    while (threads != NULL)
      {
        finish_thread (self, threads->data);
        threads = g_list_delete_link (threads, threads);
      }
  if (self->paused_ns > 0)
    self->n_lost += self->paused_ns / self->targets.sampling->period;
  return NULL;
}

void
ctl_collector_start (CtlCollector *self)
{
  self->thread = g_thread_new ("collector", run_collector, self);
}

void
ctl_collector_stop (CtlCollector *self)
{
  if (self->thread == NULL)
    return;
  eventfd_write (self->stop_fd, 1);
  g_thread_join (g_steal_pointer (&self->thread));
}
