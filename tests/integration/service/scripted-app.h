/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>
#include <perfq.h>

typedef gboolean (*Command) (GVariant *in, GVariantDict *out, GError **error);

typedef struct
{
  const char *name;
  Command run;
} NamedCommand;

extern PerfEventsCounters *counters;
/* Those that make, end and constrain processes. Ends with a NULL name. */
extern const NamedCommand process_commands[];

static inline gint64
get_number (GVariant *in, const char *key, gint64 otherwise)
{
  g_variant_lookup (in, key, "x", &otherwise);
  return otherwise;
}

/* Bytes, so that it can be invalid UTF-8. */
static inline const char *
get_text (GVariant *in, const char *key)
{
  const char *text = NULL;

  g_variant_lookup (in, key, "^&ay", &text);
  return text;
}
