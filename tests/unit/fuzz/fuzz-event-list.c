/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An input is an event list. It is refused in plain text, or it means the same
 * as its canonical form. */

#include "events/perf-event-list-private.h"
#include "fixture.h"
#include "fuzz.h"

static Fixture *fixture;

static void
remove_fixture (void)
{
  fixture_free (fixture);
}

static void
check_same (const PerfEventList *list, const PerfEventList *again)
{
  const gsize unpadded = offsetof (PerfEncoding, hybrid) + sizeof (gboolean);

  g_assert_nonnull (again);
  g_assert_cmpuint (again->n_events, ==, list->n_events);
  for (guint i = 0; i < list->n_events; i++)
    {
      const PerfEvent *event = list->events[i];

      g_assert_cmpint (perf_event_list_find (list, event->name), ==, i);
      g_assert_cmpstr (again->events[i]->name, ==, event->name);
      g_assert_cmpuint (again->groups[i], ==, list->groups[i]);
      g_assert_cmpint (again->events[i]->modes, ==, event->modes);
      g_assert_cmpuint (again->events[i]->n_encodings, ==, event->n_encodings);
      for (guint j = 0; j < event->n_encodings; j++)
        g_assert_cmpmem (&again->events[i]->encodings[j], unpadded, &event->encodings[j], unpadded);
    }
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *text = g_strndup (size > 0 ? (const char *) data : "", size);
  g_autoptr (PerfEventList) list = NULL;
  g_autoptr (PerfEventList) again = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *canonical = NULL;

  if (fixture == NULL)
    {
      fixture = fixture_new (fixture_intel_server);
      fixture_add (fixture, fixture_tracefs);
      g_assert_cmpint (atexit (remove_fixture), ==, 0);
    }

  if ((list = perf_event_list_parse (text, &error)) == NULL)
    {
      g_assert_true (g_utf8_validate (error->message, -1, NULL));
      g_assert_null (strpbrk (error->message, "\033\r\n"));
      list = perf_event_list_parse ("software", NULL);
    }
  g_assert_cmpint (perf_event_list_find (list, text), <, (int) list->n_events);

  canonical = perf_event_list_to_string (list);
  again = perf_event_list_parse (canonical, NULL);
  check_same (list, again);
  return 0;
}
