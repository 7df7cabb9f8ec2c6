/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "fixture.h"

#include "counting/perf-kernel-private.h"

#include <ftw.h>
#include <stdio.h>

/* clang-format off */
/* Two sockets, with three memory channels on each. */
const char fixture_intel_server[] =
  "cpu/type: 4\n"
  "cpu/format/event: config:0-7\n"
  "cpu/format/umask: config:8-15\n"
  "cpu/format/edge: config:18\n"
  "cpu/format/inv: config:23\n"
  "cpu/format/cmask: config:24-31\n"
  "cpu/format/ldlat: config1:0-15\n"
  "cpu/events/cpu-cycles: event=0x3c\n"
  "cpu/events/mem-loads: event=0xcd,umask=0x1,ldlat=3\n"
  "uncore_imc_0/type: 13\n"
  "uncore_imc_0/format/event: config:0-7\n"
  "uncore_imc_0/format/umask: config:8-15\n"
  "uncore_imc_0/cpumask: 0,28\n"
  "uncore_imc_0/events/clockticks: event=0x00,umask=0x00\n"
  "uncore_imc_0/events/cas_count_read: event=0x04,umask=0x03\n"
  "uncore_imc_0/events/cas_count_read.scale: 6.103515625e-5\n"
  "uncore_imc_0/events/cas_count_read.unit: MiB\n"
  "uncore_imc_1/type: 14\n"
  "uncore_imc_1/format/event: config:0-7\n"
  "uncore_imc_1/format/umask: config:8-15\n"
  "uncore_imc_1/cpumask: 0,28\n"
  "uncore_imc_1/events/clockticks: event=0x00,umask=0x00\n"
  "uncore_imc_1/events/cas_count_read: event=0x04,umask=0x03\n"
  "uncore_imc_1/events/cas_count_read.scale: 6.103515625e-5\n"
  "uncore_imc_1/events/cas_count_read.unit: MiB\n"
  "uncore_imc_10/type: 15\n"
  "uncore_imc_10/format/event: config:0-7\n"
  "uncore_imc_10/format/umask: config:8-15\n"
  "uncore_imc_10/cpumask: 0,28\n"
  "uncore_imc_10/events/clockticks: event=0x00,umask=0x00\n"
  "uncore_imc_10/events/cas_count_read: event=0x04,umask=0x03\n"
  "uncore_imc_10/events/cas_count_read.scale: 6.103515625e-5\n"
  "uncore_imc_10/events/cas_count_read.unit: MiB\n"
  "uncore_imc_free_running_0/type: 16\n"
  "uncore_imc_free_running_0/format/event: config:0-7\n"
  "uncore_imc_free_running_0/format/umask: config:8-15\n"
  "uncore_imc_free_running_0/cpumask: 0,28\n"
  "uncore_imc_free_running_0/events/clockticks: event=0xff,umask=0x10\n"
  "power/type: 20\n"
  "power/cpumask: 0,28\n"
  "power/format/event: config:0-7\n"
  "power/events/energy-pkg: event=0x02\n"
  "power/events/energy-pkg.scale: 2.3283064365386962890625e-10\n"
  "power/events/energy-pkg.unit: Joules\n"
  "msr/type: 9\n"
  "msr/format/event: config:0-63\n"
  "msr/events/tsc: event=0x00\n"
  "msr/events/cpu_thermal_margin: event=0x07\n"
  "msr/events/cpu_thermal_margin.snapshot: 1\n";

const char fixture_intel_hybrid[] =
  "cpu_core/type: 4\n"
  "cpu_core/cpus: 0-15\n"
  "cpu_core/format/event: config:0-7\n"
  "cpu_core/format/umask: config:8-15\n"
  "cpu_core/events/mem-stores: event=0xcd,umask=0x2\n"
  "cpu_core/events/slots: event=0x00,umask=0x4\n"
  "cpu_atom/type: 10\n"
  "cpu_atom/cpus: 16-23\n"
  "cpu_atom/format/event: config:0-7\n"
  "cpu_atom/format/umask: config:8-15\n"
  "cpu_atom/events/mem-stores: event=0xd0,umask=0x6\n";

/* The event number is in two pieces, and each core complex has an L3 PMU. */
const char fixture_amd[] =
  "cpu/type: 4\n"
  "cpu/format/event: config:0-7,32-35\n"
  "cpu/format/umask: config:8-15\n"
  "amd_l3/type: 11\n"
  "amd_l3/cpumask: 0,8,16-17\n"
  "amd_l3/format/event: config:0-7\n"
  "amd_l3/format/umask: config:8-15\n";

const char fixture_arm64[] =
  "armv8_pmuv3_0/type: 8\n"
  "armv8_pmuv3_0/cpus: 0-63\n"
  "armv8_pmuv3_0/format/event: config:0-15\n"
  "armv8_pmuv3_0/format/long: config1:0\n"
  "armv8_pmuv3_0/events/inst_retired: event=0x0008\n"
  "arm_cmn_0/type: 12\n"
  "arm_cmn_0/cpumask: 0\n"
  "arm_cmn_0/format/type: config:0-15\n"
  "arm_cmn_0/format/wp_dev_sel: config:48-50\n"
  "arm_cmn_0/format/filter: config3:0-63\n"
  "arm_cmn_0/events/watchpoint_up: type=0x7770,wp_dev_sel=?\n";

const char fixture_big_little[] =
  "armv8_cortex_a53/type: 8\n"
  "armv8_cortex_a53/cpus: 0-3\n"
  "armv8_cortex_a72/type: 9\n"
  "armv8_cortex_a72/cpus: 4-5\n";

const char fixture_tracefs[] =
  "/sys/kernel/tracing/events/enable: 0\n"
  "/sys/kernel/tracing/events/sched/enable: 0\n"
  "/sys/kernel/tracing/events/sched/sched_switch/id: 316\n"
  "/sys/kernel/tracing/events/sched/sched_wakeup/id: 318\n"
  "/sys/kernel/tracing/events/syscalls/sys_enter_read/id: 700\n"
  "/sys/kernel/tracing/events/syscalls/sys_enter_readv/id: 702\n"
  "/sys/kernel/tracing/events/cfg80211/rdev_return_Int/id: 900\n";
/* clang-format on */

Fixture *
fixture_new (const char *files)
{
  Fixture *self = g_dir_make_tmp ("perfq-sysfs-XXXXXX", NULL);

  g_assert_nonnull (self);
  perf_system_root = self;
  fixture_add (self, files);
  return self;
}

void
fixture_add (Fixture *self, const char *files)
{
  g_auto (GStrv) lines = g_strsplit (files, "\n", -1);

  for (char **line = lines; *line != NULL && **line != '\0'; line++)
    {
      g_auto (GStrv) parts = g_strsplit (*line, ": ", 2);
      const char *base = **line == '/' ? "/" : "/sys/bus/event_source/devices";
      g_autofree char *path = g_build_filename (self, base, parts[0], NULL);
      g_autofree char *folder = g_path_get_dirname (path);
      g_autofree char *text = g_strconcat (parts[1], "\n", NULL);

      g_assert_no_errno (g_mkdir_with_parents (folder, 0755));
      g_assert_true (
          g_file_set_contents_full (path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
    }
}

static int
remove_entry (const char *path, const struct stat *status, int type, struct FTW *walk)
{
  return remove (path);
}

void
fixture_free (Fixture *self)
{
  perf_system_root = "";
  g_assert_no_errno (nftw (self, remove_entry, 16, FTW_DEPTH | FTW_PHYS));
  g_free (self);
}
