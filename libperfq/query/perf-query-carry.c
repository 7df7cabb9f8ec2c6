/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-query-carry.h"

#include "query/perf-query-private.h"

/* A callback, and the query to run it in. */
typedef struct
{
  PerfQuery *query; /* (nullable) this is one of its carriers */
  GCallback func;
  gpointer data;
  GDestroyNotify notify;
} Call;

static Call *
call_new (PerfQuery *query, GCallback func, gpointer data, GDestroyNotify notify)
{
  Call call = { query, func, data, notify };

  if (query != NULL)
    perf_query_add_carrier (query);
  return g_memdup2 (&call, sizeof call);
}

static void
call_free (gpointer data)
{
  Call *call = data;

  if (call->notify != NULL)
    call->notify (call->data);
  g_clear_pointer (&call->query, perf_query_remove_carrier);
  g_free (call);
}

static void
call_enter (const Call *call)
{
  if (call->query != NULL)
    perf_query_enter_carried (call->query);
}

static void
call_leave (const Call *call)
{
  if (call->query != NULL)
    perf_query_leave (call->query);
}

static GQuark
task_call_quark (void)
{
  return g_quark_from_static_string ("perfq-call");
}

static void
run_task (GTask *task, gpointer source, gpointer task_data, GCancellable *cancellable)
{
  Call *call = g_object_steal_qdata (G_OBJECT (task), task_call_quark ());

  call_enter (call);
  ((GTaskThreadFunc) call->func) (task, source, task_data, cancellable);
  call_leave (call);
  call_free (call);
}

/**
 * perf_query_run_in_thread: (skip)
 * @self: (nullable): the query to charge
 * @task: a task
 * @func: what the thread runs
 *
 * `g_task_run_in_thread()`, with the thread inside @self. The query outlasts
 * its last reference until @func has returned. The thread has left by the time
 * that the task's callback runs, unless the task returns on being cancelled, so
 * the callback can end the query and read its result.
 */
void
perf_query_run_in_thread (PerfQuery *self, GTask *task, GTaskThreadFunc func)
{
  g_return_if_fail (G_IS_TASK (task));
  g_return_if_fail (func != NULL);

  g_object_set_qdata_full (G_OBJECT (task), task_call_quark (),
                           call_new (self, G_CALLBACK (func), NULL, NULL), call_free);
  g_task_run_in_thread (task, run_task);
}

static void
run_item (gpointer item, gpointer user_data)
{
  Call *call = item;

  call_enter (call);
  ((GFunc) call->func) (call->data, user_data);
  call_leave (call);
  call_free (call);
}

/**
 * perfq_thread_pool_new: (skip)
 * @user_data: the second argument of each item's function
 * @max_threads: as for `g_thread_pool_new()`
 * @exclusive: as for `g_thread_pool_new()`
 * @error: why the threads could not be started
 *
 * Makes a `GThreadPool` whose items each run inside a query. Give it work with
 * [method@Query.push_to_pool] only; GLib's other functions work on it as usual.
 *
 * Returns: (transfer full): the pool, for `g_thread_pool_free()`
 */
GThreadPool *
perfq_thread_pool_new (gpointer user_data, int max_threads, gboolean exclusive, GError **error)
{
  return g_thread_pool_new_full (run_item, user_data, call_free, max_threads, exclusive, error);
}

/**
 * perf_query_push_to_pool: (skip)
 * @self: (nullable): the query to charge
 * @pool: a pool from [func@thread_pool_new]
 * @func: called with @data and the pool's user data
 * @data: the item
 * @error: as for `g_thread_pool_push()`
 *
 * Has one of the pool's threads run @func inside @self. The query outlasts its
 * last reference until then.
 *
 * Returns: %FALSE if a thread was wanted and could not be started; the item is queued all the same
 */
gboolean
perf_query_push_to_pool (PerfQuery *self,
                         GThreadPool *pool,
                         GFunc func,
                         gpointer data,
                         GError **error)
{
  g_return_val_if_fail (pool != NULL && pool->func == run_item, FALSE);
  g_return_val_if_fail (func != NULL, FALSE);

  return g_thread_pool_push (pool, call_new (self, G_CALLBACK (func), data, NULL), error);
}

static gboolean
run_source (gpointer data)
{
  Call *call = data;
  gboolean again;

  call_enter (call);
  again = ((GSourceFunc) call->func) (call->data);
  call_leave (call);
  return again;
}

/**
 * perf_query_set_source_callback: (skip)
 * @self: (nullable): the query to charge
 * @source: an idle, a timeout, or another source that takes a plain `GSourceFunc`
 * @func: the callback
 * @data: its argument
 * @notify: (nullable): frees @data
 *
 * `g_source_set_callback()`, with each call made inside @self. The query
 * outlasts its last reference until the source is destroyed. For callbacks with
 * more arguments, give [method@Query.wrap_closure] to `g_source_set_closure()`.
 */
void
perf_query_set_source_callback (PerfQuery *self,
                                GSource *source,
                                GSourceFunc func,
                                gpointer data,
                                GDestroyNotify notify)
{
  g_return_if_fail (source != NULL && func != NULL);

  g_source_set_callback (source, run_source, call_new (self, G_CALLBACK (func), data, notify),
                         call_free);
}

static void
enter_closure (gpointer query, GClosure *closure)
{
  perf_query_enter_carried (query);
}

static void
leave_closure (gpointer query, GClosure *closure)
{
  perf_query_leave (query);
}

static void
release_closure (gpointer query, GClosure *closure)
{
  perf_query_remove_carrier (query);
}

/**
 * perf_query_wrap_closure: (skip)
 * @self: (nullable): the query to charge
 * @closure: a closure that has no marshal guards yet
 *
 * Makes each call of @closure run inside @self: as the handler of a signal, or
 * the callback of a descriptor's or a child's source. The query outlasts its
 * last reference until the closure is finalised.
 *
 * Returns: (transfer none): @closure
 */
GClosure *
perf_query_wrap_closure (PerfQuery *self, GClosure *closure)
{
  g_return_val_if_fail (closure != NULL && closure->n_guards == 0, closure);

  if (self != NULL)
    {
      perf_query_add_carrier (self);
      g_closure_add_finalize_notifier (closure, self, release_closure);
      g_closure_add_marshal_guards (closure, self, enter_closure, self, leave_closure);
    }
  return closure;
}

/**
 * perf_query_wrap_async: (skip)
 * @self: (nullable): the query to charge
 * @callback: what to call when the operation is done
 * @user_data: its last argument
 *
 * Makes the user data for [func@async_ready]. The query outlasts its last
 * reference until @callback has run inside it.
 *
 * ```c
 * g_file_read_async (file, G_PRIORITY_DEFAULT, NULL,
 *                    perfq_async_ready, perf_query_wrap_async (query, on_read, request));
 * ```
 *
 * Returns: (transfer full): what [func@async_ready] must be given, once
 */
gpointer
perf_query_wrap_async (PerfQuery *self, GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_val_if_fail (callback != NULL, NULL);

  return call_new (self, G_CALLBACK (callback), user_data, NULL);
}

/**
 * perfq_async_ready: (skip)
 * @source: (nullable): the operation's object
 * @result: its result
 * @wrapped: from [method@Query.wrap_async]
 *
 * The `GAsyncReadyCallback` that runs a wrapped callback inside its query.
 */
void
perfq_async_ready (GObject *source, GAsyncResult *result, gpointer wrapped)
{
  Call *call = wrapped;

  g_return_if_fail (call != NULL);

  call_enter (call);
  ((GAsyncReadyCallback) call->func) (source, result, call->data);
  call_leave (call);
  call_free (call);
}
