/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "bus/perf-address-private.h"
#include "bus/perf-bell-private.h"
#include "bus/perf-wire-private.h"

/* The relay's connection to the bus, for talking to perfqd in blocking style. GDBusConnection
 * would start threads, abort when it cannot, make the host ignore SIGPIPE, and hang after a fork.
 */

typedef enum
{
  PERF_FAULT_NONE,
  PERF_FAULT_NO_BUS,
  PERF_FAULT_SHORTAGE,
  PERF_FAULT_LOST,       /* the bus or the service went, or the channel was stopped */
  PERF_FAULT_NO_SERVICE, /* and the bus has none to start */
  PERF_FAULT_NO_OWNER,   /* nobody had the name, though somebody may be started */
  PERF_FAULT_BUSY,
  PERF_FAULT_FORMAT,
  PERF_FAULT_MALFORMED,
  PERF_FAULT_OTHER,
} PerfFault;

/* @settings: at their a{sv} */
typedef void (*PerfConfigureFunc) (PerfReader *settings, gpointer user_data);

typedef struct
{
  /* Given by the owner. */
  PerfArea *area;
  PerfBell *bell;
  const sigset_t *signals; /* (nullable) the thread's mask while it waits */
  PerfConfigureFunc configure;
  gpointer user_data;

  /* Any thread sets these and rings. Every call fails once that sync is answered, or that
   * monotonic time has come. */
  atomic_uint stop_ticket;
  _Atomic gint64 stop_at; /* 0 for never */

  /* Since Register was last called, the bus or the service has gone, or one has taken the name. */
  gboolean lost;
  gboolean newcomer;
  gboolean sent;  /* all of the last call has left */
  char text[256]; /* of the last fault */

  PerfDescriptor socket;
  guint32 serial;
  char service[256]; /* its unique name, or empty */
  PerfWriter call;
  guint8 *inbox; /* (owned) */
  gsize n_read;
  guint64 n_to_skip;
} PerfChannel;

gboolean perf_channel_is_stopped (PerfChannel *self);
gboolean perf_channel_is_open (PerfChannel *self);

/* Does nothing if it is open already. */
PerfFault perf_channel_open (PerfChannel *self, const PerfAddress *address);
/* It may be opened again. */
void perf_channel_close (PerfChannel *self);

/* Returns after a ring or a message, or at that monotonic time unless it is -1. */
void perf_channel_wait (PerfChannel *self, gint64 until);
/* Only stopping cuts it short. */
void perf_channel_pause (PerfChannel *self, gint64 duration);

/* Each call is begun, given its arguments through the writer, and made, more than once if need be.
 * There is no timeout: a peer that is only stopped will answer when it goes on. */
PerfWriter *perf_channel_begin_register (PerfChannel *self);
/* Whoever answers is then the service. @settings: (out): valid until the next call or wait */
PerfFault perf_channel_register (PerfChannel *self, PerfReader *settings);

/* The caller writes the state alone. */
PerfWriter *perf_channel_begin_submit (PerfChannel *self);
PerfFault perf_channel_submit (PerfChannel *self, const guint8 *records, gsize size);
