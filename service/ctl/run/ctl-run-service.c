/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-run-service.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ctl-process.h"
#include "ctl-run-environment.h"
#include "perfq-run.h"
#include "pq-client.h"

/* Far more than any step takes, even on a machine that is swamped. */
#define PATIENCE_MS 60000
#define PATIENCE_US (PATIENCE_MS * G_TIME_SPAN_MILLISECOND)
#define GLANCE_MS 50
#define LOG_POLL_US 10000

/* The largest that perfqd takes, since a cap would remove rows without a word. */
#define LOG_SIZE "--log-size=1000TB"

/* With no rule for users, the bus admits only its own. It has no services to start. The default
 * limits are a system bus's, and lower than perfqd's. */
#define BUS_CONFIG                                                                                 \
  "<busconfig><listen>%s</listen><auth>EXTERNAL</auth>"                                            \
  "<policy context='default'>"                                                                     \
  "<allow send_destination='*'/><allow receive_sender='*'/><allow own='*'/>"                       \
  "</policy>"                                                                                      \
  "<limit name='max_incomplete_connections'>10000</limit>"                                         \
  "<limit name='max_completed_connections'>10000</limit>"                                          \
  "<limit name='max_connections_per_user'>10000</limit>"                                           \
  "<limit name='max_replies_per_connection'>10000</limit>"                                         \
  "</busconfig>"

static gboolean
fail_with_errno (GError **error)
{
  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (errno), "Cannot start the run's bus: %s",
               g_strerror (errno));
  return FALSE;
}

static gboolean
fail_with_messages (const CtlRunService *self, const char *program, GError **error)
{
  char text[1024] = "";

  (void) !pread (self->messages, text, sizeof text - 1, 0);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "The run's %s did not start. %s", program,
               g_strstrip (text));
  return FALSE;
}

/* @ready: a pipe, on which it says that it is listening */
static gboolean
spawn_bus (CtlRunService *self, int ready, GError **error)
{
  static const char *const argv[] = {
    "dbus-daemon", "--config-file=/proc/self/fd/3", "--nosyslog", "--print-address", NULL,
  };
  int config = memfd_create ("bus.conf", MFD_CLOEXEC);

  self->messages = memfd_create ("messages", MFD_CLOEXEC);
  if (config < 0 || self->messages < 0 || dprintf (config, BUS_CONFIG, self->address) < 0)
    fail_with_errno (error);
  else if ((self->bus_pid =
                ctl_helper_start (CTL_HELPER_DAEMON, argv, NULL,
                                  (CtlHelperFiles){ ready, self->messages, config }, error)) == 0)
    g_prefix_error (error, "A run needs dbus-daemon, for a bus of its own. ");

  if (config >= 0)
    close (config);
  return self->bus_pid != 0;
}

static gboolean
start_bus (CtlRunService *self, GError **error)
{
  g_autofree char *unique = g_uuid_string_random ();
  char line[256];
  gboolean is_up;
  int ready[2];

  self->address = g_strconcat ("unix:abstract=perfq-run-", unique, NULL);
  if (!g_unix_open_pipe (ready, FD_CLOEXEC, error))
    return FALSE;

  is_up = spawn_bus (self, ready[1], error);
  close (ready[1]);
  if (is_up && (g_poll (&(GPollFD){ ready[0], G_IO_IN }, 1, PATIENCE_MS) != 1 ||
                read (ready[0], line, sizeof line) <= 0))
    is_up = fail_with_messages (self, "dbus-daemon", error);
  close (ready[0]);
  return is_up;
}

/* @log: (nullable) */
static gboolean
spawn_perfqd (CtlRunService *self, const char *log, GError **error)
{
  g_autofree char *program = ctl_run_find_perfqd ();
  g_autofree char *where = log != NULL ? g_strconcat ("--log=", log, NULL) : g_strdup ("--no-log");
  /* No folder can be made there, so it keeps no settings. */
  g_auto (GStrv) environment =
      g_environ_setenv (g_get_environ (), "XDG_RUNTIME_DIR", "/dev/null", TRUE);
  const char *argv[] = {
    program, "--address", self->address, "--no-signals", "--log-rate=0", LOG_SIZE, where, NULL,
  };

  if (program == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   "A run needs perfqd, which is not installed beside perfqctl.");
      return FALSE;
    }
  self->perfqd_pid = ctl_helper_start (CTL_HELPER_DAEMON, argv, environment,
                                       (CtlHelperFiles){ -1, self->messages, -1 }, error);
  return self->perfqd_pid != 0;
}

static gboolean
apply_setting (CtlRunService *self, const char *method, GVariant *parameters, GError **error)
{
  g_autoptr (GVariant) reply = pq_client_call (self->bus, PERFQ_ROOT_PATH, PERFQ_CONTROL_INTERFACE,
                                               method, parameters, "(u)", error);

  return reply != NULL;
}

static void
on_name_appeared (GDBusConnection *bus, const char *name, const char *owner, gpointer has_name)
{
  *(gboolean *) has_name = TRUE;
}

static gboolean
on_glance (gpointer unused)
{
  return G_SOURCE_CONTINUE;
}

static gboolean
await_perfqd (CtlRunService *self, GError **error)
{
  gint64 deadline = g_get_monotonic_time () + PATIENCE_US;
  gboolean has_name = FALSE;
  guint watch =
      g_bus_watch_name_on_connection (self->bus, PERFQ_BUS_NAME, G_BUS_NAME_WATCHER_FLAGS_NONE,
                                      on_name_appeared, NULL, &has_name, NULL);
  guint timer = g_timeout_add (GLANCE_MS, on_glance, NULL);

  while (!has_name && ctl_helper_is_running (&self->perfqd_pid) &&
         g_get_monotonic_time () < deadline)
    g_main_context_iteration (NULL, TRUE);
  g_source_remove (timer);
  g_bus_unwatch_name (watch);
  return has_name || fail_with_messages (self, "perfqd", error);
}

static gboolean
configure_perfqd (CtlRunService *self, const CtlRunSettings *settings, GError **error)
{
  return apply_setting (self, "SetEnabled", g_variant_new ("(b)", TRUE), error) &&
         apply_setting (self, "SetEvents", g_variant_new ("(s)", settings->events), error) &&
         apply_setting (self, "SetSampleEvery", g_variant_new ("(u)", settings->sample_every),
                        error);
}

/* An outer run's area is open too, but we have inherited that one. */
static int
find_own_area (void)
{
  g_autoptr (GArray) areas = g_array_new (FALSE, FALSE, sizeof (int));

  ctl_process_list_areas (getpid (), areas);
  for (guint i = 0; i < areas->len; i++)
    if (fcntl (g_array_index (areas, int, i), F_GETFD) == FD_CLOEXEC)
      return g_array_index (areas, int, i);
  return -1;
}

static void
on_app_added (GDBusConnection *bus,
              const char *sender,
              const char *path,
              const char *interface,
              const char *member,
              GVariant *parameters,
              gpointer data)
{
  ((CtlRunService *) data)->n_direct++;
}

/* Our own libperfq would tell of missing events, which the report does, and of a failed service. */
static void
ignore_message (const char *domain, GLogLevelFlags level, const char *text, gpointer unused)
{
}

gboolean
ctl_run_service_start (CtlRunService *self, const CtlRunSettings *settings, GError **error)
{
  g_log_set_handler ("perfq", G_LOG_LEVEL_MESSAGE, ignore_message, NULL);
  pq_client_set_unattended (PATIENCE_MS);
  if (!start_bus (self, error) || !spawn_perfqd (self, settings->log, error))
    return FALSE;

  /* The kernel can take 20 ms to switch on its first counter, which it now does meanwhile. */
  self->counters = perf_events_counters_new ();
  perf_events_counters_set_event_list (self->counters, settings->events, NULL);
  perf_events_counters_set_enabled (self->counters, TRUE);

  self->bus = pq_client_connect (&(PqBusChoice){ .address = self->address }, error);
  if (self->bus == NULL && getpwuid (geteuid ()) == NULL)
    g_prefix_error (error, "dbus-daemon needs an entry for user %u in /etc/passwd. ", geteuid ());
  if (self->bus == NULL || !await_perfqd (self, error) || !configure_perfqd (self, settings, error))
    return FALSE;

  perf_events_counters_connect_service (self->counters, settings->app, self->address);
  if (!perf_events_counters_sync (self->counters, PATIENCE_MS, error))
    return FALSE;

  self->area = find_own_area ();
  self->subscription = g_dbus_connection_signal_subscribe (
      self->bus, NULL, "org.freedesktop.DBus.ObjectManager", "InterfacesAdded", PERFQ_ROOT_PATH,
      NULL, G_DBUS_SIGNAL_FLAGS_NONE, on_app_added, self, NULL);
  return g_dbus_connection_flush_sync (self->bus, NULL, error);
}

GStrv
ctl_run_service_announce (const CtlRunService *self, const char *app, GStrv environment)
{
  g_autofree char *area = NULL;
  struct stat status;

  environment = g_environ_setenv (environment, "PERFQ_APP", app, TRUE);
  environment = g_environ_setenv (environment, PERFQ_RUN_BUS_VARIABLE, self->address, TRUE);
  if (self->area < 0 || fstat (self->area, &status) < 0)
    return environment;

  area =
      g_strdup_printf ("%d:%d:%" G_GUINT64_FORMAT, getpid (), self->area, (guint64) status.st_ino);
  return g_environ_setenv (environment, PERFQ_RUN_AREA_VARIABLE, area, TRUE);
}

void
ctl_run_service_nudge (CtlRunService *self)
{
  perf_events_counters_sync (self->counters, 0, NULL);
}

static guint64
get_count (GVariant *properties, const char *name)
{
  guint64 count = 0;

  g_variant_lookup (properties, name, "t", &count);
  return count;
}

static gboolean
has_text (GVariant *properties, const char *name)
{
  const char *text;

  return g_variant_lookup (properties, name, "&s", &text) && *text != '\0';
}

/* @properties: (inout): perfqd's, which are read again until its log has dealt with their results
 */
static gboolean
await_log (CtlRunService *self, GVariant **properties, CtlRunLosses *losses, GError **error)
{
  gint64 deadline = g_get_monotonic_time () + PATIENCE_US;
  guint64 n_results = get_count (*properties, "ResultsReceived");
  guint64 n_written;

  while ((n_written = get_count (*properties, "LogRowsWritten")) +
                 get_count (*properties, "LogRowsFailed") <
             n_results &&
         g_get_monotonic_time () < deadline)
    {
      g_usleep (LOG_POLL_US);
      g_variant_unref (*properties);
      *properties = pq_client_get_properties (self->bus, PERFQ_RESULTS_INTERFACE, error);
      if (*properties == NULL)
        return FALSE;
    }

  losses->n_unlogged = n_results - MIN (n_results, n_written);
  if (has_text (*properties, "LogError"))
    g_variant_lookup (*properties, "LogError", "s", &losses->log_error);
  return TRUE;
}

gboolean
ctl_run_service_finish (CtlRunService *self, CtlRunLosses *losses, GError **error)
{
  g_autoptr (GVariant) properties = NULL;

  if (!ctl_helper_is_running (&self->perfqd_pid) || !ctl_helper_is_running (&self->bus_pid))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_CLOSED,
                   "The run's perfqd or its bus has died, so there is no report.");
      return FALSE;
    }
  if (!perf_events_counters_sync (self->counters, PATIENCE_MS, error))
    return FALSE;
  perf_events_counters_disconnect_service (self->counters);

  properties = pq_client_get_properties (self->bus, PERFQ_RESULTS_INTERFACE, error);
  if (properties == NULL)
    return FALSE;

  /* The signals came before that reply. */
  while (g_main_context_iteration (NULL, FALSE))
    continue;
  losses->n_direct = self->n_direct;
  losses->n_dropped = get_count (properties, "ResultsDropped");
  return !has_text (properties, "LogPath") || await_log (self, &properties, losses, error);
}

void
ctl_run_service_clear (CtlRunService *self)
{
  g_clear_object (&self->counters);
  if (self->subscription != 0)
    g_dbus_connection_signal_unsubscribe (self->bus, self->subscription);
  pq_client_disconnect (&self->bus);

  /* perfqd closes the log first. */
  ctl_helper_stop (&self->perfqd_pid, SIGTERM);
  ctl_helper_stop (&self->bus_pid, SIGKILL);
  if (self->messages > 0)
    close (self->messages);
  g_free (self->address);
  *self = (CtlRunService){ 0 };
}
