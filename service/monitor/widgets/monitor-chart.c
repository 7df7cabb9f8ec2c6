/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-chart.h"

#include <math.h>

/* In pixels. */
#define GAP 6
#define BAR_SPACING 2
#define LEAST_BAR 2

#define TEXT_OPACITY 0.7f
#define GRID_OPACITY 0.1f
#define AXIS_OPACITY 0.35f
#define AREA_OPACITY 0.15

struct _MonitorChart
{
  GtkWidget parent_instance;

  MonitorPlot *plot;    /* (owned) (nullable) */
  graphene_rect_t area; /* inside the axes, as last drawn */
};

typedef struct
{
  GtkSnapshot *snapshot;
  PangoLayout *layout;
  GdkRGBA foreground;
  GdkRGBA accent;
  graphene_rect_t area;
  float width;
} Painter;

G_DEFINE_FINAL_TYPE (MonitorChart, monitor_chart, GTK_TYPE_WIDGET)

static GdkRGBA
fade_foreground (const Painter *painter, float opacity)
{
  GdkRGBA color = painter->foreground;

  color.alpha *= opacity;
  return color;
}

static float
get_x (const Painter *painter, double position)
{
  return painter->area.origin.x + (float) position * painter->area.size.width;
}

static float
get_y (const Painter *painter, double position)
{
  return painter->area.origin.y + (float) (1 - position) * painter->area.size.height;
}

static graphene_size_t
lay_out (const Painter *painter, const char *text)
{
  int width;
  int height;

  pango_layout_set_text (painter->layout, text, -1);
  pango_layout_get_pixel_size (painter->layout, &width, &height);
  return GRAPHENE_SIZE_INIT ((float) width, (float) height);
}

/* Draws what was last laid out. */
static void
draw_text (const Painter *painter, float x, float y)
{
  GdkRGBA color = fade_foreground (painter, TEXT_OPACITY);

  gtk_snapshot_save (painter->snapshot);
  gtk_snapshot_translate (painter->snapshot, &GRAPHENE_POINT_INIT (roundf (x), roundf (y)));
  gtk_snapshot_append_layout (painter->snapshot, painter->layout, &color);
  gtk_snapshot_restore (painter->snapshot);
}

static void
draw_rule (const Painter *painter, float opacity, float x, float y, float width, float height)
{
  GdkRGBA color = fade_foreground (painter, opacity);

  gtk_snapshot_append_color (painter->snapshot, &color,
                             &GRAPHENE_RECT_INIT (roundf (x), roundf (y), width, height));
}

static void
draw_y_axis (const Painter *painter, GArray *ticks)
{
  for (guint i = 0; i < ticks->len; i++)
    {
      const MonitorTick *tick = &g_array_index (ticks, MonitorTick, i);
      graphene_size_t size = lay_out (painter, tick->label);
      float y = get_y (painter, tick->position);

      draw_text (painter, get_x (painter, 0) - GAP - size.width, y - size.height / 2);
      draw_rule (painter, i == 0 ? AXIS_OPACITY : GRID_OPACITY, get_x (painter, 0), y,
                 painter->area.size.width, 1);
    }
}

/* Gives each tick a rule from @rule_top, and a label unless its neighbour is in the way. */
static void
draw_x_ticks (const Painter *painter, GArray *ticks, float label_top, float rule_top, float length)
{
  float free_from = 0;

  for (guint i = 0; i < ticks->len; i++)
    {
      const MonitorTick *tick = &g_array_index (ticks, MonitorTick, i);
      graphene_size_t size = lay_out (painter, tick->label);
      float x = get_x (painter, tick->position);
      float left = MIN (x - size.width / 2, painter->width - size.width);

      if (left < free_from)
        continue;
      draw_rule (painter, AXIS_OPACITY, MIN (x, painter->width - 1), rule_top, 1, length);
      draw_text (painter, left, label_top);
      free_from = left + size.width + GAP;
    }
}

static void
draw_bars (const Painter *painter, GArray *points)
{
  for (guint i = 0; i < points->len; i++)
    {
      double height = g_array_index (points, MonitorPoint, i).height;
      float left = roundf (get_x (painter, (double) i / points->len));
      float right = roundf (get_x (painter, (i + 1.0) / points->len));
      float bottom = roundf (get_y (painter, 0));
      float top;

      if (isnan (height))
        continue;

      /* The rare slow query is the one that matters, so no bar is too low to see. */
      top = MIN (roundf (get_y (painter, height)), bottom - LEAST_BAR);
      gtk_snapshot_append_color (
          painter->snapshot, &painter->accent,
          &GRAPHENE_RECT_INIT (left + 1, top, MAX (right - left - BAR_SPACING, 1), bottom - top));
    }
}

static void
trace_run (const Painter *painter, cairo_t *cr, GArray *points, guint first, guint end)
{
  for (guint i = first; i < end; i++)
    cairo_line_to (cr, get_x (painter, (i + 0.5) / points->len),
                   get_y (painter, g_array_index (points, MonitorPoint, i).height));
}

static void
draw_line (const Painter *painter, GArray *points)
{
  const GdkRGBA *accent = &painter->accent;
  graphene_rect_t bounds;
  cairo_t *cr;

  graphene_rect_inset_r (&painter->area, -GAP, -GAP, &bounds);
  cr = gtk_snapshot_append_cairo (painter->snapshot, &bounds);
  cairo_set_line_cap (cr, CAIRO_LINE_CAP_ROUND);
  cairo_set_line_join (cr, CAIRO_LINE_JOIN_ROUND);

  /* A second without a value breaks the line, since it is not a zero. */
  for (guint first = 0, end; first < points->len; first = end + 1)
    {
      for (end = first; end < points->len; end++)
        if (isnan (g_array_index (points, MonitorPoint, end).height))
          break;
      if (end == first)
        continue;

      trace_run (painter, cr, points, first, end);
      cairo_line_to (cr, get_x (painter, (end - 0.5) / points->len), get_y (painter, 0));
      cairo_line_to (cr, get_x (painter, (first + 0.5) / points->len), get_y (painter, 0));
      cairo_set_source_rgba (cr, accent->red, accent->green, accent->blue, AREA_OPACITY);
      cairo_fill (cr);

      /* A lone point has no length, and shows as the line's round cap. */
      trace_run (painter, cr, points, first, end);
      cairo_rel_line_to (cr, 0, 0);
      cairo_set_line_width (cr, end - first == 1 ? 5 : 2);
      gdk_cairo_set_source_rgba (cr, accent);
      cairo_stroke (cr);
    }
  cairo_destroy (cr);
}

static void
monitor_chart_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  MonitorChart *self = MONITOR_CHART (widget);
  const MonitorPlot *plot = self->plot;
  GtkStyleContext *style = gtk_widget_get_style_context (widget);
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (widget, NULL);
  Painter painter = { snapshot, layout, .width = (float) gtk_widget_get_width (widget) };
  float height = (float) gtk_widget_get_height (widget);
  graphene_size_t size;
  float line;
  float left;

  if (plot == NULL)
    return;

  gtk_style_context_get_color (style, &painter.foreground);
  gtk_style_context_lookup_color (style, "accent_color", &painter.accent);

  /* Wide enough for most labels, so that the axis does not jump as they change. */
  size = lay_out (&painter, "0.00 ms");
  line = size.height;
  left = size.width;
  for (guint i = 0; i < plot->y_ticks->len; i++)
    left =
        fmaxf (left, lay_out (&painter, g_array_index (plot->y_ticks, MonitorTick, i).label).width);
  left += GAP;

  graphene_rect_init (&painter.area, left, 2 * line + GAP, painter.width - left,
                      height - 4 * line - 3 * GAP);
  self->area = painter.area;

  lay_out (&painter, plot->y_title);
  draw_text (&painter, 0, 0);
  size = lay_out (&painter, plot->x_title);
  draw_text (&painter, get_x (&painter, 0.5) - size.width / 2, height - line);

  draw_y_axis (&painter, plot->y_ticks);
  draw_x_ticks (&painter, plot->x_ticks, get_y (&painter, 0) + GAP, get_y (&painter, 0), GAP - 1);
  (plot->bars ? draw_bars : draw_line) (&painter, plot->points);
  draw_x_ticks (&painter, plot->markers, line + GAP / 2.0f, get_y (&painter, 1),
                painter.area.size.height);
}

static gboolean
monitor_chart_query_tooltip (GtkWidget *widget,
                             int x,
                             int y,
                             gboolean keyboard,
                             GtkTooltip *tooltip)
{
  MonitorChart *self = MONITOR_CHART (widget);
  double position = ((float) x - self->area.origin.x) / self->area.size.width;
  const MonitorPoint *point;

  if (self->plot == NULL || !(position >= 0 && position < 1))
    return FALSE;

  point = &g_array_index (self->plot->points, MonitorPoint,
                          (guint) (position * self->plot->points->len));
  gtk_tooltip_set_text (tooltip, point->label);
  return point->label != NULL;
}

static void
monitor_chart_finalize (GObject *object)
{
  g_clear_pointer (&MONITOR_CHART (object)->plot, monitor_plot_free);
  G_OBJECT_CLASS (monitor_chart_parent_class)->finalize (object);
}

static void
monitor_chart_class_init (MonitorChartClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = monitor_chart_finalize;
  widget_class->snapshot = monitor_chart_snapshot;
  widget_class->query_tooltip = monitor_chart_query_tooltip;
  gtk_widget_class_set_css_name (widget_class, "chart");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void
monitor_chart_init (MonitorChart *self)
{
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
}

void
monitor_chart_set_plot (MonitorChart *self, MonitorPlot *plot)
{
  g_clear_pointer (&self->plot, monitor_plot_free);
  self->plot = plot;
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  plot->summary, -1);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}
