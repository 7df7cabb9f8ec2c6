/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-collector.h"

/* Sends the same `settings` to some applications, and waits a while for their answers. */
typedef struct _PerfdRound PerfdRound;

/* While @app's answer can be read. */
typedef void (*PerfdAnswerFunc) (PerfdApp *app, gpointer user_data);
/* Once. @silent: (element-type PerfdApp): those that are still there, and have not answered */
typedef void (*PerfdRoundFunc) (GPtrArray *silent, gpointer user_data);

/* It frees itself after @on_end, which may be called before this returns, and is at the latest by
 * perfd_collector_close(). @apps: (element-type PerfdApp) @on_answer: (nullable) */
void perfd_round_start (PerfdCollector *collector,
                        GPtrArray *apps,
                        GVariant *settings,
                        guint timeout_ms,
                        PerfdAnswerFunc on_answer,
                        PerfdRoundFunc on_end,
                        gpointer user_data);
