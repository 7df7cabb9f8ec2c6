/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "self-test.h"

#include "ctl-self-test.h"
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void
expect_checks (const char *output, const char *result, const char *expected)
{
  g_autofree char *member = g_strdup_printf ("\"result\":\"%s\"", result);
  g_auto (GStrv) lines = g_strsplit (output, "\n", -1);
  g_autoptr (GString) names = g_string_new (NULL);

  for (char **line = lines; *line != NULL; line++)
    {
      const char *name = strstr (*line, "\"name\":\"");

      if (strstr (*line, member) == NULL)
        continue;
      name += strlen ("\"name\":\"");
      g_string_append_printf (names, "%s%.*s", names->len > 0 ? " " : "",
                              (int) strcspn (name, "\""), name);
    }
  g_assert_cmpstr (names->str, ==, expected);
}

void
expect_self_test (const char *failed, const char *skipped)
{
  g_autoptr (GError) error = NULL;
  int saved = dup (STDOUT_FILENO);
  int file = memfd_create ("output", MFD_CLOEXEC);
  char output[8192] = "";
  gboolean passed;

  g_assert_no_errno (fflush (stdout));
  g_assert_no_errno (dup2 (file, STDOUT_FILENO));
  passed = ctl_self_test_run (TRUE, &error);
  g_assert_no_errno (fflush (stdout));
  g_assert_no_errno (dup2 (saved, STDOUT_FILENO));
  g_assert_no_errno (pread (file, output, sizeof output - 1, 0));
  close (saved);
  close (file);

  g_test_message ("%s", g_strchomp (output));
  expect_checks (output, "fail", failed);
  expect_checks (output, "skipped", skipped);
  g_assert_cmpint (passed, ==, *failed == '\0');
  g_assert_cmpint (error == NULL, ==, passed);
}
