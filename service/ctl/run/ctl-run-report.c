/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-run-report.h"

#include "pq-format.h"
#include "pq-row-json.h"

/* The queries' clock runs on while a hypervisor or an interrupt has the processor, and the
 * processes' may not. Past this, the two cannot be telling of the same work. */
#define MAX_EXCESS 1.1

/* The CPU time of the queries. */
typedef struct
{
  double ns;
  const char *unknown; /* (nullable) why it gives no share */
  gboolean is_sampled;
  gboolean is_estimate;
  gboolean is_short; /* some queries' time may not be in it */
} Share;

/* Self values, since a parent's total has its children's time too. */
static void
add_row_to_share (Share *share, const PqRow *row)
{
  const PqRowEvent *clock = pq_row_find_event (row, CTL_RUN_CLOCK);

  share->is_sampled |= row->estimated_count > row->count;
  share->is_short |= clock == NULL || clock->self.count < row->count || clock->n_partial > 0;
  if (clock == NULL || clock->self.count == 0)
    return;

  share->unknown = NULL;
  share->is_estimate |= clock->n_scaled > 0;
  share->ns += (double) clock->self.sum * (double) row->estimated_count / (double) row->count;
}

static Share
measure_share (const CtlRunReport *self)
{
  const CtlJob *job = self->job;
  Share share = {
    .unknown = "the queries have no " CTL_RUN_CLOCK,
    .is_sampled = self->settings->sample_every > 1,
    .is_estimate = job->n_survivors > 0,
    .is_short = self->losses.n_dropped > 0 || job->fatal_signal != 0,
  };

  for (guint i = 0; i < self->statistics->rows->len; i++)
    add_row_to_share (&share, self->statistics->rows->pdata[i]);

  share.is_estimate |= share.is_sampled || share.ns > (double) job->cpu_ns;
  if (share.ns > MAX_EXCESS * (double) job->cpu_ns && share.is_sampled)
    share.unknown = "the samples are too few, and stand for more than that";
  else if (share.ns > MAX_EXCESS * (double) job->cpu_ns)
    share.unknown = "the queries took more, as when a process does not wait for its children";
  return share;
}

static double
get_share_outside (const Share *share, guint64 cpu_ns)
{
  return MAX (0, 1 - share->ns / (double) MAX (cpu_ns, 1));
}

static void
print_share (const Share *share, guint64 cpu_ns)
{
  g_autofree char *whole = pq_format_quantity ((double) cpu_ns, "ns");
  g_autofree char *percent = pq_format_quantity (100 * get_share_outside (share, cpu_ns), "%");
  const char *remark = "";

  if (share->is_estimate)
    remark = share->is_sampled ? " That is an estimate, from sampling." : " That is an estimate.";

  if (share->unknown != NULL)
    ctl_print_paragraph (CTL_STYLE_BOLD, 0, "CPU time: %s. The share in no query is unknown: %s.",
                         whole, share->unknown);
  else
    ctl_print_paragraph (CTL_STYLE_BOLD, 0, "CPU time: %s, of which %s%s was in no query.%s", whole,
                         share->is_short ? "at most " : "", percent, remark);
}

static void
add_run_to_json (GString *json, const CtlRunReport *self, const Share *share)
{
  pq_json_begin_object (json, "run");
  pq_json_add_count (json, "cpu_ns", self->job->cpu_ns);
  if (share->unknown == NULL)
    {
      pq_json_add_count (json, "query_cpu_ns", (guint64) share->ns);
      pq_json_add_double (json, "no_query_share", get_share_outside (share, self->job->cpu_ns));
      pq_json_add_boolean (json, "estimate", share->is_estimate);
      pq_json_add_boolean (json, "upper_bound", share->is_short);
    }
  pq_json_add_count (json, "results_dropped", self->losses.n_dropped);
  pq_json_end_object (json);
}

static void add_note (GPtrArray *notes, const char *format, ...) G_GNUC_PRINTF (2, 3);

static void
add_note (GPtrArray *notes, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_ptr_array_add (notes, g_strdup_vprintf (format, arguments));
  va_end (arguments);
}

static void
explain_silence (const CtlRunReport *self, GPtrArray *notes)
{
  if (self->settings->sample_every > 1)
    add_note (notes, "Only one query in %u is counted, and there may have been fewer.",
              self->settings->sample_every);
  add_note (notes,
            "No query was seen. The command may have run none, have SQLite linked statically, be "
            "setuid, or have cleared its environment.");
}

static void
list_losses (const CtlRunLosses *losses, GPtrArray *notes)
{
  if (losses->n_dropped > 0)
    add_note (notes,
              "Results dropped: %" G_GUINT64_FORMAT ". They came faster than perfqd could take "
              "them, and are not counted here. --sample-every makes fewer.",
              losses->n_dropped);
  if (losses->n_unlogged > 0 && losses->log_error == NULL)
    add_note (notes,
              "Rows dropped from the log: %" G_GUINT64_FORMAT ". Its totals and this report have "
              "them. --sample-every makes fewer.",
              losses->n_unlogged);
  if (losses->log_error != NULL)
    add_note (notes, "Rows dropped from the log: %" G_GUINT64_FORMAT ". %s", losses->n_unlogged,
              losses->log_error);
  if (losses->n_direct > 0)
    add_note (notes,
              "Processes that could not share the run's memory: %u. If one ended by a signal, "
              "_exit or exec, its last results may be missing.",
              losses->n_direct);
}

/* What the figures cannot show. */
static GPtrArray *
list_notes (const CtlRunReport *self)
{
  GPtrArray *notes = g_ptr_array_new_with_free_func (g_free);

  if (self->statistics->rows->len == 0)
    explain_silence (self, notes);
  if (!self->has_preload)
    add_note (notes, "SQLite was not counted, since libperfq-preload.so is not installed.");
  list_losses (&self->losses, notes);
  if (self->job->n_survivors > 0)
    add_note (notes, "Processes left running: %u. They were counted until the command ended.",
              self->job->n_survivors);
  return notes;
}

/* An event with neither a number nor a status is not shown. */
static void
hide_clock (PqRow *row)
{
  PqRowEvent *clock = pq_row_find_event (row, CTL_RUN_CLOCK);

  if (clock != NULL)
    *clock = (PqRowEvent){ clock->name, clock->unit, clock->scale };
  for (guint i = 0; i < row->n_metrics; i++)
    if (g_str_equal (row->metrics[i].name, "cpu-utilization"))
      row->metrics[i] = row->metrics[--row->n_metrics];
}

static void
print_text (const CtlRunReport *self,
            const CtlStatsView *view,
            GPtrArray *rows,
            guint n_matching,
            const Share *share)
{
  g_autofree char *whole = pq_format_quantity ((double) self->job->cpu_ns, "ns");

  if (rows->len > 0)
    ctl_stats_view_print (view, rows);
  if (rows->len < n_matching)
    ctl_print_paragraph (CTL_STYLE_DIM, 0, "%u of %u names.", rows->len, n_matching);

  if (self->statistics->rows->len > 0)
    print_share (share, self->job->cpu_ns);
  else
    ctl_print_paragraph (CTL_STYLE_BOLD, 0, "CPU time: %s.", whole);

  if (self->job->fatal_signal != 0)
    ctl_print_paragraph (CTL_STYLE_DIM, 0,
                         "Signal %d ended the command. A query under way then has no result.",
                         self->job->fatal_signal);
  if (self->is_nested)
    ctl_print_paragraph (CTL_STYLE_DIM, 0, "The run around this one does not see its queries.");
}

void
ctl_run_report_print (CtlRunReport *self,
                      const CtlStatsView *view,
                      gboolean json,
                      gboolean is_aside)
{
  GPtrArray *all = self->statistics->rows;
  g_autoptr (GPtrArray) notes = list_notes (self);
  g_autoptr (GString) line = g_string_new (NULL);
  g_autoptr (GPtrArray) rows = NULL;
  Share share = measure_share (self);
  guint n_matching;

  for (guint i = 0; self->hides_clock && i < all->len; i++)
    hide_clock (all->pdata[i]);
  rows = ctl_stats_view_select (view, self->statistics, &n_matching);
  if (rows->len == 0 && all->len > 0)
    add_note (notes, "No query matches.");

  for (guint i = 0; json && i < rows->len; i++)
    {
      add_run_to_json (pq_json_assign_row (line, rows->pdata[i], self->statistics), self, &share);
      ctl_print_json (line);
    }
  if (!json)
    print_text (self, view, rows, n_matching, &share);

  for (guint i = 0; i < notes->len; i++)
    {
      if (!json)
        ctl_print_paragraph (CTL_STYLE_WARNING, 0, "%s", (const char *) notes->pdata[i]);
      if (json || is_aside)
        ctl_warn ("%s", (const char *) notes->pdata[i]);
    }
}

void
ctl_run_report_clear (CtlRunReport *self)
{
  g_clear_pointer (&self->statistics, pq_statistics_free);
  g_clear_pointer (&self->losses.log_error, g_free);
}
