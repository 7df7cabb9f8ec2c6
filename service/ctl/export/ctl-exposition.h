/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-series.h"
#include "pq-apps.h"

/* Prometheus's text format, version 0.0.4. */
#define CTL_EXPOSITION_TYPE "text/plain; version=0.0.4; charset=utf-8"

void ctl_exposition_add_queries (GString *text, CtlSeries *series);

/* @apps are PqApps, by name and pid. */
void ctl_exposition_add_service (GString *text, const PqRoot *root, GPtrArray *apps);
