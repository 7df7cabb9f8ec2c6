/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An application with no main loop, which apps.py drives. Each line of input is
 * a command and its arguments as GVariant text; each gets a dictionary back. */

#include "scripted-app.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

PerfEventsCounters *counters;

static void
touch_pages (gsize n)
{
  gsize size = n * getpagesize ();
  char *pages;

  if (n == 0)
    return;
  pages = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  g_assert_true (pages != MAP_FAILED);
  madvise (pages, size, MADV_NOHUGEPAGE);
  for (gsize i = 0; i < size; i += getpagesize ())
    ((volatile char *) pages)[i] = 1;
  munmap (pages, size);
}

typedef struct
{
  const char *name;
  const char **labels; /* keys and values in turn */
  const char *child;
  const char *event; /* one of its own, to add @count to */
  gint64 count;
  gint64 pages;
  gint64 child_pages;
  gint64 helper_pages;
  gint64 sleeps;
  gint64 sleep_us;
  PerfQuery *query;
} Work;

static gpointer
help (gpointer data)
{
  const Work *work = data;

  perf_query_enter (work->query);
  touch_pages (work->helper_pages);
  perf_query_leave (work->query);
  return NULL;
}

static PerfQuery *
do_work (Work *work)
{
  PerfQuery *query = work->query = perf_query_begin (counters, work->name);

  touch_pages (work->pages);
  if (work->event != NULL)
    perf_query_add_count (query, work->event, work->count);
  for (gint64 i = 0; i < work->sleeps; i++)
    g_usleep (work->sleep_us);
  if (work->child != NULL)
    {
      g_autoptr (PerfQuery) child = perf_query_begin (counters, work->child);

      touch_pages (work->child_pages);
      perf_query_end (child);
    }

  perf_query_leave (query);
  for (const char **label = work->labels; label != NULL && *label != NULL; label += 2)
    perf_query_set_label (query, label[0], label[1]);
  if (work->helper_pages > 0)
    g_thread_join (g_thread_new ("helper", help, work));
  perf_query_end (query);
  return query;
}

static void
describe_result (PerfResult *result, GVariantDict *out)
{
  g_auto (GVariantBuilder) values = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{st}"));
  guint64 value;

  for (guint i = 0; i < perf_result_get_n_events (result); i++)
    {
      const char *event = perf_event_info_get_name (perf_result_get_event (result, i));

      if (perf_result_get_value (result, event, &value))
        g_variant_builder_add (&values, "{st}", event, value);
    }
  g_variant_dict_insert (out, "values", "a{st}", &values);
  g_variant_dict_insert (out, "id", "t", perf_result_get_id (result));
  g_variant_dict_insert (out, "wall_ns", "t", perf_result_get_wall_ns (result));
}

static gboolean
run_query (GVariant *in, GVariantDict *out, GError **error)
{
  const char *name = get_text (in, "name");
  gint64 n_names = get_number (in, "names", 0);
  g_autofree const char **labels = NULL;
  g_autoptr (PerfQuery) query = NULL;
  Work work = {
    .child = get_text (in, "child"),
    .event = get_text (in, "event"),
    .count = get_number (in, "count", 0),
    .pages = get_number (in, "pages", 0),
    .child_pages = get_number (in, "child_pages", 0),
    .helper_pages = get_number (in, "helper_pages", 0),
    .sleeps = get_number (in, "sleeps", 0),
    .sleep_us = get_number (in, "sleep_us", 1000),
  };

  g_variant_lookup (in, "labels", "^a&ay", &labels);
  work.labels = labels;
  /* So that the code itself causes no fault inside. */
  touch_pages (MIN (1, work.pages + work.child_pages + work.helper_pages));

  for (gint64 i = 0, n = get_number (in, "repeat", 1); i < n; i++)
    {
      g_autofree char *numbered =
          n_names > 0 ? g_strdup_printf ("%s%" G_GINT64_FORMAT, name, i % n_names) : NULL;

      g_clear_pointer (&query, perf_query_unref);
      work.name = numbered != NULL ? numbered : name;
      query = do_work (&work);
    }

  if (query != NULL && perf_query_get_result (query) != NULL)
    describe_result (perf_query_get_result (query), out);
  return TRUE;
}

static void
run_and_idle (gpointer data, gpointer barrier)
{
  perf_query_unref (perf_query_begin (counters, "pool"));
  pthread_barrier_wait (barrier);
}

/* Each of a pool's threads runs one query. They then stay, idle. */
static gboolean
run_pool (GVariant *in, GVariantDict *out, GError **error)
{
  static pthread_barrier_t barrier;
  static GThreadPool *pool;

  if (pool == NULL)
    {
      int n_threads = (int) get_number (in, "threads", 1);

      pthread_barrier_init (&barrier, NULL, n_threads + 1);
      pool = g_thread_pool_new (run_and_idle, &barrier, n_threads, TRUE, NULL);
    }
  for (int i = 0; i < g_thread_pool_get_max_threads (pool); i++)
    g_thread_pool_push (pool, pool, NULL);
  pthread_barrier_wait (&barrier);
  return TRUE;
}

static gboolean
run_settings (GVariant *in, GVariantDict *out, GError **error)
{
  g_autofree char *list = NULL;

  if (get_text (in, "events") != NULL &&
      !perf_events_counters_set_event_list (counters, get_text (in, "events"), error))
    return FALSE;
  if (get_number (in, "sample_every", 0) > 0)
    perf_events_counters_set_sample_every (counters, get_number (in, "sample_every", 0));
  if (get_number (in, "enabled", -1) >= 0)
    perf_events_counters_set_enabled (counters, get_number (in, "enabled", 0) != 0);

  list = perf_events_counters_dup_event_list (counters);
  g_variant_dict_insert (out, "enabled", "b", perf_events_counters_get_enabled (counters));
  g_variant_dict_insert (out, "events", "s", list);
  g_variant_dict_insert (out, "sample_every", "u",
                         perf_events_counters_get_sample_every (counters));
  return TRUE;
}

static gboolean
run_declare (GVariant *in, GVariantDict *out, GError **error)
{
  return perf_events_counters_declare_event (counters, get_text (in, "name"), get_text (in, "unit"),
                                             get_text (in, "description"), error);
}

static gboolean
run_connect (GVariant *in, GVariantDict *out, GError **error)
{
  perf_events_counters_connect_service (counters, get_text (in, "name"), get_text (in, "bus"));
  return TRUE;
}

static gboolean
run_disconnect (GVariant *in, GVariantDict *out, GError **error)
{
  perf_events_counters_disconnect_service (counters);
  return TRUE;
}

static gboolean
run_sync (GVariant *in, GVariantDict *out, GError **error)
{
  return perf_events_counters_sync (counters, get_number (in, "timeout_ms", 30000), error);
}

static gboolean
run_dropped (GVariant *in, GVariantDict *out, GError **error)
{
  g_variant_dict_insert (out, "dropped", "t", perf_events_counters_get_n_dropped (counters));
  return TRUE;
}

static const NamedCommand commands[] = {
  { "connect", run_connect },   { "declare", run_declare }, { "disconnect", run_disconnect },
  { "dropped", run_dropped },   { "pool", run_pool },       { "query", run_query },
  { "settings", run_settings }, { "sync", run_sync },
};

static Command
find_command (const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_str_equal (commands[i].name, name))
      return commands[i].run;
  for (const NamedCommand *command = process_commands; command->name != NULL; command++)
    if (g_str_equal (command->name, name))
      return command->run;
  g_error ("There is no command %s", name);
}

typedef struct
{
  Command run;
  GVariant *in;
  GVariantDict *out;
  GError **error;
  gboolean succeeded;
} Doomed;

static void *
run_doomed (void *data)
{
  Doomed *doomed = data;

  pthread_cancel (pthread_self ());
  doomed->succeeded = doomed->run (doomed->in, doomed->out, doomed->error);
  return NULL;
}

/* With the argument "cancelled", on a thread that dies at its first cancellation point. */
static gboolean
run_command (Command run, GVariant *in, GVariantDict *out, GError **error)
{
  Doomed doomed = { run, in, out, error };
  pthread_t thread;

  if (!get_number (in, "cancelled", FALSE))
    return run (in, out, error);

  g_assert_cmpint (pthread_create (&thread, NULL, run_doomed, &doomed), ==, 0);
  pthread_join (thread, NULL);
  return doomed.succeeded;
}

static void
obey (const char *line)
{
  g_auto (GVariantDict) out = G_VARIANT_DICT_INIT (NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) request =
      g_variant_parse (G_VARIANT_TYPE ("(sa{sv})"), line, NULL, NULL, &error);
  g_autoptr (GVariant) in = NULL;
  g_autoptr (GVariant) reply = NULL;
  g_autofree char *text = NULL;
  const char *name;

  g_assert_no_error (error);
  g_variant_get (request, "(&s@a{sv})", &name, &in);
  if (!run_command (find_command (name), in, &out, &error))
    g_variant_dict_insert (&out, "error", "s", error != NULL ? error->message : "cancelled");

  reply = g_variant_ref_sink (g_variant_dict_end (&out));
  text = g_variant_print (reply, TRUE);
  puts (text);
  fflush (stdout);
}

int
main (void)
{
  g_autofree char *line = NULL;
  size_t size = 0;

  counters = perf_events_counters_get_default ();
  while (getline (&line, &size, stdin) > 0)
    obey (line);
  return EXIT_SUCCESS;
}
