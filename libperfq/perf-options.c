/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-events-counters-private.h"

#include "base/perf-report-private.h"
#include "counting/perf-probe-private.h"
#include "events/perf-event-list-private.h"

/* Settings as people type them, in options or in the environment. They apply
 * together once all are read, so a command line with a mistake changes nothing. */
typedef struct
{
  PerfEventsCounters *counters; /* (owned) */
  gboolean has_enabled;
  gboolean enabled;
  char *list;         /* (owned) (nullable) */
  guint sample_every; /* 0 if not given */
} Typed;

static gboolean
refuse_value (const char *setting, const char *text, const char *expected, GError **error)
{
  g_autofree char *escaped = g_strescape (text, NULL);

  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s must be %s, not “%.64s”.",
               setting, expected, escaped);
  return FALSE;
}

static gboolean
read_enabled (const char *setting, const char *text, gpointer data, GError **error)
{
  static const char *const yes[] = { "1", "true", "on", "yes", NULL };
  static const char *const no[] = { "0", "false", "off", "no", NULL };
  g_autofree char *word = g_strstrip (g_ascii_strdown (text != NULL ? text : "1", -1));
  Typed *typed = data;

  if (!g_strv_contains (yes, word) && !g_strv_contains (no, word))
    return refuse_value (setting, text, "1 or 0 (or true, false, on, off, yes, no)", error);
  typed->has_enabled = TRUE;
  typed->enabled = g_strv_contains (yes, word);
  return TRUE;
}

static gboolean
read_list (const char *setting, const char *text, gpointer data, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autoptr (PerfEventList) list = perf_event_list_parse (text, &cause);
  Typed *typed = data;

  if (list == NULL)
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s: %s", setting,
                   cause->message);
      return FALSE;
    }
  g_free (typed->list);
  typed->list = g_strdup (text);
  return TRUE;
}

static gboolean
read_sample_every (const char *setting, const char *text, gpointer data, GError **error)
{
  g_autofree char *digits = g_strstrip (g_strdup (text));
  guint64 every;

  if (!g_ascii_string_to_unsigned (digits, 10, 1, G_MAXUINT, &every, NULL))
    return refuse_value (setting, text, "a whole number from 1 to 4294967295", error);
  ((Typed *) data)->sample_every = (guint) every;
  return TRUE;
}

static void
forget_typed (GOptionContext *context, GOptionGroup *group, gpointer data, GError **error)
{
  Typed *typed = data;

  g_free (typed->list);
  *typed = (Typed){ typed->counters };
}

static gboolean
apply_typed (GOptionContext *context, GOptionGroup *group, gpointer data, GError **error)
{
  Typed *typed = data;

  if (typed->list != NULL &&
      !perf_events_counters_set_event_list (typed->counters, typed->list, error))
    return FALSE;
  if (typed->sample_every != 0)
    perf_events_counters_set_sample_every (typed->counters, typed->sample_every);
  if (typed->has_enabled)
    perf_events_counters_set_enabled (typed->counters, typed->enabled);
  forget_typed (context, group, typed, NULL);
  return TRUE;
}

/* Queues a message for each bad variable. */
static void
read_environment (PerfEventsCounters *self)
{
  static const struct
  {
    const char *name;
    GOptionArgFunc read;
  } variables[] = {
    { "PERFQ_ENABLED", read_enabled },
    { "PERFQ_EVENTS", read_list },
    { "PERFQ_SAMPLE_EVERY", read_sample_every },
  };
  Typed typed = { self };

  for (guint i = 0; i < G_N_ELEMENTS (variables); i++)
    {
      /* Whoever starts a privileged program must not choose what it probes. */
      const char *text = secure_getenv (variables[i].name);
      g_autoptr (GError) error = NULL;

      if (text == NULL || (*text == '\0' && variables[i].read != read_list))
        continue;
      if (!variables[i].read (variables[i].name, text, &typed, &error))
        perf_report_queue (g_strdup_printf ("%s The variable is ignored.", error->message));
    }
  apply_typed (NULL, NULL, &typed, NULL);
  g_free (typed.list);
}

/**
 * perf_events_counters_get_default:
 *
 * Gets the process's shared counters. The first call sets them up from
 * `PERFQ_ENABLED`, `PERFQ_EVENTS` and `PERFQ_SAMPLE_EVERY`. It starts no
 * thread and does not connect to the service.
 *
 * Returns: (transfer none): the counters
 */
PerfEventsCounters *
perf_events_counters_get_default (void)
{
  static PerfEventsCounters *shared;

  if (g_once_init_enter (&shared))
    {
      PerfEventsCounters *self = perf_events_counters_new ();

      read_environment (self);
      perf_probe_default_declarations = &self->settings.declarations;
      g_once_init_leave (&shared, self);
      perf_report_flush ();
    }
  return shared;
}

static void
free_typed (gpointer data)
{
  Typed *typed = data;

  g_object_unref (typed->counters);
  g_free (typed->list);
  g_free (typed);
}

/**
 * perf_events_counters_get_option_group:
 * @self: the counters
 *
 * Makes the options `--metrics_perf_events_enabled[=0|1]`,
 * `--metrics_perf_events_list=EVENT,…` and `--metrics_perf_events_sample_every=N`,
 * which set @self once the whole command line is found good.
 *
 * Returns: (transfer full): a group for `g_option_context_add_group()`
 */
GOptionGroup *
perf_events_counters_get_option_group (PerfEventsCounters *self)
{
  /* GOption gives an optional argument the next word too, which would take the
   * file name from "--metrics_perf_events_enabled script.sql". The first entry
   * keeps the bare option from reaching the second; "=VALUE" goes through both. */
  static const GOptionEntry entries[] = {
    { "metrics_perf_events_enabled", 0, G_OPTION_FLAG_NO_ARG | G_OPTION_FLAG_HIDDEN,
      G_OPTION_ARG_CALLBACK, read_enabled },
    { "metrics_perf_events_enabled", 0, G_OPTION_FLAG_OPTIONAL_ARG | G_OPTION_FLAG_NOALIAS,
      G_OPTION_ARG_CALLBACK, read_enabled, "Count what each query costs; 1 if given alone", "0|1" },
    { "metrics_perf_events_list", 0, 0, G_OPTION_ARG_CALLBACK, read_list,
      "Events and presets to count; empty for all", "EVENT,…" },
    { "metrics_perf_events_sample_every", 0, 0, G_OPTION_ARG_CALLBACK, read_sample_every,
      "Count one query of every N", "N" },
    G_OPTION_ENTRY_NULL,
  };
  GOptionGroup *group;
  Typed *typed;

  g_return_val_if_fail (PERF_IS_EVENTS_COUNTERS (self), NULL);

  typed = g_new0 (Typed, 1);
  typed->counters = g_object_ref (self);
  group = g_option_group_new ("perfq", "Performance counter options:",
                              "Show the performance counter options", typed, free_typed);
  g_option_group_add_entries (group, entries);
  g_option_group_set_parse_hooks (group, NULL, apply_typed);
  g_option_group_set_error_hook (group, forget_typed);
  return group;
}
