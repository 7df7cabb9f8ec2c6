/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

#define PERFQ_EXPORT __attribute__ ((visibility ("default")))

typedef struct _PerfDescriptorsHolder PerfDescriptorsHolder;
typedef struct _PerfEventInfo PerfEventInfo;
typedef struct _PerfEventValue PerfEventValue;
typedef struct _PerfEventsCounters PerfEventsCounters;
typedef struct _PerfQuery PerfQuery;
typedef struct _PerfResult PerfResult;

G_END_DECLS
