/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-settings.h"

#include "pq-field.h"

#include <errno.h>
#include <perfq.h>

enum
{
  RESET,
  ENABLED,
  EVENT_LIST,
  SAMPLE_EVERY,
  N_KEYS
};

static const struct
{
  const char *key;
  const char *type;
  const char *property;
} keys[N_KEYS] = {
  [RESET] = { "reset", "b" },
  [ENABLED] = { "enabled", "b", "Enabled" },
  [EVENT_LIST] = { "event-list", "s", "Events" },
  [SAMPLE_EVERY] = { "sample-every", "u", "SampleEvery" },
};

struct _PerfdSettings
{
  char *path;               /* (owned) */
  GVariant *values[N_KEYS]; /* (owned) NULL if not given */
  guint64 generations[N_KEYS];
  guint64 generation; /* the latest */
};

static void
load_settings (PerfdSettings *self)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autoptr (GError) error = NULL;

  if (!g_key_file_load_from_file (file, self->path, G_KEY_FILE_NONE, &error) &&
      !g_error_matches (error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
    g_message ("Ignoring the settings in %s: %s", self->path, error->message);

  for (guint i = 0; error == NULL && i < N_KEYS; i++)
    {
      g_autofree char *text = g_key_file_get_string (file, keys[i].key, "value", NULL);

      if (text == NULL)
        continue;
      self->values[i] = g_variant_parse (G_VARIANT_TYPE (keys[i].type), text, NULL, NULL, NULL);
      self->generations[i] = g_key_file_get_uint64 (file, keys[i].key, "generation", NULL);
      self->generation = MAX (self->generation, self->generations[i]);
    }
}

static void
save_settings (PerfdSettings *self)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autofree char *folder = g_path_get_dirname (self->path);
  g_autofree char *contents = NULL;
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i < N_KEYS; i++)
    if (self->values[i] != NULL)
      {
        g_autofree char *text = g_variant_print (self->values[i], FALSE);

        g_key_file_set_string (file, keys[i].key, "value", text);
        g_key_file_set_uint64 (file, keys[i].key, "generation", self->generations[i]);
      }

  contents = g_key_file_to_data (file, NULL, NULL);
  if (g_mkdir_with_parents (folder, 0700) != 0)
    g_message ("The settings will not outlive perfqd. Cannot make %s: %s", folder,
               g_strerror (errno));
  else if (!g_file_set_contents_full (self->path, contents, -1, G_FILE_SET_CONTENTS_CONSISTENT,
                                      0600, &error))
    g_message ("The settings will not outlive perfqd. %s", error->message);
}

PerfdSettings *
perfd_settings_new (const char *path)
{
  PerfdSettings *self = g_new0 (PerfdSettings, 1);

  self->path = g_strdup (path);
  load_settings (self);
  return self;
}

static void
clear_values (PerfdSettings *self)
{
  for (guint i = 0; i < N_KEYS; i++)
    g_clear_pointer (&self->values[i], g_variant_unref);
}

void
perfd_settings_free (PerfdSettings *self)
{
  clear_values (self);
  g_free (self->path);
  g_free (self);
}

guint64
perfd_settings_change (PerfdSettings *self, const char *key, GVariant *value)
{
  /* A date, so that it is news to applications even if the file was lost. */
  self->generation = MAX (self->generation + 1, (guint64) g_get_real_time ());

  if (g_str_equal (key, keys[RESET].key))
    clear_values (self);
  for (guint i = 0; i < N_KEYS; i++)
    if (g_str_equal (key, keys[i].key))
      {
        g_clear_pointer (&self->values[i], g_variant_unref);
        self->values[i] = g_variant_ref (value);
        self->generations[i] = self->generation;
      }

  save_settings (self);
  return self->generation;
}

GVariant *
perfd_settings_get_since (PerfdSettings *self, const guint64 *generation)
{
  g_auto (GVariantDict) settings = G_VARIANT_DICT_INIT (NULL);

  for (guint i = 0; i < N_KEYS; i++)
    if (self->values[i] != NULL &&
        (generation != NULL ? self->generations[i] > *generation : i != RESET))
      g_variant_dict_insert_value (&settings, keys[i].key, self->values[i]);
  g_variant_dict_insert (&settings, "generation", "t", self->generation);
  return g_variant_dict_end (&settings);
}

void
perfd_settings_show (PerfdSettings *self, PerfqDBusControl *control)
{
  /* Never switched on: it knows the defaults, and how a list is written. */
  g_autoptr (PerfEventsCounters) model = perf_events_counters_new ();
  GVariant *const *values = self->values;
  const char *overrides[N_KEYS] = { NULL };
  g_auto (GStrv) names = NULL;
  g_autofree char *list = NULL;

  for (guint i = ENABLED, n = 0; i < N_KEYS; i++)
    if (values[i] != NULL)
      overrides[n++] = keys[i].property;

  if (values[EVENT_LIST] != NULL)
    perf_events_counters_set_event_list (model, g_variant_get_string (values[EVENT_LIST], NULL),
                                         NULL);
  list = perf_events_counters_dup_event_list (model);
  names = pq_expand_event_list (list, NULL);

  g_object_set (control, "enabled", values[ENABLED] && g_variant_get_boolean (values[ENABLED]),
                "sample-every",
                values[SAMPLE_EVERY] != NULL ? g_variant_get_uint32 (values[SAMPLE_EVERY]) : 1,
                "event-list", list, "events", names, "overrides", overrides, NULL);
}
