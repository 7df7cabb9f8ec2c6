/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-field.h"
#include "ctl-table.h"

/* As many as perfqd accepts. */
#define CTL_RECORD_MAX_EVENTS 64
#define CTL_RECORD_MAX_LABELS 16

/* All about one event of a result but its numbers. */
typedef struct
{
  CtlField field;
  PerfEventStatus status;
  PerfEventStatus self_status;
  PerfEventFlags flags;
  double coverage;
} CtlRecordEvent;

/* One result, from the query log or from the bus. All of it is borrowed. */
typedef struct
{
  gint64 row; /* its id in the log; 0 from the bus */
  gint64 start_ns;
  guint64 wall_ns;
  const char *app;
  guint32 pid;
  guint32 uid;
  const char *name;
  guint64 id;
  guint64 parent_id; /* 0 for a root */
  guint sample_every;

  guint n_events;
  const CtlRecordEvent *events;
  const guint64 *values; /* each is meaningless if its status has no number */
  const guint64 *self_values;
  const char *const *labels; /* (nullable) keys and values in turn, then NULL */
} CtlRecord;

/* The index of the event with this interned name, or -1. */
int ctl_record_find_event (const CtlRecord *self, const char *name);

/* The wall time, an event or a metric in the field's unit, and how far it can be trusted. */
PerfEventStatus ctl_record_get (const CtlRecord *self,
                                const CtlField *field,
                                gboolean use_self,
                                long double *value);

/* Whether every CtlCondition holds. A value that has no number passes none. */
gboolean ctl_record_passes (const CtlRecord *self, GArray *conditions, gboolean use_self);

void ctl_record_add_cell (const CtlRecord *self,
                          CtlTable *table,
                          const CtlField *field,
                          gboolean use_self);
