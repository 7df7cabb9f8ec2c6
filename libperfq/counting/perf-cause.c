/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-cause-private.h"

#include "counting/perf-kernel-private.h"
#include "counting/perf-seccomp-private.h"
#include <errno.h>

#define DENIED(text)                                                                               \
  {                                                                                                \
    PERF_EVENT_STATUS_DENIED, TRUE, text                                                           \
  }
#define UNSUPPORTED(text)                                                                          \
  {                                                                                                \
    PERF_EVENT_STATUS_UNSUPPORTED, TRUE, text                                                      \
  }
#define SHORTAGE(text)                                                                             \
  {                                                                                                \
    PERF_EVENT_STATUS_NO_DESCRIPTORS, FALSE, text                                                  \
  }
#define PASSING(text)                                                                              \
  {                                                                                                \
    PERF_EVENT_STATUS_NOT_COUNTED, FALSE, text                                                     \
  }

const PerfCause perf_cause_over_budget =
    SHORTAGE ("Counting on one more thread would take the process past 70% of its limit on open "
              "descriptors. Raise the limit (“ulimit -n”, or LimitNOFILE= under systemd), or list "
              "fewer events.");
const PerfCause perf_cause_seccomp =
    DENIED ("A seccomp filter forbids perf_event_open. Under systemd add "
            "“SystemCallFilter=perf_event_open”; in Docker use “--cap-add PERFMON” or a profile "
            "that allows the call.");
const PerfCause perf_cause_kernel_mode_only = UNSUPPORTED (
    "This happens only in kernel mode, so “:u” would always read 0. Leave the modifier out.");
const PerfCause perf_cause_group_too_large = UNSUPPORTED (
    "The PMU has too few free counters for the whole group in braces. Make the group smaller.");

static const PerfCause all_denied = DENIED (
    "kernel.perf_event_paranoid is above 2, which forbids perf without CAP_SYS_ADMIN (CAP_PERFMON "
    "is not enough). Run “sudo sysctl kernel.perf_event_paranoid=2”, or 1 to count kernel mode "
    "too.");
static const PerfCause kernel_denied = DENIED (
    "kernel.perf_event_paranoid forbids counting in kernel mode. Give the process CAP_PERFMON, or "
    "run “sudo sysctl kernel.perf_event_paranoid=1”.");
static const PerfCause machine_denied = DENIED (
    "kernel.perf_event_paranoid forbids machine-wide events. Give the process CAP_PERFMON, or run "
    "“sudo sysctl kernel.perf_event_paranoid=0”.");
static const PerfCause otherwise_denied = DENIED (
    "The kernel refused perf_event_open. Give the process CAP_PERFMON or CAP_SYS_ADMIN, and check "
    "kernel.perf_event_paranoid, seccomp, lockdown and the SELinux or AppArmor policy.");
static const PerfCause no_perf = UNSUPPORTED (
    "This kernel was built without perf events (CONFIG_PERF_EVENTS). The “rusage” and “io” presets "
    "work without them.");
static const PerfCause no_pmu = UNSUPPORTED (
    "This machine has no PMU (hardware counters), as is usual in a virtual machine. Use one that "
    "exposes its PMU, or the “software” preset.");
static const PerfCause no_such_event = UNSUPPORTED (
    "This processor or kernel has no such event. “perfqctl list” shows the ones that it has.");
static const PerfCause rejected =
    UNSUPPORTED ("The kernel does not accept the event in this form. Check its terms and modifiers "
                 "against “perf list”.");
static const PerfCause out_of_descriptors = SHORTAGE (
    "The process or the system has run out of descriptors. Raise the limit (“ulimit -n”, or "
    "LimitNOFILE= under systemd).");
static const PerfCause no_slot = PASSING ("The thread has no hardware breakpoint or counter left. "
                                          "List fewer of them, or detach the debugger.");
static const PerfCause busy =
    PASSING ("Another profiler has the PMU to itself. Counting starts once it has stopped.");
static const PerfCause kernel_trouble =
    PASSING ("The kernel could not open the event just now, perhaps for lack of memory. It is "
             "tried again each second.");
static const PerfCause procfs_denied = DENIED (
    "The thread may not read its own file in /proc, as happens after a change of user. Call "
    "prctl(PR_SET_DUMPABLE, 1) after the change, or start the process as that user.");
static const PerfCause procfs_missing = UNSUPPORTED (
    "/proc is not mounted, or the kernel does not keep this figure (CONFIG_TASK_IO_ACCOUNTING, "
    "CONFIG_SCHED_INFO). Mount /proc, or use the “rusage” preset.");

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

static PerfCause
explain_denial (int error, const PerfEvent *event, gboolean kernel_mode)
{
  gboolean filtered = perf_seccomp_count_filters () > 0;
  gint64 paranoid = read_paranoid ();

  /* The sysctl answers EACCES; filters usually answer EPERM. */
  if (filtered && error != EACCES)
    return perf_cause_seccomp;
  if (event->kind == PERF_EVENT_KIND_MACHINE && paranoid > 0)
    return machine_denied;
  if (paranoid > 2 && error == EACCES)
    return all_denied;
  if (paranoid > 1 && kernel_mode)
    return kernel_denied;
  return filtered ? perf_cause_seccomp : otherwise_denied;
}

PerfCause
perf_cause_of_open (int error, const PerfEvent *event, gboolean kernel_mode)
{
  switch (error)
    {
    case EACCES:
    case EPERM:
      return explain_denial (error, event, kernel_mode);
    case ENOSYS:
      return perf_seccomp_count_filters () > 0 ? perf_cause_seccomp : no_perf;
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
      return event->kind == PERF_EVENT_KIND_HARDWARE && !has_core_pmu () ? no_pmu : no_such_event;
    case EINVAL:
      /* How x86 refuses a cache event that the processor lacks. */
      return event->encodings[0].type == PERF_TYPE_HW_CACHE ? no_such_event : rejected;
    case E2BIG:
    case EOVERFLOW:
      return rejected;
    case EMFILE:
    case ENFILE:
      return out_of_descriptors;
    case ENOSPC:
      return no_slot;
    case EBUSY:
      return busy;
    default:
      return kernel_trouble;
    }
}

PerfCause
perf_cause_of_procfs (int error)
{
  switch (error)
    {
    case EACCES:
    case EPERM:
      return procfs_denied;
    case ENOENT:
    case ENOTDIR:
    case ENODATA:
      return procfs_missing;
    case EMFILE:
    case ENFILE:
      return out_of_descriptors;
    default:
      return kernel_trouble;
    }
}
