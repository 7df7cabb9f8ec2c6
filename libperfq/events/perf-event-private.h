/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "events/perf-causes-private.h"
#include "perf-event-info.h"
#include "perf-event-value.h"
#include <linux/perf_event.h>

/* The processor modes that a name asks for. */
typedef enum
{
  PERF_MODES_ANY,    /* no modifier: both, or user mode alone where kernel mode is denied */
  PERF_MODES_USER,   /* :u */
  PERF_MODES_KERNEL, /* :k */
} PerfModes;

/* A number that the kernel keeps for every thread, without perf. */
typedef enum
{
  PERF_FIELD_NONE,
  /* getrusage and the thread's CPU clock */
  PERF_FIELD_CPU_TIME,
  PERF_FIELD_USER_TIME,
  PERF_FIELD_SYSTEM_TIME,
  PERF_FIELD_FAULTS,
  PERF_FIELD_MINOR_FAULTS,
  PERF_FIELD_MAJOR_FAULTS,
  PERF_FIELD_SWITCHES,
  PERF_FIELD_VOLUNTARY_SWITCHES,
  PERF_FIELD_INVOLUNTARY_SWITCHES,
  PERF_FIELD_BLOCK_READS,
  PERF_FIELD_BLOCK_WRITES,
  /* the thread's io file */
  PERF_FIELD_READ_CHARS,
  PERF_FIELD_WRITE_CHARS,
  PERF_FIELD_READ_BYTES,
  PERF_FIELD_WRITE_BYTES,
  /* its schedstat file */
  PERF_FIELD_RUN_DELAY,
  PERF_FIELD_BLOCKED_TIME, /* with the two clocks */
  PERF_N_FIELDS
} PerfField;

/* The part of a perf_event_attr that says what to count. */
typedef struct
{
  guint32 type;
  guint32 bp_type;
  guint64 config;
  guint64 config1; /* also bp_addr */
  guint64 config2; /* also bp_len */
  guint32 pmu;     /* encodings may share a group only if this is equal: the PMU's sysfs type */
  int cpu;         /* the CPU to open a machine-wide encoding on; else -1 */
  gboolean hybrid; /* its PMU is that of one kind of core among several */

  int weight;           /* what its count is multiplied by: 1, but in a top-down formula */
  gboolean needs_slots; /* Intel's slots counter, or a share of it, which only slots may lead */
  gboolean never_zero;  /* no thread can run without counting it */
} PerfEncoding;

/* The config of Intel's slots counter. */
#define PERF_CONFIG_SLOTS 0x400

/* One thing to count. Immutable once made, so any thread may read it. It is no GObject, because
 * a forked child frees events, and may find GObject's locks held; PerfEventInfo is its public face.
 */
typedef struct
{
  gatomicrefcount ref_count;

  char *name;        /* (owned) as perf list has it, with its modifier */
  char **aliases;    /* (owned) never NULL */
  char *description; /* (owned) */
  char *unit;        /* (owned) "ns", "bytes", what sysfs says, or "" for a plain count */
  double scale;      /* a count times this is in that unit */
  PerfEventKind kind;
  PerfModes modes;
  gboolean kernel_only; /* a tracepoint that never hits in user mode */
  gboolean topdown;     /* it shares a group, and counters, with the others of its kind alone */
  gboolean is_formula;  /* none of its encodings counts it; they are weighted terms */

  /* For RUSAGE and PROCFS events, the source. For a SOFTWARE event without a
   * modifier, what stands in when perf cannot count it. */
  PerfField field;

  /* Their counts are added: one for each core PMU of a hybrid processor, one
   * for each box and listed CPU of a machine-wide PMU, and otherwise one.
   * A top-down event has the terms of its formula, those of one PMU together. */
  PerfEncoding *encodings; /* (owned) */
  guint n_encodings;

  /* Set when the name is well formed but has no encoding here, such as a
   * tracepoint while tracefs is unreadable. Its status is then DENIED or
   * UNSUPPORTED. */
  PerfCause unresolved;
} PerfEvent;

/* For events/, which fills an event in before anybody else sees it. */
PerfEvent *
perf_event_new (PerfEventKind kind, const char *name, const char *unit, const char *description);
void perf_event_add_alias (PerfEvent *self, const char *alias);
/* Spaces separate @words. */
void perf_event_add_aliases (PerfEvent *self, const char *words);
void perf_event_add_encoding (PerfEvent *self, const PerfEncoding *encoding);

PerfEvent *perf_event_ref (PerfEvent *self);
void perf_event_unref (PerfEvent *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfEvent, perf_event_unref)

static inline gboolean
perf_event_kind_is_perf (PerfEventKind kind)
{
  return kind != PERF_EVENT_KIND_RUSAGE && kind != PERF_EVENT_KIND_PROCFS &&
         kind != PERF_EVENT_KIND_TOOL && kind != PERF_EVENT_KIND_APP;
}

/* Whether :u and :k mean anything to it. */
static inline gboolean
perf_event_kind_has_modes (PerfEventKind kind)
{
  return perf_event_kind_is_perf (kind) && kind != PERF_EVENT_KIND_MACHINE;
}
