/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-collector.h"

/* Serves the methods that read results, subscriptions and statistics, and
 * confines a caller without authority to its own. */
typedef struct _PerfdReaders PerfdReaders;

/* It must stay for as long as the main loop runs. */
PerfdReaders *perfd_readers_new (PerfdBus *bus, PerfdResults *results, PerfdCollector *collector);
void perfd_readers_free (PerfdReaders *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfdReaders, perfd_readers_free)
