/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "monitor-service.h"

#define MONITOR_TYPE_TARGET (monitor_target_get_type ())
G_DECLARE_FINAL_TYPE (MonitorTarget, monitor_target, MONITOR, TARGET, GObject)

/* What the window shows and controls: one application, or all.
 *
 * It emits ::switched when that becomes another, ::changed for anything that the functions below
 * would answer differently but for counts, and ::problem with a sentence when a change fails. */
struct _MonitorTarget
{
  GObject parent_instance;

  MonitorService *service; /* (owned) */
  MonitorApp *app;         /* (owned) NULL for all */

  char *dismissed; /* (owned) (nullable) the banner that the user has closed */

  /* private */
  guint n_calls;     /* under way; until they end, the getters give what was asked for */
  int asked_enabled; /* or -1 */
  char *asked_list;  /* (owned) (nullable) */
};

MonitorTarget *monitor_target_new (MonitorService *service);
void monitor_target_switch (MonitorTarget *self, MonitorApp *app);

/* Returns (transfer none) its applications in turn, then NULL. */
MonitorApp *monitor_target_get_app (MonitorTarget *self, guint position);

/* Those that the window has taken. */
guint64 monitor_target_count_results (MonitorTarget *self);

/* Rows go by an application's name and user, so namesakes share theirs. Returns @key with those
 * two filled in, or NULL for all applications. */
const PqRow *monitor_target_get_key (MonitorTarget *self, PqRow *key);

/* For all applications: whether any counts, or with none, whether the next one will. */
gboolean monitor_target_get_enabled (MonitorTarget *self);
const char *monitor_target_get_event_list (MonitorTarget *self);
guint monitor_target_get_sample_every (MonitorTarget *self);
guint64 monitor_target_get_n_dropped (MonitorTarget *self);

/* Why @metric has no number in the application at @app_path, or with NULL in any of its own. */
const char *
monitor_target_explain (MonitorTarget *self, const char *app_path, const MonitorMetric *metric);

/* Asks its applications which events they can count. */
void monitor_target_probe (MonitorTarget *self);

void monitor_target_set_enabled (MonitorTarget *self, gboolean enabled);
void monitor_target_toggle_event (MonitorTarget *self, const char *event);
void monitor_target_choose_preset (MonitorTarget *self, const char *preset);
void monitor_target_reset (MonitorTarget *self);
