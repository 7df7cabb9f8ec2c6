/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <json-glib/json-glib.h>

#include "ctl-field.h"

#define CTL_RECORD_MAX_EVENTS 64

/* All about one event of a row but its numbers. */
typedef struct
{
  CtlField field;
  PerfEventStatus status;
  PerfEventStatus self_status;
  PerfEventFlags flags;
  double coverage;
} CtlRecordEvent;

/* One row of the query log. All of it is borrowed from the cursor that gave it. */
typedef struct
{
  gint64 row;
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
  JsonObject *labels; /* (nullable) of strings */
} CtlRecord;

/* Reads a row's JSON columns. Each returns NULL or FALSE if they are not as perfqd writes them. */

/* A new array of CtlRecordEvent. */
GArray *ctl_record_parse_events (const char *status, const char *units);
gboolean
ctl_record_parse_values (GArray *events, const char *json, gboolean is_self, guint64 *values);
JsonObject *ctl_record_parse_labels (const char *json);

/* The index of the event with this interned name, or -1. */
int ctl_record_find_event (const CtlRecord *self, const char *name);

/* The wall time, an event or a metric in the field's unit, and how far it can be trusted. */
PerfEventStatus ctl_record_get (const CtlRecord *self,
                                const CtlField *field,
                                gboolean use_self,
                                long double *value);
