/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-descriptors-holder.h"
#include "perf-error.h"
#include "perf-event-info.h"
#include "perf-event-value.h"
#include "perf-events-counters.h"
#include "perf-metric.h"
#include "perf-query-carry.h"
#include "perf-query.h"
#include "perf-result.h"
