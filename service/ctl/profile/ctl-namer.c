/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-namer.h"

#include "ctl-trails.h"

#define MAX_OPEN 20000
#define RECENT_BITS 16

typedef struct
{
  guint64 id;
  guint32 pid; /* 0 if perfqd could not tell, and then it stands for any */
} Key;

typedef struct
{
  Key key;
  char *name;       /* (owned) (nullable) the latest that its trail had */
  GHashTable *sums; /* (owned) a CtlSum for each CtlStack */
  GList link;
} OpenQuery;

/* A result can come before a sample of its query. */
typedef struct _CtlRecent
{
  Key key;
  char *name; /* (owned) (nullable) an interned GRefString */
} Recent;

static guint
hash_key (gconstpointer key)
{
  return (((const Key *) key)->id * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15)) >> 32;
}

static gboolean
equal_keys (gconstpointer a, gconstpointer b)
{
  const Key *one = a, *other = b;

  return one->id == other->id && (one->pid == other->pid || one->pid == 0 || other->pid == 0);
}

static Recent *
get_recent (const CtlNamer *self, const Key *key)
{
  return &self->recent[hash_key (key) >> (32 - RECENT_BITS)];
}

static void
free_query (gpointer data)
{
  OpenQuery *query = data;

  g_hash_table_unref (query->sums);
  g_free (query->name);
  g_free (query);
}

void
ctl_namer_init (CtlNamer *self, CtlProfile *profile, CtlKernelTime *kernel_time)
{
  *self = (CtlNamer){
    .profile = profile,
    .kernel_time = kernel_time,
    .end_ns = G_MAXUINT64,
    .open = g_hash_table_new_full (hash_key, equal_keys, free_query, NULL),
    .recent = g_new0 (Recent, 1 << RECENT_BITS),
  };
}

void
ctl_namer_clear (CtlNamer *self)
{
  for (guint i = 0; i < 1 << RECENT_BITS; i++)
    g_clear_pointer (&self->recent[i].name, g_ref_string_release);
  g_free (self->recent);
  g_hash_table_unref (self->open);
}

/* Frees @query, and returns its sum. */
static CtlSum
settle_query (CtlNamer *self, OpenQuery *query, const char *name)
{
  CtlSum total = { 0 };
  GHashTableIter iter;
  gpointer stack, sum;

  g_hash_table_iter_init (&iter, query->sums);
  while (g_hash_table_iter_next (&iter, &stack, &sum))
    {
      ctl_profile_add (self->profile, name, stack, *(CtlSum *) sum);
      ctl_sum_add (&total, *(CtlSum *) sum);
    }
  g_queue_unlink (&self->by_age, &query->link);
  g_hash_table_remove (self->open, query);
  self->n_settled++;
  return total;
}

static void
give_up_on_oldest (CtlNamer *self)
{
  OpenQuery *query = self->by_age.head->data;
  g_autofree char *name = g_steal_pointer (&query->name);
  CtlSum sum = settle_query (self, query, name != NULL ? name : CTL_UNKNOWN_QUERY);

  *(name != NULL ? &self->n_early : &self->n_unknown) += sum.n_samples;
  if (name != NULL && self->kernel_time != NULL)
    ctl_kernel_time_add_used (self->kernel_time, name, sum.amount);
}

static OpenQuery *
obtain_query (CtlNamer *self, const Key *key)
{
  OpenQuery *query = g_hash_table_lookup (self->open, key);

  if (query != NULL)
    g_queue_unlink (&self->by_age, &query->link);
  else
    {
      if (self->by_age.length == MAX_OPEN)
        give_up_on_oldest (self);
      query = g_new (OpenQuery, 1);
      *query =
          (OpenQuery){ *key, NULL, g_hash_table_new_full (NULL, NULL, NULL, g_free), { query } };
      g_hash_table_add (self->open, query);
    }
  g_queue_push_tail_link (&self->by_age, &query->link);
  return query;
}

static void
keep_sample (CtlNamer *self, const Key *key, const char *name, const CtlStack *stack, CtlSum sum)
{
  OpenQuery *query = obtain_query (self, key);
  CtlSum *so_far = g_hash_table_lookup (query->sums, stack);

  if (so_far != NULL)
    ctl_sum_add (so_far, sum);
  else
    g_hash_table_insert (query->sums, (gpointer) stack, g_memdup2 (&sum, sizeof sum));

  if (name != NULL)
    {
      g_free (query->name);
      query->name = g_utf8_make_valid (name, -1);
    }
}

void
ctl_namer_add (CtlNamer *self, const CtlSample *sample, const CtlStack *stack, CtlSum sum)
{
  Key key = { sample->id, sample->pid };
  const Recent *recent = get_recent (self, &key);

  if (key.id == CTL_UNKNOWN_ID)
    self->n_unknown += sum.n_samples;

  if (key.id == 0 || key.id == CTL_UNKNOWN_ID)
    ctl_profile_add (self->profile, key.id == 0 ? CTL_NO_QUERY : CTL_UNKNOWN_QUERY, stack, sum);
  else if (recent->name != NULL && equal_keys (&recent->key, &key))
    ctl_profile_add (self->profile, recent->name, stack, sum);
  else
    keep_sample (self, &key, sample->name, stack, sum);
}

void
ctl_namer_take_result (CtlNamer *self, const PqResult *result, gboolean is_sampled)
{
  Key key = { result->id, result->pid };
  OpenQuery *query = g_hash_table_lookup (self->open, &key);
  Recent *recent = get_recent (self, &key);
  CtlSum seen = query != NULL ? settle_query (self, query, result->name) : (CtlSum){ 0 };

  g_clear_pointer (&recent->name, g_ref_string_release);
  *recent = (Recent){ key, g_ref_string_new_intern (result->name) };

  if (self->kernel_time == NULL || !is_sampled)
    return;
  /* Nothing tells how much of a query that lies across either end was within the profile. */
  if (result->start_ns < self->profile->start_ns ||
      result->start_ns + result->wall_ns > self->end_ns)
    ctl_kernel_time_add_used (self->kernel_time, result->name, seen.amount);
  else
    ctl_kernel_time_add_result (self->kernel_time, result);
}

gboolean
ctl_namer_is_waiting (const CtlNamer *self)
{
  return self->by_age.length > 0;
}

void
ctl_namer_finish (CtlNamer *self)
{
  while (ctl_namer_is_waiting (self))
    give_up_on_oldest (self);
}
