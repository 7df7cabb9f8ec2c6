/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An asynchronous HTTP server in which each request is one query, although requests take turns on
 * the main loop and do part of their work on a worker thread.
 *
 * GET /pages/N touches N fresh pages in each of four places: the handler, a timer, the worker and
 * its completion callback. The server prints the page faults of each request. */

#include <libsoup/soup.h>
#include <perfq.h>
#include <sys/mman.h>

#define ROUTE "/pages/"
#define MAX_PAGES 10000

typedef struct
{
  SoupServerMessage *message; /* (owned) */
  PerfQuery *query;           /* (owned) */
  gsize n_pages;
} Request;

static void
do_some_work (const Request *request)
{
  gsize page_size = getpagesize ();
  gsize size = request->n_pages * page_size;
  char *memory = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  if (memory == MAP_FAILED)
    return;

  madvise (memory, size, MADV_NOHUGEPAGE);
  for (gsize offset = 0; offset < size; offset += page_size)
    memory[offset] = 1;
  munmap (memory, size);
}

static void
on_worker_done (GObject *source, GAsyncResult *result, gpointer user_data)
{
  Request *request = user_data;

  do_some_work (request);
  soup_server_message_set_status (request->message, SOUP_STATUS_NO_CONTENT, NULL);
  soup_server_message_unpause (request->message);

  perf_query_end (request->query);
  perf_query_unref (request->query);
  g_object_unref (request->message);
  g_free (request);
}

static void
run_worker (GTask *task, gpointer source, gpointer task_data, GCancellable *cancellable)
{
  do_some_work (task_data);
  g_task_return_boolean (task, TRUE);
}

static gboolean
on_timer (gpointer user_data)
{
  Request *request = user_data;
  gpointer wrapped = perf_query_wrap_async (request->query, on_worker_done, request);
  g_autoptr (GTask) task = g_task_new (NULL, NULL, perfq_async_ready, wrapped);

  do_some_work (request);
  g_task_set_task_data (task, request, NULL);
  perf_query_run_in_thread (request->query, task, run_worker);
  return G_SOURCE_REMOVE;
}

static void
on_request (SoupServer *server,
            SoupServerMessage *message,
            const char *path,
            GHashTable *parameters,
            gpointer counters)
{
  g_autoptr (GSource) timer = NULL;
  Request *request;
  guint64 n_pages;

  if (!g_str_has_prefix (path, ROUTE) ||
      !g_ascii_string_to_unsigned (path + strlen (ROUTE), 10, 1, MAX_PAGES, &n_pages, NULL))
    {
      soup_server_message_set_status (message, SOUP_STATUS_NOT_FOUND, NULL);
      return;
    }

  request = g_new (Request, 1);
  request->message = g_object_ref (message);
  request->n_pages = n_pages;
  /* Named after the route, so that its requests share a row of statistics. */
  request->query = perf_query_new (counters, "GET " ROUTE "N", NULL);
  perf_query_set_label (request->query, "path", path);

  perf_query_enter (request->query);
  do_some_work (request);
  soup_server_message_pause (message);
  timer = g_timeout_source_new (10);
  perf_query_set_source_callback (request->query, timer, on_timer, request, NULL);
  g_source_attach (timer, NULL);
  /* What the main loop does next belongs to other requests. */
  perf_query_leave (request->query);
}

static void
on_query_finished (PerfEventsCounters *counters, PerfResult *result, gpointer user_data)
{
  guint64 faults;

  if (perf_result_get_value (result, "page-faults", &faults))
    g_print ("%s: %" G_GUINT64_FORMAT " page faults on %u threads\n",
             perf_result_get_label (result, "path"), faults, perf_result_get_n_threads (result));
}

int
main (void)
{
  PerfEventsCounters *counters = perf_events_counters_get_default ();
  g_autoptr (SoupServer) server = soup_server_new (NULL, NULL);
  g_autoptr (GError) error = NULL;
  g_autoslist (GUri) addresses = NULL;

  perf_events_counters_connect_service (counters, "example-server", NULL);
  perf_events_counters_attach (counters, NULL);
  g_signal_connect (counters, "query-finished", G_CALLBACK (on_query_finished), NULL);

  soup_server_add_handler (server, NULL, on_request, counters, NULL);
  if (!soup_server_listen_local (server, 0, SOUP_SERVER_LISTEN_IPV4_ONLY, &error))
    {
      g_printerr ("%s\n", error->message);
      return 1;
    }

  addresses = soup_server_get_uris (server);
  g_print ("Try http://127.0.0.1:%d" ROUTE "100\n", g_uri_get_port (addresses->data));
  for (;;)
    g_main_context_iteration (NULL, TRUE);
}
