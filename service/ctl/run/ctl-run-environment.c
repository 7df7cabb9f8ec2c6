/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-run-environment.h"

#include <dlfcn.h>
#include <perfq.h>

#include "perfq-run.h"

#define PRELOAD_NAME "libperfq-preload.so"

/* @places: relative to the folder of @neighbour, as installed and as built */
static char *
find_near (const char *neighbour, const char *const *places)
{
  g_autofree char *real = realpath (neighbour, NULL);
  g_autofree char *folder = g_path_get_dirname (real != NULL ? real : neighbour);

  for (; *places != NULL; places++)
    {
      g_autofree char *path = g_canonicalize_filename (*places, folder);

      if (g_file_test (path, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer (&path);
    }
  return NULL;
}

char *
ctl_run_find_perfqd (void)
{
  return find_near ("/proc/self/exe", (const char *[]){ "perfqd", "../daemon/perfqd", NULL });
}

char *
ctl_run_find_preload (void)
{
  Dl_info library;

  /* A function's address could be that of a stub in this program, but its table is in libperfq. */
  if (dladdr (*perfq_list_metrics (), &library) == 0)
    return NULL;
  return find_near (library.dli_fname,
                    (const char *[]){ PRELOAD_NAME, "hosts/preload/" PRELOAD_NAME, NULL });
}

GStrv
ctl_run_take_environment (void)
{
  static const char *const settings[] = {
    "PERFQ_APP",          "PERFQ_ENABLED",        "PERFQ_EVENTS",
    "PERFQ_SAMPLE_EVERY", PERFQ_RUN_BUS_VARIABLE, PERFQ_RUN_AREA_VARIABLE,
  };
  GStrv environment;

  for (guint i = 0; i < G_N_ELEMENTS (settings); i++)
    g_unsetenv (settings[i]);
  environment = g_get_environ ();

  /* Or the statements that write the log would be counted. */
  g_unsetenv ("LD_PRELOAD");
  /* We may have been preloaded ourselves, and opening the log must not connect to any perfqd. */
  g_setenv ("PERFQ_BUS", "none", TRUE);
  return environment;
}

static GStrv
append_to_variable (GStrv environment, const char *variable, const char *item)
{
  const char *old = g_environ_getenv (environment, variable);
  g_autofree char *both = NULL;

  if (old == NULL || *old == '\0')
    return g_environ_setenv (environment, variable, item, TRUE);
  both = g_strconcat (old, ":", item, NULL);
  return g_environ_setenv (environment, variable, both, TRUE);
}

/* A second copy, from another installation, would count each statement again. */
static GStrv
remove_preload (GStrv environment)
{
  const char *old = g_environ_getenv (environment, "LD_PRELOAD");
  g_auto (GStrv) items = g_strsplit_set (old != NULL ? old : "", ": ", -1);

  environment = g_environ_unsetenv (environment, "LD_PRELOAD");
  for (GStrv item = items; *item != NULL; item++)
    if (**item != '\0' && !g_str_has_suffix (*item, PRELOAD_NAME))
      environment = append_to_variable (environment, "LD_PRELOAD", *item);
  return environment;
}

GStrv
ctl_run_add_preload (GStrv environment, const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);

  environment = remove_preload (environment);
  /* Otherwise a program with AddressSanitizer refuses to start. */
  environment = append_to_variable (environment, "ASAN_OPTIONS", "verify_asan_link_order=0");

  /* LD_PRELOAD has no way to write a space, but the search path has. */
  if (strchr (path, ' ') == NULL)
    return append_to_variable (environment, "LD_PRELOAD", path);
  environment = append_to_variable (environment, "LD_LIBRARY_PATH", folder);
  return append_to_variable (environment, "LD_PRELOAD", PRELOAD_NAME);
}
