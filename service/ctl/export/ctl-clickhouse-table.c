/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-clickhouse-table.h"

#include <string.h>

/* docs/export.md describes these, and a table made by any earlier version must go on working.
 * What Nested makes of a column depends on the server's settings, so the arrays are spelled out. */
static const struct
{
  const char *name;
  const char *type;
} columns[] = {
  { "id", "String" },
  { "hostname", "String" },
  { "app", "String" },
  { "pid", "UInt32" },
  { "uid", "UInt32" },
  { "event_date", "Date" },
  { "event_time", "DateTime" },
  { "query_start_time", "DateTime" },
  { "query_duration_ms", "UInt64" },
  { "start_ns", "UInt64" },
  { "wall_ns", "UInt64" },
  { "query", "String" },
  { "query_id", "String" },
  { "parent_query_id", "String" },
  { "is_initial_query", "UInt8" },
  { "sample_every", "UInt32" },
  { "ProfileEvents.Names", "Array(String)" },
  { "ProfileEvents.Values", "Array(UInt64)" },
  { "SelfProfileEvents.Names", "Array(String)" },
  { "SelfProfileEvents.Values", "Array(UInt64)" },
  { "EventStatus.Names", "Array(String)" },
  { "EventStatus.Status", "Array(String)" },
  { "EventStatus.Coverage", "Array(Float32)" },
  { "EventStatus.Flags", "Array(String)" },
  { "Labels.Names", "Array(String)" },
  { "Labels.Values", "Array(String)" },
};

/* The types that hold every value of ours. ClickHouse wraps a number that is too large in silence.
 */
static const struct
{
  const char *ours;
  const char *pattern;
} wider_types[] = {
  { "String", "^(String|Enum8|Enum16)$" },
  { "UInt8", "^(U?Int\\d+|Bool)$" },
  { "UInt32", "^(UInt32|U?Int(64|128|256))$" },
  { "UInt64", "^U?Int(64|128|256)$" },
  { "Float32", "^Float(32|64)$" },
  { "Date", "^Date(32)?$" },
  { "DateTime", "^DateTime(64)?$" },
};

char *
ctl_clickhouse_table_define (void)
{
  GString *sql = g_string_new ("(");

  for (guint i = 0; i < G_N_ELEMENTS (columns); i++)
    g_string_append_printf (sql, "%s`%s` %s", i > 0 ? ", " : "", columns[i].name, columns[i].type);
  g_string_append (sql, ") ENGINE = ReplacingMergeTree() PARTITION BY toYYYYMM(event_date) "
                        "ORDER BY (event_date, event_time, id)");
  return g_string_free (sql, FALSE);
}

/* The innermost type without its parameters, and how many arrays are around it. */
static char *
find_element_type (const char *type, guint *depth)
{
  for (*depth = 0; g_regex_match_simple ("^(Array|LowCardinality|Nullable)\\(", type, 0, 0);
       type = strchr (type, '(') + 1)
    *depth += g_str_has_prefix (type, "Array");
  return g_strndup (type, strcspn (type, "()"));
}

static gboolean
can_hold (const char *their_type, const char *our_type)
{
  guint their_depth;
  guint our_depth;
  g_autofree char *theirs = find_element_type (their_type, &their_depth);
  g_autofree char *ours = find_element_type (our_type, &our_depth);

  for (guint i = 0; i < G_N_ELEMENTS (wider_types); i++)
    if (g_str_equal (ours, wider_types[i].ours))
      return their_depth == our_depth &&
             g_regex_match_simple (wider_types[i].pattern, theirs, 0, 0);
  g_assert_not_reached ();
}

/* The name, the type and, if it has one, the kind of default. NULL if there is no such column. */
static GStrv
find_column (GStrv lines, const char *name)
{
  g_autofree char *prefix = g_strconcat (name, "\t", NULL);

  for (guint i = 0; lines[i] != NULL; i++)
    if (g_str_has_prefix (lines[i], prefix))
      return g_strsplit (lines[i], "\t", 4);
  return NULL;
}

/* An insert cannot set a column with any other kind of default. */
static gboolean
is_stored (GStrv column)
{
  return column[2] == NULL || *column[2] == '\0' || g_str_equal (column[2], "DEFAULT");
}

char *
ctl_clickhouse_table_list_differences (const char *description)
{
  g_auto (GStrv) lines = g_strsplit (description, "\n", -1);
  g_autoptr (GString) text = g_string_new (NULL);
  guint n_found = 0;

  for (guint i = 0; i < G_N_ELEMENTS (columns); i++)
    {
      g_auto (GStrv) theirs = find_column (lines, columns[i].name);

      n_found += theirs != NULL;
      if (theirs == NULL)
        g_string_append_printf (text, "; it lacks %s %s", columns[i].name, columns[i].type);
      else if (!can_hold (theirs[1], columns[i].type))
        g_string_append_printf (text, "; %s is %s, not %s", theirs[0], theirs[1], columns[i].type);
      else if (!is_stored (theirs))
        g_string_append_printf (text, "; %s is %s", theirs[0], theirs[2]);
    }

  if (n_found == 0)
    return g_strdup ("it has none of the columns");
  return text->len > 0 ? g_strdup (text->str + strlen ("; ")) : NULL;
}
