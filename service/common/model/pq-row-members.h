/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-row.h"

/* The numbers of a row, by their keys on the bus. They serve both forms and both directions. */

typedef struct
{
  const char *key;
  const char *type; /* of an array of them */
  gsize offset;
  gsize size;
} Member;

#define MEMBER(key, type, Struct, member)                                                          \
  {                                                                                                \
    key, type, offsetof (Struct, member), G_SIZEOF_MEMBER (Struct, member)                         \
  }

static const Member row_members[] = {
  MEMBER ("uid", "au", PqRow, uid),
  MEMBER ("count", "at", PqRow, count),
  MEMBER ("estimated-count", "at", PqRow, estimated_count),
  MEMBER ("first-ns", "at", PqRow, first_ns),
  MEMBER ("last-ns", "at", PqRow, last_ns),
  MEMBER ("wall-sum-ns", "at", PqRow, wall_sum_ns),
  MEMBER ("wall-min-ns", "at", PqRow, wall_min_ns),
  MEMBER ("wall-max-ns", "at", PqRow, wall_max_ns),
  MEMBER ("wall-p50-ns", "at", PqRow, wall_p50_ns),
  MEMBER ("wall-p95-ns", "at", PqRow, wall_p95_ns),
  MEMBER ("wall-p99-ns", "at", PqRow, wall_p99_ns),
};

/* Only the events that have had a number have these. */
static const Member event_members[] = {
  MEMBER ("scales", "ad", PqRowEvent, scale),
  MEMBER ("flags", "ay", PqRowEvent, flags),
  MEMBER ("total-count", "at", PqRowEvent, total.count),
  MEMBER ("total-sum", "at", PqRowEvent, total.sum),
  MEMBER ("total-max", "at", PqRowEvent, total.max),
  MEMBER ("self-count", "at", PqRowEvent, self.count),
  MEMBER ("self-sum", "at", PqRowEvent, self.sum),
  MEMBER ("self-max", "at", PqRowEvent, self.max),
  MEMBER ("scaled-count", "at", PqRowEvent, n_scaled),
  MEMBER ("partial-count", "at", PqRowEvent, n_partial),
};

#define FOR_EACH_MEMBER(member, table)                                                             \
  for (const Member *member = (table); (member) < (table) + G_N_ELEMENTS (table); (member)++)
