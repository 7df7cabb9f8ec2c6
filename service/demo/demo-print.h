/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <perfq.h>
#include <sqlite3.h>

/* The first rows of a statement's answer, and how many there were. */
typedef struct
{
  GString *text; /* (owned) (nullable) */
  guint64 count;
} DemoRows;

#define DEMO_ROWS_INIT                                                                             \
  {                                                                                                \
    NULL, 0                                                                                        \
  }

void demo_rows_add (DemoRows *self, sqlite3_stmt *stmt);
void demo_rows_clear (DemoRows *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (DemoRows, demo_rows_clear)

/* Appends a query's name, its rows (nullable) and the table of its result, which is NULL when the
 * query was not counted. */
void demo_format_query (GString *output,
                        PerfEventsCounters *counters,
                        const char *name,
                        const DemoRows *rows,
                        PerfResult *result);

/* Writes to standard output at once. */
gboolean demo_print (GString *output, GError **error);
void demo_print_error (const GError *error);
