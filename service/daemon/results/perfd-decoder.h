/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-result.h"

/* Reads the batches of one application, whose bytes are not to be trusted. */
typedef struct _PerfdDecoder PerfdDecoder;

typedef void (*PerfdResultFunc) (const PerfdResult *result, gpointer user_data);

PerfdDecoder *perfd_decoder_new (const PerfdOrigin *origin);
void perfd_decoder_free (PerfdDecoder *self);

/* Checks a whole batch, so that it can be refused before any of it is used. */
gboolean perfd_decoder_check (PerfdDecoder *self, GBytes *batch, guint *n_results, GError **error);
/* For a batch that has passed the check. */
void perfd_decoder_read (PerfdDecoder *self, GBytes *batch, PerfdResultFunc func, gpointer data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfdDecoder, perfd_decoder_free)
