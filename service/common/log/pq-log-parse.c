/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-log-parse.h"

#include <json-glib/json-glib.h>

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

PqLogShape *
pq_log_parse_shape (const char *status, const char *units)
{
  g_autoptr (JsonObject) all_states = parse_object (status);
  g_autoptr (JsonObject) all_units = parse_object (units);
  g_autoptr (GList) names = NULL;
  PqLogShape *shape;

  if (all_states == NULL || all_units == NULL || json_object_get_size (all_states) > PQ_MAX_EVENTS)
    return NULL;

  shape = g_new (PqLogShape, 1);
  shape->schema = pq_schema_new (json_object_get_size (all_states));
  names = json_object_get_members (all_states);
  for (GList *name = names; name != NULL; name = name->next)
    {
      JsonObject *state = get_object (all_states, name->data);
      JsonObject *unit = get_object (all_units, name->data);
      const char *word = get_string (state, "status", "");
      guint i = shape->schema->n_events;

      pq_schema_append (shape->schema, name->data, get_string (unit, "unit", ""),
                        get_factor (unit, "scale"));
      shape->status[i] = pq_status_from_string (word);
      shape->self_status[i] = pq_status_from_string (get_string (state, "self_status", word));
      shape->flags[i] = get_flags (state);
      shape->coverage[i] = get_factor (state, "coverage");
    }
  return shape;
}

void
pq_log_shape_free (PqLogShape *self)
{
  pq_schema_unref (self->schema);
  g_free (self);
}

/* Returns what follows a JSON key, or NULL if that is not @name. No real event's name needs an
 * escape, so a key that has one is known by its place alone. */
static const char *
skip_key (const char *json, const char *name)
{
  gboolean differs = FALSE;
  gboolean is_escaped = FALSE;

  if (*json++ != '"')
    return NULL;
  for (; *json != '"' && *json != '\0'; json++)
    if (*json == '\\' && json[1] != '\0')
      {
        is_escaped = TRUE;
        json++;
      }
    else if (*json == *name)
      name++;
    else
      differs = TRUE;

  if (!g_str_has_prefix (json, "\":"))
    return NULL;
  return is_escaped || (!differs && *name == '\0') ? json + 2 : NULL;
}

/* Neither json-glib nor SQLite keeps the digits of a count past 63 bits. */
gboolean
pq_log_parse_values (const PqSchema *schema,
                     const guint8 *status,
                     const char *json,
                     guint64 *values)
{
  char separator = '{';

  for (guint i = 0; i < schema->n_events; i++)
    {
      if (!pq_status_has_number (status[i]))
        continue;
      if (*json != separator || (json = skip_key (json + 1, schema->events[i].name)) == NULL ||
          !g_ascii_isdigit (*json))
        return FALSE;
      values[i] = g_ascii_strtoull (json, (char **) &json, 10);
      separator = ',';
    }
  return g_str_equal (json, separator == '{' ? "{}" : "}");
}

GStrv
pq_log_parse_labels (const char *json)
{
  g_autoptr (JsonObject) labels = parse_object (json);
  g_autoptr (GList) keys = labels != NULL ? json_object_get_members (labels) : NULL;
  g_autoptr (GStrvBuilder) pairs = g_strv_builder_new ();

  for (GList *key = keys; key != NULL; key = key->next)
    {
      const char *value = get_string (labels, key->data, NULL);

      if (value == NULL)
        return NULL;
      g_strv_builder_add_many (pairs, key->data, value, NULL);
    }
  return labels != NULL ? g_strv_builder_end (pairs) : NULL;
}
