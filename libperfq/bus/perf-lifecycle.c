/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-lifecycle-private.h"

#include <errno.h>

/* Held across fork, and taken before any other lock of the library's. */
static pthread_mutex_t clients_lock = PTHREAD_MUTEX_INITIALIZER;
static GSList *clients;

void
perf_lifecycle_add (PerfClient *client)
{
  pthread_mutex_lock (&clients_lock);
  clients = g_slist_prepend (clients, client);
  pthread_mutex_unlock (&clients_lock);
}

void
perf_lifecycle_remove (PerfClient *client)
{
  pthread_mutex_lock (&clients_lock);
  clients = g_slist_remove (clients, client);
  pthread_mutex_unlock (&clients_lock);
}

static void
call_each_client (void (*func) (PerfClient *client))
{
  int error_number = errno;

  for (GSList *item = clients; item != NULL; item = item->next)
    func (item->data);
  errno = error_number;
}

static void
before_fork (void)
{
  pthread_mutex_lock (&clients_lock);
  call_each_client (perf_client_prepare_fork);
}

static void
after_fork_in_parent (void)
{
  call_each_client (perf_client_resume_parent);
  pthread_mutex_unlock (&clients_lock);
}

static void
after_fork_in_child (void)
{
  call_each_client (perf_client_adopt_child);
  pthread_mutex_unlock (&clients_lock);
}

/* Later than the locks' own, so that these run while the locks are free. */
__attribute__ ((constructor)) static void
watch_forks (void)
{
  pthread_atfork (before_fork, after_fork_in_parent, after_fork_in_child);
}

/* Later than the host's own exit handlers, which may still run queries. */
__attribute__ ((destructor)) static void
deliver_at_exit (void)
{
  gint64 deadline = g_get_monotonic_time () + PERF_LAST_RESULTS_US;

  perf_cancel_block ();
  if (perf_mutex_lock_by (&clients_lock, deadline))
    {
      for (GSList *item = clients; item != NULL; item = item->next)
        perf_client_exit (item->data, deadline);
      pthread_mutex_unlock (&clients_lock);
    }
  perf_cancel_unblock ();
}
