/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-target.h"

#include <adwaita.h>

#define MONITOR_TYPE_VIEW (monitor_view_get_type ())
G_DECLARE_DERIVABLE_TYPE (MonitorView, monitor_view, MONITOR, VIEW, AdwBin)

/* A part of the window that shows the target. No result touches a widget: a view looks at the
 * models twice a second while it is on screen, and at once when the target changes. */
struct _MonitorViewClass
{
  AdwBinClass parent_class;

  void (*attach) (MonitorView *self, MonitorTarget *target); /* (nullable) */
  void (*refresh) (MonitorView *self, MonitorTarget *target);
  gboolean (*is_empty) (MonitorView *self, MonitorTarget *target); /* (nullable) also off screen */
  void (*search) (MonitorView *self); /* (nullable) focuses its search entry */
};

void monitor_view_attach (MonitorView *self, MonitorTarget *target);
MonitorTarget *monitor_view_get_target (gpointer self);
void monitor_view_refresh (gpointer self);
gboolean monitor_view_is_empty (MonitorView *self);
void monitor_view_search (MonitorView *self);
