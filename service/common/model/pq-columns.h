/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

/* Reads an a{sv} from perfqd whose arrays run parallel. What it returns points
 * into the dictionary. A key that is absent, or of another type or length,
 * gives NULL or 0 and is remembered, so the caller checks once for several. */
typedef struct
{
  GVariant *dictionary;
  const char *bad_key;

  /* The first keys, in order. GVariant's own search allocates for each key that it passes. */
  const char *keys[64];
  gsize n_keys;
} PqColumns;

void pq_columns_init (PqColumns *self, GVariant *dictionary);

/* @format is as for g_variant_get(). */
void pq_columns_get (PqColumns *self, const char *key, const char *format, gpointer value);

/* @type is "ay", "ai", "au", "at" or "ad". */
gconstpointer
pq_columns_get_array (PqColumns *self, const char *key, const char *type, gsize length);

/* Free the array, but not the strings. */
const char **pq_columns_get_strings (PqColumns *self, const char *key, gsize length);

/* A column of @length indexes of @strings, as the strings. Free the array, but not those. */
const char **pq_columns_get_texts (PqColumns *self,
                                   const char *key,
                                   gsize length,
                                   const char *const *strings,
                                   gsize n_strings);

/* 0 when there is no such array. */
gsize pq_columns_get_length (PqColumns *self, const char *key);

gboolean pq_columns_check (PqColumns *self, GError **error);

/* These write such a dictionary, of which perfqd sends thousands. @key is a string literal.
 * For the main thread only. */
GVariant *pq_dict_entry_new (const char *key, GVariant *value);
void pq_dict_add (GVariantBuilder *dict, const char *key, GVariant *value);
void pq_dict_add_array (GVariantBuilder *dict,
                        const char *key,
                        const char *type,
                        gconstpointer items,
                        gsize length,
                        gsize item_size);
