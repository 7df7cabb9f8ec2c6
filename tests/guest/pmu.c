/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pmu.h"

#include "perf-events-counters-private.h"
#include "query/perf-thread-private.h"
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

gboolean in_guest;

static PerfKernel real_kernel;

void
set_sysctl (const char *name, int value)
{
  g_autofree char *path = g_build_filename ("/proc/sys/kernel", name, NULL);
  FILE *file;

  g_assert_true (in_guest);
  file = fopen (path, "we");
  g_assert_nonnull (file);
  fprintf (file, "%d\n", value);
  g_assert_no_errno (fclose (file));
}

static void *
refuse_mmap (int fd, size_t size)
{
  errno = EPERM;
  return MAP_FAILED;
}

static gboolean
host_reads_in_user_space (void)
{
  g_autoptr (Counters) counters = start ("instructions:u");
  PerfGroup *group = &g_array_index (get_meter (counters)->groups, PerfGroup, 0);

  return group->mapped && group->members[0].page->index != 0;
}

gboolean
need_pmu (Reads reads)
{
  g_autoptr (PerfEventInfo) event = perf_event_info_lookup ("instructions", NULL);
  const char *lack = NULL;

  perf_kernel = real_kernel;
  if (in_guest)
    set_sysctl ("perf_user_access", reads == IN_USER_SPACE);
  else if (event->event->n_encodings > 1)
    lack = "This processor has several kinds of core";
  else if (reads == BY_SYSCALL)
    perf_kernel.mmap = refuse_mmap;
  else if (!host_reads_in_user_space ())
    lack = "This PMU cannot be read from user space";

  if (lack != NULL)
    g_test_skip (lack);
  return lack == NULL;
}

int
open_pinned_instructions (void)
{
  struct perf_event_attr attr = {
    .size = sizeof attr,
    .type = PERF_TYPE_HARDWARE,
    .config = PERF_COUNT_HW_INSTRUCTIONS,
    .pinned = TRUE,
    .exclude_kernel = TRUE,
    .exclude_hv = TRUE,
  };
  int fd = (int) syscall (SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

  g_assert_no_errno (fd);
  return fd;
}

gint64
read_counter (int fd)
{
  gint64 count;

  g_assert_cmpint (read (fd, &count, sizeof count), ==, sizeof count);
  return count;
}

PerfMeter *
get_meter (PerfEventsCounters *counters)
{
  g_object_unref (perf_events_counters_prepare_thread (counters));
  return perf_pool_find (&perf_thread_get ()->pool, counters->settings.serial)->meter;
}

G_GNUC_NO_INLINE PerfResult *
measure (PerfEventsCounters *counters, guint64 n)
{
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "spin");

  ctl_work_loop (n);
  perf_query_end (query);
  return perf_result_ref (perf_query_get_result (query));
}

void
expect_instructions (guint64 count, guint64 expected)
{
  guint64 slack = in_guest ? 0 : expected / 100 + MAX_OVERHEAD;

  g_assert_cmpuint (count + slack, >=, expected);
  g_assert_cmpuint (count, <=, expected + MAX_OVERHEAD + slack);
}

const char *
nth_name (guint index)
{
  char name[16];

  g_snprintf (name, sizeof name, "i%u:u", index);
  return g_intern_string (name);
}

char *
list_instructions (guint n)
{
  g_autoptr (GPtrArray) events = perfq_list_events ();
  GString *list = g_string_new (NULL);

  for (guint i = 0; i < events->len && list->len == 0; i++)
    {
      const char *name = perf_event_info_get_name (events->pdata[i]);

      if (!g_str_has_suffix (name, "/inst_retired/") && !g_str_equal (name, "cpu/instructions/"))
        continue;
      for (guint j = 0; j < n; j++)
        g_string_append_printf (list, "%s%.*s,name=i%u/u", j > 0 ? "," : "",
                                (int) strlen (name) - 1, name, j);
    }
  g_assert_cmpuint (list->len, >, 0);
  return g_string_free (list, FALSE);
}

static void
run_by_syscall (gconstpointer test)
{
  if (need_pmu (BY_SYSCALL))
    ((void (*) (Reads)) test) (BY_SYSCALL);
}

static void
run_in_user_space (gconstpointer test)
{
  if (need_pmu (IN_USER_SPACE))
    ((void (*) (Reads)) test) (IN_USER_SPACE);
}

void
add_test_for_each_read (const char *path, void (*test) (Reads reads))
{
  g_autofree char *by_syscall = g_strconcat (path, "/syscall", NULL);
  g_autofree char *in_user_space = g_strconcat (path, "/user-space", NULL);

  g_test_add_data_func (by_syscall, test, run_by_syscall);
  g_test_add_data_func (in_user_space, test, run_in_user_space);
}

static void
run_in_guest (gconstpointer test)
{
  need_pmu (IN_USER_SPACE);
  ((GTestFunc) test) ();
}

void
add_guest_test (const char *path, GTestFunc test)
{
  g_test_add_data_func (path, test, run_in_guest);
}

int
main (int argc, char **argv)
{
  g_autofree char *command_line = NULL;

  in_guest = g_file_get_contents ("/proc/cmdline", &command_line, NULL, NULL) &&
             strstr (command_line, "pmu-guest") != NULL;
  real_kernel = perf_kernel;

  if (!in_guest)
    {
      g_autoptr (GPtrArray) values = perfq_probe_events ("instructions:u", NULL);

      if (perf_event_value_get_status (values->pdata[0]) != PERF_EVENT_STATUS_COUNTED)
        {
          printf ("1..0 # SKIP %s\n", perf_event_value_get_reason (values->pdata[0]));
          return 0;
        }
    }

  g_test_init (&argc, &argv, NULL);
  hide_messages ();
  add_count_tests ();
  add_user_read_tests ();
  add_sharing_tests ();
  if (in_guest)
    {
      add_self_test_tests ();
      add_permission_tests ();
    }
  return g_test_run ();
}
