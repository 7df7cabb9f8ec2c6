/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <perfq.h>

typedef enum
{
  CTL_FIELD_WALL,
  CTL_FIELD_EVENT,
  CTL_FIELD_METRIC,
  /* Only a summary of many results has these. The times are wall times. */
  CTL_FIELD_COUNT,
  CTL_FIELD_SUM,
  CTL_FIELD_MEAN,
  CTL_FIELD_P50,
  CTL_FIELD_P95,
  CTL_FIELD_P99,
  CTL_FIELD_MAX,
} CtlFieldKind;

/* Something to sort or filter by. Its strings are interned. */
typedef struct
{
  CtlFieldKind kind;
  const char *name; /* as results have it, however it was typed */
  const char *unit;
  double scale; /* an event's count times this is in the unit; otherwise 1 */
} CtlField;

/* "wall", a metric, or any spelling of an event; with @summary also "count", "p95" and the like. */
gboolean ctl_field_parse (CtlField *field, const char *text, gboolean summary, GError **error);

/* Splits at commas, but not those of a name such as "cpu/event=0x3c,umask=1/". */
GStrv ctl_split_list (const char *list);

/* A new array of the CtlFields in @list, which commas separate. */
GArray *ctl_fields_parse_list (const char *list, gboolean summary, GError **error);

/* Adds a field to such an array, unless one of that name is there. */
void ctl_fields_add (GArray *fields, const CtlField *field);

CtlField ctl_field_for_event (const char *name, const char *unit, double scale);
CtlField ctl_field_for_metric (const char *name);

/* The wall time, an event or a metric of one result, in the field's unit. FALSE without a number.
 */
gboolean ctl_field_get (const CtlField *field,
                        guint64 wall_ns,
                        PerfValueFunc func,
                        gpointer user_data,
                        long double *value);

/* A threshold, such as "page-faults>100". */
typedef struct
{
  CtlField field;
  const char *relation; /* "<", "<=", "=", "!=", ">=" or ">", as SQL has them */
  long double limit;    /* in the field's unit */
} CtlCondition;

gboolean
ctl_condition_parse (CtlCondition *condition, const char *text, gboolean summary, GError **error);
gboolean ctl_condition_holds (const CtlCondition *condition, long double value);
