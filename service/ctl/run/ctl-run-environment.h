/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Where the other parts of perfq are, in a build folder or installed. NULL if one is missing. */
char *ctl_run_find_perfqd (void);
char *ctl_run_find_preload (void);

/* Removes the operator's settings, and an outer run's, from this process and so from its helpers.
 * Returns the environment to build the command's on. */
GStrv ctl_run_take_environment (void);

/* Takes @environment, and returns it with the library at @path preloaded. */
GStrv ctl_run_add_preload (GStrv environment, const char *path);
