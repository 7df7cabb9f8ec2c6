/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* GLib reads only whole ISO 8601 times, which nobody types; this completes the rest for it. */

/* Nanoseconds since 1970, from "2h ago", "2h", "now", "yesterday", "yesterday 14:30", "14:30",
 * "2026-03-01", "2026-03-01 14:30", ISO 8601 or "@SECONDS". Without a zone it is that of @now. */
gboolean ctl_parse_time (const char *text, GDateTime *now, gint64 *time_ns, GError **error);
