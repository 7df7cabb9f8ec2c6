/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-sql-fold-private.h"

#include <stdio.h>

#define HEAD_BYTES 640
#define HASH_FORMAT " ...%016" G_GINT64_MODIFIER "x... "
#define HASH_BYTES 24
#define TAIL_BYTES (PERF_SQL_NAME_MAX - HEAD_BYTES - HASH_BYTES)
#define MORE ", ..."

typedef enum
{
  SERIES_NONE,
  SERIES_LIST, /* what is between the brackets after IN or ARRAY */
  SERIES_ROWS, /* the brackets after VALUES */
} Series;

/* The statement itself, or what is inside one pair of brackets. */
typedef struct
{
  Series series;
  gboolean in_list; /* this level or one around it is a list */

  /* The item that is being read. */
  gsize item_start; /* in the shape */
  gsize n_values_before;

  /* The last item that was kept. */
  gsize kept_start; /* in the shape */
  gsize kept_end;
  gsize kept_name_end;
} Level;

struct _PerfSqlFold
{
  /* These are embedded because g_string_new() may take the slice allocator's lock. */
  GString name;
  GString shape; /* what items are compared by: the name with no layout, and "?" for parameters */

  Level *levels; /* (owned) */
  gsize depth;
  gsize capacity;

  gsize n_values;
  char list_bracket; /* the one that would open a list here, or 0 */
  gboolean numbers_shift;
};

PerfSqlFold *
perf_sql_fold_new (void)
{
  PerfSqlFold *self = g_new (PerfSqlFold, 1);

  *self = (PerfSqlFold){
    .name = { g_malloc (256), 0, 256 },
    .shape = { g_malloc (256), 0, 256 },
    .levels = g_new (Level, 8),
    .capacity = 8,
  };
  self->levels[0] = (Level){ SERIES_NONE };
  return self;
}

static void
write_text (PerfSqlFold *self, gboolean spaced, const char *text, gsize length)
{
  if (spaced && self->name.len > 0)
    g_string_append_c (&self->name, ' ');
  g_string_append_len (&self->name, text, (gssize) length);
}

/* No token holds a NUL, so it keeps "a b" apart from "ab". */
static void
write_shape (PerfSqlFold *self, const char *text, gsize length)
{
  g_string_append_len (&self->shape, text, (gssize) length);
  g_string_append_c (&self->shape, '\0');
}

static void
start_item (PerfSqlFold *self, Level *level)
{
  level->item_start = self->shape.len;
  level->n_values_before = self->n_values;
}

/* Drops the item, with the comma before it, if only its values tell it from the one before. */
static void
finish_item (PerfSqlFold *self, Level *level)
{
  const char *shape = self->shape.str;
  gsize length = self->shape.len - level->item_start;
  gboolean has_values = self->n_values > level->n_values_before;

  self->numbers_shift |= has_values;
  if (has_values && length == level->kept_end - level->kept_start &&
      memcmp (shape + level->kept_start, shape + level->item_start, length) == 0)
    {
      g_string_truncate (&self->name, level->kept_name_end);
      g_string_truncate (&self->shape, level->kept_end);
      return;
    }

  if (has_values && level->series == SERIES_LIST)
    write_text (self, FALSE, MORE, strlen (MORE));

  level->kept_start = level->item_start;
  level->kept_end = self->shape.len;
  level->kept_name_end = self->name.len;
}

static gboolean
is_at_first_item (PerfSqlFold *self, const Level *level)
{
  return level->series == SERIES_LIST && level->item_start == self->shape.len &&
         level->kept_end == 0;
}

/* A list has one layout, since its author's may depend on its length. */
static gboolean
choose_spacing (PerfSqlFold *self, const Level *level, gboolean spaced)
{
  if (level->series != SERIES_LIST || level->item_start != self->shape.len)
    return spaced;

  return !is_at_first_item (self, level);
}

static void
write_token (PerfSqlFold *self, gboolean spaced, const char *text, gsize length)
{
  write_text (self, choose_spacing (self, &self->levels[self->depth], spaced), text, length);
  write_shape (self, text, length);
}

static void
add_value (PerfSqlFold *self, gboolean spaced)
{
  write_token (self, spaced, "?", 1);
  self->n_values++;
}

static void
add_parameter (PerfSqlFold *self, gboolean spaced, const char *text, gsize length)
{
  const Level *level = &self->levels[self->depth];

  if (level->in_list || (self->numbers_shift && g_ascii_isdigit (text[length - 1])))
    {
      add_value (self, spaced);
      return;
    }

  write_text (self, spaced, text, length);
  write_shape (self, "?", 1);
  self->n_values++;
}

static gboolean
is_word (const char *text, gsize length, const char *word)
{
  return length == strlen (word) && g_ascii_strncasecmp (text, word, length) == 0;
}

static void
add_word (PerfSqlFold *self, gboolean spaced, const char *text, gsize length)
{
  Level *level = &self->levels[self->depth];
  gboolean starts_rows = is_word (text, length, "VALUES");
  gboolean starts_subquery = is_at_first_item (self, level) &&
                             (starts_rows || is_word (text, length, "SELECT") ||
                              is_word (text, length, "WITH") || is_word (text, length, "TABLE"));

  if (starts_subquery)
    *level = (Level){ SERIES_NONE, level[-1].in_list };
  write_token (self, spaced, text, length);

  if (starts_rows && level->series == SERIES_NONE)
    *level = (Level){ SERIES_ROWS, level->in_list };
  else if (is_word (text, length, "IN"))
    self->list_bracket = '(';
  else if (is_word (text, length, "ARRAY"))
    self->list_bracket = '[';
}

static void
open_bracket (PerfSqlFold *self, gboolean spaced, char bracket, gboolean is_list)
{
  Level *level = &self->levels[self->depth];
  Level inner = { is_list ? SERIES_LIST : SERIES_NONE, is_list || level->in_list };

  if (level->series == SERIES_ROWS)
    start_item (self, level);
  write_token (self, is_list ? bracket == '(' : spaced, &bracket, 1);
  start_item (self, &inner);

  if (++self->depth == self->capacity)
    {
      self->capacity *= 2;
      self->levels = g_renew (Level, self->levels, self->capacity);
    }
  self->levels[self->depth] = inner;
}

static void
close_bracket (PerfSqlFold *self, gboolean spaced, char bracket)
{
  Level *level = &self->levels[self->depth];

  /* An empty list is a list of values like any other. */
  if (is_at_first_item (self, level))
    add_value (self, FALSE);
  if (level->series == SERIES_LIST)
    finish_item (self, level);

  write_text (self, spaced && level->series != SERIES_LIST, &bracket, 1);
  write_shape (self, &bracket, 1);

  level = &self->levels[--self->depth];
  if (level->series == SERIES_ROWS)
    finish_item (self, level);
}

static void
separate_items (PerfSqlFold *self, Level *list)
{
  finish_item (self, list);
  write_text (self, FALSE, ",", 1);
  write_shape (self, ",", 1);
  start_item (self, list);
}

void
perf_sql_fold_add (PerfSqlFold *self,
                   PerfSqlPiece piece,
                   gboolean spaced,
                   const char *text,
                   gsize length)
{
  Level *level = &self->levels[self->depth];
  char symbol = piece == PERF_SQL_PIECE_TEXT && length == 1 ? *text : '\0';
  gboolean opens_list = symbol == self->list_bracket;

  self->list_bracket = '\0';
  if (level->series == SERIES_ROWS && symbol != '(' && symbol != ',')
    level->series = SERIES_NONE;

  if (piece == PERF_SQL_PIECE_VALUE)
    add_value (self, spaced);
  else if (piece == PERF_SQL_PIECE_PARAMETER)
    add_parameter (self, spaced, text, length);
  else if (piece == PERF_SQL_PIECE_WORD)
    add_word (self, spaced, text, length);
  else if (symbol == '(' || symbol == '[')
    open_bracket (self, spaced, symbol, opens_list);
  else if ((symbol == ')' || symbol == ']') && self->depth > 0)
    close_bracket (self, spaced, symbol);
  else if (symbol == ',' && level->series == SERIES_LIST)
    separate_items (self, level);
  else
    write_token (self, spaced, text, length);
}

/* FNV-1a. Names are stored, so this must give the same in every release and on every machine. */
static guint64
hash_name (const GString *name)
{
  guint64 hash = G_GUINT64_CONSTANT (0xcbf29ce484222325);

  for (gsize i = 0; i < name->len; i++)
    hash = (hash ^ (guchar) name->str[i]) * G_GUINT64_CONSTANT (0x100000001b3);

  return hash;
}

static gboolean
continues_character (char byte)
{
  return ((guchar) byte & 0xc0) == 0x80;
}

static gsize
shorten_name (const GString *whole, char name[PERF_SQL_NAME_MAX + 1])
{
  const char *tail = whole->str + whole->len - TAIL_BYTES;
  int head_length = HEAD_BYTES;

  while (head_length > 0 && continues_character (whole->str[head_length]))
    head_length--;
  while (continues_character (*tail))
    tail++;

  return (gsize) snprintf (name, PERF_SQL_NAME_MAX + 1, "%.*s" HASH_FORMAT "%s", head_length,
                           whole->str, hash_name (whole), tail);
}

gsize
perf_sql_fold_finish (PerfSqlFold *self, char name[PERF_SQL_NAME_MAX + 1])
{
  gsize length = self->name.len;

  self->name.str[length] = '\0';
  if (length <= PERF_SQL_NAME_MAX)
    memcpy (name, self->name.str, length + 1);
  else
    length = shorten_name (&self->name, name);

  g_free (self->name.str);
  g_free (self->shape.str);
  g_free (self->levels);
  g_free (self);
  return length;
}
