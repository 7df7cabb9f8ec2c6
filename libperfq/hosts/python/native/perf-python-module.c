/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* perfq._native, and its functions for the whole process. _native.pyi describes them all. */

#include "perf-python-private.h"

#include <dlfcn.h>

#ifdef HAVE_PRELOAD
#define IS_BUILT_WITH_SQLITE TRUE
#else
#define IS_BUILT_WITH_SQLITE FALSE
#endif

PerfEventsCounters *perf_python_counters;

static PyObject *
set_enabled (PyObject *module, PyObject *enabled)
{
  perf_events_counters_set_enabled (perf_python_counters, enabled == Py_True);
  Py_RETURN_NONE;
}

static PyObject *
set_events (PyObject *module, PyObject *args)
{
  g_autoptr (GError) error = NULL;
  const char *list;

  if (!PyArg_ParseTuple (args, "s", &list))
    return NULL;
  if (!perf_events_counters_set_event_list (perf_python_counters, list, &error))
    return PyErr_Format (PyExc_ValueError, "%s", error->message);
  Py_RETURN_NONE;
}

static PyObject *
set_sample_every (PyObject *module, PyObject *args)
{
  guint every;

  if (!PyArg_ParseTuple (args, "I", &every))
    return NULL;

  perf_events_counters_set_sample_every (perf_python_counters, every);
  Py_RETURN_NONE;
}

static PyObject *
connect_service (PyObject *module, PyObject *args)
{
  g_autoptr (GError) error = NULL;
  PyThreadState *state;
  const char *name;
  guint timeout_ms;

  if (!PyArg_ParseTuple (args, "yI", &name, &timeout_ms))
    return NULL;

  state = PyEval_SaveThread ();
  if (!perf_events_counters_is_connected (perf_python_counters))
    perf_events_counters_connect_service (perf_python_counters, name, NULL);
  perf_events_counters_sync (perf_python_counters, timeout_ms, &error);
  PyEval_RestoreThread (state);

  return PyBool_FromLong (perf_events_counters_is_connected (perf_python_counters) &&
                          !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED));
}

static PyObject *
start_heir (PyObject *module, PyObject *unused)
{
  int lifeline = perf_python_start_heir ();

  return lifeline >= 0 ? PyLong_FromLong (lifeline) : PyErr_SetFromErrno (PyExc_OSError);
}

static void *
replace_sqlite_call (const char *name, void *preload)
{
  return g_str_has_prefix (name, "sqlite3_") ? dlsym (preload, name) : NULL;
}

static gboolean
is_loaded (const char *library)
{
  return dlopen (library, RTLD_LAZY | RTLD_NOLOAD) != NULL;
}

/* The preload library would wait for the first database, which may be opened inside a request. */
static void
declare_sqlite_events (void)
{
  g_autoptr (GPtrArray) events = perfq_parse_event_list ("sqlite", NULL);

  for (guint i = 0; i < events->len; i++)
    perf_events_counters_declare_event (
        perf_python_counters, perf_event_info_get_name (events->pdata[i]), NULL, NULL, NULL);
}

static PyObject *
count_sqlite (PyObject *module, PyObject *path)
{
  const char *bytes = PyBytes_AsString (path);
  void (*adopt) (void);
  void *preload;

  if (bytes == NULL)
    return NULL;

  /* An extension that came first would not learn of the preload library, and both would count. */
  if (!IS_BUILT_WITH_SQLITE || is_loaded ("libperfq-sqlite.so"))
    Py_RETURN_NONE;

  /* One that comes later looks for it in the global scope. */
  preload = dlopen ("libperfq-preload.so", RTLD_NOW | RTLD_GLOBAL);
  if (preload == NULL || (adopt = dlsym (preload, "perfq_private_preload_adopt")) == NULL)
    return PyErr_Format (PyExc_OSError, "%s", dlerror ());

  adopt ();
  if (!perf_python_rebind (bytes, replace_sqlite_call, preload))
    return PyErr_SetFromErrnoWithFilename (PyExc_OSError, bytes);
  declare_sqlite_events ();
  Py_RETURN_NONE;
}

PyMODINIT_FUNC PyInit__native (void);

PyMODINIT_FUNC
PyInit__native (void)
{
  static PyMethodDef functions[] = {
    { "connect", connect_service, METH_VARARGS },
    { "count_sqlite", count_sqlite, METH_O },
    { "set_enabled", set_enabled, METH_O },
    { "set_events", set_events, METH_VARARGS },
    { "set_sample_every", set_sample_every, METH_VARARGS },
    { "start_heir", start_heir, METH_NOARGS },
    { NULL },
  };
  static PyModuleDef definition = { PyModuleDef_HEAD_INIT, "perfq._native", NULL, -1, functions };
  PyObject *module = PyModule_Create (&definition);

  perf_python_counters = perf_events_counters_get_default ();
  if (module != NULL &&
      (perf_python_add_context (module) != 0 || perf_python_add_query (module) != 0 ||
       perf_python_add_request (module) != 0 || perf_python_add_body (module) != 0 ||
       perf_python_add_wsgi (module) != 0))
    Py_CLEAR (module);
  return module;
}
