/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-commands.h"
#include "ctl-stats-view.h"
#include "pq-apps.h"
#include "pq-format.h"
#include "pq-row-json.h"

static void
print_text (const CtlStatsView *view,
            const PqStatistics *statistics,
            GPtrArray *rows,
            guint n_matching)
{
  g_autofree char *since = pq_format_time ((gint64) statistics->since_ns, CTL_STATS_TIME_FORMAT);

  ctl_stats_view_print (view, rows);
  ctl_print_paragraph (CTL_STYLE_DIM, 0, "%u of %u name%s since %s.", rows->len, n_matching,
                       ctl_plural (n_matching), since);
}

static gboolean
explain_emptiness (GDBusConnection *bus,
                   const PqFilter *filter,
                   const PqStatistics *statistics,
                   GError **error)
{
  g_autoptr (GPtrArray) apps = NULL;
  const char *silence;

  if (statistics->rows->len > 0 || filter->name != NULL)
    {
      ctl_warn ("No query matches.");
      return TRUE;
    }

  apps = pq_apps_fetch (bus, filter, error);
  if (apps == NULL)
    return FALSE;
  silence = pq_apps_explain_silence (apps);
  ctl_warn ("No results yet. %s", silence != NULL ? silence : "Counting is on.");
  return TRUE;
}

gboolean
ctl_command_stats (CtlOptions *options, GError **error)
{
  g_auto (CtlStatsView) view = { 0 };
  g_autoptr (GDBusConnection) bus = NULL;
  g_autoptr (PqStatistics) statistics = NULL;
  g_autoptr (GPtrArray) rows = NULL;
  g_autoptr (GString) line = g_string_new (NULL);
  guint n_matching;

  if (!ctl_stats_view_parse (&view, options, CTL_OPTIONS_SERVICE, error) ||
      (bus = pq_client_connect (&options->bus, error)) == NULL ||
      !pq_apps_resolve_pid (bus, &options->filter, error) ||
      (statistics = pq_statistics_require (bus, &options->filter, error)) == NULL)
    return FALSE;
  if (statistics->own_only)
    ctl_warn (CTL_OWN_ONLY_NOTE);

  rows = ctl_stats_view_select (&view, statistics, &n_matching);
  if (rows->len == 0)
    return explain_emptiness (bus, &options->filter, statistics, error);
  if (!options->json)
    print_text (&view, statistics, rows, n_matching);
  for (guint i = 0; options->json && i < rows->len; i++)
    ctl_print_json (pq_json_assign_row (line, rows->pdata[i], statistics));
  return TRUE;
}
