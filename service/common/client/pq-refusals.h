/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-apps.h"

/* An application that perfqd has turned away. Its strings last as long as the PqRoot. */
typedef struct
{
  const char *name;
  guint32 pid;
  guint32 uid;
  guint64 last_ns;
  const char *cause;
  const char *reason;
} PqRefusal;

/* The PqRefusals that @filter accepts. An older perfqd reports none. */
GArray *pq_refusals_list (const PqRoot *root, const PqFilter *filter);

/* As pq_apps_require(), but an --app that perfqd has refused is no error. */
GPtrArray *pq_refusals_require_apps (GDBusConnection *bus,
                                     const PqRoot *root,
                                     const PqFilter *filter,
                                     GError **error);
