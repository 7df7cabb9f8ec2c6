/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-types.h"

/* A private bus connection for talking to perfqd, in blocking style. But for
 * the three functions that say otherwise, only the bus thread may use it. */
typedef struct _PerfChannel PerfChannel;

typedef void (*PerfConfigureFunc) (GVariant *settings, gpointer user_data);

PerfChannel *perf_channel_new (PerfConfigureFunc configure, gpointer user_data);
void perf_channel_free (PerfChannel *self);

/* Any thread. Ends the present or next wait. */
void perf_channel_wake (PerfChannel *self);
/* Any thread. Every call fails from now on. */
void perf_channel_stop (PerfChannel *self);
/* In a forked child, lets go of the parent's connection. */
void perf_channel_abandon (PerfChannel *self);

/* Bracket the bus thread's life. */
void perf_channel_enter (PerfChannel *self);
void perf_channel_leave (PerfChannel *self);

gboolean perf_channel_is_stopped (PerfChannel *self);
/* Does nothing if the connection is open already. */
gboolean perf_channel_open (PerfChannel *self, const char *address, GError **error);
/* Returns after any event, or at that monotonic time unless it is -1. */
void perf_channel_wait (PerfChannel *self, gint64 until);
/* Only stopping cuts it short. */
void perf_channel_pause (PerfChannel *self, gint64 duration);

/* Calls Collector.Register on whoever has the name, who is then the service. */
GVariant *perf_channel_register (PerfChannel *self, GVariant *parameters, GError **error);
gboolean perf_channel_submit (PerfChannel *self, GVariant *parameters, GError **error);

/* Since perf_channel_register() was last called, the bus or the service has gone. */
gboolean perf_channel_is_lost (PerfChannel *self);
/* Since then, a service has taken the name. */
gboolean perf_channel_has_newcomer (PerfChannel *self);

/* Whether a call failed with the service's error of that short name. */
gboolean perf_channel_error_is (const GError *error, const char *name);
/* Whether it failed because there was no service to take it. */
gboolean perf_channel_error_is_absence (const GError *error);
