/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "measure.h"
#include "perfq-bus.h"

#include <perfq.h>

/* A private bus, with a perfqd and applications on it. */

#define N_NAMES 10000

/* Within a build folder. */
#define PERFQD "/service/daemon/perfqd"
#define PERFQCTL "/service/ctl/perfqctl"

extern GDBusConnection *connection;
extern char *names[N_NAMES];

void rig_set_up (gboolean as_json);
void rig_tear_down (void);

/* Exits if there is one. */
void check (const GError *error);

void report (const char *what, double value, const char *unit);
void report_at_most (const char *what, double value, const char *unit, double target);
void report_at_least (const char *what, double value, const char *unit, double target);

/* In seconds. */
double read_clock (clockid_t clock);
double get_cpu_seconds (GSubprocess *process);

/* A property of perfqd's; 0 while it is not there. */
guint64 get_count (const char *property);

/* @option is nullable. */
GSubprocess *start_perfqd (const char *program, gboolean with_log, const char *option);
void stop_perfqd (GSubprocess *perfqd);

/* Without a @name it is not connected. */
PerfEventsCounters *new_app (const char *name);
void sync_app (PerfEventsCounters *app);

/* With 100 different names in turn. */
void run_queries (PerfEventsCounters *app, guint n, guint first_name);

void measure_reports (void);
void measure_signals (void);
