/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

typedef enum
{
  ANYWHERE = 0,
  NEEDS_PERF = 1 << 0,        /* in user mode at least */
  NEEDS_KERNEL_MODE = 1 << 1, /* as root has */
  NEEDS_ROOT = 1 << 2,
  ALSO_UNPRIVILEGED = 1 << 3, /* root runs it a second time, as nobody */
} Needs;

/* Adds a test that runs in a new process, so that it may change the process for
 * good, and meets neither another test's messages nor the faults after a fork. */
void add_test (const char *path, Needs needs, void (*func) (void));

/* The library's messages so far that contain @text. */
guint count_messages (const char *text);
