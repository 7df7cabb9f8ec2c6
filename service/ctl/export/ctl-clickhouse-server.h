/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

/* All (owned) (nullable), as typed. */
typedef struct
{
  char *url;
  char *table;
  char *user;
  char *password_file;
} CtlClickhouseTarget;

void ctl_clickhouse_target_clear (CtlClickhouseTarget *self);

/* One table on one server. No error from here has the password in it. */
typedef struct _CtlClickhouseServer CtlClickhouseServer;

/* Checks @target and reads the password. It does not connect. */
CtlClickhouseServer *ctl_clickhouse_server_new (const CtlClickhouseTarget *target, GError **error);
void ctl_clickhouse_server_free (CtlClickhouseServer *self);

/* "TABLE at URL", the same however they were typed. */
const char *ctl_clickhouse_server_describe (CtlClickhouseServer *self);

/* Makes the table unless it is there, and refuses one that would not store the rows whole. */
gboolean ctl_clickhouse_server_prepare (CtlClickhouseServer *self, GError **error);

/* @rows is JSONEachRow. The error is G_IO_ERROR_MESSAGE_TOO_LARGE if fewer might pass. */
gboolean ctl_clickhouse_server_insert (CtlClickhouseServer *self, GBytes *rows, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CtlClickhouseTarget, ctl_clickhouse_target_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlClickhouseServer, ctl_clickhouse_server_free)
