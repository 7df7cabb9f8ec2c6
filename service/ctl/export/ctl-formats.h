/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-log-source.h"

/* Each writes the rows of @cursor, up to the id @last, to standard output. The caller checks the
 * cursor and the output. They read the rows twice, in place of keeping them. */

gboolean ctl_write_csv (PqCursor *cursor, gint64 last, GError **error);
gboolean ctl_write_trace (PqCursor *cursor, gint64 last, GError **error);
