/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <math.h>
#include <perfq.h>

typedef enum
{
  PQ_FIELD_WALL,
  PQ_FIELD_EVENT,
  PQ_FIELD_METRIC,
  /* Only a summary of many results has these. The times are wall times. */
  PQ_FIELD_COUNT,
  PQ_FIELD_SUM,
  PQ_FIELD_MEAN,
  PQ_FIELD_P50,
  PQ_FIELD_P95,
  PQ_FIELD_P99,
  PQ_FIELD_MAX,
} PqFieldKind;

/* Something to sort or filter by. Its strings are interned. */
typedef struct
{
  PqFieldKind kind;
  const char *name; /* as results have it, however it was typed */
  const char *unit;
  double scale; /* an event's count times this is in the unit; otherwise 1 */
} PqField;

/* "wall", a metric, or any spelling of an event; with @summary also "count", "p95" and the like. */
gboolean pq_field_parse (PqField *field, const char *text, gboolean summary, GError **error);

/* Splits at commas, but not those of a name such as "cpu/event=0x3c,umask=1/". */
GStrv pq_split_list (const char *list);

/* The names that results give the events of @list. */
GStrv pq_expand_event_list (const char *list, GError **error);

/* A new array of the PqFields in @list, which commas separate. */
GArray *pq_fields_parse_list (const char *list, gboolean summary, GError **error);

/* Adds a field to such an array, unless one of that name is there. */
void pq_fields_add (GArray *fields, const PqField *field);

PqField pq_field_for_event (const char *name, const char *unit, double scale);
PqField pq_field_for_metric (const char *name);

/* What a result or a row has for a field, and how far it can be trusted. */
typedef struct
{
  long double number; /* in the field's unit; NAN when the status has no number */
  PerfEventStatus status;
  PerfEventFlags flags; /* of an event */
  double coverage;      /* of an event in one result */
} PqValue;

#define PQ_NO_VALUE ((PqValue){ NAN, PERF_EVENT_STATUS_NOT_COUNTED })

/* Values without a number sort below a zero. */
static inline long double
pq_value_get_sort_key (PqValue value)
{
  return isnan (value.number) ? -1 : value.number;
}

/* A threshold, such as "page-faults>100". */
typedef struct
{
  PqField field;
  const char *relation; /* "<", "<=", "=", "!=", ">=" or ">", as SQL has them */
  long double limit;    /* in the field's unit */
} PqCondition;

gboolean
pq_condition_parse (PqCondition *condition, const char *text, gboolean summary, GError **error);

/* NAN passes none. */
gboolean pq_condition_holds (const PqCondition *condition, long double value);
