/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "expect.h"

static char *
canonicalise (const char *text)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (PerfEventList) list = perf_event_list_parse (text, &error);

  g_assert_no_error (error);
  return perf_event_list_to_string (list);
}

void
expect_list (const char *text, const char *canonical)
{
  g_autofree char *once = canonicalise (text);
  g_autofree char *twice = canonicalise (once);

  g_assert_cmpstr (once, ==, canonical);
  g_assert_cmpstr (twice, ==, canonical);
}

void
expect_error (const char *text, PerfError code, const char *part)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (PerfEventList) list = perf_event_list_parse (text, &error);

  if (list != NULL)
    g_error ("“%s” was accepted", text);
  g_assert_error (error, PERF_ERROR, (int) code);
  if (strstr (error->message, part) == NULL)
    g_error ("“%s” is not in: %s", part, error->message);
}

PerfEventInfo *
lookup (const char *text)
{
  g_autoptr (GError) error = NULL;
  PerfEventInfo *event = perf_event_info_lookup (text, &error);

  g_assert_no_error (error);
  return event;
}

void
expect_event (const char *text, const char *name, const char *encodings)
{
  g_autoptr (PerfEventInfo) event = lookup (text);
  g_autoptr (PerfEventList) list = perf_event_list_parse (name, NULL);
  g_autoptr (GString) found = g_string_new (NULL);

  expect_list (text, name);
  g_assert_cmpstr (event->event->name, ==, name);
  if (perf_event_list_find (list, text) != 0)
    g_error ("“%s” does not find “%s”", text, name);

  for (guint i = 0; i < event->event->n_encodings; i++)
    {
      const PerfEncoding *encoding = &event->event->encodings[i];

      g_string_append_printf (found, "%s%u:%" G_GINT64_MODIFIER "x", i > 0 ? " " : "",
                              encoding->type, encoding->config);
      if (encoding->config1 != 0 || encoding->config2 != 0)
        g_string_append_printf (found, ":%" G_GINT64_MODIFIER "x", encoding->config1);
      if (encoding->config2 != 0)
        g_string_append_printf (found, ":%" G_GINT64_MODIFIER "x", encoding->config2);
      if (encoding->cpu != -1)
        g_string_append_printf (found, "@%d", encoding->cpu);
    }
  g_assert_cmpstr (found->str, ==, encodings);
}
