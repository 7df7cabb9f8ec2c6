/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "events/perf-pmu-private.h"

#include "events/perf-sysfs-private.h"

/* The kernel's largest NR_CPUS, less one. */
#define MAX_CPU 8191

static void
pmu_free (gpointer data)
{
  PerfPmu *self = data;

  g_free (self->name);
  g_free (self->family);
  g_free (self->path);
  g_clear_pointer (&self->cpus, g_array_unref);
  g_strfreev (self->events);
  g_free (self);
}

static void
cut_box_number (char *name)
{
  char *underscore = strrchr (name, '_');

  if (underscore != NULL &&
      g_ascii_string_to_unsigned (underscore + 1, 10, 0, G_MAXUINT, NULL, NULL))
    *underscore = '\0';
}

static PerfPmu *
pmu_load (const char *devices, const char *name)
{
  g_autofree char *path = g_build_filename (devices, name, NULL);
  g_autofree char *cpus = perf_sysfs_read (path, "cpus");
  g_autofree char *cpumask = perf_sysfs_read (path, "cpumask");
  PerfPmu *self;
  guint64 type;

  if (!perf_sysfs_read_number (path, "type", &type) || type > G_MAXUINT32)
    return NULL;

  self = g_new0 (PerfPmu, 1);
  self->name = g_strdup (name);
  self->family = g_strdup (name);
  self->path = g_steal_pointer (&path);
  self->type = type;
  self->kind = PERF_EVENT_KIND_PMU;

  if (cpus != NULL || g_str_equal (name, "cpu"))
    self->kind = PERF_EVENT_KIND_HARDWARE;
  else if (cpumask != NULL)
    {
      self->kind = PERF_EVENT_KIND_MACHINE;
      self->cpus = perf_sysfs_parse_ranges (cpumask, MAX_CPU);
      cut_box_number (self->family);
    }
  return self;
}

static void
mark_hybrid (GPtrArray *all)
{
  PerfPmu *first = NULL;

  for (guint i = 0; i < all->len; i++)
    {
      PerfPmu *pmu = all->pdata[i];

      if (pmu->kind == PERF_EVENT_KIND_HARDWARE && first == NULL)
        first = pmu;
      else if (pmu->kind == PERF_EVENT_KIND_HARDWARE)
        first->hybrid = pmu->hybrid = TRUE;
    }
}

GPtrArray *
perf_pmus_get (PerfPmus *self)
{
  g_autofree char *devices = NULL;
  g_auto (GStrv) names = NULL;

  if (self->all != NULL)
    return self->all;

  devices = perf_system_path ("/sys/bus/event_source/devices");
  names = perf_sysfs_list (devices);
  self->all = g_ptr_array_new_with_free_func (pmu_free);
  for (char **name = names; *name != NULL; name++)
    {
      PerfPmu *pmu = pmu_load (devices, *name);

      if (pmu != NULL)
        g_ptr_array_add (self->all, pmu);
    }
  mark_hybrid (self->all);
  return self->all;
}

void
perf_pmus_clear (PerfPmus *self)
{
  g_clear_pointer (&self->all, g_ptr_array_unref);
}

/* Before Linux 6.6, Arm's PMUs refuse a generic event that names one of them. */
static gboolean
encode_by_arm_name (PerfPmu *core, PerfEncoding *encoding)
{
  static const char *const names[PERF_COUNT_HW_MAX] = {
    [PERF_COUNT_HW_CPU_CYCLES] = "cpu_cycles",
    [PERF_COUNT_HW_INSTRUCTIONS] = "inst_retired",
    [PERF_COUNT_HW_CACHE_REFERENCES] = "l1d_cache",
    [PERF_COUNT_HW_CACHE_MISSES] = "l1d_cache_refill",
    [PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = "br_retired",
    [PERF_COUNT_HW_BRANCH_MISSES] = "br_mis_pred",
    [PERF_COUNT_HW_BUS_CYCLES] = "bus_cycles",
    [PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = "stall_frontend",
    [PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = "stall_backend",
  };
  const char *name = encoding->config < PERF_COUNT_HW_MAX ? names[encoding->config] : NULL;
  g_auto (PerfTerms) terms = { 0 };

  if (name == NULL || perf_sysfs_match (perf_pmu_get_events (core), name) == NULL ||
      !perf_terms_parse (&terms, core, name, NULL))
    return FALSE;
  encoding->type = core->type;
  encoding->config = terms.encoding.config;
  return TRUE;
}

void
perf_pmu_encode_on_core (PerfPmu *core, PerfEncoding *encoding)
{
  encoding->pmu = core->type;
  encoding->hybrid = core->hybrid;

  /* Older kernels refuse a PMU's type in a generic config, so it is given only
   * where there is a choice. */
  if (!core->hybrid ||
      (encoding->type == PERF_TYPE_HARDWARE && encode_by_arm_name (core, encoding)))
    return;
  if (encoding->type == PERF_TYPE_HARDWARE || encoding->type == PERF_TYPE_HW_CACHE)
    encoding->config |= (guint64) core->type << PERF_PMU_TYPE_SHIFT;
  else
    encoding->type = core->type;
}

void
perf_pmus_encode_on_cores (PerfPmus *self, PerfEvent *resolved, guint32 type, guint64 config)
{
  const PerfEncoding plain = { .type = type, .config = config, .pmu = PERF_TYPE_RAW, .cpu = -1 };
  GPtrArray *all = perf_pmus_get (self);

  for (guint i = 0; i < all->len; i++)
    {
      PerfPmu *pmu = all->pdata[i];
      PerfEncoding encoding = plain;

      if (pmu->kind != PERF_EVENT_KIND_HARDWARE)
        continue;
      perf_pmu_encode_on_core (pmu, &encoding);
      perf_event_add_encoding (resolved, &encoding);
    }

  /* sysfs may be hidden, so the kernel has the last word on whether there is a PMU. */
  if (resolved->n_encodings == 0)
    perf_event_add_encoding (resolved, &plain);
}

void
perf_pmu_add_encodings (const PerfPmu *self, PerfEvent *resolved, PerfEncoding encoding)
{
  encoding.hybrid = self->hybrid;
  if (self->kind != PERF_EVENT_KIND_MACHINE)
    {
      perf_event_add_encoding (resolved, &encoding);
      return;
    }

  if (self->cpus == NULL || self->cpus->len == 0)
    {
      resolved->unresolved_status = PERF_EVENT_STATUS_UNSUPPORTED;
      resolved->unresolved_reason =
          "The PMU's cpumask in sysfs names no CPU to count on. Bring its "
          "CPUs online, then set the event list again.";
      return;
    }

  for (guint i = 0; i < self->cpus->len; i++)
    {
      encoding.cpu = (int) g_array_index (self->cpus, guint, i);
      perf_event_add_encoding (resolved, &encoding);
    }
}

GStrv
perf_pmu_get_events (PerfPmu *self)
{
  static const char *const notes[] = { ".scale", ".unit", ".per-pkg", ".snapshot", NULL };
  g_autofree char *folder = NULL;
  char **kept;

  if (self->events != NULL)
    return self->events;

  folder = g_build_filename (self->path, "events", NULL);
  kept = self->events = perf_sysfs_list (folder);
  for (char **entry = self->events; *entry != NULL; entry++)
    {
      const char *extension = strrchr (*entry, '.');

      if (extension != NULL && g_strv_contains (notes, extension))
        g_free (*entry);
      else
        *kept++ = *entry;
    }
  *kept = NULL;
  return self->events;
}
