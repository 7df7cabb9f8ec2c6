/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-result.h"

/* Collects what a table's cells cannot say, to say each thing once:
 * "unsupported: cycles, instructions; user-only: page-faults". Starts zeroed. */
typedef struct
{
  GArray *entries; /* (owned) (nullable) */
  guint n_said;
} CtlCaveats;

void ctl_caveats_add (CtlCaveats *self, const char *word, const char *event);
void ctl_caveats_add_flags (CtlCaveats *self, PerfEventFlags flags, const char *event);
void ctl_caveats_add_result (CtlCaveats *self, const PqResult *result);

/* What has been added since the last call; NULL if nothing has. */
char *ctl_caveats_take_new (CtlCaveats *self);

void ctl_caveats_clear (CtlCaveats *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CtlCaveats, ctl_caveats_clear)
