/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives statements the server's ids when no other module has asked for them. EnableQueryId() would
 * make every statement pay for one while counting is off. */

#include "perf-pg-statement-private.h"

#include <parser/analyze.h>

#if PG_VERSION_NUM < 160000
#define jumble_query(query, text) JumbleQuery (query, text)
#else
#define jumble_query(query, text) JumbleQuery (query)
#endif

static post_parse_analyze_hook_type next_analyze;

/* A statement that can take parameters is being prepared, and may run once counting is on. */
static bool
needs_id (const ParseState *state)
{
  if (state->p_paramref_hook != NULL)
    return true;
  if (perf_pg_piece->outer == NULL)
    perf_pg_settings_apply ();
  return perf_events_counters_get_enabled (perf_pg_counters);
}

static void
give_id (ParseState *state, Query *query, JumbleState *jumble)
{
  if (compute_query_id != COMPUTE_QUERY_ID_OFF && !IsQueryIdEnabled () && needs_id (state))
    {
      query_id_enabled = true;
      PG_TRY ();
      {
        jumble_query (query, state->p_sourcetext);
      }
      PG_FINALLY ();
      {
        query_id_enabled = false;
      }
      PG_END_TRY ();
    }
  if (next_analyze != NULL)
    next_analyze (state, query, jumble);
}

void
perf_pg_queryid_install (void)
{
  next_analyze = post_parse_analyze_hook;
  post_parse_analyze_hook = give_id;
}
