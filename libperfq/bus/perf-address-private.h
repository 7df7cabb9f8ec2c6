/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-types.h"
#include <sys/socket.h>
#include <sys/un.h>

#define PERF_MAX_BUS_SOCKETS 4

/* Where a bus is: the sockets to try in turn. */
typedef struct
{
  char text[200];
  guint n_sockets;
  struct sockaddr_un sockets[PERF_MAX_BUS_SOCKETS];
  socklen_t lengths[PERF_MAX_BUS_SOCKETS];
} PerfAddress;

/* The bus of "perfqctl run", which wins over any other; NULL unless the process is under it. */
const char *perf_address_get_run_bus (void);

/* Finds the bus that "session", "system", an address or NULL stands for.
 * "none" gives G_IO_ERROR_NOT_CONNECTED. Reads the environment. */
gboolean perf_address_resolve (PerfAddress *self, const char *bus, GError **error);
