/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-profile.h"
#include "ctl-sample.h"

/* Turns a sample's registers and memory into a stack of @profile's. */
typedef struct _CtlUnwinder CtlUnwinder;

CtlUnwinder *ctl_unwinder_new (CtlProfile *profile);
void ctl_unwinder_free (CtlUnwinder *self);

/* @is_cut: (out): the outermost callers were not found, and CTL_CUT_FRAME stands for them */
const CtlStack *ctl_unwinder_unwind (CtlUnwinder *self, const CtlSample *sample, gboolean *is_cut);

/* (nullable) The path of a file that some stack came to, and that could not be read. */
const char *ctl_unwinder_get_unread_file (const CtlUnwinder *self);
