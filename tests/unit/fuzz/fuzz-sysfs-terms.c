/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An input's lines are a PMU's files and, last, the terms that a user typed. */

#include "events/perf-event-list-private.h"
#include "fixture.h"
#include "fuzz.h"

static const char *const files[] = {
  "format/event",       "format/umask",      "events/reads",
  "events/reads.scale", "events/reads.unit", "cpumask",
};

static Fixture *fixture;

static void
remove_fixture (void)
{
  fixture_free (fixture);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *text = g_strndup (size > 0 ? (const char *) data : "", size);
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  g_autoptr (PerfEvent) event = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *name = NULL;

  if (fixture == NULL)
    {
      fixture = fixture_new ("box_0/type: 30");
      g_assert_cmpint (atexit (remove_fixture), ==, 0);
    }
  if (g_strv_length (lines) <= G_N_ELEMENTS (files))
    return 0;

  for (guint i = 0; i < G_N_ELEMENTS (files); i++)
    {
      g_autofree char *file = g_strdup_printf ("box_0/%s: %s", files[i], lines[i]);

      fixture_add (fixture, file);
    }

  name = g_strdup_printf ("box/%s/", lines[G_N_ELEMENTS (files)]);
  if ((event = perf_event_list_parse_one (name, &error)) == NULL)
    {
      g_assert_true (g_utf8_validate (error->message, -1, NULL));
      return 0;
    }

  g_assert_cmpint (event->n_encodings == 0, ==, event->unresolved.reason != NULL);
  g_assert_cmpuint (event->n_encodings, <=, 8192);
  g_assert_true (g_utf8_validate (event->unit, -1, NULL));
  g_assert_true (event->scale > 0 && event->scale <= G_MAXDOUBLE);
  return 0;
}
