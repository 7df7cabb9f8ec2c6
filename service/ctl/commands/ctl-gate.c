/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-gate.h"

#include "ctl-options.h"
#include "ctl-output.h"
#include "pq-amount.h"
#include "pq-text.h"

/* Far more than any condition needs, and it keeps the regular expression quick. */
#define MAX_LENGTH 400

/* Means are rounded, and a change of exactly the limit must not come out a little above it. */
#define ROUNDING 1e-12L

#define EXAMPLES "'app-vm-steps>+10%%' or 'p95>+5ms'"

/* The flags that make an event count something else. */
#define MEANING_FLAGS (PERF_EVENT_FLAGS_USER_ONLY | PERF_EVENT_FLAGS_STAND_IN)

/* Signs and spaces as a word processor has them become plain ones. */
static char *
tidy_condition (const char *text)
{
  static const char *const spellings[][2] = {
    { "≥", ">=" }, { "≤", "<=" }, { "≠", "!=" }, { "<>", "!=" }, { "−", "-" }, { "–", "-" },
  };
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  g_autofree char *normal = g_utf8_normalize (valid, -1, G_NORMALIZE_NFKC);
  GString *tidied = g_string_new (g_strstrip (normal));

  for (guint i = 0; i < G_N_ELEMENTS (spellings); i++)
    g_string_replace (tidied, spellings[i][0], spellings[i][1], 0);
  return g_string_free (tidied, FALSE);
}

/* "p95>100ms" might be meant as a level, and "count>-10%" would hold for no change at all. */
static gboolean
check_direction (const CtlGateCondition *self, char sign, const char *amount, GError **error)
{
  char relation = *self->limit.relation;

  if (self->limit.limit == 0 && strpbrk (self->limit.relation, "<>!") != NULL &&
      (relation == '!' || self->limit.relation[1] == '\0'))
    return TRUE;
  if (self->limit.limit != 0 &&
      ((relation == '>' && (sign == '+' || (sign == 0 && self->is_relative))) ||
       (relation == '<' && sign == '-')))
    return TRUE;

  if (self->limit.limit == 0)
    return ctl_usage_error (error, "“%s” holds when nothing has changed. Any change is '%s!=0'.",
                            self->text, self->limit.field.name);
  return ctl_usage_error (error,
                          "“%s” is not a rise or a fall. --fail-if limits the change, as in "
                          "'%s>+%s' or '%s<-%s'.",
                          self->text, self->limit.field.name, amount, self->limit.field.name,
                          amount);
}

static gboolean
parse_condition (CtlGateCondition *self, const char *text, GError **error)
{
  enum
  {
    FIELD = 1,
    RELATION,
    SIGN,
    AMOUNT,
    NUMBER,
    PERCENT
  };
  g_autofree char *tidied = tidy_condition (text);
  g_auto (GStrv) parts = NULL;

  if (strlen (tidied) <= MAX_LENGTH)
    parts = pq_text_match ("(?i)^([^<>]*?[^<>=!\\s])\\s*(>=?|<=?|!=|==?)\\s*([-+]?)\\s*"
                           "(([^<>=!]+?)\\s*(%|percent)?)$",
                           tidied);
  if (parts == NULL)
    return ctl_usage_error (error,
                            "“%.80s” is not one condition, such as " EXAMPLES ". Give each its own "
                            "--fail-if, in quotes for the shell.",
                            tidied);

  self->is_relative = *parts[PERCENT] != '\0';
  self->limit.relation = g_intern_string (parts[RELATION]);
  if (!pq_field_parse (&self->limit.field, parts[FIELD], TRUE, error))
    return FALSE;
  if (self->limit.field.kind == PQ_FIELD_WALL)
    pq_field_parse (&self->limit.field, "mean", TRUE, NULL);

  self->text = g_strconcat (self->limit.field.name, parts[RELATION], parts[SIGN], parts[NUMBER],
                            self->is_relative ? "%" : "", NULL);
  if (!pq_parse_quantity (parts[NUMBER], self->is_relative ? "" : self->limit.field.unit,
                          &self->limit.limit, error))
    {
      g_prefix_error (error, "In “%s”: ", self->text);
      return FALSE;
    }
  if (*parts[SIGN] == '-')
    self->limit.limit *= -1;
  if (self->is_relative && self->limit.limit <= -100 && *parts[RELATION] == '<' &&
      (self->limit.limit < -100 || parts[RELATION][1] == '\0'))
    return ctl_usage_error (error, "“%s” can never hold: nothing falls by more than 100%%.",
                            self->text);
  return check_direction (self, *parts[SIGN], parts[AMOUNT], error);
}

static void
condition_clear (gpointer condition)
{
  g_free (((CtlGateCondition *) condition)->text);
}

gboolean
ctl_gate_parse (CtlGate *self, GStrv texts, GError **error)
{
  self->conditions = g_array_new (FALSE, TRUE, sizeof (CtlGateCondition));
  self->failures = g_array_new (FALSE, FALSE, sizeof (CtlFinding));
  self->excused = g_array_new (FALSE, FALSE, sizeof (CtlFinding));
  self->notes = g_ptr_array_new_with_free_func (g_free);
  g_array_set_clear_func (self->conditions, condition_clear);
  g_array_set_size (self->conditions, texts != NULL ? g_strv_length (texts) : 0);

  for (guint i = 0; texts != NULL && texts[i] != NULL; i++)
    if (!parse_condition (&g_array_index (self->conditions, CtlGateCondition, i), texts[i], error))
      return FALSE;
  return TRUE;
}

void
ctl_gate_clear (CtlGate *self)
{
  g_clear_pointer (&self->conditions, g_array_unref);
  g_clear_pointer (&self->failures, g_array_unref);
  g_clear_pointer (&self->excused, g_array_unref);
  g_clear_pointer (&self->notes, g_ptr_array_unref);
}

static long double
measure_change (const CtlGateCondition *condition, const PqChange *change)
{
  return condition->is_relative ? change->percent : change->after.number - change->before.number;
}

static gboolean
passes_limit (const CtlGateCondition *condition, const PqChange *change)
{
  long double size = measure_change (condition, change);
  long double limit = condition->limit.limit;

  return pq_condition_holds (&condition->limit,
                             fabsl (size - limit) <= ROUNDING * fabsl (limit) ? limit : size);
}

static gboolean G_GNUC_PRINTF (3, 4)
    refuse_condition (const CtlGateCondition *condition, GError **error, const char *format, ...)
{
  g_autofree char *cause = NULL;
  va_list arguments;

  va_start (arguments, format);
  cause = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "Cannot judge “%s”: %s", condition->text,
               cause);
  return FALSE;
}

/* Refuses what would make a number say something else than it seems to. */
static gboolean
check_change (const CtlFinding *finding, const PqComparison *comparison, GError **error)
{
  const CtlGateCondition *condition = finding->condition;
  const PqField *field = &condition->limit.field;
  const PqRow *before = pq_side_find (comparison->before, finding->row).row;
  const PqRow *after = pq_side_find (comparison->after, finding->row).row;
  gboolean needs_counts = field->kind == PQ_FIELD_COUNT || field->kind == PQ_FIELD_SUM;

  if (needs_counts && !pq_comparison_has_counts (comparison))
    return refuse_condition (
        condition, error,
        "the log has removed or merged a part of one side, so the two differ in length.");
  if (needs_counts &&
      (before->estimated_count > before->count || after->estimated_count > after->count))
    return refuse_condition (condition, error,
                             "the queries were sampled. Count them all, with --sample-every 1.");
  if (finding->change.certainty == PQ_CHANGE_NO_ROWS)
    return refuse_condition (condition, error,
                             "it needs every row of “%s”, and some are gone. " PQ_ROWS_ADVICE,
                             after->name);
  if (finding->change.certainty != PQ_CHANGE_UNKNOWN &&
      ((finding->change.before.flags ^ finding->change.after.flags) & MEANING_FLAGS))
    return refuse_condition (condition, error,
                             "only one side counted %s in user mode alone, or by a stand-in. Give "
                             "both the same permissions.",
                             field->name);
  return TRUE;
}

/* A count that lacks a part of the work is too low, so it can only show that it has risen. */
static gboolean
is_judged (const CtlFinding *finding)
{
  const PqChange *change = &finding->change;

  if (change->certainty == PQ_CHANGE_UNKNOWN || change->before.status == PERF_EVENT_STATUS_PARTIAL)
    return FALSE;
  return change->after.status != PERF_EVENT_STATUS_PARTIAL ||
         (change->low > 0 && passes_limit (finding->condition, change));
}

static int
compare_findings (gconstpointer first, gconstpointer second)
{
  const CtlFinding *a = first;
  const CtlFinding *b = second;
  long double left = fabsl (measure_change (a->condition, &a->change));
  long double right = fabsl (measure_change (b->condition, &b->change));

  if (a->condition != b->condition)
    return a->condition < b->condition ? -1 : 1;
  return (left < right) - (left > right);
}

/* How the names fared with one condition. */
typedef struct
{
  guint n_before; /* that have a number there */
  guint n_after;
  guint n_judged;
  guint n_unjudged; /* though one side has a number */
  guint n_few;
} Tally;

static gboolean
report_tally (CtlGate *self, const CtlGateCondition *condition, Tally tally, GError **error)
{
  const char *name = condition->limit.field.name;
  const char *where = tally.n_before == 0 ? "the baseline" : "the later results";

  if (tally.n_before == 0 || tally.n_after == 0)
    return refuse_condition (
        condition, error,
        "%s has no number in %s. Count it on both sides, as with “perfqctl run "
        "--events”; “perfqctl doctor” says why an event is missing.",
        name, tally.n_before + tally.n_after == 0 ? "either side" : where);
  if (tally.n_judged == 0)
    return refuse_condition (condition, error, "no name has a whole count of %s on both sides.",
                             name);

  if (tally.n_unjudged > 0)
    g_ptr_array_add (
        self->notes,
        g_strdup_printf ("Not judged by %s, for lack of a whole count on one side: %u name%s.",
                         condition->text, tally.n_unjudged, ctl_plural (tally.n_unjudged)));
  if (tally.n_few > 0)
    g_ptr_array_add (self->notes,
                     g_strdup_printf ("Too few rows to tell %s from noise: %u name%s of %u.",
                                      condition->text, tally.n_few, ctl_plural (tally.n_few),
                                      tally.n_judged));
  return TRUE;
}

static gboolean
judge_condition (CtlGate *self,
                 const CtlGateCondition *condition,
                 const PqComparison *comparison,
                 GPtrArray *common,
                 GError **error)
{
  Tally tally = { 0 };

  for (guint i = 0; i < common->len; i++)
    {
      const CtlFinding finding = { condition, common->pdata[i],
                                   pq_comparison_get_change (comparison, common->pdata[i],
                                                             &condition->limit.field) };
      const PqChange *change = &finding.change;

      if (!check_change (&finding, comparison, error))
        return FALSE;

      tally.n_before += !isnan (change->before.number);
      tally.n_after += !isnan (change->after.number);
      if (!is_judged (&finding))
        {
          tally.n_unjudged += !isnan (change->before.number) || !isnan (change->after.number);
          continue;
        }

      tally.n_judged++;
      tally.n_few += change->certainty == PQ_CHANGE_FEW_ROWS;
      if (passes_limit (condition, change))
        g_array_append_val (change->certainty >= PQ_CHANGE_CLEAR ? self->failures : self->excused,
                            finding);
    }
  return report_tally (self, condition, tally, error);
}

static gboolean
lacks_delay (const PqRow *row)
{
  const PqRowEvent *event = pq_row_find_event (row, PQ_DELAY_EVENT);

  return event == NULL || event->total.count == 0;
}

/* A gate that lets a slower query through should say how to make it stricter. */
static void
advise_on_noise (CtlGate *self, const PqComparison *comparison)
{
  gboolean has_time = FALSE;
  gboolean needs_delay = FALSE;

  for (guint i = 0; i < self->excused->len; i++)
    {
      const CtlFinding *finding = &g_array_index (self->excused, CtlFinding, i);
      const PqField *field = &finding->condition->limit.field;

      if (finding->change.certainty != PQ_CHANGE_NOISE || !g_str_equal (field->unit, "ns"))
        continue;
      has_time = TRUE;
      needs_delay |= field->kind != PQ_FIELD_EVENT && lacks_delay (finding->row);
    }

  if (!has_time || comparison->machine_noise == 0)
    return;
  g_ptr_array_add (
      self->notes,
      g_strdup_printf (
          "Times allow for a machine that was %.0f%% slower on one side; a quiet one can take a "
          "lower --noise.%s",
          comparison->machine_noise,
          needs_delay && comparison->after->kind == PQ_SIDE_WHOLE
              ? " Count " PQ_DELAY_EVENT " to tell a wait for a CPU from any other."
              : ""));
}

/* Any name may have results in it, so none of that application's figures is whole. */
static gboolean
check_no_overflow (const PqSide *side, GError **error)
{
  for (guint i = 0; i < side->sums->rows->len; i++)
    if (((const PqRow *) side->sums->rows->pdata[i])->overflow)
      {
        g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                     "Cannot judge the names that the totals have under " PQ_ROW_OTHER
                     ", since some of their rows are gone. " PQ_ROWS_ADVICE);
        return FALSE;
      }
  return TRUE;
}

gboolean
ctl_gate_judge (CtlGate *self, const PqComparison *comparison, GPtrArray *common, GError **error)
{
  if (!check_no_overflow (comparison->before, error) ||
      !check_no_overflow (comparison->after, error))
    return FALSE;
  for (guint i = 0; i < self->conditions->len; i++)
    if (!judge_condition (self, &g_array_index (self->conditions, CtlGateCondition, i), comparison,
                          common, error))
      return FALSE;

  advise_on_noise (self, comparison);
  g_array_sort (self->failures, compare_findings);
  g_array_sort (self->excused, compare_findings);
  return TRUE;
}
