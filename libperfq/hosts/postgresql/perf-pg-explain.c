/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Adds the counts to what EXPLAIN ANALYZE returns. Before 18 the server has no hook inside a plan's
 * output, so this edits the rows on their way to the client. */

#include "perf-pg-statement-private.h"

#include <commands/defrem.h>
#include <commands/explain.h>
#include <utils/builtins.h>
#include <utils/json.h>
#include <utils/xml.h>

typedef struct
{
  const char *name;
  const char *summary; /* starts the line that the counts come after */
  const char *opening;
  const char *closing;
  void (*append_count) (StringInfo out, const PerfPgCount *count, bool is_first);
} Format;

typedef struct
{
  DestReceiver receiver;
  DestReceiver *next;
  PerfPgStatement *statement;
  const Format *format;
  TupleTableSlot *slot;
  bool has_record;
  bool has_summary;
  PerfPgRecord record;
} Editor;

static const char *
get_name (const PerfPgCount *count)
{
  return perf_pg_from_utf8 (perf_pg_get_event_name (count->event));
}

static void
append_text_count (StringInfo out, const PerfPgCount *count, bool is_first)
{
  List *remarks = perf_pg_list_flags (count->flags);
  const char *status = perf_event_status_to_string (count->status);
  ListCell *remark;

  appendStringInfo (out, "\n  %s: ", get_name (count));
  if (!perf_pg_has_number (count))
    {
      appendStringInfoString (out, status);
      return;
    }

  appendStringInfo (out, UINT64_FORMAT, count->value);
  if (count->status != PERF_EVENT_STATUS_COUNTED)
    remarks = lcons ((char *) status, remarks);
  foreach (remark, remarks)
    appendStringInfo (out, " (%s)", (char *) lfirst (remark));
}

/* A JSON object is good YAML too. */
static void
append_object (StringInfo out, const PerfPgCount *count)
{
  ListCell *flag;

  escape_json (out, get_name (count));
  appendStringInfoString (out, ": {");
  if (perf_pg_has_number (count))
    appendStringInfo (out, "\"Value\": " UINT64_FORMAT ", ", count->value);
  appendStringInfo (out, "\"Status\": \"%s\", \"Flags\": [",
                    perf_event_status_to_string (count->status));
  foreach (flag, perf_pg_list_flags (count->flags))
    appendStringInfo (out, "%s\"%s\"", foreach_current_index (flag) > 0 ? ", " : "",
                      (char *) lfirst (flag));
  appendStringInfoString (out, "]}");
}

static void
append_json_count (StringInfo out, const PerfPgCount *count, bool is_first)
{
  appendStringInfoString (out, is_first ? "\n      " : ",\n      ");
  append_object (out, count);
}

static void
append_yaml_count (StringInfo out, const PerfPgCount *count, bool is_first)
{
  appendStringInfoString (out, "\n    ");
  append_object (out, count);
}

static void
append_xml_count (StringInfo out, const PerfPgCount *count, bool is_first)
{
  ListCell *flag;

  appendStringInfo (out, "\n      <Counter><Event>%s</Event>", escape_xml (get_name (count)));
  if (perf_pg_has_number (count))
    appendStringInfo (out, "<Value>" UINT64_FORMAT "</Value>", count->value);
  appendStringInfo (out, "<Status>%s</Status><Flags>", perf_event_status_to_string (count->status));
  foreach (flag, perf_pg_list_flags (count->flags))
    appendStringInfo (out, "<Item>%s</Item>", (char *) lfirst (flag));
  appendStringInfoString (out, "</Flags></Counter>");
}

/* The first has a row for each line, and the others one row in all. */
static const Format formats[] = {
  { "text", "Execution Time: ", "Counters:", "", append_text_count },
  { "json", "\n    \"Execution Time\": ", ",\n    \"Counters\": {", "\n    }", append_json_count },
  { "yaml", "\n  Execution Time: ", "\n  Counters: ", "", append_yaml_count },
  { "xml", "\n    <Execution-Time>", "\n    <Counters>", "\n    </Counters>", append_xml_count },
};

/* The last one counts, as it does for the server. */
static DefElem *
find_option (Node *utility, const char *name)
{
  DefElem *found = NULL;
  ListCell *option;

  foreach (option, castNode (ExplainStmt, utility)->options)
    if (strcmp (lfirst_node (DefElem, option)->defname, name) == 0)
      found = lfirst (option);
  return found;
}

bool
perf_pg_explain_wants_counts (Node *utility)
{
  DefElem *analyze, *summary;

  if (!IsA (utility, ExplainStmt))
    return false;
  analyze = find_option (utility, "analyze");
  summary = find_option (utility, "summary");
  return analyze != NULL && defGetBoolean (analyze) && (summary == NULL || defGetBoolean (summary));
}

static char *
format_counts (const Editor *self)
{
  StringInfo out = makeStringInfo ();

  appendStringInfoString (out, self->format->opening);
  for (int i = 0; i < self->record.n_counts; i++)
    self->format->append_count (out, &self->record.counts[i], i == 0);
  appendStringInfoString (out, self->format->closing);
  return out->data;
}

static bool
send_row (Editor *self, const char *text)
{
  ExecClearTuple (self->slot);
  self->slot->tts_values[0] = CStringGetTextDatum (text);
  self->slot->tts_isnull[0] = false;
  return self->next->receiveSlot (ExecStoreVirtualTuple (self->slot), self->next);
}

/* The plan has run by the time that its output starts. */
static void
start_rows (DestReceiver *receiver, int operation, TupleDesc columns)
{
  Editor *self = (Editor *) receiver;

  self->has_record = perf_pg_statement_end_early (self->statement, &self->record);
  self->slot = MakeSingleTupleTableSlot (columns, &TTSOpsVirtual);
  self->next->rStartup (self->next, operation, columns);
}

static bool
edit_row (TupleTableSlot *slot, DestReceiver *receiver)
{
  Editor *self = (Editor *) receiver;
  bool is_null;
  char *row = TextDatumGetCString (slot_getattr (slot, 1, &is_null));
  const char *summary = g_strrstr (row, self->format->summary);
  const char *rest;

  self->has_summary |= summary == row;
  if (!self->has_record || summary == NULL || self->format == &formats[0])
    return self->next->receiveSlot (slot, self->next);

  rest = strchrnul (summary + 1, '\n');
  return send_row (self,
                   psprintf ("%.*s%s%s", (int) (rest - row), row, format_counts (self), rest));
}

static void
end_rows (DestReceiver *receiver)
{
  Editor *self = (Editor *) receiver;

  if (self->has_record && self->has_summary && self->format == &formats[0])
    for (char *lines = format_counts (self); lines != NULL;)
      send_row (self, strsep (&lines, "\n"));
  ExecDropSingleTupleTableSlot (self->slot);
  self->next->rShutdown (self->next);
}

DestReceiver *
perf_pg_explain_wrap (DestReceiver *dest, Node *utility, PerfPgStatement *statement)
{
  const char *format = "text";
  Editor *self;

  if (statement == NULL || !perf_pg_explain_wants_counts (utility))
    return dest;
  if (find_option (utility, "format") != NULL)
    format = defGetString (find_option (utility, "format"));

  self = palloc0 (sizeof *self);
  self->receiver = (DestReceiver){ edit_row, start_rows, end_rows, NULL, dest->mydest };
  self->next = dest;
  self->statement = statement;
  for (size_t i = 0; i < lengthof (formats); i++)
    if (strcmp (formats[i].name, format) == 0)
      self->format = &formats[i];
  return self->format != NULL ? &self->receiver : dest;
}
