/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An application whose time goes to known functions in known queries. It does one kind of work
 * over and over, in as many threads as it is told, until its input ends. */

#include <dlfcn.h>
#include <fcntl.h>
#include <perfq.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A frame of its own, and a name that the compiler leaves alone. */
#define FRAME __attribute__ ((noinline, used, aligned (64)))
#define KEEP_FRAME() __asm__ volatile("")

static PerfEventsCounters *counters;
static guint64 turns_in_1_ms;

/* A chain of multiplications takes the same time wherever it lies. */
#define DEFINE_SPIN(name, seed)                                                                    \
  FRAME static void name (guint64 us)                                                              \
  {                                                                                                \
    guint64 number = seed;                                                                         \
    for (guint64 i = turns_in_1_ms * us / 1000; i > 0; i--)                                        \
      {                                                                                            \
        number *= number;                                                                          \
        __asm__ volatile("" : "+r"(number));                                                       \
      }                                                                                            \
  }

DEFINE_SPIN (spin_left, 3)
DEFINE_SPIN (spin_right, 5)
DEFINE_SPIN (spin_outside, 7)

static void
calibrate_spins (void)
{
  gint64 quickest = G_MAXINT64;

  turns_in_1_ms = 1000000;
  for (guint i = 0; i < 5; i++)
    {
      gint64 start = g_get_monotonic_time ();

      spin_outside (1000);
      quickest = MIN (quickest, g_get_monotonic_time () - start);
    }
  turns_in_1_ms = turns_in_1_ms * 1000 / quickest;
}

typedef void (*Work) (guint64 amount);

/* It gets its name only at its end. */
FRAME static void
run_query (const char *name, Work left, guint64 for_left, Work right, guint64 for_right)
{
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "not yet named");

  left (for_left);
  right (for_right);
  perf_query_set_name (query, name);
}

static void
split_time (guint64 us)
{
  run_query ("first", spin_left, 3 * us, spin_right, us);
  run_query ("second", spin_left, us, spin_right, 3 * us);
  spin_outside (2 * us);
}

/* Rounds of one length could keep step with the sampling. */
static void
do_split (void)
{
  split_time (200 + ((guint64) g_get_monotonic_time () * 2654435761u >> 16) % 100);
}

static void
do_brief (void)
{
  run_query ("first", spin_left, 5, spin_left, 5);
  run_query ("second", spin_right, 5, spin_right, 5);
}

static void
do_nested (void)
{
  g_autoptr (PerfQuery) parent = perf_query_begin (counters, "first");

  spin_left (300);
  run_query ("second", spin_right, 200, spin_right, 200);
  spin_left (100);
}

static void
do_pieces (void)
{
  g_autoptr (PerfQuery) first = perf_query_new (counters, "first", NULL);
  g_autoptr (PerfQuery) second = perf_query_new (counters, "second", NULL);

  for (guint i = 0; i < 100; i++)
    {
      perf_query_resume (first);
      spin_left (10);
      perf_query_pause (first);
      spin_outside (10);
      perf_query_resume (second);
      spin_right (10);
      perf_query_pause (second);
    }
}

static gpointer
help_query (gpointer query)
{
  perf_query_enter (query);
  spin_right (3000);
  perf_query_leave (query);
  return NULL;
}

static void
do_moving (void)
{
  g_autoptr (PerfQuery) query = perf_query_begin (counters, "first");

  spin_left (3000);
  perf_query_leave (query);
  g_thread_join (g_thread_new ("helper", help_query, query));
}

static void
do_forking (void)
{
  pid_t child = fork ();

  if (child == 0)
    {
      for (guint i = 0; i < 20; i++)
        do_split ();
      _exit (0);
    }
  waitpid (child, NULL, 0);
}

#define DEFINE_TOUCH(name, mark)                                                                   \
  FRAME static void name (guint64 n_pages)                                                         \
  {                                                                                                \
    gsize size = n_pages * getpagesize ();                                                         \
    volatile char *pages =                                                                         \
        mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);             \
    for (gsize i = 0; i < size; i += getpagesize ())                                               \
      pages[i] = mark;                                                                             \
    munmap ((char *) pages, size);                                                                 \
  }

DEFINE_TOUCH (touch_left, 1)
DEFINE_TOUCH (touch_right, 2)

static void
do_faults (void)
{
  run_query ("first", touch_left, 75, touch_right, 25);
  run_query ("second", touch_left, 25, touch_right, 75);
  g_usleep (1000);
}

FRAME static void
sleep_left (guint64 us)
{
  usleep (us);
  KEEP_FRAME ();
}

FRAME static void
sleep_right (guint64 us)
{
  nanosleep (&(struct timespec){ 0, (long) us * 1000 }, NULL);
}

static void
do_sleeping (void)
{
  run_query ("first", sleep_left, 15000, sleep_right, 5000);
  run_query ("second", sleep_left, 5000, sleep_right, 15000);
  run_query ("busy", spin_left, 1000, spin_right, 1000);
  /* Threads that kept step would be seen as one. */
  sleep_left (g_random_int_range (1, 20000));
}

FRAME static void
read_zeros (guint64 n_reads)
{
  static char buffer[1 << 20];
  int fd = open ("/dev/zero", O_RDONLY | O_CLOEXEC);

  while (n_reads-- > 0)
    g_assert_cmpint (read (fd, buffer, sizeof buffer), ==, sizeof buffer);
  close (fd);
}

static void
do_kernel (void)
{
  run_query ("first", read_zeros, 10, read_zeros, 10);
  run_query ("second", spin_left, 300, spin_right, 300);
}

FRAME static void
descend (guint64 depth) /* NOLINT(misc-no-recursion) */
{
  volatile char secret[1024] = "hunter2";

  if (depth > 0)
    descend (depth - 1);
  else
    spin_left (500);
  (void) secret[0];
}

static void
do_deep (void)
{
  run_query ("first", descend, 100, descend, 100);
  run_query ("second", descend, 10, descend, 10);
}

/* It lies deeper than the thread has been, and most of its frame is never used. */
FRAME static void
keep_buffer (guint64 us)
{
  volatile char buffer[20000];

  buffer[0] = 1;
  spin_left (us);
  (void) buffer[0];
}

static void
do_sparse (void)
{
  volatile char padding[65536];

  padding[0] = 1;
  keep_buffer (1000);
  (void) padding[0];
}

/* Much of its time goes to the linker's stub. */
static void
do_calling (void)
{
  for (guint i = 0; i < 1000000; i++)
    (void) g_strcmp0 (NULL, NULL);
}

FRAME static void
use_library (guint64 n_bytes)
{
  static guint8 bytes[1 << 20];
  void *library = dlopen ("libbz2.so.1", RTLD_NOW);
  int (*compress) (void *, guint *, void *, guint, int, int, int) =
      dlsym (library, "BZ2_bzBuffToBuffCompress");

  for (guint i = 0; i < n_bytes; i++)
    bytes[i] = g_random_int ();
  compress (bytes + n_bytes, &(guint){ sizeof bytes - n_bytes }, bytes, n_bytes, 1, 0, 0);
  dlclose (library);
}

static void
do_loading (void)
{
  run_query ("first", use_library, 50000, use_library, 50000);
}

static void
do_awkward (void)
{
  run_query ("a;b\n<c>&'\"\033[2J\xff\xef\xbf\xbf 7", spin_left, 500, spin_left, 500);
}

/* Prints when some fixed work began and ended. */
static void
do_timed (void)
{
  gint64 start = g_get_monotonic_time ();

  for (guint i = 0; i < 20; i++)
    split_time (250);
  printf ("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n", start, g_get_monotonic_time ());
}

static const struct
{
  const char *name;
  void (*run) (void);
} kinds[] = {
  { "split", do_split },       { "brief", do_brief },     { "nested", do_nested },
  { "pieces", do_pieces },     { "moving", do_moving },   { "forking", do_forking },
  { "faults", do_faults },     { "kernel", do_kernel },   { "deep", do_deep },
  { "sleeping", do_sleeping }, { "loading", do_loading }, { "awkward", do_awkward },
  { "timed", do_timed },       { "sparse", do_sparse },   { "calling", do_calling },
};

G_GNUC_NORETURN static gpointer
repeat_work (gpointer index)
{
  for (;;)
    kinds[GPOINTER_TO_UINT (index)].run ();
}

int
main (int argc, char **argv)
{
  guint index = 0;

  while (!g_str_equal (kinds[index].name, argv[1]))
    index++;
  prctl (PR_SET_THP_DISABLE, 1, 0, 0, 0);
  prctl (PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
  if (g_getenv ("UNDUMPABLE") != NULL)
    prctl (PR_SET_DUMPABLE, 0, 0, 0, 0);
  calibrate_spins ();

  counters = perf_events_counters_get_default ();
  perf_events_counters_set_enabled (counters, TRUE);
  perf_events_counters_connect_service (counters, "shop", NULL);
  g_assert_true (perf_events_counters_sync (counters, 60000, NULL));
  (void) setvbuf (stdout, NULL, _IOLBF, 0);
  puts ("ready");

  for (gint64 n = argc > 2 ? g_ascii_strtoll (argv[2], NULL, 10) : 1; n > 0; n--)
    g_thread_unref (g_thread_new ("worker", repeat_work, GUINT_TO_POINTER (index)));
  while (getchar () != EOF)
    continue;
  _exit (0);
}
