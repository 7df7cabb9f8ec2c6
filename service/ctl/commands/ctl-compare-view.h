/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-gate.h"
#include "ctl-listing.h"

/* What "compare" has found. The arrays are of PqRow, from the later side if that has the name. */
typedef struct
{
  const CtlListing *listing;
  PqComparison comparison;
  CtlGate gate;          /* (owned) */
  const char *titles[2]; /* (nullable) the files, if whole logs are compared */
  gboolean markdown;

  GPtrArray *common;   /* (owned) the greatest rise first */
  GPtrArray *added;    /* (owned) */
  GPtrArray *vanished; /* (owned) */
} CtlCompareView;

/* Fills in the arrays. Thresholds apply to the later side, if that has the name. */
void ctl_compare_view_select (CtlCompareView *self);

void ctl_compare_view_print (const CtlCompareView *self);
void ctl_compare_view_clear (CtlCompareView *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CtlCompareView, ctl_compare_view_clear)
