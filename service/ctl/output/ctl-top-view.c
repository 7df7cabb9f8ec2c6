/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-top-view.h"

#include "ctl-screen.h"
#include "pq-format.h"
#include "pq-row-json.h"

/* Names in a report, where no window sets the number. */
#define DEFAULT_LIMIT 20

/* Lines that are not rows: three above the titles, the titles, the legend and the cursor's. */
#define FRAME_LINES 7

static const PqStatistics *
get_shown (const CtlTop *self)
{
  return self->all || self->gain == NULL ? self->latest : self->gain;
}

static char *
format_heading (const CtlTop *self, GPtrArray *rows)
{
  const PqStatistics *statistics = get_shown (self);
  g_autofree char *now = pq_format_time ((gint64) statistics->now_ns, "%T");
  g_autofree char *since = pq_format_time ((gint64) statistics->since_ns, "%F %T");
  g_autofree char *length =
      pq_format_quantity ((double) statistics->now_ns - (double) statistics->since_ns, "ns");
  GString *heading = g_string_new (now);
  guint64 count = 0;

  for (guint i = 0; i < rows->len; i++)
    count += ((PqRow *) rows->pdata[i])->count;

  g_string_append_printf (heading, "  %" G_GUINT64_FORMAT " result%s of %u name%s ", count,
                          ctl_plural (count), rows->len, ctl_plural (rows->len));
  if (statistics == self->latest)
    g_string_append_printf (heading, "since %s", since);
  else
    g_string_append_printf (heading, "in the last %s", length);
  if (self->dropped > 0)
    g_string_append_printf (heading, "; %" G_GUINT64_FORMAT " dropped in all", self->dropped);
  return g_string_free (heading, FALSE);
}

static void
print_line (const CtlTop *self, CtlStyle style, const char *text)
{
  if (self->on_screen)
    ctl_screen_print_line (style, text);
  else
    ctl_print_paragraph (style, 0, "%s", text);
}

static void
print_report (const CtlTop *self, GPtrArray *rows, guint limit)
{
  g_autofree char *heading = format_heading (self, rows);
  g_autofree char *note = g_strdup_printf ("Sorted by %s. %s", self->ranking->sort.name,
                                           ctl_ranking_describe (self->ranking));
  g_autofree char *caveats = NULL;
  g_autoptr (CtlTable) table = NULL;

  print_line (self, CTL_STYLE_BOLD, heading);
  if (self->on_screen && self->absence != NULL)
    print_line (self, CTL_STYLE_BAD, self->absence);
  else
    print_line (self, CTL_STYLE_PLAIN,
                self->on_screen && self->latest->own_only ? CTL_OWN_ONLY_NOTE : note);
  if (self->on_screen)
    print_line (self, CTL_STYLE_DIM,
                "q quit   < > sort   a all or last interval   m means or sums   s children");

  if (rows->len == 0)
    {
      print_line (self, CTL_STYLE_PLAIN,
                  self->silence != NULL ? self->silence
                                        : "No matching query finished in that time.");
      return;
    }

  g_ptr_array_set_size (rows, (int) MIN (rows->len, limit));
  table = ctl_ranking_make_table (self->ranking, rows);
  if (self->on_screen)
    ctl_table_set_clipped (table);
  ctl_table_print (table);
  ctl_table_print_legend (table);

  caveats = ctl_ranking_list_caveats (rows);
  if (caveats != NULL)
    print_line (self, CTL_STYLE_DIM, caveats);
}

void
ctl_top_show (CtlTop *self)
{
  g_autoptr (GPtrArray) rows = ctl_ranking_select (self->ranking, get_shown (self));
  guint limit = self->ranking->limit_text != NULL ? self->ranking->limit : DEFAULT_LIMIT;
  g_autoptr (GString) line = g_string_new (NULL);
  guint height;

  if (self->on_screen && ctl_output_get_size (NULL, &height))
    {
      limit = MIN (self->ranking->limit, MAX (height, FRAME_LINES + 1) - FRAME_LINES);
      ctl_screen_begin_frame ();
    }

  if (!self->options->json)
    print_report (self, rows, limit);
  for (guint i = 0; self->options->json && i < MIN (rows->len, limit); i++)
    ctl_print_json (pq_json_assign_row (line, rows->pdata[i], get_shown (self)));
  if (!self->options->json && !self->on_screen && self->reports_left > 1)
    ctl_print ("\n");

  if (!self->done && !ctl_output_flush (&self->error))
    self->done = TRUE;
}

static void
move_sort (CtlTop *self, int step)
{
  g_autoptr (GPtrArray) rows = ctl_ranking_select (self->ranking, get_shown (self));
  g_autoptr (GArray) fields = ctl_ranking_list_columns (self->ranking, rows);
  int n = (int) fields->len;
  int at = 0;

  while (at < n &&
         !g_str_equal (g_array_index (fields, PqField, at).name, self->ranking->sort.name))
    at++;
  if (n > 0)
    self->ranking->sort = g_array_index (fields, PqField, (at + step + n) % n);
}

void
ctl_top_on_key (char key, gpointer user_data)
{
  CtlTop *self = user_data;
  CtlRanking *ranking = self->ranking;

  switch (g_ascii_tolower (key))
    {
    case 'q':
      self->done = TRUE;
      return;
    case '<':
    case '>':
      move_sort (self, key == '<' ? -1 : 1);
      break;
    case 'a':
      self->all = !self->all;
      break;
    case 'm':
      ranking->aggregate =
          ranking->aggregate == PQ_AGGREGATE_SUM ? PQ_AGGREGATE_MEAN : PQ_AGGREGATE_SUM;
      break;
    case 's':
      ranking->use_self = !ranking->use_self;
      break;
    default:
      break;
    }
  ctl_top_show (self);
}
