/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-client-private.h"

#include "base/perf-lock-private.h"
#include "base/perf-report-private.h"
#include "bus/perf-address-private.h"
#include "bus/perf-link-private.h"

/* The longest that the last results may hold up an exit or a disconnection. */
#define LAST_RESULTS_US G_TIME_SPAN_SECOND

#define FORKED_MESSAGE                                                                             \
  "This process was forked from one that had connected to perfqd, and GDBus does not survive "     \
  "that. It counts only for itself. Connect after the last fork"

#define STUCK_MESSAGE                                                                              \
  "The last connection's thread has not ended. A log handler is blocking it, or this process was " \
  "forked while another thread was inside GLib"

struct _PerfClient
{
  /* The fork generation in which it was connected, or 0. */
  atomic_uint generation;
  PerfQueue *queue; /* (owned) */
  PerfSettings *counters;

  GMutex connecting; /* held throughout a change of @link */
  gboolean closed;

  PerfLock lock;   /* guards the rest */
  PerfLink *link;  /* (owned) (nullable) */
  GError *no_link; /* (owned) (nullable) why connecting gave none */
};

/* The fork generation that first started a bus thread, or 0. */
static atomic_uint bus_generation;
static GSList *links; /* (element-type PerfLink) guarded by the global lock */

/* If so, the links and queues are the parent's, and must not be touched. */
static gboolean
is_forked (void)
{
  guint generation = bus_generation;

  return generation != 0 && generation != perf_fork_generation;
}

static void
explain_fork (void)
{
  static atomic_uint explained;

  if (atomic_exchange (&explained, perf_fork_generation) != perf_fork_generation)
    perf_report_queue (g_strdup (FORKED_MESSAGE "."));
}

static void
abandon_links (void)
{
  perf_report_bypass_glib ();
  for (GSList *item = links; item != NULL; item = item->next)
    perf_link_abandon (item->data);
  /* It is logged only if the child runs a query. */
  if (links != NULL)
    explain_fork ();
}

/* Later than the host's own exit handlers, which may still run queries. */
__attribute__ ((destructor)) static void
deliver_at_exit (void)
{
  g_autoslist (PerfLink) busy = NULL;
  gint64 deadline;

  if (bus_generation != perf_fork_generation)
    return;

  deadline = g_get_monotonic_time () + LAST_RESULTS_US;
  perf_global_lock ();
  for (GSList *item = links; item != NULL; item = item->next)
    if (perf_link_has_results (item->data))
      busy = g_slist_prepend (busy, perf_link_ref (item->data));
  perf_global_unlock ();

  /* Those further on are not idle meanwhile: they send what they have unasked. */
  for (GSList *item = busy; item != NULL; item = item->next)
    perf_link_wait (item->data, perf_link_begin_sync (item->data), deadline, NULL);
}

static PerfLink *
dup_link (PerfClient *self)
{
  PerfLink *link;

  perf_lock (&self->lock);
  link = self->link != NULL ? perf_link_ref (self->link) : NULL;
  perf_unlock (&self->lock);
  return link;
}

/* Takes both. */
static void
set_link (PerfClient *self, PerfLink *link, GError *no_link)
{
  g_autoptr (PerfLink) old_link = self->link;
  g_autoptr (GError) old_error = self->no_link;

  perf_global_lock ();
  links = g_slist_remove (links, old_link);
  if (link != NULL)
    links = g_slist_prepend (links, link);
  perf_global_unlock ();

  perf_lock (&self->lock);
  self->link = link;
  self->no_link = no_link;
  perf_unlock (&self->lock);
}

/* A link whose thread is stuck stays in place, as the queue can have no second reader. */
static gboolean
disconnect_locked (PerfClient *self)
{
  PerfLink *link = self->link;

  self->generation = 0;
  if (link != NULL)
    {
      if (perf_link_has_results (link))
        perf_link_wait (link, perf_link_begin_sync (link),
                        g_get_monotonic_time () + LAST_RESULTS_US, NULL);
      if (!perf_link_stop (link))
        return FALSE;
      perf_queue_close (self->queue);
    }
  set_link (self, NULL, NULL);
  return TRUE;
}

static gboolean
disconnect (PerfClient *self, gboolean for_good)
{
  gboolean ended;

  if (is_forked ())
    {
      self->generation = 0;
      return TRUE;
    }

  perf_cancel_block ();
  g_mutex_lock (&self->connecting);
  ended = disconnect_locked (self);
  self->closed |= for_good;
  g_mutex_unlock (&self->connecting);
  perf_cancel_unblock ();
  return ended;
}

static PerfLink *
start_link (PerfClient *self, const char *name, const char *bus, GError **error)
{
  g_autofree char *address = perf_address_resolve (bus, error);

  if (address == NULL)
    return NULL;

  if (atomic_exchange (&bus_generation, perf_fork_generation) == 0)
    perf_fork_add_child_func (abandon_links);
  return perf_link_new (self->counters, self->queue, name, address, error);
}

PerfClient *
perf_client_new (PerfSettings *counters)
{
  PerfClient *self = g_new0 (PerfClient, 1);

  self->queue = perf_queue_new ();
  self->counters = counters;
  g_mutex_init (&self->connecting);
  return self;
}

gboolean
perf_client_close (PerfClient *self)
{
  return disconnect (self, TRUE);
}

void
perf_client_free (PerfClient *self)
{
  if (!is_forked ())
    g_mutex_clear (&self->connecting);
  perf_queue_free (self->queue);
  g_free (self);
}

G_GNUC_NO_INLINE static void
notify_link (PerfClient *self, void (*notify) (PerfLink *link))
{
  g_autoptr (PerfLink) link = dup_link (self);

  if (link == NULL)
    return;

  perf_cancel_block ();
  notify (link);
  perf_cancel_unblock ();
}

void
perf_client_submit (PerfClient *self, const PerfResult *result, guint thread_index)
{
  guint generation = atomic_load_explicit (&self->generation, memory_order_relaxed);

  if (generation == 0)
    return;

  if (G_UNLIKELY (generation != perf_fork_generation))
    self->generation = 0;
  else if (perf_queue_push (self->queue, result, thread_index))
    notify_link (self, perf_link_results_queued);
}

void
perf_client_settings_changed (PerfClient *self)
{
  if (!is_forked ())
    notify_link (self, perf_link_settings_changed);
}

guint64
perf_client_get_n_dropped (PerfClient *self)
{
  return perf_queue_get_n_dropped (self->queue);
}

void
perf_client_connect (PerfClient *client, const char *app_name, const char *bus)
{
  g_autoptr (GError) error = NULL;

  if (is_forked ())
    {
      explain_fork ();
      perf_report_flush ();
      return;
    }

  if (app_name == NULL)
    app_name = g_get_prgname () != NULL ? g_get_prgname () : program_invocation_short_name;

  perf_cancel_block ();
  g_mutex_lock (&client->connecting);
  if (!disconnect_locked (client))
    g_set_error_literal (&error, G_IO_ERROR, G_IO_ERROR_BUSY, STUCK_MESSAGE);
  else if (!client->closed)
    {
      PerfLink *link = start_link (client, app_name, bus, &error);

      set_link (client, link, error != NULL ? g_error_copy (error) : NULL);
      if (link != NULL)
        {
          perf_queue_open (client->queue);
          client->generation = perf_fork_generation;
        }
    }
  g_mutex_unlock (&client->connecting);
  perf_cancel_unblock ();

  if (error != NULL && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED))
    perf_report_queue (g_strdup_printf ("Results will not be sent to perfqd. %s.", error->message));
  perf_report_flush ();
}

void
perf_client_disconnect (PerfClient *self)
{

  disconnect (self, FALSE);
}

gboolean
perf_client_sync (PerfClient *client, guint timeout_ms, GError **error)
{
  gint64 deadline = g_get_monotonic_time () + timeout_ms * G_TIME_SPAN_MILLISECOND;
  g_autoptr (PerfLink) link = NULL;

  if (is_forked ())
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED, FORKED_MESSAGE);
      return FALSE;
    }

  link = dup_link (client);
  if (link != NULL)
    return perf_link_wait (link, perf_link_begin_sync (link), deadline, error);

  g_mutex_lock (&client->connecting);
  if (client->no_link != NULL)
    g_propagate_error (error, g_error_copy (client->no_link));
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_INITIALIZED,
                 "The application has not connected to perfqd");
  g_mutex_unlock (&client->connecting);
  return FALSE;
}
