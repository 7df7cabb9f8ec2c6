/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <perfq.h>

/* Python's tables hold functions of every calling convention as one type. */
#define PERF_PYTHON_FUNC(func) ((PyCFunction) (void (*) (void)) (func))

/* One that was made while counting was on. The interpreter's lock guards it. */
typedef struct _PerfPythonQuery PerfPythonQuery;
struct _PerfPythonQuery
{
  PyObject ob_base;
  PerfQuery *query;       /* (owned) */
  PerfPythonQuery *outer; /* (owned) (nullable) takes over the work that outlives this one */
  gboolean ended;
};

extern PyTypeObject perf_python_query_type;
extern PyTypeObject perf_python_scope_type;
extern PerfEventsCounters *perf_python_counters;

/* Each file's part of the module. They return -1 with an exception set. */
int perf_python_add_context (PyObject *module);
int perf_python_add_query (PyObject *module);

static inline PerfPythonQuery *
perf_python_query_find_open (PerfPythonQuery *self)
{
  while (self != NULL && self->ended)
    self = self->outer;
  return self;
}

/* The open query of the running context, or NULL. The context keeps it alive. */
PerfPythonQuery *perf_python_context_get (void);
/* @query: (nullable) */
int perf_python_context_set (PerfPythonQuery *query);
/* Moves this thread into the query of the running context. */
void perf_python_context_follow (void);
/* Has the package hook whatever schedulers and frameworks have been imported since the last call.
 */
int perf_python_context_prepare (void);

/* Returns the function that is to be called in place of the one named, or NULL. */
typedef void *(*PerfPythonReplacer) (const char *name, void *data);

/* Changes where the loaded shared object at @path sends its calls. FALSE with errno on failure. */
gboolean perf_python_rebind (const char *path, PerfPythonReplacer replacer, void *data);

/* Returns a descriptor whose closing wakes the heir, or -1 with errno. */
int perf_python_start_heir (void);
