/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* As much of D-Bus's wire format as the Collector needs.
 *
 * A relay may start in a forked child whose parent had a thread inside GObject or GVariant. That
 * child would wait for ever for their locks, so GDBusMessage cannot be used. */

typedef enum
{
  PERF_MESSAGE_CALL = 1,
  PERF_MESSAGE_RETURN,
  PERF_MESSAGE_ERROR,
  PERF_MESSAGE_SIGNAL,
} PerfMessageType;

/* The fixed start of a message, which tells its size. */
#define PERF_MESSAGE_PREFIX_BYTES 16

/* A text that is absent is NULL when writing, and empty after reading. */
typedef struct
{
  PerfMessageType type;
  gboolean no_reply;
  guint32 serial;
  guint32 reply_serial;
  const char *path;
  const char *interface;
  const char *member;
  const char *error_name;
  const char *destination;
  const char *sender;
  const char *signature;
} PerfHeader;

/* A message being written. Zeroed, it is empty. */
typedef struct
{
  guint8 *data; /* (owned) */
  gsize length;
  gsize capacity;
  gsize body;
} PerfWriter;

typedef struct
{
  gsize length_at;
  gsize start;
} PerfArrayMark;

void perf_writer_begin (PerfWriter *self, const PerfHeader *header);
/* @n_more: bytes of the body that are sent from elsewhere */
void perf_writer_end (PerfWriter *self, guint32 serial, gsize n_more);
void perf_writer_clear (PerfWriter *self);

void perf_writer_add_uint32 (PerfWriter *self, guint32 value);
/* Repairs @text, since the bus hangs up on invalid UTF-8. */
void perf_writer_add_string (PerfWriter *self, const char *text);
/* @alignment: of the elements */
PerfArrayMark perf_writer_open_array (PerfWriter *self, gsize alignment);
void perf_writer_close_array (PerfWriter *self, PerfArrayMark mark);

/* Entries of an a{sv}. The first leaves the value to the caller. */
void perf_writer_put_key (PerfWriter *self, const char *key, const char *type);
void perf_writer_put_boolean (PerfWriter *self, const char *key, gboolean value);
void perf_writer_put_uint32 (PerfWriter *self, const char *key, guint32 value);
void perf_writer_put_uint64 (PerfWriter *self, const char *key, guint64 value);
void perf_writer_put_double (PerfWriter *self, const char *key, double value);
void perf_writer_put_string (PerfWriter *self, const char *key, const char *text);

/* A place in a message that has come. Past its end it gives zeros and empty texts, and has failed.
 */
typedef struct
{
  const guint8 *data;
  gsize at;
  gsize end;
  gboolean failed;
} PerfReader;

/* An entry of an a{sv}, with the value if its type is one of b, u, t and s. */
typedef struct
{
  const char *key;
  const char *type;
  guint64 number;
  const char *text;
} PerfEntryValue;

guint64 perf_message_measure (const guint8 *prefix);
/* FALSE if it is malformed, or in the other byte order. */
gboolean perf_message_parse (const guint8 *data, gsize size, PerfHeader *header, PerfReader *body);

const char *perf_reader_get_string (PerfReader *self);
/* Narrows @self to the entries of the a{sv} that is next. */
void perf_reader_enter_dict (PerfReader *self);
gboolean perf_reader_next_entry (PerfReader *self, PerfEntryValue *entry);
