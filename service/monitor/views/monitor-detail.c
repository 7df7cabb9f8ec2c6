/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-detail.h"

#include "monitor-access.h"
#include "monitor-banner.h"
#include "monitor-breakdown.h"
#include "monitor-footnotes.h"
#include "monitor-label.h"
#include "monitor-table.h"
#include "pq-format.h"
#include "pq-text.h"

/* A numeric column is a metric's index, plus this for its self value. */
#define SELF_COLUMN MONITOR_MAX_METRICS

/* Deeper queries would be pushed out of their column. */
#define MAX_INDENT 8

struct _MonitorDetail
{
  MonitorView parent_instance;

  MonitorBanner *banner;
  GtkAdjustment *scroll;
  GtkLabel *name;
  GtkWidget *parent_button;
  GtkGrid *facts;
  GtkWidget *labels_group;
  GtkGrid *labels;
  MonitorTable *values;
  GtkLabel *footnotes;
  GtkWidget *children_group;
  GtkLabel *children_note;
  MonitorTable *children;
  GtkWidget *threads_group;
  MonitorTable *threads;

  MonitorRecord *record;   /* kept by the root */
  MonitorRecord *root;     /* (owned) its topmost ancestor, so that the way up stays open */
  GArray *family;          /* (owned) MonitorRelative */
  MonitorColumns *columns; /* (owned) */
};

G_DEFINE_FINAL_TYPE (MonitorDetail, monitor_detail, MONITOR_TYPE_VIEW)

static MonitorMetric *
get_metric (MonitorDetail *self, int column)
{
  return monitor_metrics_get (monitor_view_get_target (self)->service->store->metrics,
                              column % SELF_COLUMN);
}

static MonitorText
get_child_cell (gpointer user_data, guint row, int column)
{
  MonitorDetail *self = user_data;
  const MonitorRelative *relative = &g_array_index (self->family, MonitorRelative, row);
  const MonitorMetric *metric;

  if (column == MONITOR_COLUMN_NAME)
    {
      MonitorText text = monitor_describe_name (relative->record->result->name);
      g_autofree char *name = text.text;

      text.text = g_strdup_printf ("%*s%s", (int) MIN (relative->depth, MAX_INDENT) * 5, "", name);
      return text;
    }

  metric = get_metric (self, column);
  return monitor_describe_record (relative->record,
                                  column >= SELF_COLUMN ? &relative->record->result->self
                                                        : &relative->record->result->total,
                                  metric, NULL);
}

static MonitorText
get_thread_cell (gpointer user_data, guint row, int column)
{
  MonitorDetail *self = user_data;
  const PqThread *thread = &self->record->result->threads[row];
  int id = thread->thread_id;
  const MonitorMetric *metric;

  if (column == MONITOR_COLUMN_NAME)
    return (MonitorText){ id != 0 ? g_strdup_printf ("%d", id) : g_strdup ("All further threads") };

  metric = get_metric (self, column);
  return monitor_describe_record (self->record, &thread->values, metric, NULL);
}

static MonitorText
get_value_cell (gpointer user_data, guint row, int column)
{
  MonitorDetail *self = user_data;
  const PqResult *result = self->record->result;
  const MonitorMetric *metric = self->columns->shown->pdata[row];

  if (column == MONITOR_COLUMN_NAME)
    return monitor_describe_name (metric->name);
  if (column == SELF_COLUMN && metric->field.kind != PQ_FIELD_EVENT)
    return (MonitorText){ NULL };
  return monitor_describe_record (
      self->record, column == SELF_COLUMN ? &result->self : &result->total, metric, NULL);
}

/* Children may come after their parent, so this part is live. */
static void
monitor_detail_refresh (MonitorView *view, MonitorTarget *target)
{
  MonitorDetail *self = MONITOR_DETAIL (view);
  const GPtrArray *events = self->columns->shown;
  g_autofree char *left_out = NULL;
  g_autofree char *description = NULL;
  guint n_left_out;

  g_clear_pointer (&self->family, g_array_unref);
  self->family = monitor_list_family (self->record, &n_left_out);

  monitor_table_want_column (self->children, MONITOR_COLUMN_NAME, "Query");
  monitor_table_want_column (self->children, 0, get_metric (self, 0)->name);
  monitor_table_want_column (self->threads, MONITOR_COLUMN_NAME, "Thread");
  for (guint i = 0; i < events->len; i++)
    {
      const MonitorMetric *metric = events->pdata[i];
      g_autofree char *total = g_strconcat (metric->name, "\nTotal", NULL);
      g_autofree char *own = g_strconcat (metric->name, "\nSelf", NULL);

      if (metric->field.kind != PQ_FIELD_EVENT)
        continue;
      monitor_table_want_column (self->children, (int) metric->index, total);
      monitor_table_want_column (self->children, (int) metric->index + SELF_COLUMN, own);
      monitor_table_want_column (self->threads, (int) metric->index, metric->name);
    }
  monitor_table_want_column (self->values, MONITOR_COLUMN_NAME, "Metric");
  monitor_table_want_column (self->values, 0, "Total");
  monitor_table_want_column (self->values, SELF_COLUMN, "Self");
  monitor_table_update (self->values, events->len);
  monitor_table_update (self->children, self->family->len);
  monitor_table_update (self->threads, self->record->result->n_threads);

  left_out = monitor_format_counted (n_left_out, "more child is", "more children are");
  if (n_left_out > 0)
    description = g_strdup_printf ("%s in the totals but not listed.", left_out);
  gtk_label_set_text (self->children_note, description ?: "");
  gtk_widget_set_visible (GTK_WIDGET (self->children_note), description != NULL);
  gtk_widget_set_visible (self->children_group, self->record->n_children > 0);
  gtk_widget_set_visible (self->threads_group, self->record->result->n_threads > 0);
  monitor_banner_show (self->banner, target, self->columns);
  gtk_widget_set_visible (self->parent_button, self->record->parent != NULL);
}

static void
empty_grid (GtkGrid *grid)
{
  while (gtk_grid_get_child_at (grid, 0, 0) != NULL)
    gtk_grid_remove_row (grid, 0);
}

static GtkWidget *
add_words (GtkGrid *grid, int column, int row, const char *text)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "yalign", 0.0, NULL);
  g_autofree char *plain = pq_text_plain (text);

  monitor_label_set_words (GTK_LABEL (label), plain);
  gtk_grid_attach (grid, label, column, row, 1, 1);
  return label;
}

static void
add_pair (GtkGrid *grid, int row, const char *key, const char *value)
{
  gtk_widget_add_css_class (add_words (grid, 0, row, key), "dim-label");
  gtk_label_set_selectable (GTK_LABEL (add_words (grid, 1, row, value)), TRUE);
}

static void
show_facts (MonitorDetail *self)
{
  const MonitorRecord *record = self->record;
  g_autofree char *app =
      g_strdup_printf ("%s, process %u", record->result->app, record->result->pid);
  g_autofree char *start = pq_format_time ((gint64) record->result->start_ns, "%F %H:%M:%S.%f");
  g_autofree char *id = g_strdup_printf ("%" G_GUINT64_FORMAT, record->key.id);
  g_autofree char *row = g_strdup_printf ("%" G_GINT64_FORMAT, record->result->row);
  g_autofree char *sampling = g_strdup_printf ("One query in %u", record->result->sample_every);
  int n_facts = 3;

  empty_grid (self->facts);
  add_pair (self->facts, 0, "Application", app);
  add_pair (self->facts, 1, "Started", start);
  add_pair (self->facts, 2, "ID", id);
  if (record->result->row > 0)
    add_pair (self->facts, n_facts++, "Row in Log", row);
  if (record->result->sample_every > 1)
    add_pair (self->facts, n_facts, "Sampling", sampling);

  empty_grid (self->labels);
  for (gsize i = 0; i < record->result->n_labels; i++)
    add_pair (self->labels, (int) i, record->result->labels[i].key,
              record->result->labels[i].value);
  gtk_widget_set_visible (self->labels_group, record->result->n_labels > 0);
}

static void
show_values (MonitorDetail *self)
{
  g_autoptr (MonitorFootnotes) footnotes = monitor_footnotes_new ();
  g_autofree char *text = NULL;

  g_clear_pointer (&self->columns, monitor_columns_free);
  self->columns = monitor_columns_new (monitor_view_get_target (self)->service->store->metrics);
  monitor_columns_add_record (self->columns, self->record);
  monitor_columns_settle (self->columns);

  for (guint row = 0; row < self->columns->shown->len; row++)
    {
      g_auto (MonitorText) total = get_value_cell (self, row, 0);

      if (total.note != NULL)
        monitor_footnotes_add (
            footnotes, ((MonitorMetric *) self->columns->shown->pdata[row])->name, total.note);
    }
  text = monitor_footnotes_join (footnotes, G_MAXUINT, "\n");
  gtk_label_set_text (self->footnotes, text);
  gtk_widget_set_visible (GTK_WIDGET (self->footnotes), *text != '\0');
}

const PqResult *
monitor_detail_get_result (MonitorDetail *self)
{
  return self->record->result;
}

void
monitor_detail_show (MonitorDetail *self, MonitorRecord *record)
{
  g_autofree char *name = pq_text_plain (record->result->name);
  MonitorRecord *root = record;

  while (root->parent != NULL)
    root = root->parent;
  monitor_record_ref (root);
  g_clear_pointer (&self->root, monitor_record_unref);
  self->root = root;
  self->record = record;

  monitor_label_set_words (self->name, name);
  show_facts (self);
  show_values (self);
  monitor_detail_refresh (MONITOR_VIEW (self), monitor_view_get_target (self));
  gtk_adjustment_set_value (self->scroll, 0);
}

static void
on_child_activated (MonitorDetail *self, guint row)
{
  monitor_detail_show (self, g_array_index (self->family, MonitorRelative, row).record);
}

static void
on_parent_clicked (MonitorDetail *self)
{
  if (self->record->parent != NULL)
    monitor_detail_show (self, self->record->parent);
}

static void
monitor_detail_finalize (GObject *object)
{
  MonitorDetail *self = MONITOR_DETAIL (object);

  g_clear_pointer (&self->family, g_array_unref);
  g_clear_pointer (&self->columns, monitor_columns_free);
  g_clear_pointer (&self->root, monitor_record_unref);
  G_OBJECT_CLASS (monitor_detail_parent_class)->finalize (object);
}

static void
monitor_detail_class_init (MonitorDetailClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = monitor_detail_finalize;
  MONITOR_VIEW_CLASS (klass)->refresh = monitor_detail_refresh;

  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/detail.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorDetail, scroll);
  gtk_widget_class_bind_template_child (widget_class, MonitorDetail, name);
  gtk_widget_class_bind_template_child (widget_class, MonitorDetail, parent_button);
  gtk_widget_class_bind_template_child (widget_class, MonitorDetail, facts);
  gtk_widget_class_bind_template_child (widget_class, MonitorDetail, labels_group);
  gtk_widget_class_bind_template_child (widget_class, MonitorDetail, labels);
  gtk_widget_class_bind_template_child (widget_class, MonitorDetail, values);
  gtk_widget_class_bind_template_child (widget_class, MonitorDetail, children_group);
  gtk_widget_class_bind_template_child (widget_class, MonitorDetail, children);
  gtk_widget_class_bind_template_child (widget_class, MonitorDetail, threads);
  gtk_widget_class_bind_template_child (widget_class, MonitorDetail, threads_group);
  gtk_widget_class_bind_template_child (widget_class, MonitorDetail, children_note);
  gtk_widget_class_bind_template_child (widget_class, MonitorDetail, footnotes);
  gtk_widget_class_bind_template_child (widget_class, MonitorDetail, banner);
  gtk_widget_class_bind_template_callback (widget_class, on_child_activated);
  gtk_widget_class_bind_template_callback (widget_class, on_parent_clicked);
}

static void
monitor_detail_init (MonitorDetail *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  monitor_access_mend_button (self->parent_button);
  monitor_table_set_source (self->children, "Children", get_child_cell, self);
  monitor_table_set_source (self->threads, "Threads", get_thread_cell, self);
  monitor_table_set_source (self->values, "Values", get_value_cell, self);
  monitor_table_fit_rows (self->values, 0.22);
  monitor_table_fit_rows (self->children, 0.42);
  monitor_table_fit_rows (self->threads, 0.2);
}
