/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-access.h"
#include "pq-result.h"

typedef struct
{
  char *event; /* (owned) as results name it */
  guint64 value;
  int index; /* in the list of the last result, or -1 */
} PerfdThreshold;

/* A method's options, most of which choose results. */
typedef struct
{
  char *app;          /* (owned) (nullable) */
  GPatternSpec *name; /* (owned) (nullable) */
  guint64 uid;
  guint64 pid;
  guint64 min_wall_ns;
  GArray *thresholds; /* (owned) (element-type PerfdThreshold) */
  guint64 schema_serial;
  guint64 cursor;
} PerfdFilter;

/* Refuses an option that is not in @allowed. */
gboolean perfd_check_options (GVariant *options, const char *const *allowed, GError **error);

PerfdFilter *perfd_filter_new (GVariant *options, const char *const *allowed, GError **error);
void perfd_filter_free (PerfdFilter *self);

gboolean
perfd_filter_match_names (const PerfdFilter *self, guint32 uid, const char *app, const char *name);
gboolean perfd_filter_match (PerfdFilter *self, const PqResult *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfdFilter, perfd_filter_free)
