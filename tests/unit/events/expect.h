/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "events/perf-event-info-private.h"
#include "events/perf-event-list-private.h"
#include "perf-error.h"

/* @text parses to @canonical, which parses to itself. */
void expect_list (const char *text, const char *canonical);

/* @text is refused with @code, and a message that holds @part. */
void expect_error (const char *text, PerfError code, const char *part);

/* @text is one event with this name, by which it can be found. Its encodings
 * are written "TYPE:CONFIG[:CONFIG1[:CONFIG2]][@CPU]", apart by spaces. */
void expect_event (const char *text, const char *name, const char *encodings);

/* The event, which must exist. */
PerfEventInfo *lookup (const char *text);
