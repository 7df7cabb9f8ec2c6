/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-options.h"

/* Each starts with ctl_options_parse(), and has a line in the table of main.c. */

gboolean ctl_command_status (CtlOptions *options, GError **error);
gboolean ctl_command_list (CtlOptions *options, GError **error);
gboolean ctl_command_enable (CtlOptions *options, GError **error);
gboolean ctl_command_disable (CtlOptions *options, GError **error);
gboolean ctl_command_set (CtlOptions *options, GError **error);
gboolean ctl_command_sample_every (CtlOptions *options, GError **error);
gboolean ctl_command_reset (CtlOptions *options, GError **error);
gboolean ctl_command_watch (CtlOptions *options, GError **error);
gboolean ctl_command_top (CtlOptions *options, GError **error);
gboolean ctl_command_stats (CtlOptions *options, GError **error);
gboolean ctl_command_ps (CtlOptions *options, GError **error);
gboolean ctl_command_profile (CtlOptions *options, GError **error);
gboolean ctl_command_run (CtlOptions *options, GError **error);
gboolean ctl_command_log (CtlOptions *options, GError **error);
gboolean ctl_command_compare (CtlOptions *options, GError **error);
gboolean ctl_command_export (CtlOptions *options, GError **error);
gboolean ctl_command_doctor (CtlOptions *options, GError **error);
