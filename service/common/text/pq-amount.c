/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-amount.h"

#include <math.h>

#include "pq-text.h"

/* Far more than any amount needs, and it keeps the regular expression quick. */
#define MAX_LENGTH 200

#define SECOND 1e9L

typedef struct
{
  const char *names; /* each between spaces */
  long double size;
} Suffix;

static const Suffix time_suffixes[] = {
  { " ns nsec nanosecond nanoseconds ", 1 },
  { " us µs μs usec microsecond microseconds ", 1e3L },
  { " ms msec millisecond milliseconds ", 1e6L },
  { " s sec secs second seconds ", SECOND },
  { " m min mins minute minutes ", 60 * SECOND },
  { " h hr hrs hour hours ", 3600 * SECOND },
  { " d day days ", 86400 * SECOND },
  { " w week weeks ", 604800 * SECOND },
  { NULL },
};

static const Suffix byte_suffixes[] = {
  { "  b byte bytes ", 1 }, { " k kb ", 1e3L },
  { " m mb ", 1e6L },       { " g gb ", 1e9L },
  { " t tb ", 1e12L },      { " ki kib ", 0x1p10L },
  { " mi mib ", 0x1p20L },  { " gi gib ", 0x1p30L },
  { " ti tib ", 0x1p40L },  { NULL },
};

static const Suffix count_suffixes[] = {
  { "  ", 1 }, { " k ", 1e3L }, { " m ", 1e6L }, { " g ", 1e9L }, { " t ", 1e12L }, { NULL },
};

/* Lower case without outer spaces; empty, which nothing accepts, when it cannot be meant. */
static char *
tidy_amount (const char *text)
{
  if (strlen (text) > MAX_LENGTH || !g_utf8_validate (text, -1, NULL))
    return g_strdup ("");
  return g_strstrip (g_ascii_strdown (text, -1));
}

/* One number and its suffix; advances @text past them. */
static gboolean
read_term (const char **text, const char *unit, const Suffix *suffixes, long double *value)
{
  /* A comma must group thousands: "1,5" is not 15. */
  g_auto (GStrv) parts =
      pq_text_match ("^(?=\\.?[0-9])([0-9]{1,3}(?:[,_][0-9]{3})+|[0-9]*)(?:\\.([0-9]*))?"
                     "(?:e([-+]?[0-9]{1,2}))?\\s*([^\\s0-9.,_]*)\\s*",
                     *text);
  g_autofree char *digits = NULL;
  g_autofree char *word = NULL;
  long double number = 0;
  gint64 exponent;

  if (parts == NULL)
    return FALSE;
  *text += strlen (parts[0]);

  digits = g_strconcat (parts[1], parts[2], NULL);
  for (const char *p = digits; *p != '\0'; p++)
    if (g_ascii_isdigit (*p))
      number = number * 10 + g_ascii_digit_value (*p);

  word = g_strdup_printf (
      " %s ",
      g_ascii_strcasecmp (parts[4], unit) == 0 && suffixes == count_suffixes ? "" : parts[4]);
  while (suffixes->names != NULL && strstr (suffixes->names, word) == NULL)
    suffixes++;
  if (suffixes->names == NULL)
    return FALSE;

  /* Dividing last keeps "1.1 ms" whole. */
  exponent = g_ascii_strtoll (parts[3], NULL, 10) - (gint64) strlen (parts[2]);
  *value = number * suffixes->size * powl (10, MAX (exponent, 0)) / powl (10, MAX (-exponent, 0));
  return TRUE;
}

static gboolean
read_duration (const char *text, long double *ns)
{
  *ns = 0;
  if (g_str_equal (text, "0"))
    return TRUE;

  do
    {
      long double term;

      if (!read_term (&text, "ns", time_suffixes, &term))
        return FALSE;
      *ns += term;
    }
  while (*text != '\0');
  return TRUE;
}

static gboolean
refuse_amount (const char *text, const char *what, GError **error)
{
  g_autofree char *start = g_utf8_make_valid (text, (gssize) MIN (strlen (text), MAX_LENGTH));

  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "“%s” is not %s.", start, what);
  return FALSE;
}

gboolean
pq_parse_quantity (const char *text, const char *unit, long double *value, GError **error)
{
  g_autofree char *tidied = tidy_amount (text);
  const char *rest = tidied;
  gboolean is_size = g_str_equal (unit, "bytes");

  if (g_str_equal (unit, "ns"))
    return read_duration (tidied, value) ||
           refuse_amount (text, "a duration with a unit, such as 10ms, 1.5s or 2h", error);

  if (read_term (&rest, unit, is_size ? byte_suffixes : count_suffixes, value) && *rest == '\0')
    return TRUE;
  return refuse_amount (
      text, is_size ? "a size, such as 512, 4KiB or 1.5MB" : "a number, such as 100, 0.5 or 2M",
      error);
}

gboolean
pq_parse_duration (const char *text, guint64 *ns, GError **error)
{
  long double value;

  if (!pq_parse_quantity (text, "ns", &value, error))
    return FALSE;
  if (value > G_MAXINT64)
    return refuse_amount (text, "a duration under 292 years", error);

  *ns = (guint64) roundl (value);
  return TRUE;
}

gboolean
pq_parse_count (const char *text, guint64 min, guint64 max, guint64 *count, GError **error)
{
  g_autofree char *what = NULL;
  long double value;

  if (pq_parse_quantity (text, "", &value, NULL) && value == floorl (value) && value >= min &&
      value <= max)
    {
      *count = (guint64) value;
      return TRUE;
    }

  what =
      g_strdup_printf ("a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT, min, max);
  return refuse_amount (text, what, error);
}

gboolean
pq_parse_limit (const char *text, guint64 max, guint64 *limit, GError **error)
{
  g_autofree char *tidied = tidy_amount (text);

  *limit = max;
  return g_str_equal (tidied, "all") || pq_parse_count (text, 1, max, limit, error);
}
