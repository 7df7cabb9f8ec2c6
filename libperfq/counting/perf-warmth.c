/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counting/perf-warmth-private.h"

#include "base/perf-lock-private.h"
#include "counting/perf-budget-private.h"
#include "counting/perf-kernel-private.h"
#include "counting/perf-seccomp-private.h"

typedef struct
{
  const PerfEventList *list;
  guint64 mask;
  void *pages[PERF_MAX_WARM_EVENTS];
  guint n_pages;
} Request;

/* A mapping keeps the event without costing the host a descriptor. */
static void *
map_event (const PerfEncoding *encoding)
{
  struct perf_event_attr attr = {
    .size = sizeof attr,
    .type = encoding->type,
    .config = encoding->config,
    .config1 = encoding->config1,
    .config2 = encoding->config2,
    .disabled = TRUE,
    .exclude_kernel = TRUE,
    .exclude_hv = TRUE,
  };
  int fd = perf_kernel.event_open (&attr, 0, -1, -1);
  void *page;

  if (fd < 0)
    return NULL;
  page = perf_budget_map (fd, 1);
  perf_kernel.close (fd);
  return page;
}

static void
unmap_events (void *const *pages)
{
  for (guint i = 0; i < PERF_MAX_WARM_EVENTS && pages[i] != NULL; i++)
    perf_budget_unmap (pages[i], 1);
}

/* With the global lock. A forked child has none of its parent's mappings. */
static PerfWarmth *
get_warmth (PerfEventSet *set)
{
  if (set->warmth.generation != perf_fork_generation)
    set->warmth = (PerfWarmth){ .generation = perf_fork_generation };
  return &set->warmth;
}

/* Whether the caller is the one to try for @degree. */
static gboolean
claim_degree (PerfEventSet *set, PerfWarmthDegree degree)
{
  gboolean is_due;

  perf_global_lock ();
  is_due = !set->retired && get_warmth (set)->tried < degree;
  if (is_due)
    set->warmth.tried = degree;
  perf_global_unlock ();
  return is_due;
}

/* Takes @pages, which end at a NULL or are PERF_MAX_WARM_EVENTS. */
static void
replace_pages (PerfEventSet *set, void **pages, PerfWarmthDegree degree)
{
  PerfWarmth before;
  gboolean is_wanted;

  perf_global_lock ();
  before = *get_warmth (set);
  is_wanted = pages[0] == NULL || (!set->retired && before.kept < degree);
  if (is_wanted)
    {
      memcpy (set->warmth.pages, pages, sizeof before.pages);
      set->warmth.kept = degree;
    }
  perf_global_unlock ();
  unmap_events (is_wanted ? before.pages : pages);
}

void
perf_warmth_keep (PerfEventSet *set)
{
  static const PerfEncoding dummy = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY };
  void *pages[PERF_MAX_WARM_EVENTS] = { NULL };

  if (claim_degree (set, PERF_WARMTH_HERE) && (pages[0] = map_event (&dummy)) != NULL)
    replace_pages (set, pages, PERF_WARMTH_HERE);
}

void
perf_warmth_prepare (PerfEventSet *set)
{
  gboolean uses_perf = FALSE;

  PERF_FOR_EACH_BIT (i, set->all & ~set->machine_wide)
    uses_perf |= set->list->events[i]->n_encodings > 0;
  if (!uses_perf)
    return;
  perf_fork_block ();
  if (!perf_seccomp_is_fatal ())
    perf_warmth_keep (set);
  perf_fork_unblock ();
}

static int
map_events (void *data)
{
  Request *request = data;

  PERF_FOR_EACH_BIT (i, request->mask)
    if ((request->pages[request->n_pages] = map_event (request->list->events[i]->encodings)) !=
        NULL)
      request->n_pages++;
  return 0;
}

/* Even a disabled event makes its thread's switches dearer, but one outlives its process. */
gboolean
perf_warmth_keep_aside (PerfEventSet *set, guint64 mask)
{
  Request request = { set->list, mask };
  guint n_events = __builtin_popcountll (mask);
  gboolean is_kept;

  if (n_events <= PERF_MAX_WARM_EVENTS && claim_degree (set, PERF_WARMTH_ASIDE))
    {
      perf_fork_block ();
      if (!perf_seccomp_is_fatal ())
        perf_kernel.run_aside (map_events, &request);
      if (request.n_pages == n_events)
        replace_pages (set, request.pages, PERF_WARMTH_ASIDE);
      else
        unmap_events (request.pages);
      perf_fork_unblock ();
    }

  perf_global_lock ();
  is_kept = get_warmth (set)->kept == PERF_WARMTH_ASIDE;
  perf_global_unlock ();
  return is_kept;
}

void
perf_warmth_release (PerfEventSet *set)
{
  replace_pages (set, (void *[PERF_MAX_WARM_EVENTS]){ NULL }, PERF_WARMTH_NONE);
}
