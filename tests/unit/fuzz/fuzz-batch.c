/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Any bytes, as a batch: whatever passes the check goes wherever perfqd would send it. */

#include "fuzz.h"
#include "perfd-decoder.h"
#include "perfd-statistics.h"
#include "pq-batch.h"
#include "pq-result.h"

typedef struct
{
  PerfdStatistics *statistics;
  PqBatchWriter *table;
  guint n_results;
} Run;

/* GDBus would refuse anything else, or the bus would disconnect us for it. */
static void
check_sendable (GVariant *owned)
{
  g_autoptr (GVariant) value = g_variant_take_ref (owned);
  g_autoptr (GBytes) bytes = g_variant_get_data_as_bytes (value);
  g_autoptr (GVariant) untrusted =
      g_variant_ref_sink (g_variant_new_from_bytes (g_variant_get_type (value), bytes, FALSE));

  g_assert_true (g_variant_is_normal_form (untrusted));
}

static void
finish_table (Run *run)
{
  g_autoptr (PqBatchWriter) table = g_steal_pointer (&run->table);

  if (table != NULL)
    check_sendable (pq_batch_writer_describe (table));
}

static void
take_result (const PqResult *result, gpointer user_data)
{
  Run *run = user_data;

  g_assert_true (g_utf8_validate (result->name, -1, NULL));
  g_assert_cmpuint (strlen (result->name), <=, 1024);
  g_assert_cmpuint (result->sample_every, >, 0);
  check_sendable (pq_result_to_variant (result));

  if (run->table != NULL && !pq_batch_writer_accepts (run->table, result))
    finish_table (run);
  if (run->table == NULL)
    run->table = pq_batch_writer_new (result);
  pq_batch_writer_add (run->table, result);
  perfd_statistics_add (run->statistics, result);
  run->n_results++;
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  static const PerfdOrigin origin = { "app", "/app", 1, 2 };
  g_autoptr (PerfdDecoder) decoder = perfd_decoder_new (&origin);
  g_autoptr (PerfdStatistics) statistics = perfd_statistics_new ();
  g_autoptr (GBytes) batch = g_bytes_new (data, size);
  g_auto (GVariantDict) info = G_VARIANT_DICT_INIT (NULL);
  Run run = { statistics };
  guint n_results;

  if (!perfd_decoder_check (decoder, batch, &n_results, NULL))
    return 0;

  perfd_decoder_read (decoder, batch, take_result, &run);
  finish_table (&run);
  g_assert_cmpuint (run.n_results, ==, n_results);
  check_sendable (
      perfd_statistics_describe (statistics, &(PerfdFilter){ .uid = PERFD_ANY }, &info));
  return 0;
}
