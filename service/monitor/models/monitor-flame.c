/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-flame.h"

#include "monitor-search.h"
#include "pq-format.h"
#include "pq-text.h"

typedef struct
{
  GStrv names; /* (owned) the query's, then the functions' from the outermost */
  guint64 time;
} Stack;

static void
stack_clear (gpointer stack)
{
  g_strfreev (((Stack *) stack)->names);
}

static void
frame_clear (gpointer frame)
{
  g_free (((MonitorFrame *) frame)->name);
}

/* As the format has a name. */
static char *
fold_name (const char *name)
{
  g_autofree char *valid = g_utf8_make_valid (name, -1);
  GString *folded = g_string_new (NULL);

  pq_text_append_frame (folded, valid);
  return g_string_free (folded, FALSE);
}

/* --name also takes the names that merely contain this one, and their time is not its own. */
static GArray *
read_stacks (const char *folded, const char *query, GError **error)
{
  g_autoptr (GArray) stacks = g_array_new (FALSE, FALSE, sizeof (Stack));
  g_auto (GStrv) lines = g_strsplit_set (folded, "\n", -1);
  g_autofree char *wanted = fold_name (query);

  g_array_set_clear_func (stacks, stack_clear);
  for (guint i = 0; lines[i] != NULL; i++)
    {
      char *space = strrchr (lines[i], ' ');
      g_autofree char *name = NULL;
      Stack stack;

      if (*lines[i] == '\0')
        continue;
      if (space == NULL ||
          !g_ascii_string_to_unsigned (space + 1, 10, 0, G_MAXINT64 / 1000, &stack.time, NULL))
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                       "Line %u of what perfqctl printed is not a folded stack.", i + 1);
          return NULL;
        }

      *space = '\0';
      stack.names = g_strsplit (lines[i], ";", -1);
      name = stack.names[0] != NULL ? fold_name (stack.names[0]) : NULL;
      if (stack.time > 0 && g_strcmp0 (name, wanted) == 0)
        g_array_append_val (stacks, stack);
      else
        stack_clear (&stack);
    }
  return g_steal_pointer (&stacks);
}

/* How many frames the two have in common, which is at least the query's. */
static guint
count_shared (const Stack *a, const Stack *b)
{
  guint n = 1;

  while (a->names[n] != NULL && g_strcmp0 (a->names[n], b->names[n]) == 0)
    n++;
  return n;
}

static int
compare_stacks (gconstpointer left, gconstpointer right)
{
  const Stack *a = left;
  const Stack *b = right;
  guint n = count_shared (a, b);

  /* A function's own time goes to the right of its calls. */
  if (a->names[n] == NULL || b->names[n] == NULL)
    return (a->names[n] == NULL) - (b->names[n] == NULL);
  return strcmp (a->names[n], b->names[n]);
}

MonitorFlame *
monitor_flame_new (const char *folded, const char *query, GError **error)
{
  g_autoptr (GArray) stacks = read_stacks (folded, query, error);
  MonitorFlame *self;
  guint leaf = 0;

  if (stacks == NULL)
    return NULL;

  self = g_new0 (MonitorFlame, 1);
  self->frames = g_array_new (FALSE, FALSE, sizeof (MonitorFrame));
  g_array_set_clear_func (self->frames, frame_clear);
  g_array_append_vals (self->frames, &(MonitorFrame){ pq_text_plain (query) }, 1);

  /* In this order the stacks that share a frame lie side by side. */
  g_array_sort (stacks, compare_stacks);
  for (guint i = 0; i < stacks->len; i++)
    {
      const Stack *stack = &g_array_index (stacks, Stack, i);
      guint depth = i > 0 ? count_shared (stack, stack - 1) : 1;

      while (monitor_flame_get (self, leaf)->depth >= depth)
        leaf = monitor_flame_get (self, leaf)->parent;
      for (; stack->names[depth] != NULL; depth++)
        {
          MonitorFrame frame = { pq_text_plain (stack->names[depth]), depth, leaf,
                                 monitor_flame_get (self, 0)->total };

          leaf = self->frames->len;
          g_array_append_val (self->frames, frame);
        }

      self->n_levels = MAX (self->n_levels, depth);
      for (guint at = leaf; depth > 0; depth--, at = monitor_flame_get (self, at)->parent)
        monitor_flame_get (self, at)->total += stack->time;
    }
  return self;
}

void
monitor_flame_free (MonitorFlame *self)
{
  g_array_unref (self->frames);
  g_free (self);
}

guint64
monitor_flame_search (MonitorFlame *self, const char *search)
{
  g_autofree char *stripped = g_strstrip (g_strdup (search));
  g_auto (GStrv) words = monitor_search_parse (stripped);
  guint64 counted_until = 0;
  guint64 time = 0;

  for (guint i = 1; i < self->frames->len; i++)
    {
      MonitorFrame *frame = monitor_flame_get (self, i);

      frame->matches =
          *stripped != '\0' && monitor_search_matches (words, (const char **) &frame->name, 1);

      /* A match below another is part of that one's time. */
      if (frame->matches && frame->start >= counted_until)
        {
          time += frame->total;
          counted_until = frame->start + frame->total;
        }
    }
  return time;
}

guint
monitor_flame_find (const MonitorFlame *self, guint depth, guint64 at)
{
  for (guint i = 0; i < self->frames->len; i++)
    {
      const MonitorFrame *frame = monitor_flame_get (self, i);

      if (frame->depth == depth && at >= frame->start && at - frame->start < frame->total)
        return i;
    }
  return G_MAXUINT;
}

guint
monitor_flame_get_widest_child (const MonitorFlame *self, guint index)
{
  guint widest = index;

  for (guint i = index + 1; i < self->frames->len; i++)
    if (monitor_flame_get (self, i)->parent == index &&
        (widest == index ||
         monitor_flame_get (self, i)->total > monitor_flame_get (self, widest)->total))
      widest = i;
  return widest;
}

guint
monitor_flame_get_neighbour (const MonitorFlame *self, guint index, int direction)
{
  for (gint64 i = (gint64) index + direction; i >= 0 && i < self->frames->len; i += direction)
    if (monitor_flame_get (self, (guint) i)->depth == monitor_flame_get (self, index)->depth)
      return (guint) i;
  return index;
}

guint
monitor_flame_get_fork_depth (const MonitorFlame *self)
{
  guint64 most = monitor_flame_get (self, 0)->total / 10 * 9;
  guint at = 0;
  guint next;

  while (monitor_flame_get (self, at)->total >= most &&
         (next = monitor_flame_get_widest_child (self, at)) != at)
    at = next;
  return monitor_flame_get (self, at)->depth;
}

char *
monitor_flame_format_share (const MonitorFlame *self, guint64 time)
{
  g_autofree char *duration = pq_format_quantity ((double) time * 1000, "ns");
  g_autofree char *share =
      pq_format_quantity ((double) time * 100 / (double) monitor_flame_get (self, 0)->total, "%");

  return g_strdup_printf ("%s (%s)", duration, share);
}

char *
monitor_flame_describe (const MonitorFlame *self, guint index)
{
  const MonitorFrame *frame = monitor_flame_get (self, index);
  g_autofree char *share = monitor_flame_format_share (self, frame->total);

  return g_strdup_printf ("%s in %s", share, index > 0 ? frame->name : "all");
}
