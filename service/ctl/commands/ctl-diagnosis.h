/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-apps.h"

/* How "doctor" words what a process found. @states are of CtlEventState. */

/* A word, and under it why; a command that the text quotes is repeated whole, to be copied. */
void ctl_diagnosis_print_problem (const char *title, const char *reason);

/* The events by status, and each reason once. */
void ctl_diagnosis_print (GArray *states);

/* An object for each event. @app is NULL for this process. */
void ctl_diagnosis_print_json (GArray *states, const CtlApp *app);
