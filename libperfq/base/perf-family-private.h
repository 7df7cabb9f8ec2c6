/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* What a connected process and all its descendants agree on, whichever counters they use: no two
 * of their queries have one id, and only one of them says what all would have to say. */

/* From now on forked children share these with this process. Fails with errno. */
gboolean perf_family_found (void);

/* 0, 1, 2 and so on, each once. */
guint64 perf_family_take_number (void);

/* FALSE if another process of the family has said @text. */
gboolean perf_family_is_news (const char *text);
