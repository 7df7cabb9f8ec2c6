/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "events/perf-event-private.h"

/* The grammar of one name. Nothing here looks at the machine. */

/* A modifier is a mask of these and of PERF_MODES_USER and PERF_MODES_KERNEL, 0 when there
 * is none. The two modes together ask for the same as neither. */
enum
{
  PERF_MODIFIER_PRECISE = 1 << 2, /* p or P, which matter only to samples */
  PERF_MODIFIER_WEAK = 1 << 3,    /* W: a group that may be split */
};

static inline PerfModes
perf_modifier_to_modes (guint modifier)
{
  guint modes = modifier & (PERF_MODES_USER | PERF_MODES_KERNEL);

  return modes == (PERF_MODES_USER | PERF_MODES_KERNEL) ? PERF_MODES_ANY : (PerfModes) modes;
}

/* Whether @word, in any letter case, is one of @words, which spaces separate. */
gboolean perf_spelling_has_word (const char *words, const char *word);

/* The mask for any of "ukpPW"; 0 if there is another letter. */
guint perf_spelling_parse_modifier (const char *letters);
/* Whether perf takes @letters as a modifier. */
gboolean perf_spelling_is_perf_modifier (const char *letters);
/* Says why @letters, which end @text, are not taken. */
void perf_spelling_refuse_modifier (const char *text, const char *letters, GError **error);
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
