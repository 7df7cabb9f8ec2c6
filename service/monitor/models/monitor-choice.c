/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-choice.h"

#include "monitor-event-list.h"
#include "monitor-search.h"
#include "pq-format.h"
#include "pq-text.h"

enum
{
  PROP_NAME = 1,
  PROP_DESCRIPTION,
  PROP_CAVEAT,
  PROP_HAS_CAVEAT,
  PROP_CHOSEN,
  N_PROPS,
};

static GParamSpec *properties[N_PROPS];

G_DEFINE_FINAL_TYPE (MonitorChoice, monitor_choice, G_TYPE_OBJECT)

static void
monitor_choice_finalize (GObject *object)
{
  MonitorChoice *self = MONITOR_CHOICE (object);

  g_free (self->name);
  g_free (self->description);
  g_free (self->keywords);
  g_free (self->caveat);
  G_OBJECT_CLASS (monitor_choice_parent_class)->finalize (object);
}

static void
monitor_choice_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  MonitorChoice *self = MONITOR_CHOICE (object);

  switch (id)
    {
    case PROP_NAME:
      g_value_set_string (value, self->name);
      break;
    case PROP_DESCRIPTION:
      g_value_set_string (value, self->description);
      break;
    case PROP_CAVEAT:
      g_value_set_string (value, self->caveat);
      break;
    case PROP_HAS_CAVEAT:
      g_value_set_boolean (value, *self->caveat != '\0');
      break;
    default:
      g_value_set_boolean (value, self->chosen);
    }
}

static void
monitor_choice_class_init (MonitorChoiceClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->finalize = monitor_choice_finalize;
  object_class->get_property = monitor_choice_get_property;

  properties[PROP_NAME] = g_param_spec_string ("name", NULL, NULL, NULL, G_PARAM_READABLE);
  properties[PROP_DESCRIPTION] =
      g_param_spec_string ("description", NULL, NULL, NULL, G_PARAM_READABLE);
  properties[PROP_CAVEAT] = g_param_spec_string ("caveat", NULL, NULL, NULL, G_PARAM_READABLE);
  properties[PROP_HAS_CAVEAT] =
      g_param_spec_boolean ("has-caveat", NULL, NULL, FALSE, G_PARAM_READABLE);
  properties[PROP_CHOSEN] = g_param_spec_boolean ("chosen", NULL, NULL, FALSE, G_PARAM_READABLE);
  g_object_class_install_properties (object_class, N_PROPS, properties);
}

static void
monitor_choice_init (MonitorChoice *self)
{
  self->caveat = g_strdup ("");
}

static MonitorChoice *
monitor_choice_new (const char *name, const char *description)
{
  MonitorChoice *self = g_object_new (MONITOR_TYPE_CHOICE, NULL);

  self->name = pq_text_plain (name);
  self->description = pq_text_plain (description);
  return self;
}

static MonitorChoice *
choice_from_catalogue (GVariant *event)
{
  const char *name = "";
  const char *description = "";
  const char *kind = "";
  g_auto (GStrv) aliases = NULL;
  g_autofree char *joined = NULL;
  MonitorChoice *self;

  g_variant_lookup (event, "name", "&s", &name);
  g_variant_lookup (event, "description", "&s", &description);
  g_variant_lookup (event, "kind", "&s", &kind);
  if (g_variant_lookup (event, "aliases", "^as", &aliases))
    joined = g_strjoinv (" ", aliases);

  self = monitor_choice_new (name, description);
  self->keywords = g_strjoin (" ", kind, joined, NULL);
  return self;
}

static gboolean
has_name (gconstpointer choice, gconstpointer name)
{
  return g_str_equal (((const MonitorChoice *) choice)->name, name);
}

GPtrArray *
monitor_list_choices (MonitorTarget *target)
{
  GPtrArray *choices = g_ptr_array_new_with_free_func (g_object_unref);
  GVariant *catalogue = target->service->mirror != NULL ? target->service->mirror->events : NULL;
  g_auto (GStrv) listed = monitor_event_list_split (monitor_target_get_event_list (target));

  for (gsize i = 0; catalogue != NULL && i < g_variant_n_children (catalogue); i++)
    {
      g_autoptr (GVariant) event = g_variant_get_child_value (catalogue, i);

      g_ptr_array_add (choices, choice_from_catalogue (event));
    }

  for (guint i = g_strv_length (listed); i > 0; i--)
    {
      guint index;

      if (g_ptr_array_find_with_equal_func (choices, listed[i - 1], has_name, &index))
        g_ptr_array_insert (choices, 0, g_ptr_array_steal_index (choices, index));
      else
        g_ptr_array_insert (choices, 0, monitor_choice_new (listed[i - 1], "Added by name"));
    }
  return choices;
}

static char *
find_caveat (MonitorTarget *target, const char *event, GHashTable *reasons)
{
  gboolean several = monitor_target_get_app (target, 1) != NULL;
  MonitorApp *app;

  for (guint i = 0; (app = monitor_target_get_app (target, i)) != NULL; i++)
    {
      const PqEventState *found = monitor_app_get_availability (app, event);
      g_autofree char *verdict = NULL;
      g_autofree char *caveat = NULL;
      const char *first;

      if (found == NULL || found->reason == NULL)
        continue;

      verdict = g_strconcat (pq_status_has_number (found->status) ? "Limited" : "Unavailable",
                             several ? " in " : NULL, app->name, NULL);
      caveat = g_strdup_printf ("%s: %s", verdict, found->reason);
      first = g_hash_table_lookup (reasons, caveat);
      if (first != NULL)
        return g_strdup_printf ("%s, like %s", verdict, first);
      g_hash_table_insert (reasons, g_strdup (caveat), (gpointer) event);
      return g_steal_pointer (&caveat);
    }
  return g_strdup ("");
}

void
monitor_choice_update (MonitorChoice *self,
                       MonitorTarget *target,
                       char **listed,
                       GHashTable *reasons)
{
  g_autofree char *caveat = find_caveat (target, self->name, reasons);

  if (self->chosen != g_strv_contains ((const char *const *) listed, self->name))
    {
      self->chosen = !self->chosen;
      g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_CHOSEN]);
    }
  if (!g_str_equal (caveat, self->caveat))
    {
      g_free (self->caveat);
      self->caveat = g_steal_pointer (&caveat);
      g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_CAVEAT]);
      g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_HAS_CAVEAT]);
    }
}

gboolean
monitor_choice_matches (MonitorChoice *self, char **words)
{
  const char *fields[] = { self->name, self->description, self->keywords };

  return monitor_search_matches (words, fields, self->keywords != NULL ? 3 : 2);
}
