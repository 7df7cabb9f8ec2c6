/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-profile.h"

#include "monitor-access.h"
#include "monitor-flame-graph.h"
#include "monitor-label.h"
#include "pq-text.h"

#include <signal.h>

#define SECONDS 10

/* perfqctl's default. */
#define SAMPLES_PER_SECOND 99

/* With fewer, a share of a half may be off by over ten points. */
#define ENOUGH_SAMPLES 100

struct _MonitorProfile
{
  MonitorView parent_instance;

  GtkStack *stack;
  AdwStatusPage *running;
  GtkProgressBar *progress;
  GtkWidget *stop_button;
  AdwStatusPage *failure;
  GtkEditable *search;
  GtkWidget *reset_button;
  GtkLabel *status;
  GtkLabel *notes;
  MonitorFlameGraph *graph;

  PqRow *key;                /* (owned) (nullable) */
  GSubprocess *process;      /* (owned) (nullable) while it runs */
  GCancellable *cancellable; /* (owned) (nullable) likewise */
  gint64 started;
  gboolean stopped;
  MonitorFlame *flame; /* (owned) (nullable) */
  char *found;         /* (owned) (nullable) the time that the search matches */
};

G_DEFINE_FINAL_TYPE (MonitorProfile, monitor_profile, MONITOR_TYPE_VIEW)

static void
monitor_profile_refresh (MonitorView *view, MonitorTarget *target)
{
  MonitorProfile *self = MONITOR_PROFILE (view);
  double done = (double) (g_get_monotonic_time () - self->started) / (SECONDS * G_USEC_PER_SEC);

  if (self->process == NULL)
    return;

  gtk_widget_set_sensitive (self->stop_button, !self->stopped);
  adw_status_page_set_title (self->running,
                             self->stopped || done >= 1 ? "Finishing…" : "Profiling…");
  if (self->stopped || done >= 1)
    gtk_progress_bar_pulse (self->progress);
  else
    gtk_progress_bar_set_fraction (self->progress, done);
}

static void
show_status (MonitorProfile *self)
{
  guint zoom = monitor_flame_graph_get_zoom (self->graph);
  g_autofree char *frame = monitor_flame_describe (self->flame, zoom);
  g_autofree char *status =
      self->found != NULL ? g_strdup_printf ("%s in matches · %s", self->found, frame) : NULL;

  gtk_label_set_text (self->status, status ?: frame);
  gtk_widget_set_sensitive (self->reset_button, zoom > 0);
}

static void
on_search_changed (MonitorProfile *self)
{
  const char *search = gtk_editable_get_text (self->search);
  guint64 time;

  if (self->flame == NULL)
    return;

  time = monitor_flame_search (self->flame, search);
  g_free (self->found);
  self->found = *search != '\0' ? monitor_flame_format_share (self->flame, time) : NULL;
  gtk_widget_queue_draw (GTK_WIDGET (self->graph));
  show_status (self);
}

static void
focus_graph (MonitorProfile *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self->graph));
}

static void
on_stop_search (MonitorProfile *self)
{
  gtk_editable_set_text (self->search, "");
  focus_graph (self);
}

static void
reset_zoom (MonitorProfile *self)
{
  focus_graph (self);
  monitor_flame_graph_zoom (self->graph, 0);
}

static void
show_failure (MonitorProfile *self, const char *title, const char *message)
{
  adw_status_page_set_title (self->failure, title);
  monitor_status_page_set_text (self->failure, message);
  gtk_stack_set_visible_child_name (self->stack, "failure");
}

static char *
copy_text (GBytes *bytes)
{
  return g_utf8_make_valid (g_bytes_get_data (bytes, NULL) ?: "",
                            (gssize) g_bytes_get_size (bytes));
}

/* Plain text that keeps its lines. */
static char *
read_notes (GBytes *bytes)
{
  g_autofree char *text = g_strstrip (copy_text (bytes));
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);

  for (char **line = lines; *line != NULL; line++)
    {
      g_autofree char *raw = *line;

      *line = pq_text_plain (raw);
    }
  return g_strjoinv ("\n", lines);
}

static void
show_notes (MonitorProfile *self, const char *notes)
{
  guint64 time = monitor_flame_get (self->flame, 0)->total;
  guint64 n_samples = MAX ((time * SAMPLES_PER_SECOND + G_USEC_PER_SEC / 2) / G_USEC_PER_SEC, 1);
  g_autofree char *samples = monitor_format_counted (n_samples, "sample", "samples");
  g_autoptr (GString) text = g_string_new (NULL);

  if (n_samples < ENOUGH_SAMPLES)
    g_string_printf (text, "The shares are rough, since this name had only about %s.\n", samples);
  g_string_append (text, notes);
  gtk_label_set_text (self->notes, g_strchomp (text->str));
  gtk_widget_set_visible (GTK_WIDGET (self->notes), *text->str != '\0');
}

static void
show_output (MonitorProfile *self, GBytes *output, const char *notes)
{
  g_autofree char *folded = copy_text (output);
  g_autoptr (GError) error = NULL;
  g_autoptr (MonitorFlame) flame = monitor_flame_new (folded, self->key->name, &error);
  g_autofree char *nothing =
      g_strconcat ("No sample fell in a query of this name. Profile it while it runs.",
                   *notes != '\0' ? "\n\n" : NULL, notes, NULL);

  if (flame == NULL)
    show_failure (self, "Could Not Profile", error->message);
  else if (monitor_flame_get (flame, 0)->total == 0)
    show_failure (self, "No Samples", nothing);
  else
    {
      self->flame = g_steal_pointer (&flame);
      monitor_flame_graph_set_flame (self->graph, self->flame);
      on_search_changed (self);
      show_notes (self, notes);
      gtk_stack_set_visible_child_name (self->stack, "graph");
      focus_graph (self);
    }
}

static void
on_finished (GObject *source, GAsyncResult *result, gpointer user_data)
{
  MonitorProfile *self = user_data;
  GSubprocess *process = G_SUBPROCESS (source);
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) output = NULL;
  g_autoptr (GBytes) messages = NULL;
  g_autofree char *notes = NULL;

  /* After a cancellation the page may be freed. */
  if (!g_subprocess_communicate_finish (process, result, &output, &messages, &error) &&
      g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  g_clear_object (&self->process);
  g_clear_object (&self->cancellable);
  notes = error == NULL ? read_notes (messages) : g_strdup ("");
  if (error == NULL && g_spawn_check_wait_status (g_subprocess_get_status (process), &error))
    show_output (self, output, notes);
  else if (*notes != '\0')
    show_failure (self, "Could Not Profile", notes);
  else if (self->stopped)
    show_failure (self, "No Samples", "It was stopped before it had begun.");
  else
    show_failure (self, "Could Not Profile", error->message);
}

static void
stop_run (MonitorProfile *self)
{
  if (self->process != NULL && !self->stopped)
    g_subprocess_send_signal (self->process, SIGINT);
  self->stopped = TRUE;
  monitor_view_refresh (self);
}

static void
abandon_run (MonitorProfile *self)
{
  if (self->process != NULL)
    g_subprocess_force_exit (self->process);
  g_cancellable_cancel (self->cancellable);
  g_clear_object (&self->cancellable);
  g_clear_object (&self->process);
}

static void
start_run (MonitorProfile *self)
{
  gboolean system = monitor_view_get_target (self)->service->bus_type == G_BUS_TYPE_SYSTEM;
  g_autofree char *app = g_strconcat ("--app=", self->key->app, NULL);
  g_autofree char *name = g_strconcat ("--name=", self->key->name, NULL);
  g_autoptr (GError) error = NULL;

  abandon_run (self);
  monitor_flame_graph_set_flame (self->graph, NULL);
  g_clear_pointer (&self->flame, monitor_flame_free);
  self->process =
      g_subprocess_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE, &error,
                        "perfqctl", "profile", app, name, "--duration=" G_STRINGIFY (SECONDS) "s",
                        "--format=folded", system ? "--system" : NULL, NULL);
  if (self->process == NULL)
    {
      show_failure (self, "Could Not Run perfqctl", error->message);
      return;
    }

  self->started = g_get_monotonic_time ();
  self->stopped = FALSE;
  self->cancellable = g_cancellable_new ();
  g_subprocess_communicate_async (self->process, NULL, self->cancellable, on_finished, self);
  monitor_profile_refresh (MONITOR_VIEW (self), NULL);
  gtk_stack_set_visible_child_name (self->stack, "running");
  gtk_widget_grab_focus (self->stop_button);
}

void
monitor_profile_start (MonitorProfile *self, const PqRow *key)
{
  g_clear_pointer (&self->key, pq_row_free);
  self->key = pq_row_new (key);
  start_run (self);
}

static void
monitor_profile_search (MonitorView *view)
{
  if (MONITOR_PROFILE (view)->flame != NULL)
    gtk_widget_grab_focus (GTK_WIDGET (MONITOR_PROFILE (view)->search));
}

static void
monitor_profile_unmap (GtkWidget *widget)
{
  abandon_run (MONITOR_PROFILE (widget));
  GTK_WIDGET_CLASS (monitor_profile_parent_class)->unmap (widget);
}

static void
monitor_profile_finalize (GObject *object)
{
  MonitorProfile *self = MONITOR_PROFILE (object);

  g_clear_pointer (&self->key, pq_row_free);
  g_clear_pointer (&self->flame, monitor_flame_free);
  g_free (self->found);
  G_OBJECT_CLASS (monitor_profile_parent_class)->finalize (object);
}

static void
monitor_profile_class_init (MonitorProfileClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = monitor_profile_finalize;
  MONITOR_VIEW_CLASS (klass)->refresh = monitor_profile_refresh;
  MONITOR_VIEW_CLASS (klass)->search = monitor_profile_search;
  widget_class->unmap = monitor_profile_unmap;

  g_type_ensure (MONITOR_TYPE_FLAME_GRAPH);
  gtk_widget_class_set_template_from_resource (widget_class, "/org/perfq/Monitor/ui/profile.ui");
  gtk_widget_class_bind_template_child (widget_class, MonitorProfile, stack);
  gtk_widget_class_bind_template_child (widget_class, MonitorProfile, running);
  gtk_widget_class_bind_template_child (widget_class, MonitorProfile, progress);
  gtk_widget_class_bind_template_child (widget_class, MonitorProfile, stop_button);
  gtk_widget_class_bind_template_child (widget_class, MonitorProfile, failure);
  gtk_widget_class_bind_template_child (widget_class, MonitorProfile, search);
  gtk_widget_class_bind_template_child (widget_class, MonitorProfile, reset_button);
  gtk_widget_class_bind_template_child (widget_class, MonitorProfile, status);
  gtk_widget_class_bind_template_child (widget_class, MonitorProfile, notes);
  gtk_widget_class_bind_template_child (widget_class, MonitorProfile, graph);
  gtk_widget_class_bind_template_callback (widget_class, focus_graph);
  gtk_widget_class_bind_template_callback (widget_class, on_search_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_stop_search);
  gtk_widget_class_bind_template_callback (widget_class, reset_zoom);
  gtk_widget_class_bind_template_callback (widget_class, show_status);
  gtk_widget_class_bind_template_callback (widget_class, start_run);
  gtk_widget_class_bind_template_callback (widget_class, stop_run);
}

static void
monitor_profile_init (MonitorProfile *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  monitor_access_hide_other_pages (GTK_WIDGET (self->stack));
}
