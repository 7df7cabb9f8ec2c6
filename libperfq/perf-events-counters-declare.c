/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-events-counters-private.h"

/**
 * perf_events_counters_declare_event:
 * @self: the counters
 * @name: `app-` and then letters, digits, `-` or `_`; at most 64 bytes, in any letter case
 * @unit: (nullable): `ns`, `bytes` or another word of at most 32 bytes; empty for a plain count
 * @description: (nullable): what it counts, in one line of at most 200 bytes
 * @error: a [error@Error] that says what is wrong
 *
 * Promises that the application counts an event with [method@Query.add_count].
 * Where it is listed, the next query has it, and one that adds nothing has
 * counted 0. Until then it is unsupported. Up to 64 events may be declared.
 * Declaring one again changes nothing.
 *
 * For an event of the presets `sqlite` and `postgresql`, %NULL means its usual
 * unit or description.
 *
 * Returns: %FALSE if the event is not declared
 */
gboolean
perf_events_counters_declare_event (PerfEventsCounters *self,
                                    const char *name,
                                    const char *unit,
                                    const char *description,
                                    GError **error)
{
  g_return_val_if_fail (PERF_IS_EVENTS_COUNTERS (self), FALSE);
  g_return_val_if_fail (name != NULL, FALSE);
  g_return_val_if_fail (error == NULL || *error == NULL, FALSE);

  if (!perf_declarations_add (&self->settings.declarations, name, unit, description, error))
    return FALSE;
  perf_client_change (self->client, &(PerfOrder){ 0 }, NULL);
  return TRUE;
}
