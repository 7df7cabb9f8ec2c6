/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-label.h"

/* Shorter text need not be broken, and GTK 4.8 mismeasures a single character that may be. */
#define LONG_TEXT 8

static const char *const styles[] = { "scaled", "partial", "missing", "worse", "better" };

/* Setting a widget's tooltip asks the display where the pointer is, which a table with hundreds
 * of changing cells cannot afford. So the note waits here until it is wanted. */
#define NOTE_KEY "monitor-label-note"

static gboolean
on_query_tooltip (GtkWidget *label, int x, int y, gboolean keyboard, GtkTooltip *tooltip)
{
  const char *note = g_object_get_data (G_OBJECT (label), NOTE_KEY);

  gtk_tooltip_set_text (tooltip, note);
  return note != NULL;
}

static void
set_note (GtkWidget *label, const char *note)
{
  if (g_strcmp0 (note, g_object_get_data (G_OBJECT (label), NOTE_KEY)) == 0)
    return;

  if (!gtk_widget_get_has_tooltip (label))
    {
      gtk_widget_set_has_tooltip (label, TRUE);
      g_signal_connect (label, "query-tooltip", G_CALLBACK (on_query_tooltip), NULL);
    }
  g_object_set_data_full (G_OBJECT (label), NOTE_KEY, g_strdup (note), g_free);
  gtk_accessible_update_property (GTK_ACCESSIBLE (label), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  note != NULL ? note : "", -1);
}

void
monitor_label_show (GtkWidget *label, const MonitorText *text)
{
  const char *string = text->text != NULL ? text->text : "";

  if (GTK_IS_LABEL (label))
    gtk_label_set_text (GTK_LABEL (label), string);
  else if (g_strcmp0 (gtk_inscription_get_text (GTK_INSCRIPTION (label)), string) != 0)
    {
      gtk_inscription_set_text (GTK_INSCRIPTION (label), string);
      gtk_accessible_update_property (GTK_ACCESSIBLE (label), GTK_ACCESSIBLE_PROPERTY_LABEL, string,
                                      -1);
    }

  for (guint i = 0; i < G_N_ELEMENTS (styles); i++)
    if (g_strcmp0 (styles[i], text->style) == 0)
      gtk_widget_add_css_class (label, styles[i]);
    else
      gtk_widget_remove_css_class (label, styles[i]);
  set_note (label, text->note);
}

void
monitor_label_set_words (GtkLabel *label, const char *text)
{
  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();

  /* A hyphen at a line's end would look like part of a name or a label. */
  pango_attr_list_insert (attributes, pango_attr_insert_hyphens_new (FALSE));
  g_object_set (label, "label", text, "wrap", TRUE, "wrap-mode",
                strlen (text) > LONG_TEXT ? PANGO_WRAP_WORD_CHAR : PANGO_WRAP_WORD, "attributes",
                attributes, NULL);
}

void
monitor_status_page_set_text (AdwStatusPage *page, const char *text)
{
  g_autofree char *markup = g_markup_escape_text (text, -1);

  adw_status_page_set_description (page, markup);
}
