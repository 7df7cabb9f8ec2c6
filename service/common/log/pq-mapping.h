/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* SQLite maps a database's -shm file, and touching a mapped file that somebody has cut short
 * raises SIGBUS. After this call the calling thread finds zeros there instead. */
void pq_mapping_guard_thread (void);

/* How often that has happened to this thread. A connection that was open then must be closed. */
guint pq_mapping_count_faults (void);
