/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Runs “perfqctl doctor --self-test --json” in this process. Asserts that just the checks
 * named, apart by spaces, fail and are skipped, and that only a failure makes it an error. */
void expect_self_test (const char *failed, const char *skipped);
