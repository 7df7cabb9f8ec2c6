/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-access.h"
#include "perfd-bus.h"
#include "perfq-dbus.h"

/* The applications that perfqd has turned away, for the property RefusedApps. */
typedef struct _PerfdRefusals PerfdRefusals;

PerfdRefusals *perfd_refusals_new (PerfdBus *bus, PerfqDBusResults *skeleton);
void perfd_refusals_free (PerfdRefusals *self);

/* @cause is a static word, and @reason a sentence. */
void perfd_refusals_add (PerfdRefusals *self,
                         const PerfdCaller *caller,
                         const char *name,
                         const char *cause,
                         const char *reason);
/* For an application that has been taken after all. */
void perfd_refusals_remove (PerfdRefusals *self, const PerfdCaller *caller, const char *name);
