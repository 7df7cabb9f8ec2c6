/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* From now on SIGINT and SIGTERM only ask the program to stop, and interrupt a blocked read. */
void demo_signals_catch (void);

/* The signal that asked the program to stop, or 0. For any thread. */
int demo_signals_get_caught (void);
