/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <postgres.h>

#include <executor/execdesc.h>
#include <fmgr.h>
#include <funcapi.h>
#include <miscadmin.h>
#include <perfq.h>

#include "perf-sql-fold-private.h"

/* As many as a list may have. */
#define PERF_PG_MAX_EVENTS 64

#if PG_VERSION_NUM < 160000
#define InitMaterializedSRF SetSingleFuncCall
#endif

#pragma GCC visibility push(hidden)

/* perf-pg-module.c */

extern PerfEventsCounters *perf_pg_counters;
/* Counters that are not connected, for results that are not to be reported. They are off. */
extern PerfEventsCounters *perf_pg_private_counters;

/* Raises an error unless the postmaster has loaded the module. */
void perf_pg_require_preload (void);

/* perf-pg-settings.c */

extern int perf_pg_max;
extern int perf_pg_track_all;
extern char *perf_pg_bus;
extern char *perf_pg_app;

void perf_pg_settings_define (void);
/* Gives the counters what has been set or reset in this session since the last call. */
void perf_pg_settings_apply (void);

/* perf-pg-relay.c */

void perf_pg_relay_register (void);

/* perf-pg-hooks.c */

void perf_pg_hooks_install (void);

/* perf-pg-queryid.c */

void perf_pg_queryid_install (void);

/* perf-pg-descriptors.c */

/* In the postmaster, does once what each backend would otherwise do at its first statement. */
void perf_pg_descriptors_rehearse (void);
/* The list has changed, or counting is off. */
void perf_pg_descriptors_release (void);
/* Opens the counters unless that is done, and has the server's file cache leave room for them. */
void perf_pg_descriptors_reserve (void);

/* perf-pg-text.c: both return @text or a palloc'd string, and put "?" for what has no match. */

const char *perf_pg_to_utf8 (const char *text);
const char *perf_pg_from_utf8 (const char *text);
Datum perf_pg_make_text (const char *utf8);

/* perf-pg-name.c */

/* Where a statement came from. */
typedef struct
{
  const char *text; /* it may hold other statements too */
  int location;     /* -1 for all of the text */
  int length;       /* 0 for the rest of it */
  uint64 queryid;   /* 0 if the server has none */
  bool is_utility;
} PerfPgSource;

/* Writes the name of @sql, which is @source's part of its text, in the server's encoding. Raises no
 * error for bad SQL. Unless it runs as a utility, a PREPARE has the name of what it prepares. */
void
perf_pg_write_name (const char *sql, const PerfPgSource *source, char name[PERF_SQL_NAME_MAX + 1]);

/* perf-pg-names.c */

typedef struct
{
  int n_refs;
  uint64 fingerprint;
  uint64 queryid; /* never 0 */
  char queryid_text[24];
  char text[FLEXIBLE_ARRAY_MEMBER]; /* UTF-8 */
} PerfPgName;

/* Returns a reference. */
PerfPgName *perf_pg_name_find (const PerfPgSource *source);
void perf_pg_name_unref (PerfPgName *self);

/* perf-pg-labels.c */

void perf_pg_label_session (PerfQuery *query, Oid userid);

/* perf-pg-record.c */

/* One event's count, of one result or summed. */
typedef struct
{
  uint64 value;
  uint16 event; /* for perf_pg_get_event_name() */
  uint8 status; /* a PerfEventStatus */
  uint8 flags;  /* PerfEventFlags */
} PerfPgCount;

/* What the views keep of a result. Only the first @n_counts counts need be there. */
typedef struct
{
  PerfPgName *name;
  uint64 id;
  uint64 parent_id;
  uint64 start_ns;
  uint64 wall_ns;
  uint32 sample_every;
  Oid userid;
  int sqlstate; /* 0 unless it failed */
  int n_counts;
  PerfPgCount counts[PERF_PG_MAX_EVENTS];
} PerfPgRecord;

static inline bool
perf_pg_has_number (const PerfPgCount *count)
{
  return count->status <= PERF_EVENT_STATUS_PARTIAL;
}

void perf_pg_record_request_memory (void);
void perf_pg_record_start_memory (void);
/* Fills in all but the name, the user and the SQLSTATE. Raises no error. */
void perf_pg_record_read (PerfPgRecord *self, PerfResult *result);
const char *perf_pg_get_event_name (uint16 event);
/* Writes a view's name and queryid, or hides them from a reader who may not see them. */
void
perf_pg_show_statement (Oid userid, const char *name, Datum *name_value, bool *queryid_is_null);

/* perf-pg-json.c */

/* Writes the four columns events, status, flags and metrics. */
void perf_pg_show_counts (const PerfPgCount *counts, int n_counts, uint64 wall_ns, Datum *values);
/* A palloc'd list of the names of @flags. */
List *perf_pg_list_flags (PerfEventFlags flags);

/* perf-pg-log.c and perf-pg-sums.c. Adding raises no error, since it is also done in an abort. */

void perf_pg_log_add (const PerfPgRecord *record);

void perf_pg_sums_request_memory (void);
void perf_pg_sums_start_memory (void);
void perf_pg_sums_add (const PerfPgRecord *record, bool toplevel);

/* perf-pg-parallel.c */

void perf_pg_parallel_request_memory (void);
void perf_pg_parallel_start_memory (void);
void perf_pg_parallel_watch_workers (void);
/* Before workers may be launched. They will be working for @query, or for none if both are NULL. */
void perf_pg_parallel_invite (PerfQuery *query, const PerfPgName *name);
/* Takes the parts of the workers that have ended, and returns whether there were any.
 * @query: (nullable) */
bool perf_pg_parallel_collect (PerfQuery *query);

#pragma GCC visibility pop
