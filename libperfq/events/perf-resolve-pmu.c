/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Events that sysfs describes: "pmu/terms/", and their bare names. */

#include "events/perf-sources-private.h"
#include "events/perf-spelling-private.h"
#include "events/perf-sysfs-private.h"
#include "perf-error.h"

#include <math.h>

static gboolean
answers_to (const char *pmu_name, const char *typed)
{
  return g_ascii_strcasecmp (pmu_name, typed) == 0 ||
         (g_str_has_prefix (pmu_name, "uncore_") &&
          g_ascii_strcasecmp (pmu_name + strlen ("uncore_"), typed) == 0);
}

/* The PMU of that name, or else every box of that family. */
static GPtrArray *
select_pmus (GPtrArray *all, const char *typed, const char **name)
{
  GPtrArray *selected = g_ptr_array_new ();

  for (guint i = 0; i < all->len; i++)
    {
      PerfPmu *pmu = all->pdata[i];

      if (answers_to (pmu->name, typed))
        {
          g_ptr_array_set_size (selected, 0);
          g_ptr_array_add (selected, pmu);
          *name = pmu->name;
          break;
        }
      if (answers_to (pmu->family, typed))
        {
          g_ptr_array_add (selected, pmu);
          *name = pmu->family;
        }
    }
  return selected;
}

/* NULL if there is no such note, or no named @event. */
static char *
read_note (const PerfPmu *pmu, const char *event, const char *extension)
{
  g_autofree char *name = g_strconcat ("events/", event, extension, NULL);

  return event != NULL ? perf_sysfs_read (pmu->path, name) : NULL;
}

static PerfEvent *
new_event (const char *name, const PerfPmu *pmu, const PerfTerms *terms)
{
  g_autofree char *description =
      g_strdup_printf ("%s of the %s PMU%s", terms->event != NULL ? "A named event" : "An event",
                       pmu->kind == PERF_EVENT_KIND_HARDWARE ? "core" : pmu->family,
                       pmu->kind == PERF_EVENT_KIND_MACHINE ? ", for the whole machine" : "");
  g_autofree char *scale_text = read_note (pmu, terms->event, ".scale");
  double scale = scale_text != NULL ? g_ascii_strtod (scale_text, NULL) : 1;
  gboolean has_scale = isnormal (scale) && scale > 0;
  /* Without its scale, the count is not in the unit. */
  g_autofree char *unit = has_scale ? read_note (pmu, terms->event, ".unit") : NULL;
  PerfEvent *resolved = perf_event_new (pmu->kind, name, unit != NULL ? unit : "", description);

  if (has_scale)
    resolved->scale = scale;
  if (terms->label != NULL)
    perf_event_add_alias (resolved, terms->label);
  return resolved;
}

/* The sum over those of @selected that know the terms: the boxes of a family
 * need not all have the same events. */
static PerfEvent *
encode_on_boxes (GPtrArray *selected, const char *name, const char *text, GError **error)
{
  g_autoptr (GError) first_error = NULL;
  PerfEvent *resolved = NULL;

  for (guint i = 0; i < selected->len; i++)
    {
      PerfPmu *pmu = selected->pdata[i];
      g_auto (PerfTerms) terms = { 0 };

      if (!perf_terms_parse (&terms, pmu, text, first_error == NULL ? &first_error : NULL))
        continue;
      if (resolved == NULL)
        resolved = new_event (name, pmu, &terms);
      perf_pmu_add_encodings (pmu, resolved, terms.encoding);
    }

  if (resolved == NULL)
    g_propagate_error (error, g_steal_pointer (&first_error));
  return resolved;
}

static PerfEvent *
resolve_missing_pmu (GPtrArray *all, const char *name, GStrv parts, GError **error)
{
  g_auto (PerfSuggestion) suggestion = { .typed = parts[0] };
  PerfEvent *resolved;

  /* Every kernel with perf has the software PMU, so this is a hidden sysfs. */
  if (all->len == 0)
    {
      resolved = perf_event_new (PERF_EVENT_KIND_PMU, name, "", "An event of a PMU");
      resolved->unresolved = perf_cause_get (PERF_CAUSE_NO_SYSFS);
      return resolved;
    }
  if ((resolved = perf_resolve_absent (parts[0], parts[1], FALSE)) != NULL)
    return resolved;

  for (guint i = 0; i < all->len; i++)
    perf_suggestion_offer (&suggestion, ((PerfPmu *) all->pdata[i])->family);
  perf_absent_suggest (&suggestion);
  perf_suggestion_set_error (&suggestion, error, PERF_LIST_ADVICE,
                             "Unknown event “%s”: this machine has no PMU “%s”.", name, parts[0]);
  return NULL;
}

PerfEvent *
perf_resolve_pmu_terms (PerfPmus *pmus, const char *name, GError **error)
{
  g_autofree char *normal = perf_spelling_normalise_terms (name, error);
  g_autofree char *canonical = NULL;
  g_autoptr (GPtrArray) selected = NULL;
  g_auto (GStrv) parts = NULL;
  const char *pmu_name = NULL;
  const char *event = NULL;
  PerfEvent *resolved;

  if (normal == NULL)
    return NULL;

  parts = g_strsplit (normal, "/", 3);
  selected = select_pmus (perf_pmus_get (pmus), parts[0], &pmu_name);
  if (pmu_name == NULL)
    return resolve_missing_pmu (perf_pmus_get (pmus), normal, parts, error);

  if ((resolved = perf_resolve_on_core (selected->pdata[0], parts[1])) != NULL)
    return resolved;

  for (guint i = 0; i < selected->len && event == NULL; i++)
    event = perf_sysfs_match (perf_pmu_get_events (selected->pdata[i]), parts[1]);
  if (event == NULL && (resolved = perf_resolve_absent (parts[0], parts[1], TRUE)) != NULL)
    return resolved;

  canonical = g_strdup_printf ("%s/%s/", pmu_name, event != NULL ? event : parts[1]);
  if ((resolved = encode_on_boxes (selected, canonical, parts[1], error)) == NULL)
    return NULL;

  if (event != NULL && perf_catalogue_find (event) == NULL)
    perf_event_add_alias (resolved, event);
  if (g_strcmp0 (event, "slots") == 0 && resolved->kind == PERF_EVENT_KIND_HARDWARE)
    perf_event_add_aliases (resolved, PERF_SLOTS_ALIASES);
  if (g_str_has_prefix (canonical, "uncore_"))
    perf_event_add_alias (resolved, canonical + strlen ("uncore_"));
  return resolved;
}

PerfEvent *
perf_resolve_pmu_event (PerfPmus *pmus, const char *name, GError **error)
{
  g_autoptr (GPtrArray) owners = g_ptr_array_new ();
  g_autofree char *full_name = NULL;
  GPtrArray *all = perf_pmus_get (pmus);
  const PerfPmu *first = NULL;
  const char *event = NULL;

  for (guint i = 0; i < all->len; i++)
    {
      PerfPmu *pmu = all->pdata[i];
      const char *match = perf_sysfs_match (perf_pmu_get_events (pmu), name);

      if (match == NULL)
        continue;
      if (first == NULL)
        {
          first = pmu;
          event = match;
        }
      else if (!g_str_equal (pmu->family, first->family) &&
               (pmu->kind != PERF_EVENT_KIND_HARDWARE || first->kind != pmu->kind))
        {
          g_set_error (error, PERF_ERROR, PERF_ERROR_UNKNOWN_EVENT,
                       "Several PMUs have an event “%s”. Say which, as in “%s/%s/” or “%s/%s/”.",
                       name, first->family, event, pmu->family, match);
          return NULL;
        }
      g_ptr_array_add (owners, pmu);
    }

  if (first == NULL)
    return NULL;
  if (first->kind == PERF_EVENT_KIND_HARDWARE && owners->len > 1)
    return encode_on_boxes (owners, event, event, error);

  full_name = g_strdup_printf ("%s/%s/", first->family, event);
  return perf_resolve_pmu_terms (pmus, full_name, error);
}

GPtrArray *
perf_pmus_list_event_names (PerfPmus *pmus)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);
  GPtrArray *all = perf_pmus_get (pmus);

  for (guint i = 0; i < all->len; i++)
    {
      PerfPmu *pmu = all->pdata[i];

      for (char **event = perf_pmu_get_events (pmu); *event != NULL; event++)
        {
          g_autofree char *name = g_strdup_printf ("%s/%s/", pmu->family, *event);

          if (g_hash_table_contains (seen, name))
            continue;
          g_hash_table_add (seen, name);
          g_ptr_array_add (names, g_steal_pointer (&name));
        }
    }
  return names;
}
