/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-result.h"

/* Results of one application and one event list, gathering as the columns of a Batch. */
typedef struct _PerfdTable PerfdTable;

/* Empty, for results like @first. */
PerfdTable *perfd_table_new (const PerfdResult *first);
void perfd_table_free (PerfdTable *self);

gboolean perfd_table_accepts (const PerfdTable *self, const PerfdResult *result);
void perfd_table_add (PerfdTable *self, const PerfdResult *result);
/* About what it takes on the bus. */
gsize perfd_table_get_size (const PerfdTable *self);
/* A full reference, in one block of memory. */
GVariant *perfd_table_describe (const PerfdTable *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfdTable, perfd_table_free)
