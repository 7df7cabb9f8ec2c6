/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-filter.h"
#include "pq-log-file.h"

/* Which row of the log is whose child. A child may be logged before or after its parent, so this
 * reads all the rows at once, and keeps some 60 bytes for each. */
typedef struct _PqLineage PqLineage;

typedef struct
{
  gint64 row;
  gint64 parent_row;
} PqDescendant;

/* Of the rows that pass the --app of @filter. It notes which of them have its labels, and their
 * values for the label @key (nullable). */
PqLineage *
pq_lineage_read (PqLogFile *file, const PqFilter *filter, const char *key, GError **error);
void pq_lineage_free (PqLineage *self);

/* 0 for a root, and if the parent is not in the log. */
gint64 pq_lineage_get_parent (const PqLineage *self, gint64 row);

/* Whether the log lacks one of its ancestors, which may still be running. */
gboolean pq_lineage_is_orphan (const PqLineage *self, gint64 row);

/* A new array of PqDescendant: each after its parent, and otherwise in the order of starting. */
GArray *pq_lineage_list_descendants (const PqLineage *self, gint64 row);

/* Whether each of the filter's labels is on the row or on one of its ancestors. */
gboolean pq_lineage_has_labels (const PqLineage *self, gint64 row);

/* (nullable) The row's own value for the key, or else that of its nearest ancestor with one. Equal
 * values are equal pointers. */
const char *pq_lineage_get_value (const PqLineage *self, gint64 row);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PqLineage, pq_lineage_free)
