/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-collector.h"

/* Serves the methods that read results, subscriptions and statistics, and
 * confines a caller without authority to its own. */
typedef struct
{
  PerfdResults *results;
  PerfdCollector *collector;
} PerfdReaders;

/* @self must stay for as long as the main loop runs. */
void perfd_readers_serve (PerfdReaders *self);
