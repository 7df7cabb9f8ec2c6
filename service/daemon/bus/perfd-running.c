/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-running.h"

#include "perfd-round.h"
#include "pq-text.h"

#define ANSWER_MS 2000
#define MAX_QUERIES 4096
#define MAX_NAME_BYTES 1024

typedef struct
{
  guint64 age_ns;
  GVariant *entry; /* (owned) */
} Query;

typedef struct
{
  GDBusMethodInvocation *invocation; /* (owned) */
  PerfdFilter *filter;               /* (owned) */
  GVariantDict info;
  GArray *queries; /* (owned) of Query */
  GVariantBuilder gaps;
  gboolean is_cut;
} Listing;

static void
clear_query (gpointer query)
{
  g_variant_unref (((Query *) query)->entry);
}

static int
compare_ages (gconstpointer a, gconstpointer b)
{
  const Query *one = a, *other = b;

  return (one->age_ns < other->age_ns) - (one->age_ns > other->age_ns);
}

static void
keep_oldest (Listing *self)
{
  g_array_sort (self->queries, compare_ages);
  self->is_cut |= self->queries->len > MAX_QUERIES;
  g_array_set_size (self->queries, MIN (self->queries->len, MAX_QUERIES));
}

static void
add_gap (Listing *self, const PerfdApp *app, const char *cause)
{
  g_variant_builder_add_parsed (&self->gaps, "{'app': <%s>, 'pid': <%u>, 'cause': <%s>}",
                                app->origin.app, app->origin.pid, cause);
}

static void
add_query (Listing *self, PerfdApp *app, GVariant *claim)
{
  g_autofree char *name = NULL;
  const char *whole_name;
  guint32 pid, thread_id;
  Query query;
  guint64 id;

  if (!g_variant_lookup (claim, "name", "&s", &whole_name) ||
      !g_variant_lookup (claim, "id", "t", &id) || !g_variant_lookup (claim, "pid", "u", &pid) ||
      !g_variant_lookup (claim, "thread-id", "u", &thread_id) ||
      !g_variant_lookup (claim, "age-ns", "t", &query.age_ns))
    return;

  name = pq_text_cut (whole_name, MAX_NAME_BYTES);
  pid = perfd_pids_translate (app->pids, pid);
  if (!perfd_filter_match_names (self->filter, app->origin.uid, app->origin.app, name) ||
      (self->filter->pid != PERFD_ANY && self->filter->pid != pid))
    return;

  query.entry = g_variant_ref_sink (g_variant_new_parsed (
      "{'app': <%s>, 'uid': <%u>, 'pid': <%u>, 'thread-id': <%i>, 'id': <%t>, 'name': <%s>,"
      " 'age-ns': <%t>}",
      app->origin.app, app->origin.uid, pid, (gint32) thread_id, id, name, query.age_ns));
  /* In one block, it is a fraction of the size. */
  g_variant_get_data (query.entry);
  g_array_append_val (self->queries, query);
}

static void
take_answer (PerfdApp *app, gpointer user_data)
{
  Listing *self = user_data;

  if (app->running == NULL || app->is_running_incomplete)
    add_gap (self, app, app->running == NULL ? "old-library" : "too-many");
  for (gsize i = 0; app->running != NULL && i < g_variant_n_children (app->running); i++)
    {
      g_autoptr (GVariant) claim = g_variant_get_child_value (app->running, i);

      add_query (self, app, claim);
      if (self->queries->len >= 2 * MAX_QUERIES)
        keep_oldest (self);
    }
}

static void
send_listing (GPtrArray *silent, gpointer user_data)
{
  g_auto (GVariantBuilder) queries = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  g_autofree Listing *self = user_data;

  for (guint i = 0; i < silent->len; i++)
    add_gap (self, silent->pdata[i], "no-answer");
  keep_oldest (self);
  for (guint i = 0; i < self->queries->len; i++)
    g_variant_builder_add_value (&queries, g_array_index (self->queries, Query, i).entry);

  g_variant_dict_insert_value (&self->info, "gaps", g_variant_builder_end (&self->gaps));
  g_variant_dict_insert (&self->info, "cut", "b", self->is_cut);
  perfq_dbus_results_complete_list_running_queries (
      NULL, self->invocation, g_variant_builder_end (&queries), g_variant_dict_end (&self->info));
  g_array_unref (self->queries);
  perfd_filter_free (self->filter);
}

static gboolean
is_asked (const PerfdFilter *filter, const PerfdApp *app)
{
  return (filter->uid == PERFD_ANY || filter->uid == app->origin.uid) &&
         (filter->app == NULL || g_str_equal (filter->app, app->origin.app)) &&
         (filter->pid == PERFD_ANY || perfd_members_contain (app->members, filter->pid));
}

void
perfd_running_list (PerfdCollector *collector,
                    GDBusMethodInvocation *invocation,
                    PerfdFilter *filter,
                    GVariant *info)
{
  g_autoptr (GVariant) held = g_variant_ref_sink (info);
  g_autoptr (GPtrArray) apps = g_ptr_array_new ();
  Listing *self = g_new (Listing, 1);
  GHashTableIter iter;
  gpointer app;

  *self = (Listing){ invocation, filter, .queries = g_array_new (FALSE, FALSE, sizeof (Query)) };
  g_array_set_clear_func (self->queries, clear_query);
  g_variant_dict_init (&self->info, held);
  g_variant_builder_init (&self->gaps, G_VARIANT_TYPE ("aa{sv}"));

  g_hash_table_iter_init (&iter, perfd_collector_get_apps (collector));
  while (g_hash_table_iter_next (&iter, NULL, &app))
    if (is_asked (filter, app))
      g_ptr_array_add (apps, app);
  perfd_round_start (collector, apps, g_variant_new_parsed ("{'list-running': <true>}"), ANSWER_MS,
                     take_answer, send_listing, self);
}
