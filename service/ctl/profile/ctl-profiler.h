/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-profile.h"
#include "ctl-sampling.h"
#include "pq-apps.h"

/* Makes one profile, on two threads of its own. Add applications or a command, then start it. */
typedef struct _CtlProfiler CtlProfiler;

/* @app: the name whose results it takes from the perfqd on @bus, and the profile's. NULL takes all,
 * and leaves the naming to the caller. */
CtlProfiler *ctl_profiler_new (GDBusConnection *bus,
                               const char *app,
                               const CtlSampling *sampling,
                               GError **error);
void ctl_profiler_free (CtlProfiler *self);

/* Those of its processes that cannot be sampled are noted. It fails if none can. */
gboolean ctl_profiler_add_app (CtlProfiler *self, const PqApp *app, GError **error);

/* Before the command starts. @fd: the area that it is to have */
gboolean ctl_profiler_expect_command (CtlProfiler *self, int fd, GError **error);
void ctl_profiler_add_command (CtlProfiler *self, GPid pid);

void ctl_profiler_start (CtlProfiler *self);
/* Whether the application or perfqd has gone. */
gboolean ctl_profiler_is_over (CtlProfiler *self);
/* Ends the sampling. Results may still come. */
void ctl_profiler_stop (CtlProfiler *self);

/* Waits a little for the last results. @is_sampled: the application counts only some queries */
CtlProfile *ctl_profiler_finish (CtlProfiler *self, gboolean is_sampled);
/* After that: the processes that ran queries under its name meanwhile, and were not followed. */
guint ctl_profiler_count_namesakes (CtlProfiler *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlProfiler, ctl_profiler_free)
