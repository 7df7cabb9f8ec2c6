/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

/* An object manager asks the bus for every signal of the root too, and a thousand QueryFinished a
 * second cost more to parse than all the batches. This leaves it what it needs, while it lives. */
void monitor_narrow_matches (GDBusObjectManagerClient *manager);
