/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

/* In place of a uid or a pid. */
#define PERFD_ANY G_MAXUINT64

/* What the bus and polkit say of whoever made a call. */
typedef struct
{
  const char *peer;
  guint32 uid;
  guint32 pid;         /* 0 if the bus cannot tell */
  const GError *doubt; /* (nullable) why it lacks the action; NULL if it has it */
} PerfdCaller;

/* Our own user, as the bus knows it. */
void perfd_access_set_own_uid (guint32 uid);

/* Whether it is the superuser or our own user, who need no authority and have no quota. */
gboolean perfd_access_trusts (guint32 uid);

/* Must answer @invocation. */
typedef void (*PerfdCallerFunc) (GDBusMethodInvocation *invocation,
                                 const PerfdCaller *caller,
                                 gpointer user_data);

/* Finds out who made the call, and whether it has the polkit @action. That is
 * not needed when it is NULL, or by the user @owner. A caller that the bus
 * does not know is refused without calling @func. */
void perfd_access_check (GDBusMethodInvocation *invocation,
                         const char *action,
                         guint64 owner,
                         PerfdCallerFunc func,
                         gpointer user_data);

/* Answers with NotAuthorized if the caller lacks the action, and returns whether it did. */
gboolean perfd_access_refuse (GDBusMethodInvocation *invocation, const PerfdCaller *caller);
