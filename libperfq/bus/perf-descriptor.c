/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bus/perf-descriptor-private.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

gboolean
perf_descriptor_keep (PerfDescriptor *self, int fd, guint n_spare)
{
  struct rlimit limit;
  struct stat status;

  /* A host that has closed its standard streams may yet write to them, or reopen them. */
  if (fd >= 0 && fd <= STDERR_FILENO)
    {
      int low = fd;

      fd = fcntl (low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
      close (low);
      errno = EMFILE;
    }
  if (fd < 0)
    return FALSE;

  if (getrlimit (RLIMIT_NOFILE, &limit) < 0 || (rlim_t) fd + n_spare >= limit.rlim_cur ||
      fstat (fd, &status) < 0)
    {
      close (fd);
      errno = EMFILE;
      return FALSE;
    }
  *self = (PerfDescriptor){ fd, status.st_dev, status.st_ino };
  return TRUE;
}

int
perf_descriptor_get (const PerfDescriptor *self)
{
  struct stat status;

  if (self->fd == 0 || fstat (self->fd, &status) < 0 || status.st_dev != self->device ||
      status.st_ino != self->inode)
    return -1;
  return self->fd;
}

void
perf_descriptor_close (PerfDescriptor *self)
{
  int fd = perf_descriptor_get (self);

  self->fd = 0;
  if (fd >= 0)
    close (fd);
}
