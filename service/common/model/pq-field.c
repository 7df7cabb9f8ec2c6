/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-field.h"

#include "pq-amount.h"

static const struct
{
  PqField field;
  const char *aliases[5];
} own_fields[] = {
  { { PQ_FIELD_WALL, "wall", "ns", 1 }, { "wall-time", "wall-ns", "time", "duration" } },
  { { PQ_FIELD_COUNT, "count", "", 1 } },
  { { PQ_FIELD_SUM, "sum", "ns", 1 }, { "total" } },
  { { PQ_FIELD_MEAN, "mean", "ns", 1 }, { "avg" } },
  { { PQ_FIELD_P50, "p50", "ns", 1 }, { "median" } },
  { { PQ_FIELD_P95, "p95", "ns", 1 } },
  { { PQ_FIELD_P99, "p99", "ns", 1 } },
  { { PQ_FIELD_MAX, "max", "ns", 1 } },
};

static const struct
{
  const char *typed;
  const char *relation;
} relations[] = {
  { "<", "<" },   { "<=", "<=" }, { "=", "=" },   { "==", "=" },
  { "!=", "!=" }, { "<>", "!=" }, { ">=", ">=" }, { ">", ">" },
};

PqField
pq_field_for_event (const char *name, const char *unit, double scale)
{
  return (PqField){ PQ_FIELD_EVENT, g_intern_string (name), g_intern_string (unit), scale };
}

PqField
pq_field_for_metric (const char *name)
{
  return (PqField){ PQ_FIELD_METRIC, g_intern_string (name),
                    g_intern_string (perfq_metric_get_unit (name)), 1 };
}

static gboolean
parse_event (PqField *field, const char *name, gboolean summary, GError **error)
{
  g_autoptr (GError) unknown = NULL;
  g_autoptr (PerfEventInfo) event = perf_event_info_lookup (name, &unknown);

  if (event == NULL)
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                   "%s A field may also be a metric, or %s.", unknown->message,
                   summary ? "count, sum, mean, p50, p95, p99 or max" : "wall");
      return FALSE;
    }

  *field = pq_field_for_event (perf_event_info_get_name (event), perf_event_info_get_unit (event),
                               perf_event_info_get_scale (event));
  return TRUE;
}

gboolean
pq_field_parse (PqField *field, const char *text, gboolean summary, GError **error)
{
  g_autofree char *name = g_strstrip (g_utf8_make_valid (text, -1));
  g_autofree char *word = g_strdelimit (g_ascii_strdown (name, -1), "_ ", '-');

  for (guint i = 0; i < G_N_ELEMENTS (own_fields); i++)
    {
      if (!g_str_equal (word, own_fields[i].field.name) &&
          !g_strv_contains (own_fields[i].aliases, word))
        continue;
      if (own_fields[i].field.kind >= PQ_FIELD_COUNT && !summary)
        {
          g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                       "A single result has no “%s”. Use “wall”, an event or a metric.", word);
          return FALSE;
        }
      *field = own_fields[i].field;
      return TRUE;
    }

  for (const char *const *metric = perfq_list_metrics (); *metric != NULL; metric++)
    if (g_str_equal (word, *metric))
      {
        *field = pq_field_for_metric (*metric);
        return TRUE;
      }

  return parse_event (field, name, summary, error);
}

void
pq_fields_add (GArray *fields, const PqField *field)
{
  for (guint i = 0; i < fields->len; i++)
    if (g_str_equal (g_array_index (fields, PqField, i).name, field->name))
      return;
  g_array_append_vals (fields, field, 1);
}

GStrv
pq_split_list (const char *list)
{
  g_autofree char *valid = g_utf8_make_valid (list, -1);

  /* The one slash of "mem:0x1000/8" opens nothing. */
  return g_regex_split_simple ("(?:mem:[^,]*|/[^/]*/)(*SKIP)(*FAIL)|,", valid, 0, 0);
}

GStrv
pq_expand_event_list (const char *list, GError **error)
{
  g_autoptr (GPtrArray) events = perfq_parse_event_list (list, error);
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  if (events == NULL)
    return NULL;
  for (guint i = 0; i < events->len; i++)
    g_strv_builder_add (names, perf_event_info_get_name (events->pdata[i]));
  return g_strv_builder_end (names);
}

GArray *
pq_fields_parse_list (const char *list, gboolean summary, GError **error)
{
  g_autoptr (GArray) fields = g_array_new (FALSE, FALSE, sizeof (PqField));
  g_auto (GStrv) items = pq_split_list (list);

  for (guint i = 0; items[i] != NULL; i++)
    {
      PqField field;

      if (*g_strstrip (items[i]) == '\0')
        continue;
      if (!pq_field_parse (&field, items[i], summary, error))
        return NULL;
      pq_fields_add (fields, &field);
    }
  return g_steal_pointer (&fields);
}

gboolean
pq_condition_parse (PqCondition *condition, const char *text, gboolean summary, GError **error)
{
  const char *end = text + strlen (text);
  const char *start;
  g_autofree char *name = NULL;
  g_autofree char *typed = NULL;

  /* From the right, since "cpu/event=0x3c/" is a name. */
  while (end > text && strchr ("<>=!", end[-1]) == NULL)
    end--;
  start = end;
  while (start > text && strchr ("<>=!", start[-1]) != NULL)
    start--;
  name = g_strstrip (g_strndup (text, start - text));
  typed = g_strndup (start, end - start);

  if (strpbrk (name, "<>") != NULL)
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                   "“%s” is more than one threshold. Give each its own --where.", text);
      return FALSE;
    }

  for (guint i = 0; *name != '\0' && i < G_N_ELEMENTS (relations); i++)
    if (g_str_equal (typed, relations[i].typed))
      {
        condition->relation = relations[i].relation;
        return pq_field_parse (&condition->field, name, summary, error) &&
               pq_parse_quantity (end, condition->field.unit, &condition->limit, error);
      }

  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
               "“%s” is not a threshold, such as 'page-faults>100' or 'wall>=10ms'. The shell "
               "needs the quotes.",
               text);
  return FALSE;
}

gboolean
pq_condition_holds (const PqCondition *condition, long double value)
{
  if (isnan (value))
    return FALSE;
  if (*condition->relation == '!')
    return value != condition->limit;
  if (value == condition->limit)
    return strchr (condition->relation, '=') != NULL;
  return *condition->relation == (value < condition->limit ? '<' : '>');
}
