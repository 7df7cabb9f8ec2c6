/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Finds, among the candidates offered, what a misspelt name was meant to be. */
typedef struct
{
  const char *typed;
  char *best; /* (owned) (nullable) */
  guint cost; /* of best */
} PerfSuggestion;

void perf_suggestion_offer (PerfSuggestion *self, const char *candidate);
void perf_suggestion_clear (PerfSuggestion *self);

/* Sets PERF_ERROR_UNKNOWN_EVENT: the problem, the suggestion if any, the advice. */
void perf_suggestion_set_error (const PerfSuggestion *self,
                                GError **error,
                                const char *advice,
                                const char *problem_format,
                                ...) G_GNUC_PRINTF (4, 5);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (PerfSuggestion, perf_suggestion_clear)
