/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Each query name's hottest functions, as text. */

#include "ctl-profile-file.h"

#include "ctl-output.h"
#include "pq-text.h"

#define MAX_QUERIES 20
#define MAX_BY_SELF 10
#define MAX_BY_TOTAL 5
#define MAX_FRAMES 10
/* A function that nearly every sample is under, such as main, tells nothing. */
#define TRUNK_SHARE 0.95

typedef struct
{
  guint first_line;
  guint end_line;
  CtlSum sum;
} Query;

typedef struct
{
  const CtlFunction *function;
  guint64 self;
  guint64 total;
  const CtlLine *last_line; /* so that recursion counts once */
} Share;

static int
compare_amounts (guint64 one, guint64 other)
{
  return (one < other) - (one > other);
}

static int
compare_queries (gconstpointer a, gconstpointer b)
{
  return compare_amounts (((const Query *) a)->sum.amount, ((const Query *) b)->sum.amount);
}

static int
compare_by_total (gconstpointer a, gconstpointer b)
{
  const Share *one = a, *other = b;

  if (one->total != other->total)
    return compare_amounts (one->total, other->total);
  return strcmp (one->function->name, other->function->name);
}

static int
compare_by_self (gconstpointer a, gconstpointer b)
{
  int order = compare_amounts (((const Share *) a)->self, ((const Share *) b)->self);

  return order != 0 ? order : compare_by_total (a, b);
}

static GArray *
list_queries (GPtrArray *lines)
{
  GArray *queries = g_array_new (FALSE, FALSE, sizeof (Query));
  const char *name = NULL;

  for (guint i = 0; i < lines->len; i++)
    {
      const CtlLine *line = lines->pdata[i];
      Query *query;

      if (line->query != name)
        g_array_append_vals (queries, &(Query){ i }, 1);
      name = line->query;
      query = &g_array_index (queries, Query, queries->len - 1);
      query->end_line = i + 1;
      ctl_sum_add (&query->sum, line->sum);
    }
  g_array_sort (queries, compare_queries);
  return queries;
}

/* By function. */
static GHashTable *
sum_shares (GPtrArray *lines, const Query *query)
{
  GHashTable *shares = g_hash_table_new_full (NULL, NULL, NULL, g_free);

  for (guint i = query->first_line; i < query->end_line; i++)
    {
      const CtlLine *line = lines->pdata[i];

      for (const CtlStack *frame = line->stack; frame != NULL; frame = frame->caller)
        {
          Share *share = g_hash_table_lookup (shares, frame->function);

          if (share == NULL)
            {
              share = g_memdup2 (&(Share){ frame->function }, sizeof (Share));
              g_hash_table_insert (shares, (gpointer) frame->function, share);
            }
          if (frame == line->stack)
            share->self += line->sum.amount;
          if (share->last_line != line)
            share->total += line->sum.amount;
          share->last_line = line;
        }
    }
  return shares;
}

/* Takes @line. */
static void
append_line (GString *text, guint width, char *line)
{
  g_autofree char *plain = pq_text_plain (line);
  g_autofree char *cut = pq_text_ellipsize (plain, width);

  g_string_append_c (g_string_append (text, cut), '\n');
  g_free (line);
}

static char *
format_share (const Share *share, double whole)
{
  const CtlFunction *function = share->function;
  g_autofree char *file = g_path_get_basename (function->binary ? function->binary->path : "");
  gboolean names_file = function->binary != NULL && !g_str_has_prefix (function->name, file);

  return g_strdup_printf ("  %5.1f%%  %5.1f%%  %s%s%s", 100 * (double) share->self / whole,
                          100 * (double) share->total / whole, function->name,
                          names_file ? "  in " : "", names_file ? file : "");
}

static void
append_functions (GString *text, guint width, GPtrArray *lines, const Query *query)
{
  g_autoptr (GHashTable) table = sum_shares (lines, query);
  g_autoptr (GList) shares = g_list_sort (g_hash_table_get_values (table), compare_by_self);
  double whole = (double) query->sum.amount;
  guint n_shown = 0;

  g_string_append (text, "    SELF   TOTAL  FUNCTION\n");
  for (; shares != NULL && ((Share *) shares->data)->self > 0 && n_shown < MAX_BY_SELF; n_shown++)
    {
      append_line (text, width, format_share (shares->data, whole));
      shares = g_list_delete_link (shares, shares);
    }

  n_shown = 0;
  shares = g_list_sort (shares, compare_by_total);
  for (GList *link = shares; link != NULL && n_shown < MAX_BY_TOTAL; link = link->next)
    if ((double) ((Share *) link->data)->total < TRUNK_SHARE * whole)
      {
        append_line (text, width, format_share (link->data, whole));
        n_shown++;
      }
}

/* The hottest function of a query that waits is some system call, and only its callers say why. */
static char *
format_heaviest_stack (GPtrArray *lines, const Query *query)
{
  const CtlLine *heaviest = lines->pdata[query->first_line];
  GString *text = g_string_new (NULL);
  guint depth = 0;

  for (guint i = query->first_line; i < query->end_line; i++)
    if (((CtlLine *) lines->pdata[i])->sum.amount > heaviest->sum.amount)
      heaviest = lines->pdata[i];

  g_string_printf (text, "  %5.1f%% in one stack:",
                   100 * (double) heaviest->sum.amount / (double) query->sum.amount);
  for (const CtlStack *frame = heaviest->stack; frame != NULL && depth++ < MAX_FRAMES;
       frame = frame->caller)
    g_string_append_printf (text, "%s %s", depth > 1 ? " <" : "", frame->function->name);
  return g_string_free (text, FALSE);
}

GString *
ctl_profile_to_top (const CtlProfile *profile, guint width)
{
  g_autoptr (GPtrArray) lines = ctl_profile_list_lines (profile);
  g_autoptr (GArray) queries = list_queries (lines);
  double whole = (double) ctl_profile_get_total (profile).amount;
  GString *text = g_string_new (NULL);

  append_line (text, G_MAXINT, ctl_profile_describe (profile));
  for (guint i = 0; i < MIN (queries->len, MAX_QUERIES); i++)
    {
      const Query *query = &g_array_index (queries, Query, i);
      g_autofree char *amount = ctl_profile_format_amount (profile, query->sum.amount);

      g_string_append_c (text, '\n');
      append_line (text, G_MAXINT, g_strdup (((CtlLine *) lines->pdata[query->first_line])->query));
      g_string_append_printf (text, "  %.1f%%: %s in %" G_GUINT64_FORMAT " sample%s\n",
                              100 * (double) query->sum.amount / whole, amount,
                              query->sum.n_samples, ctl_plural (query->sum.n_samples));
      append_functions (text, width, lines, query);
      append_line (text, G_MAXINT, format_heaviest_stack (lines, query));
    }
  if (queries->len > MAX_QUERIES)
    g_string_append_printf (text, "\n%u more name%s; --name chooses among them.\n",
                            queries->len - MAX_QUERIES, ctl_plural (queries->len - MAX_QUERIES));
  return text;
}
