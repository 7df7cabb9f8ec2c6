/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Properties, options, the environment and ::query-finished. */

#include "support.h"
#include "worker.h"

static void
assert_settings (PerfEventsCounters *counters, gboolean enabled, const char *list, guint every)
{
  g_autofree char *actual_list = NULL;
  gboolean actual_enabled;
  guint actual_every;

  g_object_get (counters, "enabled", &actual_enabled, "event-list", &actual_list, "sample-every",
                &actual_every, NULL);
  g_assert_cmpint (actual_enabled, ==, enabled);
  g_assert_cmpstr (actual_list, ==, list);
  g_assert_cmpuint (actual_every, ==, every);
}

static void
note_property (GObject *object, GParamSpec *pspec, GString *names)
{
  g_string_append_printf (names, "%s ", pspec->name);
}

static void
test_properties (void)
{
  g_autoptr (PerfEventsCounters) counters = perf_events_counters_new ();
  g_autoptr (GString) names = g_string_new (NULL);

  assert_settings (
      counters, FALSE,
      "task-clock,page-faults,context-switches,cycles,instructions,cache-misses,branch-misses", 1);
  g_signal_connect (counters, "notify", G_CALLBACK (note_property), names);
  for (guint i = 0; i < 2; i++)
    {
      g_object_set (counters, "enabled", TRUE, NULL);
      g_object_set (counters, "event-list", i == 0 ? "page-faults" : " FAULTS,,faults\n", NULL);
      g_object_set (counters, "sample-every", 3, NULL);
    }
  assert_settings (counters, TRUE, "page-faults", 3);
  g_assert_cmpstr (names->str, ==, "enabled event-list sample-every ");
}

static void
test_bad_list (void)
{
  g_autoptr (PerfEventsCounters) counters = new_counters ("page-faults");
  g_autoptr (GError) error = NULL;

  g_assert_false (perf_events_counters_set_event_list (counters, "task-clock,cache-mises", &error));
  g_assert_nonnull (strstr (error->message, "Did you mean “cache-misses”?"));
  g_object_set (counters, "event-list", "cache-mises", NULL);
  g_assert_cmpuint (count_messages ("cache-mises"), ==, 1);
  assert_settings (counters, TRUE, "page-faults", 1);
  assert_counts_exactly (counters);
}

/* Returns what is left of the command line, or the error. */
static char *
parse_options (PerfEventsCounters *counters, const char *line)
{
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_autofree char *whole = g_strconcat ("app ", line, NULL);
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) words = NULL;

  g_assert_true (g_shell_parse_argv (whole, NULL, &words, NULL));
  g_option_context_add_group (context, perf_events_counters_get_option_group (counters));
  if (!g_option_context_parse_strv (context, &words, &error))
    return g_strdup (error->message);
  return g_strjoinv (" ", words);
}

static void
test_options (void)
{
  static const struct
  {
    const char *line;
    const char *outcome;
    gboolean enabled;
    const char *list;
    guint every;
  } cases[] = {
    { "--metrics_perf_events_enabled", "app", TRUE, "page-faults", 1 },
    { "--metrics_perf_events_enabled a.sql", "app a.sql", TRUE, "page-faults", 1 },
    { "--metrics_perf_events_enabled=1 a.sql", "app a.sql", TRUE, "page-faults", 1 },
    { "--metrics_perf_events_enabled=' True'", "app", TRUE, "page-faults", 1 },
    { "--metrics_perf_events_enabled=0", "app", FALSE, "page-faults", 1 },
    { "--metrics_perf_events_enabled --metrics_perf_events_enabled=off", "app", FALSE,
      "page-faults", 1 },
    { "--metrics_perf_events_list=PerfTaskClock,cs", "app", FALSE, "task-clock,context-switches",
      1 },
    { "--metrics_perf_events_list cs --metrics_perf_events_sample_every 7", "app", FALSE,
      "context-switches", 7 },
    { "--metrics_perf_events_enabled=maybe", "*must be 1 or 0*“maybe”*", FALSE, "page-faults", 1 },
    { "--metrics_perf_events_enabled --metrics_perf_events_list=cycels", "*Did you mean “cycles”*",
      FALSE, "page-faults", 1 },
    { "--metrics_perf_events_list=cs --metrics_perf_events_sample_every=0", "*from 1 to*", FALSE,
      "page-faults", 1 },
    { "--metrics_perf_events_sample_every=4294967295", "app", FALSE, "page-faults", G_MAXUINT },
    { "--metrics_perf_events_sample_every=4294967296", "*from 1 to*", FALSE, "page-faults", 1 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (PerfEventsCounters) counters = perf_events_counters_new ();
      g_autofree char *outcome = NULL;

      set_list (counters, "page-faults");
      outcome = parse_options (counters, cases[i].line);
      if (!g_pattern_match_simple (cases[i].outcome, outcome))
        g_error ("%s gives: %s", cases[i].line, outcome);
      assert_settings (counters, cases[i].enabled, cases[i].list, cases[i].every);
    }
}

static void
test_empty_list_is_all (void)
{
  g_autoptr (PerfEventsCounters) counters = perf_events_counters_new ();
  g_autoptr (PerfEventsCounters) all = new_counters ("all");
  g_autofree char *list = perf_events_counters_dup_event_list (all);

  g_free (parse_options (counters, "--metrics_perf_events_list="));
  assert_settings (counters, FALSE, list, 1);
}

static void
test_environment (void)
{
  g_setenv ("PERFQ_ENABLED", "Yes\r", TRUE);
  g_setenv ("PERFQ_EVENTS", "cs, faults", TRUE);
  g_setenv ("PERFQ_SAMPLE_EVERY", " 4", TRUE);
  assert_settings (perf_events_counters_get_default (), TRUE, "context-switches,page-faults", 4);
  g_assert_true (perf_events_counters_get_default () == perf_events_counters_get_default ());
  g_assert_cmpuint (count_messages (""), ==, 0);
}

static void
test_bad_environment (void)
{
  g_setenv ("PERFQ_ENABLED", "1", TRUE);
  g_setenv ("PERFQ_EVENTS", "cycels", TRUE);
  g_setenv ("PERFQ_SAMPLE_EVERY", "often", TRUE);
  assert_counts_exactly (perf_events_counters_get_default ());
  g_assert_cmpuint (count_messages ("PERFQ_EVENTS: Unknown event \"cycels\""), ==, 1);
  g_assert_cmpuint (count_messages ("PERFQ_SAMPLE_EVERY must be"), ==, 1);
}

static void
keep_result (PerfEventsCounters *counters, PerfResult *result, GPtrArray *results)
{
  g_ptr_array_add (results, perf_result_ref (result));
}

static void
test_signal (void)
{
  g_autoptr (GPtrArray) results =
      g_ptr_array_new_with_free_func ((GDestroyNotify) perf_result_unref);
  g_autoptr (PerfEventsCounters) counters = new_counters ("default");
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (PerfQuery) discarded = NULL;

  g_signal_connect (counters, "query-finished", G_CALLBACK (keep_result), results);
  assert_counts_exactly (counters);
  perf_events_counters_attach (counters, context);
  g_ptr_array_unref (start_workers (3, (WorkerFunc) assert_counts_exactly, counters));
  discarded = perf_query_begin (counters, "discarded");
  perf_query_discard (discarded);
  g_assert_cmpuint (results->len, ==, 0);

  while (g_main_context_iteration (context, FALSE))
    continue;
  g_assert_cmpuint (results->len, ==, 3);
  for (guint i = 0; i < results->len; i++)
    {
      guint64 faults = 0;

      g_assert_true (perf_result_get_value (results->pdata[i], "page-faults", &faults));
      assert_faults (faults, 100);
    }

  assert_counts_exactly (counters);
  perf_events_counters_detach (counters);
  assert_counts_exactly (counters);
  g_assert_false (g_main_context_iteration (context, FALSE));
  g_assert_cmpuint (perf_events_counters_get_n_dropped (counters), ==, 1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_test ("/settings/properties-notify-once", ANYWHERE, test_properties);
  add_test ("/settings/bad-list-changes-nothing", ANYWHERE, test_bad_list);
  add_test ("/settings/options", ANYWHERE, test_options);
  add_test ("/settings/empty-list-is-all", ANYWHERE, test_empty_list_is_all);
  add_test ("/settings/environment", ANYWHERE, test_environment);
  add_test ("/settings/bad-environment-is-reported", ANYWHERE, test_bad_environment);
  add_test ("/settings/query-finished-in-attached-context", ANYWHERE, test_signal);
  return g_test_run ();
}
