/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finding the real SQLite. RTLD_NEXT alone would miss one that came with a module that was opened
 * with RTLD_LOCAL, which is how Python and Perl open theirs. */

#include "perf-preload-private.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#define NAMED(member, symbol, needed)                                                              \
  {                                                                                                \
    "sqlite3_" symbol, offsetof (sqlite3_api_routines, member), needed                             \
  }
#define NEEDED(member) NAMED (member, #member, true)
#define OPTIONAL(member) NAMED (member, #member, false)

static const struct
{
  const char *symbol;
  size_t offset;
  bool needed;
} functions[] = {
  NEEDED (changes),
  NEEDED (column_count),
  NEEDED (column_name),
  NEEDED (column_text),
  NEEDED (column_type),
  NEEDED (create_collation_v2),
  NEEDED (db_mutex),
  NEEDED (errmsg),
  NEEDED (exec),
  NEEDED (finalize),
  NEEDED (limit),
  NEEDED (mprintf),
  OPTIONAL (mutex_enter),
  OPTIONAL (mutex_leave),
  OPTIONAL (open),
  OPTIONAL (open16),
  OPTIONAL (open_v2),
  OPTIONAL (prepare),
  OPTIONAL (prepare16),
  OPTIONAL (prepare16_v2),
  OPTIONAL (prepare16_v3),
  NEEDED (prepare_v2),
  OPTIONAL (prepare_v3),
  NEEDED (reset),
  NEEDED (sql),
  NEEDED (step),
  NEEDED (stmt_busy),
  NEEDED (stmt_isexplain),
  NEEDED (stmt_status),
  OPTIONAL (table_column_metadata),
  NEEDED (total_changes),
};

static _Atomic (PerfSqliteCopy *) copies;

/* The program, or one of its shared objects. */
typedef struct
{
  const char *path;    /* NULL if none was found */
  unsigned load_order; /* 0 for the program */
  PerfAddressRange code;
} Module;

static bool
is_in_range (PerfAddressRange range, uintptr_t address)
{
  return address >= range.start && address < range.end;
}

/* On entry, the module's code starts at the address that is sought. */
static int
match_module (struct dl_phdr_info *info, size_t size, void *data)
{
  Module *module = data;

  for (const ElfW (Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum; part++)
    {
      uintptr_t start = info->dlpi_addr + part->p_vaddr;
      PerfAddressRange range = { start, start + part->p_memsz };

      if (part->p_type == PT_LOAD && is_in_range (range, module->code.start))
        {
          module->path = info->dlpi_name;
          module->code = range;
          return 1;
        }
    }

  module->load_order++;
  return 0;
}

static Module
find_module (const void *address)
{
  Module module = { .code.start = (uintptr_t) address };

  dl_iterate_phdr (match_module, &module);
  return module;
}

static void *
reopen_module (const char *path)
{
  return path != NULL && *path != '\0' ? dlopen (path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

static PerfSqliteCopy *
add_copy (void *scope, const void *step)
{
  PerfSqliteCopy *self = calloc (1, sizeof *self);
  Module module = find_module (step);

  if (self == NULL)
    return NULL;

  /* This reference is kept, so that the addresses stay good after the host's dlclose(). */
  reopen_module (module.path);
  self->code = module.code;

  self->can_count = true;
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
    {
      void *function = dlsym (scope, functions[i].symbol);

      memcpy ((char *) &self->api + functions[i].offset, &function, sizeof function);
      self->can_count &= function != NULL || !functions[i].needed;
    }

  self->next = copies;
  while (!atomic_compare_exchange_weak (&copies, &self->next, self))
    continue;
  return self;
}

static PerfSqliteCopy *
find_copy_holding (const void *address)
{
  PerfSqliteCopy *copy = copies;

  while (copy != NULL && !is_in_range (copy->code, (uintptr_t) address))
    copy = copy->next;
  return copy;
}

static PerfSqliteCopy *
find_copy_in_scope (void *scope)
{
  void *step = dlsym (scope, "sqlite3_step");
  PerfSqliteCopy *copy;

  if (step == NULL || step == (void *) sqlite3_step)
    return NULL;

  copy = find_copy_holding (step);
  return copy != NULL ? copy : add_copy (scope, step);
}

/* The copy in the module itself, or in what it depends on. */
static PerfSqliteCopy *
find_copy_of_module (const char *path)
{
  void *handle = reopen_module (path);
  PerfSqliteCopy *copy = NULL;

  if (handle != NULL)
    {
      copy = find_copy_in_scope (handle);
      dlclose (handle);
    }

  return copy;
}

static PerfSqliteCopy *
search_as_the_linker_did (const void *caller)
{
  Module module = find_module (caller);
  PerfSqliteCopy *global = find_copy_in_scope (RTLD_NEXT);
  PerfSqliteCopy *copy;

  /* The global scope comes first, for a module that was loaded once SQLite was in it. */
  if (global != NULL && find_module ((void *) global->api.step).load_order < module.load_order)
    return global;

  copy = find_copy_of_module (module.path);
  if (copy == NULL)
    copy = global;

  /* After a tail call, or from generated code, the address says nothing. */
  if (copy == NULL)
    copy = find_copy_of_module ("libsqlite3.so.0");
  return copy != NULL ? copy : copies;
}

PerfSqliteCopy *
perf_sqlite_copy_find (const void *caller)
{
  PerfSqliteCopy *copy = find_copy_holding (caller);

  if (copy != NULL)
    return copy;

  copy = search_as_the_linker_did (caller);

  /* The host must not take a search that failed here for one of its own. */
  dlerror ();
  return copy;
}
