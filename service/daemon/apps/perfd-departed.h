/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-app.h"

/* The counts of the applications that went last. A relay that dies cannot know whether its last
 * batch arrived, so the one that replaces it is told. Zeroed, it is empty. */
typedef struct
{
  guint next;
  struct
  {
    guint64 instance;
    guint32 uid;
    guint64 n_delivered;
    guint64 n_dropped;
  } apps[1024];
} PerfdDeparted;

void perfd_departed_add (PerfdDeparted *self, const PerfdApp *app);

/* Gives @app the counts that it had on an earlier connection, if they are known. */
gboolean perfd_departed_restore (PerfdDeparted *self, PerfdApp *app);
