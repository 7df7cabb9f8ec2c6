/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-types.h"

/* The address that "session", "system", an address or NULL stands for.
 * "none" gives G_IO_ERROR_NOT_CONNECTED. Reads the environment. */
char *perf_address_resolve (const char *bus, GError **error);
