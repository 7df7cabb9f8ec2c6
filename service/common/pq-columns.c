/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-columns.h"

void
pq_columns_init (PqColumns *self, GVariant *dictionary)
{
  /* Once it is serialised, its members' data lives as long as it does. */
  g_variant_get_data (dictionary);
  *self = (PqColumns){ dictionary };
}

void
pq_columns_get (PqColumns *self, const char *key, const char *format, gpointer value)
{
  if (!g_variant_lookup (self->dictionary, key, format, value))
    self->bad_key = key;
}

static GVariant *
lookup_array (PqColumns *self, const char *key, const char *type, gsize length)
{
  g_autoptr (GVariant) array =
      g_variant_lookup_value (self->dictionary, key, G_VARIANT_TYPE (type));

  if (array != NULL && g_variant_n_children (array) == length)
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

gsize
pq_columns_get_length (PqColumns *self, const char *key)
{
  g_autoptr (GVariant) array = g_variant_lookup_value (self->dictionary, key, G_VARIANT_TYPE_ARRAY);

  return array != NULL ? g_variant_n_children (array) : 0;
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
