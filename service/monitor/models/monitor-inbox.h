/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

/* Keeps perfqd's Batch signals for the main loop. perfqd sends no batch until the last has been
 * acknowledged, so the bus's own thread does that: a frame that is slow to draw loses nothing. */
typedef struct _MonitorInbox MonitorInbox;

/* @tables is the signal's aa{sv}, and @n_lost what the subscription has lost so far. */
typedef void (*MonitorBatchFunc) (gpointer user_data, guint64 n_lost, GVariant *tables);

/* @func is called in the main context, after input and drawing. */
MonitorInbox *monitor_inbox_new (GDBusConnection *bus,
                                 const char *owner,
                                 MonitorBatchFunc func,
                                 gpointer user_data);

/* Hands over what it still has. */
void monitor_inbox_close (MonitorInbox *self);
