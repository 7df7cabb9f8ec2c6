/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The call of the WSGI middleware. Every request makes it, also while counting is off. */

#include "perf-python-private.h"

#include <structmember.h>

typedef struct
{
  PyObject ob_base;
  PyObject *app;         /* (owned) (nullable) */
  PyObject *namer;       /* (owned) (nullable) */
  PyObject *follow_file; /* (owned) (nullable) */
} Middleware;

static PyObject *method_key;
static PyObject *file_wrapper_key;

static PyObject *
start_response (PerfPythonRequest *request,
                PyObject *const *args,
                Py_ssize_t n_args,
                PyObject *keywords)
{
  if (n_args > 0)
    perf_python_request_set_status (request, args[0]);
  return PyObject_Vectorcall (request->start_response, args, n_args, keywords);
}

static PyObject *
call_application (PyObject *app, PerfPythonRequest *request)
{
  static PyMethodDef method = { "start_response", PERF_PYTHON_FUNC (start_response),
                                METH_FASTCALL | METH_KEYWORDS };
  PyObject *args[] = { request->carrier, PyCFunction_New (&method, (PyObject *) request) };
  PyObject *outside = args[1] != NULL ? perf_python_scope_enter (request->scope) : NULL;
  PyObject *body = NULL;

  if (outside != NULL)
    {
      body = PyObject_Vectorcall (app, args, G_N_ELEMENTS (args), NULL);
      perf_python_scope_leave (request->scope, outside);
    }
  Py_XDECREF (args[1]);
  return body;
}

static PyObject *
serve_request (Middleware *self, PerfPythonRequest *request)
{
  PyObject *body = call_application (self->app, request);
  PyObject *followed;

  if (body == NULL)
    perf_python_request_fail (request, PyErr_Occurred ());
  if (body == NULL || PyList_CheckExact (body) || PyTuple_CheckExact (body))
    return perf_python_request_finish (request, body);

  if ((PyObject *) Py_TYPE (body) == PyDict_GetItem (request->carrier, file_wrapper_key))
    followed = PyObject_CallFunctionObjArgs (self->follow_file, request, body, NULL);
  else
    followed = perf_python_body_new (request, body);
  Py_DECREF (body);
  return followed;
}

static PyObject *
call_middleware (Middleware *self, PyObject *args, PyObject *keywords)
{
  static char *names[] = { (char *) "environ", (char *) "start_response", NULL };
  PyObject *carrier, *respond, *request, *body;

  if (self->app == NULL)
    return PyErr_Format (PyExc_AttributeError, "the middleware has no app");
  if (keywords == NULL && !perf_events_counters_get_enabled (perf_python_counters))
    return PyObject_Call (self->app, args, NULL);

  if (!PyArg_ParseTupleAndKeywords (args, keywords, "OO", names, &carrier, &respond))
    return NULL;
  request = perf_python_request_begin (carrier, PyDict_GetItem (carrier, method_key), self->namer);
  if (request == NULL)
    return NULL;

  if (request != Py_None)
    {
      ((PerfPythonRequest *) request)->start_response = Py_NewRef (respond);
      body = serve_request (self, (PerfPythonRequest *) request);
    }
  else
    body = PyObject_CallFunctionObjArgs (self->app, carrier, respond, NULL);
  Py_DECREF (request);
  return body;
}

static int
visit_middleware (Middleware *self, visitproc visit, void *arg)
{
  Py_VISIT (self->app);
  Py_VISIT (self->namer);
  Py_VISIT (self->follow_file);
  return 0;
}

static void
free_middleware (Middleware *self)
{
  PyObject_GC_UnTrack (self);
  Py_XDECREF (self->app);
  Py_XDECREF (self->namer);
  Py_XDECREF (self->follow_file);
  Py_TYPE (self)->tp_free (self);
}

static PyMemberDef middleware_members[] = {
  { "app", T_OBJECT_EX, offsetof (Middleware, app) },
  { "_namer", T_OBJECT_EX, offsetof (Middleware, namer) },
  { "_follow_file", T_OBJECT_EX, offsetof (Middleware, follow_file) },
  { NULL },
};

static PyTypeObject middleware_type = {
  .ob_base = { PyObject_HEAD_INIT (NULL) 0 },
  .tp_name = "perfq._native.WSGICall",
  .tp_basicsize = sizeof (Middleware),
  .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
  .tp_new = PyType_GenericNew,
  .tp_dealloc = (destructor) free_middleware,
  .tp_traverse = (traverseproc) visit_middleware,
  .tp_call = (ternaryfunc) call_middleware,
  .tp_members = middleware_members,
};

int
perf_python_add_wsgi (PyObject *module)
{
  method_key = PyUnicode_InternFromString ("REQUEST_METHOD");
  file_wrapper_key = PyUnicode_InternFromString ("wsgi.file_wrapper");
  if (method_key == NULL || file_wrapper_key == NULL)
    return -1;
  return PyModule_AddType (module, &middleware_type);
}
