/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "expect.h"
#include "fixture.h"

#define DEFAULT_LIST                                                                               \
  "task-clock,page-faults,context-switches,cycles,instructions,cache-misses,branch-misses"

static void
test_typing_changes_nothing (void)
{
  static const char *const lists[] = {
    "cycles,page-faults",          "CYCLES,Page-Faults",       "  cycles ,\tpage-faults ",
    ",,cycles,,,page-faults,",     "cycles,page-faults\n",     "cycles\r\npage-faults\r\n",
    "cycles page-faults",          "cycles,\r\n  page-faults", "cycles,faults,cpu-cycles,faults",
    "{},cycles,{ , },page-faults",
  };

  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    expect_list (lists[i], "cycles,page-faults");
}

static void
test_empty_means_all (void)
{
  g_autoptr (PerfEventList) all = perf_event_list_parse ("all", NULL);
  g_autofree char *names = perf_event_list_to_string (all);

  expect_list (NULL, names);
  expect_list ("", names);
  expect_list (" ,\r\n", names);
}

static void
test_presets (void)
{
  g_autofree char *names = g_strjoinv (" ", (char **) perfq_list_presets ());

  g_assert_cmpstr (names, ==,
                   "default all software cache branch tlb io rusage sqlite postgresql topdown");
  expect_list ("Default", DEFAULT_LIST);
  expect_list ("default,cycles,run-delay", DEFAULT_LIST ",run-delay");
  expect_list ("branch", "branch-instructions,branch-misses");
  expect_list ("tlb:u", "dTLB-loads:u,dTLB-load-misses:u,iTLB-loads:u,iTLB-load-misses:u");
  expect_list ("io:u", "block-reads,block-writes,read-bytes,write-bytes,read-chars,write-chars");
  expect_list ("rusage", "user-time,system-time,voluntary-switches,involuntary-switches,"
                         "block-reads,block-writes");
  expect_list ("software", "task-clock,cpu-clock,page-faults,minor-faults,major-faults,"
                           "context-switches,cpu-migrations,cgroup-switches,alignment-faults,"
                           "emulation-faults");
  expect_list ("cache", "cache-references,cache-misses,L1-dcache-loads,L1-dcache-load-misses,"
                        "L1-icache-load-misses,LLC-loads,LLC-load-misses");
}

static void
test_metrics_stand_for_their_inputs (void)
{
  g_autoptr (GString) repeated = g_string_new (NULL);

  expect_list ("IPC,branch-miss-rate", "{instructions,cycles},{branch-misses,branch-instructions}");
  expect_list ("ipc:u,cpu-utilization", "{instructions:u,cycles:u},task-clock");
  expect_list ("cycles,cs,ipc", "context-switches,{cycles,instructions}");
  expect_list ("{ipc,r1}:k", "{instructions:k,cycles:k,r1:k}");
  expect_list ("ipc,cache-mpki,branch-mpki", "{instructions,cycles,cache-misses,branch-misses}");
  expect_list ("ipc,branch-miss-rate,{r1,r2},branch-mpki",
               "{r1,r2},{instructions,cycles,branch-misses,branch-instructions}");
  /* A group of five might leave one of them with no number at all. */
  expect_list ("ipc,cache-mpki,branch-mpki,branch-miss-rate",
               "{instructions,cycles,cache-misses,branch-misses},branch-instructions");
  expect_list ("retiring,backend-bound", "retiring-slots,pipeline-slots,backend-bound-slots");

  for (guint i = 0; i < 300; i++)
    g_string_append (repeated, "ipc,");
  expect_list (repeated->str, "{instructions,cycles}");
}

static void
test_groups (void)
{
  expect_list ("{cycles,instructions}{r1,r2} r3", "{cycles,instructions},{r1,r2},r3");
  expect_list ("{ cycles instructions } :u,cycles", "{cycles:u,instructions:u},cycles");
  expect_list ("{cycles:k,r1,user-time}:u", "{cycles,r1:u,user-time}");
  expect_list ("{branch}", "{branch-instructions,branch-misses}");
  expect_list ("r1,r2,r3,{r1,r3},r1", "r2,{r1,r3}");
  expect_list ("{r1,r2},{r2,r1},{r1,r3}", "{r1,r2},{r3}");
  expect_error ("{cycles", PERF_ERROR_SYNTAX, "“{” without");
  expect_error ("cycles}", PERF_ERROR_SYNTAX, "“}” without");
  expect_error ("{r1,{r2}}", PERF_ERROR_SYNTAX, "group inside a group");
  expect_error ("{r1,r2}:S", PERF_ERROR_SYNTAX, "Leave perf's modifier “S” out of “{…}:S”");
  expect_error ("{r1,r2}:x", PERF_ERROR_SYNTAX, "Unknown modifier in “{…}:x”");
  expect_list ("{r1,r2}:W,{r3,r4,r5,r6,r7}:uW,{r8,r9}", "{r1,r2},r3:u,r4:u,r5:u,r6:u,r7:u,{r8,r9}");
}

static void
test_errors_are_plain_text (void)
{
  expect_error ("cycles,\033[2J", PERF_ERROR_SYNTAX, "U+001B at byte 8");
  expect_error ("cycles\xff", PERF_ERROR_SYNTAX, "not UTF-8");
  expect_error ("%s%n", PERF_ERROR_UNKNOWN_EVENT, "“%s%n”");
}

static char *
raw_events (const char *prefix, guint count)
{
  GString *text = g_string_new (NULL);

  for (guint i = 1; i <= count; i++)
    g_string_append_printf (text, "%sr%x", i > 1 ? "," : prefix, i);
  return g_string_free (text, FALSE);
}

static void
test_event_limit (void)
{
  g_autofree char *most = raw_events ("", 64);
  g_autofree char *repeated = g_strjoin (",", most, most, NULL);
  g_autofree char *one_more = raw_events ("", 65);
  g_autofree char *far_over = raw_events ("", 700);
  g_autofree char *with_preset = raw_events ("all,", 29);

  expect_list (most, most);
  expect_list (repeated, most);
  expect_error (one_more, PERF_ERROR_LIMIT, "at most 64 events, and “r41”");
  expect_error (far_over, PERF_ERROR_LIMIT, "at most 64 events");
  expect_error (with_preset, PERF_ERROR_LIMIT, "at most 64 events");
}

static void
test_byte_limit (void)
{
  g_autofree char *most = g_strdup_printf ("%4096s", "cycles");
  g_autofree char *one_more = g_strdup_printf ("%4097s", "cycles");
  g_autofree char *far_over = g_strnfill (10000000, '{');
  g_autofree char *long_name = g_strnfill (4096, 'x');
  g_autoptr (GString) grows = g_string_new ("cpu/");

  expect_list (most, "cycles");
  expect_error (one_more, PERF_ERROR_LIMIT, "4096 bytes");
  expect_error (far_over, PERF_ERROR_LIMIT, "4096 bytes");
  expect_error (long_name, PERF_ERROR_UNKNOWN_EVENT, "Unknown event");

  /* Each 1 becomes 0x1. */
  for (guint i = 0; i < 500; i++)
    g_string_append (grows, "event=1,");
  expect_error (g_string_append_c (grows, '/')->str, PERF_ERROR_LIMIT, "written in full");
}

static void
test_find (void)
{
  g_autoptr (PerfEventList) list = perf_event_list_parse (
      "cycles:u,cpu-clock,cpu-migrations,cycles,branch-loads,branch-load-misses", NULL);
  g_autofree char *long_name = g_strnfill (10000, 'c');

  g_assert_cmpint (perf_event_list_find (list, "PAPI_TOT_CYC:u"), ==, 0);
  g_assert_cmpint (perf_event_list_find (list, "cpu-migrations"), ==, 2);
  g_assert_cmpint (perf_event_list_find (list, "cycles"), ==, 3);
  g_assert_cmpint (perf_event_list_find (list, "cycles:k"), ==, -1);
  g_assert_cmpint (perf_event_list_find (list, "branch-misses"), ==, -1);
  g_assert_cmpint (perf_event_list_find (list, "branch"), ==, -1);
  g_assert_cmpint (perf_event_list_find (list, "cycle"), ==, -1);
  g_assert_cmpint (perf_event_list_find (list, ""), ==, -1);
  g_assert_cmpint (perf_event_list_find (list, "//"), ==, -1);
  g_assert_cmpint (perf_event_list_find (list, long_name), ==, -1);
}

static char *
respell (GRand *rand, PerfEventInfo *event)
{
  int choice = g_rand_int_range (rand, -1, (int) g_strv_length (event->event->aliases));
  char *spelling = g_strdup (choice < 0 ? event->event->name : event->event->aliases[choice]);

  for (char *c = spelling; *c != '\0'; c++)
    *c = g_rand_boolean (rand) ? g_ascii_toupper (*c) : g_ascii_tolower (*c);
  return spelling;
}

/* Any spellings, with any separators and repeats, give the events in order of first mention. */
static void
test_random_spellings (void)
{
  static const char *const separators[] = { ",", ", ", " ,", ",,", "\n", "\r\n", " ", "\t,\n" };
  g_autoptr (GPtrArray) catalogue = perfq_list_events ();
  g_autoptr (GRand) rand = g_rand_new_with_seed (3);

  for (guint round = 0; round < 300; round++)
    {
      g_autoptr (GPtrArray) expected = g_ptr_array_new ();
      g_autoptr (GString) text = g_string_new (NULL);
      g_autoptr (PerfEventList) list = NULL;

      for (int n = g_rand_int_range (rand, 1, 60); n > 0; n--)
        {
          PerfEventInfo *event = catalogue->pdata[g_rand_int (rand) % catalogue->len];
          g_autofree char *spelling = respell (rand, event);

          g_string_append (text, spelling);
          g_string_append (text, separators[g_rand_int (rand) % G_N_ELEMENTS (separators)]);
          if (!g_ptr_array_find (expected, event, NULL))
            g_ptr_array_add (expected, event);
        }

      list = perf_event_list_parse (text->str, NULL);
      g_assert_cmpuint (list->n_events, ==, expected->len);
      for (guint i = 0; i < expected->len; i++)
        {
          PerfEventInfo *event = expected->pdata[i];
          g_autofree char *spelling = respell (rand, event);

          g_assert_cmpstr (list->events[i]->name, ==, event->event->name);
          g_assert_cmpint (perf_event_list_find (list, event->event->name), ==, i);
          g_assert_cmpint (perf_event_list_find (list, spelling), ==, i);
        }
    }
}

int
main (int argc, char **argv)
{
  G_GNUC_UNUSED g_autoptr (Fixture) fixture = fixture_new (fixture_amd);

  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/lists/typing-changes-nothing", test_typing_changes_nothing);
  g_test_add_func ("/lists/empty-means-all", test_empty_means_all);
  g_test_add_func ("/lists/presets", test_presets);
  g_test_add_func ("/lists/metrics-stand-for-their-inputs", test_metrics_stand_for_their_inputs);
  g_test_add_func ("/lists/groups", test_groups);
  g_test_add_func ("/lists/errors-are-plain-text", test_errors_are_plain_text);
  g_test_add_func ("/lists/event-limit", test_event_limit);
  g_test_add_func ("/lists/byte-limit", test_byte_limit);
  g_test_add_func ("/lists/find", test_find);
  g_test_add_func ("/lists/random-spellings", test_random_spellings);
  return g_test_run ();
}
