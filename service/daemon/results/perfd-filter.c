/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-filter.h"

#include "perfq-bus.h"
#include "pq-text.h"

/* No name is longer, and matching a pattern can cost its length times the name's. */
#define MAX_TEXT_BYTES 1024

static gboolean
refuse_option (GError **error, const char *key, const char *wanted)
{
  g_set_error (error, PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_INVALID_ARGUMENT,
               "The option “%s” must be %s", key, wanted);
  return FALSE;
}

gboolean
perfd_check_options (GVariant *options, const char *const *allowed, GError **error)
{
  GVariantIter iter;
  const char *key;

  g_variant_iter_init (&iter, options);
  while (g_variant_iter_next (&iter, "{&sv}", &key, NULL))
    if (!g_strv_contains (allowed, key))
      {
        g_autofree char *shown = pq_text_cut (key, 100);
        g_autofree char *known = g_strjoinv (", ", (char **) allowed);

        g_set_error (error, PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_INVALID_ARGUMENT,
                     "Unknown option “%s”. This method has: %s", shown, *known ? known : "none");
        return FALSE;
      }
  return TRUE;
}

/* Scripts seldom get to choose an integer's type. */
static gboolean
read_number (GVariant *value, guint64 *number)
{
  gint64 signed_number;

  switch (g_variant_classify (value))
    {
    case G_VARIANT_CLASS_UINT64:
      *number = g_variant_get_uint64 (value);
      return TRUE;
    case G_VARIANT_CLASS_INT64:
      signed_number = g_variant_get_int64 (value);
      break;
    case G_VARIANT_CLASS_UINT32:
      signed_number = g_variant_get_uint32 (value);
      break;
    case G_VARIANT_CLASS_INT32:
      signed_number = g_variant_get_int32 (value);
      break;
    case G_VARIANT_CLASS_UINT16:
      signed_number = g_variant_get_uint16 (value);
      break;
    case G_VARIANT_CLASS_INT16:
      signed_number = g_variant_get_int16 (value);
      break;
    case G_VARIANT_CLASS_BYTE:
      signed_number = g_variant_get_byte (value);
      break;
    default:
      return FALSE;
    }

  *number = signed_number;
  return signed_number >= 0;
}

static gboolean
take_number (GVariant *options, const char *key, guint64 max, guint64 *number, GError **error)
{
  g_autoptr (GVariant) value = g_variant_lookup_value (options, key, NULL);

  if (value == NULL || (read_number (value, number) && *number <= max))
    return TRUE;
  return refuse_option (
      error, key, max == G_MAXUINT64 ? "an integer, 0 or more" : "an integer from 0 to 4294967295");
}

static gboolean
take_text (GVariant *options, const char *key, char **text, GError **error)
{
  g_autoptr (GVariant) value = g_variant_lookup_value (options, key, NULL);

  if (value == NULL)
    return TRUE;
  if (!g_variant_is_of_type (value, G_VARIANT_TYPE_STRING) ||
      g_variant_get_size (value) > MAX_TEXT_BYTES + 1)
    return refuse_option (error, key, "a string of 1,024 bytes at most");
  *text = g_variant_dup_string (value, NULL);
  return TRUE;
}

static gboolean
take_thresholds (GVariant *options, GArray *thresholds, GError **error)
{
  static const char wanted[] = "a dictionary of 64 events at most, with integers of 0 or more";
  g_autoptr (GVariant) values = g_variant_lookup_value (options, "min-values", NULL);

  if (values == NULL)
    return TRUE;
  if (!g_variant_is_of_type (values, G_VARIANT_TYPE ("a{s*}")) ||
      g_variant_n_children (values) > PQ_MAX_EVENTS)
    return refuse_option (error, "min-values", wanted);

  for (gsize i = 0; i < g_variant_n_children (values); i++)
    {
      g_autoptr (GVariant) value = NULL;
      g_autoptr (GVariant) inner = NULL;
      g_autoptr (PerfEventInfo) event = NULL;
      g_autoptr (GError) unknown = NULL;
      PerfdThreshold threshold = { 0 };
      const char *spelling;

      g_variant_get_child (values, i, "{&s*}", &spelling, &value);
      if (g_variant_is_of_type (value, G_VARIANT_TYPE_VARIANT))
        inner = g_variant_get_variant (value);
      if (!read_number (inner ?: value, &threshold.value))
        return refuse_option (error, "min-values", wanted);

      event = perf_event_info_lookup (spelling, &unknown);
      if (event == NULL)
        {
          g_set_error_literal (error, PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_INVALID_ARGUMENT,
                               unknown->message);
          return FALSE;
        }
      threshold.event = g_strdup (perf_event_info_get_name (event));
      g_array_append_val (thresholds, threshold);
    }
  return TRUE;
}

static void
clear_threshold (gpointer data)
{
  g_free (((PerfdThreshold *) data)->event);
}

PerfdFilter *
perfd_filter_new (GVariant *options, const char *const *allowed, GError **error)
{
  g_autoptr (PerfdFilter) self = g_new0 (PerfdFilter, 1);
  g_autofree char *name = NULL;

  self->uid = self->pid = PERFD_ANY;
  self->thresholds = g_array_new (FALSE, FALSE, sizeof (PerfdThreshold));
  g_array_set_clear_func (self->thresholds, clear_threshold);

  if (!perfd_check_options (options, allowed, error) ||
      !take_text (options, "app", &self->app, error) ||
      !take_text (options, "name", &name, error) ||
      !take_number (options, "uid", G_MAXUINT32, &self->uid, error) ||
      !take_number (options, "pid", G_MAXUINT32, &self->pid, error) ||
      !take_number (options, "min-wall-ns", G_MAXUINT64, &self->min_wall_ns, error) ||
      !take_number (options, "cursor", G_MAXUINT64, &self->cursor, error) ||
      !take_thresholds (options, self->thresholds, error))
    return NULL;

  if (name != NULL)
    self->name = g_pattern_spec_new (name);
  return g_steal_pointer (&self);
}

void
perfd_filter_free (PerfdFilter *self)
{
  g_free (self->app);
  g_clear_pointer (&self->name, g_pattern_spec_free);
  g_array_unref (self->thresholds);
  g_free (self);
}

gboolean
perfd_filter_match_names (const PerfdFilter *self, guint32 uid, const char *app, const char *name)
{
  return (self->uid == PERFD_ANY || self->uid == uid) &&
         (self->app == NULL || strcmp (self->app, app) == 0) &&
         (self->name == NULL || g_pattern_spec_match_string (self->name, name));
}

gboolean
perfd_filter_match (PerfdFilter *self, const PqResult *result)
{
  PerfdThreshold *thresholds = (PerfdThreshold *) (gpointer) self->thresholds->data;

  if (result->wall_ns < self->min_wall_ns || (self->pid != PERFD_ANY && self->pid != result->pid))
    return FALSE;

  if (self->schema_serial != result->schema->serial)
    for (guint i = 0; i < self->thresholds->len; i++)
      thresholds[i].index = pq_schema_find (result->schema, thresholds[i].event);
  self->schema_serial = result->schema->serial;

  for (guint i = 0; i < self->thresholds->len; i++)
    if (thresholds[i].index < 0 || !pq_values_have (&result->total, thresholds[i].index) ||
        result->total.values[thresholds[i].index] < thresholds[i].value)
      return FALSE;

  return perfd_filter_match_names (self, result->uid, result->app, result->name);
}
