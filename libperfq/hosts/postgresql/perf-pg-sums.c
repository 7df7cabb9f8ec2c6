/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* perfq_statements: the cluster's sums, in shared memory. */

#include "perf-pg-private.h"

#include <common/hashfn.h>
#include <storage/lwlock.h>
#include <storage/shmem.h>
#include <storage/spin.h>
#include <utils/builtins.h>
#include <utils/hsearch.h>
#include <utils/memutils.h>

#define TRANCHE "perfq statements"
#define EVICTED_PERCENT 5
/* What is left of a row's use after each eviction, so that old favourites make way in time. */
#define USE_DECAY 0.9

enum
{
  USERID,
  DBID,
  QUERYID,
  TOPLEVEL,
  NAME,
  CALLS,
  FAILURES,
  SAMPLES,
  WALL_NS,
  EVENTS, /* and three more */
  N_COLUMNS = EVENTS + 4
};

/* It is compared as bytes, and has no padding. */
typedef struct
{
  uint64 queryid;
  Oid userid;
  Oid dbid;
  uint64 toplevel;
} Key;

typedef struct
{
  Key key;
  slock_t mutex; /* for all but the key and the name, among those who share the table's lock */
  int n_counts;
  double use;
  uint64 calls;
  uint64 failures;
  uint64 samples;
  uint64 wall_ns;
  PerfPgCount counts[PERF_PG_MAX_EVENTS];
  char name[PERF_SQL_NAME_MAX + 1];
} Row;

PG_FUNCTION_INFO_V1 (perfq_statements);
PG_FUNCTION_INFO_V1 (perfq_reset);

/* Exclusive to add or remove a row. Nothing that holds it raises an error. */
static LWLock *lock;
static HTAB *rows;

void
perf_pg_sums_request_memory (void)
{
  RequestAddinShmemSpace (hash_estimate_size (perf_pg_max, sizeof (Row)));
  RequestNamedLWLockTranche (TRANCHE, 1);
}

/* The queryid is a hash already. */
static uint32
hash_key (const void *data, Size size)
{
  const Key *key = data;

  return (uint32) key->queryid ^ murmurhash32 (key->userid * 31 + key->dbid);
}

void
perf_pg_sums_start_memory (void)
{
  HASHCTL control = { .keysize = sizeof (Key), .entrysize = sizeof (Row), .hash = hash_key };

  lock = &GetNamedLWLockTranche (TRANCHE)->lock;
  rows = ShmemInitHash (TRANCHE, perf_pg_max, perf_pg_max, &control, HASH_ELEM | HASH_FUNCTION);
}

static int
compare_use (const void *a, const void *b)
{
  double first = (*(Row *const *) a)->use;
  double second = (*(Row *const *) b)->use;

  return (first > second) - (first < second);
}

/* Returns the median use, at which a new row starts so that it is not the next to go. */
static double
evict_rows (void)
{
  Row **sorted = MemoryContextAllocExtended (TopMemoryContext, perf_pg_max * sizeof (Row *),
                                             MCXT_ALLOC_NO_OOM);
  HASH_SEQ_STATUS scan;
  double median;
  int n = 0;

  if (sorted == NULL)
    return 0;
  hash_seq_init (&scan, rows);
  for (Row *row; (row = hash_seq_search (&scan)) != NULL; sorted[n++] = row)
    row->use *= USE_DECAY;
  qsort (sorted, n, sizeof (Row *), compare_use);
  median = sorted[n / 2]->use;
  for (int i = 0; i < n * EVICTED_PERCENT / 100; i++)
    hash_search (rows, &sorted[i]->key, HASH_REMOVE, NULL);
  pfree (sorted);
  return median;
}

/* With the exclusive lock. NULL if memory has run out. */
static pg_noinline Row *
obtain_row (const Key *key, const char *name)
{
  Row *row = hash_search (rows, key, HASH_FIND, NULL);
  double use = 0;

  if (row != NULL)
    return row;
  if (hash_get_num_entries (rows) >= perf_pg_max)
    use = evict_rows ();
  if (hash_get_num_entries (rows) >= perf_pg_max ||
      (row = hash_search (rows, key, HASH_ENTER_NULL, NULL)) == NULL)
    return NULL;

  memset (&row->mutex, 0, offsetof (Row, counts) - offsetof (Row, mutex));
  SpinLockInit (&row->mutex);
  row->use = use;
  strlcpy (row->name, name, sizeof row->name);
  return row;
}

static inline void
add_weighted (uint64 *sum, uint64 value, uint64 weight)
{
  if (__builtin_mul_overflow (value, weight, &value) || __builtin_add_overflow (*sum, value, sum))
    *sum = PG_UINT64_MAX;
}

/* A sum that lacks some of the calls is partial. */
static inline void
add_count (PerfPgCount *sum, const PerfPgCount *count, uint64 weight)
{
  if (perf_pg_has_number (sum) != perf_pg_has_number (count))
    sum->status = PERF_EVENT_STATUS_PARTIAL;
  else
    sum->status = Max (sum->status, count->status);
  if (!perf_pg_has_number (count))
    return;
  add_weighted (&sum->value, count->value, weight);
  sum->flags |= count->flags;
}

/* Returns -1 if the row is full. */
static int
obtain_sum (Row *row, const PerfPgCount *count)
{
  PerfEventStatus status = row->samples == 0 ? count->status : PERF_EVENT_STATUS_NOT_COUNTED;

  for (int i = 0; i < row->n_counts; i++)
    if (row->counts[i].event == count->event)
      return i;
  if (row->n_counts == PERF_PG_MAX_EVENTS)
    return -1;
  row->counts[row->n_counts] = (PerfPgCount){ 0, count->event, status };
  return row->n_counts++;
}

static void
add_record (Row *row, const PerfPgRecord *record)
{
  uint64 weight = record->sample_every;
  uint64 listed = 0;

  for (int i = 0; i < record->n_counts; i++)
    {
      const PerfPgCount *count = &record->counts[i];
      int index = i;

      if ((i >= row->n_counts || row->counts[i].event != count->event) &&
          (index = obtain_sum (row, count)) < 0)
        continue;
      add_count (&row->counts[index], count, weight);
      listed |= UINT64CONST (1) << index;
    }
  for (int i = 0; i < row->n_counts; i++)
    if (!(listed & UINT64CONST (1) << i) && perf_pg_has_number (&row->counts[i]))
      row->counts[i].status = PERF_EVENT_STATUS_PARTIAL;

  row->use += 1;
  row->samples++;
  row->calls += weight;
  if (record->sqlstate != 0)
    row->failures += weight;
  add_weighted (&row->wall_ns, record->wall_ns, weight);
}

void
perf_pg_sums_add (const PerfPgRecord *record, bool toplevel)
{
  Key key = { record->name->queryid, record->userid, MyDatabaseId, toplevel };
  Row *row;

  LWLockAcquire (lock, LW_SHARED);
  if ((row = hash_search (rows, &key, HASH_FIND, NULL)) == NULL)
    {
      LWLockRelease (lock);
      LWLockAcquire (lock, LW_EXCLUSIVE);
      row = obtain_row (&key, record->name->text);
    }
  if (row != NULL)
    {
      SpinLockAcquire (&row->mutex);
      add_record (row, record);
      SpinLockRelease (&row->mutex);
    }
  LWLockRelease (lock);
}

/* Formatting takes long, and would hold up every backend with a new statement. */
static Row *
copy_rows (int *n_rows)
{
  Row *copies = palloc_extended (perf_pg_max * sizeof (Row), MCXT_ALLOC_HUGE);
  HASH_SEQ_STATUS scan;
  Row *row;

  *n_rows = 0;
  LWLockAcquire (lock, LW_SHARED);
  hash_seq_init (&scan, rows);
  while ((row = hash_seq_search (&scan)) != NULL)
    {
      Row *copy = &copies[(*n_rows)++];

      /* A page fault must not come while the spinlock is held. */
      memset (copy, 0, offsetof (Row, name));
      strlcpy (copy->name, row->name, sizeof copy->name);
      SpinLockAcquire (&row->mutex);
      memcpy (copy, row, offsetof (Row, counts) + row->n_counts * sizeof (PerfPgCount));
      SpinLockRelease (&row->mutex);
    }
  LWLockRelease (lock);
  return copies;
}

static void
show_row (ReturnSetInfo *set, const Row *row)
{
  Datum values[N_COLUMNS] = {
    [USERID] = ObjectIdGetDatum (row->key.userid),
    [DBID] = ObjectIdGetDatum (row->key.dbid),
    [QUERYID] = UInt64GetDatum (row->key.queryid),
    [TOPLEVEL] = BoolGetDatum (row->key.toplevel != 0),
    [CALLS] = UInt64GetDatum (row->calls),
    [FAILURES] = UInt64GetDatum (row->failures),
    [SAMPLES] = UInt64GetDatum (row->samples),
    [WALL_NS] =
        DirectFunctionCall3 (numeric_in, CStringGetDatum (psprintf (UINT64_FORMAT, row->wall_ns)),
                             ObjectIdGetDatum (InvalidOid), Int32GetDatum (-1)),
  };
  bool nulls[N_COLUMNS] = { false };

  perf_pg_show_statement (row->key.userid, row->name, &values[NAME], &nulls[QUERYID]);
  perf_pg_show_counts (row->counts, row->n_counts, row->wall_ns, &values[EVENTS]);
  tuplestore_putvalues (set->setResult, set->setDesc, values, nulls);
}

Datum
perfq_statements (PG_FUNCTION_ARGS)
{
  MemoryContext row_context, before;
  Row *copies;
  int n_rows;

  perf_pg_require_preload ();
  InitMaterializedSRF (fcinfo, 0);
  copies = copy_rows (&n_rows);

  row_context = AllocSetContextCreate (CurrentMemoryContext, "perfq row", ALLOCSET_DEFAULT_SIZES);
  before = MemoryContextSwitchTo (row_context);
  for (int i = 0; i < n_rows; i++)
    {
      CHECK_FOR_INTERRUPTS ();
      show_row ((ReturnSetInfo *) fcinfo->resultinfo, &copies[i]);
      MemoryContextReset (row_context);
    }
  MemoryContextSwitchTo (before);
  MemoryContextDelete (row_context);
  pfree (copies);
  return (Datum) 0;
}

Datum
perfq_reset (PG_FUNCTION_ARGS)
{
  HASH_SEQ_STATUS scan;
  Row *row;

  perf_pg_require_preload ();
  LWLockAcquire (lock, LW_EXCLUSIVE);
  hash_seq_init (&scan, rows);
  while ((row = hash_seq_search (&scan)) != NULL)
    hash_search (rows, &row->key, HASH_REMOVE, NULL);
  LWLockRelease (lock);
  PG_RETURN_VOID ();
}
