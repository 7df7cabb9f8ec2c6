/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-collector.h"

/* Serves the calls that wait for applications: the Control interface, on the
 * root and on each of them, and ProbeEvents. */
typedef struct _PerfdControl PerfdControl;

PerfdControl *perfd_control_new (PerfdBus *bus, PerfdSettings *settings, PerfdCollector *collector);
void perfd_control_free (PerfdControl *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfdControl, perfd_control_free)
