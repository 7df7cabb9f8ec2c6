/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "events/perf-event-private.h"

/* The grammar of one name. Nothing here looks at the machine. */

/* A modifier is a mask of PERF_MODES_USER and PERF_MODES_KERNEL, 0 when there
 * is none. The two together ask for the same as none. */
static inline PerfModes
perf_modifier_to_modes (guint modifier)
{
  return modifier == (PERF_MODES_USER | PERF_MODES_KERNEL) ? PERF_MODES_ANY : (PerfModes) modifier;
}

/* Whether @word, in any letter case, is one of @words, which spaces separate. */
gboolean perf_spelling_has_word (const char *words, const char *word);

/* The mask for "u", "k" or "uk"; 0 for anything else. */
guint perf_spelling_parse_modifier (const char *letters);
/* Cuts a modifier off the end of @name, and returns it. */
guint perf_spelling_take_modifier (char *name);
/* What follows @name to give it @modes. */
const char *perf_spelling_get_suffix (const char *name, PerfModes modes);

/* Decimal, or hexadecimal after "0x". */
gboolean perf_spelling_parse_number (const char *text, guint64 *number);
/* "r1a8" */
gboolean perf_spelling_parse_raw (const char *name, guint64 *config);
/* Any of perf's spellings of a cache event, such as "l1d-read-miss". */
gboolean perf_spelling_parse_cache (const char *name, guint64 *config);

static inline gboolean
perf_spelling_is_breakpoint (const char *name)
{
  return g_ascii_strncasecmp (name, "mem:", 4) == 0;
}

static inline gboolean
perf_spelling_is_app (const char *name)
{
  return g_ascii_strncasecmp (name, "app-", 4) == 0;
}

/* These return the name as results give it. */
char *perf_spelling_parse_breakpoint (const char *name, PerfEncoding *encoding, GError **error);
char *perf_spelling_normalise_app (const char *name, GError **error);
char *perf_spelling_normalise_terms (const char *name, GError **error);
