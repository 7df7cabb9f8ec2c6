/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

/* GDBus queues incoming calls without bound. This answers those that would
 * take too much memory with LimitExceeded, before they are queued. */
void perfd_gate_install (GDBusConnection *connection);
