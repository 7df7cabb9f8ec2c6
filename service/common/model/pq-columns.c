/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-columns.h"

void
pq_columns_init (PqColumns *self, GVariant *dictionary)
{
  /* Once it is serialised, its members' data lives as long as it does. */
  g_variant_get_data (dictionary);
  *self = (PqColumns){ dictionary };
  self->n_keys = MIN (g_variant_n_children (dictionary), G_N_ELEMENTS (self->keys));
  for (gsize i = 0; i < self->n_keys; i++)
    {
      g_autoptr (GVariant) entry = g_variant_get_child_value (dictionary, i);

      /* A serialised entry starts with its key. */
      self->keys[i] = g_variant_get_data (entry);
    }
}

/* (nullable) */
static GVariant *
lookup_value (PqColumns *self, const char *key)
{
  for (gsize i = 0; i < self->n_keys; i++)
    if (g_str_equal (self->keys[i], key))
      {
        g_autoptr (GVariant) entry = g_variant_get_child_value (self->dictionary, i);
        g_autoptr (GVariant) value = g_variant_get_child_value (entry, 1);

        return g_variant_is_of_type (value, G_VARIANT_TYPE_VARIANT) ? g_variant_get_variant (value)
                                                                    : g_steal_pointer (&value);
      }
  if (self->n_keys < G_N_ELEMENTS (self->keys))
    return NULL;
  return g_variant_lookup_value (self->dictionary, key, NULL);
}

void
pq_columns_get (PqColumns *self, const char *key, const char *format, gpointer value)
{
  g_autoptr (GVariant) found = lookup_value (self, key);

  if (found != NULL && g_variant_check_format_string (found, format, FALSE))
    g_variant_get (found, format, value);
  else
    self->bad_key = key;
}

static GVariant *
lookup_array (PqColumns *self, const char *key, const char *type, gsize length)
{
  g_autoptr (GVariant) array = lookup_value (self, key);

  if (array != NULL && g_variant_is_of_type (array, G_VARIANT_TYPE (type)) &&
      g_variant_n_children (array) == length)
    return g_steal_pointer (&array);
  self->bad_key = key;
  return NULL;
}

gconstpointer
pq_columns_get_array (PqColumns *self, const char *key, const char *type, gsize length)
{
  g_autoptr (GVariant) array = lookup_array (self, key, type, length);

  return array != NULL ? g_variant_get_data (array) : NULL;
}

const char **
pq_columns_get_strings (PqColumns *self, const char *key, gsize length)
{
  g_autoptr (GVariant) array = lookup_array (self, key, "as", length);

  return array != NULL ? g_variant_get_strv (array, NULL) : NULL;
}

const char **
pq_columns_get_texts (PqColumns *self,
                      const char *key,
                      gsize length,
                      const char *const *strings,
                      gsize n_strings)
{
  const guint32 *indexes = pq_columns_get_array (self, key, "au", length);
  const char **texts = g_new (const char *, indexes != NULL ? length : 0);

  for (gsize i = 0; i < length && self->bad_key == NULL; i++)
    if (indexes[i] < n_strings)
      texts[i] = strings[indexes[i]];
    else
      self->bad_key = key;
  return texts;
}

gsize
pq_columns_get_length (PqColumns *self, const char *key)
{
  g_autoptr (GVariant) array = lookup_value (self, key);

  return array != NULL && g_variant_is_of_type (array, G_VARIANT_TYPE_ARRAY)
             ? g_variant_n_children (array)
             : 0;
}

gboolean
pq_columns_check (PqColumns *self, GError **error)
{
  if (self->bad_key == NULL)
    return TRUE;

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
               "perfqd sent a table whose “%s” is absent or does not fit the rest.", self->bad_key);
  return FALSE;
}

/* What a dictionary costs is its number of GVariants, so all share their keys. */
GVariant *
pq_dict_entry_new (const char *key, GVariant *value)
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

  return g_variant_new_dict_entry (shared, g_variant_new_variant (value));
}

void
pq_dict_add (GVariantBuilder *dict, const char *key, GVariant *value)
{
  g_variant_builder_add_value (dict, pq_dict_entry_new (key, value));
}

void
pq_dict_add_array (GVariantBuilder *dict,
                   const char *key,
                   const char *type,
                   gconstpointer items,
                   gsize length,
                   gsize item_size)
{
  pq_dict_add (dict, key,
               g_variant_new_fixed_array (G_VARIANT_TYPE (type + 1), items, length, item_size));
}
