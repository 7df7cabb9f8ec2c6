/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-log-source.h"

/* Does what is to be done with the rows that @file has now. */
typedef gboolean (*CtlRoundFunc) (PqLogFile *file, gpointer user_data, GError **error);

/* Opens the log and calls @func: once, or with @follow every second until a signal ends the
 * program. Then an error is reported once and outwaited, unless it is G_IO_ERROR_BUSY or
 * the output has failed. @given (nullable) is --log. */
gboolean ctl_follow_log (const CtlOptions *options,
                         const char *given,
                         gboolean follow,
                         CtlRoundFunc func,
                         gpointer user_data,
                         GError **error);
