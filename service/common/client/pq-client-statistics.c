/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-client-statistics.h"

#include "pq-apps.h"
#include "pq-columns.h"

static gboolean
read_info (PqStatistics *self, GVariant *info, GError **error)
{
  PqColumns columns;
  const guint64 *bounds;
  gsize n_bounds;
  gboolean own_only = FALSE;

  pq_columns_init (&columns, info);
  pq_columns_get (&columns, "since-ns", "t", &self->since_ns);
  n_bounds = pq_columns_get_length (&columns, "bucket-bounds-ns");
  bounds = pq_columns_get_array (&columns, "bucket-bounds-ns", "at", n_bounds);
  if (!pq_columns_check (&columns, error))
    return FALSE;

  /* A pass that outlasts its verdict gets another, so the pages may differ in this. */
  g_variant_lookup (info, "own-only", "b", &own_only);
  self->own_only |= own_only;
  g_array_append_vals (g_array_set_size (self->bounds_ns, 0), bounds, n_bounds);
  return TRUE;
}

static gboolean
read_rows (PqStatistics *self, GVariant *rows, const PqFilter *filter, GError **error)
{
  for (gsize i = 0; i < g_variant_n_children (rows); i++)
    {
      g_autoptr (GVariant) variant = g_variant_get_child_value (rows, i);
      g_autoptr (PqRow) row = pq_row_new_from_variant (variant, self->bounds_ns->len, error);

      if (row == NULL)
        return FALSE;
      if (pq_filter_accepts_name (filter, row->name))
        pq_statistics_add (self, g_steal_pointer (&row));
    }
  return TRUE;
}

PqStatistics *
pq_statistics_fetch (GDBusConnection *bus, const PqFilter *filter, GError **error)
{
  g_autoptr (PqStatistics) self = pq_statistics_new ();
  gboolean more = FALSE;
  guint64 cursor = 0;

  self->now_ns = (guint64) g_get_real_time () * 1000;
  do
    {
      g_auto (GVariantDict) options = G_VARIANT_DICT_INIT (NULL);
      g_autoptr (GVariant) reply = NULL;
      g_autoptr (GVariant) rows = NULL;
      g_autoptr (GVariant) info = NULL;
      guint64 since_ns = self->since_ns;

      if (filter->app != NULL)
        g_variant_dict_insert (&options, "app", "s", filter->app);
      if (more)
        g_variant_dict_insert (&options, "cursor", "t", cursor);
      reply = pq_client_call (bus, PERFQ_ROOT_PATH, PERFQ_RESULTS_INTERFACE, "GetStatistics",
                              g_variant_new ("(@a{sv})", g_variant_dict_end (&options)),
                              "(aa{sv}a{sv})", error);
      if (reply == NULL)
        return NULL;

      g_variant_get (reply, "(@aa{sv}@a{sv})", &rows, &info);
      if (!read_info (self, info, error) || !read_rows (self, rows, filter, error))
        return NULL;
      if (more && since_ns != self->since_ns)
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED,
                       "The statistics were reset while they were being read.");
          return NULL;
        }
      more = g_variant_lookup (info, "cursor", "t", &cursor);
    }
  while (more);

  return g_steal_pointer (&self);
}

PqStatistics *
pq_statistics_require (GDBusConnection *bus, const PqFilter *filter, GError **error)
{
  g_autoptr (PqStatistics) self = pq_statistics_fetch (bus, filter, error);
  g_autoptr (GPtrArray) apps = NULL;

  if (self == NULL || self->rows->len > 0 || filter->name != NULL)
    return g_steal_pointer (&self);

  apps = pq_apps_require (bus, filter, error);
  return apps != NULL ? g_steal_pointer (&self) : NULL;
}
