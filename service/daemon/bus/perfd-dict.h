/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Adds an entry to an a{sv}, for the dictionaries that are sent by the thousand.
 * @key is a string literal. For the main thread only. */
void perfd_dict_add (GVariantBuilder *dict, const char *key, GVariant *value);
