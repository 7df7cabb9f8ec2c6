/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-result.h"

#define PERFD_MAX_APP_BYTES 255

/* An application, as each of its results names it. */
typedef struct
{
  char *app;  /* valid UTF-8 of PERFD_MAX_APP_BYTES at most */
  char *path; /* of its object */
  guint32 pid;
  guint32 uid;
  guint32 (*translate_pid) (gpointer data, guint32 claimed); /* (nullable) */
  gpointer data;
} PerfdOrigin;

/* Reads the batches of one application, whose bytes are not to be trusted. */
typedef struct _PerfdDecoder PerfdDecoder;

/* All the text of @result is valid UTF-8 of 1,024 bytes at most, and its events are distinct. */
typedef void (*PerfdResultFunc) (const PqResult *result, gpointer user_data);

/* @origin must outlive it. */
PerfdDecoder *perfd_decoder_new (const PerfdOrigin *origin);
void perfd_decoder_free (PerfdDecoder *self);

/* Checks a whole batch, so that it can be refused before any of it is used. */
gboolean perfd_decoder_check (PerfdDecoder *self, GBytes *batch, guint *n_results, GError **error);
/* For a batch that has passed the check. */
void perfd_decoder_read (PerfdDecoder *self, GBytes *batch, PerfdResultFunc func, gpointer data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PerfdDecoder, perfd_decoder_free)
