/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-line.h"
#include "ctl-record.h"

/* The members from "events" to "metrics", as "perfqctl watch --json" has them. */
void ctl_record_add_measurements (const CtlRecord *self, GString *line);

void ctl_record_add_labels (const CtlRecord *self, GString *line, const char *key);

/* One line of "log --json" or "export --format=jsonl". @line is scratch space. */
void ctl_record_print_json (const CtlRecord *self, GString *line);
