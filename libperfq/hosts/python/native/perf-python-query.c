/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A query and its result, as the package's own classes use them. */

#include "perf-python-private.h"

const char *
perf_python_get_text (PyObject *string, PyObject **owner)
{
  const char *text = PyUnicode_AsUTF8 (string);

  if (text != NULL || !PyErr_ExceptionMatches (PyExc_UnicodeEncodeError))
    return text;

  PyErr_Clear ();
  *owner = PyUnicode_AsEncodedString (string, "utf-8", "replace");
  return *owner != NULL ? PyBytes_AS_STRING (*owner) : NULL;
}

static PyObject *
wrap_new_query (const char *name, PerfQuery *parent, PerfPythonQuery *outer)
{
  PerfPythonQuery *self = PyObject_New (PerfPythonQuery, &perf_python_query_type);

  if (self == NULL)
    return NULL;

  self->outer = (PerfPythonQuery *) Py_XNewRef (outer);
  self->ended = FALSE;
  self->query = perf_query_new (perf_python_counters, name, parent);
  return (PyObject *) self;
}

PerfPythonQuery *
perf_python_query_new_root (const char *name)
{
  return (PerfPythonQuery *) wrap_new_query (name, NULL, NULL);
}

static PyObject *
begin_query (PyObject *module, PyObject *name)
{
  PyObject *owner = NULL;
  PerfPythonQuery *outer;
  const char *text;
  PyObject *self;

  if (!perf_events_counters_get_enabled (perf_python_counters))
    Py_RETURN_NONE;
  if (perf_python_context_prepare () != 0 || (text = perf_python_get_text (name, &owner)) == NULL)
    return NULL;

  /* Without a query of ours, the thread may be in one that was begun in C or through GObject. */
  perf_python_context_follow ();
  outer = perf_python_context_get ();
  self = wrap_new_query (text, outer != NULL ? outer->query : perf_query_get_current (), outer);
  Py_XDECREF (owner);
  if (self != NULL && perf_python_context_set ((PerfPythonQuery *) self) != 0)
    Py_CLEAR (self);
  return self;
}

/* The variable need not be reset, here or in any copy of the context: an ended query stands for its
 * outer one. */
void
perf_python_query_end (PerfPythonQuery *self)
{
  self->ended = TRUE;
  perf_query_end_now (self->query);

  /* Or tasks that each start the next would make a chain without end. */
  Py_XSETREF (self->outer, (PerfPythonQuery *) Py_XNewRef (perf_python_query_find_open (self)));
  perf_python_context_follow ();
}

static PyObject *
end_query (PerfPythonQuery *self, PyObject *unused)
{
  perf_python_query_end (self);
  Py_RETURN_NONE;
}

static void
free_query (PerfPythonQuery *self)
{
  perf_query_unref (self->query);
  Py_XDECREF (self->outer);
  PyObject_Free (self);
}

static PyObject *
set_label (PerfPythonQuery *self, PyObject *const *args, Py_ssize_t n_args)
{
  PyObject *owners[2] = { NULL };
  PyObject *stored = NULL;
  const char *key, *value;

  if (n_args != 2)
    return PyErr_Format (PyExc_TypeError, "set_label() takes a key and a value");

  if ((key = perf_python_get_text (args[0], &owners[0])) != NULL &&
      (value = perf_python_get_text (args[1], &owners[1])) != NULL)
    stored = PyBool_FromLong (perf_query_set_label (self->query, key, value));
  Py_XDECREF (owners[0]);
  Py_XDECREF (owners[1]);
  return stored;
}

static PyObject *
get_id (PerfPythonQuery *self, PyObject *unused)
{
  return PyLong_FromUnsignedLongLong (perf_query_get_id (self->query));
}

/* Takes @item. */
static void
append_or_clear (PyObject **list, PyObject *item)
{
  if (item == NULL || PyList_Append (*list, item) != 0)
    Py_CLEAR (*list);
  Py_XDECREF (item);
}

static PyObject *
describe_result (PerfPythonQuery *self, PyObject *unused)
{
  PerfResult *result = perf_query_get_result (self->query);
  g_auto (GStrv) keys = NULL;
  PyObject *events, *labels;

  if (result == NULL)
    Py_RETURN_NONE;

  events = PyList_New (0);
  for (guint i = 0; events != NULL && i < perf_result_get_n_events (result); i++)
    append_or_clear (&events, PyUnicode_FromString (
                                  perf_event_info_get_name (perf_result_get_event (result, i))));

  keys = perf_result_dup_label_keys (result);
  labels = PyList_New (0);
  for (char **key = keys; labels != NULL && *key != NULL; key++)
    append_or_clear (&labels, Py_BuildValue ("ss", *key, perf_result_get_label (result, *key)));

  return Py_BuildValue ("sKKNN", perf_result_get_name (result),
                        (unsigned long long) perf_result_get_parent_id (result),
                        (unsigned long long) perf_result_get_wall_ns (result), events, labels);
}

static PyObject *
read_event (PerfPythonQuery *self, PyObject *args)
{
  PerfResult *result = perf_query_get_result (self->query);
  g_autoptr (PerfEventValue) value = NULL;
  const char *event;
  guint64 count;
  int own;

  if (!PyArg_ParseTuple (args, "sp", &event, &own))
    return NULL;

  if (result != NULL && own)
    value = perf_result_dup_self_event_value (result, event);
  else if (result != NULL)
    value = perf_result_dup_event_value (result, event);
  if (value == NULL)
    return Py_BuildValue ("OOO", Py_None, Py_None, Py_None);

  return Py_BuildValue ("Nsz",
                        perf_event_value_get_value (value, &count)
                            ? PyLong_FromUnsignedLongLong (count)
                            : Py_NewRef (Py_None),
                        perf_event_status_to_string (perf_event_value_get_status (value)),
                        perf_event_value_get_reason (value));
}

static PyObject *
read_metric (PerfPythonQuery *self, PyObject *name)
{
  PerfResult *result = perf_query_get_result (self->query);
  const char *text = PyUnicode_AsUTF8 (name);
  double value;

  if (text == NULL)
    return NULL;
  if (result == NULL || !perf_result_get_metric (result, text, &value))
    Py_RETURN_NONE;
  return PyFloat_FromDouble (value);
}

static PyMethodDef query_methods[] = {
  { "describe_result", PERF_PYTHON_FUNC (describe_result), METH_NOARGS },
  { "end", PERF_PYTHON_FUNC (end_query), METH_NOARGS },
  { "get_id", PERF_PYTHON_FUNC (get_id), METH_NOARGS },
  { "read_event", PERF_PYTHON_FUNC (read_event), METH_VARARGS },
  { "read_metric", PERF_PYTHON_FUNC (read_metric), METH_O },
  { "set_label", PERF_PYTHON_FUNC (set_label), METH_FASTCALL },
  { NULL },
};

PyTypeObject perf_python_query_type = {
  .ob_base = { PyObject_HEAD_INIT (NULL) 0 },
  .tp_name = "perfq._native.Handle",
  .tp_basicsize = sizeof (PerfPythonQuery),
  .tp_dealloc = (destructor) free_query,
  .tp_methods = query_methods,
};

int
perf_python_add_query (PyObject *module)
{
  static PyMethodDef functions[] = {
    { "begin", begin_query, METH_O },
    { NULL },
  };

  if (PyModule_AddType (module, &perf_python_query_type) != 0)
    return -1;
  return PyModule_AddFunctions (module, functions);
}
