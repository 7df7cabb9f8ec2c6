/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-apps.h"
#include "ctl-series.h"

/* Prometheus's text format, version 0.0.4. */
#define CTL_EXPOSITION_TYPE "text/plain; version=0.0.4; charset=utf-8"

void ctl_exposition_add_queries (GString *text, CtlSeries *series);

/* @apps are CtlApps, by name and pid. */
void ctl_exposition_add_service (GString *text, const CtlRoot *root, GPtrArray *apps);
