/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-client.h"
#include "pq-event-state.h"
#include "pq-filter.h"

/* The properties of a Control interface, whose variant holds the strings. */
typedef struct
{
  GVariant *properties; /* (owned) */
  gboolean enabled;
  const char *event_list;
  const char **events;    /* (owned) the array only */
  const char **overrides; /* (owned) the array only */
  guint32 sample_every;
} PqSettings;

typedef struct
{
  char *path;           /* (owned) */
  GVariant *properties; /* (owned) holds the strings */
  const char *name;
  guint32 pid;    /* of the process that has the connection */
  GVariant *pids; /* (owned) (nullable) those of all its processes */
  guint32 n_processes;
  guint32 uid;
  const char *library_version;
  const char *settings_error;
  guint32 descriptors;
  guint64 made;
  guint64 delivered;
  guint64 dropped;
  GArray *states; /* (owned) of PqEventState */
  PqSettings settings;
} PqApp;

/* The properties of the root. */
typedef struct
{
  GVariant *properties; /* (owned) holds the strings */
  const char *version;
  guint64 received;
  guint64 dropped;
  const char *log_path;
  const char *log_error;
  guint64 log_written;
  guint64 log_rate_limited;
  guint64 log_failed;
  PqSettings settings;
} PqRoot;

PqRoot *pq_root_fetch (GDBusConnection *bus, GError **error);
void pq_root_free (PqRoot *self);

/* The connected applications that @filter accepts: PqApps, by name and pid. */
GPtrArray *pq_apps_fetch (GDBusConnection *bus, const PqFilter *filter, GError **error);

/* The same with only their paths, names, processes, settings and settings_error, which is far
 * quicker.
 */
GPtrArray *pq_apps_fetch_settings (GDBusConnection *bus, const PqFilter *filter, GError **error);

/* An --app that matches none is an error. */
gboolean pq_apps_check_found (GPtrArray *apps, const PqFilter *filter, GError **error);

/* pq_apps_fetch() with that check. */
GPtrArray *pq_apps_require (GDBusConnection *bus, const PqFilter *filter, GError **error);

/* Statistics go by name, so this turns --app PID into that process's name. */
gboolean pq_apps_resolve_pid (GDBusConnection *bus, PqFilter *filter, GError **error);

/* Asks @self to try each event of the catalogue. */
GArray *pq_app_probe (const PqApp *self, GDBusConnection *bus, GError **error);

/* Names the application at *@index and those after it that differ only in their process, as
 * "db (12)" or "db (3 processes)", and moves *@index past them. */
char *pq_apps_take_group (GPtrArray *apps, guint *index);

/* The event list with a space after each comma, so that it can wrap. */
char *pq_settings_format_events (const PqSettings *self);

/* Why no results can come, and what to do about it; NULL if some application is counting. */
const char *pq_apps_explain_silence (GPtrArray *apps);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PqRoot, pq_root_free)
