/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perfd-members.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The library's own limit, and the relay. */
#define MAX_PROCESSES (8192 + 1)
/* For the log and the bus. Past this, a death shows only in the application's next report. */
#define SPARE_DESCRIPTORS 256

struct _PerfdMembers
{
  PerfqDBusApp *facts;
  GHashTable *watches; /* (owned) from each pid to its pidfd, or to -1 */
  guint n_unknown;     /* those that have no pid here */
  int epoll_fd;        /* (owned) -1 until there is a process to watch */
  guint source;
};

static void
close_watch (gpointer fd)
{
  if (GPOINTER_TO_INT (fd) >= 0)
    close (GPOINTER_TO_INT (fd));
}

static GHashTable *
new_watches (void)
{
  return g_hash_table_new_full (NULL, NULL, NULL, close_watch);
}

static int
compare_pids (gconstpointer a, gconstpointer b)
{
  return (a > b) - (a < b);
}

static void
publish_members (PerfdMembers *self)
{
  g_autoptr (GList) sorted = g_list_sort (g_hash_table_get_keys (self->watches), compare_pids);
  g_auto (GVariantBuilder) pids = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("au"));

  for (GList *link = sorted; link != NULL; link = link->next)
    g_variant_builder_add (&pids, "u", GPOINTER_TO_UINT (link->data));
  g_object_set (self->facts, "pids", g_variant_builder_end (&pids), "processes",
                g_hash_table_size (self->watches) + self->n_unknown, NULL);
}

static gboolean
on_deaths (int fd, GIOCondition condition, gpointer user_data)
{
  PerfdMembers *self = user_data;
  struct epoll_event deaths[256];

  for (int i = epoll_wait (fd, deaths, G_N_ELEMENTS (deaths), 0); i-- > 0;)
    g_hash_table_remove (self->watches, GUINT_TO_POINTER (deaths[i].data.u32));
  publish_members (self);
  return G_SOURCE_CONTINUE;
}

static gboolean
can_spare (int fd)
{
  struct rlimit limit;

  if (getrlimit (RLIMIT_NOFILE, &limit) < 0)
    return FALSE;
  if ((rlim_t) fd + SPARE_DESCRIPTORS < limit.rlim_cur)
    return TRUE;
  limit.rlim_cur = limit.rlim_max;
  return (rlim_t) fd + SPARE_DESCRIPTORS < limit.rlim_max && setrlimit (RLIMIT_NOFILE, &limit) == 0;
}

/* Fails with ESRCH if the process has gone. */
static int
watch_process (PerfdMembers *self, guint32 pid)
{
  int fd = (int) syscall (SYS_pidfd_open, pid, 0);

  if (fd < 0)
    return -1;
  if (self->epoll_fd < 0 && can_spare (fd) && (self->epoll_fd = epoll_create1 (EPOLL_CLOEXEC)) >= 0)
    self->source = g_unix_fd_add (self->epoll_fd, G_IO_IN, on_deaths, self);
  if (can_spare (fd) && epoll_ctl (self->epoll_fd, EPOLL_CTL_ADD, fd,
                                   &(struct epoll_event){ EPOLLIN, { .u32 = pid } }) == 0)
    return fd;
  close (fd);
  errno = EMFILE;
  return -1;
}

/* @before: whose watch for it is taken over */
static void
add_member (PerfdMembers *self, guint32 pid, GHashTable *before)
{
  gpointer key = GUINT_TO_POINTER (pid);
  gpointer fd = GINT_TO_POINTER (-1);

  if (g_hash_table_contains (self->watches, key))
    return;
  /* The bus tells when the relay's process goes. */
  if (pid != perfq_dbus_app_get_pid (self->facts) &&
      !g_hash_table_steal_extended (before, key, NULL, &fd))
    {
      fd = GINT_TO_POINTER (watch_process (self, pid));
      if (GPOINTER_TO_INT (fd) < 0 && errno == ESRCH)
        return;
    }
  g_hash_table_insert (self->watches, key, fd);
}

static void
replace_members (PerfdMembers *self, const guint32 *pids, gsize n_pids)
{
  g_autoptr (GHashTable) before = self->watches;

  self->watches = new_watches ();
  self->n_unknown = 0;
  for (gsize i = 0; i < n_pids; i++)
    if (pids[i] == 0)
      self->n_unknown++;
    else
      add_member (self, pids[i], before);
  publish_members (self);
}

PerfdMembers *
perfd_members_new (PerfqDBusApp *facts)
{
  PerfdMembers *self = g_new (PerfdMembers, 1);

  *self = (PerfdMembers){ facts, new_watches (), .epoll_fd = -1 };
  replace_members (self, &(guint32){ perfq_dbus_app_get_pid (facts) }, 1);
  return self;
}

void
perfd_members_free (PerfdMembers *self)
{
  g_hash_table_unref (self->watches);
  g_clear_handle_id (&self->source, g_source_remove);
  close_watch (GINT_TO_POINTER (self->epoll_fd));
  g_free (self);
}

void
perfd_members_update (PerfdMembers *self, PerfdPids *pids, GVariant *claims)
{
  gsize n;
  const guint32 *claimed = g_variant_get_fixed_array (claims, &n, sizeof (guint32));
  g_autofree guint32 *ours = NULL;

  n = MIN (n, MAX_PROCESSES);
  ours = g_new (guint32, n);
  for (gsize i = 0; i < n; i++)
    ours[i] = perfd_pids_translate (pids, claimed[i]);
  if (n > 0)
    replace_members (self, ours, n);
}

gboolean
perfd_members_contain (PerfdMembers *self, guint32 pid)
{
  return g_hash_table_contains (self->watches, GUINT_TO_POINTER (pid));
}
