/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-group-private.h"

#include "counting/perf-budget-private.h"
#include <errno.h>

/* Enough for a stray signal; a storm gets a retry a second later instead. */
#define MAX_OPEN_ATTEMPTS 4
/* Tens of microseconds in user mode. Some processors' reference cycles come in steps of 40 ns. */
#define LIVENESS_LOOPS 50000

_Thread_local PerfOwnReads perf_own_reads;

static gboolean
is_software (const PerfEvent *event, guint64 configs)
{
  /* The second kind is one that is spelt by its number, as in "software/config=3/". */
  return (event->kind == PERF_EVENT_KIND_SOFTWARE || event->kind == PERF_EVENT_KIND_PMU) &&
         event->n_encodings == 1 && event->encodings[0].type == PERF_TYPE_SOFTWARE &&
         event->encodings[0].config < 64 && (configs & PERF_BIT (event->encodings[0].config));
}

gboolean
perf_event_is_scheduling (const PerfEvent *event)
{
  return is_software (event, PERF_BIT (PERF_COUNT_SW_CONTEXT_SWITCHES) |
                                 PERF_BIT (PERF_COUNT_SW_CPU_MIGRATIONS) |
                                 PERF_BIT (PERF_COUNT_SW_CGROUP_SWITCHES));
}

gboolean
perf_event_is_clock (const PerfEvent *event)
{
  return is_software (event,
                      PERF_BIT (PERF_COUNT_SW_TASK_CLOCK) | PERF_BIT (PERF_COUNT_SW_CPU_CLOCK));
}

gboolean
perf_event_is_fault (const PerfEvent *event)
{
  return is_software (event, PERF_BIT (PERF_COUNT_SW_PAGE_FAULTS) |
                                 PERF_BIT (PERF_COUNT_SW_PAGE_FAULTS_MIN) |
                                 PERF_BIT (PERF_COUNT_SW_PAGE_FAULTS_MAJ) |
                                 PERF_BIT (PERF_COUNT_SW_ALIGNMENT_FAULTS) |
                                 PERF_BIT (PERF_COUNT_SW_EMULATION_FAULTS));
}

/* The kernel opens these for user mode alone without complaint, and they read 0. */
static gboolean
needs_kernel_mode (const PerfEvent *event)
{
  return perf_event_is_scheduling (event) || event->kernel_only;
}

static gboolean
counts_reads (const PerfEvent *event)
{
  static const char *const names[] = { "syscalls:sys_enter_read", "syscalls:sys_exit_read",
                                       "raw_syscalls:sys_enter", "raw_syscalls:sys_exit", NULL };
  gsize modifier = event->modes != PERF_MODES_ANY ? strlen (":u") : 0;
  g_autofree char *name = NULL;

  if (event->kind != PERF_EVENT_KIND_TRACEPOINT)
    return FALSE;
  name = g_strndup (event->name, strlen (event->name) - modifier);
  return g_strv_contains (names, name);
}

static gboolean
is_ours (const PerfMember *member)
{
  guint64 id;

  return perf_kernel.ioctl (member->fd, PERF_EVENT_IOC_ID, (uintptr_t) &id) == 0 &&
         id == member->id;
}

/* The new member's index in self->members, or a negated errno. */
static int
open_member (PerfGroup *self, struct perf_event_attr *attr, int cpu)
{
  int leader = self->n_members > 0 ? self->members[0].fd : -1;
  pid_t pid = cpu < 0 ? 0 : -1; /* this thread, or all on that CPU */
  PerfMember member = { 0 };

  for (guint attempt = 1; (member.fd = perf_kernel.event_open (attr, pid, cpu, leader)) < 0;
       attempt++)
    {
      /* Apple's PMUs cannot count inside a guest, and want to be told not to. */
      if (errno == EOPNOTSUPP && !attr->exclude_guest)
        attr->exclude_guest = TRUE;
      else if (errno != EINTR || attempt >= MAX_OPEN_ATTEMPTS)
        return -errno;
    }
  if (perf_kernel.ioctl (member.fd, PERF_EVENT_IOC_ID, (uintptr_t) &member.id) < 0)
    {
      int error = errno;

      perf_kernel.close (member.fd);
      return -error;
    }
  self->members = g_renew (PerfMember, self->members, self->n_members + 1);
  self->members[self->n_members] = member;
  return (int) self->n_members++;
}

/* Asks for user-space access to a core event, where one has to ask. */
static void
request_user_reads (struct perf_event_attr *attr)
{
#ifdef __aarch64__
  /* The "rdpmc" term of armv8_pmuv3. With "long", most processors would refuse the event. */
  if ((attr->config1 & 1) == 0)
    attr->config1 |= 2;
#endif
}

static struct perf_event_attr
make_attr (const PerfEvent *event, const PerfEncoding *encoding, gboolean sampled)
{
  struct perf_event_attr attr = {
    .size = sizeof attr,
    .type = encoding->type,
    .bp_type = encoding->bp_type,
    .config = encoding->config,
    .config1 = encoding->config1,
    .config2 = encoding->config2,
    .read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
    .sample_period = sampled ? 1 : 0,
    .exclude_user = event->modes == PERF_MODES_KERNEL,
    .exclude_kernel = event->modes == PERF_MODES_USER,
    .exclude_hv = event->modes != PERF_MODES_ANY,
    /* Nobody waits on the ring, so let it wake them as seldom as it can. */
    .watermark = TRUE,
    .wakeup_watermark = G_MAXINT,
  };

  if (event->kind == PERF_EVENT_KIND_HARDWARE && !encoding->hybrid)
    request_user_reads (&attr);
  return attr;
}

gboolean
perf_group_add (PerfGroup *self,
                const PerfEvent *event,
                const PerfEncoding *encoding,
                gboolean sampled,
                PerfOutcome *outcome)
{
  struct perf_event_attr attr = make_attr (event, encoding, sampled);
  gboolean may_narrow = event->modes == PERF_MODES_ANY && event->kind != PERF_EVENT_KIND_MACHINE;
  gboolean narrowed = may_narrow && (outcome->flags & PERF_EVENT_FLAGS_USER_ONLY);
  int opened = -EACCES;

  if (event->modes == PERF_MODES_USER && needs_kernel_mode (event))
    {
      *outcome = (PerfOutcome){ .cause = perf_cause_get (PERF_CAUSE_KERNEL_MODE_ONLY) };
      return FALSE;
    }

  attr.disabled = self->n_members == 0;
  attr.pinned = attr.disabled && self->pinned;
  self->pmu = encoding->pmu;
  if (attr.disabled && self->leader_reads_alone)
    attr.read_format = (attr.read_format & ~PERF_FORMAT_GROUP) | PERF_FORMAT_ID;
  self->hybrid |= encoding->hybrid;
  self->has_slots |= encoding->needs_slots;
  if (!narrowed)
    {
      opened = open_member (self, &attr, encoding->cpu);
      outcome->cause = PERF_NO_CAUSE;
      if (opened < 0)
        outcome->cause = perf_cause_get (perf_cause_of_open (-opened, event, !attr.exclude_kernel));
    }

  /* Only this second try tells an event that is denied from one that does not exist. */
  if (may_narrow && (opened == -EACCES || opened == -EPERM) && !needs_kernel_mode (event))
    {
      attr.exclude_kernel = attr.exclude_hv = TRUE;
      opened = open_member (self, &attr, encoding->cpu);
      /* A PMU that cannot tell the modes apart says EINVAL, so the denial stands. */
      if (opened < 0 && (opened != -EINVAL || event->kind == PERF_EVENT_KIND_HARDWARE))
        outcome->cause = perf_cause_get (perf_cause_of_open (-opened, event, FALSE));
    }

  outcome->counts = opened >= 0;
  outcome->flags = outcome->counts && attr.exclude_kernel ? PERF_EVENT_FLAGS_USER_ONLY : 0;
  if (outcome->counts && counts_reads (event))
    self->sees_reads |= PERF_BIT (opened);
  return outcome->counts;
}

static void
close_member (PerfMember *member, gboolean inherited)
{
  if (member->page != NULL && !inherited)
    perf_budget_unmap (member->page, member->n_pages);
  if (is_ours (member))
    perf_kernel.close (member->fd);
}

void
perf_group_remove_last (PerfGroup *self)
{
  self->n_members--;
  self->sees_reads &= ~PERF_BIT (self->n_members);
  close_member (&self->members[self->n_members], FALSE);
}

void
perf_group_close (PerfGroup *self, gboolean inherited)
{
  while (self->n_members > 0)
    close_member (&self->members[--self->n_members], inherited);
  g_free (self->members);
  *self = (PerfGroup){ 0 };
}

gboolean
perf_group_enable (PerfGroup *self)
{
  return perf_kernel.ioctl (self->members[0].fd, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

/* Those of @members that have not counted, although the group ran from one reading to the other. */
static guint64
select_silent (guint64 members, const guint64 *before, const guint64 *after)
{
  if (after[PERF_READING_RUNNING] - before[PERF_READING_RUNNING] !=
      after[PERF_READING_ENABLED] - before[PERF_READING_ENABLED])
    return 0;
  PERF_FOR_EACH_BIT (i, members)
    if (after[PERF_READING_VALUES + i] != 0)
      members &= ~PERF_BIT (i);
  return members;
}

gboolean
perf_group_try (PerfGroup *self, guint64 *dead)
{
  guint64 before[PERF_READING_VALUES + PERF_MAX_EVENTS];
  guint64 after[PERF_READING_VALUES + PERF_MAX_EVENTS];
  gboolean runs = perf_group_read_into (self, before) && perf_group_enable (self) &&
                  perf_group_read_into (self, after) &&
                  after[PERF_READING_RUNNING] > before[PERF_READING_RUNNING];

  *dead = runs ? select_silent (*dead, before, after) : 0;
  if (*dead != 0)
    {
      for (volatile guint i = 0; i < LIVENESS_LOOPS; i++)
        continue;
      *dead = perf_group_read_into (self, after) ? select_silent (*dead, before, after) : 0;
    }
  perf_kernel.ioctl (self->members[0].fd, PERF_EVENT_IOC_DISABLE, 0);
  return runs;
}

/* The host may have another file under that number. A group's size tells, or a lone value's id. */
static gboolean
read_member (PerfGroup *self, const PerfMember *member, guint64 *reading, gboolean is_alone)
{
  guint n_words = PERF_READING_VALUES + (is_alone ? 1 : self->n_members);
  gssize size = (gssize) (n_words * sizeof *reading);
  gssize got;

  if (G_UNLIKELY (self->lost))
    return FALSE;
  got = perf_kernel.read (member->fd, reading, size);
  perf_own_reads.calls++;
  perf_own_reads.bytes += MAX (got, 0);
  if (G_LIKELY (got == size && (is_alone ? reading[PERF_READING_VALUES] == member->id
                                         : reading[PERF_READING_N_MEMBERS] == self->n_members)))
    return TRUE;
  self->lost = !is_ours (member);
  return FALSE;
}

gboolean
perf_group_read_leader (PerfGroup *self, guint64 *reading)
{
  guint64 enabled = self->reading[PERF_READING_ENABLED];

  /* The kernel puts a lone value where a group has its size, and its id after the times. */
  if (!read_member (self, self->members, reading, TRUE))
    return FALSE;
  reading[PERF_READING_VALUES] = reading[PERF_READING_N_MEMBERS];
  return reading[PERF_READING_ENABLED] != enabled;
}

gboolean
perf_group_read_into (PerfGroup *self, guint64 *reading)
{
  if (self->leader_reads_alone && self->n_members == 1)
    return perf_group_read_leader (self, reading);
  if (!read_member (self, &self->members[self->leader_reads_alone], reading, FALSE))
    return FALSE;
  PERF_FOR_EACH_BIT (i, self->sees_reads)
    reading[PERF_READING_VALUES + i] -= perf_own_reads.calls;
  return TRUE;
}

gboolean
perf_group_read (PerfGroup *self)
{
  guint64 enabled = self->reading[PERF_READING_ENABLED];

  /* This thread is running, so its groups' time stands still only if the host
   * has switched them off, with prctl(PR_TASK_PERF_EVENTS_DISABLE). */
  return perf_group_read_into (self, self->reading) &&
         self->reading[PERF_READING_ENABLED] != enabled;
}
