/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-event-status.h"

#include "pq-format.h"

/* For each event, on average. */
#define NAME_BYTES 128
#define REASON_BYTES 512
#define DESCRIPTION_BYTES 256

#define MAX_FLAGS_BYTES 64
#define MAX_CAUSE_BYTES 32

typedef struct
{
  gsize names;
  gsize reasons;
  gsize descriptions;
} Room;

static gboolean
spend_room (gsize *room, gsize size)
{
  if (size > *room)
    return FALSE;
  *room -= size;
  return TRUE;
}

static gboolean
is_status (const char *word)
{
  return g_str_equal (word, perf_event_status_to_string (pq_status_from_string (word)));
}

static gboolean
copy_event (GVariant *event, Room *room, GVariantBuilder *copies)
{
  g_autoptr (GVariant) flags = g_variant_lookup_value (event, "flags", G_VARIANT_TYPE_STRING_ARRAY);
  const char *name, *unit, *status, *description, *cause, *reason;
  double scale;

  if (!g_variant_lookup (event, "name", "&s", &name) ||
      !g_variant_lookup (event, "unit", "&s", &unit) ||
      !g_variant_lookup (event, "scale", "d", &scale) ||
      !g_variant_lookup (event, "status", "&s", &status) || !is_status (status) || flags == NULL ||
      g_variant_get_size (flags) > MAX_FLAGS_BYTES ||
      !spend_room (&room->names, strlen (name) + strlen (unit)))
    return FALSE;

  g_variant_builder_open (copies, G_VARIANT_TYPE_VARDICT);
  g_variant_builder_add (copies, "{sv}", "name", g_variant_new_string (name));
  g_variant_builder_add (copies, "{sv}", "unit", g_variant_new_string (unit));
  g_variant_builder_add (copies, "{sv}", "scale", g_variant_new_double (scale));
  g_variant_builder_add (copies, "{sv}", "status", g_variant_new_string (status));
  g_variant_builder_add (copies, "{sv}", "flags", flags);
  if (g_variant_lookup (event, "description", "&s", &description) &&
      spend_room (&room->descriptions, strlen (description)))
    g_variant_builder_add (copies, "{sv}", "description", g_variant_new_string (description));
  if (g_variant_lookup (event, "cause", "&s", &cause) && strlen (cause) <= MAX_CAUSE_BYTES)
    g_variant_builder_add (copies, "{sv}", "cause", g_variant_new_string (cause));
  if (g_variant_lookup (event, "reason", "&s", &reason) &&
      spend_room (&room->reasons, strlen (reason)))
    g_variant_builder_add (copies, "{sv}", "reason", g_variant_new_string (reason));
  g_variant_builder_close (copies);
  return TRUE;
}

static GVariant *
copy_all_events (GVariant *events, gsize max_events)
{
  g_auto (GVariantBuilder) copies = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  Room room = { max_events * NAME_BYTES, max_events * REASON_BYTES,
                max_events * DESCRIPTION_BYTES };
  GVariant *copy;

  if (g_variant_n_children (events) > max_events)
    return NULL;

  for (gsize i = 0; i < g_variant_n_children (events); i++)
    {
      g_autoptr (GVariant) event = g_variant_get_child_value (events, i);

      if (!copy_event (event, &room, &copies))
        return NULL;
    }

  /* In one block, it is a tenth of the size. */
  copy = g_variant_ref_sink (g_variant_builder_end (&copies));
  g_variant_get_data (copy);
  return copy;
}

/* After a change on the root, most applications report the same, one after another. */
GVariant *
perfd_event_status_copy (GVariant *events, gsize max_events)
{
  static GVariant *last_copy;
  static GBytes *last_report;
  static gsize last_max_events;
  g_autoptr (GBytes) report = g_variant_get_data_as_bytes (events);
  GVariant *copy;

  if (last_copy != NULL && max_events == last_max_events && g_bytes_equal (report, last_report))
    return g_variant_ref (last_copy);

  copy = copy_all_events (events, max_events);
  if (copy == NULL)
    return NULL;

  g_clear_pointer (&last_copy, g_variant_unref);
  g_clear_pointer (&last_report, g_bytes_unref);
  last_copy = g_variant_ref (copy);
  last_report = g_steal_pointer (&report);
  last_max_events = max_events;
  return copy;
}

GStrv
perfd_event_status_get_names (GVariant *events)
{
  GStrv names = g_new0 (char *, g_variant_n_children (events) + 1);

  for (gsize i = 0; i < g_variant_n_children (events); i++)
    {
      g_autoptr (GVariant) event = g_variant_get_child_value (events, i);

      g_variant_lookup (event, "name", "s", &names[i]);
    }
  return names;
}
