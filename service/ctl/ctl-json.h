/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <json-glib/json-glib.h>
#include <perfq.h>

/* A builder with one object open. */
JsonBuilder *ctl_json_new (void);

/* Each adds a member, or with a NULL @key an array's element. */
void ctl_json_add_string (JsonBuilder *json, const char *key, const char *text); /* any bytes */
void ctl_json_add_count (JsonBuilder *json, const char *key, guint64 count);     /* every digit */
void ctl_json_add_double (JsonBuilder *json, const char *key, double value);     /* finite */
void ctl_json_add_boolean (JsonBuilder *json, const char *key, gboolean value);
void ctl_json_add_strv (JsonBuilder *json, const char *key, const char *const *texts);

/* The words for a value's flags. */
void ctl_json_add_flags (JsonBuilder *json, const char *key, PerfEventFlags flags);

/* Close them with json_builder_end_object() and json_builder_end_array(). */
void ctl_json_begin_object (JsonBuilder *json, const char *key);
void ctl_json_begin_array (JsonBuilder *json, const char *key);

/* Closes the object and gives it as one line that is safe on a terminal, without the line end. */
char *ctl_json_finish (JsonBuilder *json);

/* Prints that line. */
void ctl_json_print (JsonBuilder *json);
