/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfq-dbus.h"

/* What the root object has been given, kept in a file so that it outlives perfqd.
 * Changes are dictionaries, as the Collector's `settings`. */
typedef struct _PerfdSettings PerfdSettings;

/* Trouble with the file is logged, and is no failure. */
PerfdSettings *perfd_settings_new (const char *path);
void perfd_settings_free (PerfdSettings *self);

/* Takes one setting's new value, or "reset". Returns the change's generation. */
guint64 perfd_settings_change (PerfdSettings *self, const char *key, GVariant *value);
/* What an application lacks that has seen @generation, or is new if that is NULL. Floating. */
GVariant *perfd_settings_get_since (PerfdSettings *self, const guint64 *generation);
void perfd_settings_show (PerfdSettings *self, PerfqDBusControl *control);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfdSettings, perfd_settings_free)
