/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Decides what kind of event a name is, and asks each source in turn. */

#include "events/perf-resolve-private.h"

#include "events/perf-spelling-private.h"
#include "perf-error.h"
#include "perf-metric.h"

static PerfEvent *
resolve_breakpoint (const char *name, GError **error)
{
  PerfEncoding encoding;
  g_autofree char *canonical = perf_spelling_parse_breakpoint (name, &encoding, error);
  PerfEvent *resolved;

  if (canonical == NULL)
    return NULL;
  resolved = perf_event_new (PERF_EVENT_KIND_BREAKPOINT, canonical, "", "Accesses to one address");
  perf_event_add_encoding (resolved, &encoding);
  return resolved;
}

/* Any such name is accepted, since only the application knows which it counts. */
static PerfEvent *
resolve_app (const char *name, GError **error)
{
  g_autofree char *canonical = perf_spelling_normalise_app (name, error);

  if (canonical == NULL)
    return NULL;
  return perf_event_new (PERF_EVENT_KIND_APP, canonical, "",
                         "An event that the application counts");
}

/* Whether the colon in @name follows an event that takes only a modifier. */
static gboolean
is_event_with_suffix (const char *name)
{
  const char *colon = strchr (name, ':');
  g_autofree char *base = colon != NULL ? g_strndup (name, colon - name) : NULL;
  guint64 config;

  return base != NULL &&
         (perf_catalogue_find (base) != NULL || perf_catalogue_find_preset (base) != 0 ||
          perfq_metric_get_unit (base) != NULL || perf_spelling_parse_raw (base, &config));
}

/* Whether @name ends as "cycles:S" does, rather than as a tracepoint. */
static gboolean
has_perf_tool_modifier (const char *name)
{
  const char *colon = strrchr (name, ':');

  return colon != NULL && perf_spelling_is_perf_modifier (colon + 1);
}

static void
suggest_any (PerfPmus *pmus, PerfSuggestion *suggestion)
{
  g_autoptr (GPtrArray) pmu_events = perf_pmus_list_event_names (pmus);

  /* The first of equals wins, so names come before aliases. */
  for (const PerfCatalogueEntry *entry = perf_catalogue; entry->name != NULL; entry++)
    perf_suggestion_offer (suggestion, entry->name);
  for (const char *const *preset = perf_presets; *preset != NULL; preset++)
    perf_suggestion_offer (suggestion, *preset);
  for (const char *const *metric = perfq_list_metrics (); *metric != NULL; metric++)
    perf_suggestion_offer (suggestion, *metric);
  for (const PerfCatalogueEntry *entry = perf_catalogue; entry->name != NULL; entry++)
    {
      g_auto (GStrv) aliases = g_strsplit (entry->aliases, " ", -1);

      for (char **alias = aliases; *alias != NULL; alias++)
        perf_suggestion_offer (suggestion, *alias);
    }
  for (guint i = 0; i < pmu_events->len; i++)
    {
      g_auto (GStrv) parts = g_strsplit (pmu_events->pdata[i], "/", 3);

      perf_suggestion_offer (suggestion, parts[1]);
    }
  perf_native_suggest (suggestion);
}

static void
refuse_name (PerfPmus *pmus, const char *name, GError **error)
{
  g_auto (PerfSuggestion) suggestion = { .typed = name };
  const char *formula = perfq_metric_get_description (name);
  gboolean is_papi = g_ascii_strncasecmp (name, "PAPI_", 5) == 0;
  guint64 config;

  if (formula != NULL)
    g_set_error (error, PERF_ERROR, PERF_ERROR_UNKNOWN_EVENT, "“%s” is a metric, not an event. %s.",
                 name, formula);
  else if (is_event_with_suffix (name) || has_perf_tool_modifier (name))
    perf_spelling_refuse_modifier (name, strrchr (name, ':') + 1, error);
  else
    {
      /* "iTLB-stores" is spelt right, and its neighbours count something else. */
      if (!perf_spelling_parse_cache (name, &config))
        suggest_any (pmus, &suggestion);
      if (is_papi)
        perf_suggestion_set_error (
            &suggestion, error,
            "“papi_avail -e” shows a preset's native events, which can be listed.",
            "“%s” is not among the PAPI presets that have a generic equivalent.", name);
      else
        perf_suggestion_set_error (&suggestion, error, PERF_LIST_ADVICE, "Unknown event “%s”.",
                                   name);
    }
}

/* "a:b" is a tracepoint, or a native event and its unit mask. @error is not NULL. */
static PerfEvent *
resolve_pair (PerfPmus *pmus, const char *name, GError **error)
{
  g_autoptr (GError) tracepoint_error = NULL;
  g_autoptr (PerfEvent) tracepoint = perf_resolve_tracepoint (name, &tracepoint_error);
  PerfEvent *native;

  if (tracepoint != NULL && tracepoint->n_encodings > 0)
    return g_steal_pointer (&tracepoint);

  native = perf_resolve_native (pmus, name, error);
  if (native != NULL || *error != NULL || has_perf_tool_modifier (name))
    return native;

  if (tracepoint == NULL)
    g_propagate_error (error, g_steal_pointer (&tracepoint_error));
  return g_steal_pointer (&tracepoint);
}

/* A bare name: of sysfs, of libpfm4, or of another machine's core PMU. @error is not NULL. */
static PerfEvent *
resolve_bare_name (PerfPmus *pmus, const char *name, GError **error)
{
  g_autofree char *lower = g_ascii_strdown (name, -1);
  PerfEvent *resolved = perf_resolve_pmu_event (pmus, name, error);

  if (resolved == NULL && *error == NULL)
    resolved = perf_resolve_native (pmus, name, error);
  if (resolved == NULL && *error == NULL &&
      (resolved = perf_resolve_absent ("cpu", lower, TRUE)) != NULL)
    perf_event_add_alias (resolved, lower);
  return resolved;
}

/* Names that mean something only on some machines. @error is not NULL. */
static PerfEvent *
resolve_local (PerfPmus *pmus, const char *name, GError **error)
{
  PerfEvent *resolved;

  if (perf_spelling_has_word (PERF_SLOTS_ALIASES, name))
    name = "slots";
  /* Intel has a native event with the preset's name. */
  if (g_ascii_strncasecmp (name, "topdown:", strlen ("topdown:")) == 0 &&
      !has_perf_tool_modifier (name))
    return perf_resolve_native (pmus, name, error);
  if (is_event_with_suffix (name))
    return NULL;
  if (perf_tracepoint_is_name (name))
    return resolve_pair (pmus, name, error);

  if ((resolved = perf_resolve_vendor_alias (pmus, name)) != NULL)
    return resolved;
  return resolve_bare_name (pmus, name, error);
}

PerfEvent *
perf_resolve (PerfPmus *pmus, const char *name, GError **error)
{
  const PerfCatalogueEntry *entry = perf_catalogue_find (name);
  GError *local_error = NULL;
  PerfEvent *resolved;
  guint64 config;

  if (entry != NULL)
    return perf_resolve_entry (pmus, entry);
  if (perf_spelling_parse_raw (name, &config))
    return perf_resolve_raw (pmus, config);
  if (perf_spelling_is_app (name))
    return resolve_app (name, error);
  if (perf_spelling_is_breakpoint (name))
    return resolve_breakpoint (name, error);
  if (strchr (name, '/') != NULL)
    return perf_resolve_pmu_terms (pmus, name, error);

  resolved = resolve_local (pmus, name, &local_error);
  if (local_error != NULL)
    g_propagate_error (error, local_error);
  else if (resolved == NULL)
    refuse_name (pmus, name, error);
  return resolved;
}

static void
append_modes (char **name, PerfModes modes)
{
  g_autofree char *bare = *name;

  *name = g_strconcat (bare, perf_spelling_get_suffix (bare, modes), NULL);
}

void
perf_resolve_apply_modes (PerfEvent *resolved, PerfModes modes)
{
  if (modes == PERF_MODES_ANY || !perf_event_kind_has_modes (resolved->kind))
    return;

  resolved->modes = modes;
  resolved->field = PERF_FIELD_NONE;
  append_modes (&resolved->name, modes);
  for (char **alias = resolved->aliases; *alias != NULL; alias++)
    append_modes (alias, modes);
}

GPtrArray *
perf_resolve_catalogue (void)
{
  GPtrArray *events = g_ptr_array_new_with_free_func ((GDestroyNotify) perf_event_unref);
  g_auto (PerfPmus) pmus = { NULL };
  g_autoptr (GPtrArray) names = perf_pmus_list_event_names (&pmus);

  for (const PerfCatalogueEntry *entry = perf_catalogue; entry->name != NULL; entry++)
    if (entry->kind != PERF_EVENT_KIND_APP)
      g_ptr_array_add (events, perf_resolve_entry (&pmus, entry));

  for (guint i = 0; i < names->len; i++)
    {
      /* One that needs a parameter cannot be counted by its name alone. */
      PerfEvent *event = perf_resolve_pmu_terms (&pmus, names->pdata[i], NULL);

      if (event != NULL)
        g_ptr_array_add (events, event);
    }
  return events;
}
