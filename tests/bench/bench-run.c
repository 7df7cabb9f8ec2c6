/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What "perfqctl run" adds to a command, from its start to the end of the report. */

#include <stdio.h>

#include "measure.h"

#define N_TURNS 21
#define NS_PER_MS 1e6

#define ONE_STATEMENT "sqlite3 :memory: 'SELECT 1'"

static const struct
{
  const char *name;
  const char *command;
} cases[] = {
  { "start-up and report (target 100 ms): true", "true" },
  { "the same, with one statement in sqlite3", ONE_STATEMENT },
  { "the same, in each of 20 processes",
    "sh -c \"for i in $(seq 20); do " ONE_STATEMENT "; done\"" },
};

static double
time_command_ms (const char *prefix, const char *command)
{
  g_autofree char *line = g_strconcat (prefix, command, NULL);
  g_autofree char *output = NULL;
  g_autofree char *report = NULL;
  g_autoptr (GError) error = NULL;
  double start = now_ns ();
  int status;

  if (!g_spawn_command_line_sync (line, &output, &report, &status, &error) ||
      !g_spawn_check_wait_status (status, &error))
    g_error ("%s: %s", line, error->message);
  /* A statement that was not counted would have cost less. */
  g_assert_true (*prefix == '\0' || *output == '\0' || strstr (report, "SELECT ?") != NULL);
  return (now_ns () - start) / NS_PER_MS;
}

static void
run_case (const char *name, const char *command, gboolean json)
{
  g_autofree char *program = g_shell_quote (PERFQCTL);
  g_autofree char *prefix = g_strconcat (program, " run -- ", NULL);
  double alone[N_TURNS];
  double added[N_TURNS];
  Quartiles without, more;

  for (guint i = 0; i < N_TURNS; i++)
    {
      alone[i] = time_command_ms ("", command);
      added[i] = time_command_ms (prefix, command) - alone[i];
    }

  without = get_quartiles (alone, N_TURNS);
  more = get_quartiles (added, N_TURNS);
  if (json)
    printf ("{\"benchmark\": \"run\", \"case\": \"%s\", \"without_ms\": %.1f, \"added_ms\": %.1f, "
            "\"added_p25_ms\": %.1f, \"added_p75_ms\": %.1f}\n",
            name, without.median, more.median, more.low, more.high);
  else
    printf ("%-48s %7.1f ms %7.1f ms  %.1f-%.1f\n", name, without.median, more.median, more.low,
            more.high);
}

int
main (int argc, char **argv)
{
  gboolean json = wants_json (argc, argv);

  if (!json)
    printf ("%-48s %10s %10s  %s\n", "perfqctl run (medians)", "alone", "adds", "quartiles");
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    run_case (cases[i].name, cases[i].command, json);
  return 0;
}
