/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Results are in UTF-8, and a database may be in any encoding. */

#include "perf-pg-private.h"

#include <access/xact.h>
#include <catalog/namespace.h>
#include <common/string.h>
#include <mb/pg_wchar.h>
#include <utils/builtins.h>

/* The server's usual calls raise an error for a character that has no match, which would make a
 * statement fail for being counted. */
static const char *
convert_text (const char *text, int from, int to)
{
  int left = (int) strlen (text);
  int size = left * MAX_CONVERSION_GROWTH + 1;
  Oid converter = IsTransactionState () ? FindDefaultConversionProc (from, to) : InvalidOid;
  char *converted = palloc0 (size);
  char *end = converted;

  while (left > 0)
    {
      int n_used = 0;

      if (OidIsValid (converter))
        n_used = pg_do_encoding_conversion_buf (converter, from, to, (unsigned char *) text, left,
                                                (unsigned char *) end,
                                                size - (int) (end - converted), true);
      end += strlen (end);
      if (n_used == 0)
        {
          *end++ = IS_HIGHBIT_SET (*text) ? '?' : *text;
          n_used = Min (pg_encoding_mblen (from, text), left);
        }
      text += n_used;
      left -= n_used;
    }
  return converted;
}

static bool
needs_conversion (const char *text)
{
  return GetDatabaseEncoding () != PG_UTF8 && GetDatabaseEncoding () != PG_SQL_ASCII &&
         !pg_is_ascii (text);
}

const char *
perf_pg_to_utf8 (const char *text)
{
  return needs_conversion (text) ? convert_text (text, GetDatabaseEncoding (), PG_UTF8) : text;
}

const char *
perf_pg_from_utf8 (const char *text)
{
  return needs_conversion (text) ? convert_text (text, PG_UTF8, GetDatabaseEncoding ()) : text;
}

Datum
perf_pg_make_text (const char *utf8)
{
  return CStringGetTextDatum (perf_pg_from_utf8 (utf8));
}
