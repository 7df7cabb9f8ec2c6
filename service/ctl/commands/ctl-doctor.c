/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-commands.h"
#include "ctl-diagnosis.h"
#include "ctl-output.h"
#include "ctl-self-test.h"
#include "pq-format.h"
#include "pq-refusals.h"

typedef struct
{
  gboolean json;
  gboolean lacks_events;
  gboolean lacks_pmu;
  gboolean has_problem;
} Doctor;

static void
print_heading (const Doctor *self, const char *text)
{
  if (!self->json)
    ctl_print_paragraph (CTL_STYLE_BOLD, 0, "%s", text);
}

/* @app is NULL when the problem is the service's. */
static void
report_problem (Doctor *self, const PqApp *app, const char *problem, const char *reason)
{
  g_autoptr (GString) json = pq_json_new ();

  self->has_problem = TRUE;
  if (!self->json)
    {
      ctl_print_paragraph (CTL_STYLE_BAD, 2, "%s", problem);
      ctl_print_paragraph (CTL_STYLE_PLAIN, 4, "%s", reason);
      return;
    }

  pq_json_add_string (json, "type", "problem");
  if (app != NULL)
    {
      pq_json_add_string (json, "app", app->name);
      pq_json_add_count (json, "pid", app->pid);
    }
  pq_json_add_string (json, "problem", problem);
  pq_json_add_string (json, "reason", reason);
  ctl_print_json (json);
}

static void
report_events (Doctor *self, const PqApp *app, GArray *states)
{
  for (guint i = 0; i < states->len; i++)
    {
      const PqEventState *state = &g_array_index (states, PqEventState, i);

      if (ctl_diagnosis_lacks_pmu (state))
        self->lacks_pmu = TRUE;
      else
        self->lacks_events |= !pq_status_has_number (state->status);
    }

  if (self->json)
    ctl_diagnosis_print_json (states, app);
  else
    ctl_diagnosis_print (states);
}

static gboolean
examine_this_process (Doctor *self, const char *list, GError **error)
{
  g_autoptr (GArray) states = pq_event_states_probe (list, error);

  if (states == NULL)
    return FALSE;
  print_heading (self, "This process");
  report_events (self, NULL, states);
  return TRUE;
}

/* What a query has met is the better evidence: it ran on the application's own threads. For the
 * rest the application tries the catalogue. */
static GArray *
ask_app (GDBusConnection *bus, const PqApp *app, const char *const *events, GError **error)
{
  g_autoptr (GArray) states = pq_event_states_new ();
  g_autoptr (GArray) probed = NULL;

  for (; *events != NULL; events++)
    {
      const PqEventState *met = pq_event_states_find (app->states, *events);
      const PqEventState *tried = NULL;
      const PqEventState untried = {
        .name = (char *) *events,
        .status = PERF_EVENT_STATUS_NOT_COUNTED,
        .reason = "An application tries this event only in a query. Count it with “perfqctl enable "
                  "EVENT” and ask again, or try it in this process with “perfqctl doctor EVENT”.",
      };

      if (met == NULL || met->status == PERF_EVENT_STATUS_NOT_COUNTED)
        {
          if (probed == NULL && (probed = pq_app_probe (app, bus, error)) == NULL)
            return NULL;
          tried = pq_event_states_find (probed, *events);
        }
      if (tried == NULL)
        tried = met != NULL ? met : &untried;
      pq_event_states_add (states, tried);
    }
  return g_steal_pointer (&states);
}

/* @events (nullable) stand in for each application's own list. */
static void
examine_apps (Doctor *self, GDBusConnection *bus, GPtrArray *apps, const char *const *events)
{
  g_autoptr (GArray) previous = NULL;

  for (guint i = 0; i < apps->len; i++)
    {
      const PqApp *app = apps->pdata[i];
      g_autoptr (GError) cause = NULL;
      g_autoptr (GArray) states =
          ask_app (bus, app, events != NULL ? events : app->settings.events, &cause);
      g_autofree char *heading = g_strdup_printf (
          "%s (%u)%s", app->name, app->pid, app->settings.enabled ? "" : ", whose counting is off");

      print_heading (self, heading);
      if (*app->settings_error != '\0')
        report_problem (self, app, "list-refused", app->settings_error);

      if (cause != NULL)
        report_problem (self, app, "not-examined", cause->message);
      else if (!self->json && previous != NULL && pq_event_states_equal (states, previous))
        ctl_print_paragraph (CTL_STYLE_PLAIN, 2, "as above");
      else
        report_events (self, app, states);

      g_clear_pointer (&previous, g_array_unref);
      previous = g_steal_pointer (&states);
    }
}

static void
report_refusal (Doctor *self, const PqRefusal *refusal)
{
  g_autofree char *heading = g_strdup_printf ("%s (%u)", refusal->name, refusal->pid);

  print_heading (self, heading);
  report_problem (self, &(PqApp){ .name = refusal->name, .pid = refusal->pid }, "app-refused",
                  refusal->reason);
}

static void
examine_service (Doctor *self, const PqRoot *root, const PqFilter *filter, guint n_apps)
{
  g_autoptr (GArray) refusals = pq_refusals_list (root, filter);
  g_autofree char *heading = g_strconcat ("perfqd ", root->version, NULL);

  print_heading (self, heading);
  if (*root->log_error != '\0')
    report_problem (self, NULL, "log-failing", root->log_error);
  else if (!self->json)
    ctl_print_paragraph (CTL_STYLE_GOOD, 2, "running");

  if (n_apps == 0 && refusals->len == 0 && !self->json)
    ctl_print_paragraph (
        CTL_STYLE_PLAIN, 2,
        "No application is connected. One connects by calling "
        "perf_events_counters_connect_service(), to the bus that its PERFQ_BUS names.");
  for (guint i = 0; i < refusals->len; i++)
    report_refusal (self, &g_array_index (refusals, PqRefusal, i));
}

static gboolean
examine_all (Doctor *self, const CtlOptions *options, const char *list, GError **error)
{
  g_autoptr (GDBusConnection) bus = NULL;
  g_autoptr (PqRoot) root = NULL;
  g_autoptr (GPtrArray) apps = NULL;
  g_autoptr (GError) cause = NULL;
  g_auto (GStrv) events = NULL;

  if (list != NULL && options->filter.app == NULL)
    return examine_this_process (self, list, error);
  if (list != NULL && (events = pq_expand_event_list (list, error)) == NULL)
    return FALSE;

  if ((bus = pq_client_connect (&options->bus, &cause)) != NULL &&
      (root = pq_root_fetch (bus, &cause)) != NULL &&
      (apps = pq_refusals_require_apps (bus, root, &options->filter, &cause)) != NULL)
    examine_service (self, root, &options->filter, apps->len);
  else if (options->filter.app != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&cause));
      return FALSE;
    }
  else
    {
      print_heading (self, "perfqd");
      report_problem (self, NULL, "unreachable", cause->message);
    }

  if (apps == NULL || (apps->len == 0 && options->filter.app == NULL))
    return examine_this_process (self, root != NULL ? root->settings.event_list : "default", error);
  examine_apps (self, bus, apps, (const char *const *) events);
  return TRUE;
}

gboolean
ctl_command_doctor (CtlOptions *options, GError **error)
{
  g_autofree char *list = NULL;
  Doctor self = { 0 };
  gboolean self_test = FALSE;
  const GOptionEntry entries[] = {
    { "self-test", 0, 0, G_OPTION_ARG_NONE, &self_test, "Count work whose answers are known" },
    { NULL },
  };

  g_option_context_set_description (
      options->context,
      "Without LIST it examines perfqd, and each application's own events.\n"
      "LIST is tried in this process, or with --app in that application.\n"
      "The exit status is 1 if an event cannot be counted or something else is wrong.\n");
  if (!ctl_options_parse (
          options, CTL_OPTIONS_BUS | CTL_OPTIONS_JSON | CTL_OPTIONS_APP | CTL_OPTIONS_ARGUMENTS,
          entries, error))
    return FALSE;

  self.json = options->json;
  list = ctl_options_join_list (options);
  if (self_test && (list != NULL || options->filter.app != NULL))
    return ctl_usage_error (error, "--self-test has its own events, and runs in this process. "
                                   "Leave out the list and --app.");
  if (self_test)
    return ctl_self_test_run (options->json, error);
  if (!examine_all (&self, options, list, error))
    return FALSE;
  if (self.lacks_pmu)
    options->exit_status = EXIT_FAILURE;
  if (!self.lacks_events && !self.has_problem)
    return TRUE;

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                       self.has_problem ? "Something needs attention."
                                        : "Some events cannot be counted.");
  return FALSE;
}
