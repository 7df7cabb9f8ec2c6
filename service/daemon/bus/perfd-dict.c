/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-dict.h"

/* What a dictionary costs is its number of GVariants, so all share their keys. */
void
perfd_dict_add (GVariantBuilder *dict, const char *key, GVariant *value)
{
  static GHashTable *keys; /* by the literal's address */
  GVariant *shared;

  if (keys == NULL)
    keys = g_hash_table_new (NULL, NULL);
  if ((shared = g_hash_table_lookup (keys, key)) == NULL)
    {
      shared = g_variant_ref_sink (g_variant_new_string (key));
      g_hash_table_insert (keys, (char *) key, shared);
    }

  g_variant_builder_add_value (dict,
                               g_variant_new_dict_entry (shared, g_variant_new_variant (value)));
}
