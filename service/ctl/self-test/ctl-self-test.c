/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-self-test.h"

#include "ctl-checks.h"
#include "ctl-output.h"
#include "pq-format.h"
#include "pq-text.h"
#include <sys/utsname.h>

typedef enum
{
  PASS,
  FAIL,
  SKIPPED,
  N_VERDICTS
} Verdict;

static const char *const words[N_VERDICTS] = { "pass", "fail", "skipped" };
static const CtlStyle styles[N_VERDICTS] = { CTL_STYLE_GOOD, CTL_STYLE_BAD, CTL_STYLE_WARNING };

#define ROW "%-17s  %10s  %22s  %10s  "

static Verdict
judge_check (const CtlCheck *check)
{
  if (check->skipped != NULL)
    return SKIPPED;
  return check->count >= check->min && check->count <= check->max ? PASS : FAIL;
}

static void
print_check_json (const CtlCheck *check, Verdict verdict)
{
  g_autoptr (GString) json = pq_json_new ();

  pq_json_add_string (json, "type", "check");
  pq_json_add_string (json, "name", check->name);
  pq_json_add_string (json, "event", check->event);
  pq_json_add_string (json, "result", words[verdict]);
  pq_json_add_count (json, "expected", check->expected);
  if (verdict == SKIPPED)
    pq_json_add_string (json, "reason", check->skipped);
  else
    {
      pq_json_add_count (json, "min", check->min);
      pq_json_add_count (json, "max", check->max);
      pq_json_add_count (json, "count", check->count);
    }
  ctl_print_json (json);
}

/* @last_reason: (nullable) of the latest check that was skipped */
static void
print_check (const CtlCheck *check, Verdict verdict, const char *last_reason)
{
  char expected[24], range[48] = "-", count[24] = "-";

  g_snprintf (expected, sizeof expected, "%" G_GUINT64_FORMAT, check->expected);
  if (verdict != SKIPPED)
    {
      g_snprintf (range, sizeof range, "%" G_GUINT64_FORMAT "-%" G_GUINT64_FORMAT, check->min,
                  check->max);
      g_snprintf (count, sizeof count, "%" G_GUINT64_FORMAT, check->count);
    }
  ctl_print (ROW, check->name, expected, range, count);
  ctl_print_text (styles[verdict], words[verdict]);
  if (verdict == SKIPPED && g_strcmp0 (check->skipped, last_reason) == 0)
    {
      ctl_print (", as above\n");
      return;
    }

  ctl_print ("\n");
  if (verdict == SKIPPED)
    ctl_print_paragraph (CTL_STYLE_DIM, 2, "%s", check->skipped);
}

/* x86 has a name and numbers for it, and arm64 only other numbers. */
static char *
describe_processor (void)
{
  static const char *const keys[] = { "model name",      "cpu family", "model",       "stepping",
                                      "CPU implementer", "CPU part",   "CPU revision" };
  g_autofree char *info = NULL;
  GString *text = g_string_new (NULL);

  if (!g_file_get_contents ("/proc/cpuinfo", &info, NULL, NULL))
    return g_string_free (g_string_assign (text, "unknown"), FALSE);

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    {
      g_autofree char *pattern = g_strdup_printf ("(?m)^%s\\s*: (.*)$", keys[i]);
      g_auto (GStrv) found = pq_text_match (pattern, info);

      if (found != NULL && i == 0)
        g_string_append (text, found[1]);
      else if (found != NULL)
        g_string_append_printf (text, "%s%s %s", text->len > 0 ? ", " : "", keys[i], found[1]);
    }
  if (strstr (info, " hypervisor") != NULL)
    g_string_append (text, ", in a virtual machine");
  return g_string_free (text, FALSE);
}

static void
print_machine (gboolean as_json, const guint *n_checks)
{
  g_autofree char *processor = describe_processor ();
  double query_ns = ctl_check_time_query ();
  g_autofree char *duration = pq_format_quantity (query_ns, "ns");
  g_autofree char *cost = g_strdup_printf ("%s, empty, with the list “default”", duration);
  g_autofree char *kernel = NULL;
  g_autoptr (GString) json = pq_json_new ();
  struct utsname system;

  uname (&system);
  kernel = g_strjoin (" ", system.sysname, system.release, system.machine, NULL);
  if (!as_json)
    {
      ctl_print ("\n%u passed, %u failed, %u skipped\n", n_checks[PASS], n_checks[FAIL],
                 n_checks[SKIPPED]);
      ctl_print_item ("perfq", CTL_STYLE_PLAIN, PACKAGE_VERSION);
      ctl_print_item ("Processor", CTL_STYLE_PLAIN, processor);
      ctl_print_item ("Kernel", CTL_STYLE_PLAIN, kernel);
      ctl_print_item ("A query", CTL_STYLE_PLAIN, cost);
      return;
    }

  pq_json_add_string (json, "type", "machine");
  pq_json_add_count (json, "passed", n_checks[PASS]);
  pq_json_add_count (json, "failed", n_checks[FAIL]);
  pq_json_add_count (json, "skipped", n_checks[SKIPPED]);
  pq_json_add_string (json, "version", PACKAGE_VERSION);
  pq_json_add_string (json, "processor", processor);
  pq_json_add_string (json, "kernel", kernel);
  pq_json_add_double (json, "query_ns", query_ns);
  ctl_print_json (json);
}

static void
ignore_message (const char *domain, GLogLevelFlags level, const char *message, gpointer data)
{
}

gboolean
ctl_self_test_run (gboolean as_json, GError **error)
{
  /* The lines have what the library would log. */
  guint handler = g_log_set_handler ("perfq", G_LOG_LEVEL_MESSAGE, ignore_message, NULL);
  guint n_checks[N_VERDICTS] = { 0 };
  g_autofree char *last_reason = NULL;
  CtlCheck check;

  if (!as_json)
    ctl_print (ROW "RESULT\n", "CHECK", "EXPECTED", "PASSES WITHIN", "COUNT");
  for (guint i = 0; ctl_check_run (i, &check); i++)
    {
      Verdict verdict = judge_check (&check);

      n_checks[verdict]++;
      if (as_json)
        print_check_json (&check, verdict);
      else
        print_check (&check, verdict, last_reason);
      if (check.skipped != NULL)
        {
          g_free (last_reason);
          last_reason = check.skipped;
        }
      /* If the next one crashes, this much can still be reported. */
      ctl_output_flush (NULL);
    }
  print_machine (as_json, n_checks);
  g_log_remove_handler ("perfq", handler);

  if (n_checks[FAIL] > 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                 "%u check%s failed, so such counts cannot be trusted on this machine.",
                 n_checks[FAIL], ctl_plural (n_checks[FAIL]));
  return n_checks[FAIL] == 0;
}
