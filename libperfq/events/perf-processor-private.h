/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* A bit each, so that a table can name several. */
typedef enum
{
  PERF_VENDOR_OTHER = 1 << 0, /* or unknown, as when sysfs is hidden */
  PERF_VENDOR_INTEL = 1 << 1,
  PERF_VENDOR_AMD = 1 << 2,
  PERF_VENDOR_ARM = 1 << 3, /* the architecture, whoever made the processor */
} PerfVendor;

/* What decides the meaning of a generic event, and the top-down formulas. */
typedef struct
{
  guint8 vendor; /* a PerfVendor */
  guint8 family; /* these two are x86's */
  guint8 model;
  guint8 has_level_3; /* known only of Intel's */
} PerfProcessor;

PerfProcessor perf_processor_get (void);
