/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

#include "pq-json.h"

typedef enum
{
  CTL_STYLE_PLAIN,
  CTL_STYLE_BOLD,
  CTL_STYLE_DIM,
  CTL_STYLE_GOOD,
  CTL_STYLE_WARNING,
  CTL_STYLE_BAD,
} CtlStyle;

/* These write to standard output as they are told. A failure is kept for ctl_output_check(). */
void ctl_write (const char *data, gsize length);
void ctl_print (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Closes the object of pq_json_new() and writes it as one line. */
void ctl_print_json (GString *json);

/* Writes text from anywhere: made plain, and coloured if that is wanted. */
void ctl_print_text (CtlStyle style, const char *text);

/* The same for a line that is being put together, and text that is plain already. */
void ctl_style_append (GString *line, CtlStyle style, const char *plain);

/* A paragraph of such text, indented, and wrapped on a terminal. */
void ctl_print_paragraph (CtlStyle style, guint indent, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* The same beside a short title. */
void ctl_print_item (const char *title, CtlStyle style, const char *text);

/* A paragraph of Markdown in which @text stays text. It is bold if @style is good or bad. */
void ctl_print_markdown_paragraph (CtlStyle style, const char *text);

/* One plain line on standard error, after the program's name. */
void ctl_warn (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* FALSE once any write has failed. A long loop calls one of them; main() does at the end. */
gboolean ctl_output_check (GError **error);
gboolean ctl_output_flush (GError **error);

/* Makes them FALSE as soon as the main context sees a pipe's reader leave, so that
 * "perfqctl watch | head" ends without waiting for one more result. */
void ctl_output_watch_reader (void);

/* Before any output. */
void ctl_output_init (void);

/* FALSE, and no size, when standard output is not a terminal that knows escape sequences. */
gboolean ctl_output_get_size (guint *columns, guint *rows);

static inline const char *
ctl_plural (guint64 count)
{
  return count == 1 ? "" : "s";
}

#define CTL_OWN_ONLY_NOTE "Only your own applications are shown; the others need authorisation."
