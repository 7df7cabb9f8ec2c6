/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A relay that the host's log handler holds up must not take the host with it. */

#include <gio/gio.h>
#include <perfq.h>
#include <semaphore.h>
#include <stdatomic.h>

#define NO_BUS "unix:path=/nonexistent/bus"

typedef struct
{
  PerfEventsCounters *counters;
  guint handler;
  sem_t held, released;
  atomic_uint n_messages;
  guint n_refusals;
  gboolean freed;
} Fixture;

/* The first message is the relay's, that there is no bus. */
static void
hold_first_message (const char *domain, GLogLevelFlags level, const char *text, gpointer user_data)
{
  Fixture *fixture = user_data;

  if (fixture->n_messages++ == 0)
    {
      sem_post (&fixture->held);
      sem_wait (&fixture->released);
    }
  else if (strstr (text, "thread has not ended") != NULL)
    fixture->n_refusals++;
}

static void
note_freed (gpointer data)
{
  ((Fixture *) data)->freed = TRUE;
}

static void
set_up (Fixture *fixture, gconstpointer data)
{
  sem_init (&fixture->held, 0, 0);
  sem_init (&fixture->released, 0, 0);
  fixture->handler = g_log_set_handler ("perfq", G_LOG_LEVEL_MESSAGE, hold_first_message, fixture);
  fixture->counters = perf_events_counters_new ();
  g_object_set_data_full (G_OBJECT (fixture->counters), "fixture", fixture, note_freed);

  perf_events_counters_connect_service (fixture->counters, "stuck", NO_BUS);
  sem_wait (&fixture->held);
}

static void
tear_down (Fixture *fixture, gconstpointer data)
{
  g_object_unref (fixture->counters);
  g_assert_true (fixture->freed);
  g_log_remove_handler ("perfq", fixture->handler);
}

static gboolean
try_to_connect (Fixture *fixture)
{
  guint n_refusals = fixture->n_refusals;

  perf_events_counters_connect_service (fixture->counters, "again", NO_BUS);
  return fixture->n_refusals == n_refusals;
}

static void
release_thread (Fixture *fixture)
{
  gint64 deadline = g_get_monotonic_time () + G_TIME_SPAN_MINUTE;

  sem_post (&fixture->released);
  while (!try_to_connect (fixture))
    {
      g_assert_cmpint (g_get_monotonic_time (), <, deadline);
      g_usleep (G_TIME_SPAN_MILLISECOND);
    }
}

static void
assert_sync_fails (Fixture *fixture, const char *cause)
{
  g_autoptr (GError) error = NULL;

  g_assert_false (perf_events_counters_sync (fixture->counters, 60000, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED);
  g_assert_nonnull (strstr (error->message, cause));
}

static void
test_disconnect (Fixture *fixture, gconstpointer data)
{
  perf_events_counters_disconnect_service (fixture->counters);
  g_assert_false (try_to_connect (fixture));
  assert_sync_fails (fixture, "has disconnected");

  release_thread (fixture);
  assert_sync_fails (fixture, "Cannot reach perfqd");
}

static void
test_last_reference (Fixture *fixture, gconstpointer data)
{
  g_object_unref (fixture->counters);
  g_assert_false (fixture->freed);

  /* The reference that was leaked for the thread is the one to tear down. */
  release_thread (fixture);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add ("/stuck-thread/disconnect", Fixture, NULL, set_up, test_disconnect, tear_down);
  g_test_add ("/stuck-thread/last-reference", Fixture, NULL, set_up, test_last_reference,
              tear_down);
  return g_test_run ();
}
