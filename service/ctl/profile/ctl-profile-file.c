/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-profile-file.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "ctl-options.h"
#include "ctl-output.h"
#include "pq-text.h"

static const struct
{
  const char *name;
  const char *suffixes[4];
} formats[] = {
  [CTL_PROFILE_TOP] = { "top", { ".txt", ".top" } },
  [CTL_PROFILE_FOLDED] = { "folded", { ".folded" } },
  [CTL_PROFILE_SVG] = { "svg", { ".svg" } },
  [CTL_PROFILE_PPROF] = { "pprof", { ".pprof", ".pb.gz", ".pprof.gz" } },
};

gboolean
ctl_profile_format_parse (const char *name, CtlProfileFormat *format, GError **error)
{
  g_autofree char *word = g_strstrip (g_ascii_strdown (name, -1));

  for (*format = 0; *format < G_N_ELEMENTS (formats); ++*format)
    if (g_str_equal (word, formats[*format].name))
      return TRUE;
  return ctl_usage_error (error, "Unknown format “%s”. Choose top, folded, svg or pprof.", name);
}

gboolean
ctl_profile_format_guess (const char *path, CtlProfileFormat *format, GError **error)
{
  g_autofree char *lower = g_ascii_strdown (path, -1);

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    for (const char *const *suffix = formats[i].suffixes; *suffix != NULL; suffix++)
      if (g_str_has_suffix (lower, *suffix))
        {
          *format = i;
          return TRUE;
        }
  return ctl_usage_error (error, "“%s” must end in .txt, .folded, .svg or .pprof, for its format.",
                          path);
}

static gboolean
fail_to_write (const char *path, int failure, GError **error)
{
  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (failure), "Cannot write “%s”: %s",
               path, g_strerror (failure));
  return FALSE;
}

gboolean
ctl_profile_check_path (const char *path, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);

  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    return fail_to_write (path, EISDIR, error);
  if (access (path, W_OK) == 0 ||
      (errno == ENOENT && *path != '\0' && access (folder, W_OK | X_OK) == 0))
    return TRUE;
  return fail_to_write (path, errno, error);
}

/* It can be far larger than the profile, so it is never whole in memory. */
static void
write_folded (const CtlProfile *profile, FILE *file)
{
  g_autoptr (GPtrArray) lines = ctl_profile_list_lines (profile);
  g_autoptr (GPtrArray) functions = g_ptr_array_new ();
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < lines->len && !ferror (file); i++)
    {
      const CtlLine *line = lines->pdata[i];

      pq_text_append_frame (g_string_truncate (text, 0), line->query);
      ctl_stack_unfold (line->stack, functions);
      for (guint j = 0; j < functions->len; j++)
        pq_text_append_frame (g_string_append_c (text, ';'),
                              ((CtlFunction *) functions->pdata[j])->name);
      (void) fprintf (file, "%s %" G_GUINT64_FORMAT "\n", text->str,
                      profile->is_time ? (line->sum.amount + 500) / 1000 : line->sum.amount);
    }
}

static void
write_whole (const CtlProfile *profile, CtlProfileFormat format, FILE *file)
{
  g_autoptr (GBytes) bytes = NULL;
  guint width = G_MAXINT;

  if (file == stdout)
    ctl_output_get_size (&width, NULL);
  if (format == CTL_PROFILE_TOP)
    bytes = g_string_free_to_bytes (ctl_profile_to_top (profile, width));
  else if (format == CTL_PROFILE_SVG)
    bytes = g_string_free_to_bytes (ctl_profile_to_svg (profile));
  else
    bytes = ctl_profile_to_pprof (profile);
  (void) fwrite (g_bytes_get_data (bytes, NULL), 1, g_bytes_get_size (bytes), file);
}

gboolean
ctl_profile_write (const CtlProfile *profile,
                   CtlProfileFormat format,
                   const char *path,
                   GError **error)
{
  FILE *file = path != NULL ? fopen (path, "we") : stdout;
  int failure = 0;

  if (file == NULL)
    return fail_to_write (path, errno, error);

  if (format == CTL_PROFILE_FOLDED)
    write_folded (profile, file);
  else
    write_whole (profile, format, file);
  if (ferror (file) || fflush (file) != 0)
    failure = errno;
  if (path != NULL && fclose (file) != 0 && failure == 0)
    failure = errno;
  if (failure != 0)
    return fail_to_write (path != NULL ? path : "/dev/stdout", failure, error);

  for (guint i = 0; i < profile->notes->len; i++)
    ctl_warn ("%s", (char *) profile->notes->pdata[i]);
  return TRUE;
}
