/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-types.h"

G_BEGIN_DECLS

PERFQ_EXPORT
void perf_query_run_in_thread (PerfQuery *self, GTask *task, GTaskThreadFunc func);

PERFQ_EXPORT
GThreadPool *
perfq_thread_pool_new (gpointer user_data, int max_threads, gboolean exclusive, GError **error);
PERFQ_EXPORT
gboolean perf_query_push_to_pool (PerfQuery *self,
                                  GThreadPool *pool,
                                  GFunc func,
                                  gpointer data,
                                  GError **error);

PERFQ_EXPORT
void perf_query_set_source_callback (PerfQuery *self,
                                     GSource *source,
                                     GSourceFunc func,
                                     gpointer data,
                                     GDestroyNotify notify);
PERFQ_EXPORT
GClosure *perf_query_wrap_closure (PerfQuery *self, GClosure *closure);

PERFQ_EXPORT
gpointer perf_query_wrap_async (PerfQuery *self, GAsyncReadyCallback callback, gpointer user_data);
PERFQ_EXPORT
void perfq_async_ready (GObject *source, GAsyncResult *result, gpointer wrapped);

G_END_DECLS
