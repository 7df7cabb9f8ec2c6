/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-time.h"

#include <math.h>

#include "pq-amount.h"
#include "pq-text.h"

/* Far more than any time needs, and it keeps the regular expressions quick. */
#define MAX_LENGTH 200

#define SECOND 1e9L

static long double
to_ns (GDateTime *time)
{
  return g_date_time_to_unix (time) * SECOND + g_date_time_get_microsecond (time) * 1e3L;
}

/* Fills in what people leave out, and hands the rest to GLib. */
static GDateTime *
read_calendar_time (const char *text, GDateTime *now)
{
  g_auto (GStrv) parts =
      pq_text_match ("^(?=.)(today|yesterday|[0-9]{4}-[0-9]{2}-[0-9]{2})?(?:(?:t|\\s*)"
                     "([0-9]{1,2})(:[0-9]{2})(:[0-9.,]+)?\\s*(utc|z|[-+][0-9:]+)?)?$",
                     text);
  g_autofree char *iso = NULL;

  if (parts == NULL)
    iso = g_ascii_strup (text, -1);
  else
    {
      g_autoptr (GDateTime) day =
          g_date_time_add_days (now, g_str_equal (parts[1], "yesterday") ? -1 : 0);
      g_autofree char *date =
          g_ascii_isdigit (*parts[1]) ? g_strdup (parts[1]) : g_date_time_format (day, "%F");

      iso = g_strdup_printf ("%sT%02d%s%s%s", date, (int) g_ascii_strtoll (parts[2], NULL, 10),
                             *parts[3] != '\0' ? parts[3] : ":00",
                             *parts[4] != '\0' ? parts[4] : ":00",
                             g_ascii_isalpha (*parts[5]) ? "Z" : parts[5]);
    }
  return g_date_time_new_from_iso8601 (iso, g_date_time_get_timezone (now));
}

static gboolean
read_time (const char *text, GDateTime *now, long double *ns)
{
  g_auto (GStrv) relative = pq_text_match ("(?s)^-?(.*?)(?:\\s*ago)?$", text);
  g_autoptr (GDateTime) time = NULL;

  if (g_str_equal (text, "now"))
    {
      *ns = to_ns (now);
      return TRUE;
    }
  if (*text == '@')
    {
      g_autofree char *seconds = g_strconcat (text + 1, "s", NULL);

      return pq_parse_quantity (seconds, "ns", ns, NULL);
    }
  if (relative != NULL && pq_parse_quantity (relative[1], "ns", ns, NULL))
    {
      *ns = to_ns (now) - *ns;
      return TRUE;
    }

  time = read_calendar_time (text, now);
  if (time == NULL)
    return FALSE;
  *ns = to_ns (time);
  return TRUE;
}

gboolean
ctl_parse_time (const char *text, GDateTime *now, gint64 *time_ns, GError **error)
{
  g_autofree char *start =
      g_strstrip (g_utf8_make_valid (text, (gssize) strnlen (text, MAX_LENGTH)));
  g_autofree char *lower = g_ascii_strdown (start, -1);
  long double ns;

  if (strlen (text) > MAX_LENGTH || !read_time (lower, now, &ns))
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                   "“%s” is not a time, such as “2h ago”, “yesterday”, “14:30” or "
                   "“2026-03-01 14:30”.",
                   start);
      return FALSE;
    }

  /* No result is older than 1970 or newer than 2262, so the edges stand for all beyond them. */
  *time_ns = (gint64) CLAMP (roundl (ns), 0, G_MAXINT64);
  return TRUE;
}
