/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-events-counters-private.h"

#include "base/perf-report-private.h"
#include "bus/perf-lifecycle-private.h"
#include "query/perf-thread-private.h"

/**
 * PerfEventsCounters:
 *
 * The settings that queries are counted by, and the source of their results.
 *
 * Most applications use [func@EventsCounters.get_default]. Queries that need
 * another event list use a second object. Every method may be called from any
 * thread, at any time: a query keeps the list that it began with.
 *
 * A setter emits `::notify` in its caller's thread. Changes that an operator
 * makes over the bus are announced in the context given to
 * [method@EventsCounters.attach].
 */

G_DEFINE_FINAL_TYPE (PerfEventsCounters, perf_events_counters, G_TYPE_OBJECT)

/* In the order of PerfChanges. */
enum
{
  PROP_ENABLED = 1,
  PROP_EVENT_LIST,
  PROP_SAMPLE_EVERY,
  N_PROPS
};

static GParamSpec *properties[N_PROPS];
static guint query_finished_signal;

/* Sends each result both ways that it can go. */
typedef struct
{
  PerfSink sink;
  PerfClient *client;   /* (owned) */
  PerfMailbox *mailbox; /* (owned) */
} Routes;

static void
deliver_query (PerfSink *sink, PerfQuery *query, guint thread_index)
{
  Routes *routes = (Routes *) sink;

  /* A query that spans a fork is delivered by the parent, which has its counts. */
  if (G_LIKELY (query->generation == perf_fork_generation))
    perf_client_submit (routes->client, &query->result, thread_index);
  if (perf_mailbox_is_attached (routes->mailbox))
    perf_mailbox_post_query (routes->mailbox, query);
}

static gboolean
is_connected (PerfSink *sink)
{
  return ((Routes *) sink)->client->mode != PERF_CLIENT_IDLE;
}

static void
post_changes (PerfSink *sink, PerfChanges changes)
{
  perf_mailbox_post_changes (((Routes *) sink)->mailbox, changes);
}

static void
claim_trail (PerfSink *sink, PerfMarker *marker)
{
  perf_queue_claim_trail (&((Routes *) sink)->client->queue, marker);
}

static void
clear_routes (gpointer data)
{
  perf_client_free (((Routes *) data)->client);
  perf_mailbox_unref (((Routes *) data)->mailbox);
}

static void
notify_changes (GObject *self, PerfChanges changes)
{
  PERF_FOR_EACH_BIT (i, changes)
    g_object_notify_by_pspec (self, properties[PROP_ENABLED + i]);
}

static void
emit_finished (GObject *self, PerfResult *result)
{
  g_signal_emit (self, query_finished_signal, 0, result);
}

static void
change_and_announce (PerfEventsCounters *self, const PerfOrder *order, PerfEventList *list)
{
  notify_changes (G_OBJECT (self), perf_client_change (self->client, order, list));
}

static void
perf_events_counters_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  PerfEventsCounters *self = PERF_EVENTS_COUNTERS (object);

  switch (id)
    {
    case PROP_ENABLED:
      g_value_set_boolean (value, perf_events_counters_get_enabled (self));
      break;
    case PROP_EVENT_LIST:
      g_value_take_string (value, perf_events_counters_dup_event_list (self));
      break;
    case PROP_SAMPLE_EVERY:
      g_value_set_uint (value, perf_events_counters_get_sample_every (self));
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
    }
}

static void
perf_events_counters_set_property (GObject *object,
                                   guint id,
                                   const GValue *value,
                                   GParamSpec *pspec)
{
  PerfEventsCounters *self = PERF_EVENTS_COUNTERS (object);
  g_autoptr (GError) error = NULL;

  switch (id)
    {
    case PROP_ENABLED:
      perf_events_counters_set_enabled (self, g_value_get_boolean (value));
      break;
    case PROP_EVENT_LIST:
      if (!perf_events_counters_set_event_list (self, g_value_get_string (value), &error))
        perf_report_queue (
            g_strconcat ("Keeping the event list as it was: ", error->message, NULL));
      perf_report_flush ();
      break;
    case PROP_SAMPLE_EVERY:
      perf_events_counters_set_sample_every (self, g_value_get_uint (value));
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
    }
}

static void
perf_events_counters_dispose (GObject *object)
{
  /* Leaked, for a relay that is stuck and may go on. */
  if (!perf_client_close (PERF_EVENTS_COUNTERS (object)->client))
    g_object_ref (object);

  G_OBJECT_CLASS (perf_events_counters_parent_class)->dispose (object);
}

static void
perf_events_counters_finalize (GObject *object)
{
  PerfEventsCounters *self = PERF_EVENTS_COUNTERS (object);

  perf_lifecycle_remove (self->client);
  perf_mailbox_attach (self->mailbox, G_OBJECT (self), NULL);
  perf_settings_clear (&self->settings);

  G_OBJECT_CLASS (perf_events_counters_parent_class)->finalize (object);
}

static void
perf_events_counters_class_init (PerfEventsCountersClass *klass)
{
  GParamFlags flags = G_PARAM_READWRITE | G_PARAM_EXPLICIT_NOTIFY | G_PARAM_STATIC_STRINGS;
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = perf_events_counters_get_property;
  object_class->set_property = perf_events_counters_set_property;
  object_class->dispose = perf_events_counters_dispose;
  object_class->finalize = perf_events_counters_finalize;

  /**
   * PerfEventsCounters:enabled:
   *
   * Whether new queries are counted.
   */
  properties[PROP_ENABLED] = g_param_spec_boolean ("enabled", NULL, NULL, FALSE, flags);
  /**
   * PerfEventsCounters:event-list:
   *
   * The events that new queries count. A bad list is logged and changes
   * nothing; [method@EventsCounters.set_event_list] returns the error instead.
   */
  properties[PROP_EVENT_LIST] = g_param_spec_string ("event-list", NULL, NULL, "default", flags);
  /**
   * PerfEventsCounters:sample-every:
   *
   * One root query of this many is counted, with all its children.
   */
  properties[PROP_SAMPLE_EVERY] =
      g_param_spec_uint ("sample-every", NULL, NULL, 1, G_MAXUINT, 1, flags);
  g_object_class_install_properties (object_class, N_PROPS, properties);

  /**
   * PerfEventsCounters::query-finished:
   * @self: the counters
   * @result: what a query cost
   *
   * Emitted for each complete query, in the context given to [method@EventsCounters.attach].
   */
  query_finished_signal =
      g_signal_new ("query-finished", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                    NULL, G_TYPE_NONE, 1, PERF_TYPE_RESULT | G_SIGNAL_TYPE_STATIC_SCOPE);
}

static void
perf_events_counters_init (PerfEventsCounters *self)
{
  Routes *routes = g_atomic_rc_box_new0 (Routes);

  routes->sink = (PerfSink){ deliver_query, is_connected, post_changes, claim_trail, clear_routes };
  routes->client = self->client = perf_client_new (&self->settings);
  routes->mailbox = self->mailbox = perf_mailbox_new (notify_changes, emit_finished);
  perf_settings_init (&self->settings, &routes->sink);
  perf_lifecycle_add (self->client);
}

/**
 * perf_events_counters_new:
 *
 * Returns: (transfer full): counters that are off, with the list `default`
 */
PerfEventsCounters *
perf_events_counters_new (void)
{
  return g_object_new (PERF_TYPE_EVENTS_COUNTERS, NULL);
}

/**
 * perf_events_counters_get_enabled: (get-property enabled)
 * @self: the counters
 *
 * Returns: whether new queries are counted
 */
gboolean
perf_events_counters_get_enabled (PerfEventsCounters *self)
{
  g_return_val_if_fail (self != NULL, FALSE);

  perf_client_refresh (self->client);
  return self->settings.serial != 0;
}

/**
 * perf_events_counters_set_enabled: (set-property enabled)
 * @self: the counters
 * @enabled: whether to count new queries
 *
 * Switching on can take the kernel some milliseconds, which this call spares
 * the first query. Switching off closes the descriptors of idle threads at once, and those of a
 * thread inside a query when it leaves.
 */
void
perf_events_counters_set_enabled (PerfEventsCounters *self, gboolean enabled)
{
  g_return_if_fail (PERF_IS_EVENTS_COUNTERS (self));

  change_and_announce (self, &(PerfOrder){ .enabled = &enabled }, NULL);
}

/**
 * perf_events_counters_dup_event_list:
 * @self: the counters
 *
 * Returns: (transfer full): the list, with presets expanded and events named as in results
 */
char *
perf_events_counters_dup_event_list (PerfEventsCounters *self)
{
  g_autoptr (PerfEventSet) set = NULL;

  g_return_val_if_fail (PERF_IS_EVENTS_COUNTERS (self), NULL);

  perf_client_refresh (self->client);
  set = perf_settings_dup_set (&self->settings);
  return perf_event_list_to_string (set->list);
}

/**
 * perf_events_counters_set_event_list:
 * @self: the counters
 * @list: (nullable): events and presets, as for `perf stat -e`; empty means `all`
 * @error: a [error@Error] that names what is wrong with @list
 *
 * Chooses what the next query counts. A bad list is refused whole. An event
 * that this machine lacks or denies is no error: results give its status.
 *
 * Returns: %FALSE if the old list stays
 */
gboolean
perf_events_counters_set_event_list (PerfEventsCounters *self, const char *list, GError **error)
{
  PerfEventList *parsed;

  g_return_val_if_fail (PERF_IS_EVENTS_COUNTERS (self), FALSE);

  parsed = perf_event_list_parse (list, error);
  if (parsed == NULL)
    return FALSE;
  change_and_announce (self, &(PerfOrder){ .list = list != NULL ? list : "" }, parsed);
  return TRUE;
}

/**
 * perf_events_counters_get_sample_every: (get-property sample-every)
 * @self: the counters
 *
 * Returns: of how many root queries one is counted
 */
guint
perf_events_counters_get_sample_every (PerfEventsCounters *self)
{
  g_return_val_if_fail (PERF_IS_EVENTS_COUNTERS (self), 1);

  perf_client_refresh (self->client);
  return self->settings.sample_every;
}

/**
 * perf_events_counters_set_sample_every: (set-property sample-every)
 * @self: the counters
 * @sample_every: 1 or more
 *
 * Counts one root query in each run of @sample_every. Which one varies, so that
 * a workload with a rhythm is still sampled fairly.
 */
void
perf_events_counters_set_sample_every (PerfEventsCounters *self, guint sample_every)
{
  g_return_if_fail (PERF_IS_EVENTS_COUNTERS (self));
  g_return_if_fail (sample_every > 0);

  change_and_announce (self, &(PerfOrder){ .sample_every = &sample_every }, NULL);
}

/**
 * perf_events_counters_prepare_thread:
 * @self: the counters
 *
 * Opens the calling thread's descriptors for the current list, which its first
 * query would otherwise have to wait for.
 *
 * Returns: (transfer full) (nullable): their holder, or %NULL while counting is off
 */
PerfDescriptorsHolder *
perf_events_counters_prepare_thread (PerfEventsCounters *self)
{
  g_autoptr (PerfEventSet) set = NULL;
  PerfDescriptorsHolder *object;
  PerfHolder *holder;
  PerfThread *thread;

  g_return_val_if_fail (PERF_IS_EVENTS_COUNTERS (self), NULL);

  perf_client_refresh (self->client);
  if ((set = perf_settings_dup_live_set (&self->settings)) == NULL)
    return NULL;
  thread = perf_thread_get ();
  perf_thread_suspend (thread);
  holder = perf_pool_obtain (&thread->pool, set);
  object = perf_holder_dup_object (holder);
  perf_holder_acquire (holder);
  if (perf_holder_needs_open (holder))
    perf_holder_open (holder);
  perf_holder_release (holder);
  perf_report_flush ();
  perf_thread_resume (thread, 0);
  return object;
}

/**
 * perf_events_counters_attach:
 * @self: the counters
 * @context: (nullable): where to emit, or %NULL for the global default context
 *
 * Emits [signal@EventsCounters::query-finished] in @context from now on, in
 * place of any earlier one. Up to 16 MiB of results wait for it to run; later
 * ones are dropped and counted.
 */
void
perf_events_counters_attach (PerfEventsCounters *self, GMainContext *context)
{
  g_return_if_fail (PERF_IS_EVENTS_COUNTERS (self));

  perf_mailbox_attach (self->mailbox, G_OBJECT (self),
                       context != NULL ? context : g_main_context_default ());
}

/**
 * perf_events_counters_detach:
 * @self: the counters
 *
 * Undoes [method@EventsCounters.attach]. Results that were waiting are dropped and counted.
 */
void
perf_events_counters_detach (PerfEventsCounters *self)
{
  g_return_if_fail (PERF_IS_EVENTS_COUNTERS (self));

  perf_mailbox_attach (self->mailbox, G_OBJECT (self), NULL);
}

/**
 * perf_events_counters_get_n_dropped:
 * @self: the counters
 *
 * Returns: how often a result was lost on its way to the attached context, or, by any process
 *   that shares the connection, to the service
 */
guint64
perf_events_counters_get_n_dropped (PerfEventsCounters *self)
{
  g_return_val_if_fail (PERF_IS_EVENTS_COUNTERS (self), 0);

  return perf_mailbox_get_n_dropped (self->mailbox) + perf_client_get_n_dropped (self->client);
}
