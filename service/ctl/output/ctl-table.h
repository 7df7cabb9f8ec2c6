/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <perfq.h>

#include "ctl-output.h"
#include "pq-field.h"

typedef enum
{
  CTL_COLUMN_TEXT,
  CTL_COLUMN_NUMBER,   /* aligned to the right */
  CTL_COLUMN_ELASTIC,  /* text that is cut to fit a terminal; one at most, best the last */
  CTL_COLUMN_OPTIONAL, /* a number; left out, from the right, when a terminal is too narrow */
} CtlColumnKind;

/* Add the columns, then the cells row by row. Every cell is made plain. */
typedef struct _CtlTable CtlTable;

CtlTable *ctl_table_new (void);
void ctl_table_free (CtlTable *self);

void ctl_table_add_column (CtlTable *self, const char *title, CtlColumnKind kind);

/* A narrow terminal keeps the columns that the user asked for, the count and the wall time; then
 * half of its width for the name; then one event, one percentile, the other events, and the rest.
 */
void ctl_table_add_field_column (CtlTable *self, const PqField *field, gboolean is_asked_for);

/* It gives way to the events when it is the same in every row. */
void ctl_table_add_app_column (CtlTable *self, gboolean is_constant);

void ctl_table_add (CtlTable *self, CtlStyle style, const char *text);
void ctl_table_take (CtlTable *self, CtlStyle style, char *text);
void ctl_table_add_count (CtlTable *self, guint64 count);
void ctl_table_add_duration (CtlTable *self, double ns);

/* With its unit and mark; "-" when @status has no number. */
void ctl_table_add_field_value (CtlTable *self, const PqField *field, PqValue value);
void ctl_table_add_value (CtlTable *self, double value, const char *unit, PerfEventStatus status);

/* Cuts lines at the terminal's edge, for a screen that must not scroll. */
void ctl_table_set_clipped (CtlTable *self);

/* Prints and forgets the rows added so far, so a stream calls it again and
 * again. The titles come first, and again whenever a column has had to grow. */
void ctl_table_print (CtlTable *self);

/* Prints all of it as a table of GitHub's Markdown instead. */
void ctl_table_print_markdown (CtlTable *self);

/* A line that explains the marks used and the columns left out, unless it has been said. */
void ctl_table_print_legend (CtlTable *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlTable, ctl_table_free)
