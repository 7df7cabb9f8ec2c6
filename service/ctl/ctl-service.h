/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-options.h"
#include "perfq-bus.h"

/* A private connection to the bus that the options name. */
GDBusConnection *ctl_service_connect (const CtlOptions *options, GError **error);

/* Calls perfqd, which the bus starts if it can. A failure is in words for the user. */
GVariant *ctl_service_call (GDBusConnection *bus,
                            const char *path,
                            const char *interface,
                            const char *method,
                            GVariant *parameters,
                            const char *reply_type,
                            GError **error);

/* The a{sv} of one of the root's interfaces. */
GVariant *ctl_service_get_properties (GDBusConnection *bus, const char *interface, GError **error);

/* Whether @error says that perfqd or its bus is not there, which may pass. */
gboolean ctl_service_is_away (const GError *error);

/* From now on no call starts perfqd or asks for a password, so a command that runs on
 * lets an operator stop the one and decline the other. */
void ctl_service_stop_activating (void);

/* The same, and no call waits for longer than this. */
void ctl_service_set_unattended (int timeout_ms);

/* Closes and clears *@bus, if it is set. */
void ctl_service_disconnect (GDBusConnection **bus);
