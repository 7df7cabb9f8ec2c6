/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>
#include <math.h>

/* The columns that a table can be sorted by, beside its numeric ones, which count from 0. */
enum
{
  MONITOR_COLUMN_NAME = -1,
  MONITOR_COLUMN_APP = -2,
  MONITOR_COLUMN_TIME = -3,
};

typedef struct
{
  int column;
  gboolean descending;
} MonitorOrder;

static inline int
monitor_order_apply (MonitorOrder order, int ascending)
{
  return order.descending ? -ascending : ascending;
}

/* A missing number is not a small one: it comes last in either direction. */
static inline int
monitor_order_numbers (MonitorOrder order, double a, double b)
{
  if (isnan (a) || isnan (b))
    return !!isnan (a) - !!isnan (b);
  return monitor_order_apply (order, (a > b) - (a < b));
}
