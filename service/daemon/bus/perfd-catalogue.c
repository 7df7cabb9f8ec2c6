/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-catalogue.h"

#include "perfd-filter.h"
#include "perfq-bus.h"
#include "pq-field.h"

typedef gboolean (*ListFunc) (GVariantBuilder *items, GVariant *options, GError **error);

static const char *const no_options[] = { NULL };

static void
add_text (GVariantBuilder *item, const char *key, const char *text)
{
  /* Some of it comes from sysfs. */
  g_variant_builder_add (item, "{sv}", key,
                         g_variant_new_take_string (g_utf8_make_valid (text, -1)));
}

static gboolean
list_events (GVariantBuilder *items, GVariant *options, GError **error)
{
  g_autoptr (GEnumClass) kinds = g_type_class_ref (PERF_TYPE_EVENT_KIND);
  g_autoptr (GPtrArray) events = NULL;
  g_autoptr (GError) bad_list = NULL;
  const char *list = NULL;

  if (!perfd_check_options (options, (const char *const[]){ "list", NULL }, error))
    return FALSE;
  if (g_variant_n_children (options) > 0 && !g_variant_lookup (options, "list", "&s", &list))
    {
      g_set_error (error, PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_INVALID_ARGUMENT,
                   "The option “list” must be a string");
      return FALSE;
    }

  events = list != NULL ? perfq_parse_event_list (list, &bad_list) : perfq_list_events ();
  if (bad_list != NULL)
    {
      g_set_error_literal (error, PERFQ_BUS_ERROR, PERFQ_BUS_ERROR_INVALID_EVENT_LIST,
                           bad_list->message);
      return FALSE;
    }

  for (guint i = 0; i < events->len; i++)
    {
      PerfEventInfo *event = events->pdata[i];

      g_variant_builder_open (items, G_VARIANT_TYPE_VARDICT);
      add_text (items, "name", perf_event_info_get_name (event));
      g_variant_builder_add (items, "{sv}", "aliases",
                             g_variant_new_strv (perf_event_info_get_aliases (event), -1));
      add_text (items, "description", perf_event_info_get_description (event));
      add_text (items, "unit", perf_event_info_get_unit (event));
      g_variant_builder_add (items, "{sv}", "scale",
                             g_variant_new_double (perf_event_info_get_scale (event)));
      add_text (items, "kind",
                g_enum_get_value (kinds, perf_event_info_get_kind (event))->value_nick);
      g_variant_builder_close (items);
    }
  return TRUE;
}

static gboolean
list_presets (GVariantBuilder *items, GVariant *options, GError **error)
{
  if (!perfd_check_options (options, no_options, error))
    return FALSE;

  for (const char *const *preset = perfq_list_presets (); *preset != NULL; preset++)
    {
      g_auto (GStrv) events = pq_expand_event_list (*preset, NULL);

      g_variant_builder_open (items, G_VARIANT_TYPE_VARDICT);
      add_text (items, "name", *preset);
      g_variant_builder_add (
          items, "{sv}", "events",
          g_variant_new_strv ((const char *const *) events, events != NULL ? -1 : 0));
      g_variant_builder_close (items);
    }
  return TRUE;
}

static gboolean
list_metrics (GVariantBuilder *items, GVariant *options, GError **error)
{
  if (!perfd_check_options (options, no_options, error))
    return FALSE;

  for (const char *const *metric = perfq_list_metrics (); *metric != NULL; metric++)
    {
      g_variant_builder_open (items, G_VARIANT_TYPE_VARDICT);
      add_text (items, "name", *metric);
      add_text (items, "unit", perfq_metric_get_unit (*metric));
      add_text (items, "description", perfq_metric_get_description (*metric));
      g_variant_builder_close (items);
    }
  return TRUE;
}

static gboolean
handle_list (PerfqDBusResults *results,
             GDBusMethodInvocation *invocation,
             GVariant *options,
             ListFunc func)
{
  g_auto (GVariantBuilder) items = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  GError *error = NULL;

  if (func (&items, options, &error))
    g_dbus_method_invocation_return_value (invocation, g_variant_new ("(aa{sv})", &items));
  else
    g_dbus_method_invocation_take_error (invocation, error);
  return G_DBUS_METHOD_INVOCATION_HANDLED;
}

void
perfd_catalogue_serve (PerfqDBusResults *results)
{
  g_signal_connect (results, "handle-list-events", G_CALLBACK (handle_list), list_events);
  g_signal_connect (results, "handle-list-presets", G_CALLBACK (handle_list), list_presets);
  g_signal_connect (results, "handle-list-metrics", G_CALLBACK (handle_list), list_metrics);
}
