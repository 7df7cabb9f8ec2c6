/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-refusals.h"

#include "pq-columns.h"

GArray *
pq_refusals_list (const PqRoot *root, const PqFilter *filter)
{
  g_autoptr (GVariant) list =
      g_variant_lookup_value (root->properties, "RefusedApps", G_VARIANT_TYPE ("aa{sv}"));
  GArray *refusals = g_array_new (FALSE, FALSE, sizeof (PqRefusal));

  for (gsize i = 0; list != NULL && i < g_variant_n_children (list); i++)
    {
      g_autoptr (GVariant) entry = g_variant_get_child_value (list, i);
      PqRefusal refusal = { 0 };
      PqColumns columns;

      pq_columns_init (&columns, entry);
      pq_columns_get (&columns, "name", "&s", &refusal.name);
      pq_columns_get (&columns, "pid", "u", &refusal.pid);
      pq_columns_get (&columns, "uid", "u", &refusal.uid);
      pq_columns_get (&columns, "last-ns", "t", &refusal.last_ns);
      pq_columns_get (&columns, "cause", "&s", &refusal.cause);
      pq_columns_get (&columns, "reason", "&s", &refusal.reason);
      if (pq_columns_check (&columns, NULL) &&
          pq_filter_accepts_app (filter, refusal.name, refusal.pid))
        g_array_append_val (refusals, refusal);
    }
  return refusals;
}

GPtrArray *
pq_refusals_require_apps (GDBusConnection *bus,
                          const PqRoot *root,
                          const PqFilter *filter,
                          GError **error)
{
  g_autoptr (GArray) refusals = pq_refusals_list (root, filter);

  if (refusals->len > 0)
    return pq_apps_fetch (bus, filter, error);
  return pq_apps_require (bus, filter, error);
}
