/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-place.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gstdio.h>
#include <sys/file.h>

/* A change here makes every export start again. */
static char *
make_name (const char *log_id, const char *destination, const PqFilter *filter)
{
  g_autoptr (GString) key = g_string_new (NULL);

  g_string_printf (key, "%s\n%s\n%s\n%s", log_id, destination,
                   filter->app != NULL ? filter->app : "",
                   filter->name != NULL ? filter->name : "");
  for (guint i = 0; i < filter->conditions->len; i++)
    {
      const PqCondition *condition = &g_array_index (filter->conditions, PqCondition, i);
      char limit[G_ASCII_DTOSTR_BUF_SIZE];

      g_string_append_printf (key, "\n%s%s%s", condition->field.name, condition->relation,
                              g_ascii_dtostr (limit, sizeof limit, (double) condition->limit));
    }
  return g_compute_checksum_for_string (G_CHECKSUM_SHA1, key->str, -1);
}

/* The place itself is replaced at each move, so the lock needs a file of its own. */
static gboolean
lock_place (CtlPlace *self, const char *folder, const char *destination, GError **error)
{
  g_autofree char *path = g_strconcat (self->path, ".lock", NULL);

  if (g_mkdir_with_parents (folder, 0700) == 0 &&
      (self->lock_fd = g_open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) >= 0 &&
      flock (self->lock_fd, LOCK_EX | LOCK_NB) == 0)
    return TRUE;

  if (errno == EWOULDBLOCK)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_BUSY,
                 "Another perfqctl is already sending these rows to %s.", destination);
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "Cannot keep the export's place in %s: %s.",
                 folder, g_strerror (errno));
  return FALSE;
}

static gboolean
load_place (CtlPlace *self, GError **error)
{
  g_autofree char *text = NULL;

  if (!g_file_test (self->path, G_FILE_TEST_EXISTS))
    return TRUE;
  if (!g_file_get_contents (self->path, &text, NULL, error))
    return FALSE;
  if (g_ascii_string_to_signed (g_strstrip (text), 10, 0, G_MAXINT64, &self->last_id, NULL))
    return TRUE;

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
               "The export's place in %s is damaged. --from-start sends the whole log again.",
               self->path);
  return FALSE;
}

static gboolean
save_place (CtlPlace *self, gint64 last_id, GError **error)
{
  g_autofree char *text = g_strdup_printf ("%" G_GINT64_FORMAT "\n", last_id);

  if (!g_file_set_contents_full (self->path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error))
    {
      g_prefix_error_literal (error, "Cannot keep the export's place: ");
      return FALSE;
    }
  return TRUE;
}

CtlPlace *
ctl_place_open (const char *log_id,
                const char *destination,
                const PqFilter *filter,
                gboolean from_start,
                GError **error)
{
  g_autofree char *folder = g_build_filename (g_get_user_state_dir (), "perfq", "export", NULL);
  g_autofree char *name = make_name (log_id, destination, filter);
  g_autoptr (CtlPlace) self = g_new0 (CtlPlace, 1);

  self->log_id = g_strdup (log_id);
  self->path = g_build_filename (folder, name, NULL);
  self->lock_fd = -1;
  if (!lock_place (self, folder, destination, error) ||
      !(from_start ? save_place (self, 0, error) : load_place (self, error)))
    return NULL;
  return g_steal_pointer (&self);
}

void
ctl_place_free (CtlPlace *self)
{
  if (self->lock_fd >= 0)
    g_close (self->lock_fd, NULL);
  g_free (self->log_id);
  g_free (self->path);
  g_free (self);
}

/* It moves even if it cannot be saved, so that a full disk does not repeat a batch for ever. */
gboolean
ctl_place_move (CtlPlace *self, gint64 last_id, GError **error)
{
  if (last_id == self->last_id)
    return TRUE;

  self->last_id = last_id;
  return save_place (self, last_id, error);
}
