/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-meter-private.h"

#include "counting/perf-budget-private.h"
#include "counting/perf-layout-private.h"
#include "counting/perf-seccomp-private.h"
#include "counting/perf-user-read-private.h"
#include "counting/perf-warmth-private.h"
#include <errno.h>
#include <unistd.h>

/* How long a shortage is left to pass. */
#define RETRY_NS 1000000000

typedef struct
{
  PerfMeter *meter;
  PerfEventSet *set;
  PerfOutcome outcomes[PERF_MAX_EVENTS];
  guint8 member_of[PERF_MAX_EVENTS]; /* in the software group */
  guint64 sampled;                   /* its members that write to the ring */
  guint64 faults;                    /* its fault events */
} Opening;

static PerfEvent *
get_event (const Opening *opening, guint index)
{
  return opening->set->list->events[index];
}

static guint64
select_events (const Opening *opening, guint64 mask, gboolean (*test) (const PerfEvent *event))
{
  guint64 selected = 0;

  PERF_FOR_EACH_BIT (i, mask)
    selected |= test (get_event (opening, i)) ? PERF_BIT (i) : 0;
  return selected;
}

static gboolean
is_rusage (const PerfEvent *event)
{
  return event->kind == PERF_EVENT_KIND_RUSAGE;
}

static gboolean
is_procfs (const PerfEvent *event)
{
  return event->kind == PERF_EVENT_KIND_PROCFS;
}

static gboolean
is_hardware (const PerfEvent *event)
{
  return event->kind == PERF_EVENT_KIND_HARDWARE;
}

static gboolean
is_every_page_fault (const PerfEvent *event)
{
  return perf_event_is_fault (event) && event->modes == PERF_MODES_ANY &&
         event->encodings[0].config == PERF_COUNT_SW_PAGE_FAULTS;
}

static gboolean
follows_page_fault (const PerfEvent *event)
{
  return perf_event_is_fault (event) &&
         (event->encodings[0].config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
          event->encodings[0].config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static void
refuse_events (Opening *opening, guint64 mask, PerfCause cause)
{
  PERF_FOR_EACH_BIT (i, mask)
    opening->outcomes[i] = (PerfOutcome){ .cause = cause };
}

static void
add_software (Opening *opening, guint64 mask, gboolean sampled)
{
  PerfGroup *group = &opening->meter->software;

  PERF_FOR_EACH_BIT (i, mask)
    {
      const PerfEvent *event = get_event (opening, i);

      if (!perf_group_add (group, event, event->encodings, sampled, &opening->outcomes[i]))
        continue;
      opening->member_of[i] = group->n_members - 1;
      opening->sampled |= sampled ? PERF_BIT (group->n_members - 1) : 0;
      group->events |= PERF_BIT (i);
    }
}

/* Returns the events that it has dealt with. */
static guint64
open_software (Opening *opening, guint64 mask)
{
  PerfGroup *group = &opening->meter->software;
  guint64 clocks = select_events (opening, mask, perf_event_is_clock);
  guint64 scheduling = select_events (opening, mask, perf_event_is_scheduling);
  guint64 faults = select_events (opening, mask, perf_event_is_fault);
  guint64 page_faults = select_events (opening, mask, is_every_page_fault);
  guint64 implied = 0;

  /* After a switch, the leader's value is then often all that needs a read. */
  group->leader_reads_alone = TRUE;
  add_software (opening, scheduling, FALSE);
  opening->meter->leader_shows_switch = group->n_members <= 1;

  /* Sampling makes a fault dearer, and page-faults already shows these two. */
  add_software (opening, page_faults, TRUE);
  if (page_faults & group->events)
    implied = select_events (opening, mask, follows_page_fault);
  add_software (opening, faults & ~page_faults & ~implied, TRUE);
  add_software (opening, implied, FALSE);
  opening->faults = faults & group->events;

  /* A group's time running is what the clock events count, so they need a
   * descriptor, and its cost at each switch, only when there is no other. */
  PERF_FOR_EACH_BIT (i, clocks)
    {
      if (group->n_members == 0)
        add_software (opening, PERF_BIT (i), FALSE);
      if (group->n_members == 0)
        continue;
      /* They include kernel mode whatever is asked or allowed. */
      opening->outcomes[i] = (PerfOutcome){ .counts = TRUE, .cause = PERF_NO_CAUSE };
      group->events |= PERF_BIT (i);
    }
  return clocks | scheduling | faults;
}

static void
map_software (Opening *opening)
{
  PerfMeter *self = opening->meter;
  PerfMember *members = self->software.members;
  guint first = opening->sampled != 0 ? __builtin_ctzll (opening->sampled) : 0;
  PerfMember *mapped = &members[first];

  mapped->n_pages = opening->sampled != 0 ? 2 : 1;
  mapped->page = perf_budget_map (mapped->fd, mapped->n_pages);
  if (mapped->page == NULL)
    return;
  PERF_FOR_EACH_BIT (i, opening->sampled & ~PERF_BIT (first))
    if (perf_kernel.ioctl (members[i].fd, PERF_EVENT_IOC_SET_OUTPUT, mapped->fd) < 0)
      return;
  perf_clock_init ();
  self->page = mapped->page;
  self->head_mask = __builtin_popcountll (opening->faults) == 1 ? 0 : G_MAXUINT64;
}

static void
open_files (Opening *opening, guint64 mask)
{
  PERF_FOR_EACH_BIT (i, mask)
    {
      PerfProcKind kind = perf_proc_kind_of (get_event (opening, i)->field);
      PerfProcFile *file = &opening->meter->files[kind];

      if (!file->open)
        opening->outcomes[i].cause = perf_proc_file_open (file, kind);
      opening->outcomes[i].counts = file->open;
      if (file->open)
        file->events |= PERF_BIT (i);
      if (file->open && get_event (opening, i)->field == PERF_FIELD_BLOCKED_TIME)
        file->blocking.is_wanted = TRUE;
    }
}

static void
open_perf (Opening *opening, guint64 mask)
{
  PerfMeter *self = opening->meter;
  guint64 hardware = select_events (opening, mask, is_hardware);

  if (perf_seccomp_is_fatal ())
    {
      refuse_events (opening, mask, perf_cause_get (PERF_CAUSE_SECCOMP));
      return;
    }

  mask &= ~open_software (opening, mask);
  perf_layout_open (opening->set->list, mask & ~hardware, opening->outcomes, self->groups,
                    self->parts);
  self->first_hardware = self->groups->len;
  perf_layout_open (opening->set->list, hardware, opening->outcomes, self->groups, self->parts);

  /* A group that stays disabled shows as standing still at its first reads. */
  if (self->software.n_members > 0)
    {
      map_software (opening);
      perf_group_enable (&self->software);
      self->n_descriptors += self->software.n_members;
    }
  for (guint i = 0; i < self->groups->len; i++)
    {
      PerfGroup *group = &g_array_index (self->groups, PerfGroup, i);

      if (i >= self->first_hardware && opening->set->user_reads)
        perf_user_read_map (group);
      perf_group_enable (group);
      self->n_descriptors += group->n_members;
    }
  /* A main thread stays, and its own counters keep the kernel warm. */
  if (self->n_descriptors > 0 && !opening->set->quiet && gettid () != getpid ())
    perf_warmth_keep (opening->set);
}

/* Opens all of @mask or, past the budget, none of it. */
static void
open_descriptors (Opening *opening, guint64 mask)
{
  PerfMeter *self = opening->meter;
  guint64 procfs = select_events (opening, mask, is_procfs);
  guint needed = MIN (__builtin_popcountll (procfs), PERF_N_PROC_FILES);

  PERF_FOR_EACH_BIT (i, mask & ~procfs)
    needed += get_event (opening, i)->n_encodings + get_event (opening, i)->topdown;
  if (!perf_budget_reserve (needed))
    {
      refuse_events (opening, mask, perf_cause_get (PERF_CAUSE_OVER_BUDGET));
      return;
    }

  if (mask != procfs)
    open_perf (opening, mask & ~procfs);
  open_files (opening, procfs);
  for (PerfProcKind kind = 0; kind < PERF_N_PROC_FILES; kind++)
    self->n_descriptors += self->files[kind].open;
  perf_budget_settle (needed, self->n_descriptors);
}

static void
choose_usage (Opening *opening, guint64 mask)
{
  PerfMeter *self = opening->meter;
  gboolean asked = FALSE;

  PERF_FOR_EACH_BIT (i, mask)
    {
      const PerfEvent *event = get_event (opening, i);
      PerfOutcome *outcome = &opening->outcomes[i];

      /* A clock that was refused before another event opened has its group after all. */
      if (!outcome->counts && perf_event_is_clock (event) && self->software.n_members > 0)
        {
          *outcome = (PerfOutcome){ .counts = TRUE, .cause = PERF_NO_CAUSE };
          self->software.events |= PERF_BIT (i);
        }
      if (outcome->counts || event->field == PERF_FIELD_NONE || is_procfs (event))
        continue;
      if (!asked)
        self->hides_switches = !perf_usage_has_counts ();
      asked = TRUE;
      if (self->hides_switches && (PERF_FIELD_BIT (event->field) & PERF_FIELDS_COUNTS))
        {
          refuse_events (opening, PERF_BIT (i), perf_cause_get (PERF_CAUSE_NOT_KEPT));
          continue;
        }
      outcome->counts = TRUE;
      outcome->flags = is_rusage (event) ? 0 : PERF_EVENT_FLAGS_STAND_IN;
      self->usage_fields |= PERF_FIELD_BIT (event->field);
      self->usage_events |= PERF_BIT (i);
    }

  if (self->usage_fields & PERF_FIELD_BIT (PERF_FIELD_CPU_TIME))
    self->usage_mode = PERF_USAGE_AS_CLOCK;
  else if (self->usage_fields == 0)
    self->usage_mode = PERF_USAGE_NEVER;
  /* A tracepoint could count the call, unless it is made outside that group's reads. */
  else if ((self->usage_fields & ~PERF_FIELDS_SWITCHES) == 0 && self->page != NULL &&
           self->first_hardware == 0)
    self->usage_mode = PERF_USAGE_AFTER_SWITCH;
  else
    self->usage_mode = PERF_USAGE_ALWAYS;
  self->usage_seen = G_MAXUINT64;
}

static void
make_slots (PerfMeter *self)
{
  gboolean has_files = self->files[PERF_PROC_IO].open || self->files[PERF_PROC_SCHEDSTAT].open;
  guint64 *next;

  self->n_slots = PERF_N_FIXED_SLOTS + PERF_READING_VALUES + self->software.n_members;
  for (guint i = 0; i < self->groups->len; i++)
    self->n_slots += perf_group_get_n_words (&g_array_index (self->groups, PerfGroup, i));
  if (has_files || self->usage_mode != PERF_USAGE_NEVER)
    self->n_slots += PERF_N_FIELDS;
  self->slots = g_new0 (guint64, self->n_slots);

  self->software.reading = self->slots + PERF_N_FIXED_SLOTS;
  next = self->software.reading + PERF_READING_VALUES + self->software.n_members;
  for (guint i = 0; i < self->groups->len; i++)
    {
      PerfGroup *group = &g_array_index (self->groups, PerfGroup, i);

      group->reading = next;
      next += perf_group_get_n_words (group);
    }
  self->fields = next;

  self->has_outer = has_files || self->usage_mode == PERF_USAGE_ALWAYS || self->first_hardware > 0;
  self->has_hardware = self->groups->len > self->first_hardware;
}

/* Says where each event's count is found, or why there is none. */
static void
route_events (Opening *opening, guint64 mask)
{
  PerfMeter *self = opening->meter;

  PERF_FOR_EACH_BIT (i, mask)
    {
      const PerfEvent *event = get_event (opening, i);
      const PerfOutcome *outcome = &opening->outcomes[i];
      const guint64 *slot = NULL;

      perf_outcome_mark (outcome, i, &self->marks);
      if (outcome->cause.reason != NULL && !outcome->cause.lasting)
        self->retry_at = perf_now () + RETRY_NS;
      if (!outcome->counts)
        continue;

      if (is_hardware (event) && event->encodings[0].never_zero && !event->topdown &&
          event->modes != PERF_MODES_KERNEL)
        self->never_zero |= PERF_BIT (i);

      if (perf_event_is_clock (event))
        self->clocks |= PERF_BIT (i);
      else if (opening->faults == PERF_BIT (i) && self->page != NULL)
        slot = &self->slots[PERF_SLOT_RING];
      else if (self->software.events & PERF_BIT (i))
        slot = &self->software.reading[PERF_READING_VALUES + opening->member_of[i]];
      else if (is_procfs (event) || (self->usage_events & PERF_BIT (i)))
        slot = &self->fields[event->field];

      if (slot != NULL)
        {
          self->plain |= PERF_BIT (i);
          self->slot_of[i] = (guint16) (slot - self->slots);
        }
    }
  self->marks.have = self->plain | self->clocks | opening->set->list->declared;
}

PerfMeter *
perf_meter_open (PerfEventSet *set)
{
  static atomic_uint_fast64_t last_id;
  PerfMeter *self = g_new0 (PerfMeter, 1);
  g_autofree Opening *opening = g_new0 (Opening, 1);
  guint64 mine = set->all & ~set->machine_wide;
  guint64 given = set->list->declared | set->duration; /* their queries supply the numbers */
  guint64 to_open = 0;

  self->id = ++last_id;
  self->opened_by = geteuid ();
  self->quickest_read = G_MAXUINT64;
  self->groups = g_array_new (FALSE, TRUE, sizeof (PerfGroup));
  self->parts = g_array_new (FALSE, FALSE, sizeof (PerfPart));
  opening->meter = self;
  opening->set = set;

  perf_plan_recall (set, opening->outcomes);
  PERF_FOR_EACH_BIT (i, given)
    opening->outcomes[i].counts = TRUE;
  PERF_FOR_EACH_BIT (i, mine & ~given & ~select_events (opening, mine, is_rusage))
    if (opening->outcomes[i].cause.reason == NULL || opening->outcomes[i].flags != 0)
      to_open |= PERF_BIT (i);
  if (to_open != 0)
    open_descriptors (opening, to_open);

  choose_usage (opening, mine);
  make_slots (self);
  route_events (opening, mine);
  perf_plan_record (set, opening->outcomes, mine);
  return self;
}

void
perf_meter_close (PerfMeter *self, gboolean inherited)
{
  perf_group_close (&self->software, inherited);
  for (guint i = 0; i < self->groups->len; i++)
    perf_group_close (&g_array_index (self->groups, PerfGroup, i), inherited);
  for (PerfProcKind kind = 0; kind < PERF_N_PROC_FILES; kind++)
    perf_proc_file_close (&self->files[kind]);
  perf_budget_release (self->n_descriptors);

  g_array_unref (self->groups);
  g_array_unref (self->parts);
  g_free (self->slots);
  g_free (self);
}
