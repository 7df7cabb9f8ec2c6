/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Takes @text. */
void perf_report_queue (char *text);

/* Writes messages straight to standard error from now on. It is for the child of
 * a connected process, whose threads may have held any lock that logging takes. */
void perf_report_bypass_glib (void);

/* Logs the queued messages. Log handlers are the host's code and may run
 * queries, so this is called only where the library could be entered anew. */
void perf_report_flush (void);
