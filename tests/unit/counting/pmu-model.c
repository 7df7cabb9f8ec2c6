/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pmu-profiles.h"

#include "counting/perf-kernel-private.h"
#include "fixture.h"
#include <errno.h>
#include <signal.h>
#include <ucontext.h>

#define MAX_MEMBERS 24
#define WIDTH 48
#define TURN_NS 1000000
/* Time passes during a reading, but no work is done. */
#define READ_NS 10

typedef struct _Event Event;

struct _Event
{
  Mapping mapping;
  Event *leader;
  guint64 count;
  guint64 unread;   /* of the slots and their shares: what has come since the last reset */
  guint64 reported; /* how much of that is in the count */
  guint64 pmc;      /* the hardware counter, not cut to its width */
  int counter;      /* which that is, while it runs */
  struct perf_event_mmap_page page;

  /* Of a leader. */
  Event *members[MAX_MEMBERS];
  guint n_members;
  gboolean pinned, enabled, running, failed;
  guint64 time_enabled, time_running;
};

Model model;

static PerfKernel real;
static struct sigaction real_action;
static Fixture *fixture;
static Profile profile;
static GHashTable *events; /* by descriptor */
static GQueue groups;      /* their leaders, in the order of their turns */
static guint core_kind, n_pinned;
static gboolean must_rotate, traps;
static guint64 now;

#define FOR_EACH_GROUP(group)                                                                      \
  for (GList *link = groups.head; link != NULL; link = link->next)                                 \
    for (Event *group = link->data; group != NULL; (group) = NULL)

/* Gives each event a counter that its constraint allows, moving earlier ones to make room. */
static gboolean
seat_event (Event *event, Event **seats, guint *tried)
{
  for (int i = N_COUNTERS - 1; i >= 0; i--)
    {
      if (!(event->mapping.counters & ~*tried & 1U << i))
        continue;
      *tried |= 1U << i;
      if (seats[i] == NULL || seat_event (seats[i], seats, tried))
        {
          seats[i] = event;
          return TRUE;
        }
    }
  return FALSE;
}

static gboolean
seat_group (Event *const *members, guint n, Event **seats)
{
  Event *trial[N_COUNTERS];

  memcpy (trial, seats, sizeof trial);
  for (guint i = 0; i < n; i++)
    if (!seat_event (members[i], trial, &(guint){ 0 }))
      return FALSE;
  memcpy (seats, trial, sizeof trial);
  return TRUE;
}

static guint32
get_rdpmc_number (int counter)
{
  if (counter >= FIRST_SHARE)
    return 1U << 29;
  return counter >= FIRST_FIXED ? 1U << 30 | (counter - FIRST_FIXED) : (guint32) counter;
}

/* A counter starts below 0 and interrupts when it gets there. Here that is soon. */
static void
write_page (Event *event)
{
  event->pmc = -(guint64) (1000 + now % 5000000);
  event->page.lock += 2;
  event->page.index = event->leader->running ? get_rdpmc_number (event->counter) + 1 : 0;
  event->page.offset = (gint64) (event->count - event->pmc);
  event->page.time_enabled = event->leader->time_enabled;
  event->page.time_running = event->leader->time_running;
  event->page.time_offset = 0;
}

/* What is pinned goes first. The others follow in order, up to the first that does not fit. */
static void
schedule (void)
{
  static Event watchdog, rivals[FIRST_FIXED];
  Event *seats[N_COUNTERS] = { NULL };
  guint general = (1U << processors[profile].n_general[core_kind]) - 1;

  watchdog.mapping.counters = general | (profile != ZEN_4 ? 1U << (FIRST_FIXED + 1) : 0);
  seat_event (&watchdog, seats, &(guint){ 0 });
  for (guint i = 0; i < n_pinned; i++)
    {
      rivals[i].mapping.counters = general;
      seat_event (&rivals[i], seats, &(guint){ 0 });
    }

  must_rotate = FALSE;
  for (int pinned = TRUE; pinned >= FALSE; pinned--)
    FOR_EACH_GROUP (group)
    {
      gboolean wants = group->enabled && !group->failed && group->mapping.kind == core_kind;

      if (group->pinned != pinned)
        continue;
      group->running =
          wants && !must_rotate && seat_group (group->members, group->n_members, seats);
      group->failed |= wants && !group->running && pinned;
      must_rotate |= wants && !group->running && !pinned;
    }

  for (int i = 0; i < N_COUNTERS; i++)
    if (seats[i] != NULL)
      seats[i]->counter = i;
  /* The page of a group that goes on waiting is left as it was. */
  FOR_EACH_GROUP (group)
  for (guint i = 0; i < group->n_members; i++)
    if (group->running || group->members[i]->page.index != 0)
      write_page (group->members[i]);
}

static void
rotate (void)
{
  FOR_EACH_GROUP (group)
  if (group->enabled && !group->pinned && group->mapping.kind == core_kind)
    {
      g_queue_remove (&groups, group);
      g_queue_push_tail (&groups, group);
      schedule ();
      return;
    }
}

/* The pages' timer has a multiplier of 0, so its offset alone is the time since they were written.
 */
static void
pass_time (guint64 ns)
{
  now += ns;
  FOR_EACH_GROUP (group)
  {
    group->time_enabled += group->enabled ? ns : 0;
    group->time_running += group->running ? ns : 0;
    for (guint i = 0; i < group->n_members; i++)
      group->members[i]->page.time_offset += ns;
  }
}

static gboolean
is_share (const Event *event)
{
  return event->mapping.counters >= 1U << FIRST_SHARE;
}

static void
count_work (Event *event, guint64 ns, const Rates rates)
{
  Quantity quantity = event->mapping.quantity;
  guint64 n = ns * rates[quantity];

  model.truth.seen[quantity] += n;
  model.truth.seen_time[quantity] += ns;
  n = model.dead >> quantity & 1 ? 0 : n << (model.doubled >> quantity & 1);
  event->unread += n;
  event->count += is_share (event) ? 0 : n;
  model.n_wraps += (gint64) event->pmc < 0 && (gint64) (event->pmc + n) >= 0;
  /* The interrupt may come late, so it is taken only at the next piece of work. */
  if ((gint64) event->pmc >= 0)
    write_page (event);
  else
    event->pmc += n;
}

void
model_work (guint64 ns, const Rates rates)
{
  for (guint64 step; ns > 0; ns -= step)
    {
      step = MIN (ns, TURN_NS - model.truth.time % TURN_NS);
      pass_time (step);
      model.truth.time += step;
      for (Quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        model.truth.done[quantity] += step * rates[quantity];
      FOR_EACH_GROUP (group)
      for (guint i = 0; i < group->n_members && group->running; i++)
        count_work (group->members[i], step, rates);
      if (must_rotate && model.truth.time % TURN_NS == 0)
        rotate ();
    }
}

void
model_switch (guint kind)
{
  core_kind = processors[profile].n_general[1] > 0 ? kind : 0;
  schedule ();
}

void
model_pin (guint n_rivals)
{
  n_pinned = n_rivals;
  schedule ();
}

static Event *
find_event (int fd)
{
  return g_hash_table_lookup (events, GINT_TO_POINTER (fd));
}

/* The kernel tries a group on an empty PMU only. */
static int
check_event (Event *event, const struct perf_event_attr *attr)
{
  Event *leader = event->leader;
  Event *seats[N_COUNTERS] = { NULL };
  int error = map_event (profile, attr->type, attr->config, &event->mapping);

  if (error != 0)
    return error;
  if (model.needs_exclude_guest && !attr->exclude_guest)
    return EOPNOTSUPP;
  if (leader->mapping.kind != event->mapping.kind ||
      (is_share (event) && leader->mapping.quantity != SLOTS))
    return EINVAL;
  leader->members[leader->n_members] = event;
  return seat_group (leader->members, leader->n_members + 1, seats) ? 0 : EINVAL;
}

static int
model_event_open (struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
  g_autofree Event *event = g_new0 (Event, 1);
  int fd;

  model.n_opens++;
  event->leader = group_fd >= 0 ? find_event (group_fd) : event;
  if ((errno = check_event (event, attr)) != 0)
    return -1;

  g_assert_true (attr->disabled == (group_fd < 0));
  event->leader->n_members++;
  event->pinned = attr->pinned;
  /* It stands for what is done before the first reading. */
  event->count = !(model.dead >> event->mapping.quantity & 1);
  event->page.cap_user_rdpmc = traps;
  event->page.cap_user_time = processors[profile].has_timer;
  event->page.pmc_width = WIDTH;
  if (group_fd < 0)
    g_queue_push_tail (&groups, event);
  fd = real.open ("/dev/zero");
  g_hash_table_insert (events, GINT_TO_POINTER (fd), g_steal_pointer (&event));
  return fd;
}

static int
model_close (int fd)
{
  Event *event = find_event (fd);

  if (event != NULL)
    {
      g_assert_true (event->leader->members[--event->leader->n_members] == event);
      g_queue_remove (&groups, event);
      g_hash_table_remove (events, GINT_TO_POINTER (fd));
      schedule ();
    }
  return real.close (fd);
}

static int
model_ioctl (int fd, unsigned long request, uintptr_t argument)
{
  Event *event = find_event (fd);

  if (request == PERF_EVENT_IOC_ID)
    *(guint64 *) argument = fd; /* NOLINT(performance-no-int-to-ptr) */
  else
    {
      event->enabled = request == PERF_EVENT_IOC_ENABLE;
      schedule ();
    }
  return 0;
}

/* A share has 8 bits, and is of the slots since the last read that found them running. */
static ssize_t
model_read (int fd, void *buffer, size_t size)
{
  Event *group = find_event (fd);
  guint64 slots = group->unread;
  guint64 *words = buffer;

  /* So that the thread's count of read calls is true. */
  g_assert_cmpint (real.read (fd, buffer, size), ==, (3 + group->n_members) * sizeof *words);
  model.n_reads++;
  pass_time (READ_NS);
  if (group->failed)
    return 0;
  *words++ = group->n_members;
  *words++ = group->time_enabled;
  *words++ = group->time_running;
  for (guint i = 0; i < group->n_members; i++)
    {
      Event *event = group->members[i];

      if (is_share (event) && slots > 0)
        {
          guint64 value = slots * ((event->unread * 0xff + slots / 2) / slots) / 0xff;

          event->count += value - MIN (value, event->reported);
          event->reported = value;
        }
      if (group->running)
        event->unread = event->reported = 0;
      *words++ = event->count;
    }
  return (ssize_t) size;
}

static void *
model_mmap (int fd, size_t size)
{
  return &find_event (fd)->page;
}

static int
model_munmap (void *address, size_t size)
{
  return 0;
}

/* A thread that was switched out just before the instruction reads whatever has that counter now.
 */
static guint64
read_pmc (guint32 number)
{
  if (++model.n_rdpmcs == model.switch_at_rdpmc)
    {
      schedule ();
      return 0xbad;
    }
  pass_time (READ_NS);
  FOR_EACH_GROUP (group)
  for (guint i = 0; i < group->n_members; i++)
    if (group->members[i]->page.index == number + 1 && !is_share (group->members[i]))
      return (group->members[i]->pmc + (guint64) model.rdpmc_drift * model.n_rdpmcs) &
             ((G_GUINT64_CONSTANT (1) << WIDTH) - 1);
  g_error ("rdpmc of the counter %x, which is not the thread's", number);
}

static void
answer_rdpmc (int signal, siginfo_t *info, void *context)
{
  greg_t *registers = ((ucontext_t *) context)->uc_mcontext.gregs;
  guint64 value;

  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  if (model.forbids_rdpmc || memcmp ((void *) registers[REG_RIP], "\x0f\x33", 2) != 0)
    {
      sigaction (SIGSEGV, &real_action, NULL);
      return;
    }
  value = traps ? read_pmc (registers[REG_RCX]) : 0;
  traps = TRUE;
  registers[REG_RAX] = (guint32) value;
  registers[REG_RDX] = (greg_t) (value >> 32);
  registers[REG_RIP] += 2;
}

gboolean
model_answers_rdpmc (void)
{
  return traps;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_clock_gettime (clockid_t clock, struct timespec *time);
int __wrap_clock_gettime (clockid_t clock, struct timespec *time);

int
__wrap_clock_gettime (clockid_t clock, struct timespec *time)
{
  if (fixture == NULL || clock == CLOCK_REALTIME)
    return __real_clock_gettime (clock, time);
  *time = (struct timespec){ (time_t) (now / 1000000000), (long) (now % 1000000000) };
  return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void
model_start (Profile new_profile)
{
  const struct sigaction action = { .sa_sigaction = answer_rdpmc, .sa_flags = SA_SIGINFO };

  model = (Model){ 0 };
  profile = new_profile;
  core_kind = n_pinned = 0;
  now += 1000000000;
  fixture = fixture_new (processors[profile].files);
  events = g_hash_table_new_full (NULL, NULL, NULL, g_free);

  real = perf_kernel;
  perf_kernel.event_open = model_event_open;
  perf_kernel.close = model_close;
  perf_kernel.read = model_read;
  perf_kernel.ioctl = model_ioctl;
  perf_kernel.mmap = model_mmap;
  perf_kernel.munmap = model_munmap;

  sigaction (SIGSEGV, &action, &real_action);
  traps = FALSE;
  __asm__ volatile("rdpmc" : : "c"(0) : "eax", "edx", "memory");
}

void
model_stop (void)
{
  g_assert_cmpuint (g_hash_table_size (events), ==, 0);
  sigaction (SIGSEGV, &real_action, NULL);
  perf_kernel = real;
  g_hash_table_unref (events);
  g_clear_pointer (&fixture, fixture_free);
}
