/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* perfq_query_log: the session's last results. */

#include "perf-pg-private.h"

#include <utils/builtins.h>
#include <utils/memutils.h>

#define LOG_LENGTH 1000

enum
{
  QUERY_ID,
  PARENT_QUERY_ID,
  NAME,
  START_NS,
  WALL_NS,
  SAMPLE_EVERY,
  EVENTS, /* and three more */
  APPROXIMATE = EVENTS + 4,
  USERID,
  QUERYID,
  SQLSTATE,
  N_COLUMNS
};

PG_FUNCTION_INFO_V1 (perfq_query_log);

/* Each has room for its own counts alone, and a reference to its name. */
static PerfPgRecord *records[LOG_LENGTH];
static int oldest;

void
perf_pg_log_add (const PerfPgRecord *record)
{
  size_t size = offsetof (PerfPgRecord, counts) + record->n_counts * sizeof (PerfPgCount);
  PerfPgRecord *kept = records[oldest];

  if (kept != NULL)
    perf_pg_name_unref (kept->name);
  if (kept == NULL || kept->n_counts != record->n_counts)
    {
      if (kept != NULL)
        pfree (kept);
      kept = records[oldest] =
          MemoryContextAllocExtended (TopMemoryContext, size, MCXT_ALLOC_NO_OOM);
      if (kept == NULL)
        return;
    }

  memcpy (kept, record, size);
  kept->name->n_refs++;
  oldest = (oldest + 1) % LOG_LENGTH;

  /* The next has long left the cache. */
  for (size_t at = 0; records[oldest] != NULL && at < size; at += 64)
    __builtin_prefetch ((char *) records[oldest] + at, 1);
}

static void
show_record (ReturnSetInfo *set, const PerfPgRecord *record)
{
  Datum values[N_COLUMNS] = {
    [QUERY_ID] = UInt64GetDatum (record->id),
    [PARENT_QUERY_ID] = UInt64GetDatum (record->parent_id),
    [START_NS] = UInt64GetDatum (record->start_ns),
    [WALL_NS] = UInt64GetDatum (record->wall_ns),
    [SAMPLE_EVERY] = UInt64GetDatum (record->sample_every),
    [USERID] = ObjectIdGetDatum (record->userid),
    [QUERYID] = UInt64GetDatum (record->name->queryid),
    [SQLSTATE] = CStringGetTextDatum (unpack_sql_state (record->sqlstate)),
  };
  bool nulls[N_COLUMNS] = {
    [PARENT_QUERY_ID] = record->parent_id == 0,
    [APPROXIMATE] = true,
    [SQLSTATE] = record->sqlstate == 0,
  };

  perf_pg_show_statement (record->userid, record->name->text, &values[NAME], &nulls[QUERYID]);
  perf_pg_show_counts (record->counts, record->n_counts, record->wall_ns, &values[EVENTS]);
  tuplestore_putvalues (set->setResult, set->setDesc, values, nulls);
}

Datum
perfq_query_log (PG_FUNCTION_ARGS)
{
  perf_pg_require_preload ();
  InitMaterializedSRF (fcinfo, 0);
  for (int i = 0; i < LOG_LENGTH; i++)
    if (records[(oldest + i) % LOG_LENGTH] != NULL)
      show_record ((ReturnSetInfo *) fcinfo->resultinfo, records[(oldest + i) % LOG_LENGTH]);
  return (Datum) 0;
}
