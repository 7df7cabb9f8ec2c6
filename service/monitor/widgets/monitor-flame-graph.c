/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-flame-graph.h"

#include <math.h>

/* In pixels. */
#define PADDING 3
#define LEAST_TEXT 24

/* The levels that stay in view around one that is scrolled to. */
#define N_LEVELS_AROUND 3

struct _MonitorFlameGraph
{
  GtkWidget parent_instance;

  const MonitorFlame *flame; /* (nullable) */
  guint zoom;                /* the frame that fills the width */
  guint scroll_id;
};

static guint zoomed_signal;

G_DEFINE_FINAL_TYPE (MonitorFlameGraph, monitor_flame_graph, GTK_TYPE_WIDGET)

static int
get_level_height (MonitorFlameGraph *self)
{
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), "x");
  int height;

  pango_layout_get_pixel_size (layout, NULL, &height);
  return height + PADDING + 1;
}

static void
monitor_flame_graph_measure (GtkWidget *widget,
                             GtkOrientation orientation,
                             int for_size,
                             int *minimum,
                             int *natural,
                             int *minimum_baseline,
                             int *natural_baseline)
{
  MonitorFlameGraph *self = MONITOR_FLAME_GRAPH (widget);

  if (orientation == GTK_ORIENTATION_VERTICAL && self->flame != NULL)
    *minimum = *natural = (int) self->flame->n_levels * get_level_height (self);
}

/* A function has the same colour everywhere. All are light, for black text in either style. */
static GdkRGBA
choose_color (const MonitorFrame *frame, gboolean is_caller)
{
  float shade = (float) (g_str_hash (frame->name) * 2654435761U >> 24) / 255;

  if (frame->matches)
    return (GdkRGBA){ 0.6f, 0.76f, 0.95f, 1 };
  if (is_caller || frame->depth == 0)
    return (GdkRGBA){ 0.8f, 0.79f, 0.78f, 1 };
  return (GdkRGBA){ 0.98f, 0.62f + 0.25f * shade, 0.42f, 1 };
}

static void
draw_name (GtkSnapshot *snapshot, PangoLayout *layout, const char *name, const graphene_rect_t *box)
{
  pango_layout_set_text (layout, name, -1);
  pango_layout_set_width (layout, (int) (box->size.width - 2 * PADDING) * PANGO_SCALE);
  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (snapshot,
                          &GRAPHENE_POINT_INIT (box->origin.x + PADDING, box->origin.y + 1));
  gtk_snapshot_append_layout (snapshot, layout, &(GdkRGBA){ 0, 0, 0, 0.85f });
  gtk_snapshot_restore (snapshot);
}

static void
monitor_flame_graph_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  MonitorFlameGraph *self = MONITOR_FLAME_GRAPH (widget);
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (widget, NULL);
  float height = (float) get_level_height (self);
  double width = gtk_widget_get_width (widget);
  const MonitorFrame *zoom;

  if (self->flame == NULL)
    return;

  zoom = monitor_flame_get (self->flame, self->zoom);
  pango_layout_set_ellipsize (layout, PANGO_ELLIPSIZE_END);
  for (guint i = 0; i < self->flame->frames->len; i++)
    {
      const MonitorFrame *frame = monitor_flame_get (self->flame, i);
      double start = ((double) frame->start - (double) zoom->start) / (double) zoom->total;
      double end = start + (double) frame->total / (double) zoom->total;
      float left = (float) round (CLAMP (start, 0, 1) * width);
      float right = (float) round (CLAMP (end, 0, 1) * width);
      graphene_rect_t box = GRAPHENE_RECT_INIT (left, (float) frame->depth * height,
                                                MAX (right - left - 1, 1), height - 1);
      GdkRGBA color = choose_color (frame, frame->depth < zoom->depth);

      if (right == left)
        continue;
      gtk_snapshot_append_color (snapshot, &color, &box);
      if (box.size.width >= LEAST_TEXT)
        draw_name (snapshot, layout, frame->name, &box);
    }
}

/* G_MAXUINT where there is none. */
static guint
pick_frame (MonitorFlameGraph *self, double x, double y)
{
  double position = x / gtk_widget_get_width (GTK_WIDGET (self));
  const MonitorFrame *zoom;

  if (self->flame == NULL || y < 0 || !(position >= 0 && position < 1))
    return G_MAXUINT;

  zoom = monitor_flame_get (self->flame, self->zoom);
  return monitor_flame_find (self->flame, (guint) (y / get_level_height (self)),
                             zoom->start + (guint64) (position * (double) zoom->total));
}

static gboolean
monitor_flame_graph_query_tooltip (GtkWidget *widget,
                                   int x,
                                   int y,
                                   gboolean keyboard,
                                   GtkTooltip *tooltip)
{
  MonitorFlameGraph *self = MONITOR_FLAME_GRAPH (widget);
  guint frame = pick_frame (self, x, y);
  g_autofree char *text = NULL;

  if (frame == G_MAXUINT)
    return FALSE;
  text = monitor_flame_describe (self->flame, frame);
  gtk_tooltip_set_text (tooltip, text);
  return TRUE;
}

static GtkAdjustment *
get_scroll (MonitorFlameGraph *self)
{
  return gtk_scrollable_get_vadjustment (
      GTK_SCROLLABLE (gtk_widget_get_parent (GTK_WIDGET (self))));
}

/* A server's or an interpreter's stacks share enough callers to fill the window. */
static gboolean
scroll_to_fork (GtkWidget *widget, GdkFrameClock *clock, gpointer user_data)
{
  MonitorFlameGraph *self = MONITOR_FLAME_GRAPH (widget);
  int height = get_level_height (self);

  if (gtk_widget_get_height (widget) < (int) self->flame->n_levels * height)
    return G_SOURCE_CONTINUE;

  gtk_adjustment_set_value (get_scroll (self),
                            ((int) monitor_flame_get_fork_depth (self->flame) - N_LEVELS_AROUND) *
                                height);
  self->scroll_id = 0;
  return G_SOURCE_REMOVE;
}

static void
scroll_to_zoom (MonitorFlameGraph *self)
{
  double depth = monitor_flame_get (self->flame, self->zoom)->depth;
  int height = get_level_height (self);

  gtk_adjustment_clamp_page (get_scroll (self), (depth - N_LEVELS_AROUND) * height,
                             (depth + N_LEVELS_AROUND + 1) * height);
}

void
monitor_flame_graph_zoom (MonitorFlameGraph *self, guint frame)
{
  g_autofree char *text = monitor_flame_describe (self->flame, frame);

  self->zoom = frame;
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text,
                                  -1);
  gtk_widget_queue_draw (GTK_WIDGET (self));
  g_signal_emit (self, zoomed_signal, 0);
}

guint
monitor_flame_graph_get_zoom (MonitorFlameGraph *self)
{
  return self->zoom;
}

void
monitor_flame_graph_set_flame (MonitorFlameGraph *self, const MonitorFlame *flame)
{
  self->flame = flame;
  gtk_widget_queue_resize (GTK_WIDGET (self));
  if (self->scroll_id != 0)
    gtk_widget_remove_tick_callback (GTK_WIDGET (self), self->scroll_id);
  self->scroll_id = 0;
  if (flame == NULL)
    return;

  monitor_flame_graph_zoom (self, 0);
  self->scroll_id = gtk_widget_add_tick_callback (GTK_WIDGET (self), scroll_to_fork, NULL, NULL);
}

static void
on_click (MonitorFlameGraph *self, int n_presses, double x, double y)
{
  guint frame = pick_frame (self, x, y);

  gtk_widget_grab_focus (GTK_WIDGET (self));
  if (frame != G_MAXUINT)
    monitor_flame_graph_zoom (self, frame);
}

static gboolean
on_key (MonitorFlameGraph *self, guint key, guint code, GdkModifierType modifiers)
{
  if (self->flame == NULL || (modifiers & gtk_accelerator_get_default_mod_mask ()))
    return FALSE;

  if (key == GDK_KEY_Home)
    monitor_flame_graph_zoom (self, 0);
  else if (key == GDK_KEY_Up)
    monitor_flame_graph_zoom (self, monitor_flame_get (self->flame, self->zoom)->parent);
  else if (key == GDK_KEY_Down)
    monitor_flame_graph_zoom (self, monitor_flame_get_widest_child (self->flame, self->zoom));
  else if (key == GDK_KEY_Left || key == GDK_KEY_Right)
    monitor_flame_graph_zoom (
        self, monitor_flame_get_neighbour (self->flame, self->zoom, key == GDK_KEY_Left ? -1 : 1));
  else
    return FALSE;

  scroll_to_zoom (self);
  return TRUE;
}

static void
monitor_flame_graph_class_init (MonitorFlameGraphClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->measure = monitor_flame_graph_measure;
  widget_class->snapshot = monitor_flame_graph_snapshot;
  widget_class->query_tooltip = monitor_flame_graph_query_tooltip;
  zoomed_signal = g_signal_new ("zoomed", MONITOR_TYPE_FLAME_GRAPH, G_SIGNAL_RUN_LAST, 0, NULL,
                                NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_css_name (widget_class, "flamegraph");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void
monitor_flame_graph_init (MonitorFlameGraph *self)
{
  GtkGesture *click = gtk_gesture_click_new ();
  GtkEventController *keys = gtk_event_controller_key_new ();

  g_signal_connect_swapped (click, "released", G_CALLBACK (on_click), self);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (click));
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
  gtk_widget_set_focusable (GTK_WIDGET (self), TRUE);
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
}
