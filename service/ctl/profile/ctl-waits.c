/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-waits.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#define LINE_BYTES 256

/* "running", or a system call's number and arguments and then the two registers. */
static gboolean
read_state (int fd, char *line)
{
  gssize length = pread (fd, line, LINE_BYTES - 1, 0);

  if (length < 0)
    return FALSE;
  line[length] = '\0';
  errno = 0;
  return strchr (line, ' ') != NULL;
}

static guint64
take_last_number (char *line)
{
  char *space = strrchr (line, ' ');

  if (space == NULL)
    return 0;
  *space = '\0';
  return g_ascii_strtoull (space + 1, NULL, 16);
}

static CtlSample *
read_stack (int fd, int tid)
{
  g_autoptr (CtlSample) sample = NULL;
  char before[LINE_BYTES], after[LINE_BYTES], numbers[LINE_BYTES];
  struct iovec remote;
  gssize size;

  if (!read_state (fd, before))
    return NULL;

  sample = ctl_sample_new (CTL_STACK_BYTES);
  g_strlcpy (numbers, before, sizeof numbers);
  sample->registers[CTL_PROGRAM_COUNTER] = take_last_number (numbers);
  sample->registers[CTL_STACK_POINTER] = take_last_number (numbers);
  remote =
      (struct iovec){ GSIZE_TO_POINTER (sample->registers[CTL_STACK_POINTER]), CTL_STACK_BYTES };
  size =
      process_vm_readv (tid, &(struct iovec){ sample->stack, CTL_STACK_BYTES }, 1, &remote, 1, 0);
  if (size < 0 && errno != EFAULT)
    return NULL;

  /* It was blocked when we looked. If it has moved on since, only its stack is in doubt. */
  sample->stack_size = size > 0 && read_state (fd, after) && g_str_equal (before, after) ? size : 0;
  size = (gssize) (sizeof *sample + sample->stack_size);
  return g_realloc (g_steal_pointer (&sample), size);
}

CtlSample *
ctl_waits_take_sample (int pid, int tid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/task/%d/syscall", pid, tid);
  int fd = open (path, O_RDONLY | O_CLOEXEC);
  CtlSample *sample;
  int failure;

  if (fd < 0)
    return NULL;
  sample = read_stack (fd, tid);
  failure = errno;
  close (fd);
  errno = failure;
  return sample;
}
