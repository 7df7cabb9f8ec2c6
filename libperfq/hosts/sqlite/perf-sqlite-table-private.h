/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-sqlite-private.h"

/* A read-only table that needs no CREATE. Each scan reads a fresh array of rows. */
typedef struct
{
  const char *name;
  const char *declaration;
  GPtrArray *(*dup_rows) (PerfSqliteTracer *tracer, GError **error);
  void (*get_column) (gpointer row, int column, sqlite3_context *context);
} PerfSqliteTable;

int perf_sqlite_table_add (const PerfSqliteTable *self, PerfSqliteTracer *tracer);
