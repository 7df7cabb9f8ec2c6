/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Machines that the tests lack, as trees of files behind the kernel seam. */

/* Each is lines of "path: text", below /sys/bus/event_source/devices unless the path starts with
 * "/". */
extern const char fixture_intel_server[];
extern const char fixture_intel_hybrid[];
extern const char fixture_amd[];
extern const char fixture_arm64[];
extern const char fixture_big_little[];
extern const char fixture_tracefs[];

/* The line that says which processor it is, such as "x86,ven0002fam0019mod0011". */
#define FIXTURE_PROCESSOR(id) "/sys/devices/system/cpu/modalias: cpu:type:" id ":feature:,0000\n"

/* The root of a tree, which is perf_system_root until it is freed. */
typedef char Fixture;

Fixture *fixture_new (const char *files);
void fixture_add (Fixture *self, const char *files);
void fixture_free (Fixture *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Fixture, fixture_free)
