/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-options.h"
#include "ctl-ranking.h"

/* One run of "top". ctl-top.c keeps it up to date, and the view draws it. */
typedef struct
{
  CtlOptions *options;
  CtlRanking *ranking;
  gboolean all; /* show everything so far, and not the last interval */
  gboolean on_screen;
  guint64 reports_left;

  GDBusConnection *bus; /* (owned) (nullable) */
  PqStatistics *latest; /* (owned) */
  PqStatistics *gain;   /* (owned) (nullable) over the last interval */
  const char *silence;  /* (nullable) why nothing is coming */
  guint64 dropped;
  char *absence; /* (owned) (nullable) why perfqd could not be read last time */

  gboolean done;
  GError *error; /* (owned) */
} CtlTop;

/* Prints a report, or draws the screen. */
void ctl_top_show (CtlTop *self);

/* A CtlKeyFunc for a CtlTop. */
void ctl_top_on_key (char key, gpointer user_data);
