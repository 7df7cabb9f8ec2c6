/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-refusals.h"

#include "perfd-decoder.h"
#include "pq-columns.h"
#include "pq-text.h"

#define MAX_REFUSALS 32

/* So that a process that came and went can still be found out about. */
#define LINGER_S 60

/* Every change is broadcast whole, so a caller that tries without pause must not set the pace. */
#define PUBLISH_MS 250

typedef struct
{
  PerfdRefusals *refusals;
  char *peer; /* (owned) */
  char *name; /* (owned) */
  guint32 pid;
  guint32 uid;
  guint64 last_ns;
  const char *cause;
  char *reason; /* (owned) */
  guint expiry; /* a timer, once the peer has gone */
} Refusal;

struct _PerfdRefusals
{
  PerfdBus *bus;
  PerfqDBusResults *skeleton;
  GPtrArray *list; /* (owned) (element-type Refusal) oldest first */
  guint publish_timer;
};

static void
refusal_free (gpointer data)
{
  Refusal *refusal = data;

  g_clear_handle_id (&refusal->expiry, g_source_remove);
  g_free (refusal->peer);
  g_free (refusal->name);
  g_free (refusal->reason);
  g_free (refusal);
}

static void
publish_list (gpointer user_data)
{
  g_auto (GVariantBuilder) list = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  PerfdRefusals *self = user_data;

  for (guint i = 0; i < self->list->len; i++)
    {
      const Refusal *refusal = self->list->pdata[i];

      g_variant_builder_open (&list, G_VARIANT_TYPE_VARDICT);
      pq_dict_add (&list, "name", g_variant_new_string (refusal->name));
      pq_dict_add (&list, "pid", g_variant_new_uint32 (refusal->pid));
      pq_dict_add (&list, "uid", g_variant_new_uint32 (refusal->uid));
      pq_dict_add (&list, "last-ns", g_variant_new_uint64 (refusal->last_ns));
      pq_dict_add (&list, "cause", g_variant_new_string (refusal->cause));
      pq_dict_add (&list, "reason", g_variant_new_string (refusal->reason));
      g_variant_builder_close (&list);
    }
  perfq_dbus_results_set_refused_apps (self->skeleton, g_variant_builder_end (&list));
  self->publish_timer = 0;
}

static void
publish_soon (PerfdRefusals *self)
{
  if (self->publish_timer == 0)
    self->publish_timer = g_timeout_add_once (PUBLISH_MS, publish_list, self);
}

static gboolean
on_expired (gpointer user_data)
{
  Refusal *refusal = user_data;

  refusal->expiry = 0;
  publish_soon (refusal->refusals);
  g_ptr_array_remove (refusal->refusals->list, refusal);
  return G_SOURCE_REMOVE;
}

static void
on_peer_gone (PerfdRefusals *self, const char *peer)
{
  for (guint i = 0; i < self->list->len; i++)
    {
      Refusal *refusal = self->list->pdata[i];

      if (refusal->expiry == 0 && g_str_equal (refusal->peer, peer))
        refusal->expiry = g_timeout_add_seconds (LINGER_S, on_expired, refusal);
    }
}

/* A peer may have left while perfqd was between connections. */
static void
on_connected (PerfdRefusals *self)
{
  for (guint i = 0; i < self->list->len; i++)
    perfd_bus_check_peer (self->bus, ((Refusal *) self->list->pdata[i])->peer);
}

void
perfd_refusals_remove (PerfdRefusals *self, const PerfdCaller *caller, const char *name)
{
  g_autofree char *cut = pq_text_cut (name, PERFD_MAX_APP_BYTES);

  /* A process may try again on a new connection. */
  for (guint i = self->list->len; i-- > 0;)
    {
      const Refusal *refusal = self->list->pdata[i];

      if (g_str_equal (refusal->peer, caller->peer) ||
          (refusal->pid == caller->pid && refusal->uid == caller->uid &&
           g_str_equal (refusal->name, cut)))
        {
          g_ptr_array_remove_index (self->list, i);
          publish_soon (self);
        }
    }
}

void
perfd_refusals_add (PerfdRefusals *self,
                    const PerfdCaller *caller,
                    const char *name,
                    const char *cause,
                    const char *reason)
{
  Refusal *refusal = g_new (Refusal, 1);

  *refusal = (Refusal){
    .refusals = self,
    .peer = g_strdup (caller->peer),
    .name = pq_text_cut (name, PERFD_MAX_APP_BYTES),
    .pid = caller->pid,
    .uid = caller->uid,
    .last_ns = (guint64) g_get_real_time () * 1000,
    .cause = cause,
    .reason = g_strdup (reason),
  };
  perfd_refusals_remove (self, caller, name);
  if (self->list->len == MAX_REFUSALS)
    g_ptr_array_remove_index (self->list, 0);
  g_ptr_array_add (self->list, refusal);
  publish_soon (self);
  perfd_bus_check_peer (self->bus, caller->peer);
}

PerfdRefusals *
perfd_refusals_new (PerfdBus *bus, PerfqDBusResults *skeleton)
{
  PerfdRefusals *self = g_new (PerfdRefusals, 1);

  *self = (PerfdRefusals){ bus, skeleton, g_ptr_array_new_with_free_func (refusal_free) };
  g_signal_connect_swapped (bus, "peer-gone", G_CALLBACK (on_peer_gone), self);
  g_signal_connect_swapped (bus, "connected", G_CALLBACK (on_connected), self);
  publish_list (self);
  return self;
}

void
perfd_refusals_free (PerfdRefusals *self)
{
  g_signal_handlers_disconnect_by_data (self->bus, self);
  g_clear_handle_id (&self->publish_timer, g_source_remove);
  g_ptr_array_unref (self->list);
  g_free (self);
}
