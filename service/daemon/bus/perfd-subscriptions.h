/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-access.h"
#include "perfd-bus.h"
#include "perfd-filter.h"

/* The clients that want every result, each with a bounded backlog of its own. */
typedef struct _PerfdSubscriptions PerfdSubscriptions;

PerfdSubscriptions *perfd_subscriptions_new (PerfdBus *bus);
void perfd_subscriptions_free (PerfdSubscriptions *self);

/* Takes @filter. Returns the subscription's number, or 0. */
guint perfd_subscriptions_add (PerfdSubscriptions *self,
                               const PerfdCaller *caller,
                               PerfdFilter *filter,
                               GError **error);
gboolean
perfd_subscriptions_remove (PerfdSubscriptions *self, const char *peer, guint id, GError **error);
gboolean perfd_subscriptions_acknowledge (PerfdSubscriptions *self,
                                          const char *peer,
                                          guint id,
                                          GError **error);

void perfd_subscriptions_offer (PerfdSubscriptions *self, const PqResult *result);
/* Sends what has been offered to those who are ready for it. */
void perfd_subscriptions_flush (PerfdSubscriptions *self);
