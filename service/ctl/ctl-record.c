/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-record.h"

#include "pq-format.h"

int
ctl_record_find_event (const CtlRecord *self, const char *name)
{
  for (guint i = 0; i < self->n_events; i++)
    if (self->events[i].field.name == name)
      return (int) i;
  return -1;
}

typedef struct
{
  const CtlRecord *record;
  gboolean inexact; /* whether any value looked up so far was */
} MetricInputs;

static gboolean
lookup_total (const char *name, guint64 *value, gpointer user_data)
{
  MetricInputs *inputs = user_data;
  const CtlRecord *record = inputs->record;

  for (guint i = 0; i < record->n_events; i++)
    if (pq_status_has_number (record->events[i].status) &&
        g_str_equal (record->events[i].field.name, name))
      {
        inputs->inexact |= record->events[i].status != PERF_EVENT_STATUS_COUNTED;
        *value = record->values[i];
        return TRUE;
      }
  return FALSE;
}

PerfEventStatus
ctl_record_get (const CtlRecord *self, const CtlField *field, gboolean use_self, long double *value)
{
  MetricInputs inputs = { self };
  int i;

  *value = 0;
  if (field->kind != CTL_FIELD_EVENT)
    {
      if (!ctl_field_get (field, self->wall_ns, lookup_total, &inputs, value))
        return PERF_EVENT_STATUS_NOT_COUNTED;
      return inputs.inexact ? PERF_EVENT_STATUS_SCALED : PERF_EVENT_STATUS_COUNTED;
    }

  i = ctl_record_find_event (self, field->name);
  if (i < 0)
    return PERF_EVENT_STATUS_NOT_COUNTED;
  *value =
      (long double) (use_self ? self->self_values : self->values)[i] * self->events[i].field.scale;
  return use_self ? self->events[i].self_status : self->events[i].status;
}

gboolean
ctl_record_passes (const CtlRecord *self, GArray *conditions, gboolean use_self)
{
  for (guint i = 0; i < conditions->len; i++)
    {
      const CtlCondition *condition = &g_array_index (conditions, CtlCondition, i);
      long double value;

      if (!pq_status_has_number (ctl_record_get (self, &condition->field, use_self, &value)) ||
          !ctl_condition_holds (condition, value))
        return FALSE;
    }
  return TRUE;
}

void
ctl_record_add_cell (const CtlRecord *self,
                     CtlTable *table,
                     const CtlField *field,
                     gboolean use_self)
{
  long double value;
  PerfEventStatus status = ctl_record_get (self, field, use_self, &value);

  ctl_table_add_value (table, (double) value, field->unit, status);
}
