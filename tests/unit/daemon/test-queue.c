/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From real results, through the library's queue, to what perfqd reads. */

#include "bus/perf-ledger-private.h"
#include "bus/perf-queue-private.h"
#include "perfd-decoder.h"
#include "pq-result.h"

#include <pthread.h>
#include <sys/stat.h>

#define N_THREADS 4
#define N_QUERIES 2000

typedef struct
{
  PerfArea *area;
  PerfDescriptor file;
  PerfQueue *queue;
  PerfdDecoder *decoder;
  PerfEventsCounters *counters[2];
  pthread_mutex_t mutex; /* guards @sent; TSan cannot see a GMutex */
  GHashTable *sent;      /* PerfResult by id */
  atomic_uint n_running;
  atomic_uint last_seed;
  guint n_read;
} Fixture;

static void
set_up (Fixture *f, gconstpointer data)
{
  static const PerfdOrigin origin = { "app", "/app", 1, 2 };

  pthread_mutex_init (&f->mutex, NULL);
  f->area = perf_area_new (NULL, "test", &f->file);
  f->queue = g_aligned_alloc0 (1, sizeof (PerfQueue), _Alignof(PerfQueue));
  f->decoder = perfd_decoder_new (&origin);
  f->sent =
      g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, (GDestroyNotify) perf_result_unref);
  f->queue->pid = 4242;
  perf_queue_set_area (f->queue, f->area);
  for (guint i = 0; i < 2; i++)
    {
      f->counters[i] = perf_events_counters_new ();
      perf_events_counters_set_enabled (f->counters[i], TRUE);
    }
  g_assert_true (perf_events_counters_set_event_list (f->counters[1], "cs,task-clock", NULL));
}

static void
tear_down (Fixture *f, gconstpointer data)
{
  perf_area_free (f->area);
  perf_descriptor_close (&f->file);
  g_aligned_free (f->queue);
  perfd_decoder_free (f->decoder);
  g_hash_table_unref (f->sent);
  pthread_mutex_destroy (&f->mutex);
  g_object_unref (f->counters[0]);
  g_object_unref (f->counters[1]);
}

static void
compare_values (const PqValues *values, guint index, PerfEventValue *owned)
{
  g_autoptr (PerfEventValue) original = owned;
  guint64 value;

  g_assert_cmpint (values->status[index], ==, perf_event_value_get_status (original));
  g_assert_cmpint (values->flags[index], ==, perf_event_value_get_flags (original));
  g_assert_cmpint (pq_values_have (values, index), ==,
                   perf_event_value_get_value (original, &value));
  if (pq_values_have (values, index))
    g_assert_cmpuint (values->values[index], ==, value);
}

static void
compare_result (const PqResult *read, gpointer user_data)
{
  Fixture *f = user_data;
  PerfResult *sent;
  guint64 value;

  pthread_mutex_lock (&f->mutex);
  sent = g_hash_table_lookup (f->sent, &read->id);
  pthread_mutex_unlock (&f->mutex);

  g_assert_nonnull (sent);
  g_assert_cmpuint (read->pid, ==, 4242);
  g_assert_cmpstr (read->name, ==, perf_result_get_name (sent));
  g_assert_cmpuint (read->parent_id, ==, perf_result_get_parent_id (sent));
  g_assert_cmpuint (read->start_ns, ==, perf_result_get_start_ns (sent));
  g_assert_cmpuint (read->wall_ns, ==, perf_result_get_wall_ns (sent));
  g_assert_cmpuint (read->n_labels, ==, sent->n_labels);
  g_assert_cmpuint (read->n_threads, ==, perf_result_get_n_threads (sent));
  g_assert_cmpuint (read->schema->n_events, ==, perf_result_get_n_events (sent));

  for (guint i = 0; i < read->n_labels; i++)
    g_assert_cmpstr (read->labels[i].value, ==, perf_result_get_label (sent, read->labels[i].key));
  for (guint i = 0; i < read->schema->n_events; i++)
    {
      const char *event = read->schema->events[i].name;

      compare_values (&read->total, i, perf_result_dup_event_value (sent, event));
      compare_values (&read->self, i, perf_result_dup_self_event_value (sent, event));
      for (guint t = 0; t < read->n_threads; t++)
        {
          g_assert_cmpint (read->threads[t].thread_id, ==, perf_result_get_thread_id (sent, t));
          if (perf_result_get_thread_value (sent, t, event, &value))
            g_assert_cmpuint (read->threads[t].values.values[i], ==, value);
        }
    }
  f->n_read++;
}

static GBytes *
take_batch (Fixture *f)
{
  PerfBatch batch = { g_malloc (PERF_BATCH_MAX_BYTES) };

  perf_ledger_take (f->area, PERF_BATCH_FORMAT, &batch);
  return g_bytes_new_take (batch.data, batch.size);
}

/* Returns the number of results in it. */
static guint
read_batch (Fixture *f)
{
  guint64 n_before = perf_ledger_get_n_delivered (f->area);
  guint n_taken;
  g_autoptr (GBytes) batch = take_batch (f);
  g_autoptr (GError) error = NULL;

  perfd_decoder_check (f->decoder, batch, &n_taken, &error);
  g_assert_no_error (error);
  perf_ledger_settle (f->area, PERF_BATCH_DELIVERED);
  g_assert_cmpuint (perf_ledger_get_n_delivered (f->area) - n_before, ==, n_taken);
  perfd_decoder_read (f->decoder, batch, compare_result, f);
  return n_taken;
}

static void
read_all (Fixture *f)
{
  while (read_batch (f) > 0)
    ;
}

/* Takes @query. */
static void
push (Fixture *f, PerfQuery *query, guint shard, guint n_times)
{
  PerfResult *result;

  perf_query_end (query);
  result = perf_result_ref (perf_query_get_result (query));
  pthread_mutex_lock (&f->mutex);
  g_hash_table_insert (f->sent, &result->id, result);
  pthread_mutex_unlock (&f->mutex);
  for (guint i = 0; i < n_times; i++)
    perf_queue_push (f->queue, result, shard);
  perf_query_unref (query);
}

static gpointer
visit (gpointer query)
{
  perf_query_enter (query);
  perf_query_leave (query);
  return NULL;
}

static PerfQuery *
make_random_query (Fixture *f, GRand *rand)
{
  PerfEventsCounters *counters = f->counters[g_rand_int_range (rand, 0, 10) == 0];
  int length = g_rand_int_range (rand, 0, g_rand_boolean (rand) ? 20 : 1200);
  g_autofree char *name = g_strnfill (length, length % 7 == 0 ? '\xe9' : 'q');
  PerfQuery *query = perf_query_new (counters, name, NULL);
  int shape = g_rand_int_range (rand, 0, 100);

  if (shape > 2)
    perf_query_enter (query);
  if (shape % 10 == 3)
    perf_query_unref (perf_query_begin (counters, "child"));
  if (shape % 20 == 4)
    perf_query_set_label (query, "key", name);
  if (shape == 24)
    g_thread_join (g_thread_new (NULL, visit, query));
  return query;
}

static gpointer
produce (gpointer data)
{
  Fixture *f = data;
  guint seed = ++f->last_seed;
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);

  /* Two threads share each lane. */
  for (guint i = 0; i < N_QUERIES; i++)
    push (f, make_random_query (f, rand), seed % 2, 1);
  f->n_running--;
  return NULL;
}

static void
test_round_trip (Fixture *f, gconstpointer data)
{
  gint64 deadline = g_get_monotonic_time () + 2 * G_TIME_SPAN_MINUTE;
  GThread *threads[N_THREADS];

  f->n_running = N_THREADS;
  for (guint i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new (NULL, produce, f);
  while (f->n_running > 0)
    {
      g_assert_cmpint (g_get_monotonic_time (), <, deadline);
      read_all (f);
      g_usleep (200);
    }
  for (guint i = 0; i < N_THREADS; i++)
    g_thread_join (threads[i]);

  read_all (f);
  g_assert_cmpuint (f->n_read, ==, (guint64) N_THREADS * N_QUERIES);
  g_assert_true (perf_ledger_find_waiting (f->area) == 0);
}

static void
expect_scaled (const PqResult *read, gpointer user_data)
{
  g_assert_cmpuint (read->total.values[0], ==, 400);
  g_assert_cmpint (read->total.status[0], ==, PERF_EVENT_STATUS_SCALED);
  g_assert_cmpfloat (read->total.coverage[0], ==, 0.25);
  ((Fixture *) user_data)->n_read++;
}

/* Few machines multiplex, so the counts are put in by hand. */
static void
test_coverage (Fixture *f, gconstpointer data)
{
  g_autoptr (PerfQuery) query = perf_query_begin (f->counters[1], "shared");
  g_autoptr (GBytes) batch = NULL;
  PerfResult *result;

  perf_query_end (query);
  result = perf_query_get_result (query);
  perf_tally_reset (&result->self, result->set->n_events);
  perf_tally_add_timed (&result->self, 0, 100, 4000, 1000);
  perf_tally_settle (&result->self);
  perf_queue_push (f->queue, result, 0);

  batch = take_batch (f);
  perfd_decoder_read (f->decoder, batch, expect_scaled, f);
  g_assert_cmpuint (f->n_read, ==, 1);
}

static void
test_largest_result (Fixture *f, gconstpointer data)
{
  g_autofree char *text = g_strnfill (1024, 'x');
  PerfQuery *query;

  perf_events_counters_set_event_list (f->counters[0], "all", NULL);
  query = perf_query_new (f->counters[0], text, NULL);
  for (guint i = 0; i < 16; i++)
    {
      text[0] = (char) ('a' + i);
      g_assert_true (perf_query_set_label (query, text, text));
    }
  for (guint i = 0; i < 300; i++)
    g_thread_join (g_thread_new (NULL, visit, query));

  push (f, query, 0, 10);
  read_all (f);
  g_assert_cmpuint (f->n_read, ==, 10);
}

static void
test_full_queue (Fixture *f, gconstpointer data)
{
  g_autofree char *name = g_strnfill (976, 'x');
  guint64 n_dropped;

  /* Each takes 1 KiB. */
  push (f, perf_query_begin (f->counters[1], name), 0, 15800);
  g_assert_cmpuint (perf_ledger_get_n_dropped (f->area), ==, 0);
  push (f, perf_query_begin (f->counters[1], name), 1, 100000);
  n_dropped = perf_ledger_get_n_dropped (f->area);

  read_all (f);
  g_assert_cmpuint (f->n_read, <=, 16384);
  g_assert_cmpuint (f->n_read + n_dropped, ==, 115800);

  push (f, perf_query_begin (f->counters[1], name), 1, 5);
  g_assert_cmpuint (perf_ledger_get_n_dropped (f->area), ==, n_dropped);
  g_assert_cmpuint (perf_ledger_count_waiting (f->area), ==, 5);
}

static gsize
get_resident_bytes (Fixture *f)
{
  struct stat status;

  g_assert_no_errno (fstat (f->file.fd, &status));
  return status.st_blocks * 512;
}

static void
test_idle_queue (Fixture *f, gconstpointer data)
{
  g_autofree char *name = g_strnfill (976, 'x');

  push (f, perf_query_begin (f->counters[1], name), 0, 15000);
  read_all (f);
  g_assert_cmpuint (get_resident_bytes (f), >, 15000000);
  perf_ledger_trim (f->area);
  g_assert_cmpuint (get_resident_bytes (f), <, 1200000);

  push (f, perf_query_begin (f->counters[1], name), 0, 15000);
  read_all (f);
  g_assert_cmpuint (f->n_read, ==, 30000);
}

static void
expect_next_id (const PqResult *read, gpointer last_id)
{
  g_assert_cmpuint (read->id, >, *(guint64 *) last_id);
  *(guint64 *) last_id = read->id;
}

static void
test_order (Fixture *f, gconstpointer data)
{
  g_autofree char *name = g_strnfill (976, 'x');
  guint64 last_id = 0;

  /* The second round wraps from the last shard to the first. */
  for (guint round = 1; round <= 2; round++)
    {
      for (guint i = 0; i < 10000; i++)
        push (f, perf_query_begin (f->counters[1], name), 0, 1);
      while (perf_ledger_find_waiting (f->area) != 0)
        {
          g_autoptr (GBytes) batch = take_batch (f);

          perfd_decoder_read (f->decoder, batch, expect_next_id, &last_id);
          perf_ledger_settle (f->area, PERF_BATCH_DELIVERED);
        }
      g_assert_cmpuint (perf_ledger_get_n_delivered (f->area), ==, (guint64) round * 10000);
    }
}

static void
test_unsent_batch (Fixture *f, gconstpointer data)
{
  push (f, perf_query_begin (f->counters[1], "lost"), 0, 3);
  g_bytes_unref (take_batch (f));
  perf_ledger_settle (f->area, PERF_BATCH_LOST);

  push (f, perf_query_begin (f->counters[1], "kept"), 0, 5);
  g_bytes_unref (take_batch (f));
  g_assert_true (perf_ledger_is_in_doubt (f->area));
  perf_ledger_settle (f->area, PERF_BATCH_UNSENT);
  read_all (f);
  g_assert_cmpuint (f->n_read, ==, 5);
  g_assert_cmpuint (perf_ledger_get_n_dropped (f->area), ==, 3);
}

static gpointer
die_holding (gpointer lock)
{
  g_assert_true (perf_robust_try (lock, NULL));
  return NULL;
}

static void
test_held_shard (Fixture *f, gconstpointer data)
{
  PerfShard *last = &f->area->shards[PERF_N_SHARDS - 1];

  for (PerfShard *shard = f->area->shards; shard < last; shard++)
    g_assert_true (perf_robust_try (&shard->lock, NULL));
  g_thread_join (g_thread_new (NULL, die_holding, &last->lock));

  push (f, perf_query_begin (f->counters[1], "through"), 0, 100);
  read_all (f);
  g_assert_cmpuint (f->n_read, ==, 100);
  for (PerfShard *shard = f->area->shards; shard < last; shard++)
    pthread_mutex_unlock (&shard->lock);
}

static void
test_unreadable_records (Fixture *f, gconstpointer data)
{
  guint32 end;

  push (f, perf_query_begin (f->counters[1], "before"), 0, 10);
  end = (guint32) f->area->shards[0].head;
  push (f, perf_query_begin (f->counters[1], "spoilt"), 0, 7);
  memset (perf_area_get_annex (f->area)->rings[0] + end, 0xff, 8);
  read_all (f);
  g_assert_cmpuint (f->n_read, ==, 10);
  g_assert_cmpuint (perf_ledger_get_n_dropped (f->area), ==, 7);

  push (f, perf_query_begin (f->counters[1], "after"), 0, 20);
  read_all (f);
  g_assert_cmpuint (f->n_read, ==, 30);
  g_assert_cmpuint (perf_ledger_get_n_dropped (f->area), ==, 7);
}

static void
summarize (const PqResult *result, gpointer text)
{
  g_string_append_printf (text, "%s/%u", result->name, result->sample_every);
  for (guint i = 0; i < result->schema->n_events; i++)
    if (pq_values_have (&result->total, i))
      g_string_append_printf (text, " %s=%" G_GUINT64_FORMAT, result->schema->events[i].name,
                              result->total.values[i]);
  g_string_append_printf (text, " threads=%u labels=%u;", result->n_threads, result->n_labels);
}

/* Released libraries send these bytes for ever. */
static void
test_stored_batches (Fixture *f, gconstpointer data)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (const char *const *name = (const char *const[]){ "short", "full", NULL }; *name; name++)
    {
      g_autofree char *path =
          g_build_filename (g_getenv ("PERFQ_SOURCE_DIR"), "tests/unit/fuzz/batch", *name, NULL);
      g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, NULL);
      g_autoptr (GBytes) batch = g_mapped_file_get_bytes (file);
      guint n;

      g_assert_true (perfd_decoder_check (f->decoder, batch, &n, NULL));
      perfd_decoder_read (f->decoder, batch, summarize, text);
    }
  g_assert_cmpstr (text->str, ==,
                   "one/4 task-clock=400 page-faults=100 threads=1 labels=0;"
                   "caf\uFFFD/4 task-clock=450 page-faults=0 threads=1 labels=0;"
                   "full/1 instructions=800 cycles=400 threads=2 labels=1;"
                   "never entered/1 threads=0 labels=0;");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

#define ADD(path, func) g_test_add ("/queue/" path, Fixture, NULL, set_up, func, tear_down)
  ADD ("results-of-many-threads-arrive-unchanged", test_round_trip);
  ADD ("scaled-value-keeps-its-coverage", test_coverage);
  ADD ("largest-result-arrives", test_largest_result);
  ADD ("full-queue-drops-and-counts", test_full_queue);
  ADD ("idle-queue-gives-its-memory-back", test_idle_queue);
  ADD ("backlog-of-one-thread-keeps-its-order", test_order);
  ADD ("unsent-batch-is-taken-again", test_unsent_batch);
  ADD ("held-shard-delays-no-writer", test_held_shard);
  ADD ("unreadable-records-are-counted-and-passed", test_unreadable_records);
  ADD ("first-format-is-still-read", test_stored_batches);
  return g_test_run ();
}
