/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-options.h"

/* "perfqctl export --prometheus": serves until SIGINT or SIGTERM. @listen and
 * @max_series (nullable) are as typed. It uses the bus, --app and --name of @options. */
gboolean ctl_prometheus_serve (const CtlOptions *options,
                               const char *listen,
                               const char *max_series,
                               GError **error);
