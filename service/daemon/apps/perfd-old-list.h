/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* The first release of libperfq refuses a whole list for one name that it does
 * not know. This is @list as such an application can take it. */
char *perfd_old_list_translate (const char *list);
