/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "support.h"

#include "counting/perf-kernel-private.h"
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#define UNDER_TSAN
#endif
#endif

#if defined(UNDER_TSAN) || defined(__SANITIZE_THREAD__)
gboolean sanitizer_may_fault = TRUE;
#else
gboolean sanitizer_may_fault;
#endif

static atomic_long n_touched;
static gint64 strays_when_warm;

char *
map_pages (guint n, int flags)
{
  gsize size = (gsize) n * getpagesize ();
  char *pages =
      mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

  g_assert_true (pages != MAP_FAILED);
  madvise (pages, size, MADV_NOHUGEPAGE);
  return pages;
}

/* A sanitizer would answer mmap() with faults of its own. */
__attribute__ ((no_sanitize ("address", "thread"))) void
touch_pages (guint n)
{
  gsize size = getpagesize ();
  volatile char *pages;

  if (n == 0)
    return;
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): the call returns an address */
  pages = (char *) syscall (SYS_mmap, NULL, n * size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  syscall (SYS_madvise, pages, n * size, MADV_NOHUGEPAGE);
  for (guint i = 0; i < n; i++)
    pages[i * size] = 1;
  syscall (SYS_munmap, pages, n * size);
  n_touched += n;
}

static gint64
count_stray_faults (void)
{
  struct rusage usage;

  getrusage (RUSAGE_SELF, &usage);
  return usage.ru_minflt + usage.ru_majflt - n_touched;
}

guint64
count_sanitizer_faults (void)
{
  return sanitizer_may_fault ? MAX (count_stray_faults () - strays_when_warm, 0) : 0;
}

void
sleep_times (guint n)
{
  struct rusage usage;
  long until;

  /* A nap can be over before the thread has left its CPU. */
  getrusage (RUSAGE_THREAD, &usage);
  for (until = usage.ru_nvcsw + n; usage.ru_nvcsw < until; getrusage (RUSAGE_THREAD, &usage))
    g_usleep (20);
}

static guint64
get_cpu_time (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return perf_timespec_to_ns (&now);
}

void
spin (guint64 ns)
{
  for (guint64 until = get_cpu_time () + ns; get_cpu_time () < until;)
    for (volatile guint i = 0; i < 10000; i++)
      continue;
}

G_GNUC_NO_INLINE void
warm_stack (void)
{
  volatile char stack[64 * 1024];

  for (gsize i = 0; i < sizeof stack; i += 1024)
    stack[i] = 0;
}

void
warm_process (void)
{
  g_autofree char *maps = NULL;
  g_auto (GStrv) lines = NULL;

  warm_stack ();
  if (!g_file_get_contents ("/proc/self/maps", &maps, NULL, NULL))
    return;
  lines = g_strsplit (maps, "\n", -1);
  for (char **line = lines; **line != '\0'; line++)
    {
      void *start = NULL, *end = NULL;
      char access[5];

      g_assert_cmpint (sscanf (*line, "%p-%p %4s", &start, &end, access), ==, 3);
      /* Threads' stacks are large, and mostly unused. */
      if ((char *) end - (char *) start < 4 * 1024 * 1024)
        madvise (start, (char *) end - (char *) start,
                 access[1] == 'w' ? MADV_POPULATE_WRITE : MADV_POPULATE_READ);
    }
  perf_now ();
  strays_when_warm = count_stray_faults ();
}

int
open_reference (guint32 type, guint64 config, gboolean kernel_mode)
{
  struct perf_event_attr attr = {
    .size = sizeof attr,
    .type = type,
    .config = config,
    .exclude_kernel = !kernel_mode,
  };

  return (int) syscall (SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

guint64
read_reference (int fd)
{
  guint64 count = 0;

  g_assert_cmpint (read (fd, &count, sizeof count), ==, sizeof count);
  return count;
}

void
set_list (PerfEventsCounters *counters, const char *list)
{
  g_autoptr (GError) error = NULL;

  perf_events_counters_set_event_list (counters, list, &error);
  g_assert_no_error (error);
}

PerfEventsCounters *
new_counters (const char *list)
{
  PerfEventsCounters *counters = perf_events_counters_new ();

  set_list (counters, list);
  perf_events_counters_set_enabled (counters, TRUE);
  return counters;
}

PerfQuery *
run_touching (PerfEventsCounters *counters, guint n_pages)
{
  PerfQuery *query = perf_query_begin (counters, "touch");

  touch_pages (n_pages);
  perf_query_end (query);
  return query;
}

void
assert_counts_exactly (PerfEventsCounters *counters)
{
  g_autoptr (PerfQuery) query = run_touching (counters, 100);

  assert_faults (get_total (query, "page-faults"), 100);
  g_assert_cmpint (get_status (query, "page-faults"), ==, PERF_EVENT_STATUS_COUNTED);
}

static PerfEventValue *
dup_value (PerfQuery *query, const char *event)
{
  PerfEventValue *value;

  g_assert_nonnull (perf_query_get_result (query));
  value = perf_result_dup_event_value (perf_query_get_result (query), event);
  g_assert_nonnull (value);
  return value;
}

guint64
get_total (PerfQuery *query, const char *event)
{
  guint64 count = 0;

  if (!perf_result_get_value (perf_query_get_result (query), event, &count))
    g_error ("%s has no number: %s", event, get_reason (query, event));
  return count;
}

guint64
get_self (PerfQuery *query, const char *event)
{
  guint64 count = 0;

  g_assert_true (perf_result_get_self_value (perf_query_get_result (query), event, &count));
  return count;
}

PerfEventStatus
get_status (PerfQuery *query, const char *event)
{
  g_autoptr (PerfEventValue) value = dup_value (query, event);

  return perf_event_value_get_status (value);
}

PerfEventFlags
get_flags (PerfQuery *query, const char *event)
{
  g_autoptr (PerfEventValue) value = dup_value (query, event);

  return perf_event_value_get_flags (value);
}

const char *
get_reason (PerfQuery *query, const char *event)
{
  g_autoptr (PerfEventValue) value = dup_value (query, event);

  return g_intern_string (perf_event_value_get_reason (value));
}

void
assert_missing (PerfQuery *query, const char *event, PerfEventStatus status, const char *words)
{
  const char *reason = get_reason (query, event);

  g_assert_false (perf_result_get_value (perf_query_get_result (query), event, NULL));
  g_assert_cmpstr (perf_event_status_to_string (get_status (query, event)), ==,
                   perf_event_status_to_string (status));
  if (reason == NULL || strstr (reason, words) == NULL)
    g_error ("The reason for %s lacks “%s”: %s", event, words, reason);
}
