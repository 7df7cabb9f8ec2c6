/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-wire-private.h"

#define OUR_ORDER (G_BYTE_ORDER == G_LITTLE_ENDIAN ? 'l' : 'B')
#define FLAG_NO_REPLY 1
#define BODY_LENGTH_AT 4
#define SERIAL_AT 8
#define FIELDS_LENGTH_AT 12
#define FIELD_REPLY_SERIAL 5
/* The specification's limit on nesting. */
#define MAX_DEPTH 64

#define ROUND_UP(size, alignment) (((size) + (alignment) -1) / (alignment) * (alignment))

/* The header's texts, by their codes. */
static const struct
{
  const char *type;
  gsize offset;
} fields[] = {
  [1] = { "o", offsetof (PerfHeader, path) },
  [2] = { "s", offsetof (PerfHeader, interface) },
  [3] = { "s", offsetof (PerfHeader, member) },
  [4] = { "s", offsetof (PerfHeader, error_name) },
  [6] = { "s", offsetof (PerfHeader, destination) },
  [7] = { "s", offsetof (PerfHeader, sender) },
  [8] = { "g", offsetof (PerfHeader, signature) },
};

#define FIELD(header, code) G_STRUCT_MEMBER (const char *, header, fields[code].offset)

static void
append_aligned (PerfWriter *self, gsize alignment, gconstpointer bytes, gsize size)
{
  gsize start = ROUND_UP (self->length, alignment);

  if (start + size >= self->capacity)
    {
      self->capacity = MAX (1024, 2 * (start + size));
      self->data = g_realloc (self->data, self->capacity);
    }
  memset (self->data + self->length, 0, start - self->length);
  memcpy (self->data + start, bytes, size);
  self->length = start + size;
}

static void
add_signature (PerfWriter *self, const char *text)
{
  guint8 length = strlen (text);

  append_aligned (self, 1, &length, 1);
  append_aligned (self, 1, text, length + 1);
}

void
perf_writer_add_uint32 (PerfWriter *self, guint32 value)
{
  append_aligned (self, 4, &value, 4);
}

void
perf_writer_add_string (PerfWriter *self, const char *text)
{
  g_autofree char *repaired = NULL;

  if (!g_utf8_validate (text, -1, NULL))
    text = repaired = g_utf8_make_valid (text, -1);
  perf_writer_add_uint32 (self, strlen (text));
  append_aligned (self, 1, text, strlen (text) + 1);
}

PerfArrayMark
perf_writer_open_array (PerfWriter *self, gsize alignment)
{
  gsize length_at = ROUND_UP (self->length, 4);

  perf_writer_add_uint32 (self, 0);
  append_aligned (self, alignment, "", 0);
  return (PerfArrayMark){ length_at, self->length };
}

static void
patch_uint32 (PerfWriter *self, gsize at, guint32 value)
{
  memcpy (self->data + at, &value, 4);
}

void
perf_writer_close_array (PerfWriter *self, PerfArrayMark mark)
{
  patch_uint32 (self, mark.length_at, self->length - mark.start);
}

static void
begin_field (PerfWriter *self, guint8 code, const char *type)
{
  append_aligned (self, 8, &code, 1);
  add_signature (self, type);
}

void
perf_writer_begin (PerfWriter *self, const PerfHeader *header)
{
  const guint8 start[FIELDS_LENGTH_AT] = { OUR_ORDER, header->type, 0, 1 };
  PerfArrayMark mark;

  self->length = 0;
  append_aligned (self, 1, start, sizeof start);
  mark = perf_writer_open_array (self, 8);
  for (gsize code = 0; code < G_N_ELEMENTS (fields); code++)
    {
      if (fields[code].type == NULL || FIELD (header, code) == NULL)
        continue;
      begin_field (self, code, fields[code].type);
      if (*fields[code].type == 'g')
        add_signature (self, FIELD (header, code));
      else
        perf_writer_add_string (self, FIELD (header, code));
    }
  if (header->reply_serial != 0)
    {
      begin_field (self, FIELD_REPLY_SERIAL, "u");
      perf_writer_add_uint32 (self, header->reply_serial);
    }
  perf_writer_close_array (self, mark);
  append_aligned (self, 8, "", 0);
  self->body = self->length;
}

void
perf_writer_end (PerfWriter *self, guint32 serial, gsize n_more)
{
  patch_uint32 (self, BODY_LENGTH_AT, self->length - self->body + n_more);
  patch_uint32 (self, SERIAL_AT, serial);
}

void
perf_writer_clear (PerfWriter *self)
{
  g_free (self->data);
  *self = (PerfWriter){ 0 };
}

void
perf_writer_put_key (PerfWriter *self, const char *key, const char *type)
{
  append_aligned (self, 8, "", 0);
  perf_writer_add_string (self, key);
  add_signature (self, type);
}

void
perf_writer_put_boolean (PerfWriter *self, const char *key, gboolean value)
{
  perf_writer_put_key (self, key, "b");
  perf_writer_add_uint32 (self, value != FALSE);
}

void
perf_writer_put_uint32 (PerfWriter *self, const char *key, guint32 value)
{
  perf_writer_put_key (self, key, "u");
  perf_writer_add_uint32 (self, value);
}

void
perf_writer_put_uint64 (PerfWriter *self, const char *key, guint64 value)
{
  perf_writer_put_key (self, key, "t");
  append_aligned (self, 8, &value, 8);
}

void
perf_writer_put_double (PerfWriter *self, const char *key, double value)
{
  perf_writer_put_key (self, key, "d");
  append_aligned (self, 8, &value, 8);
}

void
perf_writer_put_string (PerfWriter *self, const char *key, const char *text)
{
  perf_writer_put_key (self, key, "s");
  perf_writer_add_string (self, text);
}

/* NULL past the end. */
static const guint8 *
take_aligned (PerfReader *self, gsize alignment, gsize size)
{
  gsize start = ROUND_UP (self->at, alignment);

  self->failed |= start > self->end || size > self->end - start;
  if (self->failed)
    return NULL;
  self->at = start + size;
  return self->data + start;
}

static guint64
take_number (PerfReader *self, gsize size)
{
  const guint8 *bytes = take_aligned (self, size, size);
  guint64 number = 0;

  if (bytes != NULL)
    memcpy ((char *) &number + (OUR_ORDER == 'l' ? 0 : 8 - size), bytes, size);
  return number;
}

static const char *
take_text (PerfReader *self, gsize length_size)
{
  gsize length = take_number (self, length_size);
  const guint8 *text = take_aligned (self, 1, length + 1);

  self->failed |= text == NULL || text[length] != '\0';
  return self->failed ? "" : (const char *) text;
}

const char *
perf_reader_get_string (PerfReader *self)
{
  return take_text (self, 4);
}

static gsize
get_alignment (char type)
{
  if (strchr ("xtd({", type) != NULL)
    return 8;
  if (strchr ("ygv", type) != NULL)
    return 1;
  return type == 'n' || type == 'q' ? 2 : 4;
}

/* Reads a value of the first type in @type, and returns the types after that. */
static const char *
take_value (PerfReader *self,
            const char *type,
            guint depth,
            PerfEntryValue *value) /* NOLINT(misc-no-recursion): MAX_DEPTH bounds it */
{
  const char *rest = "";
  gsize length;

  self->failed |= depth > MAX_DEPTH || !g_variant_type_string_scan (type, NULL, &rest);
  if (self->failed)
    return "";

  switch (*type)
    {
    case 's':
    case 'o':
    case 'g':
      value->text = take_text (self, get_alignment (*type));
      break;
    case 'v':
      take_value (self, take_text (self, 1), depth + 1, value);
      break;
    case 'a':
      length = take_number (self, 4);
      take_aligned (self, get_alignment (type[1]), length);
      break;
    case '(':
      take_aligned (self, 8, 0);
      for (type++; !self->failed && *type != ')';)
        type = take_value (self, type, depth + 1, value);
      break;
    default:
      value->number = take_number (self, get_alignment (*type));
    }
  return rest;
}

static void
take_variant (PerfReader *self, PerfEntryValue *value)
{
  value->number = 0;
  value->text = "";
  value->type = take_text (self, 1);
  take_value (self, value->type, 0, value);
}

void
perf_reader_enter_dict (PerfReader *self)
{
  gsize length = take_number (self, 4);

  if (take_aligned (self, 8, length) == NULL)
    return;
  self->end = self->at;
  self->at -= length;
}

gboolean
perf_reader_next_entry (PerfReader *self, PerfEntryValue *entry)
{
  if (self->at == self->end || take_aligned (self, 8, 0) == NULL)
    return FALSE;
  entry->key = take_text (self, 4);
  take_variant (self, entry);
  return !self->failed;
}

guint64
perf_message_measure (const guint8 *prefix)
{
  guint32 body, header;

  memcpy (&body, prefix + BODY_LENGTH_AT, 4);
  memcpy (&header, prefix + FIELDS_LENGTH_AT, 4);
  if (*prefix != OUR_ORDER)
    {
      body = GUINT32_SWAP_LE_BE (body);
      header = GUINT32_SWAP_LE_BE (header);
    }
  return PERF_MESSAGE_PREFIX_BYTES + ROUND_UP ((guint64) header, 8) + body;
}

gboolean
perf_message_parse (const guint8 *data, gsize size, PerfHeader *header, PerfReader *body)
{
  PerfReader reader = { data, SERIAL_AT, size, *data != OUR_ORDER };

  *header = (PerfHeader){
    data[1], data[2] & FLAG_NO_REPLY, take_number (&reader, 4), 0, "", "", "", "", "", "", ""
  };
  perf_reader_enter_dict (&reader);
  while (reader.at < reader.end && take_aligned (&reader, 8, 0) != NULL)
    {
      guint64 code = take_number (&reader, 1);
      PerfEntryValue value;

      take_variant (&reader, &value);
      if (code == FIELD_REPLY_SERIAL)
        header->reply_serial = value.number;
      else if (code < G_N_ELEMENTS (fields) && fields[code].type != NULL)
        FIELD (header, code) = value.text;
    }
  *body = (PerfReader){ data, ROUND_UP (reader.end, 8), size };
  return !reader.failed;
}
