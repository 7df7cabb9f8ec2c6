/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-cause-private.h"

#include "counting/perf-kernel-private.h"
#include "counting/perf-seccomp-private.h"
#include <errno.h>

/* Only ever used to explain a refusal: distributions differ in what a level forbids. */
static gint64
read_paranoid (void)
{
  g_autofree char *text = perf_kernel_read_text ("/proc/sys/kernel/perf_event_paranoid");

  return text != NULL ? g_ascii_strtoll (text, NULL, 10) : -1;
}

static gboolean
has_core_pmu (void)
{
  g_autofree char *path = perf_system_path ("/sys/bus/event_source/devices");
  g_autoptr (GDir) dir = g_dir_open (path, 0, NULL);
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    {
      g_autofree char *cpus = g_build_filename (path, name, "cpus", NULL);

      if (g_str_equal (name, "cpu") || g_file_test (cpus, G_FILE_TEST_EXISTS))
        return TRUE;
    }
  return FALSE;
}

static PerfCauseId
explain_denial (int error, const PerfEvent *event, gboolean kernel_mode)
{
  gboolean filtered = perf_seccomp_count_filters () > 0;
  gint64 paranoid = read_paranoid ();

  /* The sysctl answers EACCES; filters usually answer EPERM. */
  if (filtered && error != EACCES)
    return PERF_CAUSE_SECCOMP;
  if (event->kind == PERF_EVENT_KIND_MACHINE && paranoid > 0)
    return PERF_CAUSE_MACHINE_DENIED;
  if (paranoid > 2 && error == EACCES)
    return PERF_CAUSE_ALL_DENIED;
  if (paranoid > 1 && kernel_mode)
    return PERF_CAUSE_KERNEL_DENIED;
  return filtered ? PERF_CAUSE_SECCOMP : PERF_CAUSE_OTHERWISE_DENIED;
}

PerfCauseId
perf_cause_of_open (int error, const PerfEvent *event, gboolean kernel_mode)
{
  switch (error)
    {
    case EACCES:
    case EPERM:
      return explain_denial (error, event, kernel_mode);
    case ENOSYS:
      return perf_seccomp_count_filters () > 0 ? PERF_CAUSE_SECCOMP : PERF_CAUSE_NO_PERF;
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
      return event->kind == PERF_EVENT_KIND_HARDWARE && !has_core_pmu () ? PERF_CAUSE_NO_PMU
                                                                         : PERF_CAUSE_NO_SUCH_EVENT;
    case EINVAL:
      /* How x86 refuses a cache event that the processor lacks. */
      return event->encodings[0].type == PERF_TYPE_HW_CACHE ? PERF_CAUSE_NO_SUCH_EVENT
                                                            : PERF_CAUSE_FORM_REJECTED;
    case ENXIO:
      return event->kind == PERF_EVENT_KIND_HARDWARE ? PERF_CAUSE_NOT_EXPOSED
                                                     : PERF_CAUSE_KERNEL_TROUBLE;
    case E2BIG:
    case EOVERFLOW:
      return PERF_CAUSE_FORM_REJECTED;
    case EMFILE:
    case ENFILE:
      return PERF_CAUSE_OUT_OF_DESCRIPTORS;
    case ENOSPC:
      return PERF_CAUSE_NO_SLOT;
    case EBUSY:
      return PERF_CAUSE_PMU_BUSY;
    default:
      return PERF_CAUSE_KERNEL_TROUBLE;
    }
}

PerfCauseId
perf_cause_of_procfs (int error)
{
  switch (error)
    {
    case EACCES:
    case EPERM:
      return PERF_CAUSE_PROCFS_DENIED;
    case ENOENT:
    case ENOTDIR:
    case ENODATA:
      return PERF_CAUSE_PROCFS_MISSING;
    case EMFILE:
    case ENFILE:
      return PERF_CAUSE_OUT_OF_DESCRIPTORS;
    default:
      return PERF_CAUSE_KERNEL_TROUBLE;
    }
}
