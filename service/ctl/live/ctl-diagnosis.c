/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-diagnosis.h"

#include "ctl-output.h"
#include "pq-format.h"

static const CtlEventState *
state_at (GArray *states, guint i)
{
  return &g_array_index (states, CtlEventState, i);
}

/* (nullable) The library's reasons quote the command that mends their cause. */
static char *
find_command (const char *reason)
{
  const char *start = reason != NULL ? strstr (reason, "“sudo ") : NULL;
  const char *end = start != NULL ? strstr (start, "”") : NULL;

  if (end == NULL)
    return NULL;
  start += strlen ("“");
  return g_strndup (start, end - start);
}

static void
print_finding (CtlStyle style, const char *title, const char *reason)
{
  g_autofree char *command = find_command (reason);

  ctl_print_paragraph (style, 2, "%s", title);
  if (reason != NULL)
    ctl_print_paragraph (CTL_STYLE_PLAIN, 4, "%s", reason);
  if (command == NULL)
    return;
  ctl_print ("      ");
  ctl_print_text (CTL_STYLE_BOLD, command);
  ctl_print ("\n");
}

void
ctl_diagnosis_print_problem (const char *title, const char *reason)
{
  print_finding (CTL_STYLE_BAD, title, reason);
}

static gboolean
same_finding (const CtlEventState *a, const CtlEventState *b)
{
  return a->status == b->status && a->flags == b->flags && g_strcmp0 (a->reason, b->reason) == 0;
}

static void
print_group (GArray *states, guint first)
{
  const CtlEventState *state = state_at (states, first);
  g_autofree char *word = ctl_event_state_describe (state);
  g_autoptr (GString) title = g_string_new (word);
  CtlStyle style = CTL_STYLE_BAD;

  for (guint i = first; i < states->len; i++)
    if (same_finding (state, state_at (states, i)))
      g_string_append_printf (title, "%s %s", i == first ? ":" : ",", state_at (states, i)->name);

  if (pq_status_has_number (state->status))
    style = state->flags == 0 ? CTL_STYLE_GOOD : CTL_STYLE_WARNING;
  print_finding (style, title->str, state->reason);
}

void
ctl_diagnosis_print (GArray *states)
{
  for (guint i = 0; i < states->len; i++)
    {
      guint first = 0;

      while (!same_finding (state_at (states, first), state_at (states, i)))
        first++;
      if (first == i)
        print_group (states, i);
    }
}

void
ctl_diagnosis_print_json (GArray *states, const CtlApp *app)
{
  for (guint i = 0; i < states->len; i++)
    {
      g_autoptr (JsonBuilder) json = ctl_json_new ();
      g_autofree char *command = find_command (state_at (states, i)->reason);

      ctl_json_add_string (json, "type", "event");
      if (app != NULL)
        {
          ctl_json_add_string (json, "app", app->name);
          ctl_json_add_count (json, "pid", app->pid);
        }
      ctl_json_add_string (json, "name", state_at (states, i)->name);
      ctl_event_state_add_json (state_at (states, i), json);
      if (command != NULL)
        ctl_json_add_string (json, "command", command);
      ctl_json_print (json);
    }
}

gboolean
ctl_diagnosis_equal (GArray *a, GArray *b)
{
  if (a->len != b->len)
    return FALSE;
  for (guint i = 0; i < a->len; i++)
    if (!g_str_equal (state_at (a, i)->name, state_at (b, i)->name) ||
        !same_finding (state_at (a, i), state_at (b, i)))
      return FALSE;
  return TRUE;
}
