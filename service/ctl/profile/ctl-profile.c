/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-profile.h"

#include "ctl-output.h"
#include "pq-format.h"

#define MAX_QUERIES 10000
#define MAX_FUNCTIONS 100000
#define MAX_STACKS 500000
#define MAX_LINES 500000

#define OTHER_QUERY "(other)"
#define OTHER_FRAME "[other]"

/* Binaries, functions, stacks and lines are each known by the two pointers that they begin with. */
static guint
hash_pair (gconstpointer pair)
{
  guint64 words[2] = { 0 };

  memcpy (words, pair, 2 * sizeof (gpointer));
  return ((words[0] * 31 + words[1]) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15)) >> 32;
}

static gboolean
equal_pairs (gconstpointer a, gconstpointer b)
{
  return memcmp (a, b, 2 * sizeof (gpointer)) == 0;
}

static GHashTable *
new_pairs (void)
{
  return g_hash_table_new_full (hash_pair, equal_pairs, g_free, NULL);
}

/* NULL if it is new, and there are @max already. */
static gpointer
intern_pair (GHashTable *pairs, gconstpointer pair, gsize size, guint max)
{
  gpointer found = g_hash_table_lookup (pairs, pair);

  if (found == NULL && g_hash_table_size (pairs) < max)
    g_hash_table_add (pairs, found = g_memdup2 (pair, size));
  return found;
}

CtlProfile *
ctl_profile_new (void)
{
  CtlProfile *self = g_new (CtlProfile, 1);

  *self = (CtlProfile){
    .notes = g_ptr_array_new_with_free_func (g_free),
    .texts = g_string_chunk_new (65536),
    .queries = g_hash_table_new (g_str_hash, g_str_equal),
    .binaries = new_pairs (),
    .functions = new_pairs (),
    .stacks = new_pairs (),
    .lines = new_pairs (),
  };
  return self;
}

void
ctl_profile_free (CtlProfile *self)
{
  g_hash_table_unref (self->lines);
  g_hash_table_unref (self->stacks);
  g_hash_table_unref (self->functions);
  g_hash_table_unref (self->binaries);
  g_hash_table_unref (self->queries);
  g_string_chunk_free (self->texts);
  g_ptr_array_unref (self->notes);
  g_free (self->app);
  g_free (self);
}

static char *
intern_text (CtlProfile *self, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);

  return g_string_chunk_insert_const (self->texts, valid);
}

const CtlBinary *
ctl_profile_get_binary (CtlProfile *self, const char *path, const char *build_id)
{
  CtlBinary binary = { intern_text (self, path), intern_text (self, build_id) };

  return intern_pair (self->binaries, &binary, sizeof binary, G_MAXUINT);
}

const CtlFunction *
ctl_profile_get_function (CtlProfile *self,
                          const char *name,
                          const CtlBinary *binary,
                          guint64 offset)
{
  CtlFunction function;

  if (binary != NULL && g_hash_table_size (self->functions) >= MAX_FUNCTIONS)
    function = (CtlFunction){ intern_text (self, OTHER_FRAME) };
  else
    function = (CtlFunction){ intern_text (self, name), binary, offset };
  return intern_pair (self->functions, &function, sizeof function, G_MAXUINT);
}

static const CtlStack *
get_other_stack (CtlProfile *self)
{
  CtlStack stack = { NULL, ctl_profile_get_function (self, OTHER_FRAME, NULL, 0) };

  return intern_pair (self->stacks, &stack, sizeof stack, G_MAXUINT);
}

const CtlStack *
ctl_profile_get_stack (CtlProfile *self, const CtlStack *caller, const CtlFunction *function)
{
  const CtlStack *stack =
      intern_pair (self->stacks, &(CtlStack){ caller, function }, sizeof (CtlStack), MAX_STACKS);

  return stack != NULL ? stack : get_other_stack (self);
}

const CtlStack *
ctl_profile_get_mark (CtlProfile *self, const CtlStack *caller, const char *mark)
{
  return ctl_profile_get_stack (self, caller, ctl_profile_get_function (self, mark, NULL, 0));
}

static const char *
intern_query (CtlProfile *self, const char *name, guint max)
{
  char *found = g_hash_table_lookup (self->queries, name);

  if (found == NULL)
    {
      found = intern_text (self, g_hash_table_size (self->queries) < max ? name : OTHER_QUERY);
      g_hash_table_add (self->queries, found);
    }
  return found;
}

static void
add_line (CtlProfile *self, CtlLine key, CtlSum sum)
{
  CtlLine *line = intern_pair (self->lines, &key, sizeof key, MAX_LINES);

  if (line == NULL)
    line = intern_pair (self->lines, &(CtlLine){ key.query, get_other_stack (self) }, sizeof key,
                        G_MAXUINT);
  ctl_sum_add (&line->sum, sum);
}

void
ctl_profile_add (CtlProfile *self, const char *query, const CtlStack *stack, CtlSum sum)
{
  const char *name = *query != '\0' ? query : CTL_UNNAMED_QUERY;

  if (sum.amount > 0)
    add_line (self, (CtlLine){ intern_query (self, name, MAX_QUERIES), stack }, sum);
}

void
ctl_profile_add_note (CtlProfile *self, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_ptr_array_add (self->notes, g_strdup_vprintf (format, arguments));
  va_end (arguments);
}

void
ctl_profile_rename (CtlProfile *self, const char *from, const char *to)
{
  g_autoptr (GList) lines = g_hash_table_get_keys (self->lines);

  for (GList *link = lines; link != NULL; link = link->next)
    {
      CtlLine line = *(CtlLine *) link->data;

      if (!g_str_equal (line.query, from))
        continue;
      g_hash_table_remove (self->lines, &line);
      add_line (self, (CtlLine){ intern_query (self, to, G_MAXUINT), line.stack }, line.sum);
    }
}

static gboolean
is_rejected (gpointer line, gpointer unused, gpointer filter)
{
  return !pq_filter_accepts_name (filter, ((CtlLine *) line)->query);
}

void
ctl_profile_filter (CtlProfile *self, const PqFilter *filter)
{
  g_hash_table_foreach_remove (self->lines, is_rejected, (gpointer) filter);
}

void
ctl_stack_unfold (const CtlStack *self, GPtrArray *functions)
{
  int depth = 0;

  for (const CtlStack *frame = self; frame != NULL; frame = frame->caller)
    depth++;
  g_ptr_array_set_size (functions, depth);
  for (const CtlStack *frame = self; frame != NULL; frame = frame->caller)
    functions->pdata[--depth] = (gpointer) frame->function;
}

static int
compare_lines (gconstpointer a, gconstpointer b, gpointer scratch)
{
  const CtlLine *one = *(CtlLine *const *) a, *other = *(CtlLine *const *) b;
  GPtrArray *ones = ((GPtrArray **) scratch)[0], *others = ((GPtrArray **) scratch)[1];

  if (one->query != other->query)
    return strcmp (one->query, other->query);

  ctl_stack_unfold (one->stack, ones);
  ctl_stack_unfold (other->stack, others);
  for (guint i = 0; i < MIN (ones->len, others->len); i++)
    {
      const CtlFunction *left = ones->pdata[i], *right = others->pdata[i];

      if (left->name != right->name)
        return strcmp (left->name, right->name);
    }
  return (int) ones->len - (int) others->len;
}

GPtrArray *
ctl_profile_list_lines (const CtlProfile *self)
{
  g_autoptr (GPtrArray) ones = g_ptr_array_new ();
  g_autoptr (GPtrArray) others = g_ptr_array_new ();
  GPtrArray *lines = g_ptr_array_sized_new (g_hash_table_size (self->lines));
  GHashTableIter iter;
  gpointer line;

  g_hash_table_iter_init (&iter, self->lines);
  while (g_hash_table_iter_next (&iter, &line, NULL))
    g_ptr_array_add (lines, line);
  g_ptr_array_sort_with_data (lines, compare_lines, (GPtrArray *[]){ ones, others });
  return lines;
}

CtlSum
ctl_profile_get_total (const CtlProfile *self)
{
  CtlSum total = { 0 };
  GHashTableIter iter;
  gpointer line;

  g_hash_table_iter_init (&iter, self->lines);
  while (g_hash_table_iter_next (&iter, &line, NULL))
    ctl_sum_add (&total, ((CtlLine *) line)->sum);
  return total;
}

char *
ctl_profile_format_amount (const CtlProfile *self, guint64 amount)
{
  return pq_format_quantity ((double) amount, self->is_time ? "ns" : "");
}

char *
ctl_profile_describe (const CtlProfile *self)
{
  CtlSum total = ctl_profile_get_total (self);
  g_autofree char *amount = ctl_profile_format_amount (self, total.amount);
  g_autofree char *duration = pq_format_quantity ((double) self->duration_ns, "ns");

  return g_strdup_printf ("%s: %s%s %s in %" G_GUINT64_FORMAT " sample%s over %s", self->app,
                          amount, self->is_time ? " of" : "", self->event, total.n_samples,
                          ctl_plural (total.n_samples), duration);
}
