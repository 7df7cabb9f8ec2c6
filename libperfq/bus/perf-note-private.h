/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "bus/perf-wire-private.h"
#include "counting/perf-event-set-private.h"

/* What a process found when it opened an event, in a form that another process can read. */
typedef struct
{
  guint8 status;
  guint8 flags;
  char unit[62];
  char cause[32];
  char description[208]; /* only of the application's own events */
  char reason[592];
} PerfNote;

void perf_note_take (PerfNote *self, PerfEventSet *set, guint index);

/* Writes the a{sv} of App.EventStatus. @self may hold any bytes. */
void perf_note_write (const PerfNote *self, const PerfEvent *event, PerfWriter *writer);
