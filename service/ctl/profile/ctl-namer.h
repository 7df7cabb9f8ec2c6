/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-kernel-time.h"
#include "ctl-sample.h"
#include "pq-result.h"

/* Keeps the samples of each query until its result brings its final name. */
typedef struct
{
  CtlProfile *profile;
  CtlKernelTime *kernel_time; /* (nullable) hears what each name has used */
  guint64 end_ns;             /* of the profile, since the Unix epoch; G_MAXUINT64 until then */
  guint64 n_unknown;          /* samples whose query or its name was not found */
  guint64 n_early;            /* samples under the name that their query had at the time */
  guint64 n_settled;          /* queries so far */

  /* private */
  GHashTable *open; /* (owned) */
  GQueue by_age;
  struct _CtlRecent *recent; /* (owned) */
} CtlNamer;

void ctl_namer_init (CtlNamer *self, CtlProfile *profile, CtlKernelTime *kernel_time);
void ctl_namer_clear (CtlNamer *self);

/* For the query of @sample. */
void ctl_namer_add (CtlNamer *self, const CtlSample *sample, const CtlStack *stack, CtlSum sum);
/* @is_sampled: its process is, so that its CPU time counts */
void ctl_namer_take_result (CtlNamer *self, const PqResult *result, gboolean is_sampled);

gboolean ctl_namer_is_waiting (const CtlNamer *self);
/* Gives up on the results that have not come. */
void ctl_namer_finish (CtlNamer *self);
