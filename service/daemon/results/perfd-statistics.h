/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-filter.h"

/* A bounded set of rows, one for each user, application name and query name. */
typedef struct _PerfdStatistics PerfdStatistics;

PerfdStatistics *perfd_statistics_new (void);
void perfd_statistics_free (PerfdStatistics *self);

void perfd_statistics_add (PerfdStatistics *self, const PqResult *result);
void perfd_statistics_reset (PerfdStatistics *self, const PerfdFilter *filter);

/* One page of GetStatistics: returns its `rows`, and adds to its `info`. */
GVariant *
perfd_statistics_describe (PerfdStatistics *self, const PerfdFilter *filter, GVariantDict *info);

/* The same for GetStatisticsTable and its `table`. */
GVariant *
perfd_statistics_tabulate (PerfdStatistics *self, const PerfdFilter *filter, GVariantDict *info);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfdStatistics, perfd_statistics_free)
