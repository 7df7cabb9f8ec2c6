/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-clickhouse-server.h"
#include "ctl-options.h"

/* "perfqctl export --clickhouse". @log (nullable) is --log. */
gboolean ctl_clickhouse_export (const CtlOptions *options,
                                const char *log,
                                const CtlClickhouseTarget *target,
                                gboolean follow,
                                gboolean from_start,
                                GError **error);
