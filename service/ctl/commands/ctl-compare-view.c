/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-compare-view.h"

#include "pq-row-json.h"

/* A smaller change is shown without colour. */
#define NOTABLE_PERCENT 10

/* Of the changes that noise may explain, a gate shows this many. */
#define MAX_EXCUSED 5

static double
get_sort_key (const CtlCompareView *self, const PqRow *row)
{
  const CtlRanking *ranking = &self->listing->ranking;
  const PqRow *earlier = pq_side_find (self->comparison.before, row).row;
  long double before = ctl_ranking_get (ranking, earlier, &ranking->sort).number;
  long double after = ctl_ranking_get (ranking, row, &ranking->sort).number;

  if (isnan (before) || isnan (after))
    return -INFINITY;
  return before == after ? 1 : (double) (after / before);
}

static int
compare_rises (gconstpointer a, gconstpointer b, gpointer self)
{
  double left = get_sort_key (self, *(PqRow *const *) a);
  double right = get_sort_key (self, *(PqRow *const *) b);

  return (left < right) - (left > right);
}

void
ctl_compare_view_select (CtlCompareView *self)
{
  const PqStatistics *before = self->comparison.before->sums;
  const PqStatistics *after = self->comparison.after->sums;
  g_autoptr (GPtrArray) present = ctl_ranking_select (&self->listing->ranking, after);
  g_autoptr (GPtrArray) past = ctl_ranking_select (&self->listing->ranking, before);

  self->common = g_ptr_array_new ();
  self->added = g_ptr_array_new ();
  self->vanished = g_ptr_array_new ();
  for (guint i = 0; i < present->len; i++)
    g_ptr_array_add (g_hash_table_contains (before->index, present->pdata[i]) ? self->common
                                                                              : self->added,
                     present->pdata[i]);
  for (guint i = 0; i < past->len; i++)
    if (!g_hash_table_contains (after->index, past->pdata[i]))
      g_ptr_array_add (self->vanished, past->pdata[i]);

  g_ptr_array_sort_with_data (self->common, compare_rises, self);
  self->comparison.n_changes = self->common->len * MAX (self->gate.conditions->len, 1);
}

void
ctl_compare_view_clear (CtlCompareView *self)
{
  ctl_gate_clear (&self->gate);
  g_clear_pointer (&self->common, g_ptr_array_unref);
  g_clear_pointer (&self->added, g_ptr_array_unref);
  g_clear_pointer (&self->vanished, g_ptr_array_unref);
}

static gboolean
has_failed (const CtlCompareView *self, const PqRow *row)
{
  for (guint i = 0; i < self->gate.failures->len; i++)
    if (g_array_index (self->gate.failures, CtlFinding, i).row == row)
      return TRUE;
  return FALSE;
}

/* With a gate, --limit hides no name that has failed, is new or has vanished. */
static GPtrArray *
list_shown (const CtlCompareView *self)
{
  GPtrArray *rows = g_ptr_array_new ();

  for (guint i = 0; i < self->common->len; i++)
    if (i < self->listing->limit || has_failed (self, self->common->pdata[i]))
      g_ptr_array_add (rows, self->common->pdata[i]);
  g_ptr_array_extend (rows, self->added, NULL, NULL);
  g_ptr_array_extend (rows, self->vanished, NULL, NULL);
  if (self->gate.conditions->len == 0)
    g_ptr_array_set_size (rows, (int) MIN (rows->len, self->listing->limit));
  return rows;
}

/* Of both sides, since a change is only as good as either. */
static GPtrArray *
list_both (const CtlCompareView *self, GPtrArray *shown)
{
  GPtrArray *rows = g_ptr_array_copy (shown, NULL, NULL);

  for (guint i = 0; i < shown->len; i++)
    {
      const PqRow *earlier = pq_side_find (self->comparison.before, shown->pdata[i]).row;

      if (earlier != NULL)
        g_ptr_array_add (rows, (gpointer) earlier);
    }
  return rows;
}

static void
add_side_json (GString *json, const char *key, const PqSide *side, const PqRow *name)
{
  const PqRow *row = pq_side_find (side, name).row;

  pq_json_begin_object (json, key);
  if (side->kind != PQ_SIDE_WHOLE)
    {
      pq_json_add_count (json, "since_ns", (guint64) side->period.since_ns);
      pq_json_add_count (json, "until_ns", (guint64) side->period.until_ns);
    }
  if (side->is_cut)
    pq_json_add_boolean (json, "partly_removed", TRUE);
  if (row != NULL)
    pq_json_add_totals (json, row);
  else
    pq_json_add_count (json, "count", 0);
  pq_json_end_object (json);
}

static void
add_if_finite (GString *json, const char *key, double value)
{
  if (isfinite (value))
    pq_json_add_double (json, key, value);
}

static void
add_changes_json (const CtlCompareView *self, GString *json, const PqRow *row, GArray *fields)
{
  g_autoptr (GString) percents = pq_json_new ();

  pq_json_begin_object (json, "changes");
  for (guint i = 0; i < fields->len; i++)
    {
      const PqField *field = &g_array_index (fields, PqField, i);
      PqChange change = pq_comparison_get_change (&self->comparison, row, field);

      if (change.certainty == PQ_CHANGE_UNKNOWN)
        continue;
      add_if_finite (percents, field->name, change.percent);
      pq_json_begin_object (json, field->name);
      pq_json_add_value (json, "before", change.before);
      pq_json_add_value (json, "after", change.after);
      pq_json_add_string (json, "certainty", pq_certainty_to_string (change.certainty));
      add_if_finite (json, "low", change.low);
      add_if_finite (json, "high", change.high);
      add_if_finite (json, "low_percent", change.low_percent);
      add_if_finite (json, "high_percent", change.high_percent);
      pq_json_end_object (json);
    }
  pq_json_end_object (json);
  pq_json_add_key (json, "change_percent");
  g_string_append_printf (json, "%s}", percents->str);
}

static void
print_json (const CtlCompareView *self, const PqRow *row, GArray *fields)
{
  g_autoptr (GString) json = pq_json_new ();

  pq_json_add_string (json, "app", row->app);
  if (self->comparison.after->kind != PQ_SIDE_WHOLE)
    pq_json_add_count (json, "uid", row->uid);
  pq_json_add_string (json, "name", row->name);
  pq_json_add_boolean (json, "overflow", row->overflow);
  add_side_json (json, "before", self->comparison.before, row);
  add_side_json (json, "after", self->comparison.after, row);
  add_changes_json (self, json, row, fields);

  pq_json_begin_array (json, "failed");
  for (guint i = 0; i < self->gate.failures->len; i++)
    {
      const CtlFinding *finding = &g_array_index (self->gate.failures, CtlFinding, i);

      if (finding->row == row)
        pq_json_add_string (json, NULL, finding->condition->text);
    }
  pq_json_end_array (json);
  ctl_print_json (json);
}

static void
add_change (CtlTable *table, const PqChange *change, const PqField *field)
{
  CtlStyle style = change->percent > 0 ? CTL_STYLE_BAD : CTL_STYLE_GOOD;

  /* More of a count or of a metric is not always worse. */
  if (!(fabs (change->percent) >= NOTABLE_PERCENT) || field->kind == PQ_FIELD_COUNT ||
      field->kind == PQ_FIELD_METRIC)
    style = CTL_STYLE_PLAIN;
  if (change->certainty == PQ_CHANGE_NOISE || change->certainty == PQ_CHANGE_FEW_ROWS)
    style = CTL_STYLE_DIM;

  if (change->certainty == PQ_CHANGE_UNKNOWN)
    ctl_table_add_value (table, 0, "", PERF_EVENT_STATUS_NOT_COUNTED);
  else
    ctl_table_take (table, style, pq_change_format (change));
}

static const char *
describe_absence (const PqComparison *comparison, gboolean is_added)
{
  if (is_added)
    return comparison->before->is_cut ? "unknown" : "new";
  return comparison->after->is_cut ? "unknown" : "gone";
}

/* The first of @fields also has its two figures. */
static void
add_line (const CtlCompareView *self, CtlTable *table, const PqRow *row, GArray *fields)
{
  const PqRow *sides[] = { pq_side_find (self->comparison.before, row).row,
                           pq_side_find (self->comparison.after, row).row };

  ctl_table_add (table, CTL_STYLE_PLAIN, row->app);
  ctl_table_take (table, CTL_STYLE_PLAIN,
                  g_strdup_printf ("%" G_GUINT64_FORMAT " → %" G_GUINT64_FORMAT,
                                   sides[0] != NULL ? sides[0]->count : 0,
                                   sides[1] != NULL ? sides[1]->count : 0));
  for (guint i = 0; i < G_N_ELEMENTS (sides); i++)
    if (sides[i] != NULL)
      ctl_ranking_add_cell (&self->listing->ranking, table, sides[i],
                            &g_array_index (fields, PqField, 0));
    else
      ctl_table_add (table, CTL_STYLE_PLAIN, "");

  for (guint i = 0; i < fields->len; i++)
    {
      const PqField *field = &g_array_index (fields, PqField, i);
      PqChange change = pq_comparison_get_change (&self->comparison, row, field);

      if (sides[0] != NULL && sides[1] != NULL)
        add_change (table, &change, field);
      else
        ctl_table_add (table, CTL_STYLE_WARNING,
                       i == 0 ? describe_absence (&self->comparison, sides[0] == NULL) : "");
    }
  ctl_table_take (table, row->overflow ? CTL_STYLE_DIM : CTL_STYLE_PLAIN, pq_row_format_name (row));
}

static void
print_table (const CtlCompareView *self, CtlTable *table)
{
  if (self->markdown)
    ctl_table_print_markdown (table);
  else
    {
      ctl_print ("\n");
      ctl_table_print (table);
    }
  ctl_print ("\n");
}

static void
print_note (const CtlCompareView *self, CtlStyle style, const char *text)
{
  if (self->markdown)
    ctl_print_markdown_paragraph (style, text);
  else
    ctl_print_paragraph (style, 0, "%s", text);
}

static void
print_names (const CtlCompareView *self, GPtrArray *shown, GPtrArray *both, GArray *columns)
{
  static const char *const titles[] = { "COUNTS", "BEFORE", "AFTER", "CHANGE" };
  const CtlRanking *ranking = &self->listing->ranking;
  g_autoptr (GArray) fields = g_array_new (FALSE, FALSE, sizeof (PqField));
  g_autofree char *caveats = ctl_ranking_list_caveats (both);
  g_autofree char *meaning = g_strdup_printf (
      "BEFORE and AFTER are the %s%s. Events are means, %s children. Brackets hold 95%% intervals.",
      ranking->sort.name, ranking->sort.kind > PQ_FIELD_COUNT ? " wall time" : "",
      ranking->use_self ? "without" : "with");
  g_autoptr (CtlTable) table = ctl_table_new ();

  pq_fields_add (fields, &ranking->sort);
  for (guint i = 0; i < columns->len; i++)
    pq_fields_add (fields, &g_array_index (columns, PqField, i));

  ctl_table_add_app_column (table, ctl_ranking_has_one_app (shown));
  for (guint i = 0; i < G_N_ELEMENTS (titles); i++)
    ctl_table_add_column (table, titles[i], CTL_COLUMN_NUMBER);
  for (guint i = 1; i < fields->len; i++)
    ctl_table_add_field_column (table, &g_array_index (fields, PqField, i),
                                ranking->columns_text != NULL);
  ctl_table_add_column (table, "QUERY", CTL_COLUMN_ELASTIC);
  for (guint i = 0; i < shown->len; i++)
    add_line (self, table, shown->pdata[i], fields);

  print_table (self, table);
  if (!self->markdown)
    ctl_table_print_legend (table);
  if (caveats != NULL)
    print_note (self, CTL_STYLE_DIM, caveats);
  print_note (self, CTL_STYLE_DIM, meaning);
}

static void
print_findings (const CtlCompareView *self, GArray *findings, guint limit)
{
  g_autoptr (CtlTable) table = ctl_table_new ();

  ctl_table_add_column (table, "CONDITION", CTL_COLUMN_TEXT);
  ctl_table_add_app_column (table, ctl_ranking_has_one_app (self->common));
  ctl_table_add_column (table, "BEFORE", CTL_COLUMN_OPTIONAL);
  ctl_table_add_column (table, "AFTER", CTL_COLUMN_OPTIONAL);
  ctl_table_add_column (table, "CHANGE", CTL_COLUMN_NUMBER);
  ctl_table_add_column (table, "QUERY", CTL_COLUMN_ELASTIC);

  for (guint i = 0; i < MIN (findings->len, limit); i++)
    {
      const CtlFinding *finding = &g_array_index (findings, CtlFinding, i);
      const PqField *field = &finding->condition->limit.field;

      ctl_table_add (table, CTL_STYLE_PLAIN, finding->condition->text);
      ctl_table_add (table, CTL_STYLE_PLAIN, finding->row->app);
      ctl_table_add_field_value (table, field, finding->change.before);
      ctl_table_add_field_value (table, field, finding->change.after);
      add_change (table, &finding->change, field);
      ctl_table_take (table, CTL_STYLE_PLAIN, pq_row_format_name (finding->row));
    }
  print_table (self, table);
}

static void
print_verdict (const CtlCompareView *self)
{
  const CtlGate *gate = &self->gate;
  guint n_excused = gate->excused->len;
  g_autofree char *excused =
      g_strdup_printf ("Noise may explain %u change%s past a limit%s:", n_excused,
                       ctl_plural (n_excused), n_excused > MAX_EXCUSED ? ", such as" : "");
  g_autofree char *verdict = g_strdup_printf (
      "%s: %u name%s compared, %u new, %u gone.", gate->failures->len > 0 ? "Failed" : "Passed",
      self->common->len, ctl_plural (self->common->len), self->added->len, self->vanished->len);

  print_note (self, gate->failures->len > 0 ? CTL_STYLE_BAD : CTL_STYLE_GOOD, verdict);
  if (gate->failures->len > 0)
    print_findings (self, gate->failures, G_MAXUINT);
  if (n_excused > 0)
    {
      print_note (self, CTL_STYLE_PLAIN, excused);
      print_findings (self, gate->excused, MAX_EXCUSED);
    }
  for (guint i = 0; i < gate->notes->len; i++)
    print_note (self, CTL_STYLE_WARNING, gate->notes->pdata[i]);
}

static void
print_side (const CtlCompareView *self, const char *heading, const PqSide *side, const char *title)
{
  const char *format = side->kind == PQ_SIDE_EXACT ? "%F %T" : "%F %R";
  g_autofree char *since = pq_format_time (side->period.since_ns, format);
  g_autofree char *until = pq_format_time (side->period.until_ns, format);
  g_autofree char *period = g_strdup_printf ("%s to %s", since, until);
  g_autofree char *line = g_strdup_printf ("%-8s%s", heading, title != NULL ? title : period);

  print_note (self, CTL_STYLE_PLAIN, line);
}

/* A terminal shows the end of the output, and a pull request the start. */
void
ctl_compare_view_print (const CtlCompareView *self)
{
  gboolean has_gate = self->gate.conditions->len > 0;
  g_autoptr (GPtrArray) shown = list_shown (self);
  g_autoptr (GPtrArray) both = list_both (self, shown);
  g_autoptr (GArray) fields = ctl_ranking_list_columns (&self->listing->ranking, both);

  if (self->listing->options->json)
    {
      for (guint i = 0; i < self->gate.conditions->len; i++)
        pq_fields_add (fields,
                       &g_array_index (self->gate.conditions, CtlGateCondition, i).limit.field);
      for (guint i = 0; i < shown->len; i++)
        print_json (self, shown->pdata[i], fields);
      for (guint i = 0; i < self->gate.notes->len; i++)
        ctl_warn ("%s", (const char *) self->gate.notes->pdata[i]);
      return;
    }

  if (has_gate && self->markdown)
    print_verdict (self);
  print_side (self, "Before:", self->comparison.before, self->titles[0]);
  print_side (self, "After:", self->comparison.after, self->titles[1]);
  if (shown->len > 0)
    print_names (self, shown, both, fields);
  if (has_gate && !self->markdown)
    {
      ctl_print ("\n");
      print_verdict (self);
    }
}
