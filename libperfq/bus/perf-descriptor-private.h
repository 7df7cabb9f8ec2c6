/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>
#include <sys/types.h>

/* A descriptor that we keep in the host's table. Hosts close what they do not own and use the
 * numbers again, so it is known by its inode. Zeroed, it is closed. */
typedef struct
{
  int fd; /* above 2, or 0 */
  dev_t device;
  ino_t inode;
} PerfDescriptor;

/* Takes what a call that opens returned. Fails with errno if that did, or if it leaves the host
 * fewer than @n_spare numbers. The caller keeps fork waiting from before that call. */
gboolean perf_descriptor_keep (PerfDescriptor *self, int fd, guint n_spare);

/* The number, or -1 unless it is still ours. */
int perf_descriptor_get (const PerfDescriptor *self);
void perf_descriptor_close (PerfDescriptor *self);
