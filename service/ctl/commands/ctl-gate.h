/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-comparison.h"

#define CTL_EXIT_GATE 3

/* A --fail-if, such as "app-vm-steps>+10%". */
typedef struct
{
  char *text;        /* (owned) tidied, to be shown */
  PqCondition limit; /* on the change, which may be negative */
  gboolean is_relative;
} CtlGateCondition;

/* A name whose change passes the limit of a condition. */
typedef struct
{
  const CtlGateCondition *condition;
  const PqRow *row;
  PqChange change;
} CtlFinding;

typedef struct
{
  GArray *conditions; /* (owned) of CtlGateCondition */
  GArray *failures;   /* (owned) of CtlFinding, by condition, the greatest change first */
  GArray *excused;    /* (owned) likewise, those that noise may explain */
  GPtrArray *notes;   /* (owned) of sentences on what could not be judged */
} CtlGate;

/* @texts may be NULL. The gate needs ctl_gate_clear() even after an error. */
gboolean ctl_gate_parse (CtlGate *self, GStrv texts, GError **error);
void ctl_gate_clear (CtlGate *self);

/* Judges the PqRows of @common, which both sides have. It is an error if a condition could not
 * have failed. */
gboolean
ctl_gate_judge (CtlGate *self, const PqComparison *comparison, GPtrArray *common, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CtlGate, ctl_gate_clear)
