/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-results.h"

#include "perfd-catalogue.h"

typedef struct
{
  PerfdResults *results;
  PerfdLogQuota *log_quota;
} Delivery;

PerfdResults *
perfd_results_new (PerfdBus *bus)
{
  PerfdResults *self = g_new0 (PerfdResults, 1);

  self->skeleton = perfq_dbus_results_skeleton_new ();
  self->statistics = perfd_statistics_new ();
  self->subscriptions = perfd_subscriptions_new (bus);
  self->broadcast = perfd_broadcast_new (bus);
  perfq_dbus_results_set_version (self->skeleton, PACKAGE_VERSION);
  perfd_catalogue_serve (self->skeleton);
  perfd_bus_export (bus, self->skeleton);
  return self;
}

void
perfd_results_free (PerfdResults *self)
{
  g_clear_pointer (&self->log, perfd_log_free);
  perfd_broadcast_free (self->broadcast);
  perfd_subscriptions_free (self->subscriptions);
  perfd_statistics_free (self->statistics);
  g_object_unref (self->skeleton);
  g_free (self);
}

static void
on_log_changed (const PerfdLogState *state, gpointer skeleton)
{
  g_autofree char *error = g_utf8_make_valid (state->error, -1);

  g_object_set (skeleton, "log-rows-written", state->written, "log-rows-rate-limited",
                state->rate_limited, "log-rows-failed", state->failed, "log-error", error, NULL);
}

void
perfd_results_open_log (PerfdResults *self, const char *path, guint64 max_bytes, guint rate)
{
  g_autofree char *shown = NULL;

  self->log = perfd_log_new (path, max_bytes, rate, on_log_changed, self->skeleton);
  shown = g_utf8_make_valid (perfd_log_get_path (self->log), -1);
  perfq_dbus_results_set_log_path (self->skeleton, shown);
}

static void
add_result (const PqResult *result, gpointer user_data)
{
  const Delivery *delivery = user_data;
  PerfdResults *self = delivery->results;

  self->n_received++;
  perfd_statistics_add (self->statistics, result);
  perfd_subscriptions_offer (self->subscriptions, result);
  if (self->log != NULL)
    perfd_log_add (self->log, delivery->log_quota, result);
  self->n_signals += perfd_broadcast_offer (self->broadcast, result);
}

void
perfd_results_add_batch (PerfdResults *self,
                         PerfdDecoder *decoder,
                         GBytes *batch,
                         PerfdLogQuota *log_quota)
{
  if (g_bytes_get_size (batch) == 0)
    return;

  perfd_broadcast_begin_batch (self->broadcast);
  perfd_decoder_read (decoder, batch, add_result, &(Delivery){ self, log_quota });
  perfd_subscriptions_flush (self->subscriptions);
}

void
perfd_results_add_dropped (PerfdResults *self, guint64 n)
{
  self->n_dropped += MIN (n, G_MAXUINT64 - self->n_dropped);
}

void
perfd_results_publish (PerfdResults *self)
{
  g_object_set (self->skeleton, "results-received", self->n_received, "results-dropped",
                self->n_dropped, "signals-not-sent", self->n_received - self->n_signals, NULL);
  g_dbus_interface_skeleton_flush (G_DBUS_INTERFACE_SKELETON (self->skeleton));
}
