/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-state-private.h"

#include "counting/perf-budget-private.h"
#include "counting/perf-event-value-private.h"

typedef struct
{
  PerfEventStatus status;
  PerfEventFlags flags;
  const char *reason; /* static */
} EventState;

struct _PerfState
{
  PerfSettings *counters;

  /* What Reset restores: the settings before the service first changed any. */
  gboolean first_enabled;
  char *first_list; /* (owned) NULL until then */
  guint first_sample_every;

  guint64 generation;
  guint64 applied;
  char *settings_error; /* (owned) (nullable) */
  GVariant *probed;     /* (owned) (nullable) not yet sent */

  /* What the service has heard. */
  gboolean told_applied;
  guint64 told_set;
  EventState told_events[PERF_MAX_EVENTS];
};

PerfState *
perf_state_new (PerfSettings *counters)
{
  PerfState *self = g_new0 (PerfState, 1);

  self->counters = counters;
  return self;
}

void
perf_state_free (PerfState *self)
{
  g_free (self->first_list);
  g_free (self->settings_error);
  g_clear_pointer (&self->probed, g_variant_unref);
  g_free (self);
}

static GVariant *
new_text (const char *text)
{
  return g_variant_new_take_string (g_utf8_make_valid (text, -1));
}

static GVariant *
describe_event (const PerfEvent *event, const EventState *state)
{
  g_autoptr (GFlagsClass) names = g_type_class_ref (PERF_TYPE_EVENT_FLAGS);
  g_auto (GVariantBuilder) flags = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_STRING_ARRAY);
  g_auto (GVariantDict) dict = G_VARIANT_DICT_INIT (NULL);

  for (guint i = 0; i < names->n_values; i++)
    if (state->flags & names->values[i].value)
      g_variant_builder_add (&flags, "s", names->values[i].value_nick);

  g_variant_dict_insert_value (&dict, "name", new_text (event->name));
  g_variant_dict_insert_value (&dict, "unit", new_text (event->unit));
  g_variant_dict_insert (&dict, "scale", "d", event->scale);
  g_variant_dict_insert (&dict, "status", "s", perf_event_status_to_string (state->status));
  g_variant_dict_insert (&dict, "flags", "as", &flags);
  if (state->reason != NULL)
    g_variant_dict_insert_value (&dict, "reason", new_text (state->reason));
  return g_variant_dict_end (&dict);
}

static GVariant *
probe_catalogue (void)
{
  g_autoptr (GPtrArray) values = perfq_probe_events (NULL, NULL);
  g_auto (GVariantBuilder) events = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));

  for (guint i = 0; values != NULL && i < values->len; i++)
    {
      const PerfEventValue *value = values->pdata[i];
      EventState state = { perf_event_value_get_status (value), perf_event_value_get_flags (value),
                           perf_event_value_get_reason (value) };

      g_variant_builder_add_value (&events,
                                   describe_event (perf_event_value_peek_event (value), &state));
    }
  return g_variant_ref_sink (g_variant_builder_end (&events));
}

static void
change_settings (PerfState *self, GVariant *settings)
{
  g_autoptr (GError) error = NULL;
  gboolean reset = FALSE;
  gboolean enabled = self->first_enabled;
  guint sample_every = self->first_sample_every;
  const char *list = NULL;
  const gboolean *new_enabled = NULL;
  const guint *new_sample_every = NULL;

  g_variant_lookup (settings, "reset", "b", &reset);
  if (g_variant_lookup (settings, "enabled", "b", &enabled) || reset)
    new_enabled = &enabled;
  if ((g_variant_lookup (settings, "sample-every", "u", &sample_every) || reset) &&
      sample_every > 0)
    new_sample_every = &sample_every;
  if (!g_variant_lookup (settings, "event-list", "&s", &list) && reset)
    list = self->first_list;

  if (list != NULL)
    g_clear_pointer (&self->settings_error, g_free);
  if (perf_settings_apply (self->counters, new_enabled, list, new_sample_every, &error))
    return;

  /* The other settings came from other calls, which did nothing wrong. */
  self->settings_error = g_strdup (error->message);
  perf_settings_apply (self->counters, new_enabled, reset ? self->first_list : NULL,
                       new_sample_every, NULL);
}

void
perf_state_apply (PerfState *self, GVariant *settings)
{
  guint64 generation = 0;
  gboolean probe = FALSE;

  if (self->first_list == NULL)
    {
      g_autoptr (PerfEventSet) set = perf_settings_dup_set (self->counters);

      self->first_enabled = self->counters->serial != 0;
      self->first_list = perf_event_list_to_string (set->list);
      self->first_sample_every = self->counters->sample_every;
    }

  change_settings (self, settings);

  g_variant_lookup (settings, "probe", "b", &probe);
  if (probe && self->probed == NULL)
    self->probed = probe_catalogue ();

  g_variant_lookup (settings, "generation", "t", &generation);
  self->generation = MAX (self->generation, generation);
  g_variant_lookup (settings, "serial", "t", &self->applied);
  self->told_applied = FALSE;
}

static void
add_event_changes (PerfState *self, GVariantDict *state)
{
  g_autoptr (PerfEventSet) set = perf_settings_dup_set (self->counters);
  g_auto (GVariantBuilder) events = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  gboolean changed = set->serial != self->told_set;

  if (changed)
    {
      g_autofree char *list = perf_event_list_to_string (set->list);

      g_variant_dict_insert_value (state, "event-list", new_text (list));
      self->told_set = set->serial;
    }

  for (guint i = 0; i < set->n_events; i++)
    {
      EventState *told = &self->told_events[i];
      EventState now = { 0 };

      now.status = perf_event_set_get_state (set, i, &now.flags, &now.reason);
      changed |=
          now.status != told->status || now.flags != told->flags || now.reason != told->reason;
      *told = now;
    }
  if (!changed)
    return;

  for (guint i = 0; i < set->n_events; i++)
    g_variant_builder_add_value (&events,
                                 describe_event (set->list->events[i], &self->told_events[i]));
  g_variant_dict_insert (state, "events", "aa{sv}", &events);
}

void
perf_state_add_changes (PerfState *self, GVariantDict *state)
{
  g_autoptr (GVariant) probed = g_steal_pointer (&self->probed);

  g_variant_dict_insert (state, "enabled", "b", self->counters->serial != 0);
  g_variant_dict_insert (state, "sample-every", "u", self->counters->sample_every);
  g_variant_dict_insert (state, "descriptors", "u", perf_budget_get_n_descriptors ());
  add_event_changes (self, state);

  if (probed != NULL)
    g_variant_dict_insert_value (state, "probed", probed);
  if (!self->told_applied)
    {
      g_variant_dict_insert (state, "applied", "t", self->applied);
      g_variant_dict_insert_value (state, "settings-error",
                                   new_text (self->settings_error ? self->settings_error : ""));
      self->told_applied = TRUE;
    }
}

void
perf_state_add_all (PerfState *self, GVariantDict *state)
{
  self->told_applied = FALSE;
  self->told_set = 0;
  perf_state_add_changes (self, state);

  g_variant_dict_insert (state, "library-version", "s", PACKAGE_VERSION);
  if (self->first_list != NULL)
    g_variant_dict_insert (state, "generation", "t", self->generation);
}
