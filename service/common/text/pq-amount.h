/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Amounts as people type them. GLib prints sizes, but reads neither them nor durations.
 * Errors are G_OPTION_ERROR_BAD_VALUE. */

/* An amount in @unit: "10ms", "1.5 s" or "1h30m" for "ns"; "4 KiB" for "bytes";
 * "100", "1,000", "2.5M" or "1e6" for a count; "5%". A long double holds any count exactly. */
gboolean pq_parse_quantity (const char *text, const char *unit, long double *value, GError **error);

gboolean pq_parse_duration (const char *text, guint64 *ns, GError **error);

/* A whole number from @min to @max. */
gboolean
pq_parse_count (const char *text, guint64 min, guint64 max, guint64 *count, GError **error);

/* The value of --limit: a number from 1, or "all", which gives @max. */
gboolean pq_parse_limit (const char *text, guint64 max, guint64 *limit, GError **error);
