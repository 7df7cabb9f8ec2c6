/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

/* perfqd's place on the bus: a connection that owns the name, and is replaced
 * if the bus stops reading it. Its signals are:
 *
 *   connected (GDBusConnection *)  export objects there; the name follows
 *   peer-gone (const char *)       that unique name has left
 *   lost (const char *why)         the bus or the name has gone for good */
#define PERFD_TYPE_BUS (perfd_bus_get_type ())
G_DECLARE_FINAL_TYPE (PerfdBus, perfd_bus, PERFD, BUS, GObject)

/* @quiet: whether to broadcast no results, as on the system bus, where any user can listen. */
PerfdBus *perfd_bus_new (const char *address, gboolean quiet);
gboolean perfd_bus_open (PerfdBus *self, GError **error);

/* Keeps @skeleton exported on the root object. Call it before opening. */
void perfd_bus_export (PerfdBus *self, gpointer skeleton);

/* From the root object. @peer is NULL to broadcast. */
void perfd_bus_emit (PerfdBus *self,
                     const char *peer,
                     const char *interface,
                     const char *member,
                     GVariant *parameters);
/* FALSE if it is quiet, and while the bus is behind with what it has been sent. */
gboolean perfd_bus_may_broadcast (PerfdBus *self);

/* Emits ::peer-gone later if @peer left before the caller began to care. */
void perfd_bus_check_peer (PerfdBus *self, const char *peer);
