/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-event-value-private.h"

/**
 * PerfEventValue:
 *
 * One event's reading, with all that is known of how far it can be trusted.
 *
 * [method@Result.get_value] is enough to get a number. Use this to learn why
 * there is none, or whether it is an estimate.
 */
struct _PerfEventValue
{
  PerfEventSet *set; /* (owned) */
  guint index;
  PerfEventStatus status;
  PerfEventFlags flags;
  PerfCause cause;
  guint64 value;
  PerfTimes times;
};

G_DEFINE_BOXED_TYPE (PerfEventValue, perf_event_value, perf_event_value_copy, perf_event_value_free)

static const GEnumValue statuses[] = {
  { PERF_EVENT_STATUS_COUNTED, "PERF_EVENT_STATUS_COUNTED", "counted" },
  { PERF_EVENT_STATUS_SCALED, "PERF_EVENT_STATUS_SCALED", "scaled" },
  { PERF_EVENT_STATUS_PARTIAL, "PERF_EVENT_STATUS_PARTIAL", "partial" },
  { PERF_EVENT_STATUS_NOT_COUNTED, "PERF_EVENT_STATUS_NOT_COUNTED", "not-counted" },
  { PERF_EVENT_STATUS_UNSUPPORTED, "PERF_EVENT_STATUS_UNSUPPORTED", "unsupported" },
  { PERF_EVENT_STATUS_DENIED, "PERF_EVENT_STATUS_DENIED", "denied" },
  { PERF_EVENT_STATUS_NO_DESCRIPTORS, "PERF_EVENT_STATUS_NO_DESCRIPTORS", "no-descriptors" },
  { 0 },
};

GType
perf_event_status_get_type (void)
{
  static gsize type;

  if (g_once_init_enter (&type))
    g_once_init_leave (&type, g_enum_register_static ("PerfEventStatus", statuses));
  return type;
}

/**
 * perf_event_status_to_string:
 * @status: a status
 *
 * Returns: the word for @status on the bus and in the log, such as "not-counted"
 */
const char *
perf_event_status_to_string (PerfEventStatus status)
{
  g_return_val_if_fail (status < G_N_ELEMENTS (statuses) - 1, NULL);

  return statuses[status].value_nick;
}

/* clang-format off */
G_DEFINE_FLAGS_TYPE (PerfEventFlags, perf_event_flags,
                     G_DEFINE_ENUM_VALUE (PERF_EVENT_FLAGS_NONE, "none"),
                     G_DEFINE_ENUM_VALUE (PERF_EVENT_FLAGS_USER_ONLY, "user-only"),
                     G_DEFINE_ENUM_VALUE (PERF_EVENT_FLAGS_MACHINE_WIDE, "machine-wide"),
                     G_DEFINE_ENUM_VALUE (PERF_EVENT_FLAGS_STAND_IN, "stand-in"))
/* clang-format on */

PerfEventValue *
perf_event_value_new (PerfEventSet *set, const PerfTally *tally, guint index)
{
  PerfEventValue *self = g_new0 (PerfEventValue, 1);

  self->set = perf_event_set_ref (set);
  self->index = index;
  self->status = perf_tally_get_status (tally, index);
  self->flags = perf_event_set_get_flags (set, tally, index);
  self->cause = perf_event_set_explain (set, index, self->status, self->flags);
  self->value = tally->values[index];
  self->times = perf_tally_get_times (tally, index);
  return self;
}

PerfEventSet *
perf_event_value_peek_set (const PerfEventValue *self)
{
  return self->set;
}

/**
 * perf_event_value_copy:
 * @self: a value
 *
 * Returns: (transfer full): a copy
 */
PerfEventValue *
perf_event_value_copy (const PerfEventValue *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  perf_event_set_ref (self->set);
  return g_memdup2 (self, sizeof *self);
}

/**
 * perf_event_value_free:
 * @self: (transfer full): a value
 *
 * Frees @self.
 */
void
perf_event_value_free (PerfEventValue *self)
{
  g_return_if_fail (self != NULL);

  perf_event_set_unref (self->set);
  g_free (self);
}

/**
 * perf_event_value_get_event:
 * @self: a value
 *
 * Returns: (transfer none): the event that was read
 */
PerfEventInfo *
perf_event_value_get_event (const PerfEventValue *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return perf_event_set_get_info (self->set, self->index);
}

/**
 * perf_event_value_get_status:
 * @self: a value
 *
 * Returns: whether there is a number, and how good it is
 */
PerfEventStatus
perf_event_value_get_status (const PerfEventValue *self)
{
  g_return_val_if_fail (self != NULL, PERF_EVENT_STATUS_NOT_COUNTED);

  return self->status;
}

/**
 * perf_event_value_get_flags:
 * @self: a value
 *
 * Returns: what the number covers
 */
PerfEventFlags
perf_event_value_get_flags (const PerfEventValue *self)
{
  g_return_val_if_fail (self != NULL, PERF_EVENT_FLAGS_NONE);

  return self->flags;
}

/**
 * perf_event_value_get_reason:
 * @self: a value
 *
 * Explains, for people, why the value falls short and how to mend that. The wording may change.
 *
 * Returns: (nullable): the text, or %NULL if the event was counted just as it was asked for
 */
const char *
perf_event_value_get_reason (const PerfEventValue *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return self->cause.reason;
}

/**
 * perf_event_value_get_cause:
 * @self: a value
 *
 * Names, for programs, why the event could not be opened as it was asked for: `no-pmu`, `seccomp`,
 * `kernel-denied` and so on. A name keeps its meaning, and more may be added.
 *
 * Returns: (nullable): the name, or %NULL if the event was opened as asked
 */
const char *
perf_event_value_get_cause (const PerfEventValue *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return perf_cause_get_name (self->cause.id);
}

static gboolean
give_if_counted (const PerfEventValue *self, guint64 number, guint64 *out)
{
  if (out != NULL)
    *out = number;
  return self->status <= PERF_EVENT_STATUS_PARTIAL;
}

/**
 * perf_event_value_get_value:
 * @self: a value
 * @value: (out) (optional): the count, scaled up if the event shared the PMU
 *
 * Returns: %FALSE when there is no number
 */
gboolean
perf_event_value_get_value (const PerfEventValue *self, guint64 *value)
{
  g_return_val_if_fail (self != NULL, FALSE);

  return give_if_counted (self, self->value, value);
}

/**
 * perf_event_value_get_raw_count:
 * @self: a value
 * @count: (out) (optional): what was counted while the event ran
 *
 * Returns: %FALSE when there is no number
 */
gboolean
perf_event_value_get_raw_count (const PerfEventValue *self, guint64 *count)
{
  g_return_val_if_fail (self != NULL, FALSE);

  return give_if_counted (self, self->times.raw, count);
}

/**
 * perf_event_value_get_time_enabled:
 * @self: a value
 *
 * Returns: for how many nanoseconds the event should have been counting
 */
guint64
perf_event_value_get_time_enabled (const PerfEventValue *self)
{
  g_return_val_if_fail (self != NULL, 0);

  return self->times.enabled;
}

/**
 * perf_event_value_get_time_running:
 * @self: a value
 *
 * Returns: for how many nanoseconds it was
 */
guint64
perf_event_value_get_time_running (const PerfEventValue *self)
{
  g_return_val_if_fail (self != NULL, 0);

  return self->times.running;
}

/**
 * perf_event_value_get_coverage:
 * @self: a value
 *
 * Returns: time running over time enabled: 1 for an exact count, 0 for no number
 */
double
perf_event_value_get_coverage (const PerfEventValue *self)
{
  if (!perf_event_value_get_value (self, NULL))
    return 0;
  return self->times.enabled > 0 ? (double) self->times.running / (double) self->times.enabled : 1;
}
