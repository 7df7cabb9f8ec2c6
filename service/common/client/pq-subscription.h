/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-batch.h"
#include "pq-client.h"

/* Results as they reach perfqd. Its callback runs in the thread-default main context of its start.
 * Zeroed, it is ended. */
typedef struct _PqSubscription PqSubscription;

/* @batch: NULL once for each signal, before its tables, when @n_dropped is up to date */
typedef void (*PqBatchFunc) (PqBatch *batch, gpointer user_data);

struct _PqSubscription
{
  gboolean own_only;
  guint64 n_dropped; /* matching results that came faster than they were taken */
  gboolean is_lost;  /* perfqd has gone */
  GError *error;     /* (owned) (nullable) a batch could not be read, and no more will be */

  /* private */
  GDBusConnection *bus; /* (owned) (nullable) */
  guint32 id;
  guint handlers[2];
  PqBatchFunc func;
  gpointer user_data;
};

/* The next batch is asked for only when @func has returned, so a slow one makes perfqd drop and
 * count, and not this process grow. @options: an a{sv} for Subscribe */
gboolean pq_subscription_start (PqSubscription *self,
                                GDBusConnection *bus,
                                GVariant *options,
                                PqBatchFunc func,
                                gpointer user_data,
                                GError **error);

/* perfqd ends its side when the connection closes. */
void pq_subscription_clear (PqSubscription *self);
