/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "events/perf-sources-private.h"
#include "events/perf-sysfs-private.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-*?"

gboolean
perf_tracepoint_is_name (const char *name)
{
  const char *colon = name + strspn (name, NAME_CHARACTERS);

  return colon != name && colon[0] == ':' && colon[1] != '\0' &&
         colon[1 + strspn (colon + 1, NAME_CHARACTERS)] == '\0';
}

gboolean
perf_tracepoint_is_pattern (const char *name)
{
  return strpbrk (name, "*?") != NULL && perf_tracepoint_is_name (name);
}

/* tracefs's events folder; or NULL, with whether permission is what is missing. */
static char *
find_events_folder (gboolean *denied)
{
  static const char *const mounts[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };

  *denied = FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (mounts); i++)
    {
      g_autofree char *folder = perf_system_path ("%s/events", mounts[i]);
      g_autoptr (GError) error = NULL;
      g_autoptr (GDir) dir = g_dir_open (folder, 0, &error);

      if (dir != NULL)
        return g_steal_pointer (&folder);
      *denied |= error->code == G_FILE_ERROR_ACCES || error->code == G_FILE_ERROR_PERM;
    }
  return NULL;
}

static gboolean
matches_pattern (const char *lower_pattern, const char *name)
{
  g_autofree char *lower = g_ascii_strdown (name, -1);

  return g_pattern_match_simple (lower_pattern, lower);
}

static void
expand_system (const char *folder, const char *system, const char *pattern, GPtrArray *names)
{
  g_autofree char *path = g_build_filename (folder, system, NULL);
  g_auto (GStrv) events = perf_sysfs_list (path);

  for (char **event = events; *event != NULL; event++)
    {
      g_autofree char *id = g_build_filename (path, *event, "id", NULL);

      if (matches_pattern (pattern, *event) && g_file_test (id, G_FILE_TEST_EXISTS))
        g_ptr_array_add (names, g_strconcat (system, ":", *event, NULL));
    }
}

GPtrArray *
perf_tracepoint_expand (const char *pattern)
{
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *lower = g_ascii_strdown (pattern, -1);
  g_auto (GStrv) parts = g_strsplit (lower, ":", 2);
  g_auto (GStrv) systems = NULL;
  gboolean denied;
  g_autofree char *folder = find_events_folder (&denied);

  if (folder == NULL)
    return names;

  systems = perf_sysfs_list (folder);
  for (char **system = systems; *system != NULL; system++)
    if (matches_pattern (parts[0], *system))
      expand_system (folder, *system, parts[1], names);
  return names;
}

static PerfEvent *
new_tracepoint (const char *name)
{
  return perf_event_new (PERF_EVENT_KIND_TRACEPOINT, name, "", "Hits of a kernel tracepoint");
}

static PerfEvent *
new_unresolved (const char *name, gboolean denied)
{
  g_autofree char *lower = g_ascii_strdown (name, -1);
  PerfEvent *resolved = new_tracepoint (lower);

  resolved->unresolved =
      perf_cause_get (denied ? PERF_CAUSE_TRACEFS_DENIED : PERF_CAUSE_NO_TRACEFS);
  return resolved;
}

/* The kernel gives user mode's registers only to these two kinds. */
static gboolean
hits_in_user_mode (const char *folder, const char *name)
{
  g_autofree char *uprobes = perf_sysfs_read (folder, "../uprobe_events");
  g_autofree char *path = g_strdelimit (g_strdup (name), ":", '/');
  g_autofree char *listed = g_strconcat (":", path, " ", NULL);

  return g_str_has_prefix (name, "syscalls:") ||
         (uprobes != NULL && strstr (uprobes, listed) != NULL);
}

static PerfEvent *
refuse_tracepoint (const char *name, GError **error)
{
  g_auto (PerfSuggestion) suggestion = { .typed = name };
  g_autoptr (GPtrArray) all = perf_tracepoint_expand ("*:*");

  for (guint i = 0; i < all->len; i++)
    perf_suggestion_offer (&suggestion, all->pdata[i]);
  perf_suggestion_set_error (&suggestion, error, "“perf list tracepoint” shows every tracepoint.",
                             "Unknown event “%s”.", name);
  return NULL;
}

PerfEvent *
perf_resolve_tracepoint (const char *name, GError **error)
{
  PerfEncoding encoding = { .type = PERF_TYPE_TRACEPOINT, .pmu = PERF_TYPE_TRACEPOINT, .cpu = -1 };
  g_autoptr (GPtrArray) found = NULL;
  g_autofree char *id = NULL;
  PerfEvent *resolved;
  gboolean denied;
  g_autofree char *folder = find_events_folder (&denied);

  if (folder == NULL)
    return new_unresolved (name, denied);

  found = perf_tracepoint_expand (name);
  if (found->len == 0)
    return refuse_tracepoint (name, error);

  id = g_strdelimit (g_strconcat (found->pdata[0], ":id", NULL), ":", '/');
  if (!perf_sysfs_read_number (folder, id, &encoding.config))
    return new_unresolved (name, TRUE);

  resolved = new_tracepoint (found->pdata[0]);
  resolved->kernel_only = !hits_in_user_mode (folder, resolved->name);
  perf_event_add_encoding (resolved, &encoding);
  return resolved;
}
