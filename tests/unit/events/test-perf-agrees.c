/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Compares encodings with what "perf stat -vv" says that it opens. perf reads
 * the same fixture tree, and prints each attempt whether or not it succeeds. */

#include "expect.h"
#include "fixture.h"

static const char *perf_program;

/* perf leaves out the fields that are 0. */
static guint64
get_field (const char *attr, const char *name)
{
  g_autofree char *key = g_strdup_printf ("\n  %s ", name);
  const char *line = strstr (attr, key);

  return line != NULL ? g_ascii_strtoull (line + strlen (key), NULL, 0) : 0;
}

static void
compare (Fixture *fixture, const char *name)
{
  const char *argv[] = { perf_program, "stat", "-vv", "-e", name, "true", NULL };
  g_autofree char *sysfs = g_build_filename (fixture, "sys", NULL);
  g_auto (GStrv) environment = g_environ_setenv (g_get_environ (), "SYSFS_PATH", sysfs, TRUE);
  g_autoptr (PerfEventInfo) event = lookup (name);
  const PerfEncoding *encoding = &event->event->encodings[0];
  g_autofree char *output = NULL;
  g_auto (GStrv) attempts = NULL;

  g_test_message ("%s", name);
  g_assert_true (g_spawn_sync (NULL, (char **) argv, environment, G_SPAWN_STDOUT_TO_DEV_NULL, NULL,
                               NULL, NULL, &output, NULL, NULL));
  attempts = g_strsplit (output, "perf_event_attr:", 3);
  if (attempts[0] == NULL || attempts[1] == NULL)
    g_error ("perf opened nothing: %s", output);

  g_assert_cmpuint (get_field (attempts[1], "type"), ==, encoding->type);
  g_assert_cmphex (get_field (attempts[1], "config"), ==, encoding->config);
  g_assert_cmphex (get_field (attempts[1], "{ bp_addr, config1 }"), ==, encoding->config1);
  g_assert_cmphex (get_field (attempts[1], "{ bp_len, config2 }"), ==, encoding->config2);
  g_assert_cmpuint (get_field (attempts[1], "bp_type"), ==, encoding->bp_type);
  g_assert_cmpuint (get_field (attempts[1], "exclude_user"), ==,
                    event->event->modes == PERF_MODES_KERNEL);
  if (event->event->modes == PERF_MODES_USER)
    g_assert_cmpuint (get_field (attempts[1], "exclude_kernel"), ==, 1);
}

static void
test_catalogue (void)
{
  g_autoptr (Fixture) fixture = fixture_new (fixture_amd);
  g_autoptr (GPtrArray) events = perfq_list_events ();

  for (guint i = 0; i < events->len; i++)
    if (perf_event_info_get_encoding (events->pdata[i], NULL, NULL))
      compare (fixture, perf_event_info_get_name (events->pdata[i]));
  compare (fixture, "cpu/event=0x28f,umask=0x3/");
}

static void
test_syntax (void)
{
  static const char *const names[] = {
    "cs:k",
    "{branches}:u",
    "l1d-write-miss",
    "Instruction-TLB-misses",
    "L2-speculative-load",
    "r1a8:u",
    "mem:0x1000",
    "mem:4096/8:w",
    "mem:0x1000:x",
    "cpu/event=0xa8,umask=1,cmask=1,inv/k",
    "cpu/mem-loads,cmask=30/",
    "cpu/config=5,config1=6,config2=7/",
    "power/energy-pkg/",
    "uncore_imc_1/cas_count_read/",
  };
  g_autoptr (Fixture) fixture = fixture_new (fixture_intel_server);

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    compare (fixture, names[i]);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  perf_program = argv[1];
  g_assert_nonnull (perf_program);

  g_test_add_func ("/perf-agrees/catalogue", test_catalogue);
  g_test_add_func ("/perf-agrees/syntax", test_syntax);
  return g_test_run ();
}
