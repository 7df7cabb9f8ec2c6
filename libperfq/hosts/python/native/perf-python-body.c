/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A response's body. Its steps are part of the request, which ends when it is closed. */

#include "perf-python-private.h"

typedef struct
{
  PyObject ob_base;
  PerfPythonRequest *request; /* (owned) */
  PyObject *parts;            /* (owned) */
  PyObject *steps;            /* (owned) (nullable) */
} Body;

static PyObject *close_name;

static PyObject *
make_next_part (Body *self)
{
  PyObject *outside = perf_python_scope_enter (self->request->scope);
  PyObject *part = NULL;

  if (outside == NULL)
    return NULL;

  if (self->steps == NULL)
    self->steps = PyObject_GetIter (self->parts);
  if (self->steps != NULL)
    part = PyIter_Next (self->steps);
  if (part == NULL && PyErr_Occurred ())
    perf_python_request_fail (self->request, PyErr_Occurred ());
  perf_python_scope_leave (self->request->scope, outside);
  return part;
}

static PyObject *
close_parts (PyObject *parts)
{
  PyObject *method = PyObject_GetAttr (parts, close_name);
  PyObject *result;

  if (method == NULL && PyErr_ExceptionMatches (PyExc_AttributeError))
    {
      PyErr_Clear ();
      Py_RETURN_NONE;
    }

  result = method != NULL ? PyObject_CallNoArgs (method) : NULL;
  Py_XDECREF (method);
  return result;
}

static PyObject *
close_body (Body *self, PyObject *unused)
{
  PyObject *outside = perf_python_scope_enter (self->request->scope);
  PyObject *result = NULL;

  if (outside != NULL)
    {
      result = close_parts (self->parts);
      perf_python_scope_leave (self->request->scope, outside);
    }
  return perf_python_request_finish (self->request, result);
}

static Py_ssize_t
count_parts (Body *self)
{
  return PyObject_Size (self->parts);
}

static int
visit_body (Body *self, visitproc visit, void *arg)
{
  Py_VISIT (self->request);
  Py_VISIT (self->parts);
  Py_VISIT (self->steps);
  return 0;
}

/* Test clients, and some middleware, never close a body. */
static void
finalize_body (Body *self)
{
  PyObject *type, *value, *traceback;

  if (self->request->handle == NULL)
    return;

  PyErr_Fetch (&type, &value, &traceback);
  if (perf_python_request_finish (self->request, Py_NewRef (Py_None)) != NULL)
    Py_DECREF (Py_None);
  else
    PyErr_WriteUnraisable (NULL);
  PyErr_Restore (type, value, traceback);
}

static void
free_body (Body *self)
{
  if (PyObject_CallFinalizerFromDealloc ((PyObject *) self) != 0)
    return;

  PyObject_GC_UnTrack (self);
  Py_DECREF (self->request);
  Py_DECREF (self->parts);
  Py_XDECREF (self->steps);
  PyObject_GC_Del (self);
}

static PyMethodDef body_methods[] = {
  { "close", PERF_PYTHON_FUNC (close_body), METH_NOARGS },
  { NULL },
};

static PyTypeObject body_type = {
  .ob_base = { PyObject_HEAD_INIT (NULL) 0 },
  .tp_name = "perfq._native.Body",
  .tp_basicsize = sizeof (Body),
  .tp_flags = Py_TPFLAGS_HAVE_GC,
  .tp_dealloc = (destructor) free_body,
  .tp_finalize = (destructor) finalize_body,
  .tp_traverse = (traverseproc) visit_body,
  .tp_iter = PyObject_SelfIter,
  .tp_iternext = (iternextfunc) make_next_part,
  .tp_methods = body_methods,
};

static PySequenceMethods sized_methods = { .sq_length = (lenfunc) count_parts };

/* A server may take the Content-Length from a body of one part. */
static PyTypeObject sized_body_type = {
  .ob_base = { PyObject_HEAD_INIT (NULL) 0 },
  .tp_name = "perfq._native.SizedBody",
  .tp_base = &body_type,
  .tp_as_sequence = &sized_methods,
};

PyObject *
perf_python_body_new (PerfPythonRequest *request, PyObject *parts)
{
  gboolean is_sized = PyType_GetSlot (Py_TYPE (parts), Py_sq_length) != NULL;
  Body *self = (Body *) PyType_GenericAlloc (is_sized ? &sized_body_type : &body_type, 0);

  if (self == NULL)
    return NULL;

  self->request = (PerfPythonRequest *) Py_NewRef (request);
  self->parts = Py_NewRef (parts);
  return (PyObject *) self;
}

static PyObject *
follow_body (PyObject *module, PyObject *args)
{
  PerfPythonRequest *request;
  PyObject *parts;

  if (!PyArg_ParseTuple (args, "O!O", &perf_python_request_type, &request, &parts))
    return NULL;
  return perf_python_body_new (request, parts);
}

int
perf_python_add_body (PyObject *module)
{
  static PyMethodDef functions[] = {
    { "follow_body", follow_body, METH_VARARGS },
    { NULL },
  };

  close_name = PyUnicode_InternFromString ("close");
  if (close_name == NULL || PyType_Ready (&sized_body_type) != 0)
    return -1;
  return PyModule_AddFunctions (module, functions);
}
