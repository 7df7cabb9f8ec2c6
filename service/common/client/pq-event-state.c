/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-event-state.h"

#include "pq-format.h"

static void
state_clear (gpointer data)
{
  PqEventState *self = data;

  g_free (self->name);
  g_free (self->reason);
  g_free (self->cause);
  g_free (self->unit);
  g_free (self->description);
}

GArray *
pq_event_states_new (void)
{
  GArray *states = g_array_new (FALSE, FALSE, sizeof (PqEventState));

  g_array_set_clear_func (states, state_clear);
  return states;
}

GArray *
pq_event_states_from_variant (GVariant *variant)
{
  GArray *states = pq_event_states_new ();

  for (gsize i = 0; i < g_variant_n_children (variant); i++)
    {
      g_autoptr (GVariant) entry = g_variant_get_child_value (variant, i);
      g_autofree const char **flags = NULL;
      PqEventState state = { .status = PERF_EVENT_STATUS_NOT_COUNTED };
      const char *status;

      if (!g_variant_lookup (entry, "name", "s", &state.name))
        continue;
      if (g_variant_lookup (entry, "status", "&s", &status))
        state.status = pq_status_from_string (status);
      if (g_variant_lookup (entry, "flags", "^a&s", &flags))
        state.flags = pq_flags_from_strv (flags);
      g_variant_lookup (entry, "reason", "s", &state.reason);
      g_variant_lookup (entry, "cause", "s", &state.cause);
      if (g_variant_lookup (entry, "description", "s", &state.description))
        g_variant_lookup (entry, "unit", "s", &state.unit);
      g_array_append_val (states, state);
    }
  return states;
}

GArray *
pq_event_states_probe (const char *list, GError **error)
{
  g_autoptr (GPtrArray) values = perfq_probe_events (list, error);
  GArray *states;

  if (values == NULL)
    return NULL;

  states = pq_event_states_new ();
  for (guint i = 0; i < values->len; i++)
    {
      const PerfEventValue *value = values->pdata[i];
      PqEventState state = {
        .name = g_strdup (perf_event_info_get_name (perf_event_value_get_event (value))),
        .status = perf_event_value_get_status (value),
        .flags = perf_event_value_get_flags (value),
        .reason = g_strdup (perf_event_value_get_reason (value)),
        .cause = g_strdup (perf_event_value_get_cause (value)),
      };

      g_array_append_val (states, state);
    }
  return states;
}

void
pq_event_states_add (GArray *states, const PqEventState *state)
{
  PqEventState copy = { g_strdup (state->name), state->status, state->flags,
                        g_strdup (state->reason), g_strdup (state->cause) };

  g_array_append_val (states, copy);
}

const PqEventState *
pq_event_states_find (GArray *states, const char *name)
{
  for (guint i = 0; i < states->len; i++)
    if (g_str_equal (g_array_index (states, PqEventState, i).name, name))
      return &g_array_index (states, PqEventState, i);
  return NULL;
}

gboolean
pq_event_state_is_like (const PqEventState *a, const PqEventState *b)
{
  return a->status == b->status && a->flags == b->flags && g_strcmp0 (a->reason, b->reason) == 0;
}

gboolean
pq_event_states_equal (GArray *a, GArray *b)
{
  if (a->len != b->len)
    return FALSE;
  for (guint i = 0; i < a->len; i++)
    {
      const PqEventState *left = &g_array_index (a, PqEventState, i);
      const PqEventState *right = &g_array_index (b, PqEventState, i);

      if (!g_str_equal (left->name, right->name) || !pq_event_state_is_like (left, right))
        return FALSE;
    }
  return TRUE;
}

gboolean
pq_event_state_is_missing (const PqEventState *self)
{
  return self->status > PERF_EVENT_STATUS_NOT_COUNTED;
}

char *
pq_event_state_describe (const PqEventState *self)
{
  g_auto (GStrv) flags = pq_flags_to_strv (self->flags);

  if (!pq_status_has_number (self->status))
    return g_strdup (perf_event_status_to_string (self->status));
  return flags[0] != NULL ? g_strjoinv (",", flags) : g_strdup ("available");
}

char *
pq_event_states_join_missing (GArray *states)
{
  GString *names = g_string_new (NULL);

  for (guint i = 0; i < states->len; i++)
    {
      const PqEventState *state = &g_array_index (states, PqEventState, i);

      if (pq_event_state_is_missing (state))
        g_string_append_printf (names, "%s%s", names->len > 0 ? ", " : "", state->name);
    }
  return g_string_free (names, names->len == 0);
}

void
pq_event_state_add_json (const PqEventState *self, GString *json)
{
  pq_json_add_string (json, "status", perf_event_status_to_string (self->status));
  pq_json_add_flags (json, "flags", self->flags);
  if (self->reason != NULL)
    pq_json_add_string (json, "reason", self->reason);
  if (self->cause != NULL)
    pq_json_add_string (json, "cause", self->cause);
}
