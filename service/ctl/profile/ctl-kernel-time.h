/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-profile.h"
#include "pq-result.h"

/* An unprivileged sampler gets no sample while a thread is in the kernel, but can count those that
 * it missed. Where the thread changed queries meanwhile, they are shared out by how far each
 * name's samples fall short of the CPU time in its results. */
typedef struct
{
  guint64 unseen_ns;      /* to be shared out */
  gboolean lacks_results; /* some were dropped, or had no CPU time */
  GHashTable *names;      /* (owned) private */
} CtlKernelTime;

void ctl_kernel_time_init (CtlKernelTime *self);
void ctl_kernel_time_clear (CtlKernelTime *self);

void ctl_kernel_time_add_result (CtlKernelTime *self, const PqResult *result);
void ctl_kernel_time_add_used (CtlKernelTime *self, const char *name, guint64 cpu_ns);

/* What chance could explain goes under CTL_UNKNOWN_QUERY. */
void ctl_kernel_time_share_out (CtlKernelTime *self, CtlProfile *profile);
