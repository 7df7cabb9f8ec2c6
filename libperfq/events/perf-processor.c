/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "events/perf-processor-private.h"

#include "events/perf-sysfs-private.h"
#include <stdatomic.h>

static guint
read_field (const char *alias, const char *key)
{
  const char *found = strstr (alias, key);
  char digits[5] = "";

  if (found != NULL)
    g_strlcpy (digits, found + strlen (key), sizeof digits);
  return (guint) g_ascii_strtoull (digits, NULL, 16);
}

/* The file starts "cpu:type:x86,ven0002fam0019mod0011:". /proc/cpuinfo says the same, but once for
 * each CPU, and older kernels interrupt every one of them to write it. */
static PerfProcessor
read_processor (void)
{
  g_autofree char *folder = perf_system_path ("/sys/devices/system/cpu");
  g_autofree char *alias = perf_sysfs_read (folder, "modalias");
  PerfProcessor found = { PERF_VENDOR_OTHER };

  if (alias == NULL)
    return found;
  if (g_str_has_prefix (alias, "cpu:type:aarch64"))
    return (PerfProcessor){ PERF_VENDOR_ARM };
  if (g_str_has_prefix (alias, "cpu:type:x86,ven0000"))
    {
      g_autofree char *level = perf_sysfs_read (folder, "cpu0/cache/index3/level");

      found.vendor = PERF_VENDOR_INTEL;
      found.has_level_3 = g_strcmp0 (level, "3") == 0;
    }
  if (g_str_has_prefix (alias, "cpu:type:x86,ven0002"))
    found.vendor = PERF_VENDOR_AMD;
  found.family = read_field (alias, "fam");
  found.model = read_field (alias, "mod");
  return found;
}

PerfProcessor
perf_processor_get (void)
{
  static _Atomic PerfProcessor kept;
  PerfProcessor found = kept;

  /* Tests go from one machine to another. */
  if (*perf_system_root != '\0')
    return read_processor ();
  if (found.vendor == 0)
    kept = found = read_processor ();
  return found;
}
