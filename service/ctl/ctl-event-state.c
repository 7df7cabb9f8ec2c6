/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-event-state.h"

#include "pq-format.h"

static void
state_clear (gpointer data)
{
  CtlEventState *self = data;

  g_free (self->name);
  g_free (self->reason);
}

static GArray *
states_new (void)
{
  GArray *states = g_array_new (FALSE, FALSE, sizeof (CtlEventState));

  g_array_set_clear_func (states, state_clear);
  return states;
}

GArray *
ctl_event_states_from_variant (GVariant *variant)
{
  GArray *states = states_new ();

  for (gsize i = 0; i < g_variant_n_children (variant); i++)
    {
      g_autoptr (GVariant) entry = g_variant_get_child_value (variant, i);
      g_autofree const char **flags = NULL;
      CtlEventState state = { .status = PERF_EVENT_STATUS_NOT_COUNTED };
      const char *status;

      if (!g_variant_lookup (entry, "name", "s", &state.name))
        continue;
      if (g_variant_lookup (entry, "status", "&s", &status))
        state.status = pq_status_from_string (status);
      if (g_variant_lookup (entry, "flags", "^a&s", &flags))
        state.flags = pq_flags_from_strv (flags);
      g_variant_lookup (entry, "reason", "s", &state.reason);
      g_array_append_val (states, state);
    }
  return states;
}

GArray *
ctl_event_states_probe (const char *list, GError **error)
{
  g_autoptr (GPtrArray) values = perfq_probe_events (list, error);
  GArray *states;

  if (values == NULL)
    return NULL;

  states = states_new ();
  for (guint i = 0; i < values->len; i++)
    {
      const PerfEventValue *value = values->pdata[i];
      CtlEventState state = {
        .name = g_strdup (perf_event_info_get_name (perf_event_value_get_event (value))),
        .status = perf_event_value_get_status (value),
        .flags = perf_event_value_get_flags (value),
        .reason = g_strdup (perf_event_value_get_reason (value)),
      };

      g_array_append_val (states, state);
    }
  return states;
}

gboolean
ctl_event_state_is_missing (const CtlEventState *self)
{
  return self->status > PERF_EVENT_STATUS_NOT_COUNTED;
}

char *
ctl_event_states_join_missing (GArray *states)
{
  GString *names = g_string_new (NULL);

  for (guint i = 0; i < states->len; i++)
    {
      const CtlEventState *state = &g_array_index (states, CtlEventState, i);

      if (ctl_event_state_is_missing (state))
        g_string_append_printf (names, "%s%s", names->len > 0 ? ", " : "", state->name);
    }
  return g_string_free (names, names->len == 0);
}

void
ctl_event_state_add_json (const CtlEventState *self, JsonBuilder *json)
{
  ctl_json_add_string (json, "status", perf_event_status_to_string (self->status));
  ctl_json_add_flags (json, "flags", self->flags);
  if (self->reason != NULL)
    ctl_json_add_string (json, "reason", self->reason);
}
