/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-bell-private.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* The kernel makes up a NUL and five hexadecimal digits. */
#define NAME_BYTES 6
#define ADDRESS_BYTES (offsetof (struct sockaddr_un, sun_path) + NAME_BYTES)

#define RETRY_US (100 * G_TIME_SPAN_MILLISECOND)
/* Strangers can ring too, and must not keep the relay from its work. */
#define MAX_RINGS_AT_ONCE 64

static gboolean
send_ring (int fd, guint64 name)
{
  struct sockaddr_un address = { AF_UNIX };

  memcpy (address.sun_path + 1, (char *) &name + 1, NAME_BYTES - 1);
  /* A full socket has been rung already. */
  return sendto (fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL, (struct sockaddr *) &address,
                 ADDRESS_BYTES) == 1 ||
         errno == EAGAIN;
}

static gboolean
try_to_ring (PerfBell *self, PerfArea *area)
{
  gboolean rung = FALSE;
  guint64 name;
  int fd;

  area->n_knocks++;
  if ((name = area->bell) == 0)
    {
      perf_futex_wake (&area->n_knocks);
      return TRUE;
    }

  perf_cancel_block ();
  /* This very thread may have the lock, and be in a signal handler that exits. */
  if (perf_try_lock (&self->lock))
    {
      rung = (fd = perf_descriptor_get (&self->socket)) >= 0 && send_ring (fd, name);
      perf_unlock (&self->lock);
    }
  if (!rung && (fd = socket (AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)) >= 0)
    {
      rung = send_ring (fd, name);
      close (fd);
    }
  perf_cancel_unblock ();

  if (!rung && area->bell == name && perf_robust_is_held (&area->relay_lock))
    area->deaf = TRUE;
  return rung;
}

void
perf_bell_ring (PerfBell *self, PerfArea *area)
{
  try_to_ring (self, area);
}

/* The nap is cleared only after the ring, so a process killed in between leaves it to the next. */
void
perf_bell_end_nap (PerfBell *self, PerfArea *area)
{
  guint nap = area->nap;
  gint64 now;

  if (!perf_robust_is_held (&area->relay_lock) || (now = g_get_monotonic_time ()) < self->retry_at)
    return;
  if (try_to_ring (self, area))
    atomic_compare_exchange_strong (&area->nap, &nap, 0);
  else
    self->retry_at = now + RETRY_US;
}

gboolean
perf_bell_open (PerfBell *self, PerfArea *area, guint n_spare)
{
  struct sockaddr_un address = { AF_UNIX };
  socklen_t length = sizeof address;
  guint64 name = 0;
  gboolean opened;

  perf_fork_block ();
  perf_lock (&self->lock);
  opened = perf_descriptor_keep (
      &self->socket, socket (AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), n_spare);
  perf_unlock (&self->lock);
  perf_fork_unblock ();

  if (!opened || bind (self->socket.fd, (struct sockaddr *) &address, sizeof (sa_family_t)) < 0 ||
      getsockname (self->socket.fd, (struct sockaddr *) &address, &length) < 0)
    return FALSE;
  memcpy (&name, address.sun_path, NAME_BYTES);
  area->bell = name;
  return TRUE;
}

void
perf_bell_close (PerfBell *self, PerfArea *area)
{
  area->bell = 0;
  perf_fork_block ();
  perf_lock (&self->lock);
  perf_descriptor_close (&self->socket);
  perf_unlock (&self->lock);
  perf_fork_unblock ();
}

static void
poll_sockets (PerfBell *self, int fd, short events, gint64 until, const sigset_t *signals)
{
  struct pollfd fds[] = { { self->socket.fd, POLLIN }, { fd, events } };
  gint64 left = MAX (0, until - g_get_monotonic_time ());
  struct timespec timeout = { left / G_USEC_PER_SEC, left % G_USEC_PER_SEC * 1000 };
  char ring;

  if (ppoll (fds, G_N_ELEMENTS (fds), until >= 0 ? &timeout : NULL, signals) <= 0 ||
      fds[0].revents == 0 || perf_descriptor_get (&self->socket) < 0)
    return;
  for (guint i = 0; i < MAX_RINGS_AT_ONCE && recv (fds[0].fd, &ring, 1, MSG_DONTWAIT) >= 0; i++)
    ;
}

static void
wait_for_knock (PerfBell *self, PerfArea *area, gint64 until, const sigset_t *signals)
{
  sigset_t working;

  if (signals != NULL)
    pthread_sigmask (SIG_SETMASK, signals, &working);
  perf_futex_wait (&area->n_knocks, self->n_knocks_seen, until);
  if (signals != NULL)
    pthread_sigmask (SIG_SETMASK, &working, NULL);
}

void
perf_bell_wait (PerfBell *self,
                PerfArea *area,
                int fd,
                short events,
                gint64 until,
                const sigset_t *signals)
{
  /* A knock from before the socket had its name has come by no datagram. */
  if (area->n_knocks != self->n_knocks_seen)
    until = 0;

  if (fd >= 0)
    poll_sockets (self, fd, events, until, signals);
  else
    wait_for_knock (self, area, until, signals);
  self->n_knocks_seen = area->n_knocks;
}
