/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-apps.h"

/* An application that perfqd has turned away. Its strings last as long as the CtlRoot. */
typedef struct
{
  const char *name;
  guint32 pid;
  guint32 uid;
  guint64 last_ns;
  const char *cause;
  const char *reason;
} CtlRefusal;

/* The CtlRefusals that @filter accepts. An older perfqd reports none. */
GArray *ctl_refusals_list (const CtlRoot *root, const CtlFilter *filter);

/* As ctl_apps_require(), but an --app that perfqd has refused is no error. */
GPtrArray *ctl_refusals_require_apps (GDBusConnection *bus,
                                      const CtlRoot *root,
                                      const CtlFilter *filter,
                                      GError **error);
