/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "events/perf-event-info-private.h"

#include "events/perf-event-list-private.h"
#include "events/perf-resolve-private.h"

/**
 * PerfEventInfo:
 *
 * One event that a query can count: its name, other spellings, unit and
 * kernel encoding.
 *
 * Use it to check a name or to label a value. It says what an event is, not
 * whether this process may count it; [func@probe_events] answers that. It
 * never changes, so any thread may use it.
 */

G_DEFINE_ENUM_TYPE (PerfEventKind,
                    perf_event_kind,
                    G_DEFINE_ENUM_VALUE (PERF_EVENT_KIND_SOFTWARE, "software"),
                    G_DEFINE_ENUM_VALUE (PERF_EVENT_KIND_HARDWARE, "hardware"),
                    G_DEFINE_ENUM_VALUE (PERF_EVENT_KIND_TRACEPOINT, "tracepoint"),
                    G_DEFINE_ENUM_VALUE (PERF_EVENT_KIND_BREAKPOINT, "breakpoint"),
                    G_DEFINE_ENUM_VALUE (PERF_EVENT_KIND_PMU, "pmu"),
                    G_DEFINE_ENUM_VALUE (PERF_EVENT_KIND_MACHINE, "machine"),
                    G_DEFINE_ENUM_VALUE (PERF_EVENT_KIND_RUSAGE, "rusage"),
                    G_DEFINE_ENUM_VALUE (PERF_EVENT_KIND_PROCFS, "procfs"),
                    G_DEFINE_ENUM_VALUE (PERF_EVENT_KIND_TOOL, "tool"),
                    G_DEFINE_ENUM_VALUE (PERF_EVENT_KIND_APP, "app"))

G_DEFINE_FINAL_TYPE (PerfEventInfo, perf_event_info, G_TYPE_OBJECT)

enum
{
  PROP_NAME = 1,
  PROP_ALIASES,
  PROP_DESCRIPTION,
  PROP_UNIT,
  PROP_SCALE,
  PROP_KIND,
  N_PROPS
};

static void
perf_event_info_finalize (GObject *object)
{
  perf_event_unref (PERF_EVENT_INFO (object)->event);

  G_OBJECT_CLASS (perf_event_info_parent_class)->finalize (object);
}

static void
perf_event_info_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  PerfEventInfo *self = PERF_EVENT_INFO (object);

  switch (id)
    {
    case PROP_NAME:
      g_value_set_string (value, self->event->name);
      break;
    case PROP_ALIASES:
      g_value_set_boxed (value, self->event->aliases);
      break;
    case PROP_DESCRIPTION:
      g_value_set_string (value, self->event->description);
      break;
    case PROP_UNIT:
      g_value_set_string (value, self->event->unit);
      break;
    case PROP_SCALE:
      g_value_set_double (value, self->event->scale);
      break;
    case PROP_KIND:
      g_value_set_enum (value, (int) self->event->kind);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
    }
}

static void
perf_event_info_class_init (PerfEventInfoClass *klass)
{
  const GParamFlags flags = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  static GParamSpec *properties[N_PROPS];

  object_class->finalize = perf_event_info_finalize;
  object_class->get_property = perf_event_info_get_property;

  /**
   * PerfEventInfo:name:
   *
   * The name that results give the event.
   */
  properties[PROP_NAME] = g_param_spec_string ("name", NULL, NULL, NULL, flags);

  /**
   * PerfEventInfo:aliases:
   *
   * The event's other names.
   */
  properties[PROP_ALIASES] = g_param_spec_boxed ("aliases", NULL, NULL, G_TYPE_STRV, flags);

  /**
   * PerfEventInfo:description:
   *
   * What the event counts, in a few words.
   */
  properties[PROP_DESCRIPTION] = g_param_spec_string ("description", NULL, NULL, NULL, flags);

  /**
   * PerfEventInfo:unit:
   *
   * The unit of a count times [property@EventInfo:scale]; empty for a plain count.
   */
  properties[PROP_UNIT] = g_param_spec_string ("unit", NULL, NULL, "", flags);

  /**
   * PerfEventInfo:scale:
   *
   * What to multiply a count by to have it in [property@EventInfo:unit].
   */
  properties[PROP_SCALE] = g_param_spec_double ("scale", NULL, NULL, 0, G_MAXDOUBLE, 1, flags);

  /**
   * PerfEventInfo:kind:
   *
   * Where the event's number comes from.
   */
  properties[PROP_KIND] =
      g_param_spec_enum ("kind", NULL, NULL, PERF_TYPE_EVENT_KIND, PERF_EVENT_KIND_SOFTWARE, flags);

  g_object_class_install_properties (object_class, N_PROPS, properties);
}

static void
perf_event_info_init (PerfEventInfo *self)
{
}

PerfEventInfo *
perf_event_info_new (PerfEvent *event)
{
  PerfEventInfo *self;

  if (event == NULL)
    return NULL;
  self = g_object_new (PERF_TYPE_EVENT_INFO, NULL);
  self->event = event;
  return self;
}

/**
 * perf_event_info_lookup:
 * @name: any spelling of one event, such as `cycles:u`, `PAPI_TOT_INS` or `msr/tsc/`
 * @error: return location for a [error@Error]
 *
 * Finds an event by name. It may read sysfs and tracefs, but opens no counter.
 * The error for a misspelt name suggests the right one.
 *
 * Returns: (transfer full): the event
 */
PerfEventInfo *
perf_event_info_lookup (const char *name, GError **error)
{
  g_return_val_if_fail (name != NULL, NULL);
  g_return_val_if_fail (error == NULL || *error == NULL, NULL);

  return perf_event_info_new (perf_event_list_parse_one (name, error));
}

/**
 * perf_event_info_get_name:
 * @self: an event
 *
 * Gets the name that results give the event, however it was asked for. It is
 * the one that `perf list` shows, followed by any modifier.
 *
 * Returns: the name
 */
const char *
perf_event_info_get_name (PerfEventInfo *self)
{
  g_return_val_if_fail (PERF_IS_EVENT_INFO (self), NULL);

  return self->event->name;
}

/**
 * perf_event_info_get_aliases:
 * @self: an event
 *
 * Gets the event's other names: perf's, PAPI's (`PAPI_…`) and ClickHouse's
 * (`Perf…`). Each ends with the event's modifier, if it has one.
 *
 * Returns: (transfer none) (array zero-terminated=1): the names, perhaps none
 */
const char *const *
perf_event_info_get_aliases (PerfEventInfo *self)
{
  g_return_val_if_fail (PERF_IS_EVENT_INFO (self), NULL);

  return (const char *const *) self->event->aliases;
}

/**
 * perf_event_info_get_description:
 * @self: an event
 *
 * Gets what the event counts, in a few English words.
 *
 * Returns: the description
 */
const char *
perf_event_info_get_description (PerfEventInfo *self)
{
  g_return_val_if_fail (PERF_IS_EVENT_INFO (self), NULL);

  return self->event->description;
}

/**
 * perf_event_info_get_unit:
 * @self: an event
 *
 * Gets the unit of a count times [method@EventInfo.get_scale]: `ns`, `bytes`,
 * or what sysfs says, such as `Joules`.
 *
 * Returns: the unit, which is empty for a plain count
 */
const char *
perf_event_info_get_unit (PerfEventInfo *self)
{
  g_return_val_if_fail (PERF_IS_EVENT_INFO (self), NULL);

  return self->event->unit;
}

/**
 * perf_event_info_get_scale:
 * @self: an event
 *
 * Gets what to multiply a count by to have it in the event's unit. Only events
 * from sysfs have a scale other than 1.
 *
 * Returns: the scale
 */
double
perf_event_info_get_scale (PerfEventInfo *self)
{
  g_return_val_if_fail (PERF_IS_EVENT_INFO (self), 1);

  return self->event->scale;
}

/**
 * perf_event_info_get_kind:
 * @self: an event
 *
 * Gets where the event's number comes from.
 *
 * Returns: the kind
 */
PerfEventKind
perf_event_info_get_kind (PerfEventInfo *self)
{
  g_return_val_if_fail (PERF_IS_EVENT_INFO (self), PERF_EVENT_KIND_SOFTWARE);

  return self->event->kind;
}

/* (nullable): one term of a formula must not pass for the event. */
static const PerfEncoding *
get_counter (const PerfEvent *event, guint index)
{
  return index < event->n_encodings && !event->is_formula ? &event->encodings[index] : NULL;
}

/**
 * perf_event_info_get_encoding:
 * @self: an event
 * @type: (out) (optional): the `type` of its `perf_event_attr`
 * @config: (out) (optional): its `config`
 *
 * Gets what the kernel is asked to count. An event that is the sum of several
 * counters, on a hybrid processor or a machine-wide PMU, gives the first.
 *
 * Returns: %FALSE if the event is not counted through perf, or has no encoding
 *   here, as a tracepoint has none while tracefs is unreadable, or is
 *   worked out by a formula, as those of the preset `topdown` are
 */
gboolean
perf_event_info_get_encoding (PerfEventInfo *self, guint32 *type, guint64 *config)
{
  const PerfEncoding *encoding;

  g_return_val_if_fail (PERF_IS_EVENT_INFO (self), FALSE);

  encoding = get_counter (self->event, 0);
  if (type != NULL)
    *type = encoding != NULL ? encoding->type : 0;
  if (config != NULL)
    *config = encoding != NULL ? encoding->config : 0;
  return encoding != NULL;
}

/**
 * perf_event_info_fill_attr: (skip)
 * @self: an event
 * @index: which of its counters, from 0; a hybrid processor has one for each kind of core
 * @attr: a `struct perf_event_attr`
 *
 * For a tool that opens the event itself. Sets the fields that say what to
 * count and in which processor modes, and leaves the others alone.
 *
 * Returns: %FALSE if the event has no such counter here
 */
gboolean
perf_event_info_fill_attr (PerfEventInfo *self, guint index, gpointer attr)
{
  struct perf_event_attr *fields = attr;
  const PerfEncoding *encoding;

  g_return_val_if_fail (PERF_IS_EVENT_INFO (self), FALSE);
  g_return_val_if_fail (attr != NULL, FALSE);

  if ((encoding = get_counter (self->event, index)) == NULL)
    return FALSE;
  fields->type = encoding->type;
  fields->config = encoding->config;
  fields->config1 = encoding->config1;
  fields->config2 = encoding->config2;
  fields->bp_type = encoding->bp_type;
  fields->exclude_user = self->event->modes == PERF_MODES_KERNEL;
  fields->exclude_kernel = self->event->modes == PERF_MODES_USER;
  fields->exclude_hv = self->event->modes != PERF_MODES_ANY;
  return TRUE;
}

static GPtrArray *
wrap_events (PerfEvent **events, guint n_events)
{
  GPtrArray *infos = g_ptr_array_new_full (n_events, g_object_unref);

  for (guint i = 0; i < n_events; i++)
    g_ptr_array_add (infos, perf_event_info_new (perf_event_ref (events[i])));
  return infos;
}

/**
 * perfq_parse_event_list:
 * @list: (nullable): events and presets in perf's syntax; empty or %NULL means `all`
 * @error: return location for a [error@Error]
 *
 * Checks an event list as [method@EventsCounters.set_event_list] would, and
 * says what is in it. It opens no counter.
 *
 * Returns: (transfer container) (element-type PerfEventInfo): the events in order,
 *   with presets expanded and each event once
 */
GPtrArray *
perfq_parse_event_list (const char *list, GError **error)
{
  g_autoptr (PerfEventList) parsed = NULL;

  g_return_val_if_fail (error == NULL || *error == NULL, NULL);

  if ((parsed = perf_event_list_parse (list, error)) == NULL)
    return NULL;
  return wrap_events (parsed->events, parsed->n_events);
}

/**
 * perfq_list_events:
 *
 * Lists the catalogue: the software, hardware, cache, rusage and procfs events,
 * then those that this machine's PMUs name in sysfs. Tracepoints and native
 * names, of which there are thousands, are left out, and so are the events that
 * applications count. It opens no counter.
 *
 * Returns: (transfer container) (element-type PerfEventInfo): the events
 */
GPtrArray *
perfq_list_events (void)
{
  g_autoptr (GPtrArray) all = perf_resolve_catalogue ();

  return wrap_events ((PerfEvent **) all->pdata, all->len);
}

/**
 * perfq_list_presets:
 *
 * Lists the names that stand for several events in a list, such as `default`.
 * [func@parse_event_list] tells what is in one.
 *
 * Returns: (transfer none) (array zero-terminated=1): the names
 */
const char *const *
perfq_list_presets (void)
{
  return perf_presets;
}
