/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "bus/perf-client-private.h"

/* Sees a client through its process's forks and exit, until it is removed. */
void perf_lifecycle_add (PerfClient *client);
void perf_lifecycle_remove (PerfClient *client);
