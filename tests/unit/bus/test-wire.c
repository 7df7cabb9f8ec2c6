/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The library's D-Bus messages, against GDBus's. */

#include "bus/perf-wire-private.h"

#include <gio/gio.h>

/* Values that a later perfqd might send under keys that this library does not know. */
static const char *const strange_values[] = {
  "byte 1",
  "int16 -2",
  "1.5",
  "objectpath '/a'",
  "signature 'a{sv}'",
  "@as []",
  "@at []",
  "[int64 1, 2]",
  "(byte 1, ('a', uint64 2), [true])",
  "<<'deep'>>",
  "{'a': <(byte 1, 2.0)>}",
};

static void
test_written_message (void)
{
  g_autoptr (GDBusMessage) message = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *body = NULL;
  PerfWriter writer = { 0 };
  PerfArrayMark dict, list;

  perf_writer_begin (&writer, &(PerfHeader){ PERF_MESSAGE_CALL, .path = "/a", .member = "Call",
                                             .destination = "a.b", .signature = "sa{sv}" });
  perf_writer_add_string (&writer, "caf\xe9");
  dict = perf_writer_open_array (&writer, 8);
  perf_writer_put_boolean (&writer, "b", 5);
  perf_writer_put_uint64 (&writer, "t", G_MAXUINT64);
  perf_writer_put_uint32 (&writer, "u", 7);
  perf_writer_put_double (&writer, "d", 0.25);
  perf_writer_put_key (&writer, "none", "at");
  list = perf_writer_open_array (&writer, 8);
  perf_writer_close_array (&writer, list);
  perf_writer_put_string (&writer, "s", "");
  perf_writer_close_array (&writer, dict);
  perf_writer_end (&writer, 9, 0);

  message = g_dbus_message_new_from_blob (writer.data, writer.length, 0, &error);
  g_assert_no_error (error);
  g_assert_cmpuint (g_dbus_message_get_serial (message), ==, 9);
  g_assert_cmpstr (g_dbus_message_get_destination (message), ==, "a.b");
  body = g_variant_print (g_dbus_message_get_body (message), TRUE);
  g_assert_cmpstr (
      body, ==,
      "('caf\uFFFD', {'b': <true>, 't': <uint64 18446744073709551615>, 'u': <uint32 7>, "
      "'d': <0.25>, 'none': <@at []>, 's': <''>})");
  perf_writer_clear (&writer);
}

static guint8 *
make_random_signal (GRand *rand, guint64 wanted, gsize *size)
{
  g_autoptr (GDBusMessage) message = g_dbus_message_new_signal ("/a", "a.b", "Configure");
  GVariantBuilder entries;

  g_variant_builder_init (&entries, G_VARIANT_TYPE_VARDICT);
  for (int n = g_rand_int_range (rand, 0, 6); n > 0; n--)
    {
      g_autofree char *key = g_strnfill (g_rand_int_range (rand, 0, 9), 'k');
      const char *text = strange_values[g_rand_int_range (rand, 0, G_N_ELEMENTS (strange_values))];
      g_autoptr (GVariant) value = g_variant_parse (NULL, text, NULL, NULL, NULL);

      g_variant_builder_add (&entries, "{sv}", key, value);
    }
  g_variant_builder_add (&entries, "{sv}", "serial", g_variant_new_uint64 (wanted));
  g_dbus_message_set_body (message, g_variant_new ("(a{sv})", &entries));
  g_dbus_message_set_sender (message, ":1.5");
  return g_dbus_message_to_blob (message, size, 0, NULL);
}

/* 0 if there is none. */
static guint64
read_serial (const guint8 *blob, gsize size, PerfHeader *header)
{
  PerfEntryValue entry;
  PerfReader body;

  if (!perf_message_parse (blob, size, header, &body))
    return 0;
  perf_reader_enter_dict (&body);
  while (perf_reader_next_entry (&body, &entry))
    if (g_str_equal (entry.key, "serial"))
      return entry.number;
  return 0;
}

static void
test_read_messages (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (guint64 wanted = 1; wanted <= 2000; wanted++)
    {
      gsize size;
      g_autofree guint8 *blob = make_random_signal (rand, wanted << 20, &size);
      gsize cut = g_rand_int_range (rand, PERF_MESSAGE_PREFIX_BYTES, (int) size);
      g_autofree guint8 *start = g_memdup2 (blob, cut);
      PerfHeader header;

      g_assert_cmpuint (perf_message_measure (blob), ==, size);
      g_assert_cmpuint (read_serial (blob, size, &header), ==, wanted << 20);
      g_assert_cmpstr (header.sender, ==, ":1.5");
      g_assert_cmpstr (header.signature, ==, "a{sv}");
      g_assert_cmpuint (read_serial (start, cut, &header), ==, 0);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/wire/gdbus-reads-what-is-written", test_written_message);
  g_test_add_func ("/wire/unknown-values-are-passed-over", test_read_messages);
  return g_test_run ();
}
