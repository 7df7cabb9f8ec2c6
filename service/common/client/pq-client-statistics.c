/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-client-statistics.h"

#include "pq-apps.h"
#include "pq-columns.h"
#include "pq-row-table.h"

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

/* Of PqRow, from either method. */
static GPtrArray *
parse_rows (GVariant *page, gsize n_buckets, GError **error)
{
  g_autoptr (GPtrArray) rows = NULL;

  if (g_variant_is_of_type (page, G_VARIANT_TYPE_VARDICT))
    return pq_rows_new_from_table (page, n_buckets, error);

  rows = g_ptr_array_new_with_free_func ((GDestroyNotify) pq_row_free);
  for (gsize i = 0; i < g_variant_n_children (page); i++)
    {
      g_autoptr (GVariant) variant = g_variant_get_child_value (page, i);
      PqRow *row = pq_row_new_from_variant (variant, n_buckets, error);

      if (row == NULL)
        return NULL;
      g_ptr_array_add (rows, row);
    }
  return g_steal_pointer (&rows);
}

static gboolean
read_rows (PqStatistics *self, GVariant *page, const PqFilter *filter, GError **error)
{
  g_autoptr (GPtrArray) rows = parse_rows (page, self->bounds_ns->len, error);

  if (rows == NULL)
    return FALSE;

  g_ptr_array_set_free_func (rows, NULL);
  for (guint i = 0; i < rows->len; i++)
    if (pq_filter_accepts_name (filter, ((PqRow *) rows->pdata[i])->name))
      pq_statistics_add (self, rows->pdata[i]);
    else
      pq_row_free (rows->pdata[i]);
  return TRUE;
}

/* Takes @options. Clears *@has_tables on finding perfqd 0.1. */
static GVariant *
fetch_page (GDBusConnection *bus, GVariant *options, gboolean *has_tables, GError **error)
{
  g_autoptr (GVariant) arguments = g_variant_ref_sink (g_variant_new_tuple (&options, 1));
  g_autoptr (GError) cause = NULL;
  GVariant *reply;

  if (*has_tables)
    {
      reply = pq_client_call (bus, PERFQ_ROOT_PATH, PERFQ_RESULTS_INTERFACE, "GetStatisticsTable",
                              arguments, "(a{sv}a{sv})", &cause);
      if (!g_error_matches (cause, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_METHOD))
        {
          if (reply == NULL)
            g_propagate_error (error, g_steal_pointer (&cause));
          return reply;
        }
      *has_tables = FALSE;
    }
  return pq_client_call (bus, PERFQ_ROOT_PATH, PERFQ_RESULTS_INTERFACE, "GetStatistics", arguments,
                         "(aa{sv}a{sv})", error);
}

PqStatistics *
pq_statistics_fetch (GDBusConnection *bus, const PqFilter *filter, GError **error)
{
  g_autoptr (PqStatistics) self = pq_statistics_new ();
  gboolean has_tables = TRUE;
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
      guint64 asked = cursor;

      if (filter->app != NULL)
        g_variant_dict_insert (&options, "app", "s", filter->app);
      if (more)
        g_variant_dict_insert (&options, "cursor", "t", cursor);
      reply = fetch_page (bus, g_variant_dict_end (&options), &has_tables, error);
      if (reply == NULL)
        return NULL;

      g_variant_get (reply, "(*@a{sv})", &rows, &info);
      if (!read_info (self, info, error) || !read_rows (self, rows, filter, error))
        return NULL;
      if (more && since_ns != self->since_ns)
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED,
                       "The statistics were reset while they were being read.");
          return NULL;
        }
      more = g_variant_lookup (info, "cursor", "t", &cursor);
      if (more && cursor <= asked)
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                       "perfqd sent pages of statistics that do not advance.");
          return NULL;
        }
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
