/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-client.h"
#include "pq-filter.h"
#include "pq-statistics.h"

/* The rows that pass --app NAME and --name. */
PqStatistics *pq_statistics_fetch (GDBusConnection *bus, const PqFilter *filter, GError **error);

/* The same, but an --app that has no rows and is not connected is an error. */
PqStatistics *pq_statistics_require (GDBusConnection *bus, const PqFilter *filter, GError **error);
