/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>
#include <string.h>

/* For tables that every result is looked up in. Start from a random seed, so
 * that names cannot be chosen to collide. */

static inline guint64
perfd_hash_new_seed (void)
{
  return (guint64) g_random_int () << 32 | g_random_int ();
}

static inline guint64
perfd_hash_word (guint64 hash, guint64 word)
{
  unsigned __int128 product = (unsigned __int128) (hash ^ word) * 0x9e3779b97f4a7c15U;

  return (guint64) product ^ (guint64) (product >> 64);
}

/* Eight bytes at a time: g_str_hash() of an SQL statement would cost more than all the rest. */
static inline guint64
perfd_hash_text (guint64 hash, const char *text, gsize length)
{
  guint64 word;

  for (; length >= 8; text += 8, length -= 8)
    {
      memcpy (&word, text, 8);
      hash = perfd_hash_word (hash, word);
    }
  for (word = 0; length > 0; length--)
    word = word << 8 | (guint8) *text++;
  return perfd_hash_word (hash, word);
}
