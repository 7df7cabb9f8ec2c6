/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Any bytes, as stray writes to the shared area: the relay reads nothing outside it, makes batches
 * of a lawful size, and comes to an end. Results that are written afterwards arrive. */

#include "bus/perf-follower-private.h"
#include "bus/perf-ledger-private.h"
#include "bus/perf-queue-private.h"
#include "bus/perf-roster-private.h"
#include "fuzz.h"
#include "perfq.h"

#define N_RESULTS 40

typedef struct
{
  guint8 target;
  guint8 size;
  guint16 offset;
  guint8 bytes[4];
} Scribble;

static PerfQueue queue;

static void
push_results (void)
{
  static PerfQuery *queries[2];

  for (guint i = 0; i < 2 && queries[i] == NULL; i++)
    {
      PerfEventsCounters *counters = perf_events_counters_get_default ();

      perf_events_counters_set_event_list (counters, "user-time,system-time", NULL);
      perf_events_counters_set_enabled (counters, TRUE);
      queries[i] = perf_query_begin (counters, "query");
      perf_query_set_label (queries[i], "key", i > 0 ? "value" : NULL);
      perf_query_end (queries[i]);
    }
  for (guint i = 0; i < N_RESULTS; i++)
    perf_queue_push (&queue, perf_query_get_result (queries[i % 7 == 0]), 0);
}

/* The locks are left alone: glibc follows the pointers in one that is held. */
static void
scribble_on (PerfArea *area, const Scribble *scribble)
{
  const struct
  {
    void *start;
    gsize size;
  } targets[] = {
    { perf_area_get_annex (area)->rings[0], 4096 },
    { &area->shards[0].head, sizeof (PerfShard) - offsetof (PerfShard, head) },
    { area->ledgers, sizeof area->ledgers },
    { &area->ledger_state, sizeof area->ledger_state },
    { &area->n_slots, sizeof area->n_slots },
    { area->settings, 64 },
  };
  gsize index = scribble->target % G_N_ELEMENTS (targets);
  gsize offset = scribble->offset % targets[index].size;

  memcpy ((char *) targets[index].start + offset, scribble->bytes,
          MIN (scribble->size % 4 + 1u, targets[index].size - offset));
}

/* Returns how many results it delivered. */
static guint64
relay_all (PerfArea *area, guint format)
{
  static guint8 data[PERF_BATCH_MAX_BYTES] __attribute__ ((aligned (8)));
  guint64 n_before = perf_ledger_get_n_delivered (area);
  PerfBatch batch = { data };

  for (guint round = 0; round == 0 || perf_ledger_find_waiting (area) != 0; round++)
    {
      g_assert_cmpuint (round, <=, PERF_N_SHARDS);
      perf_ledger_take (area, format, &batch);
      g_assert_true (batch.size <= PERF_BATCH_MAX_BYTES && batch.size % 8 == 0);
      perf_ledger_settle (area, PERF_BATCH_DELIVERED);
    }
  perf_ledger_trim (area);
  return perf_ledger_get_n_delivered (area) - n_before;
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  static guint32 pids[PERF_MAX_PROCESSES];
  static PerfSharedSettings settings;
  PerfDescriptor file = { 0 };
  PerfArea *area = perf_area_new (NULL, "fuzz", &file);
  guint format = 1 + size % 2;
  Scribble scribble;

  perf_queue_set_area (&queue, area);
  push_results ();
  for (gsize at = 0; at + sizeof scribble <= size; at += sizeof scribble)
    {
      memcpy (&scribble, data + at, sizeof scribble);
      scribble_on (area, &scribble);
    }
  push_results ();
  relay_all (area, format);
  g_assert_cmpuint (perf_roster_list (area, pids), ==, 0);
  perf_area_read_settings (area, &settings);
  g_assert_cmpuint (settings.sample_every, >, 0);

  /* These may still go into a stretch that has been spoilt, but the next do not. */
  push_results ();
  relay_all (area, format);
  push_results ();
  g_assert_cmpuint (relay_all (area, format), ==, N_RESULTS);

  perf_area_free (area);
  perf_descriptor_close (&file);
  return 0;
}
