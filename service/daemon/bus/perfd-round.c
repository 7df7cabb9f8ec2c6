/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-round.h"

struct _PerfdRound
{
  PerfdCollector *collector;
  GHashTable *pending; /* (owned) a serial for each unique name */
  guint timer;
  PerfdAnswerFunc on_answer;
  PerfdRoundFunc on_end;
  gpointer user_data;
};

static gboolean
end_round (gpointer data)
{
  g_autofree PerfdRound *self = data;
  g_autoptr (GPtrArray) silent = g_ptr_array_new ();
  GHashTableIter iter;
  gpointer peer;

  g_hash_table_iter_init (&iter, self->pending);
  while (g_hash_table_iter_next (&iter, &peer, NULL))
    g_ptr_array_add (silent,
                     g_hash_table_lookup (perfd_collector_get_apps (self->collector), peer));

  g_signal_handlers_disconnect_by_data (self->collector, self);
  g_source_remove (self->timer);
  g_hash_table_unref (self->pending);
  self->on_end (silent, self->user_data);
  return G_SOURCE_REMOVE;
}

static void
on_answered (PerfdRound *self, const char *peer)
{
  PerfdApp *app = g_hash_table_lookup (perfd_collector_get_apps (self->collector), peer);
  const guint64 *serial = g_hash_table_lookup (self->pending, peer);

  if (serial == NULL || (app != NULL && app->applied < *serial))
    return;
  g_hash_table_remove (self->pending, peer);
  if (app != NULL && self->on_answer != NULL)
    self->on_answer (app, self->user_data);
  if (g_hash_table_size (self->pending) == 0)
    end_round (self);
}

void
perfd_round_start (PerfdCollector *collector,
                   GPtrArray *apps,
                   GVariant *settings,
                   guint timeout_ms,
                   PerfdAnswerFunc on_answer,
                   PerfdRoundFunc on_end,
                   gpointer user_data)
{
  g_autoptr (GVariant) held = g_variant_ref_sink (settings);
  PerfdRound *self = g_new (PerfdRound, 1);

  *self = (PerfdRound){
    .collector = collector,
    .pending = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
    .timer = g_timeout_add (timeout_ms, end_round, self),
    .on_answer = on_answer,
    .on_end = on_end,
    .user_data = user_data,
  };
  g_signal_connect_swapped (collector, "answered", G_CALLBACK (on_answered), self);
  g_signal_connect_swapped (collector, "closing", G_CALLBACK (end_round), self);

  for (guint i = 0; i < apps->len; i++)
    {
      PerfdApp *app = apps->pdata[i];
      guint64 serial = perfd_app_configure (app, held);

      g_hash_table_insert (self->pending, g_strdup (app->peer), g_memdup2 (&serial, sizeof serial));
      perfd_app_send_settings (app);
    }
  if (apps->len == 0)
    end_round (self);
}
