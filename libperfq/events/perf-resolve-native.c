/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The processor's own event names, which libpfm4 knows. */

#include "events/perf-sources-private.h"

#ifdef HAVE_LIBPFM

#include "base/perf-lock-private.h"
#include "perf-error.h"

#include <perfmon/pfmlib_perf_event.h>

/* libpfm4 is not thread-safe, so every call is under this lock. Starting
 * it takes milliseconds, which is why it is the last to be asked about a name.
 * It is never stopped: the host may be using it too. */
static GMutex mutex;

/* Neither a fork nor a cancelled thread may leave it held. */
static void
lock_libpfm (void)
{
  perf_fork_block ();
  g_mutex_lock (&mutex);
}

static void
unlock_libpfm (void)
{
  g_mutex_unlock (&mutex);
  perf_fork_unblock ();
}

static int
encode_by_libpfm (const char *name, struct perf_event_attr *attr, pfm_event_info_t *event)
{
  pfm_perf_encode_arg_t request = { .attr = attr, .size = sizeof request };
  int result;

  lock_libpfm ();
  if (pfm_initialize () != PFM_SUCCESS)
    result = PFM_ERR_NOTFOUND;
  else
    result = pfm_get_os_event_encoding (name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
  if (result == PFM_SUCCESS)
    result = pfm_get_event_info (request.idx, PFM_OS_PERF_EVENT, event);
  unlock_libpfm ();
  return result;
}

/* libpfm4 takes either before a unit mask: perf writes "inst_retired.any_p",
 * and PAPI "INST_RETIRED:ANY_P". "pmu::" and ":attribute=value" keep their colons. */
static char *
delimit_masks (char *name, char delimiter)
{
  char *prefix = strstr (name, "::");

  for (char *c = prefix != NULL ? prefix + 2 : name; *c != '\0'; c++)
    if (*c == ':' || *c == '.')
      *c = c[1 + strcspn (c + 1, ":.=")] == '=' ? ':' : delimiter;
  return name;
}

static PerfPmu *
find_pmu (PerfPmus *pmus, guint32 type)
{
  GPtrArray *all = perf_pmus_get (pmus);

  for (guint i = 0; i < all->len; i++)
    if (((PerfPmu *) all->pdata[i])->type == type)
      return all->pdata[i];

  /* On arm64 no PMU has the raw type, and the core PMU answers to it. */
  for (guint i = 0; i < all->len && type == PERF_TYPE_RAW; i++)
    if (((PerfPmu *) all->pdata[i])->kind == PERF_EVENT_KIND_HARDWARE)
      return all->pdata[i];
  return NULL;
}

static PerfEvent *
new_native (PerfPmus *pmus, const char *name, const struct perf_event_attr *attr, const char *text)
{
  g_autofree char *canonical = delimit_masks (g_ascii_strdown (name, -1), '.');
  g_autofree char *alias = delimit_masks (g_ascii_strup (name, -1), ':');
  PerfPmu *pmu = find_pmu (pmus, attr->type);
  PerfEncoding encoding = {
    .type = attr->type,
    .config = attr->config,
    .config1 = attr->config1,
    .config2 = attr->config2,
    .pmu = pmu != NULL ? pmu->type : attr->type,
    .cpu = -1,
  };
  PerfEvent *resolved =
      perf_event_new (pmu != NULL ? pmu->kind : PERF_EVENT_KIND_HARDWARE, canonical, "", text);

  perf_event_add_alias (resolved, alias);
  if (pmu != NULL)
    perf_pmu_add_encodings (pmu, resolved, encoding);
  else
    perf_event_add_encoding (resolved, &encoding);
  return resolved;
}

PerfEvent *
perf_resolve_native (PerfPmus *pmus, const char *name, GError **error)
{
  struct perf_event_attr attr = { .size = sizeof attr };
  pfm_event_info_t event = { .size = sizeof event };
  const PerfCatalogueEntry *entry;
  PerfEvent *generic;
  int result = encode_by_libpfm (name, &attr, &event);

  if (result == PFM_ERR_NOTFOUND || result == PFM_ERR_INVAL || attr.type == PERF_TYPE_TRACEPOINT)
    return NULL;

  if (result != PFM_SUCCESS || attr.exclude_user != attr.exclude_kernel)
    {
      g_set_error (error, PERF_ERROR, PERF_ERROR_UNKNOWN_EVENT,
                   "The native event “%s” cannot be used: %s. libpfm4's “showevtinfo” shows each "
                   "event's masks and attributes.",
                   name,
                   result != PFM_SUCCESS ? pfm_strerror (result) : "“:u” or “:k” must be last");
      return NULL;
    }

  /* It has names of its own for the generic events, such as PERF_COUNT_HW_CPU_CYCLES. */
  if ((entry = perf_catalogue_find_encoding (attr.type, attr.config)) == NULL)
    return new_native (pmus, name, &attr, event.desc != NULL ? event.desc : "A native event");

  generic = perf_resolve_entry (pmus, entry);
  perf_event_add_alias (generic, name);
  return generic;
}

void
perf_native_suggest (PerfSuggestion *suggestion)
{
  lock_libpfm ();
  for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++)
    {
      pfm_pmu_info_t pmu = { .size = sizeof pmu };

      if (pfm_get_pmu_info (id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
          pmu.type != PFM_PMU_TYPE_CORE)
        continue;

      for (int i = pmu.first_event; i != -1; i = pfm_get_event_next (i))
        {
          pfm_event_info_t event = { .size = sizeof event };

          if (pfm_get_event_info (i, PFM_OS_NONE, &event) == PFM_SUCCESS)
            perf_suggestion_offer (suggestion, event.name);
        }
    }
  unlock_libpfm ();
}

#else

PerfEvent *
perf_resolve_native (PerfPmus *pmus, const char *name, GError **error)
{
  return NULL;
}

void
perf_native_suggest (PerfSuggestion *suggestion)
{
}

#endif
