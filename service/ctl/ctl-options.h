/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-client.h"
#include "pq-filter.h"

/* The shared options that a command takes. */
typedef enum
{
  CTL_OPTIONS_BUS = 1 << 0,        /* --system, --address, --no-ask-password */
  CTL_OPTIONS_JSON = 1 << 1,       /* --json */
  CTL_OPTIONS_APP = 1 << 2,        /* --app */
  CTL_OPTIONS_NAME = 1 << 3,       /* --name */
  CTL_OPTIONS_TIME = 1 << 4,       /* --since, --until */
  CTL_OPTIONS_THRESHOLDS = 1 << 5, /* --where, --slower-than */
  CTL_OPTIONS_SUMMARY = 1 << 6,    /* thresholds may name "count", "p95" and the like */
  CTL_OPTIONS_ARGUMENTS = 1 << 7,  /* words other than options are allowed */
  CTL_OPTIONS_COMMAND = 1 << 8,    /* they end the options, and are a command line */
  CTL_OPTIONS_LABEL = 1 << 9,      /* --label */
} CtlOptionFlags;

/* One run of one command. */
typedef struct
{
  GOptionContext *context; /* (owned) a command may add a description before parsing */
  GStrv arguments;         /* (owned) after parsing, the words that are not options */
  GDateTime *now;          /* (owned) what relative times count from */

  PqBusChoice bus; /* (owned) its address */
  gboolean json;
  PqFilter filter;

  int exit_status; /* a command may set one, which holds even if it then fails */

  CtlOptionFlags flags; /* private */
} CtlOptions;

CtlOptions *ctl_options_new (GStrv argv, const char *usage, const char *summary);
void ctl_options_free (CtlOptions *self);

/* Every command calls this first, with its own @entries or NULL. It prints --help and exits.
 * Give text options G_OPTION_ARG_FILENAME, which takes UTF-8 in any locale. */
gboolean ctl_options_parse (CtlOptions *self,
                            CtlOptionFlags flags,
                            const GOptionEntry *entries,
                            GError **error);

/* The arguments as one event list, so that "a, b" and "a b" work. NULL if there are none. */
char *ctl_options_join_list (const CtlOptions *self);

/* Whether @word is a shared option whose value is the next word. */
gboolean ctl_options_takes_value (const char *word);

/* Sets an error that makes the exit status 2. Returns FALSE. */
gboolean ctl_usage_error (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlOptions, ctl_options_free)
