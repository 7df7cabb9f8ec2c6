/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-events-counters-private.h"

#include "counting/perf-report-private.h"
#include "perf-sink-private.h"
#include "perf-thread-private.h"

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

static PerfEventSet *
new_set (PerfEventsCounters *self, PerfEventList *list)
{
  return perf_event_set_new (list, perf_sink_ref (self->sink), perf_sink_unref);
}

PerfEventSet *
perf_events_counters_dup_set (PerfEventsCounters *self)
{
  PerfEventSet *set;

  perf_global_lock ();
  set = perf_event_set_ref (self->set);
  perf_global_unlock ();
  return set;
}

PerfEventSet *
perf_events_counters_dup_live_set (PerfEventsCounters *self)
{
  PerfEventSet *set;

  perf_global_lock ();
  set = self->serial != 0 ? perf_event_set_ref (self->set) : NULL;
  perf_global_unlock ();
  return set;
}

static gboolean
lists_differ (const PerfEventList *a, const PerfEventList *b)
{
  gboolean differ = a->n_events != b->n_events;

  for (guint i = 0; !differ && i < a->n_events; i++)
    differ = a->groups[i] != b->groups[i] || !g_str_equal (a->events[i]->name, b->events[i]->name);
  return differ;
}

static void
warm_up (PerfEventsCounters *self, PerfEventSet *offered)
{
  g_autoptr (PerfEventSet) current = perf_events_counters_dup_set (self);

  perf_plan_warm_up (offered != NULL && lists_differ (offered->list, current->list) ? offered
                                                                                    : current);
}

/* NULL leaves a setting alone. Takes @list. */
static PerfChanges
change (PerfEventsCounters *self, const gboolean *enabled, PerfEventList *list, const guint *every)
{
  g_autoptr (PerfEventSet) offered = list != NULL ? new_set (self, list) : NULL;
  g_autoptr (PerfEventSet) replaced = NULL;
  PerfChanges changes = 0;
  gboolean was_on, on;

  if (enabled != NULL ? *enabled : list != NULL && self->serial != 0)
    warm_up (self, offered);

  perf_global_lock ();
  was_on = self->serial != 0;
  on = enabled != NULL ? *enabled != FALSE : was_on;
  if (on != was_on)
    changes |= PERF_CHANGED_ENABLED;
  if (list != NULL && lists_differ (list, self->set->list))
    changes |= PERF_CHANGED_EVENT_LIST;

  /* Asking again for what was denied tries again, as the operator may have mended the cause. */
  if ((changes & PERF_CHANGED_EVENT_LIST) || (was_on && !on) ||
      ((list != NULL || enabled != NULL) && perf_plan_has_denials (self->set)))
    {
      replaced = self->set;
      self->set = offered != NULL ? g_steal_pointer (&offered)
                                  : new_set (self, perf_event_set_dup_list (replaced));
    }
  if (every != NULL && atomic_exchange (&self->sample_every, *every) != *every)
    {
      self->set->tickets = 0;
      changes |= PERF_CHANGED_SAMPLE_EVERY;
    }
  self->serial = on ? self->set->serial : 0;
  perf_global_unlock ();

  if (replaced != NULL)
    perf_pool_retire (replaced);
  if (offered != NULL)
    perf_plan_let_cool (offered);
  return changes;
}

gboolean
perf_events_counters_apply (PerfEventsCounters *self,
                            const gboolean *enabled,
                            const char *list,
                            const guint *sample_every,
                            GError **error)
{
  PerfEventList *parsed = NULL;

  g_return_val_if_fail (sample_every == NULL || *sample_every > 0, FALSE);

  if (list != NULL && (parsed = perf_event_list_parse (list, error)) == NULL)
    return FALSE;
  perf_sink_post_changes (self->sink, change (self, enabled, parsed, sample_every));
  return TRUE;
}

void
perf_events_counters_announce (PerfEventsCounters *self, PerfChanges changes)
{
  PERF_FOR_EACH_BIT (i, changes)
    g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_ENABLED + i]);
}

void
perf_events_counters_emit_finished (PerfEventsCounters *self, PerfResult *result)
{
  g_signal_emit (self, query_finished_signal, 0, result);
}

static void
change_and_announce (PerfEventsCounters *self,
                     const gboolean *enabled,
                     PerfEventList *list,
                     const guint *every)
{
  PerfChanges changes = change (self, enabled, list, every);

  if (changes != 0)
    perf_client_settings_changed (self->client);
  perf_events_counters_announce (self, changes);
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
  /* Leaked, for a bus thread that is stuck and may go on. */
  if (!perf_client_close (PERF_EVENTS_COUNTERS (object)->client))
    g_object_ref (object);

  G_OBJECT_CLASS (perf_events_counters_parent_class)->dispose (object);
}

static void
perf_events_counters_finalize (GObject *object)
{
  PerfEventsCounters *self = PERF_EVENTS_COUNTERS (object);

  perf_sink_attach (self->sink, self, NULL);
  perf_pool_retire (self->set);
  perf_event_set_unref (self->set);
  perf_sink_unref (self->sink);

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

  /* Now, so that no query has to take GType's locks for it, least of all after a fork. */
  g_type_class_ref (PERF_TYPE_DESCRIPTORS_HOLDER);
}

static void
perf_events_counters_init (PerfEventsCounters *self)
{
  self->sample_every = 1;
  self->client = perf_client_new (self);
  self->sink = perf_sink_new (self->client);
  self->set = new_set (self, perf_event_list_parse ("default", NULL));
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
 * perf_events_counters_get_default:
 *
 * Gets the process's shared counters. The first call sets them up from
 * `PERFQ_ENABLED`, `PERFQ_EVENTS` and `PERFQ_SAMPLE_EVERY`. It starts no
 * thread and does not connect to the service.
 *
 * Returns: (transfer none): the counters
 */
PerfEventsCounters *
perf_events_counters_get_default (void)
{
  static PerfEventsCounters *shared;

  if (g_once_init_enter (&shared))
    {
      PerfEventsCounters *self = perf_events_counters_new ();

      perf_events_counters_read_environment (self);
      g_once_init_leave (&shared, self);
      perf_report_flush ();
    }
  return shared;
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

  return self->serial != 0;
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

  change_and_announce (self, &enabled, NULL, NULL);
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

  set = perf_events_counters_dup_set (self);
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
  change_and_announce (self, NULL, parsed, NULL);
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

  return self->sample_every;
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

  change_and_announce (self, NULL, NULL, &sample_every);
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
  PerfDescriptorsHolder *holder;
  PerfThread *thread;

  g_return_val_if_fail (PERF_IS_EVENTS_COUNTERS (self), NULL);

  if ((set = perf_events_counters_dup_live_set (self)) == NULL)
    return NULL;
  thread = perf_thread_get ();
  perf_thread_suspend (thread);
  holder = g_object_ref (perf_pool_obtain (&thread->pool, set));
  perf_descriptors_holder_acquire (holder);
  if (perf_descriptors_holder_needs_open (holder))
    perf_descriptors_holder_open (holder);
  perf_descriptors_holder_release (holder);
  perf_report_flush ();
  perf_thread_resume (thread);
  return holder;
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

  perf_sink_attach (self->sink, self, context != NULL ? context : g_main_context_default ());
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

  perf_sink_attach (self->sink, self, NULL);
}

/**
 * perf_events_counters_get_n_dropped:
 * @self: the counters
 *
 * Returns: how often a result was lost on its way to the attached context or to the service
 */
guint64
perf_events_counters_get_n_dropped (PerfEventsCounters *self)
{
  g_return_val_if_fail (PERF_IS_EVENTS_COUNTERS (self), 0);

  return perf_sink_get_n_dropped (self->sink);
}
