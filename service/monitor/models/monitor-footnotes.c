/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-footnotes.h"

struct _MonitorFootnotes
{
  GPtrArray *notes; /* (owned) */
  GPtrArray *names; /* (owned) a GPtrArray for each note */
};

MonitorFootnotes *
monitor_footnotes_new (void)
{
  MonitorFootnotes *self = g_new (MonitorFootnotes, 1);

  self->notes = g_ptr_array_new_with_free_func (g_free);
  self->names = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  return self;
}

void
monitor_footnotes_free (MonitorFootnotes *self)
{
  g_ptr_array_unref (self->notes);
  g_ptr_array_unref (self->names);
  g_free (self);
}

void
monitor_footnotes_add (MonitorFootnotes *self, const char *name, const char *note)
{
  guint index;

  if (!g_ptr_array_find_with_equal_func (self->notes, note, g_str_equal, &index))
    {
      index = self->notes->len;
      g_ptr_array_add (self->notes, g_strdup (note));
      g_ptr_array_add (self->names, g_ptr_array_new ());
    }
  g_ptr_array_add (self->names->pdata[index], (gpointer) name);
}

char *
monitor_footnotes_join (MonitorFootnotes *self, guint max_names, const char *separator)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < self->notes->len; i++)
    {
      const GPtrArray *names = self->names->pdata[i];
      const char *note = self->notes->pdata[i];
      guint n_listed = names->len - 1 > max_names ? max_names : names->len;

      if (i > 0)
        g_string_append (text, separator);
      for (guint n = 0; n < n_listed; n++)
        g_string_append_printf (text, n > 0 ? ", %s" : "%s", (const char *) names->pdata[n]);
      if (n_listed < names->len)
        g_string_append_printf (text, " and %u more", names->len - n_listed);
      g_string_append_printf (text, *note != '\0' ? ". %s" : ".%s", note);
    }
  return g_string_free (text, FALSE);
}
