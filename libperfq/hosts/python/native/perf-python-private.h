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

/* _native.pyi describes the members that Python sees. All are owned, and most can be NULL. */
typedef struct
{
  PyObject ob_base;
  PerfPythonQuery *handle; /* NULL once it is finished */
  PyObject *scope;
  PyObject *carrier;
  PyObject *namer;
  PyObject *route;
  PyObject *mounted_at;
  PyObject *find_route;
  PyObject *routed;
  PyObject *start_response; /* the WSGI server's */
  const char *method;
  char status[sizeof "200"];
} PerfPythonRequest;

extern PyTypeObject perf_python_query_type;
extern PyTypeObject perf_python_request_type;
extern PyTypeObject perf_python_scope_type;
extern PerfEventsCounters *perf_python_counters;

/* Each file's part of the module. They return -1 with an exception set. */
int perf_python_add_body (PyObject *module);
int perf_python_add_context (PyObject *module);
int perf_python_add_query (PyObject *module);
int perf_python_add_request (PyObject *module);
int perf_python_add_wsgi (PyObject *module);

/* The UTF-8 of a string. Lone surrogates, as in a file's name, need a copy: @owner holds that. */
const char *perf_python_get_text (PyObject *string, PyObject **owner);

PerfPythonQuery *perf_python_query_new_root (const char *name);
void perf_python_query_end (PerfPythonQuery *self);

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

/* Entering returns what leaving takes, or NULL. Leaving keeps an exception that is on its way. */
PyObject *perf_python_scope_new (PyObject *inside);
PyObject *perf_python_scope_enter (PyObject *scope);
void perf_python_scope_leave (PyObject *scope, PyObject *outside);

/* None if it is not to be counted here. @method, @namer: (nullable) */
PyObject *perf_python_request_begin (PyObject *carrier, PyObject *method, PyObject *namer);
void perf_python_request_set_status (PerfPythonRequest *self, PyObject *status);
void perf_python_request_fail (PerfPythonRequest *self, PyObject *error_class);
/* Takes and returns @result, which is NULL if an exception is on its way. NULL if naming raised. */
PyObject *perf_python_request_finish (PerfPythonRequest *self, PyObject *result);

PyObject *perf_python_body_new (PerfPythonRequest *request, PyObject *parts);

/* Returns the function that is to be called in place of the one named, or NULL. */
typedef void *(*PerfPythonReplacer) (const char *name, void *data);

/* Changes where the loaded shared object at @path sends its calls. FALSE with errno on failure. */
gboolean perf_python_rebind (const char *path, PerfPythonReplacer replacer, void *data);

/* Returns a descriptor whose closing wakes the heir, or -1 with errno. */
int perf_python_start_heir (void);
