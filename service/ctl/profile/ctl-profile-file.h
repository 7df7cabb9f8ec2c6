/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-profile.h"

/* The forms in which a profile is written, and where to. */

typedef enum
{
  CTL_PROFILE_TOP,
  CTL_PROFILE_FOLDED,
  CTL_PROFILE_SVG,
  CTL_PROFILE_PPROF,
} CtlProfileFormat;

/* These fail with a usage error. */
gboolean ctl_profile_format_parse (const char *name, CtlProfileFormat *format, GError **error);
gboolean ctl_profile_format_guess (const char *path, CtlProfileFormat *format, GError **error);

/* Fails unless the file can be written. It changes nothing. */
gboolean ctl_profile_check_path (const char *path, GError **error);

/* Its notes go to standard error. @path: NULL for standard output */
gboolean ctl_profile_write (const CtlProfile *profile,
                            CtlProfileFormat format,
                            const char *path,
                            GError **error);

/* @width: the columns to cut lines at */
GString *ctl_profile_to_top (const CtlProfile *profile, guint width);
GString *ctl_profile_to_svg (const CtlProfile *profile);
GBytes *ctl_profile_to_pprof (const CtlProfile *profile);
