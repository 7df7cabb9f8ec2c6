/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-kernel-time.h"

#define MAX_NAMES 10000
/* Standard deviations of a count of samples. */
#define DOUBT 2

typedef struct
{
  double used;
  double seen;
} Account;

void
ctl_kernel_time_init (CtlKernelTime *self)
{
  *self =
      (CtlKernelTime){ .names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free) };
}

void
ctl_kernel_time_clear (CtlKernelTime *self)
{
  g_hash_table_unref (self->names);
}

void
ctl_kernel_time_add_used (CtlKernelTime *self, const char *name, guint64 cpu_ns)
{
  Account *account = g_hash_table_lookup (self->names, *name != '\0' ? name : CTL_UNNAMED_QUERY);

  if (account == NULL && g_hash_table_size (self->names) < MAX_NAMES)
    g_hash_table_insert (self->names, g_strdup (*name != '\0' ? name : CTL_UNNAMED_QUERY),
                         account = g_new0 (Account, 1));
  if (account != NULL)
    account->used += (double) cpu_ns;
  else
    self->lacks_results = TRUE;
}

void
ctl_kernel_time_add_result (CtlKernelTime *self, const PqResult *result)
{
  int clock = pq_schema_find (result->schema, "task-clock");

  if (clock < 0)
    self->lacks_results = TRUE;
  else if (pq_values_have (&result->self, clock))
    ctl_kernel_time_add_used (self, result->name, result->self.values[clock]);
}

/* @used: the time whose samples make @shortfall uncertain */
static double
keep_if_certain (double shortfall, double used, const CtlProfile *profile)
{
  double period = (double) profile->period;

  return shortfall > DOUBT * sqrt (MAX (used, period) * period) ? shortfall : 0;
}

static double
get_shortfall (const Account *account, const CtlProfile *profile)
{
  return keep_if_certain (account->used - account->seen, account->used, profile);
}

/* Returns the amount. */
static guint64
add_kernel_time (CtlProfile *profile, const char *name, double ns)
{
  ctl_profile_add (profile, name, ctl_profile_get_mark (profile, NULL, CTL_KERNEL_FRAME),
                   (CtlSum){ (guint64) ns });
  return (guint64) ns;
}

void
ctl_kernel_time_share_out (CtlKernelTime *self, CtlProfile *profile)
{
  g_autoptr (GPtrArray) lines = ctl_profile_list_lines (profile);
  double outside = (double) self->unseen_ns, used = 0, claimed = 0, scale;
  guint64 given = 0;
  GHashTableIter iter;
  gpointer name, data;

  for (guint i = 0; i < lines->len; i++)
    {
      const CtlLine *line = lines->pdata[i];
      Account *account = g_hash_table_lookup (self->names, line->query);

      if (account != NULL)
        account->seen += (double) line->sum.amount;
    }

  g_hash_table_iter_init (&iter, self->names);
  while (g_hash_table_iter_next (&iter, NULL, &data))
    {
      const Account *account = data;

      outside -= account->used - account->seen;
      used += account->used;
      claimed += get_shortfall (account, profile);
    }
  outside = self->lacks_results ? 0 : keep_if_certain (outside, used, profile);
  scale = (double) self->unseen_ns / MAX (claimed + outside, MAX ((double) self->unseen_ns, 1));

  g_hash_table_iter_init (&iter, self->names);
  while (g_hash_table_iter_next (&iter, &name, &data))
    given += add_kernel_time (profile, name, scale * get_shortfall (data, profile));
  given += add_kernel_time (profile, CTL_NO_QUERY, scale * outside);
  if (self->unseen_ns >= given + profile->period / 2)
    add_kernel_time (profile, CTL_UNKNOWN_QUERY, (double) (self->unseen_ns - given));
}
