/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-profiler.h"

#include <sys/resource.h>

#include "ctl-collector.h"
#include "ctl-namer.h"
#include "ctl-obstacles.h"
#include "ctl-output.h"
#include "ctl-process.h"
#include "ctl-unwinder.h"
#include "pq-subscription.h"

#define UNWIND_EVERY_MS 50
/* A query that is still running, or was discarded, sends no result. */
#define PATIENCE_US (500 * G_TIME_SPAN_MILLISECOND)

struct _CtlProfiler
{
  CtlSampling sampling;
  CtlCollector collector;
  guint64 start_time;
  atomic_bool is_lost;
  atomic_bool is_stopped;
  atomic_bool is_ending;

  /* The worker's own while it runs. */
  GThread *worker;       /* (owned) (nullable) */
  GMainContext *context; /* (owned) */
  GSource *timer;        /* (owned) */
  PqSubscription subscription;
  CtlProfile *profile;   /* (owned) (nullable) */
  CtlUnwinder *unwinder; /* (owned) */
  CtlKernelTime kernel_time;
  CtlNamer namer;
  guint64 n_samples;
  guint64 n_cut;
  GHashTable *unknown_pids; /* (owned) those of results, that were no targets at the time */
};

static void
add_sample (CtlProfiler *self, const CtlSample *sample)
{
  gboolean is_cut;

  if (sample->amount > 0)
    {
      ctl_namer_add (&self->namer, sample, ctl_unwinder_unwind (self->unwinder, sample, &is_cut),
                     (CtlSum){ sample->amount, 1 });
      self->n_samples++;
      self->n_cut += is_cut;
    }

  if (!sample->is_unchanged)
    self->kernel_time.unseen_ns += sample->unseen_ns;
  else if (sample->unseen_ns > 0)
    ctl_namer_add (&self->namer, sample,
                   ctl_profile_get_mark (self->profile, NULL, CTL_KERNEL_FRAME),
                   (CtlSum){ sample->unseen_ns });
}

/* Only those that are waiting now, or a flood of them would keep the results out. */
static gboolean
add_samples (gpointer data)
{
  CtlProfiler *self = data;

  for (guint n = ctl_collector_count_samples (&self->collector); n > 0; n--)
    {
      g_autoptr (CtlSample) sample = ctl_collector_take_sample (&self->collector);

      add_sample (self, sample);
    }
  return G_SOURCE_CONTINUE;
}

/* Another application may have the same name, and its CPU time is none of this profile's. */
static void
take_result (CtlProfiler *self, const PqResult *result)
{
  gboolean is_ours =
      result->pid == 0 || ctl_targets_have_had (&self->collector.targets, (int) result->pid);

  ctl_namer_take_result (&self->namer, result, is_ours);
  if (!is_ours && !self->is_stopped && result->start_ns > self->profile->start_ns)
    g_hash_table_add (self->unknown_pids, GUINT_TO_POINTER (result->pid));
}

static void
on_batch (PqBatch *batch, gpointer data)
{
  CtlProfiler *self = data;

  if (batch == NULL)
    add_samples (self);
  for (gsize i = 0; batch != NULL && i < batch->n_results; i++)
    take_result (self, &batch->results[i]);
}

CtlProfiler *
ctl_profiler_new (GDBusConnection *bus,
                  const char *app,
                  const CtlSampling *sampling,
                  GError **error)
{
  g_autoptr (CtlProfiler) self = g_new0 (CtlProfiler, 1);
  gboolean misses_ticks = sampling->kind == CTL_SAMPLING_CLOCK && sampling->lacks_kernel;
  GVariant *choice =
      app != NULL ? g_variant_new_parsed ("{'app': <%s>}", app) : g_variant_new ("a{sv}", NULL);
  gboolean is_subscribed;

  self->sampling = *sampling;
  self->profile = ctl_profile_new ();
  self->profile->app = g_strdup (app);
  self->profile->event = sampling->event;
  self->profile->period = sampling->period;
  self->profile->is_time =
      sampling->kind == CTL_SAMPLING_CLOCK || sampling->kind == CTL_SAMPLING_WAITS;
  self->unknown_pids = g_hash_table_new (NULL, NULL);
  self->unwinder = ctl_unwinder_new (self->profile);
  ctl_collector_init (&self->collector, &self->sampling);
  ctl_kernel_time_init (&self->kernel_time);
  ctl_namer_init (&self->namer, self->profile, misses_ticks ? &self->kernel_time : NULL);

  self->context = g_main_context_new ();
  self->timer = g_timeout_source_new (UNWIND_EVERY_MS);
  g_source_set_callback (self->timer, add_samples, self, NULL);
  g_source_attach (self->timer, self->context);

  g_main_context_push_thread_default (self->context);
  is_subscribed = pq_subscription_start (&self->subscription, bus, choice, on_batch, self, error);
  g_main_context_pop_thread_default (self->context);
  return is_subscribed ? g_steal_pointer (&self) : NULL;
}

static void
stop_worker (CtlProfiler *self)
{
  self->is_ending = TRUE;
  g_main_context_wakeup (self->context);
  if (self->worker != NULL)
    g_thread_join (g_steal_pointer (&self->worker));
}

void
ctl_profiler_free (CtlProfiler *self)
{
  ctl_collector_stop (&self->collector);
  stop_worker (self);
  pq_subscription_clear (&self->subscription);
  g_source_destroy (self->timer);
  g_source_unref (self->timer);
  /* GDBus lets go of a subscription from its context. */
  while (g_main_context_iteration (self->context, FALSE))
    continue;
  g_main_context_unref (self->context);

  ctl_namer_clear (&self->namer);
  ctl_kernel_time_clear (&self->kernel_time);
  ctl_collector_clear (&self->collector);
  ctl_unwinder_free (self->unwinder);
  g_hash_table_unref (self->unknown_pids);
  g_clear_pointer (&self->profile, ctl_profile_free);
  g_free (self);
}

static void
raise_limit (int resource)
{
  struct rlimit limit;

  if (getrlimit (resource, &limit) == 0)
    setrlimit (resource, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

/* Not before a command has started, which would inherit the limits. */
static void
begin_sampling (CtlProfiler *self)
{
  if (self->start_time != 0)
    return;
  raise_limit (RLIMIT_NOFILE);
  raise_limit (RLIMIT_MEMLOCK);
  self->start_time = ctl_now ();
  self->profile->start_ns = (guint64) g_get_real_time () * 1000;
}

static gboolean
is_waits (const CtlProfiler *self)
{
  return self->sampling.kind == CTL_SAMPLING_WAITS;
}

static void
add_area (CtlProfiler *self, CtlTrails *trails)
{
  g_ptr_array_add (self->collector.areas, trails);
  if (!is_waits (self))
    ctl_trails_renew (trails);
}

gboolean
ctl_profiler_add_app (CtlProfiler *self, const PqApp *app, GError **error)
{
  g_autoptr (GArray) pids = g_array_new (FALSE, FALSE, sizeof (int));
  g_autoptr (GArray) threads = g_array_new (FALSE, FALSE, sizeof (int));
  CtlTargets *targets = &self->collector.targets;
  guint n_refused = g_hash_table_size (targets->refused);
  guint n_sampled = targets->n_sampled;
  const guint32 *members = &app->pid;
  gsize n_members = 1;
  CtlTrails *trails;

  if (app->pids != NULL)
    members = g_variant_get_fixed_array (app->pids, &n_members, sizeof *members);
  g_array_append_vals (pids, members, n_members);
  if ((trails = ctl_obstacles_pass (app, pids, is_waits (self), error)) == NULL)
    return FALSE;

  add_area (self, trails);
  for (guint i = 0; i < pids->len; i++)
    ctl_process_list_threads (g_array_index (pids, int, i), threads);
  targets->n_expected += threads->len;
  begin_sampling (self);
  for (guint i = 0; i < pids->len; i++)
    ctl_targets_add_process (targets, g_array_index (pids, int, i), trails, NULL);

  if (targets->n_sampled > n_sampled || g_hash_table_size (targets->refused) == n_refused)
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "Cannot sample the threads of %s (%u): %s",
               app->name, app->pid, ctl_obstacles_explain (targets->refusal, is_waits (self)));
  return FALSE;
}

gboolean
ctl_profiler_expect_command (CtlProfiler *self, int fd, GError **error)
{
  CtlTrails *trails = ctl_trails_new (fd, NULL);

  if (trails == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                   "A profile needs a file in memory to share with the command, and there is none. "
                   "Raise “ulimit -n” and “ulimit -f”.");
      return FALSE;
    }
  add_area (self, trails);
  self->collector.targets.follows_all = TRUE;
  return TRUE;
}

void
ctl_profiler_add_command (CtlProfiler *self, GPid pid)
{
  begin_sampling (self);
  ctl_targets_add_process (&self->collector.targets, pid, self->collector.areas->pdata[0], NULL);
}

static gpointer
run_worker (gpointer data)
{
  CtlProfiler *self = data;

  while (!self->is_ending)
    {
      g_main_context_iteration (self->context, TRUE);
      self->is_lost = self->subscription.is_lost || self->subscription.error != NULL ||
                      g_dbus_connection_is_closed (self->subscription.bus);
    }
  return NULL;
}

void
ctl_profiler_start (CtlProfiler *self)
{
  ctl_collector_start (&self->collector);
  self->worker = g_thread_new ("unwinder", run_worker, self);
}

gboolean
ctl_profiler_is_over (CtlProfiler *self)
{
  return self->is_lost || self->collector.is_alone;
}

void
ctl_profiler_stop (CtlProfiler *self)
{
  self->is_stopped = TRUE;
  self->profile->duration_ns = ctl_now () - self->start_time;
  ctl_collector_stop (&self->collector);
}

static void
await_results (CtlProfiler *self)
{
  guint64 n_settled = G_MAXUINT64;
  gint64 deadline = 0;

  self->namer.end_ns = self->profile->start_ns + self->profile->duration_ns;
  add_samples (self);
  while (ctl_namer_is_waiting (&self->namer) && !self->is_lost)
    {
      if (self->namer.n_settled != n_settled)
        deadline = g_get_monotonic_time () + PATIENCE_US;
      n_settled = self->namer.n_settled;
      if (g_get_monotonic_time () >= deadline)
        break;
      g_main_context_iteration (self->context, TRUE);
    }
  ctl_namer_finish (&self->namer);
}

static void
note_count (CtlProfiler *self, guint64 count, guint64 all, const char *what)
{
  if (count > 0)
    ctl_profile_add_note (self->profile, "%" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " %s", count,
                          all, what);
}

static void
note_shortfalls (CtlProfiler *self)
{
  const CtlTargets *targets = &self->collector.targets;
  guint n_refused = g_hash_table_size (targets->refused);
  const char *unread = ctl_unwinder_get_unread_file (self->unwinder);
  guint64 n_lost = self->collector.n_lost;

  if (self->is_lost)
    ctl_profile_add_note (self->profile, "perfqd went away, and with it the names of queries.");
  if (n_refused > 0)
    ctl_profile_add_note (self->profile, "%u thread%s could not be sampled: %s", n_refused,
                          ctl_plural (n_refused),
                          ctl_obstacles_explain (targets->refusal, is_waits (self)));
  note_count (self, n_lost, n_lost + self->n_samples,
              "samples were lost: they came faster than perfqctl could take them.");
  note_count (self, self->n_cut, self->n_samples,
              "stacks are cut, and begin with " CTL_CUT_FRAME ".");
  if (unread != NULL)
    ctl_profile_add_note (self->profile,
                          "Stacks end at “%s”, which could not be read. If it has been replaced, "
                          "restart the application or run perfqctl as root.",
                          unread);
  note_count (self, self->namer.n_unknown, self->n_samples,
              "samples are under " CTL_UNKNOWN_QUERY ": queries went by too fast to follow.");
  note_count (self, self->namer.n_early, self->n_samples,
              "samples are of queries that gave no result, and have the name they had then.");

  if (self->namer.kernel_time != NULL)
    ctl_profile_add_note (self->profile,
                          "Only root may sample the kernel here, so " CTL_KERNEL_FRAME
                          " is the CPU time that had no sample, and has no callers.");
  else if (self->sampling.lacks_kernel)
    ctl_profile_add_note (self->profile,
                          "Only root may sample the kernel here, so its events are left out.");
}

CtlProfile *
ctl_profiler_finish (CtlProfiler *self, gboolean is_sampled)
{
  stop_worker (self);
  await_results (self);
  self->kernel_time.lacks_results |= self->subscription.n_dropped > 0 || self->is_lost;
  if (self->namer.kernel_time != NULL)
    ctl_kernel_time_share_out (&self->kernel_time, self->profile);
  if (is_sampled)
    ctl_profile_rename (self->profile, CTL_NO_QUERY, CTL_NO_COUNTED_QUERY);
  note_shortfalls (self);

  pq_subscription_clear (&self->subscription);
  return g_steal_pointer (&self->profile);
}

guint
ctl_profiler_count_namesakes (CtlProfiler *self)
{
  GHashTableIter iter;
  guint count = 0;
  gpointer pid;

  g_hash_table_iter_init (&iter, self->unknown_pids);
  while (g_hash_table_iter_next (&iter, &pid, NULL))
    count += !ctl_targets_have_had (&self->collector.targets, GPOINTER_TO_INT (pid));
  return count;
}
