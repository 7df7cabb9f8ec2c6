/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Starts pkttyagent, once, if there is a terminal on which polkit could ask for a password. An
 * agent that the session has already takes precedence. It ends with this process. */
void pq_agent_start (void);
