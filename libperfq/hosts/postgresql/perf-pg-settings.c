/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The server's parameters. Three of them stand for settings of the counters, which an operator can
 * also change over the bus. The counters are the truth, and SHOW asks them. */

#include "perf-pg-private.h"

#include <utils/guc.h>

#if PG_VERSION_NUM < 160000
#define guc_malloc(level, size) malloc (size)
#endif

enum
{
  ENABLED = 1 << 0,
  EVENTS = 1 << 1,
  SAMPLE_EVERY = 1 << 2,
  ALL_SETTINGS = ENABLED | EVENTS | SAMPLE_EVERY,
};

typedef struct
{
  bool enabled;
  char *events;
  int sample_every;
} Settings;

int perf_pg_max;
int perf_pg_track_all;
char *perf_pg_bus;
char *perf_pg_app;

static Settings parameters;
static int assigned;   /* those that the counters have yet to hear of */
static int overridden; /* those that come from the session, its role or its database */

static void
set_counters (int which, const Settings *values)
{
  if ((which & ENABLED) && !values->enabled)
    perf_events_counters_set_enabled (perf_pg_counters, FALSE);
  if (which & EVENTS)
    perf_events_counters_set_event_list (perf_pg_counters, values->events, NULL);
  if (which & SAMPLE_EVERY)
    perf_events_counters_set_sample_every (perf_pg_counters, values->sample_every);
  if ((which & ENABLED) && values->enabled)
    perf_events_counters_set_enabled (perf_pg_counters, TRUE);
}

/* What is reset follows the cluster again, where the operator may have overruled the file. */
static void
follow_cluster (int kept)
{
  g_autofree char *events = perf_events_counters_dup_event_list (perf_pg_counters);
  Settings before = { perf_events_counters_get_enabled (perf_pg_counters), events,
                      (int) Min (perf_events_counters_get_sample_every (perf_pg_counters),
                                 INT_MAX) };

  perf_events_counters_follow_service (perf_pg_counters);
  set_counters (kept, &before);
}

void
perf_pg_settings_apply (void)
{
  if (likely (assigned == 0))
    return;

  if ((assigned & ~overridden) != 0 && perf_events_counters_is_connected (perf_pg_counters))
    {
      follow_cluster (overridden & ~assigned);
      assigned &= overridden;
    }
  set_counters (assigned, &parameters);
  if (assigned & EVENTS)
    perf_pg_descriptors_release ();
  assigned = 0;
}

/* A value's "extra" is there only to say that it overrides the cluster's. */
static bool
note_source (void **extra, GucSource source)
{
  return source <= PGC_S_ARGV || (*extra = guc_malloc (LOG, 1)) != NULL;
}

/* The postmaster's setters reach the whole cluster. Each reload assigns every parameter, and one
 * that has not changed must not undo what the operator has done. */
static void
assign_setting (int which, const Settings *values, bool differs, const void *extra)
{
  if (IsPostmasterEnvironment && !IsUnderPostmaster)
    {
      if (differs)
        set_counters (which, values);
      if (differs && !process_shared_preload_libraries_in_progress)
        perf_pg_descriptors_rehearse ();
      return;
    }
  assigned |= which;
  overridden = extra != NULL ? overridden | which : overridden & ~which;
}

static bool
check_enabled (bool *value, void **extra, GucSource source)
{
  return note_source (extra, source);
}

static void
assign_enabled (bool value, void *extra)
{
  assign_setting (ENABLED, &(Settings){ .enabled = value }, value != parameters.enabled, extra);
}

static const char *
show_enabled (void)
{
  perf_pg_settings_apply ();
  return perf_events_counters_get_enabled (perf_pg_counters) ? "on" : "off";
}

static bool
check_events (char **value, void **extra, GucSource source)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) events = perfq_parse_event_list (*value, &error);
  g_autofree char *message = NULL;

  if (events != NULL)
    return note_source (extra, source);

  /* The postmaster has no encoding to convert to. */
  message = g_str_to_ascii (error->message, "C");
  GUC_check_errmsg ("invalid value for parameter \"perfq.events\": %s", message);
  return false;
}

static void
assign_events (const char *value, void *extra)
{
  assign_setting (EVENTS, &(Settings){ .events = (char *) value },
                  g_strcmp0 (value, parameters.events) != 0, extra);
}

static const char *
show_events (void)
{
  static char *shown;

  perf_pg_settings_apply ();
  g_free (shown);
  return shown = perf_events_counters_dup_event_list (perf_pg_counters);
}

static bool
check_sample_every (int *value, void **extra, GucSource source)
{
  return note_source (extra, source);
}

static void
assign_sample_every (int value, void *extra)
{
  assign_setting (SAMPLE_EVERY, &(Settings){ .sample_every = value },
                  value != parameters.sample_every, extra);
}

static const char *
show_sample_every (void)
{
  static char shown[16];

  perf_pg_settings_apply ();
  snprintf (shown, sizeof shown, "%u", perf_events_counters_get_sample_every (perf_pg_counters));
  return shown;
}

void
perf_pg_settings_define (void)
{
  static const struct config_enum_entry tracks[] = { { "top", false }, { "all", true }, { NULL } };

  DefineCustomStringVariable ("perfq.events", "Selects the events that perfq counts.", NULL,
                              &parameters.events, "default", PGC_SUSET, GUC_LIST_INPUT,
                              check_events, assign_events, show_events);
  DefineCustomIntVariable ("perfq.sample_every", "Counts one statement in this many.", NULL,
                           &parameters.sample_every, 1, 1, INT_MAX, PGC_SUSET, 0,
                           check_sample_every, assign_sample_every, show_sample_every);
  DefineCustomBoolVariable ("perfq.enabled", "Counts what each statement costs.", NULL,
                            &parameters.enabled, false, PGC_SUSET, 0, check_enabled, assign_enabled,
                            show_enabled);
  DefineCustomEnumVariable ("perfq.track", "Selects whether nested statements have results.", NULL,
                            &perf_pg_track_all, false, tracks, PGC_SUSET, 0, NULL, NULL, NULL);
  DefineCustomIntVariable ("perfq.max", "Sets the most rows that perfq_statements keeps.", NULL,
                           &perf_pg_max, 5000, 100, 1000000, PGC_POSTMASTER, 0, NULL, NULL, NULL);
  DefineCustomStringVariable ("perfq.bus", "Sets the message bus on which to find perfqd.",
                              "It is system, session, none or a unix: address.", &perf_pg_bus,
                              "system", PGC_POSTMASTER, 0, NULL, NULL, NULL);
  DefineCustomStringVariable ("perfq.app", "Sets the name that perfqd knows the cluster by.", NULL,
                              &perf_pg_app, "postgresql", PGC_POSTMASTER, 0, NULL, NULL, NULL);
  MarkGUCPrefixReserved ("perfq");

  /* These take the place of what the library has read from the environment. */
  set_counters (ALL_SETTINGS, &parameters);
  assigned = 0;
}
