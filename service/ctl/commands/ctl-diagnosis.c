/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-diagnosis.h"

#include "ctl-output.h"
#include "pq-format.h"

static const PqEventState *
state_at (GArray *states, guint i)
{
  return &g_array_index (states, PqEventState, i);
}

/* (nullable) The first release of the library names no cause. One that a command mends is a setting
 * of the whole machine, so this process may well be refused in just the same way. */
static const char *
find_command (const PqEventState *state)
{
  g_autoptr (GArray) own = NULL;

  if (state->cause != NULL)
    return perfq_cause_get_command (state->cause);
  if (state->reason == NULL || (own = pq_event_states_probe (state->name, NULL)) == NULL ||
      own->len != 1 || state_at (own, 0)->cause == NULL ||
      !pq_event_state_is_like (state, state_at (own, 0)))
    return NULL;
  return perfq_cause_get_command (state_at (own, 0)->cause);
}

static void
print_reason (const char *reason, const char *command)
{

  if (reason != NULL)
    ctl_print_paragraph (CTL_STYLE_PLAIN, 4, "%s", reason);
  if (command == NULL)
    return;
  ctl_print ("      ");
  ctl_print_text (CTL_STYLE_BOLD, command);
  ctl_print ("\n");
}

typedef gboolean (*Likeness) (const PqEventState *a, const PqEventState *b);

static gboolean
same_reason (const PqEventState *a, const PqEventState *b)
{
  return g_strcmp0 (a->reason, b->reason) == 0;
}

static gboolean
is_first (GArray *states, guint index, Likeness alike)
{
  for (guint i = 0; i < index; i++)
    if (alike (state_at (states, i), state_at (states, index)))
      return FALSE;
  return TRUE;
}

gboolean
ctl_diagnosis_lacks_pmu (const PqEventState *state)
{
  return g_strcmp0 (state->cause, "no-pmu") == 0;
}

static void
print_finding (GArray *states, guint first)
{
  const PqEventState *state = state_at (states, first);
  gboolean lacks_pmu = ctl_diagnosis_lacks_pmu (state);
  g_autofree char *word = pq_event_state_describe (state);
  g_autoptr (GString) title = g_string_new (lacks_pmu ? "no PMU on this machine" : word);
  CtlStyle style = lacks_pmu ? CTL_STYLE_WARNING : CTL_STYLE_BAD;

  for (guint i = first; i < states->len; i++)
    if (pq_event_state_is_like (state, state_at (states, i)))
      g_string_append_printf (title, "%s %s", i == first ? ":" : ",", state_at (states, i)->name);

  if (pq_status_has_number (state->status))
    style = state->flags == 0 ? CTL_STYLE_GOOD : CTL_STYLE_WARNING;
  ctl_print_paragraph (style, 2, "%s", title->str);
}

void
ctl_diagnosis_print (GArray *states)
{
  for (guint cause = 0; cause < states->len; cause++)
    {
      if (!is_first (states, cause, same_reason))
        continue;
      for (guint i = cause; i < states->len; i++)
        if (same_reason (state_at (states, cause), state_at (states, i)) &&
            is_first (states, i, pq_event_state_is_like))
          print_finding (states, i);
      if (!ctl_diagnosis_lacks_pmu (state_at (states, cause)))
        print_reason (state_at (states, cause)->reason, find_command (state_at (states, cause)));
    }
}

void
ctl_diagnosis_print_json (GArray *states, const PqApp *app)
{
  for (guint i = 0; i < states->len; i++)
    {
      g_autoptr (GString) json = pq_json_new ();
      const char *command = find_command (state_at (states, i));

      pq_json_add_string (json, "type", "event");
      if (app != NULL)
        {
          pq_json_add_string (json, "app", app->name);
          pq_json_add_count (json, "pid", app->pid);
        }
      pq_json_add_string (json, "name", state_at (states, i)->name);
      pq_event_state_add_json (state_at (states, i), json);
      if (command != NULL)
        pq_json_add_string (json, "command", command);
      ctl_print_json (json);
    }
}
