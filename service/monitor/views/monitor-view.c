/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-view.h"

/* Any faster and the numbers cannot be read. */
#define REFRESH_MS 500

typedef struct
{
  MonitorTarget *target; /* (owned) */
  guint timer_id;
  guint soon_id;
} MonitorViewPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (MonitorView, monitor_view, ADW_TYPE_BIN)

MonitorTarget *
monitor_view_get_target (gpointer self)
{
  MonitorViewPrivate *priv = monitor_view_get_instance_private (self);

  return priv->target;
}

void
monitor_view_refresh (gpointer self)
{
  if (gtk_widget_get_mapped (self))
    MONITOR_VIEW_GET_CLASS (self)->refresh (self, monitor_view_get_target (self));
}

gboolean
monitor_view_is_empty (MonitorView *self)
{
  MonitorViewClass *klass = MONITOR_VIEW_GET_CLASS (self);

  return klass->is_empty != NULL && klass->is_empty (self, monitor_view_get_target (self));
}

void
monitor_view_search (MonitorView *self)
{
  if (MONITOR_VIEW_GET_CLASS (self)->search != NULL)
    MONITOR_VIEW_GET_CLASS (self)->search (self);
}

static gboolean
on_timer (gpointer self)
{
  monitor_view_refresh (self);
  return G_SOURCE_CONTINUE;
}

static void
on_soon (gpointer self)
{
  MonitorViewPrivate *priv = monitor_view_get_instance_private (self);

  priv->soon_id = 0;
  monitor_view_refresh (self);
}

/* One setting of the root changes every application, and each of them says so. */
static void
on_target_changed (MonitorView *self)
{
  MonitorViewPrivate *priv = monitor_view_get_instance_private (self);

  if (priv->soon_id == 0 && priv->timer_id != 0)
    priv->soon_id = g_idle_add_once (on_soon, self);
}

void
monitor_view_attach (MonitorView *self, MonitorTarget *target)
{
  MonitorViewPrivate *priv = monitor_view_get_instance_private (self);

  priv->target = g_object_ref (target);
  g_signal_connect_object (target, "changed", G_CALLBACK (on_target_changed), self,
                           G_CONNECT_SWAPPED);
  if (MONITOR_VIEW_GET_CLASS (self)->attach != NULL)
    MONITOR_VIEW_GET_CLASS (self)->attach (self, target);
}

static void
monitor_view_map (GtkWidget *widget)
{
  MonitorView *self = MONITOR_VIEW (widget);
  MonitorViewPrivate *priv = monitor_view_get_instance_private (self);

  MONITOR_VIEW_GET_CLASS (self)->refresh (self, priv->target);
  GTK_WIDGET_CLASS (monitor_view_parent_class)->map (widget);
  priv->timer_id = g_timeout_add (REFRESH_MS, on_timer, self);
}

static void
monitor_view_unmap (GtkWidget *widget)
{
  MonitorViewPrivate *priv = monitor_view_get_instance_private (MONITOR_VIEW (widget));

  g_clear_handle_id (&priv->timer_id, g_source_remove);
  g_clear_handle_id (&priv->soon_id, g_source_remove);
  GTK_WIDGET_CLASS (monitor_view_parent_class)->unmap (widget);
}

static void
monitor_view_finalize (GObject *object)
{
  MonitorViewPrivate *priv = monitor_view_get_instance_private (MONITOR_VIEW (object));

  g_clear_object (&priv->target);
  G_OBJECT_CLASS (monitor_view_parent_class)->finalize (object);
}

static void
monitor_view_class_init (MonitorViewClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = monitor_view_finalize;
  GTK_WIDGET_CLASS (klass)->map = monitor_view_map;
  GTK_WIDGET_CLASS (klass)->unmap = monitor_view_unmap;
}

static void
monitor_view_init (MonitorView *self)
{
}
