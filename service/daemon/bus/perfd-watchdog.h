/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

/* dbus-daemon counts a message against its sender until every recipient has
 * read it, and at its limit stops reading that sender. So one stopped client
 * can silence a connection. This notices, and does nothing while nothing is sent. */
typedef struct _PerfdWatchdog PerfdWatchdog;

/* The bus ignores the watched connection, but has answered @fresh. May free the watchdog. */
typedef void (*PerfdStalledFunc) (GDBusConnection *fresh, gpointer user_data);

PerfdWatchdog *perfd_watchdog_new (GDBusConnection *connection,
                                   const char *address,
                                   PerfdStalledFunc stalled,
                                   gpointer user_data);
void perfd_watchdog_free (PerfdWatchdog *self);

/* Notes bytes that are about to be sent. */
void perfd_watchdog_count (PerfdWatchdog *self, gsize size);
/* Whether too many of those are not yet known to have reached the bus. */
gboolean perfd_watchdog_is_behind (PerfdWatchdog *self);
