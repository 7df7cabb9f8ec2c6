/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-pids.h"
#include "perfq-dbus.h"

/* The processes of one application, as its Processes and Pids show them. An idle relay does not
 * notice when one is killed, so each is watched from here. */
typedef struct _PerfdMembers PerfdMembers;

/* Begins with the connection's process alone. @facts must outlive it. */
PerfdMembers *perfd_members_new (PerfqDBusApp *facts);
void perfd_members_free (PerfdMembers *self);

/* @claims: the `pids` of a Collector's `state` */
void perfd_members_update (PerfdMembers *self, PerfdPids *pids, GVariant *claims);
gboolean perfd_members_contain (PerfdMembers *self, guint32 pid);
