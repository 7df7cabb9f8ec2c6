/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "monitor-access.h"

static void
update_pages (GtkWidget *stack)
{
  g_autoptr (GtkWidget) shown = NULL;

  g_object_get (stack, "visible-child", &shown, NULL);
  for (GtkWidget *page = gtk_widget_get_first_child (stack); page != NULL;
       page = gtk_widget_get_next_sibling (page))
    gtk_accessible_update_state (GTK_ACCESSIBLE (page), GTK_ACCESSIBLE_STATE_HIDDEN, page != shown,
                                 -1);
}

void
monitor_access_hide_other_pages (GtkWidget *stack)
{
  g_signal_connect (stack, "notify::visible-child", G_CALLBACK (update_pages), NULL);
  update_pages (stack);
}

static gboolean
close_popover (GtkWidget *popover, GVariant *arguments, gpointer user_data)
{
  gtk_widget_hide (popover);
  return TRUE;
}

void
monitor_access_mend_drop_down (GtkDropDown *drop_down, const char *name)
{
  gpointer parts[] = { drop_down, gtk_widget_get_first_child (GTK_WIDGET (drop_down)) };
  GtkEventController *keys = gtk_shortcut_controller_new ();

  gtk_event_controller_set_propagation_phase (keys, GTK_PHASE_CAPTURE);
  gtk_shortcut_controller_add_shortcut (
      GTK_SHORTCUT_CONTROLLER (keys),
      gtk_shortcut_new (gtk_keyval_trigger_new (GDK_KEY_Escape, 0),
                        gtk_callback_action_new (close_popover, NULL, NULL)));
  gtk_widget_add_controller (gtk_widget_get_last_child (GTK_WIDGET (drop_down)), keys);

  for (guint i = 0; i < G_N_ELEMENTS (parts); i++)
    {
      /* Later versions of GTK name it after its choice, which would hide what is being chosen. */
      gtk_accessible_reset_relation (parts[i], GTK_ACCESSIBLE_RELATION_LABELLED_BY);
      gtk_accessible_update_property (parts[i], GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
    }
}

void
monitor_access_mend_button (GtkWidget *button)
{
  gtk_accessible_reset_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL);
}
