/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Notes on many events, in which each sentence comes once, after the names that it is about. */
typedef struct _MonitorFootnotes MonitorFootnotes;

MonitorFootnotes *monitor_footnotes_new (void);
void monitor_footnotes_free (MonitorFootnotes *self);

/* @name is borrowed. */
void monitor_footnotes_add (MonitorFootnotes *self, const char *name, const char *note);

/* “a, b and 3 more. Note.” for each note. */
char *monitor_footnotes_join (MonitorFootnotes *self, guint max_names, const char *separator);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MonitorFootnotes, monitor_footnotes_free)
