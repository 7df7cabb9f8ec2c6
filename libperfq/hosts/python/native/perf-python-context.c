/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A context variable says which query some work belongs to, and each thread is kept inside the
 * query of the context that it is running. Python tells nobody when that context changes, so this
 * hooks the three ways in which it does: Context.run(), the C calls, and a greenlet's switch. */

#include "perf-python-private.h"

typedef struct
{
  PerfQuery *entered; /* (owned) (nullable) */
  gboolean traces_greenlets;
} Thread;

static _Thread_local Thread this_thread;

static PyObject *variable;       /* holds a query or None */
static PyObject *on_import;      /* (nullable) */
static PyObject *greenlet_trace; /* (nullable) greenlet.settrace */
static PyObject *greenlet_adopt; /* (nullable) */

static PyObject *
get_variable (void)
{
  PyObject *value = NULL;

  PyContextVar_Get (variable, Py_None, &value);
  if (value == NULL)
    return Py_None;
  Py_DECREF (value);
  return value;
}

static PerfPythonQuery *
cast_to_query (PyObject *value)
{
  return Py_IS_TYPE (value, &perf_python_query_type) ? (PerfPythonQuery *) value : NULL;
}

PerfPythonQuery *
perf_python_context_get (void)
{
  return perf_python_query_find_open (cast_to_query (get_variable ()));
}

/* Called after the switch, with the tracer that it replaced, the event, and both greenlets. */
static PyObject *
trace_switch (PyObject *replaced, PyObject *const *args, Py_ssize_t n_args)
{
  PyObject *next = PyCell_GET (replaced);

  /* greenlet drops a tracer that raises, and throws the exception into the application. */
  if (this_thread.entered != NULL && PyThreadState_Get ()->context == NULL && n_args == 2)
    {
      PyObject *result = PyObject_CallObject (greenlet_adopt, args[1]);

      if (result == NULL)
        PyErr_WriteUnraisable (greenlet_adopt);
      Py_XDECREF (result);
    }

  perf_python_context_follow ();
  if (next == NULL || next == Py_None)
    Py_RETURN_NONE;
  return PyObject_Vectorcall (next, args, n_args, NULL);
}

/* greenlet has a tracer for each thread. */
G_GNUC_NO_INLINE static void
trace_this_thread (void)
{
  static PyMethodDef method = { "trace_switch", PERF_PYTHON_FUNC (trace_switch), METH_FASTCALL };
  PyObject *type, *value, *traceback;
  PyObject *cell, *tracer, *replaced;

  this_thread.traces_greenlets = TRUE;
  PyErr_Fetch (&type, &value, &traceback);
  cell = PyCell_New (NULL);
  tracer = cell != NULL ? PyCFunction_New (&method, cell) : NULL;
  replaced = tracer != NULL ? PyObject_CallOneArg (greenlet_trace, tracer) : NULL;
  if (replaced != NULL)
    PyCell_Set (cell, replaced);
  else
    PyErr_WriteUnraisable (greenlet_trace);

  Py_XDECREF (replaced);
  Py_XDECREF (tracer);
  Py_XDECREF (cell);
  PyErr_Restore (type, value, traceback);
}

void
perf_python_context_follow (void)
{
  PerfPythonQuery *open = perf_python_context_get ();
  PerfQuery *wanted = open != NULL ? open->query : NULL;
  Thread *thread = &this_thread;
  PerfQuery *left = thread->entered;

  if (wanted == left)
    return;

  thread->entered = wanted != NULL ? perf_query_ref (wanted) : NULL;
  if (left != NULL)
    {
      perf_query_leave (left);
      perf_query_unref (left);
    }
  if (wanted == NULL)
    return;

  perf_query_enter (wanted);
  if (G_UNLIKELY (greenlet_trace != NULL && !thread->traces_greenlets))
    trace_this_thread ();
}

static int
set_variable (PyObject *value)
{
  if (value != get_variable ())
    {
      PyObject *token = PyContextVar_Set (variable, value);

      if (token == NULL)
        return -1;
      Py_DECREF (token);
    }

  perf_python_context_follow ();
  return 0;
}

int
perf_python_context_set (PerfPythonQuery *query)
{
  return set_variable (query != NULL ? (PyObject *) query : Py_None);
}

static int
enter_context (PyObject *context)
{
  int status = PyContext_Enter (context);

  perf_python_context_follow ();
  return status;
}

static int
exit_context (PyObject *context)
{
  int status = PyContext_Exit (context);

  perf_python_context_follow ();
  return status;
}

static PyObject *
run_in_context (PyObject *context, PyObject *const *args, Py_ssize_t n_args, PyObject *keywords)
{
  PyObject *result;

  if (n_args < 1)
    return PyErr_Format (PyExc_TypeError, "run() missing 1 required positional argument");
  if (enter_context (context) != 0)
    return NULL;

  result = PyObject_Vectorcall (args[0], args + 1, n_args - 1, keywords);
  if (exit_context (context) != 0)
    Py_CLEAR (result);
  return result;
}

/* The class cannot be changed from Python, and no subclass would reach asyncio's own contexts. The
 * interpreter's caches hold the descriptor, so that stays, and gets another definition. */
static PyObject *
hook_context_run (PyObject *module, PyObject *unused)
{
  static PyMethodDef hooked;
  PyObject *found = PyObject_GetAttrString ((PyObject *) &PyContext_Type, "run");
  PyMethodDescrObject *descriptor = (PyMethodDescrObject *) found;

  if (found == NULL)
    return NULL;

  Py_DECREF (found);
  if (!Py_IS_TYPE (found, &PyMethodDescr_Type) ||
      descriptor->d_method->ml_flags != (METH_FASTCALL | METH_KEYWORDS))
    return PyErr_Format (PyExc_RuntimeError, "Context.run is not the method that perfq knows");

  hooked = *descriptor->d_method;
  hooked.ml_meth = PERF_PYTHON_FUNC (run_in_context);
  descriptor->d_method = &hooked;
  Py_RETURN_NONE;
}

static void *
replace_context_call (const char *name, void *unused)
{
  if (strcmp (name, "PyContext_Enter") == 0)
    return enter_context;
  return strcmp (name, "PyContext_Exit") == 0 ? exit_context : NULL;
}

static PyObject *
hook_context_calls (PyObject *module, PyObject *path)
{
  const char *bytes = PyBytes_AsString (path);

  if (bytes == NULL)
    return NULL;
  if (!perf_python_rebind (bytes, replace_context_call, NULL))
    return PyErr_SetFromErrnoWithFilename (PyExc_OSError, bytes);
  Py_RETURN_NONE;
}

static PyObject *
hook_greenlets (PyObject *module, PyObject *args)
{
  PyObject *trace, *adopt;

  if (!PyArg_ParseTuple (args, "OO", &trace, &adopt))
    return NULL;

  Py_XSETREF (greenlet_adopt, Py_NewRef (adopt));
  Py_XSETREF (greenlet_trace, Py_NewRef (trace));
  Py_RETURN_NONE;
}

static PyObject *
watch_imports (PyObject *module, PyObject *function)
{
  Py_XSETREF (on_import, Py_NewRef (function));
  Py_RETURN_NONE;
}

int
perf_python_context_prepare (void)
{
  static Py_ssize_t n_modules_seen;
  Py_ssize_t n_modules = PyObject_Size (PyImport_GetModuleDict ());
  PyObject *result;

  if (G_LIKELY (n_modules == n_modules_seen) || on_import == NULL)
    return 0;

  result = PyObject_CallNoArgs (on_import);
  if (result == NULL)
    return -1;
  if (result == Py_True)
    n_modules_seen = n_modules;
  Py_DECREF (result);
  return 0;
}

static PyObject *
get_current (PyObject *module, PyObject *unused)
{
  PerfPythonQuery *query = perf_python_context_get ();

  return Py_NewRef (query != NULL ? (PyObject *) query : Py_None);
}

/* Work that is done in pieces, in other people's contexts: a response's body, or a generator. */
typedef struct
{
  PyObject ob_base;
  PyObject *inside; /* (owned) the variable's value, which a piece may leave changed for the next */
  PyObject *outside;   /* (owned) (nullable) its value before the `with` block */
  const void *context; /* where that block began; only compared */
} Scope;

PyObject *
perf_python_scope_new (PyObject *inside)
{
  Scope *self = PyObject_New (Scope, &perf_python_scope_type);

  if (self == NULL)
    return NULL;

  self->inside = Py_NewRef (inside);
  self->outside = NULL;
  return (PyObject *) self;
}

static PyObject *
new_scope (PyObject *type, PyObject *const *args, size_t n_args, PyObject *keywords)
{
  if (PyVectorcall_NARGS (n_args) != 1 || (args[0] != Py_None && cast_to_query (args[0]) == NULL))
    return PyErr_Format (PyExc_TypeError, "Scope() takes a query or None");
  return perf_python_scope_new (args[0]);
}

static void
free_scope (Scope *self)
{
  Py_DECREF (self->inside);
  Py_XDECREF (self->outside);
  PyObject_Free (self);
}

PyObject *
perf_python_scope_enter (PyObject *scope)
{
  PyObject *outside = Py_NewRef (get_variable ());

  if (set_variable (((Scope *) scope)->inside) != 0)
    Py_CLEAR (outside);
  return outside;
}

void
perf_python_scope_leave (PyObject *scope, PyObject *outside)
{
  Scope *self = (Scope *) scope;
  PyObject *type, *value, *traceback;

  PyErr_Fetch (&type, &value, &traceback);
  Py_SETREF (self->inside, Py_NewRef (get_variable ()));
  if (set_variable (outside) != 0)
    PyErr_WriteUnraisable (scope);
  Py_DECREF (outside);
  PyErr_Restore (type, value, traceback);
}

static PyObject *
run_in_scope (PyObject *self, PyObject *const *args, Py_ssize_t n_args, PyObject *keywords)
{
  PyObject *outside;
  PyObject *result;

  if (n_args < 1)
    return PyErr_Format (PyExc_TypeError, "run() needs a function");

  if ((outside = perf_python_scope_enter (self)) == NULL)
    return NULL;

  result = PyObject_Vectorcall (args[0], args + 1, n_args - 1, keywords);
  perf_python_scope_leave (self, outside);
  return result;
}

static PyObject *
enter_scope (Scope *self, PyObject *unused)
{
  Py_XSETREF (self->outside, Py_NewRef (get_variable ()));
  if (set_variable (self->inside) != 0)
    return NULL;

  self->context = PyThreadState_Get ()->context;
  Py_RETURN_NONE;
}

static PyObject *
exit_scope (Scope *self, PyObject *const *args, Py_ssize_t n_args)
{
  /* The garbage collector closes an abandoned coroutine in whichever context is running. */
  if (self->outside != NULL && self->context == PyThreadState_Get ()->context)
    perf_python_scope_leave ((PyObject *) self, g_steal_pointer (&self->outside));
  Py_RETURN_NONE;
}

static PyMethodDef scope_methods[] = {
  { "run", PERF_PYTHON_FUNC (run_in_scope), METH_FASTCALL | METH_KEYWORDS },
  { "__enter__", PERF_PYTHON_FUNC (enter_scope), METH_NOARGS },
  { "__exit__", PERF_PYTHON_FUNC (exit_scope), METH_FASTCALL },
  { NULL },
};

PyTypeObject perf_python_scope_type = {
  .ob_base = { PyObject_HEAD_INIT (NULL) 0 },
  .tp_name = "perfq._native.Scope",
  .tp_basicsize = sizeof (Scope),
  .tp_dealloc = (destructor) free_scope,
  .tp_methods = scope_methods,
  .tp_vectorcall = new_scope,
};

int
perf_python_add_context (PyObject *module)
{
  static PyMethodDef functions[] = {
    { "current", get_current, METH_NOARGS },
    { "hook_context_calls", hook_context_calls, METH_O },
    { "hook_context_run", hook_context_run, METH_NOARGS },
    { "hook_greenlets", hook_greenlets, METH_VARARGS },
    { "watch_imports", watch_imports, METH_O },
    { NULL },
  };

  variable = PyContextVar_New ("perfq", NULL);
  if (variable == NULL || PyModule_AddObjectRef (module, "variable", variable) != 0 ||
      PyModule_AddType (module, &perf_python_scope_type) != 0)
    return -1;
  return PyModule_AddFunctions (module, functions);
}
