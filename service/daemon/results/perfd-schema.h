/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-result.h"

#define PERFD_MAX_APP_BYTES 255

/* Its events are zeroed, for the caller to fill before it shares it. */
PerfdSchema *perfd_schema_new (guint n_events);
/* The index of the event with exactly that name, or -1. */
int perfd_schema_find (const PerfdSchema *self, const char *name);

/* @app is cut to its limit. */
PerfdOrigin *perfd_origin_new (const char *app, const char *path, guint32 pid, guint32 uid);
PerfdOrigin *perfd_origin_ref (const PerfdOrigin *self);
void perfd_origin_unref (PerfdOrigin *self);

/* The whole characters of valid UTF-8 that fit in @max_bytes. */
char *perfd_cut_text (const char *text, gsize max_bytes);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfdOrigin, perfd_origin_unref)
