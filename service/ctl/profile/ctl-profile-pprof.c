/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* pprof's profile.proto, compressed. A function has one location. */

#include "ctl-profile-file.h"

#include <gio/gio.h>

/* The fields of a Profile. */
enum
{
  SAMPLE_TYPE = 1,
  SAMPLE,
  MAPPING,
  LOCATION,
  FUNCTION,
  STRING,
  TIME = 9,
  DURATION,
  PERIOD_TYPE,
  PERIOD,
  COMMENT,
};

typedef struct
{
  GOutputStream *stream;
  /* The numbers of those that have been written. */
  GHashTable *strings;
  GHashTable *binaries;
  GHashTable *functions;
} Writer;

static void
put_varint (GByteArray *bytes, guint64 number)
{
  for (; number >= 0x80; number >>= 7)
    g_byte_array_append (bytes, &(guint8){ (number & 0x7f) | 0x80 }, 1);
  g_byte_array_append (bytes, &(guint8){ number }, 1);
}

static void
put_number (GByteArray *message, guint field, guint64 number)
{
  put_varint (message, field << 3);
  put_varint (message, number);
}

/* Takes @inner. */
static void
put_message (GByteArray *message, guint field, GByteArray *inner)
{
  put_varint (message, field << 3 | 2);
  put_varint (message, inner->len);
  g_byte_array_append (message, inner->data, inner->len);
  g_byte_array_unref (inner);
}

/* A message whose fields from 1 on are these numbers. */
static GByteArray *
new_message (const guint64 *numbers, guint n_numbers)
{
  GByteArray *message = g_byte_array_new ();

  for (guint i = 0; i < n_numbers; i++)
    if (numbers[i] != 0)
      put_number (message, i + 1, numbers[i]);
  return message;
}

#define NEW_MESSAGE(...)                                                                           \
  new_message ((guint64[]){ __VA_ARGS__ }, sizeof ((guint64[]){ __VA_ARGS__ }) / sizeof (guint64))

/* Takes @fields. Memory cannot fail. */
static void
write_fields (Writer *self, GByteArray *fields)
{
  g_output_stream_write_all (self->stream, fields->data, fields->len, NULL, NULL, NULL);
  g_byte_array_unref (fields);
}

static void
write_message (Writer *self, guint field, GByteArray *message)
{
  GByteArray *fields = g_byte_array_new ();

  put_message (fields, field, message);
  write_fields (self, fields);
}

/* Whether @key is new. They count from 1. */
static gboolean
take_number (GHashTable *numbers, gconstpointer key, guint *number)
{
  if ((*number = GPOINTER_TO_UINT (g_hash_table_lookup (numbers, key))) != 0)
    return FALSE;
  *number = g_hash_table_size (numbers) + 1;
  return g_hash_table_insert (numbers, (gpointer) key, GUINT_TO_POINTER (*number));
}

/* @text outlives the writer. */
static guint
write_string (Writer *self, const char *text)
{
  guint number;

  if (take_number (self->strings, text, &number))
    write_message (self, STRING,
                   g_byte_array_append (g_byte_array_new (), (guint8 *) text, strlen (text)));
  return number - 1;
}

static guint
write_binary (Writer *self, const CtlBinary *binary)
{
  guint number = 0;

  /* Its addresses are offsets in the file, and its functions are named already. */
  if (binary != NULL && take_number (self->binaries, binary, &number))
    write_message (self, MAPPING,
                   NEW_MESSAGE (number, 0, G_MAXINT64, 0, write_string (self, binary->path),
                                write_string (self, binary->build_id), TRUE));
  return number;
}

static guint
write_function (Writer *self, const CtlFunction *function)
{
  GByteArray *location;
  guint number;

  if (!take_number (self->functions, function, &number))
    return number;

  write_message (self, FUNCTION, NEW_MESSAGE (number, write_string (self, function->name)));
  location = NEW_MESSAGE (number, write_binary (self, function->binary), function->offset);
  put_message (location, 4, NEW_MESSAGE (number));
  write_message (self, LOCATION, location);
  return number;
}

static void
write_sample (Writer *self, const CtlLine *line)
{
  GByteArray *sample = g_byte_array_new ();
  GByteArray *locations = g_byte_array_new ();

  for (const CtlStack *frame = line->stack; frame != NULL; frame = frame->caller)
    put_varint (locations, write_function (self, frame->function));
  put_message (sample, 1, locations);
  put_number (sample, 2, line->sum.n_samples);
  put_number (sample, 2, line->sum.amount);
  put_message (sample, 3,
               NEW_MESSAGE (write_string (self, "query"), write_string (self, line->query)));
  write_message (self, SAMPLE, sample);
}

static void
write_heading (Writer *self, const CtlProfile *profile)
{
  GByteArray *fields = g_byte_array_new ();
  guint event = write_string (self, profile->event);
  guint unit = write_string (self, profile->is_time ? "nanoseconds" : "count");

  put_message (fields, SAMPLE_TYPE,
               NEW_MESSAGE (write_string (self, "samples"), write_string (self, "count")));
  put_message (fields, SAMPLE_TYPE, NEW_MESSAGE (event, unit));
  put_number (fields, TIME, profile->start_ns);
  put_number (fields, DURATION, profile->duration_ns);
  put_message (fields, PERIOD_TYPE, NEW_MESSAGE (event, unit));
  put_number (fields, PERIOD, profile->period);
  for (guint i = 0; i < profile->notes->len; i++)
    put_number (fields, COMMENT, write_string (self, profile->notes->pdata[i]));
  write_fields (self, fields);
}

GBytes *
ctl_profile_to_pprof (const CtlProfile *profile)
{
  g_autoptr (GPtrArray) lines = ctl_profile_list_lines (profile);
  g_autoptr (GOutputStream) memory = g_memory_output_stream_new_resizable ();
  g_autoptr (GZlibCompressor) gzip = g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);
  g_autoptr (GOutputStream) stream = g_converter_output_stream_new (memory, G_CONVERTER (gzip));
  g_autoptr (GHashTable) strings = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) binaries = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) functions = g_hash_table_new (NULL, NULL);
  Writer self = { stream, strings, binaries, functions };

  write_string (&self, "");
  write_heading (&self, profile);
  for (guint i = 0; i < lines->len; i++)
    write_sample (&self, lines->pdata[i]);
  g_output_stream_close (stream, NULL, NULL);
  return g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (memory));
}
