/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-apps.h"

/* How "doctor" words what a process found. @states are of PqEventState. */

/* The events by status, and each reason once, with the command that mends its cause. */
void ctl_diagnosis_print (GArray *states);

/* An object for each event. @app is NULL for this process. */
void ctl_diagnosis_print_json (GArray *states, const PqApp *app);

/* Whether the machine merely has no hardware counters, which nothing on it can mend. */
gboolean ctl_diagnosis_lacks_pmu (const PqEventState *state);
