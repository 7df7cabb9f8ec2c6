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

typedef struct
{
  GDBusConnection *bus;
  const PqFilter *filter;
  gboolean lacks_tables; /* as perfqd 0.1 does */
  guint64 cursor;        /* 0 for the first page */
  PqCall *call;          /* (owned) (nullable) for the page at @cursor */
} Pass;

static void
ask_for_page (Pass *pass)
{
  g_auto (GVariantDict) options = G_VARIANT_DICT_INIT (NULL);

  if (pass->filter->app != NULL)
    g_variant_dict_insert (&options, "app", "s", pass->filter->app);
  if (pass->cursor > 0)
    g_variant_dict_insert (&options, "cursor", "t", pass->cursor);
  pass->call = pq_call_begin (pass->bus, PERFQ_ROOT_PATH, PERFQ_RESULTS_INTERFACE,
                              pass->lacks_tables ? "GetStatistics" : "GetStatisticsTable",
                              g_variant_new ("(@a{sv})", g_variant_dict_end (&options)),
                              pass->lacks_tables ? "(aa{sv}a{sv})" : "(a{sv}a{sv})");
}

static GVariant *
await_page (Pass *pass, GError **error)
{
  g_autoptr (GError) cause = NULL;
  GVariant *reply = pq_call_finish (g_steal_pointer (&pass->call), &cause);

  if (!pass->lacks_tables && g_error_matches (cause, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_METHOD))
    {
      pass->lacks_tables = TRUE;
      ask_for_page (pass);
      return pq_call_finish (g_steal_pointer (&pass->call), error);
    }
  if (reply == NULL)
    g_propagate_error (error, g_steal_pointer (&cause));
  return reply;
}

/* Asks for the next page first, so that perfqd makes that one while this one is read. */
static gboolean
read_page (PqStatistics *self, Pass *pass, GError **error)
{
  g_autoptr (GVariant) reply = await_page (pass, error);
  g_autoptr (GVariant) rows = NULL;
  g_autoptr (GVariant) info = NULL;
  guint64 since_ns = self->since_ns;
  guint64 asked = pass->cursor;

  if (reply == NULL)
    return FALSE;

  g_variant_get (reply, "(*@a{sv})", &rows, &info);
  if (!read_info (self, info, error))
    return FALSE;
  if (asked > 0 && since_ns != self->since_ns)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED,
                   "The statistics were reset while they were being read.");
      return FALSE;
    }

  if (g_variant_lookup (info, "cursor", "t", &pass->cursor))
    {
      if (pass->cursor <= asked)
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                       "perfqd sent pages of statistics that do not advance.");
          return FALSE;
        }
      ask_for_page (pass);
    }
  return read_rows (self, rows, pass->filter, error);
}

PqStatistics *
pq_statistics_fetch (GDBusConnection *bus, const PqFilter *filter, GError **error)
{
  g_autoptr (PqStatistics) self = pq_statistics_new ();
  Pass pass = { bus, filter };

  self->now_ns = (guint64) g_get_real_time () * 1000;
  ask_for_page (&pass);
  while (read_page (self, &pass, error))
    if (pass.call == NULL)
      return g_steal_pointer (&self);

  if (pass.call != NULL)
    {
      G_GNUC_UNUSED g_autoptr (GVariant) unread = pq_call_finish (pass.call, NULL);
    }
  return NULL;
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
