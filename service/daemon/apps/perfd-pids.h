/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Turns the pids that an application gives, which are those of its relay's pid namespace, into
 * ours. */
typedef struct _PerfdPids PerfdPids;

/* @relay: the connection's process, according to the bus; @claimed: the same, according to itself
 */
PerfdPids *perfd_pids_new (guint32 relay, guint32 claimed);
void perfd_pids_free (PerfdPids *self);

/* Processes may have come since the last call. This allows one search for them. */
void perfd_pids_expire (PerfdPids *self);

/* 0 if the process has gone without being seen, or perfqd may not look at it. */
guint32 perfd_pids_translate (PerfdPids *self, guint32 claimed);
