/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-roster.h"

#include "pq-columns.h"

/* Applications that compare equal are in one group. */
static int
compare_settings (gconstpointer a, gconstpointer b)
{
  const PerfdApp *left = a, *right = b;
  guint left_every = perfq_dbus_control_get_sample_every (left->control);
  guint right_every = perfq_dbus_control_get_sample_every (right->control);
  const int orders[] = {
    strcmp (left->origin.app, right->origin.app),
    perfq_dbus_control_get_enabled (left->control) -
        perfq_dbus_control_get_enabled (right->control),
    (left_every > right_every) - (left_every < right_every),
    g_strcmp0 (perfq_dbus_control_get_event_list (left->control),
               perfq_dbus_control_get_event_list (right->control)),
    g_strcmp0 (perfq_dbus_app_get_settings_error (left->facts),
               perfq_dbus_app_get_settings_error (right->facts)),
  };

  for (guint i = 0; i < G_N_ELEMENTS (orders); i++)
    if (orders[i] != 0)
      return orders[i];
  return 0;
}

static void
add_settings (GVariantBuilder *group, const PerfdApp *app)
{
  const char *const *events = perfq_dbus_control_get_events (app->control);

  pq_dict_add (group, "name", g_variant_new_string (app->origin.app));
  pq_dict_add (group, "enabled",
               g_variant_new_boolean (perfq_dbus_control_get_enabled (app->control)));
  pq_dict_add (group, "event-list",
               g_variant_new_string (perfq_dbus_control_get_event_list (app->control) ?: ""));
  pq_dict_add (group, "events", g_variant_new_strv (events, events != NULL ? -1 : 0));
  pq_dict_add (group, "sample-every",
               g_variant_new_uint32 (perfq_dbus_control_get_sample_every (app->control)));
  pq_dict_add (group, "settings-error",
               g_variant_new_string (perfq_dbus_app_get_settings_error (app->facts) ?: ""));
}

/* Returns the link after the group that starts at @link. */
static GList *
add_group (GVariantBuilder *groups, GList *link)
{
  g_auto (GVariantBuilder) paths = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_OBJECT_PATH_ARRAY);
  g_auto (GVariantBuilder) pids = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("au"));
  g_auto (GVariantBuilder) members = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aau"));
  g_auto (GVariantBuilder) processes = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("au"));
  const PerfdApp *first = link->data;

  for (; link != NULL && compare_settings (first, link->data) == 0; link = link->next)
    {
      const PerfdApp *app = link->data;

      g_variant_builder_add (&paths, "o", app->origin.path);
      g_variant_builder_add (&pids, "u", app->origin.pid);
      g_variant_builder_add_value (&members, perfq_dbus_app_get_pids (app->facts));
      g_variant_builder_add (&processes, "u", perfq_dbus_app_get_processes (app->facts));
    }

  g_variant_builder_open (groups, G_VARIANT_TYPE_VARDICT);
  add_settings (groups, first);
  pq_dict_add (groups, "paths", g_variant_builder_end (&paths));
  pq_dict_add (groups, "pids", g_variant_builder_end (&pids));
  pq_dict_add (groups, "members", g_variant_builder_end (&members));
  pq_dict_add (groups, "processes", g_variant_builder_end (&processes));
  g_variant_builder_close (groups);
  return link;
}

GVariant *
perfd_roster_describe (GHashTable *apps)
{
  g_auto (GVariantBuilder) groups = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  g_autoptr (GList) sorted = g_list_sort (g_hash_table_get_values (apps), compare_settings);

  for (GList *link = sorted; link != NULL;)
    link = add_group (&groups, link);
  return g_variant_builder_end (&groups);
}
