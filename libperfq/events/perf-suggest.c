/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "events/perf-suggest-private.h"

#include "perf-error.h"

/* No event has a longer name, and the work is quadratic in it. */
#define MAX_LENGTH 96

static char
fold_letter (char c)
{
  return c == '_' ? '-' : g_ascii_tolower (c);
}

/* Insertions, deletions, changes and swaps of neighbours. */
static guint
count_edits (const char *a, guint a_length, const char *b, guint b_length)
{
  guint rows[3][MAX_LENGTH + 1] = { 0 };

  for (guint j = 0; j <= b_length; j++)
    rows[0][j] = j;

  for (guint i = 1; i <= a_length; i++)
    {
      guint *row = rows[i % 3];
      const guint *above = rows[(i + 2) % 3];
      const guint *two_above = rows[(i + 1) % 3];

      row[0] = i;
      for (guint j = 1; j <= b_length; j++)
        {
          guint changed = above[j - 1] + (fold_letter (a[i - 1]) != fold_letter (b[j - 1]));
          guint shifted = MIN (above[j], row[j - 1]) + 1;

          row[j] = MIN (changed, shifted);
          if (i > 1 && j > 1 && fold_letter (a[i - 1]) == fold_letter (b[j - 2]) &&
              fold_letter (a[i - 2]) == fold_letter (b[j - 1]))
            row[j] = MIN (row[j], two_above[j - 2] + 1);
        }
    }
  return rows[a_length % 3][b_length];
}

/* "L2" is no misspelling of "L1". */
static gboolean
have_other_digits (const char *a, const char *b)
{
  const char *in_a = strpbrk (a, G_CSET_DIGITS);
  const char *in_b = strpbrk (b, G_CSET_DIGITS);

  return in_a != NULL && in_b != NULL && *in_a != *in_b;
}

/* PAPI's presets differ from each other in single letters, so only a letter
 * too many or too few is surely a slip. */
static gboolean
may_be_other_preset (const char *typed, const char *candidate, guint cost)
{
  return g_ascii_strncasecmp (typed, "PAPI_", 5) == 0 && cost > 0 &&
         (cost > 1 || strlen (typed) == strlen (candidate));
}

void
perf_suggestion_offer (PerfSuggestion *self, const char *candidate)
{
  guint typed_length = strlen (self->typed);
  guint length = strlen (candidate);
  guint cost;

  if (typed_length > MAX_LENGTH || length > MAX_LENGTH)
    return;

  cost = count_edits (self->typed, typed_length, candidate, length);
  if (have_other_digits (self->typed, candidate) ||
      may_be_other_preset (self->typed, candidate, cost))
    return;
  if (cost > CLAMP (typed_length / 3, 1, 4))
    {
      /* A part of a name, such as "page", ranks after every slip of the finger. */
      if (typed_length < 3 || strcasestr (candidate, self->typed) == NULL)
        return;
      cost = MAX_LENGTH;
    }

  if (self->best == NULL || cost < self->cost)
    {
      g_free (self->best);
      self->best = g_strdup (candidate);
      self->cost = cost;
    }
}

void
perf_suggestion_clear (PerfSuggestion *self)
{
  g_clear_pointer (&self->best, g_free);
}

void
perf_suggestion_set_error (const PerfSuggestion *self,
                           GError **error,
                           const char *advice,
                           const char *problem_format,
                           ...)
{
  g_autoptr (GString) message = g_string_new (NULL);
  va_list arguments;

  va_start (arguments, problem_format);
  g_string_vprintf (message, problem_format, arguments);
  va_end (arguments);

  if (self->best != NULL)
    g_string_append_printf (message, " Did you mean “%s”?", self->best);
  g_set_error (error, PERF_ERROR, PERF_ERROR_UNKNOWN_EVENT, "%s %s", message->str, advice);
}
