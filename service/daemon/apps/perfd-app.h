/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-access.h"
#include "perfd-bus.h"
#include "perfd-decoder.h"
#include "perfd-log.h"
#include "perfd-members.h"

/* One connected application: what it has reported, and what it has yet to apply. */
typedef struct
{
  char *peer;                      /* (owned) */
  PerfdOrigin origin;              /* (owned) its strings */
  PerfdDecoder *decoder;           /* (owned) */
  PerfqDBusObjectSkeleton *object; /* (owned) */
  PerfqDBusApp *facts;             /* (owned) */
  PerfqDBusControl *control;       /* (owned) */
  PerfdPids *pids;                 /* (owned) */
  PerfdMembers *members;           /* (owned) */
  guint64 instance; /* the same on each connection of its relays; 0 if it has not said */
  PerfdLogQuota log_quota;
  guint64 n_delivered;
  guint64 n_dropped;
  guint32 n_descriptors;
  gboolean is_held;       /* changes of @facts are not being announced */
  gboolean has_old_lists; /* its library is the first release */

  /* One message of settings is under way at a time, so that a stopped
   * application costs nothing. Later changes are merged while they wait. */
  PerfdBus *bus;
  GVariant *sent;        /* (owned) (nullable) */
  GVariantDict *waiting; /* (owned) (nullable) */
  guint64 wanted;        /* the serial of the last change */
  guint64 applied;

  /* (owned) (nullable) while the collector announces the answer that had them */
  GVariant *probed;
  GVariant *running;
  gboolean is_running_incomplete;
} PerfdApp;

PerfdApp *perfd_app_new (PerfdBus *bus,
                         const char *name,
                         guint64 number,
                         const PerfdCaller *caller,
                         GVariant *state);
void perfd_app_free (PerfdApp *self);

/* Takes in the processes of a Collector's `state`, before the results that come with it. */
void perfd_app_update_members (PerfdApp *self, GVariant *state);
/* Takes in the rest, without what is malformed. Returns the new drops. */
guint64 perfd_app_update (PerfdApp *self, GVariant *state);
/* Brings the counts on its object up to date, and announces every change. */
void perfd_app_publish (PerfdApp *self);

/* While it is held, the App interface's properties are current but their signal waits. */
void perfd_app_set_held (PerfdApp *self, gboolean held);

/* Adds @settings to those that it is to apply, and returns the serial to wait for. */
guint64 perfd_app_configure (PerfdApp *self, GVariant *settings);
/* Sends them, unless it still has to answer the last. */
void perfd_app_send_settings (PerfdApp *self);
/* All that it has not applied, for the reply to Register. Borrowed. */
GVariant *perfd_app_resend_settings (PerfdApp *self);
