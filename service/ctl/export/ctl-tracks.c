/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-tracks.h"

#define MAX_PARENTS 8192

/* Processes send their results in batches, so the log is only roughly in the order of time. */
#define RECENT_ROWS 1024

/* Each thread works out the time of day for itself, and two of them can disagree by this much. */
#define CLOCK_ERROR_NS 10000

/* A query that rows still to come may be children of. */
typedef struct
{
  guint32 pid;
  guint64 id;
  gint64 row;
  CtlSlice slice;
  guint64 free_until_ns; /* where its earliest child so far starts, or else its end */
} Parent;

struct _CtlTracks
{
  GHashTable *parents; /* (owned) a set of Parent */
};

static guint
parent_hash (gconstpointer data)
{
  const Parent *parent = data;

  return g_int64_hash (&parent->id) + parent->pid * 0x9e3779b1U;
}

static gboolean
parent_equal (gconstpointer first, gconstpointer second)
{
  const Parent *a = first;
  const Parent *b = second;

  return a->pid == b->pid && a->id == b->id;
}

CtlTracks *
ctl_tracks_new (void)
{
  CtlTracks *self = g_new (CtlTracks, 1);

  self->parents = g_hash_table_new_full (parent_hash, parent_equal, g_free, NULL);
  return self;
}

void
ctl_tracks_free (CtlTracks *self)
{
  g_hash_table_unref (self->parents);
  g_free (self);
}

static int
compare_latest_first (gconstpointer first, gconstpointer second)
{
  guint64 left = ((const Parent *) first)->slice.start_ns;
  guint64 right = ((const Parent *) second)->slice.start_ns;

  return (left < right) - (left > right);
}

/* The rows go back in time, so the queries that began last have had all of their children. */
static void
forget_latest (CtlTracks *self, gint64 row)
{
  g_autoptr (GList) parents =
      g_list_sort (g_hash_table_get_keys (self->parents), compare_latest_first);

  for (GList *link = parents; link != NULL && g_hash_table_size (self->parents) > MAX_PARENTS / 2;
       link = link->next)
    if (((Parent *) link->data)->row - row > RECENT_ROWS)
      g_hash_table_remove (self->parents, link->data);
}

/* Viewers take events of the same time in the file's order, in which a parent's end and a later
 * sibling's start come first. So a child has to end before them. */
static void
nest_if_it_fits (Parent *parent, CtlSlice *slice)
{
  guint64 leeway_ns = parent->free_until_ns == parent->slice.end_ns ? CLOCK_ERROR_NS : 0;
  guint64 start_ns = MAX (slice->start_ns, parent->slice.start_ns);

  if (start_ns - slice->start_ns > CLOCK_ERROR_NS || start_ns > slice->end_ns ||
      start_ns >= parent->free_until_ns || slice->end_ns > parent->free_until_ns + leeway_ns)
    return;

  *slice =
      (CtlSlice){ parent->slice.track, start_ns, MIN (slice->end_ns, parent->free_until_ns - 1) };
  parent->free_until_ns = start_ns;
}

CtlSlice
ctl_tracks_place (CtlTracks *self, const PqResult *result)
{
  guint64 start_ns = result->start_ns;
  CtlSlice slice = { result->row, start_ns, start_ns + result->wall_ns };
  Parent *parent = g_hash_table_lookup (self->parents, &(Parent){ result->pid, result->parent_id });
  Parent own;

  if (parent != NULL && result->parent_id != 0)
    nest_if_it_fits (parent, &slice);

  if (g_hash_table_size (self->parents) == MAX_PARENTS)
    forget_latest (self, result->row);
  own = (Parent){ result->pid, result->id, result->row, slice, slice.end_ns };
  g_hash_table_add (self->parents, g_memdup2 (&own, sizeof own));
  return slice;
}
