/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Remembers names, so that a statement which comes again is not read again. */

#include "perf-pg-private.h"

#include <common/hashfn.h>
#include <utils/builtins.h>
#include <utils/memutils.h>

#define N_SLOTS 512

static PerfPgName *slots[N_SLOTS];
static MemoryContext names_context;
static MemoryContext lexer_context;

/* One queryid covers texts with other aliases or letter case, which have other names. This tells
 * those apart, and passes over the commonest values. Its guess at them need not be right. */
static uint64
take_fingerprint (const char *text, const char *end)
{
  uint64 hash = 0;

  while (text < end)
    {
      char byte = *text++;

      hash = hash * 131 + (unsigned char) byte;
      /* Letters come after these, and digits that follow one belong to a word. */
      if (byte > '>' || (byte >= '0' && byte <= '9') || byte == '$')
        continue;
      if (byte == '\'')
        {
          const char *quote = memchr (text, '\'', end - text);

          text = quote != NULL ? quote + 1 : end;
        }
      while (text < end && *text >= '0' && *text <= '9')
        text++;
    }
  return hash;
}

static PerfPgName *
allocate_name (const char *text, uint64 queryid)
{
  char valid[PERF_SQL_NAME_MAX + 1];
  char *repaired = g_utf8_make_valid (perf_pg_to_utf8 (text), -1);
  const char *end;
  PerfPgName *self;

  strlcpy (valid, repaired, sizeof valid);
  g_free (repaired);
  g_utf8_validate (valid, -1, &end);

  self = MemoryContextAllocZero (names_context, sizeof *self + (end - valid) + 1);
  memcpy (self->text, valid, end - valid);
  self->n_refs = 1;
  self->queryid = queryid;
  if (queryid == 0)
    self->queryid = hash_bytes_extended ((unsigned char *) valid, (int) (end - valid), 0) | 1;
  pg_lltoa ((int64) self->queryid, self->queryid_text);
  return self;
}

static pg_noinline PerfPgName *
make_name (const PerfPgSource *source, const char *text, size_t length)
{
  char name[PERF_SQL_NAME_MAX + 1];
  MemoryContext before;
  PerfPgName *self;

  if (names_context == NULL)
    {
      lexer_context = AllocSetContextCreate (TopMemoryContext, "perfq lexer", ALLOCSET_SMALL_SIZES);
      names_context =
          AllocSetContextCreate (TopMemoryContext, "perfq names", ALLOCSET_START_SMALL_SIZES);
    }

  before = MemoryContextSwitchTo (lexer_context);
  perf_pg_write_name (pnstrdup (text, length), source, name);
  self = allocate_name (name, source->queryid);
  MemoryContextSwitchTo (before);
  MemoryContextReset (lexer_context);
  return self;
}

PerfPgName *
perf_pg_name_find (const PerfPgSource *source)
{
  const char *text = source->text + Max (source->location, 0);
  size_t length =
      source->location >= 0 && source->length > 0 ? strnlen (text, source->length) : strlen (text);
  PerfPgName **slot;
  uint64 fingerprint;

  if (source->queryid == 0)
    return make_name (source, text, length);

  fingerprint = take_fingerprint (text, text + length);
  slot = &slots[(source->queryid ^ fingerprint) % N_SLOTS];
  if (*slot == NULL || (*slot)->queryid != source->queryid || (*slot)->fingerprint != fingerprint)
    {
      PerfPgName *name = make_name (source, text, length);

      name->fingerprint = fingerprint;
      if (*slot != NULL)
        perf_pg_name_unref (*slot);
      *slot = name;
    }
  (*slot)->n_refs++;
  return *slot;
}

void
perf_pg_name_unref (PerfPgName *self)
{
  if (--self->n_refs == 0)
    pfree (self);
}
