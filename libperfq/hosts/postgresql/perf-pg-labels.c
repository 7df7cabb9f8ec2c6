/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The labels that say in which database, and as whom, a statement ran. */

#include "perf-pg-private.h"

#include <access/xact.h>
#include <commands/dbcommands.h>
#include <mb/pg_wchar.h>
#include <utils/inval.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>

typedef struct
{
  Oid oid;
  bool is_fresh;
  char text[NAMEDATALEN * MAX_CONVERSION_GROWTH];
} Label;

static Label database;
/* A ROLLBACK after an error cannot read the catalogues, and may be back with an earlier role. */
static Label users[7];

static void
note_changed_role (Datum unused, int cache, uint32 hash)
{
  for (size_t i = 0; i < lengthof (users); i++)
    users[i].is_fresh = false;
}

static char *
get_user_name (Oid userid)
{
  static bool watches_roles;

  if (!watches_roles)
    CacheRegisterSyscacheCallback (AUTHOID, note_changed_role, 0);
  watches_roles = true;
  return GetUserNameFromId (userid, true);
}

/* Without a name, as for a role that has been dropped, it is the number. */
static const char *
get_label (Label *self, Oid oid, char *(*look_up) (Oid oid))
{
  const char *name = NULL;

  if (likely (self->oid == oid && self->is_fresh))
    return self->text;

  if (IsTransactionState ())
    name = look_up (oid);
  if (name != NULL)
    strlcpy (self->text, perf_pg_to_utf8 (name), sizeof self->text);
  else if (self->oid != oid)
    snprintf (self->text, sizeof self->text, "%u", oid);
  self->oid = oid;
  self->is_fresh = name != NULL;
  return self->text;
}

void
perf_pg_label_session (PerfQuery *query, Oid userid)
{
  perf_query_set_label (query, "database", get_label (&database, MyDatabaseId, get_database_name));
  perf_query_set_label (query, "user",
                        get_label (&users[userid % lengthof (users)], userid, get_user_name));
}
