/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <json-glib/json-glib.h>

#include "ctl-caveats.h"
#include "pq-format.h"
#include "pq-json.h"
#include "pq-text.h"

#define assert_takes(text, expected)                                                               \
  G_STMT_START                                                                                     \
  {                                                                                                \
    g_autofree char *taken = (text);                                                               \
    g_assert_cmpstr (taken, ==, expected);                                                         \
  }                                                                                                \
  G_STMT_END

static void
test_quantities (void)
{
  static const struct
  {
    double value;
    const char *unit;
    const char *text;
  } cases[] = {
    { 0, "ns", "0 ns" },
    { 999, "ns", "999 ns" },
    { 1234, "ns", "1.23 µs" },
    { 999700, "ns", "1.00 ms" },
    { 90e9, "ns", "1.50 min" },
    { 4096, "bytes", "4.00 KiB" },
    { 99999, "", "99999" },
    { 100000, "", "100 k" },
    { 0.001, "", "0.00100" },
    { 0x1p64, "", "18.4 E" },
    { 12.5, "%", "12.5%" },
    { 99.96, "%", "100%" },
    { 0.31, "Joules", "0.310 Joules" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_takes (pq_format_quantity (cases[i].value, cases[i].unit), cases[i].text);
}

static void
test_marks (void)
{
  assert_takes (pq_format_value (0, "", PERF_EVENT_STATUS_COUNTED), "0");
  assert_takes (pq_format_value (5, "", PERF_EVENT_STATUS_SCALED), "~5");
  assert_takes (pq_format_value (5, "", PERF_EVENT_STATUS_PARTIAL), ">5");
  for (PerfEventStatus status = PERF_EVENT_STATUS_NOT_COUNTED;
       status <= PERF_EVENT_STATUS_NO_DESCRIPTORS; status++)
    assert_takes (pq_format_value (0, "", status), "-");
  g_assert_false (pq_status_has_number (pq_status_from_string ("from-a-newer-version")));
}

static void
test_plain_text (void)
{
  assert_takes (pq_text_plain ("a\033[2J\r\n\tb\x7f"), "a\\x1b[2J\\r\\n\\tb\\x7f");
  assert_takes (pq_text_plain ("\xc2\x9b"
                               "1m"),
                "\\x9b1m");
  assert_takes (pq_text_plain ("a\xff"), "a\uFFFD");
  assert_takes (pq_text_plain ("größe 日本 \"q\""), "größe 日本 \"q\"");
}

static void
test_widths (void)
{
  g_assert_cmpuint (pq_text_width ("日本e\u0301"), ==, 5);
  assert_takes (pq_text_ellipsize ("日本語", 6), "日本語");
  assert_takes (pq_text_ellipsize ("日本語", 5), "日本…");
  assert_takes (pq_text_ellipsize ("日本語", 4), "日…");
  assert_takes (pq_text_ellipsize ("abc", 1), "…");
  assert_takes (pq_text_ellipsize ("abc", 0), "");
}

static void
test_json_counts (void)
{
  g_autoptr (GString) json = pq_json_new ();

  pq_json_add_count (json, "a", G_MAXINT64);
  pq_json_add_count (json, "b", G_MAXUINT64);
  pq_json_add_string (json, "c",
                      "\xff"
                      "1");
  pq_json_end_object (json);
  g_assert_cmpstr (json->str, ==,
                   "{\"a\":9223372036854775807,\"b\":18446744073709551615,\"c\":\"\uFFFD1\"}");
}

static void
test_every_character (void)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GString) json = pq_json_new ();
  g_autoptr (JsonNode) parsed = NULL;

  g_autofree char *plain = NULL;

  for (gunichar c = 1; c < 0x3000; c++)
    g_string_append_unichar (text, c);
  g_string_append_unichar (text, 0xe0041);
  pq_json_add_string (json, "name", text->str);
  pq_json_end_object (json);
  plain = pq_text_plain (text->str);

  parsed = json_from_string (json->str, NULL);
  g_assert_cmpstr (json_object_get_string_member (json_node_get_object (parsed), "name"), ==,
                   text->str);
  g_assert_false (g_regex_match_simple ("[\\p{Cc}\\x{2028}-\\x{202e}\\x{2066}-\\x{2069}\\x{e0041}]",
                                        json->str, 0, 0));
  g_assert_false (g_regex_match_simple ("[\\p{Cc}\\x{2028}-\\x{202e}\\x{2066}-\\x{2069}\\x{e0041}]",
                                        plain, 0, 0));
}

static void
test_caveats (void)
{
  g_auto (CtlCaveats) caveats = { 0 };

  ctl_caveats_add (&caveats, "unsupported", "cycles");
  ctl_caveats_add_flags (&caveats, PERF_EVENT_FLAGS_USER_ONLY, "page-faults");
  ctl_caveats_add (&caveats, "unsupported", "instructions");
  assert_takes (ctl_caveats_take_new (&caveats),
                "unsupported: cycles, instructions; user-only: page-faults");
  ctl_caveats_add (&caveats, "unsupported", "cycles");
  assert_takes (ctl_caveats_take_new (&caveats), NULL);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/print/quantities-have-units", test_quantities);
  g_test_add_func ("/print/a-failure-is-never-a-zero", test_marks);
  g_test_add_func ("/print/controls-become-text", test_plain_text);
  g_test_add_func ("/print/widths-are-in-columns", test_widths);
  g_test_add_func ("/print/json-keeps-every-digit", test_json_counts);
  g_test_add_func ("/print/every-character-is-kept-and-harmless", test_every_character);
  g_test_add_func ("/print/caveats-are-said-once", test_caveats);
  return g_test_run ();
}
