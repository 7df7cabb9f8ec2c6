/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-apps.h"
#include "ctl-commands.h"
#include "ctl-parse.h"
#include "ctl-ranking.h"
#include "ctl-row-json.h"
#include "ctl-screen.h"
#include "pq-format.h"

#define DEFAULT_INTERVAL_MS 2000
#define MIN_INTERVAL_MS 100
#define MAX_INTERVAL_MS (24 * 3600 * 1000)

/* Names in a report, where no window sets the number. */
#define DEFAULT_LIMIT 20

/* Lines that are not rows: three above the titles, the titles, the legend and the cursor's. */
#define FRAME_LINES 7

typedef struct
{
  CtlOptions *options;
  CtlRanking *ranking;
  gboolean all; /* show everything so far, and not the last interval */
  gboolean on_screen;
  guint64 reports_left;

  GDBusConnection *bus;  /* (owned) (nullable) */
  CtlStatistics *latest; /* (owned) */
  CtlStatistics *gain;   /* (owned) (nullable) over the last interval */
  const char *silence;   /* (nullable) why nothing is coming */
  guint64 dropped;
  char *absence; /* (owned) (nullable) why perfqd could not be read last time */

  gboolean done;
  GError *error; /* (owned) */
} Top;

static void
top_clear (Top *self)
{
  g_clear_object (&self->bus);
  g_clear_pointer (&self->latest, ctl_statistics_free);
  g_clear_pointer (&self->gain, ctl_statistics_free);
  g_free (self->absence);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Top, top_clear)

static gboolean
read_service (Top *self, GError **error)
{
  CtlFilter *filter = &self->options->filter;
  g_autoptr (CtlRoot) root = NULL;
  g_autoptr (GPtrArray) apps = NULL;
  CtlStatistics *now;

  if ((self->bus == NULL && (self->bus = ctl_service_connect (self->options, error)) == NULL) ||
      !ctl_apps_resolve_pid (self->bus, filter, error) ||
      (root = ctl_root_fetch (self->bus, error)) == NULL ||
      (apps = ctl_apps_fetch (self->bus, filter, error)) == NULL)
    return FALSE;

  now = self->latest == NULL ? ctl_statistics_require (self->bus, filter, error)
                             : ctl_statistics_fetch (self->bus, filter, error);
  if (now == NULL)
    return FALSE;

  g_clear_pointer (&self->gain, ctl_statistics_free);
  if (self->latest != NULL)
    {
      self->gain = ctl_statistics_new_gain (now, self->latest);
      ctl_statistics_free (self->latest);
    }
  self->latest = now;
  self->silence = ctl_apps_explain_silence (apps);
  self->dropped = root->dropped;
  return TRUE;
}

static const CtlStatistics *
shown (const Top *self)
{
  return self->all || self->gain == NULL ? self->latest : self->gain;
}

static char *
format_heading (const Top *self, GPtrArray *rows)
{
  const CtlStatistics *statistics = shown (self);
  g_autofree char *now = pq_format_time ((gint64) statistics->now_ns, "%T");
  g_autofree char *since = pq_format_time ((gint64) statistics->since_ns, "%F %T");
  g_autofree char *length =
      pq_format_quantity ((double) statistics->now_ns - (double) statistics->since_ns, "ns");
  GString *heading = g_string_new (now);
  guint64 count = 0;

  for (guint i = 0; i < rows->len; i++)
    count += ((CtlRow *) rows->pdata[i])->count;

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
print_line (const Top *self, CtlStyle style, const char *text)
{
  if (self->on_screen)
    ctl_screen_print_line (style, text);
  else
    ctl_print_paragraph (style, 0, "%s", text);
}

static void
print_report (const Top *self, GPtrArray *rows, guint limit)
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

static void
show (Top *self)
{
  g_autoptr (GPtrArray) rows = ctl_ranking_select (self->ranking, shown (self));
  guint limit = self->ranking->limit_text != NULL ? self->ranking->limit : DEFAULT_LIMIT;
  guint height;

  if (self->on_screen && ctl_output_get_size (NULL, &height))
    {
      limit = MIN (self->ranking->limit, MAX (height, FRAME_LINES + 1) - FRAME_LINES);
      ctl_screen_begin_frame ();
    }

  if (!self->options->json)
    print_report (self, rows, limit);
  for (guint i = 0; self->options->json && i < MIN (rows->len, limit); i++)
    ctl_row_print_json (rows->pdata[i], shown (self));
  if (!self->options->json && !self->on_screen && self->reports_left > 1)
    ctl_print ("\n");

  if (!self->done && !ctl_output_flush (&self->error))
    self->done = TRUE;
}

static void
move_sort (Top *self, int step)
{
  g_autoptr (GPtrArray) rows = ctl_ranking_select (self->ranking, shown (self));
  g_autoptr (GArray) fields = ctl_ranking_list_columns (self->ranking, rows);
  int n = (int) fields->len;
  int at = 0;

  while (at < n &&
         !g_str_equal (g_array_index (fields, CtlField, at).name, self->ranking->sort.name))
    at++;
  if (n > 0)
    self->ranking->sort = g_array_index (fields, CtlField, (at + step + n) % n);
}

static void
on_key (char key, gpointer user_data)
{
  Top *self = user_data;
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
          ranking->aggregate == CTL_AGGREGATE_SUM ? CTL_AGGREGATE_MEAN : CTL_AGGREGATE_SUM;
      break;
    case 's':
      ranking->use_self = !ranking->use_self;
      break;
    default:
      break;
    }
  show (self);
}

static void
note_absence (Top *self, const GError *cause)
{
  gboolean known = self->absence != NULL;

  ctl_service_disconnect (&self->bus);
  g_free (self->absence);
  self->absence = g_strdup_printf ("Waiting: %s", cause->message);
  if (self->on_screen)
    show (self);
  else if (!known)
    ctl_warn ("%s", self->absence);
}

static void
refresh (Top *self)
{
  g_autoptr (GError) cause = NULL;

  if (read_service (self, &cause))
    {
      g_clear_pointer (&self->absence, g_free);
      show (self);
      self->done |= --self->reports_left == 0;
    }
  else if (ctl_service_is_away (cause))
    note_absence (self, cause);
  else
    {
      self->error = g_steal_pointer (&cause);
      self->done = TRUE;
    }
}

static void
on_timeout (gpointer timer)
{
  *(guint *) timer = 0;
}

/* Answers keys meanwhile. It runs from the end of a report, so that perfqd gets a rest
 * however long thousands of names take to read. */
static gboolean
wait_interval (Top *self, guint interval_ms)
{
  guint timer = 0;

  timer = g_timeout_add_once (interval_ms, on_timeout, &timer);
  while (!self->done && timer != 0)
    g_main_context_iteration (NULL, TRUE);
  g_clear_handle_id (&timer, g_source_remove);
  return !self->done;
}

static gboolean
run (Top *self, guint interval_ms, GError **error)
{
  g_autoptr (CtlScreen) screen = NULL;

  if (!read_service (self, error) ||
      (self->on_screen && (screen = ctl_screen_new (on_key, self, error)) == NULL))
    return FALSE;
  if (self->latest->own_only && !self->on_screen)
    ctl_warn (CTL_OWN_ONLY_NOTE);
  ctl_service_stop_activating ();

  show (self);
  self->done |= --self->reports_left == 0;

  while (wait_interval (self, interval_ms))
    refresh (self);

  if (self->error == NULL)
    return TRUE;
  g_propagate_error (error, self->error);
  return FALSE;
}

static gboolean
parse_interval (const char *text, guint *interval_ms, GError **error)
{
  /* top and watch have taught people that a bare number is seconds. */
  g_autofree char *seconds = g_strconcat (text, "s", NULL);
  gboolean bare = text[strspn (text, "0123456789. ")] == '\0';
  guint64 ns;

  if (!ctl_parse_duration (bare ? seconds : text, &ns, error))
    return FALSE;
  if (ns / 1000000 < MIN_INTERVAL_MS || ns / 1000000 > MAX_INTERVAL_MS)
    return ctl_usage_error (error, "--interval must be from 100ms to 24h.");

  *interval_ms = (guint) (ns / 1000000);
  return TRUE;
}

/* Such a field would leave every interval empty, or in no order. */
static gboolean
needs_spread (const Top *self)
{
  GArray *conditions = self->options->filter.conditions;
  GArray *columns = self->ranking->columns;

  for (guint i = 0; i < conditions->len; i++)
    if (g_array_index (conditions, CtlCondition, i).field.kind >= CTL_FIELD_P50)
      return TRUE;
  for (guint i = 0; columns != NULL && i < columns->len; i++)
    if (g_array_index (columns, CtlField, i).kind >= CTL_FIELD_P50)
      return TRUE;
  return self->ranking->sort.kind >= CTL_FIELD_P50;
}

gboolean
ctl_command_top (CtlOptions *options, GError **error)
{
  g_auto (CtlRanking) ranking = { .standard_columns = "count,sum,mean",
                                  .aggregate = CTL_AGGREGATE_SUM,
                                  .use_self = TRUE };
  g_auto (Top) self = { options, &ranking, .reports_left = G_MAXUINT64 };
  g_autofree char *interval = NULL;
  g_autofree char *reports = NULL;
  const GOptionEntry entries[] = {
    { "interval", 'i', 0, G_OPTION_ARG_FILENAME, &interval, "Time between reports; by default 2s",
      "DURATION" },
    { "reports", 0, 0, G_OPTION_ARG_FILENAME, &reports,
      "Print N reports and stop, even on a terminal", "N" },
    { "all", 0, 0, G_OPTION_ARG_NONE, &self.all,
      "Report everything so far, not the last interval" },
    G_OPTION_ENTRY_NULL,
  };
  guint interval_ms = DEFAULT_INTERVAL_MS;

  g_option_context_set_description (
      options->context,
      "The first report covers everything so far, and each later one the last interval.\n"
      "Into a pipe there is one report, unless --interval or --reports is given.\n"
      "A FIELD is count; sum or mean of the wall time; an event; or a metric.\n");
  if (!ctl_ranking_parse (&ranking, options, entries, error) ||
      (interval != NULL && !parse_interval (interval, &interval_ms, error)) ||
      (reports != NULL && !ctl_parse_count (reports, 1, G_MAXUINT32, &self.reports_left, error)))
    return FALSE;

  self.all |= needs_spread (&self);
  self.on_screen = !options->json && reports == NULL && ctl_output_get_size (NULL, NULL);
  if (!self.on_screen && interval == NULL && reports == NULL)
    self.reports_left = 1;
  return run (&self, interval_ms, error);
}
