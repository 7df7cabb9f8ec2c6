/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-decimal.h"

#include <float.h>
#include <math.h>

/* Between these, 128 bits hold all of a double times the power of ten that it needs. */
#define LEAST 1e-3
#define MOST 1e15

static char *
write_places (char *to, guint64 count, guint places)
{
  char digits[PQ_DECIMAL_SIZE];
  char *const end = digits + sizeof digits;
  char *first = end;

  for (guint i = 0; i < places; i++, count /= 10)
    *--first = (char) ('0' + count % 10);
  if (places > 0)
    *--first = '.';
  do
    *--first = (char) ('0' + count % 10);
  while ((count /= 10) != 0);

  memcpy (to, first, end - first);
  to[end - first] = '\0';
  return to + (end - first);
}

char *
pq_decimal_write (char *to, guint64 count, guint places)
{
  for (; places > 0 && count % 10 == 0; places--)
    count /= 10;
  return write_places (to, count, places);
}

/* @value times 10 to the power of *@places, for the most places that leave it below @limit, which
 * has @n_digits zeros. It is rounded once, and a tie goes to the even side. */
static guint64
round_to_digits (double value, int n_digits, guint64 limit, guint *places)
{
  int exponent;
  guint64 mantissa = (guint64) (frexp (value, &exponent) * 0x1p53);
  int shift = DBL_MANT_DIG - exponent;

  for (*places = n_digits - 1 - (int) floor ((exponent - 1) * G_LOG_2_BASE_10);; --*places)
    {
      unsigned __int128 scaled = mantissa;

      for (guint i = 0; i < *places; i++)
        scaled *= 10;
      scaled += ((unsigned __int128) 1 << (shift - 1)) - 1 + (scaled >> shift & 1);
      if (scaled >> shift < limit)
        return (guint64) (scaled >> shift);
    }
}

static char *
write_by_printf (char *to, const char *format, double value)
{
  return to + strlen (g_ascii_formatd (to, PQ_DECIMAL_SIZE, format, value));
}

char *
pq_decimal_write_whole (char *to, double value)
{
  if (signbit (value) || !(value < MOST))
    return write_by_printf (to, "%.0f", value);
  return write_places (to, (guint64) rint (value), 0);
}

char *
pq_decimal_write_short (char *to, double value)
{
  guint64 digits;
  guint places;

  if (!(value >= LEAST && value < 99.95))
    return write_by_printf (to, "%#.3g", value);
  digits = round_to_digits (value, 3, 1000, &places);
  return write_places (to, digits, places);
}

char *
pq_decimal_write_exact (char *to, double value)
{
  guint64 digits;
  guint places;

  if (!signbit (value) && value < MOST && value == floor (value))
    return write_places (to, (guint64) value, 0);
  if (!(value >= LEAST && value < MOST))
    return write_by_printf (to, "%.17g", value);
  digits = round_to_digits (value, 17, G_GUINT64_CONSTANT (100000000000000000), &places);
  return pq_decimal_write (to, digits, places);
}
