/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "events/perf-causes-private.h"

#define DENIED PERF_EVENT_STATUS_DENIED, TRUE
#define UNSUPPORTED PERF_EVENT_STATUS_UNSUPPORTED, TRUE
#define SHORTAGE PERF_EVENT_STATUS_NO_DESCRIPTORS, FALSE
#define PASSING PERF_EVENT_STATUS_NOT_COUNTED, FALSE

/* The names cross the bus, so they stay as they are. */
static const struct
{
  const char *name;
  PerfEventStatus status;
  gboolean lasting;
  const char *reason;
  const char *command; /* (nullable) mends the cause */
} causes[PERF_N_CAUSES] = {
  /* clang-format off */
  [PERF_CAUSE_OVER_BUDGET] = { "over-budget", SHORTAGE,
    "Counting on one more thread would take the process past 70% of its limit on open "
    "descriptors. Raise the limit (“ulimit -n”, or LimitNOFILE= under systemd), or list "
    "fewer events." },
  [PERF_CAUSE_SECCOMP] = { "seccomp", DENIED,
    "A seccomp filter forbids perf_event_open. Under systemd add "
    "“SystemCallFilter=perf_event_open”; in Docker use “--cap-add PERFMON” or a profile "
    "that allows the call." },
  [PERF_CAUSE_KERNEL_MODE_ONLY] = { "kernel-mode-only", UNSUPPORTED,
    "This happens only in kernel mode, so “:u” would always read 0. Leave the modifier out." },
  [PERF_CAUSE_GROUP_TOO_LARGE] = { "group-too-large", UNSUPPORTED,
    "The PMU has too few free counters for the whole group in braces. Make the group smaller." },
  [PERF_CAUSE_ALL_DENIED] = { "all-denied", DENIED,
    "kernel.perf_event_paranoid is above 2, which forbids perf without CAP_SYS_ADMIN (CAP_PERFMON "
    "is not enough). Run “sudo sysctl kernel.perf_event_paranoid=2”, or 1 to count kernel mode "
    "too.",
    "sudo sysctl kernel.perf_event_paranoid=2" },
  [PERF_CAUSE_KERNEL_DENIED] = { "kernel-denied", DENIED,
    "kernel.perf_event_paranoid forbids counting in kernel mode. Give the process CAP_PERFMON, or "
    "run “sudo sysctl kernel.perf_event_paranoid=1”.",
    "sudo sysctl kernel.perf_event_paranoid=1" },
  [PERF_CAUSE_MACHINE_DENIED] = { "machine-denied", DENIED,
    "kernel.perf_event_paranoid forbids machine-wide events. Give the process CAP_PERFMON, or run "
    "“sudo sysctl kernel.perf_event_paranoid=0”.",
    "sudo sysctl kernel.perf_event_paranoid=0" },
  [PERF_CAUSE_OTHERWISE_DENIED] = { "otherwise-denied", DENIED,
    "The kernel refused perf_event_open. Give the process CAP_PERFMON or CAP_SYS_ADMIN, and check "
    "kernel.perf_event_paranoid, seccomp, lockdown and the SELinux or AppArmor policy." },
  [PERF_CAUSE_NO_PERF] = { "no-perf", UNSUPPORTED,
    "This kernel was built without perf events (CONFIG_PERF_EVENTS). The “rusage” and “io” presets "
    "work without them." },
  [PERF_CAUSE_NO_PMU] = { "no-pmu", UNSUPPORTED,
    "This machine has no PMU (hardware counters), as is usual in a virtual machine. Use one that "
    "exposes its PMU, or the “software” preset." },
  [PERF_CAUSE_NO_SUCH_EVENT] = { "no-such-event", UNSUPPORTED,
    "This processor or kernel has no such event. “perfqctl list” shows the ones that it has." },
  [PERF_CAUSE_FORM_REJECTED] = { "form-rejected", UNSUPPORTED,
    "The kernel does not accept the event in this form. Check its terms and modifiers "
    "against “perf list”." },
  [PERF_CAUSE_OUT_OF_DESCRIPTORS] = { "out-of-descriptors", SHORTAGE,
    "The process or the system has run out of descriptors. Raise the limit (“ulimit -n”, or "
    "LimitNOFILE= under systemd)." },
  [PERF_CAUSE_NO_SLOT] = { "no-slot", PASSING,
    "The thread has no hardware breakpoint or counter left. "
    "List fewer of them, or detach the debugger." },
  [PERF_CAUSE_PMU_BUSY] = { "pmu-busy", PASSING,
    "Another profiler has the PMU to itself. Counting starts once it has stopped." },
  [PERF_CAUSE_KERNEL_TROUBLE] = { "kernel-trouble", PASSING,
    "The kernel could not open the event just now, perhaps for lack of memory. It is "
    "tried again each second." },
  [PERF_CAUSE_PROCFS_DENIED] = { "procfs-denied", DENIED,
    "The thread may not read its own file in /proc, as happens after a change of user. Call "
    "prctl(PR_SET_DUMPABLE, 1) after the change, or start the process as that user." },
  [PERF_CAUSE_PROCFS_MISSING] = { "procfs-missing", UNSUPPORTED,
    "/proc is not mounted, or the kernel does not keep this figure (CONFIG_TASK_IO_ACCOUNTING, "
    "CONFIG_SCHED_INFO). Mount /proc, or use the “rusage” preset." },
  [PERF_CAUSE_TRACEFS_DENIED] = { "tracefs-denied", DENIED,
    "This process may not read tracefs, which numbers the tracepoints. Give its user "
    "read access to /sys/kernel/tracing, then set the event list again." },
  [PERF_CAUSE_NO_TRACEFS] = { "no-tracefs", UNSUPPORTED,
    "tracefs, which numbers the tracepoints, is not mounted. Run “sudo mount -t "
    "tracefs nodev /sys/kernel/tracing”, then set the event list again.",
    "sudo mount -t tracefs nodev /sys/kernel/tracing" },
  [PERF_CAUSE_NO_SYSFS] = { "no-sysfs", UNSUPPORTED,
    "/sys/bus/event_source/devices cannot be read, so the PMU is "
    "unknown. Mount sysfs, then set the event list again." },
  [PERF_CAUSE_PMU_OFFLINE] = { "pmu-offline", UNSUPPORTED,
    "The PMU's cpumask in sysfs names no CPU to count on. Bring its "
    "CPUs online, then set the event list again." },
  [PERF_CAUSE_ABSENT_PMU] = { "absent-pmu", UNSUPPORTED,
    "This machine lacks the event or its PMU, or the PMU's driver is not "
    "loaded. “perfqctl list” shows the events that it has." },
  [PERF_CAUSE_UNDECLARED] = { "undeclared", UNSUPPORTED,
    NULL /* each event has its own */ },
  [PERF_CAUSE_NOT_EXPOSED] = { "not-exposed", UNSUPPORTED,
    "The event needs a register that the hypervisor hides, as Intel's off-core events do under "
    "KVM. “cache-references” and “cache-misses” need none." },
  [PERF_CAUSE_ALWAYS_ZERO] = { "always-zero", UNSUPPORTED,
    "The counter is suspect: it opens and runs, but stays at 0, which is impossible for this "
    "event. Some hypervisors pass on only part of the PMU; “perfqctl doctor --self-test” "
    "tries other events." },
  [PERF_CAUSE_NO_TOPDOWN] = { "no-topdown", UNSUPPORTED,
    "Top-down analysis needs an Intel processor from Ice Lake on, or AMD's Zen 4 or Zen 5, and in "
    "a virtual machine Intel's “slots” counter. Try “ipc,cache-mpki,branch-mpki” instead." },
  [PERF_CAUSE_OTHER_VENDOR] = { "other-vendor", UNSUPPORTED,
    "This PAPI preset has a generic equivalent only on other processors. "
    "“papi_avail -e” shows its native events here, which can be listed." },
  [PERF_CAUSE_NOT_KEPT] = { "not-kept", UNSUPPORTED,
    "This kernel's getrusage does not keep faults, switches or blocks, as under gVisor. Only "
    "a runtime on Linux itself has them." },
  /* clang-format on */
};

PerfCause
perf_cause_get (PerfCauseId id)
{
  return (PerfCause){ id, causes[id].status, causes[id].lasting, causes[id].reason };
}

const char *
perf_cause_get_name (PerfCauseId id)
{
  return causes[id].name;
}

/**
 * perfq_cause_get_command:
 * @cause: a word from [method@EventValue.get_cause], or from an application's `EventStatus`
 *
 * Gets the shell command that mends a cause.
 *
 * Returns: (nullable): the command, or %NULL if no one command does, or the cause is unknown
 */
const char *
perfq_cause_get_command (const char *cause)
{
  g_return_val_if_fail (cause != NULL, NULL);

  for (PerfCauseId id = 0; id < PERF_N_CAUSES; id++)
    if (g_strcmp0 (causes[id].name, cause) == 0)
      return causes[id].command;
  return NULL;
}
