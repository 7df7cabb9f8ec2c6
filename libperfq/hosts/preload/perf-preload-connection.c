/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-preload-private.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#define COUNTING_LIBRARY "libperfq-sqlite.so"

_Atomic (PerfConnection *) perf_connections[1 << PERF_CONNECTION_BITS];

static _Atomic (const PerfSqliteStepperFuncs *) stepper_funcs;
static atomic_bool adopts;
static PERF_PRELOAD_THREAD_LOCAL PerfOpening *current_opening;

static void
complain_once (const char *problem)
{
  static atomic_bool complained;

  if (!atomic_exchange (&complained, true))
    (void) fprintf (stderr, "perfq: SQLite's statements are not counted: %s\n", problem);
}

/* A failure may be for want of descriptors, so each new connection tries again. */
static void
load_counting_library (void)
{
  void *library = dlopen (COUNTING_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  const PerfSqliteStepperFuncs *funcs;

  if (library == NULL)
    {
      complain_once (dlerror ());
      return;
    }

  funcs = dlsym (library, "perfq_private_stepper");
  if (funcs != NULL && strcmp (funcs->version, PACKAGE_VERSION) == 0)
    stepper_funcs = funcs;
  else
    complain_once (COUNTING_LIBRARY " is not of version " PACKAGE_VERSION);
}

static PerfConnection *
claim_connection (sqlite3 *db)
{
  _Atomic (PerfConnection *) *bucket = perf_connection_get_bucket (db);
  PerfConnection *self;

  for (self = *bucket; self != NULL; self = self->next)
    {
      sqlite3 *spare = NULL;

      if (atomic_compare_exchange_strong (&self->db, &spare, db))
        return self;
    }

  self = calloc (1, sizeof *self);
  if (self == NULL)
    return NULL;

  self->db = db;
  self->next = *bucket;
  while (!atomic_compare_exchange_weak (bucket, &self->next, self))
    continue;
  return self;
}

static void
release_connection (void *data)
{
  PerfConnection *self = data;

  if (self->stepper != NULL)
    self->funcs->destroy (self->stepper);
  self->stepper = NULL;
  self->db = NULL;
}

static PerfConnection *
obtain_connection (PerfSqliteCopy *copy, sqlite3 *db)
{
  PerfConnection *self = perf_connection_find (db);

  if (self != NULL || copy->api.create_collation_v2 == NULL ||
      (self = claim_connection (db)) == NULL)
    return self;

  /* A destructor comes when the connection is really gone, which after sqlite3_close_v2() is at
   * its last statement's end. It is on a collation that nothing can use. */
  self->copy = copy;
  if (copy->api.create_collation_v2 (db, "perfq_preload", SQLITE_UTF8, self, NULL,
                                     release_connection) != SQLITE_OK)
    {
      release_connection (self);
      return NULL;
    }

  self->funcs = stepper_funcs;
  if (self->funcs != NULL && copy->can_count)
    self->stepper = self->funcs->create (&copy->api, db);
  return self;
}

bool
perf_opening_begin (PerfOpening *self, const void *caller, sqlite3 **db)
{
  int error_number = errno;

  *self = (PerfOpening){ current_opening, perf_sqlite_copy_find (caller) };
  if (self->copy == NULL)
    {
      *db = NULL;
      return false;
    }

  /* Loading needs a descriptor for a moment, and the database may be about to take the last. A
   * privileged program must not obey its caller's environment, nor tell it what it runs. */
  if (getauxval (AT_SECURE) == 0 && !self->copy->can_count)
    complain_once ("this SQLite is older than 3.28, or hides some of its functions");
  else if (getauxval (AT_SECURE) == 0 && stepper_funcs == NULL)
    load_counting_library ();

  current_opening = self;
  errno = error_number;
  return true;
}

int
perf_opening_end (PerfOpening *self, int status, sqlite3 **db)
{
  int error_number = errno;

  current_opening = self->outer;
  if (status == SQLITE_OK)
    obtain_connection (self->copy, *db);

  errno = error_number;
  return status;
}

PerfConnection *
perf_connection_adopt (PerfSqliteCopy *copy, sqlite3 *db)
{
  PerfConnection *self;
  sqlite3_mutex *mutex;

  if (!adopts || copy == NULL || db == NULL || !copy->can_count || getauxval (AT_SECURE) != 0)
    return NULL;
  if (stepper_funcs == NULL)
    load_counting_library ();

  /* Unlike a connection that is being opened, this one may be in use on several threads. */
  mutex = copy->api.db_mutex (db);
  if (mutex != NULL)
    copy->api.mutex_enter (mutex);
  self = obtain_connection (copy, db);
  if (mutex != NULL)
    copy->api.mutex_leave (mutex);
  return self;
}

void
perfq_private_preload_adopt (void)
{
  adopts = true;
}

int
perfq_private_preload_watch (sqlite3 *db, PerfSqliteResultFunc func, void *data)
{
  PerfConnection *self = perf_connection_find (db);

  /* An automatic extension is loaded before sqlite3_open() returns. */
  if (self == NULL && func != NULL && current_opening != NULL)
    self = obtain_connection (current_opening->copy, db);
  if (self == NULL || self->stepper == NULL)
    return false;

  self->funcs->watch (self->stepper, func, data);
  return true;
}
