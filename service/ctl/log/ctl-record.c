/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-record.h"

#include "pq-format.h"

static JsonObject *
parse_object (const char *json)
{
  g_autoptr (JsonNode) node = json_from_string (json, NULL);

  return node != NULL && JSON_NODE_HOLDS_OBJECT (node) ? json_node_dup_object (node) : NULL;
}

/* (nullable) @object may be NULL too. */
static JsonNode *
get_member (JsonObject *object, const char *key, GType type)
{
  JsonNode *node = object != NULL ? json_object_get_member (object, key) : NULL;

  return node != NULL && json_node_get_value_type (node) == type ? node : NULL;
}

static JsonObject *
get_object (JsonObject *object, const char *key)
{
  JsonNode *node = get_member (object, key, JSON_TYPE_OBJECT);

  return node != NULL ? json_node_get_object (node) : NULL;
}

static const char *
get_string (JsonObject *object, const char *key, const char *otherwise)
{
  JsonNode *node = get_member (object, key, G_TYPE_STRING);

  return node != NULL ? json_node_get_string (node) : otherwise;
}

static double
get_factor (JsonObject *object, const char *key)
{
  JsonNode *node = get_member (object, key, G_TYPE_DOUBLE);

  if (node == NULL)
    node = get_member (object, key, G_TYPE_INT64);
  return node != NULL ? json_node_get_double (node) : 1;
}

static PerfEventFlags
get_flags (JsonObject *object)
{
  JsonNode *node = get_member (object, "flags", JSON_TYPE_ARRAY);
  JsonArray *words = node != NULL ? json_node_get_array (node) : NULL;
  PerfEventFlags flags = PERF_EVENT_FLAGS_NONE;

  for (guint i = 0; words != NULL && i < json_array_get_length (words); i++)
    flags |= pq_flags_from_strv (
        (const char *[]){ json_node_get_string (json_array_get_element (words, i)), NULL });
  return flags;
}

GArray *
ctl_record_parse_events (const char *status, const char *units)
{
  g_autoptr (JsonObject) all_states = parse_object (status);
  g_autoptr (JsonObject) all_units = parse_object (units);
  g_autoptr (GList) names = NULL;
  GArray *events;

  if (all_states == NULL || all_units == NULL ||
      json_object_get_size (all_states) > CTL_RECORD_MAX_EVENTS)
    return NULL;

  events = g_array_new (FALSE, FALSE, sizeof (CtlRecordEvent));
  names = json_object_get_members (all_states);
  for (GList *name = names; name != NULL; name = name->next)
    {
      JsonObject *state = get_object (all_states, name->data);
      JsonObject *unit = get_object (all_units, name->data);
      const char *word = get_string (state, "status", "");
      CtlRecordEvent event = {
        .field = ctl_field_for_event (name->data, get_string (unit, "unit", ""),
                                      get_factor (unit, "scale")),
        .status = pq_status_from_string (word),
        .self_status = pq_status_from_string (get_string (state, "self_status", word)),
        .flags = get_flags (state),
        .coverage = get_factor (state, "coverage"),
      };

      g_array_append_val (events, event);
    }
  return events;
}

/* Returns what follows @name as a JSON key, or NULL if @json starts with something else. */
static const char *
skip_key (const char *json, const char *name)
{
  if (*json++ != '"')
    return NULL;

  for (; *name != '\0'; name++, json++)
    {
      if (g_str_has_prefix (json, "\\u00") && strnlen (json, 6) == 6)
        json += 5;
      else if (*(json += *json == '\\') != *name)
        return NULL;
    }
  return g_str_has_prefix (json, "\":") ? json + 2 : NULL;
}

/* Neither json-glib nor SQLite keeps the digits of a count past 63 bits. */
gboolean
ctl_record_parse_values (GArray *events, const char *json, gboolean is_self, guint64 *values)
{
  char separator = '{';

  for (guint i = 0; i < events->len; i++)
    {
      const CtlRecordEvent *event = &g_array_index (events, CtlRecordEvent, i);

      if (!pq_status_has_number (is_self ? event->self_status : event->status))
        continue;
      if (*json != separator || (json = skip_key (json + 1, event->field.name)) == NULL ||
          !g_ascii_isdigit (*json))
        return FALSE;
      values[i] = g_ascii_strtoull (json, (char **) &json, 10);
      separator = ',';
    }
  return g_str_equal (json, separator == '{' ? "{}" : "}");
}

JsonObject *
ctl_record_parse_labels (const char *json)
{
  g_autoptr (JsonObject) labels = parse_object (json);
  g_autoptr (GList) keys = labels != NULL ? json_object_get_members (labels) : NULL;

  for (GList *key = keys; key != NULL; key = key->next)
    if (get_string (labels, key->data, NULL) == NULL)
      return NULL;
  return g_steal_pointer (&labels);
}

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
