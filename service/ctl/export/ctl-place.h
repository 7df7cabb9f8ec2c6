/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-filter.h"

/* How far one export has come in one log. It is kept in the user's state
 * directory, and only one process can have it at a time. */
typedef struct
{
  char *log_id;   /* (owned) */
  char *path;     /* (owned) */
  int lock_fd;    /* (owned) */
  gint64 last_id; /* the rows up to this one are done with */
} CtlPlace;

/* Each @destination and @filter has its own, so that no export takes rows from another.
 * Fails with G_IO_ERROR_BUSY if another process has it. */
CtlPlace *ctl_place_open (const char *log_id,
                          const char *destination,
                          const PqFilter *filter,
                          gboolean from_start,
                          GError **error);
void ctl_place_free (CtlPlace *self);

gboolean ctl_place_move (CtlPlace *self, gint64 last_id, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlPlace, ctl_place_free)
