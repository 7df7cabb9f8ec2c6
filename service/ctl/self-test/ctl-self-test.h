/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Prints each check and then the machine. It is an error if a check fails. */
gboolean ctl_self_test_run (gboolean as_json, GError **error);
