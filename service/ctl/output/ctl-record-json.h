/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-record.h"
#include "pq-json.h"

/* The members from "events" to "metrics". */
void ctl_record_add_measurements (const CtlRecord *self, GString *line);

void ctl_record_add_labels (const CtlRecord *self, GString *line, const char *key);

/* One line of "watch --json", "log --json" or "export". @line is scratch space. */
void ctl_record_print_json (const CtlRecord *self, GString *line);
