/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-commands.h"
#include "ctl-compare-view.h"
#include "ctl-time.h"
#include "pq-amount.h"

/* A gate's verdict matters more than the rest of a long table. */
#define GATE_LIMIT 10

#define GATE_EXACT_NS (20 * PQ_MINUTE_NS)

#define BASELINE "the baseline"
#define LATER_PERIOD "the later period"

typedef struct
{
  /* (owned) (nullable) as typed */
  char *baseline;
  char *baseline_log;
  GStrv fail_if;
  char *noise;
  char *format;

  CtlListing listing;
  CtlCompareView view;
  double machine_noise;
  PqLogFile *file; /* (owned) of the later side */
  PqSide *before;  /* (owned) */
  PqSide *after;   /* (owned) */
} Compare;

static void
compare_clear (Compare *self)
{
  ctl_compare_view_clear (&self->view);
  ctl_listing_clear (&self->listing);
  g_clear_pointer (&self->before, pq_side_free);
  g_clear_pointer (&self->after, pq_side_free);
  g_clear_pointer (&self->file, pq_log_file_free);
  g_free (self->baseline);
  g_free (self->baseline_log);
  g_strfreev (self->fail_if);
  g_free (self->noise);
  g_free (self->format);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Compare, compare_clear)

static gboolean
is_short (PqPeriod period)
{
  return period.until_ns - period.since_ns < PQ_MINUTE_NS;
}

static gboolean
periods_overlap (PqPeriod a, PqPeriod b)
{
  return a.since_ns < b.until_ns && b.since_ns < a.until_ns;
}

/* Its end stays -1 unless that is given. */
static gboolean
parse_baseline (const Compare *self, PqPeriod *period, GError **error)
{
  GDateTime *now = self->listing.options->now;
  g_auto (GStrv) ends = g_strsplit (self->baseline, "..", 2);

  if (g_file_test (self->baseline, G_FILE_TEST_IS_REGULAR) &&
      !ctl_parse_time (ends[0], now, &period->since_ns, NULL))
    return ctl_usage_error (error, "--baseline takes a time. For a file, use --baseline-log.");
  if (!ctl_parse_time (ends[0] != NULL ? ends[0] : "", now, &period->since_ns, error) ||
      (ends[1] != NULL && !ctl_parse_time (ends[1], now, &period->until_ns, error)))
    return FALSE;
  return period->until_ns < 0 || period->until_ns > period->since_ns ||
         ctl_usage_error (error, "The baseline must end after it starts.");
}

/* The baseline is as long as the later period has turned out to be, unless it has its own end. */
static gboolean
read_baseline (Compare *self, PqPeriod period, GError **error)
{
  const PqPeriod later = self->after->period;
  gint64 length_ns = later.until_ns - later.since_ns;
  gboolean is_exact = period.until_ns < 0 ? self->after->kind == PQ_SIDE_EXACT : is_short (period);

  if (self->baseline == NULL)
    period = (PqPeriod){ MAX (later.since_ns - length_ns, 0), later.since_ns };
  if (!is_exact)
    period.since_ns = pq_floor_minute (period.since_ns);
  if (period.until_ns < 0)
    period.until_ns = period.since_ns + MIN (length_ns, G_MAXINT64 - period.since_ns);

  /* Down, so that "A..B" and "--since B" share no minute. */
  if (!is_exact)
    period.until_ns = pq_floor_minute (period.until_ns);

  self->before = pq_side_read (self->file, &self->listing.options->filter, period,
                               is_exact ? PQ_SIDE_EXACT : PQ_SIDE_WIDENED, BASELINE, error);
  return self->before != NULL;
}

static void
report_young_log (const Compare *self)
{
  g_autoptr (PqTotals) totals = pq_totals_new (self->file, &self->listing.options->filter, NULL);
  g_autofree char *start = NULL;
  PqPeriod first;

  if (totals == NULL || !pq_totals_find_period (totals, 0, G_MAXINT64, FALSE, &first, NULL) ||
      first.since_ns < self->before->period.until_ns)
    return;

  start = pq_format_time (first.since_ns, "%F %R");
  ctl_warn ("The log begins at %s, after the baseline, so every name is new to it.", start);
}

static gboolean
read_periods (Compare *self, GError **error)
{
  CtlOptions *options = self->listing.options;
  gint64 now_ns = (g_date_time_to_unix (options->now) * G_USEC_PER_SEC +
                   g_date_time_get_microsecond (options->now)) *
                  1000;
  PqPeriod asked = { options->filter.since_ns,
                     options->filter.until_ns != G_MAXINT64 ? options->filter.until_ns : now_ns };
  PqPeriod widened = { pq_floor_minute (asked.since_ns), pq_ceil_minute (asked.until_ns) };
  PqPeriod baseline = { -1, -1 };
  gboolean is_exact;

  if (asked.since_ns == 0)
    asked.since_ns = widened.since_ns = MAX (widened.until_ns - PQ_HOUR_NS, 0);
  if (asked.until_ns <= asked.since_ns)
    return ctl_usage_error (error, "The period to compare is empty. Give an earlier --since.");
  if (self->baseline != NULL && !parse_baseline (self, &baseline, error))
    return FALSE;

  /* To a gate, the part of a minute that is still to come would look like a fall in the counts. */
  is_exact = is_short (asked) ||
             (self->fail_if != NULL && widened.until_ns > now_ns &&
              asked.until_ns - asked.since_ns < GATE_EXACT_NS) ||
             (baseline.until_ns >= 0 && is_short (baseline) && periods_overlap (baseline, widened));
  if ((self->file = ctl_log_file_find (options, self->listing.log, error)) == NULL ||
      (self->after = pq_side_read (self->file, &options->filter, is_exact ? asked : widened,
                                   is_exact ? PQ_SIDE_EXACT : PQ_SIDE_WIDENED, LATER_PERIOD,
                                   error)) == NULL ||
      !read_baseline (self, baseline, error))
    return FALSE;

  report_young_log (self);
  if (!periods_overlap (self->before->period, self->after->period))
    return TRUE;
  if (self->fail_if != NULL)
    return ctl_usage_error (error, "The two periods overlap, once they are widened to what the log "
                                   "stores, and that would hide a change. Move them apart.");
  ctl_warn ("The two periods overlap, so some results are in both.");
  return TRUE;
}

static gboolean
read_logs (Compare *self, GError **error)
{
  CtlOptions *options = self->listing.options;
  g_autoptr (PqLogFile) earlier = NULL;

  if (self->baseline != NULL || options->filter.since_ns != 0 ||
      options->filter.until_ns != G_MAXINT64)
    return ctl_usage_error (error, "--baseline-log compares whole logs, so it takes no --baseline, "
                                   "--since or --until.");

  if ((earlier = ctl_log_file_find (options, self->baseline_log, error)) == NULL ||
      (self->file = ctl_log_file_find (options, self->listing.log, error)) == NULL ||
      (self->after = pq_side_read (self->file, &options->filter, (PqPeriod){ 0 }, PQ_SIDE_WHOLE,
                                   "the log", error)) == NULL ||
      (self->before = pq_side_read (earlier, &options->filter, (PqPeriod){ 0 }, PQ_SIDE_WHOLE,
                                    BASELINE, error)) == NULL)
    return FALSE;

  if (g_str_equal (earlier->log_id, self->file->log_id))
    ctl_warn ("The two files are the same log, or copies of it.");
  self->view.titles[0] = self->baseline_log;
  self->view.titles[1] = self->listing.log != NULL ? self->listing.log : self->file->path;
  return TRUE;
}

static void
report_side (const PqSide *side, const char *title)
{
  g_autofree char *start = pq_format_time (side->period.since_ns, "%F %R");

  if (side->is_cut)
    ctl_warn (PQ_TOTALS_REMOVED ", so a part of %s is gone, and it starts then.", start, title);
  if (side->is_merged)
    ctl_warn ("The log has only hours or days for %s, so that is longer than was asked.", title);
}

static gboolean
refuse_strangers (const Compare *self, GError **error)
{
  GPtrArray *before = self->before->sums->rows;
  GPtrArray *after = self->after->sums->rows;
  g_autofree char *hint = NULL;

  if (before->len == 0 || after->len == 0)
    hint = g_strdup_printf (" There is no query in %s that matches.",
                            before->len == 0 ? BASELINE : "the later one");
  else if (!g_str_equal (((PqRow *) before->pdata[0])->app, ((PqRow *) after->pdata[0])->app))
    hint = g_strdup_printf (
        " One has the application “%s” and the other “%s”; “perfqctl run --app” names it.",
        ((PqRow *) before->pdata[0])->app, ((PqRow *) after->pdata[0])->app);

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, "The two %s have no name in common%s.%s",
               self->baseline_log != NULL ? "logs" : "periods",
               self->listing.options->filter.conditions->len > 0 ? " that passes the thresholds"
                                                                 : "",
               hint != NULL ? hint : "");
  return FALSE;
}

static gboolean
parse_format_and_noise (Compare *self, GError **error)
{
  const char *format = self->format != NULL ? g_strstrip (self->format) : "table";
  long double noise = PQ_DEFAULT_MACHINE_NOISE;

  if (self->noise != NULL && !pq_parse_quantity (self->noise, "%", &noise, error))
    return FALSE;
  if (self->noise != NULL && noise != 0 && strchr (self->noise, '%') == NULL)
    return ctl_usage_error (error, "--noise needs a percentage, such as 10%%.");
  self->machine_noise = (double) noise;

  if (self->format != NULL && self->listing.options->json)
    return ctl_usage_error (error, "Give --format or --json, not both.");
  self->view.markdown =
      g_ascii_strcasecmp (format, "markdown") == 0 || g_ascii_strcasecmp (format, "md") == 0;
  self->listing.options->json |= g_ascii_strcasecmp (format, "json") == 0;
  if (self->view.markdown || self->listing.options->json ||
      g_ascii_strcasecmp (format, "table") == 0)
    return TRUE;
  return ctl_usage_error (error, "Unknown format “%s”. Choose table, markdown or json.", format);
}

/* A gate's table is about the fields of its conditions. */
static void
choose_defaults (Compare *self)
{
  CtlRanking *ranking = &self->listing.ranking;
  GArray *conditions = self->view.gate.conditions;

  ranking->standard_columns = self->listing.options->json ? "count,sum,mean,max" : "mean";
  if (ranking->sort_text == NULL)
    ranking->sort_text = g_strdup (
        conditions->len > 0 ? g_array_index (conditions, CtlGateCondition, 0).limit.field.name
                            : "mean");
  if (conditions->len == 0 || self->listing.options->json)
    return;

  if (ranking->limit_text == NULL)
    self->listing.limit = GATE_LIMIT;
  if (ranking->columns_text == NULL)
    ranking->columns = g_array_new (FALSE, FALSE, sizeof (PqField));
  for (guint i = 0; ranking->columns != NULL && i < conditions->len; i++)
    pq_fields_add (ranking->columns, &g_array_index (conditions, CtlGateCondition, i).limit.field);
}

static gboolean
parse_options (Compare *self, CtlOptions *options, GError **error)
{
  const GOptionEntry entries[] = {
    { "baseline", 'b', 0, G_OPTION_ARG_FILENAME, &self->baseline,
      "Compare with the period that starts then, not the one just before", "TIME[..TIME]" },
    { "baseline-log", 0, 0, G_OPTION_ARG_FILENAME, &self->baseline_log,
      "Compare the whole log with this one", "FILE" },
    { "fail-if", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->fail_if,
      "Exit with 3 on such a change, as in 'app-vm-steps>+10%'; may be repeated", "CONDITION" },
    { "noise", 0, 0, G_OPTION_ARG_FILENAME, &self->noise,
      "How much slower the machine may have been on one side; by default 100%", "PERCENT" },
    { "format", 0, 0, G_OPTION_ARG_FILENAME, &self->format,
      "How to print it; by default as a table", "table|markdown|json" },
    G_OPTION_ENTRY_NULL,
  };

  g_option_context_set_description (
      options->context,
      "--since and --until choose the later period; by default it is the last hour. Names are in\n"
      "order of the rise in a FIELD: count; sum, mean (the default), p50, p95, p99 or max of the\n"
      "wall time; an event; or a metric.\n");
  if (!ctl_listing_parse (&self->listing, options, entries, error) ||
      !ctl_gate_parse (&self->view.gate, self->fail_if, error) ||
      !parse_format_and_noise (self, error))
    return FALSE;

  choose_defaults (self);
  self->listing.has_percentiles = TRUE;
  return ctl_listing_resolve (&self->listing, TRUE, error);
}

gboolean
ctl_command_compare (CtlOptions *options, GError **error)
{
  g_auto (Compare) self = { .listing.limit = CTL_LISTING_ALL, .view.listing = &self.listing };
  CtlCompareView *view = &self.view;
  guint n_failures;

  if (!parse_options (&self, options, error) ||
      !(self.baseline_log != NULL ? read_logs : read_periods) (&self, error))
    return FALSE;

  report_side (self.before, BASELINE);
  report_side (self.after, self.baseline_log != NULL ? "the log" : LATER_PERIOD);
  pq_comparison_init (&view->comparison, self.before, self.after);
  view->comparison.use_self = self.listing.ranking.use_self;
  view->comparison.machine_noise = self.machine_noise;
  ctl_compare_view_select (view);

  if (view->common->len == 0 && (self.baseline_log != NULL || self.fail_if != NULL))
    return refuse_strangers (&self, error);
  if (self.fail_if != NULL && !ctl_gate_judge (&view->gate, &view->comparison, view->common, error))
    return FALSE;

  ctl_compare_view_print (view);
  ctl_listing_report (&self.listing, view->common->len + view->added->len + view->vanished->len,
                      FALSE);
  if ((n_failures = view->gate.failures->len) == 0)
    return TRUE;

  options->exit_status = CTL_EXIT_GATE;
  ctl_warn ("The gate has failed on %u change%s.", n_failures, ctl_plural (n_failures));
  return TRUE;
}
