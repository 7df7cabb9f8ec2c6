/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-format.h"

#include "pq-decimal.h"

#include <math.h>

/* Counts below this keep every digit. */
#define EXACT_BELOW 1e5

typedef struct
{
  const char *suffix;
  double size;
} Step;

static const Step time_steps[] = {
  { "ns", 1 },     { "µs", 1e3 },   { "ms", 1e6 },    { "s", 1e9 },
  { "min", 60e9 }, { "h", 3600e9 }, { "d", 86400e9 }, { NULL },
};

static const Step byte_steps[] = {
  { "B", 1 },        { "KiB", 0x1p10 }, { "MiB", 0x1p20 }, { "GiB", 0x1p30 },
  { "TiB", 0x1p40 }, { "PiB", 0x1p50 }, { "EiB", 0x1p60 }, { NULL },
};

static const Step count_steps[] = {
  { "k", 1e3 }, { "M", 1e6 }, { "G", 1e9 }, { "T", 1e12 }, { "P", 1e15 }, { "E", 1e18 }, { NULL },
};

/* Three significant digits, so that a small value never reads as zero. */
static char *
format_number (double value, gboolean may_be_whole, const char *space, const char *suffix)
{
  char *text = g_malloc (PQ_DECIMAL_SIZE + strlen (space) + strlen (suffix));
  double size = fabs (value);
  char *end;

  if (size >= 99.95 || size == 0 || (may_be_whole && size == floor (size)))
    end = pq_decimal_write_whole (text, value);
  else
    end = pq_decimal_write_short (text, value);
  stpcpy (stpcpy (end, space), suffix);
  return text;
}

static char *
format_in_steps (double value, const Step *step)
{
  /* 999.7 µs is 1.00 ms, not 1000 µs. */
  while (step[1].suffix != NULL && fabs (value) >= step[1].size * 0.9995)
    step++;
  return format_number (value / step->size, step->size == 1, " ", step->suffix);
}

char *
pq_format_quantity (double value, const char *unit)
{
  if (g_str_equal (unit, "ns"))
    return format_in_steps (value, time_steps);
  if (g_str_equal (unit, "bytes"))
    return format_in_steps (value, byte_steps);
  if (g_str_equal (unit, "%"))
    return format_number (value, FALSE, "", unit);
  if (*unit != '\0')
    return format_number (value, FALSE, " ", unit);
  if (fabs (value) >= EXACT_BELOW)
    return format_in_steps (value, count_steps);
  return format_number (value, TRUE, "", "");
}

char *
pq_format_value (double value, const char *unit, PerfEventStatus status)
{
  g_autofree char *quantity = NULL;

  if (!pq_status_has_number (status))
    return g_strdup ("-");

  quantity = pq_format_quantity (value, unit);
  if (status == PERF_EVENT_STATUS_COUNTED)
    return g_steal_pointer (&quantity);
  return g_strconcat (status == PERF_EVENT_STATUS_SCALED ? "~" : ">", quantity, NULL);
}

char *
pq_format_time (gint64 time_ns, const char *format)
{
  g_autoptr (GDateTime) epoch = g_date_time_new_from_unix_utc (0);
  g_autoptr (GDateTime) utc = g_date_time_add (epoch, time_ns / 1000);
  g_autoptr (GDateTime) local = g_date_time_to_local (utc);

  return g_date_time_format (local, format);
}

PerfEventStatus
pq_status_from_string (const char *word)
{
  for (PerfEventStatus status = 0; status <= PERF_EVENT_STATUS_NO_DESCRIPTORS; status++)
    if (g_str_equal (word, perf_event_status_to_string (status)))
      return status;
  return PERF_EVENT_STATUS_NOT_COUNTED;
}

/* In the order of their bits. */
static const char *const flag_words[] = { "user-only", "machine-wide", "stand-in" };

GStrv
pq_flags_to_strv (PerfEventFlags flags)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();

  for (guint bit = 0; bit < G_N_ELEMENTS (flag_words); bit++)
    if (flags & (1U << bit))
      g_strv_builder_add (words, flag_words[bit]);
  return g_strv_builder_end (words);
}

PerfEventFlags
pq_flags_from_strv (const char *const *words)
{
  PerfEventFlags flags = PERF_EVENT_FLAGS_NONE;

  for (guint bit = 0; bit < G_N_ELEMENTS (flag_words); bit++)
    if (g_strv_contains (words, flag_words[bit]))
      flags |= 1U << bit;
  return flags;
}
