/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-dearest-list.h"

#include "monitor-log.h"
#include "monitor-table.h"

/* The labels take the column of names, which is the wide one. */
#define LABELS_COLUMN MONITOR_COLUMN_NAME

struct _MonitorDearestList
{
  GtkBox parent_instance;

  GtkLabel *title;
  GtkLabel *source;
  MonitorTable *table;

  MonitorTarget *target; /* (nullable) */
  MonitorReader reader;  /* of the log's candidates */
  GPtrArray *rows;       /* (owned) MonitorRecord */
};

static guint open_signal;

G_DEFINE_FINAL_TYPE (MonitorDearestList, monitor_dearest_list, GTK_TYPE_BOX)

static MonitorText
describe_labels (const PqResult *result)
{
  g_autoptr (GString) labels = g_string_new (NULL);

  for (guint i = 0; i < result->n_labels; i++)
    g_string_append_printf (labels, "%s%s=%s", i > 0 ? ", " : "", result->labels[i].key,
                            result->labels[i].value);
  return monitor_describe_name (labels->str);
}

static MonitorText
get_cell (gpointer user_data, guint row, int column)
{
  MonitorDearestList *self = user_data;
  const MonitorRecord *record = self->rows->pdata[row];

  if (column == MONITOR_COLUMN_TIME)
    return (MonitorText){ pq_format_time ((gint64) record->result->start_ns, "%b %-e %T") };
  if (column == LABELS_COLUMN)
    return describe_labels (record->result);
  return monitor_describe_record (
      record, &record->result->total,
      monitor_metrics_get (self->target->service->store->metrics, column), NULL);
}

static const char *
describe_source (MonitorDearestList *self)
{
  const MonitorService *service = self->target->service;

  if (service->log_path == NULL || self->reader.error != NULL)
    return "Of the results that this window has kept.";
  if (self->reader.result == NULL)
    return "Reading the log…";
  if (service->state == MONITOR_SERVICE_UNWANTED)
    return "Of the rows that the log has kept.";
  return "Of the rows that the log has kept, and this window’s results.";
}

static void
show_rows (MonitorDearestList *self)
{
  const MonitorStore *store = self->target->service->store;
  g_autoptr (MonitorColumns) columns = monitor_columns_new (store->metrics);
  g_autofree char *title = g_strconcat ("Dearest Queries by ", store->dearest->metric->name, NULL);
  g_autofree char *source = g_strjoin (" ", describe_source (self), self->reader.error, NULL);
  gboolean has_labels = FALSE;

  g_ptr_array_set_size (self->rows, 0);
  for (guint i = 0; i < store->dearest->rows->len; i++)
    {
      MonitorRecord *record = store->dearest->rows->pdata[i];

      g_ptr_array_add (self->rows, monitor_record_ref (record));
      monitor_columns_add_record (columns, record);
      has_labels |= record->result->n_labels > 0;
    }
  monitor_columns_settle (columns);

  monitor_table_want_column (self->table, MONITOR_COLUMN_TIME, "Started");
  for (guint i = 0; i < columns->shown->len; i++)
    {
      const MonitorMetric *metric = columns->shown->pdata[i];

      monitor_table_want_column (self->table, (int) metric->index, metric->name);
    }
  if (has_labels)
    monitor_table_want_column (self->table, LABELS_COLUMN, "Labels");
  monitor_table_update (self->table, self->rows->len);

  gtk_label_set_text (self->title, title);
  gtk_label_set_text (self->source, source);
  gtk_widget_set_visible (GTK_WIDGET (self->table), self->rows->len > 0);
}

static void
on_read (gpointer owner)
{
  MonitorDearestList *self = owner;
  MonitorStore *store = self->target->service->store;
  const GPtrArray *results = self->reader.result;

  for (guint i = 0; results != NULL && i < results->len; i++)
    {
      g_autoptr (MonitorRecord) record = monitor_store_make_record (store, results->pdata[i]);

      monitor_dearest_offer (store->dearest, record);
    }
  show_rows (self);
}

void
monitor_dearest_list_show (MonitorDearestList *self,
                           MonitorTarget *target,
                           const PqRow *key,
                           const MonitorMetric *metric,
                           gint64 since_ns,
                           gint64 until_ns)
{
  MonitorStore *store = target->service->store;
  const MonitorDearest *watched = store->dearest;

  self->target = target;
  if (metric->field.kind == PQ_FIELD_METRIC)
    metric = monitor_metrics_get (store->metrics, 0);
  if (watched == NULL || !pq_row_equal (watched->key, key) || watched->metric != metric ||
      watched->since_ns != since_ns || watched->until_ns != until_ns)
    {
      monitor_store_watch_dearest (store, monitor_dearest_new (key, metric, since_ns, until_ns));
      monitor_reader_reset (&self->reader);
    }

  if (target->service->log_path != NULL && monitor_reader_is_due (&self->reader) &&
      (!store->paused || self->reader.result == NULL))
    monitor_log_read_dearest (&self->reader, target->service->log_path, store->dearest);
  show_rows (self);
}

static void
on_activate (MonitorDearestList *self, guint row)
{
  g_signal_emit (self, open_signal, 0, self->rows->pdata[row]);
}

static void
monitor_dearest_list_dispose (GObject *object)
{
  monitor_reader_reset (&MONITOR_DEAREST_LIST (object)->reader);
  G_OBJECT_CLASS (monitor_dearest_list_parent_class)->dispose (object);
}

static void
monitor_dearest_list_finalize (GObject *object)
{
  g_ptr_array_unref (MONITOR_DEAREST_LIST (object)->rows);
  G_OBJECT_CLASS (monitor_dearest_list_parent_class)->finalize (object);
}

static void
monitor_dearest_list_class_init (MonitorDearestListClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = monitor_dearest_list_dispose;
  G_OBJECT_CLASS (klass)->finalize = monitor_dearest_list_finalize;
  open_signal = g_signal_new ("open", MONITOR_TYPE_DEAREST_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                              NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);

  gtk_widget_class_set_template_from_resource (widget_class,
                                               "/org/perfq/Monitor/ui/dearest-list.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorDearestList, title);
  gtk_widget_class_bind_template_child (widget_class, MonitorDearestList, source);
  gtk_widget_class_bind_template_child (widget_class, MonitorDearestList, table);
  gtk_widget_class_bind_template_callback (widget_class, on_activate);
}

static void
monitor_dearest_list_init (MonitorDearestList *self)
{
  self->rows = g_ptr_array_new_with_free_func ((GDestroyNotify) monitor_record_unref);
  monitor_reader_init (&self->reader, (GDestroyNotify) g_ptr_array_unref, MONITOR_LOG_PAUSE_MS,
                       on_read, self);
  gtk_widget_init_template (GTK_WIDGET (self));
  monitor_table_set_source (self->table, "Dearest queries", get_cell, self);
  monitor_table_fit_rows (self->table, 0.25);
}
