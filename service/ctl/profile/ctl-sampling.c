/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-sampling.h"

#include <errno.h>
#include <perfq.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ctl-options.h"
#include "ctl-sample.h"

#define NS_PER_SECOND 1000000000
/* A prime, so that it keeps step with no loop. */
#define DEFAULT_PERIOD 101

int
ctl_open_counter (const struct perf_event_attr *attr, int tid)
{
  return (int) syscall (SYS_perf_event_open, attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

gint64
ctl_read_sysctl (const char *name, gint64 otherwise)
{
  g_autofree char *path = g_build_filename ("/proc/sys/kernel", name, NULL);
  g_autofree char *text = NULL;

  return g_file_get_contents (path, &text, NULL, NULL) ? g_ascii_strtoll (text, NULL, 10)
                                                       : otherwise;
}

static gboolean
check_processor (GError **error)
{
  if (CTL_PERF_REGISTER_MASK != 0)
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
               "Stacks can be read only on x86-64 and arm64.");
  return FALSE;
}

gboolean
ctl_sampling_init_waits (CtlSampling *self, guint frequency, GError **error)
{
  *self = (CtlSampling){ CTL_SAMPLING_WAITS, "blocked-time" };
  self->period = NS_PER_SECOND / (frequency != 0 ? frequency : CTL_DEFAULT_FREQUENCY);
  return check_processor (error);
}

static CtlSamplingKind
choose_kind (PerfEventInfo *info, const struct perf_event_attr *attr)
{
  PerfEventKind kind = perf_event_info_get_kind (info);

  if (kind == PERF_EVENT_KIND_HARDWARE || kind == PERF_EVENT_KIND_PMU)
    return CTL_SAMPLING_HARDWARE;
  if (attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK)
    return CTL_SAMPLING_CLOCK;
  return CTL_SAMPLING_EVENTS;
}

static gboolean
choose_period (CtlSampling *self, guint frequency, guint64 period, GError **error)
{
  if (frequency != 0 && period != 0)
    return ctl_usage_error (error, "Give --frequency or --period, not both.");
  if (self->kind == CTL_SAMPLING_CLOCK && period != 0)
    return ctl_usage_error (error, "Time is sampled by --frequency, not by --period.");
  if (self->kind == CTL_SAMPLING_EVENTS && frequency != 0)
    return ctl_usage_error (
        error, "%s is sampled at one event in %u, not by time. --period N changes that.",
        self->event, DEFAULT_PERIOD);

  self->period = period;
  if (self->kind == CTL_SAMPLING_CLOCK)
    self->period = NS_PER_SECOND / (frequency != 0 ? frequency : CTL_DEFAULT_FREQUENCY);
  else if (self->kind == CTL_SAMPLING_EVENTS && period == 0)
    self->period = DEFAULT_PERIOD;
  return TRUE;
}

static void
complete_attr (const CtlSampling *self, struct perf_event_attr *attr, guint frequency)
{
  attr->size = sizeof *attr;
  attr->disabled = TRUE;
  attr->freq = self->period == 0;
  attr->sample_period = self->period;
  if (attr->freq)
    attr->sample_freq = frequency != 0 ? frequency : CTL_DEFAULT_FREQUENCY;

  /* With the period in its samples, the kernel would sample every one of its own events. */
  attr->sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attr->sample_type |= self->kind == CTL_SAMPLING_HARDWARE ? PERF_SAMPLE_PERIOD : PERF_SAMPLE_READ;
  attr->sample_regs_user = CTL_PERF_REGISTER_MASK;
  attr->sample_stack_user = CTL_STACK_BYTES;
  attr->use_clockid = TRUE;
  attr->clockid = CLOCK_MONOTONIC;

  /* Every record wakes us: a step must be looked up before its ring comes round, and a new thread
   * sampled before it ends. */
  attr->watermark = attr->wakeup_watermark = 1;
}

/* Of new threads and new code. A clock stops after its first sample until we start it again, and
 * tells nothing meanwhile, so it gets a companion that takes no sample and never stops. */
static void
ask_for_news (CtlSampling *self)
{
  struct perf_event_attr *attr = self->attrs;

  if (self->kind == CTL_SAMPLING_CLOCK)
    {
      attr = &self->attrs[self->n_attrs++];
      *attr = self->attrs[0];
      attr->sample_period = 0;
    }
  attr->task = attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = TRUE;
}

/* Returns errno. */
static int
try_counter (const struct perf_event_attr *attr)
{
  int fd = ctl_open_counter (attr, 0);

  if (fd < 0)
    return errno;
  close (fd);
  return 0;
}

static gboolean
needs_kernel (const struct perf_event_attr *attr)
{
  return attr->exclude_user || attr->type == PERF_TYPE_TRACEPOINT ||
         (attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                               attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
                                               attr->config == PERF_COUNT_SW_CGROUP_SWITCHES));
}

static gboolean
explain_refusal (const CtlSampling *self, int failure, GError **error)
{
  gint64 paranoid = ctl_read_sysctl ("perf_event_paranoid", 0);
  int allowed = needs_kernel (self->attrs) ? 1 : 2;
  gboolean is_denied = failure == EACCES || failure == EPERM;

  if (is_denied && paranoid > allowed)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                 "Cannot sample %s while kernel.perf_event_paranoid is %d. Run perfqctl as root, "
                 "or allow it with “sudo sysctl kernel.perf_event_paranoid=%d”.",
                 self->event, (int) paranoid, allowed);
  else if (is_denied || failure == ENOSYS)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                 "Cannot sample %s: a sandbox or a security module refuses perf_event_open. Give "
                 "the container CAP_PERFMON, or run perfqctl outside it.",
                 self->event);
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                 "This machine cannot sample %s: %s. “perfqctl doctor %s” tells whether it can "
                 "count it.",
                 self->event, failure == ENOENT ? "it has no such counter" : g_strerror (failure),
                 self->event);
  return FALSE;
}

static gboolean
try_counters (CtlSampling *self, GError **error)
{
  for (guint i = 0; i < self->n_attrs; i++)
    {
      struct perf_event_attr *attr = &self->attrs[i];
      int failure = try_counter (attr);

      if (failure == EACCES && !attr->exclude_kernel && !needs_kernel (attr))
        {
          self->lacks_kernel = attr->exclude_kernel = attr->exclude_hv = TRUE;
          failure = try_counter (attr);
        }
      if (failure == EINVAL || failure == EOPNOTSUPP)
        {
          attr->exclude_guest = TRUE;
          failure = try_counter (attr);
        }
      if (failure != 0)
        return explain_refusal (self, failure, error);
    }
  return self->n_attrs > 0 || explain_refusal (self, ENOENT, error);
}

static gboolean
can_be_sampled (PerfEventKind kind)
{
  return kind <= PERF_EVENT_KIND_PMU;
}

gboolean
ctl_sampling_init (CtlSampling *self,
                   const char *event,
                   guint frequency,
                   guint64 period,
                   GError **error)
{
  g_autofree char *name = g_strstrip (g_utf8_make_valid (event != NULL ? event : "task-clock", -1));
  g_autoptr (PerfEventInfo) info = perf_event_info_lookup (name, error);

  if (info == NULL || !check_processor (error))
    return FALSE;
  *self = (CtlSampling){ .event = g_intern_string (perf_event_info_get_name (info)) };
  if (!can_be_sampled (perf_event_info_get_kind (info)))
    return ctl_usage_error (error,
                            "%s is only counted, and cannot be sampled. Try page-faults or "
                            "cache-misses, or --waits for the time spent blocked.",
                            self->event);

  while (self->n_attrs < CTL_MAX_COUNTERS &&
         perf_event_info_fill_attr (info, self->n_attrs, &self->attrs[self->n_attrs]))
    self->n_attrs++;
  self->kind = choose_kind (info, self->attrs);
  if (!choose_period (self, frequency, period, error))
    return FALSE;
  for (guint i = 0; i < self->n_attrs; i++)
    complete_attr (self, &self->attrs[i], frequency);
  ask_for_news (self);
  return try_counters (self, error);
}
