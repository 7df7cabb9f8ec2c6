/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One HTTP request, whichever middleware counts it. It is always a root, since a server may start
 * it in a context that is left over from another request. */

#include "perf-python-private.h"

#include <structmember.h>

static PyObject *request_key;
static PyObject *before_request; /* (nullable) */

/* A client can send any word, and each would be a row of statistics. */
static const char *
find_method (PyObject *word)
{
  static const char *const methods[] = {
    "GET",      "HEAD",      "POST",   "PUT",    "PATCH",  "DELETE", "OPTIONS",
    "CONNECT",  "TRACE",     "QUERY",  "COPY",   "LOCK",   "MKCOL",  "MOVE",
    "PROPFIND", "PROPPATCH", "REPORT", "SEARCH", "UNLOCK",
  };

  for (gsize i = 0; word != NULL && PyUnicode_Check (word) && i < G_N_ELEMENTS (methods); i++)
    if (PyUnicode_CompareWithASCIIString (word, methods[i]) == 0)
      return methods[i];
  return "OTHER";
}

static int
run_before_request (void)
{
  PyObject *function = g_steal_pointer (&before_request);
  PyObject *result = PyObject_CallNoArgs (function);

  Py_DECREF (function);
  if (result == NULL)
    return -1;
  Py_DECREF (result);
  return 0;
}

PyObject *
perf_python_request_begin (PyObject *carrier, PyObject *method, PyObject *namer)
{
  PerfPythonRequest *self;
  int is_counted;

  if (!perf_events_counters_get_enabled (perf_python_counters))
    Py_RETURN_NONE;
  if ((is_counted = PySequence_Contains (carrier, request_key)) > 0)
    Py_RETURN_NONE;
  if (is_counted < 0 || perf_python_context_prepare () != 0 ||
      (G_UNLIKELY (before_request != NULL) && run_before_request () != 0))
    return NULL;

  self = (PerfPythonRequest *) PyType_GenericAlloc (&perf_python_request_type, 0);
  if (self == NULL)
    return NULL;

  self->method = find_method (method);
  self->carrier = Py_NewRef (carrier);
  self->namer = namer != Py_None ? Py_XNewRef (namer) : NULL;
  self->mounted_at = PyUnicode_New (0, 0);
  if ((self->handle = perf_python_query_new_root (self->method)) == NULL ||
      (self->scope = perf_python_scope_new ((PyObject *) self->handle)) == NULL ||
      PyObject_SetItem (carrier, request_key, (PyObject *) self) != 0)
    Py_CLEAR (self);
  return (PyObject *) self;
}

static PyObject *
begin_request (PyObject *module, PyObject *const *args, Py_ssize_t n_args)
{
  if (n_args != 3)
    return PyErr_Format (PyExc_TypeError, "begin_request() takes a carrier, a method and a namer");
  return perf_python_request_begin (args[0], args[1], args[2]);
}

static PyObject *
call_before_request (PyObject *module, PyObject *function)
{
  Py_XSETREF (before_request, Py_NewRef (function));
  Py_RETURN_NONE;
}

static void
name_by_route (PerfQuery *query, const char *method, const char *route)
{
  char *name = g_malloc (strlen (method) + strlen (route) + sizeof " ");

  stpcpy (stpcpy (stpcpy (name, method), " "), route);
  perf_query_set_name (query, name);
  g_free (name);
}

/* Takes @string, which is None if there is none, and NULL on an exception. @method: (nullable) */
static gboolean
take_name (PerfQuery *query, const char *method, PyObject *string)
{
  PyObject *owner = NULL;
  const char *text = NULL;

  if (string != NULL && string != Py_None)
    text = perf_python_get_text (string, &owner);

  if (text != NULL && method != NULL)
    name_by_route (query, method, text);
  else if (text != NULL)
    perf_query_set_name (query, text);

  Py_XDECREF (owner);
  Py_XDECREF (string);
  return text != NULL;
}

static void
name_request (PerfPythonRequest *self, PerfQuery *query)
{
  PyObject *route;

  if (self->namer != NULL &&
      take_name (query, NULL, PyObject_CallOneArg (self->namer, self->carrier)))
    return;

  if (PyErr_Occurred ())
    route = NULL;
  else if (self->find_route != NULL && self->routed != NULL)
    route = PyObject_CallOneArg (self->find_route, self->routed);
  else
    route = Py_XNewRef (self->route);
  if (!take_name (query, self->method, route))
    name_by_route (query, self->method, "(no route)");
}

PyObject *
perf_python_request_finish (PerfPythonRequest *self, PyObject *result)
{
  PerfPythonQuery *handle = g_steal_pointer (&self->handle);
  PyObject *type, *value, *traceback;

  if (handle == NULL)
    return result;

  PyErr_Fetch (&type, &value, &traceback);
  /* The application may have taken it out. */
  if (PyObject_DelItem (self->carrier, request_key) != 0)
    PyErr_Clear ();
  if (self->status[0] != '\0')
    perf_query_set_label (handle->query, "status", self->status);
  name_request (self, handle->query);

  /* Naming runs Python, so a signal's KeyboardInterrupt or SystemExit can come from it. */
  if (PyErr_Occurred ())
    {
      Py_CLEAR (result);
      Py_XDECREF (type);
      Py_XDECREF (value);
      Py_XDECREF (traceback);
      PyErr_Fetch (&type, &value, &traceback);
    }
  Py_CLEAR (self->routed);

  perf_python_query_end (handle);
  Py_DECREF (handle);
  PyErr_Restore (type, value, traceback);
  return result;
}

void
perf_python_request_fail (PerfPythonRequest *self, PyObject *error_class)
{
  if (self->handle != NULL)
    {
      const char *name = ((PyTypeObject *) error_class)->tp_name;
      const char *dot = strrchr (name, '.');

      perf_query_set_label (self->handle->query, "exception", dot != NULL ? dot + 1 : name);
    }

  /* That is what a server answers. Cancellation is no Exception, and gets no answer. */
  if (self->status[0] == '\0' && PyErr_GivenExceptionMatches (error_class, PyExc_Exception))
    g_strlcpy (self->status, "500", sizeof self->status);
}

/* Whatever is wrong with a status is for the server to say. */
void
perf_python_request_set_status (PerfPythonRequest *self, PyObject *status)
{
  const char *text = PyUnicode_AsUTF8 (status);

  if (text != NULL)
    g_strlcpy (self->status, text, sizeof self->status);
  else
    PyErr_Clear ();
}

static PyObject *
finish_request (PerfPythonRequest *self, PyObject *unused)
{
  return perf_python_request_finish (self, Py_NewRef (Py_None));
}

static PyObject *
fail_request (PerfPythonRequest *self, PyObject *error)
{
  perf_python_request_fail (self, (PyObject *) Py_TYPE (error));
  Py_RETURN_NONE;
}

static PyObject *
set_status (PerfPythonRequest *self, PyObject *status)
{
  perf_python_request_set_status (self, status);
  Py_RETURN_NONE;
}

static int
visit_request (PerfPythonRequest *self, visitproc visit, void *arg)
{
  PyObject *held[] = {
    self->carrier, self->namer, self->find_route, self->routed, self->start_response,
  };

  for (gsize i = 0; i < G_N_ELEMENTS (held); i++)
    Py_VISIT (held[i]);
  return 0;
}

static void
free_request (PerfPythonRequest *self)
{
  PyObject *held[] = {
    self->carrier, self->namer,          self->find_route,
    self->routed,  self->start_response, self->route,
    self->scope,   self->mounted_at,     (PyObject *) self->handle,
  };

  PyObject_GC_UnTrack (self);
  for (gsize i = 0; i < G_N_ELEMENTS (held); i++)
    Py_XDECREF (held[i]);
  PyObject_GC_Del (self);
}

static PyMethodDef request_methods[] = {
  { "fail", PERF_PYTHON_FUNC (fail_request), METH_O },
  { "finish", PERF_PYTHON_FUNC (finish_request), METH_NOARGS },
  { "set_status", PERF_PYTHON_FUNC (set_status), METH_O },
  { NULL },
};

static PyMemberDef request_members[] = {
  { "carrier", T_OBJECT_EX, offsetof (PerfPythonRequest, carrier), READONLY },
  { "find_route", T_OBJECT_EX, offsetof (PerfPythonRequest, find_route) },
  { "mounted_at", T_OBJECT_EX, offsetof (PerfPythonRequest, mounted_at) },
  { "route", T_OBJECT_EX, offsetof (PerfPythonRequest, route) },
  { "routed", T_OBJECT_EX, offsetof (PerfPythonRequest, routed) },
  { "scope", T_OBJECT_EX, offsetof (PerfPythonRequest, scope), READONLY },
  { NULL },
};

/* Each cycle through a request also goes through a dictionary, which the collector can clear. */
PyTypeObject perf_python_request_type = {
  .ob_base = { PyObject_HEAD_INIT (NULL) 0 },
  .tp_name = "perfq._native.Request",
  .tp_basicsize = sizeof (PerfPythonRequest),
  .tp_flags = Py_TPFLAGS_HAVE_GC,
  .tp_dealloc = (destructor) free_request,
  .tp_traverse = (traverseproc) visit_request,
  .tp_methods = request_methods,
  .tp_members = request_members,
};

int
perf_python_add_request (PyObject *module)
{
  static PyMethodDef functions[] = {
    { "begin_request", PERF_PYTHON_FUNC (begin_request), METH_FASTCALL },
    { "call_before_request", call_before_request, METH_O },
    { NULL },
  };

  request_key = PyUnicode_InternFromString ("perfq.request");
  if (PyModule_AddObjectRef (module, "KEY", request_key) != 0 ||
      PyModule_AddType (module, &perf_python_request_type) != 0)
    return -1;
  return PyModule_AddFunctions (module, functions);
}
