/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* 64-bit FNV-1a, going on from @hash; 0 begins one. GLib's own have 32 bits, or allocate. */
static inline guint64
perf_hash_bytes (guint64 hash, gconstpointer bytes, gsize size)
{
  if (hash == 0)
    hash = G_GUINT64_CONSTANT (0xcbf29ce484222325);
  for (gsize i = 0; i < size; i++)
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it cannot split numbers */
    hash = (hash ^ ((const guint8 *) bytes)[i]) * G_GUINT64_CONSTANT (0x100000001b3);
  return hash;
}
