/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfq-dbus.h"

/* Answers ListEvents, ListPresets and ListMetrics on @results. */
void perfd_catalogue_serve (PerfqDBusResults *results);
