/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* A name that a user typed never becomes part of a path. It is looked for
 * among a folder's entries, which ignores letter case and cannot leave the folder. */

/* The entries in natural order; none if the folder cannot be read. */
GStrv perf_sysfs_list (const char *folder);
const char *perf_sysfs_match (GStrv entries, const char *name);

/* The text of folder/name, without the space around it. */
char *perf_sysfs_read (const char *folder, const char *name);
gboolean perf_sysfs_read_number (const char *folder, const char *name, guint64 *number);

/* The guint members of a list such as "0-3,8", or NULL if one is above @max. */
GArray *perf_sysfs_parse_ranges (const char *text, guint max);

/* Put before every path in /sys and /proc; "" but for the tests' fixture trees. */
extern const char *perf_system_root;

char *perf_system_path (const char *format, ...) G_GNUC_PRINTF (1, 2);
