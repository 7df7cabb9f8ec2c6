/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-filter.h"

/* Samples, summed by query name and stack. It owns all that it hands out, and equal things are
 * equal pointers. Past its limits, names and stacks share one of each. */

#define CTL_NO_QUERY "(no query)"
#define CTL_NO_COUNTED_QUERY "(no counted query)"
#define CTL_UNNAMED_QUERY "(unnamed)"
#define CTL_UNKNOWN_QUERY "(unknown query)"

#define CTL_KERNEL_FRAME "[kernel]"
#define CTL_CUT_FRAME "[cut]"
#define CTL_STUB_FRAME "[plt]"
#define CTL_UNKNOWN_FRAME "[unknown]"

typedef struct
{
  const char *path;
  const char *build_id; /* in hexadecimal; may be empty */
} CtlBinary;

typedef struct
{
  const char *name;
  const CtlBinary *binary; /* (nullable) */
  guint64 offset;          /* in that file */
} CtlFunction;

typedef struct _CtlStack CtlStack;

struct _CtlStack
{
  const CtlStack *caller; /* (nullable) */
  const CtlFunction *function;
};

typedef struct
{
  guint64 amount; /* nanoseconds, or events */
  guint64 n_samples;
} CtlSum;

typedef struct
{
  const char *query;
  const CtlStack *stack;
  CtlSum sum;
} CtlLine;

typedef struct
{
  char *app;         /* (owned) */
  const char *event; /* interned */
  gboolean is_time;
  guint64 period;   /* what a sample stands for; 0 if that varies */
  guint64 start_ns; /* since the Unix epoch */
  guint64 duration_ns;
  GPtrArray *notes; /* (owned) of sentences, on what it lacks */

  /* private */
  GStringChunk *texts;
  GHashTable *queries;
  GHashTable *binaries;
  GHashTable *functions;
  GHashTable *stacks;
  GHashTable *lines;
} CtlProfile;

CtlProfile *ctl_profile_new (void);
void ctl_profile_free (CtlProfile *self);

const CtlBinary *ctl_profile_get_binary (CtlProfile *self, const char *path, const char *build_id);
const CtlFunction *ctl_profile_get_function (CtlProfile *self,
                                             const char *name,
                                             const CtlBinary *binary,
                                             guint64 offset);
/* @caller: (nullable) */
const CtlStack *
ctl_profile_get_stack (CtlProfile *self, const CtlStack *caller, const CtlFunction *function);
/* The same with a frame that is no function, such as CTL_KERNEL_FRAME. */
const CtlStack *ctl_profile_get_mark (CtlProfile *self, const CtlStack *caller, const char *mark);

void ctl_profile_add (CtlProfile *self, const char *query, const CtlStack *stack, CtlSum sum);
void ctl_profile_add_note (CtlProfile *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

void ctl_profile_rename (CtlProfile *self, const char *from, const char *to);
/* Forgets the queries whose names it does not accept. */
void ctl_profile_filter (CtlProfile *self, const PqFilter *filter);

/* The CtlLines, borrowed, by query name and then by the names of their frames from the outermost.
 */
GPtrArray *ctl_profile_list_lines (const CtlProfile *self);
CtlSum ctl_profile_get_total (const CtlProfile *self);

char *ctl_profile_format_amount (const CtlProfile *self, guint64 amount);
/* Such as "shop: 9.98 s of task-clock in 988 samples". */
char *ctl_profile_describe (const CtlProfile *self);

/* Replaces what @functions holds by the CtlFunctions, outermost first. */
void ctl_stack_unfold (const CtlStack *self, GPtrArray *functions);

static inline void
ctl_sum_add (CtlSum *self, CtlSum other)
{
  self->amount += other.amount;
  self->n_samples += other.n_samples;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlProfile, ctl_profile_free)
