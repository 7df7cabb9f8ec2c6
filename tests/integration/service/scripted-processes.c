/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The commands of scripted-app that make, end and constrain processes. */

#include "scripted-app.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child takes the commands until it exits, and then the parent answers for it. */
static gboolean
run_fork (GVariant *in, GVariantDict *out, GError **error)
{
  pid_t child = fork ();
  int status;

  if (child == 0)
    g_variant_dict_insert (out, "pid", "i", getpid ());
  else if (waitpid (child, &status, 0) == child)
    g_variant_dict_insert (out, "status", "i", status);
  return TRUE;
}

static gboolean
run_use_gdbus (GVariant *in, GVariantDict *out, GError **error)
{
  static GDBusConnection *connection;

  connection = g_bus_get_sync (G_BUS_TYPE_SESSION, NULL, error);
  return connection != NULL;
}

static gboolean
run_exit (GVariant *in, GVariantDict *out, GError **error)
{
  if (get_number (in, "abruptly", FALSE))
    _exit (EXIT_SUCCESS);
  exit (EXIT_SUCCESS);
}

static void
redirect_stream (int stream, const char *path, int flags)
{
  int fd = open (path, flags);

  g_assert_no_errno (dup2 (fd, stream));
  close (fd);
}

/* The child takes its commands from one named pipe, and answers to another. */
static gboolean
run_spawn (GVariant *in, GVariantDict *out, GError **error)
{
  pid_t child = fork ();

  if (child == 0)
    {
      redirect_stream (STDIN_FILENO, get_text (in, "commands"), O_RDONLY);
      redirect_stream (STDOUT_FILENO, get_text (in, "answers"), O_WRONLY);
    }
  g_variant_dict_insert (out, "pid", "i", child == 0 ? getpid () : child);
  return TRUE;
}

static gboolean
run_exec (GVariant *in, GVariantDict *out, GError **error)
{
  return execlp ("cat", "cat", NULL) == 0;
}

static void
exit_at_once (int signal_number)
{
  exit (EXIT_SUCCESS); /* NOLINT(bugprone-signal-handler,cert-sig30-c): hosts do it all the same */
}

/* Runs queries until it is killed, and keeps the number that are complete in a file. */
static gboolean
run_flood (GVariant *in, GVariantDict *out, GError **error)
{
  int fd = open (get_text (in, "tally"), O_RDWR);
  _Atomic guint64 *n_complete = mmap (NULL, 8, PROT_WRITE, MAP_SHARED, fd, 0);

  g_assert_true (n_complete != MAP_FAILED);
  prctl (PR_SET_PDEATHSIG, SIGKILL);
  signal (SIGTERM, exit_at_once);
  alarm (120);
  for (;; (*n_complete)++)
    perf_query_unref (perf_query_begin (counters, "flood"));
  return TRUE;
}

static gboolean
run_close_all (GVariant *in, GVariantDict *out, GError **error)
{
  closefrom (STDERR_FILENO + 1);
  for (gint64 n = get_number (in, "reopen", 0); n > 0; n--)
    g_assert_no_errno (open (get_text (in, "path"), O_RDWR));
  return TRUE;
}

static gpointer
churn_objects (gpointer unused)
{
  for (;;)
    {
      g_object_unref (g_cancellable_new ());
      g_object_unref (g_dbus_message_new ());
    }
  return NULL;
}

/* From now on another thread holds GObject's locks most of the time. */
static gboolean
run_churn (GVariant *in, GVariantDict *out, GError **error)
{
  g_thread_unref (g_thread_new ("objects", churn_objects, NULL));
  return TRUE;
}

static gboolean
run_prepare (GVariant *in, GVariantDict *out, GError **error)
{
  perf_events_counters_prepare_service (counters, get_text (in, "name"), NULL);
  return TRUE;
}

static GCancellable *relay_cancellable;

static void
cancel_relay (int signal_number)
{
  /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): run_relay allows it */
  g_cancellable_cancel (relay_cancellable);
}

/* Until SIGTERM, or with "once" until the results so far are delivered. */
static gboolean
run_relay (GVariant *in, GVariantDict *out, GError **error)
{
  relay_cancellable = g_cancellable_new ();
  if (get_number (in, "once", FALSE))
    g_cancellable_cancel (relay_cancellable);
  signal (SIGTERM, cancel_relay);
  perf_events_counters_run_relay (counters, relay_cancellable);
  return TRUE;
}

static gboolean
run_become (GVariant *in, GVariantDict *out, GError **error)
{
  g_assert_no_errno (setuid (get_number (in, "uid", 0)));
  return TRUE;
}

static gboolean
run_limit_threads (GVariant *in, GVariantDict *out, GError **error)
{
  return setrlimit (RLIMIT_NPROC, &(struct rlimit){ get_number (in, "n", 0), 1000 }) == 0;
}

/* Uses up all the mappings that a process may have, but for "spare"; without it, gives them back.
 */
static gboolean
run_hog (GVariant *in, GVariantDict *out, GError **error)
{
  static const gsize max_pages = (gsize) 1 << 21;
  static char *pages;
  static gsize n_freed;
  gsize size = getpagesize ();
  gint64 n_spare = get_number (in, "spare", -1);
  gsize n = 0;

  if (n_spare < 0)
    return munmap (pages + n_freed * size, (max_pages - n_freed) * size) == 0;
  n_freed = n_spare;

  pages = mmap (NULL, max_pages * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  while (n < max_pages &&
         mprotect (pages + n * size, size, n % 2 == 0 ? PROT_READ : PROT_READ | PROT_EXEC) == 0)
    n++;
  return n < max_pages && (n_spare == 0 || munmap (pages, n_spare * size) == 0);
}

const NamedCommand process_commands[] = {
  { "become", run_become },
  { "churn", run_churn },
  { "close-all", run_close_all },
  { "exec", run_exec },
  { "exit", run_exit },
  { "flood", run_flood },
  { "fork", run_fork },
  { "hog", run_hog },
  { "limit-threads", run_limit_threads },
  { "prepare", run_prepare },
  { "relay", run_relay },
  { "spawn", run_spawn },
  { "use-gdbus", run_use_gdbus },
  { NULL },
};
