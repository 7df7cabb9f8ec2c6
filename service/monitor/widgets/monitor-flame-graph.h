/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-flame.h"

#include <gtk/gtk.h>

#define MONITOR_TYPE_FLAME_GRAPH (monitor_flame_graph_get_type ())
G_DECLARE_FINAL_TYPE (MonitorFlameGraph, monitor_flame_graph, MONITOR, FLAME_GRAPH, GtkWidget)

/* Draws callers above the functions that they call, as the child of a GtkViewport. A click or an
 * arrow key zooms to a frame, and it emits ::zoomed. */

/* @flame (nullable) is borrowed, and must have some time in it. */
void monitor_flame_graph_set_flame (MonitorFlameGraph *self, const MonitorFlame *flame);

void monitor_flame_graph_zoom (MonitorFlameGraph *self, guint frame);
guint monitor_flame_graph_get_zoom (MonitorFlameGraph *self);
