/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-row.h"
#include "ctl-service.h"

/* perfqd's statistics at one moment. */
typedef struct
{
  GPtrArray *rows;   /* (owned) of CtlRow, oldest first */
  GHashTable *index; /* (owned) the same rows, as a set */
  GArray *bounds_ns; /* (owned) of guint64: where the rows' buckets end */
  guint64 since_ns;
  guint64 now_ns;
  gboolean own_only;
} CtlStatistics;

CtlStatistics *ctl_statistics_new (void);
void ctl_statistics_free (CtlStatistics *self);

/* Takes @row. */
void ctl_statistics_add (CtlStatistics *self, CtlRow *row);

/* The rows that pass --app NAME and --name. */
CtlStatistics *ctl_statistics_fetch (GDBusConnection *bus, const CtlFilter *filter, GError **error);

/* The same, but an --app that has no rows and is not connected is an error. */
CtlStatistics *
ctl_statistics_require (GDBusConnection *bus, const CtlFilter *filter, GError **error);

/* What each row of @now has gained since @before (nullable), even if that is nothing. */
CtlStatistics *ctl_statistics_new_gain (const CtlStatistics *now, const CtlStatistics *before);

#define CTL_OWN_ONLY_NOTE "Only your own applications are shown; the others need authorisation."

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlStatistics, ctl_statistics_free)
