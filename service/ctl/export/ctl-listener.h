/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <libsoup/soup.h>

/* Accepts an HTTP server's clients, and bounds their number and the answers that they have yet to
 * read. Past either bound the oldest is cut off, so stalled clients cannot lock a scraper out. */
typedef struct _CtlListener CtlListener;

/* @address is ADDRESS:PORT, as typed. Clients are accepted once the main context runs. */
CtlListener *ctl_listener_new (SoupServer *server, const char *address, GError **error);
void ctl_listener_free (CtlListener *self);

/* ADDRESS:PORT, with the port that it was given. */
char *ctl_listener_dup_authority (CtlListener *self);

/* Whether the client that sent @message still has its side of the connection open. */
gboolean ctl_listener_is_awaited (CtlListener *self, SoupServerMessage *message);

/* Notes that @message's client holds @answer until it leaves. Clients may share one. */
void ctl_listener_charge (CtlListener *self, SoupServerMessage *message, GBytes *answer);

/* Lets go of the clients that have left. Call it after each turn of the main context. */
void ctl_listener_prune (CtlListener *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlListener, ctl_listener_free)
