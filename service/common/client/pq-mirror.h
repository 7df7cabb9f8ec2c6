/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfq-dbus.h"

/* perfqd's objects as generated proxies, which follow every change. That is for a program whose
 * main loop never stops: the bus holds unread signals against perfqd, so a command that may be
 * suspended or wait on a pipe takes snapshots with pq-apps.h. */
typedef struct
{
  PerfqDBusControl *control;   /* (owned) */
  PerfqDBusResults *results;   /* (owned) it gets Batch, but no QueryFinished */
  GDBusObjectManager *manager; /* (owned) of the applications */
  GVariant *events;            /* (owned) from ListEvents */
  GVariant *presets;           /* (owned) from ListPresets */
} PqMirror;

/* It blocks, so call it in a thread. Signals come in the global main context. */
PqMirror *
pq_mirror_new (GDBusConnection *bus, const char *owner, GCancellable *cancellable, GError **error);
void pq_mirror_free (PqMirror *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PqMirror, pq_mirror_free)
