/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "demo-runner.h"

#include <stdio.h>

/* Runs the SQL in stream as it arrives, and then repeat - 1 more times. name is for messages.
 * With no database_path, each time starts from an empty database. */
gboolean demo_script_run (DemoRunner *runner,
                          FILE *stream,
                          const char *name,
                          const char *database_path,
                          int repeat,
                          GError **error);
