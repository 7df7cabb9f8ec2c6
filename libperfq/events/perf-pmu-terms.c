/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns "event=0x3c,umask=1" into config bits, as a PMU's format folder says. */

#include "events/perf-pmu-private.h"
#include "events/perf-spelling-private.h"
#include "events/perf-suggest-private.h"
#include "events/perf-sysfs-private.h"
#include "perf-error.h"

typedef struct
{
  PerfTerms *terms;
  PerfPmu *pmu;
  const char *folder;
  GStrv formats;
} Encoder;

static guint64 *
find_config (PerfEncoding *encoding, const char *name)
{
  if (g_str_equal (name, "config"))
    return &encoding->config;
  if (g_str_equal (name, "config1"))
    return &encoding->config1;
  if (g_str_equal (name, "config2"))
    return &encoding->config2;
  return NULL;
}

/* A format such as "config:0-7,32-35" takes the value's bits from the lowest up. */
static gboolean
apply_format (Encoder *self, const char *term, guint64 value, GError **error)
{
  g_autofree char *format = perf_sysfs_read (self->folder, term);
  char *colon = format != NULL ? strchr (format, ':') : NULL;
  g_autoptr (GArray) bits = NULL;
  guint64 *config = NULL;

  if (colon != NULL)
    {
      *colon = '\0';
      config = find_config (&self->terms->encoding, format);
      bits = perf_sysfs_parse_ranges (colon + 1, 63);
    }
  if (config == NULL || bits == NULL || bits->len == 0)
    {
      g_set_error (error, PERF_ERROR, PERF_ERROR_SYNTAX,
                   "The term “%s” of the PMU “%s” is not in bits of config, config1 or config2, "
                   "so it cannot be used.",
                   term, self->pmu->name);
      return FALSE;
    }

  if (bits->len < 64 && value >> bits->len != 0)
    {
      g_set_error (error, PERF_ERROR, PERF_ERROR_SYNTAX,
                   "The term “%s” of the PMU “%s” is at most 0x%" G_GINT64_MODIFIER "x.", term,
                   self->pmu->name, ((guint64) 1 << bits->len) - 1);
      return FALSE;
    }

  for (guint i = 0; i < bits->len; i++)
    {
      guint bit = g_array_index (bits, guint, i);

      *config = (*config & ~((guint64) 1 << bit)) | (value >> i & 1) << bit;
    }
  return TRUE;
}

static gboolean
refuse_term (Encoder *self, const char *term, GError **error)
{
  g_auto (PerfSuggestion) suggestion = { .typed = term };
  g_autofree char *formats = g_strjoinv (", ", self->formats);
  g_autofree char *advice =
      g_strdup_printf ("“perfqctl list” shows its events; its terms are %s%sconfig, config1 and "
                       "config2.",
                       formats, *formats != '\0' ? ", " : "");

  for (char **name = perf_pmu_get_events (self->pmu); *name != NULL; name++)
    perf_suggestion_offer (&suggestion, *name);
  for (char **name = self->formats; *name != NULL; name++)
    perf_suggestion_offer (&suggestion, *name);
  perf_suggestion_set_error (&suggestion, error, advice, "The PMU “%s” has no event or term “%s”.",
                             self->pmu->name, term);
  return FALSE;
}

/* Applies "term=value", or "term", which means 1. */
static gboolean
apply_term (Encoder *self, const char *text, GError **error)
{
  const char *equals = strchrnul (text, '=');
  g_autofree char *term = g_strstrip (g_strndup (text, equals - text));
  const char *format = perf_sysfs_match (self->formats, term);
  guint64 *config = find_config (&self->terms->encoding, term);
  guint64 value = 1;

  if (g_str_has_prefix (text, "name="))
    {
      g_free (self->terms->label);
      self->terms->label = g_strdup (equals + 1);
      return TRUE;
    }

  if (*equals != '\0' && !perf_spelling_parse_number (equals + 1, &value))
    {
      g_set_error (error, PERF_ERROR, PERF_ERROR_SYNTAX,
                   "The term “%s” of the PMU “%s” needs a number: add “%s=N” between the slashes.",
                   term, self->pmu->name, term);
      return FALSE;
    }

  if (format != NULL)
    return apply_format (self, format, value, error);
  if (config != NULL)
    *config = value;
  else if (*equals == '\0' && perf_spelling_parse_raw (term, &value))
    self->terms->encoding.config = value;
  else
    return refuse_term (self, term, error);
  return TRUE;
}

/* An event's file says "core=?" for a term that its user must give. */
static gboolean
is_supplied (const char *term, GStrv given)
{
  if (!g_str_has_suffix (term, "=?"))
    return FALSE;
  for (; *given != NULL; given++)
    if (g_ascii_strncasecmp (*given, term, strlen (term) - 1) == 0)
      return TRUE;
  return FALSE;
}

static gboolean
apply_event (Encoder *self, const char *event, GStrv given, GError **error)
{
  g_autofree char *folder = g_build_filename (self->pmu->path, "events", NULL);
  g_autofree char *text = perf_sysfs_read (folder, event);
  g_autofree char *snapshot_name = g_strconcat (event, ".snapshot", NULL);
  g_autofree char *snapshot = perf_sysfs_read (folder, snapshot_name);
  g_auto (GStrv) terms = NULL;
  const char *problem = NULL;

  if (self->terms->event != NULL)
    problem = "cannot share its slashes with another event";
  else if (text == NULL || *text == '\0')
    problem = "has no readable definition in sysfs";
  else if (snapshot != NULL)
    problem = "is a level, not a count, so it cannot be charged to a query";
  if (problem != NULL)
    {
      g_set_error (error, PERF_ERROR, PERF_ERROR_SYNTAX, "The event “%s” of the PMU “%s” %s.",
                   event, self->pmu->name, problem);
      return FALSE;
    }

  self->terms->event = g_strdup (event);
  terms = g_strsplit (text, ",", -1);
  for (char **term = terms; *term != NULL; term++)
    {
      /* A sampling period, which some events suggest, means nothing to a count. */
      if (g_str_has_prefix (g_strstrip (*term), "period=") || is_supplied (*term, given))
        continue;
      if (!apply_term (self, *term, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
perf_terms_parse (PerfTerms *self, PerfPmu *pmu, const char *text, GError **error)
{
  g_autofree char *folder = g_build_filename (pmu->path, "format", NULL);
  g_auto (GStrv) formats = perf_sysfs_list (folder);
  g_auto (GStrv) given = g_strsplit (text, ",", -1);
  GStrv events = perf_pmu_get_events (pmu);
  Encoder encoder = { self, pmu, folder, formats };

  *self = (PerfTerms){ .encoding = { .type = pmu->type, .pmu = pmu->type, .cpu = -1 } };

  /* The named event goes first, wherever it stands, so that terms override it. */
  for (char **term = given; *term != NULL; term++)
    {
      const char *event = perf_sysfs_match (events, *term);

      if (event != NULL && !apply_event (&encoder, event, given, error))
        return FALSE;
    }

  for (char **term = given; *term != NULL; term++)
    if (perf_sysfs_match (events, *term) == NULL && !apply_term (&encoder, *term, error))
      return FALSE;
  return TRUE;
}

void
perf_terms_clear (PerfTerms *self)
{
  g_clear_pointer (&self->event, g_free);
  g_clear_pointer (&self->label, g_free);
}
