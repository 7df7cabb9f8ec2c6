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

/* The shares are event 0 with the unit masks from 0x80 to 0x87. */
static gboolean
needs_slots (PerfPmu *self, const PerfEncoding *encoding)
{
  return self->kind == PERF_EVENT_KIND_HARDWARE && encoding->type >= PERF_TYPE_RAW &&
         (encoding->config == PERF_CONFIG_SLOTS || (encoding->config | 0x700) == 0x8700) &&
         perf_sysfs_match (perf_pmu_get_events (self), "slots") != NULL;
}

void
perf_pmu_add_encodings (PerfPmu *self, PerfEvent *resolved, PerfEncoding encoding)
{
  encoding.hybrid = self->hybrid;
  encoding.needs_slots = needs_slots (self, &encoding);
  if (self->kind != PERF_EVENT_KIND_MACHINE)
    {
      perf_event_add_encoding (resolved, &encoding);
      return;
    }

  if (self->cpus == NULL || self->cpus->len == 0)
    {
      resolved->unresolved = perf_cause_get (PERF_CAUSE_PMU_OFFLINE);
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
