/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-options.h"

#include "ctl-output.h"
#include "ctl-time.h"
#include "pq-text.h"

/* A letter means the same in every command. */
#define SHORT_OPTIONS_WITH_VALUE "aceinosw"

gboolean
ctl_usage_error (GError **error, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (error,
                     g_error_new_valist (G_OPTION_ERROR, G_OPTION_ERROR_FAILED, format, arguments));
  va_end (arguments);
  return FALSE;
}

/* GOption's own help would exit with 0 after a failed write. */
static gboolean
on_help (const char *option, const char *value, CtlOptions *self, GError **error)
{
  g_autofree char *help = g_option_context_get_help (self->context, TRUE, NULL);

  ctl_print ("%s", help);
  if (!ctl_output_flush (error))
    return FALSE;
  exit (EXIT_SUCCESS);
}

static gboolean
on_system (const char *option, const char *value, CtlOptions *self, GError **error)
{
  self->bus.system = TRUE;
  return TRUE;
}

static gboolean
on_address (const char *option, const char *value, CtlOptions *self, GError **error)
{
  g_free (self->bus.address);
  self->bus.address = g_strstrip (g_strdup (value));
  return TRUE;
}

static gboolean
on_no_ask_password (const char *option, const char *value, CtlOptions *self, GError **error)
{
  self->bus.no_ask_password = TRUE;
  return TRUE;
}

static gboolean
on_json (const char *option, const char *value, CtlOptions *self, GError **error)
{
  self->json = TRUE;
  return TRUE;
}

static gboolean
on_app (const char *option, const char *value, CtlOptions *self, GError **error)
{
  guint64 pid;

  if (self->filter.app != NULL)
    return ctl_usage_error (error, "Give --app once.");

  self->filter.app = g_strstrip (g_utf8_make_valid (value, -1));
  if (*self->filter.app == '\0')
    return ctl_usage_error (error, "--app needs a name or a process id.");
  if (g_ascii_string_to_unsigned (self->filter.app, 10, 1, G_MAXUINT32, &pid, NULL))
    self->filter.pid = (guint32) pid;
  return TRUE;
}

static gboolean
on_name (const char *option, const char *value, CtlOptions *self, GError **error)
{
  g_autofree char *valid = g_utf8_make_valid (value, -1);

  if (self->filter.name != NULL)
    return ctl_usage_error (error, "Give --name once.");

  self->filter.name = g_utf8_casefold (valid, -1);
  return TRUE;
}

static gboolean
on_since (const char *option, const char *value, CtlOptions *self, GError **error)
{
  return ctl_parse_time (value, self->now, &self->filter.since_ns, error);
}

static gboolean
on_until (const char *option, const char *value, CtlOptions *self, GError **error)
{
  return ctl_parse_time (value, self->now, &self->filter.until_ns, error);
}

static gboolean
on_label (const char *option, const char *value, CtlOptions *self, GError **error)
{
  g_autofree char *valid = g_strstrip (g_utf8_make_valid (value, -1));
  GStrv pair;

  if (strchr (valid, '=') == NULL || *valid == '=')
    return ctl_usage_error (error, "--label needs a key and a value, as in tenant=north.");
  if (self->filter.n_labels == PQ_MAX_LABEL_FILTERS)
    return ctl_usage_error (error, "Give --label at most %d times.", PQ_MAX_LABEL_FILTERS);

  pair = self->filter.labels[self->filter.n_labels++] = g_strsplit (valid, "=", 2);
  g_strstrip (pair[0]);
  g_strstrip (pair[1]);
  return TRUE;
}

/* (nullable) The option that does what a condition on text, such as "name=x", is meant to. */
static char *
suggest_filter (const CtlOptions *self, const char *condition)
{
  g_autofree char *valid = g_strstrip (g_utf8_make_valid (condition, -1));
  g_auto (GStrv) parts = pq_text_match (
      "(?is)^(?:labels?[.:])?([\\w.-]+)\\s*(?:==?~?|~|\\slike\\s)\\s*(['\"]?)[%*]?(.+?)[%*]?\\2$",
      valid);
  g_autofree char *key = parts != NULL ? g_ascii_strdown (parts[1], -1) : NULL;
  g_autofree char *text = NULL;
  g_autofree char *quoted = NULL;
  const char *option = "--label";
  CtlOptionFlags needed = CTL_OPTIONS_LABEL;
  PqField field;

  if (parts == NULL || pq_field_parse (&field, key, TRUE, NULL))
    return NULL;

  if (g_strv_contains ((const char *[]){ "name", "query", "sql", NULL }, key))
    {
      option = "--name";
      needed = CTL_OPTIONS_NAME;
    }
  else if (g_strv_contains ((const char *[]){ "app", "application", "pid", NULL }, key))
    {
      option = "--app";
      needed = CTL_OPTIONS_APP;
    }
  if (!(self->flags & needed))
    return NULL;

  text = needed == CTL_OPTIONS_LABEL ? g_strconcat (parts[1], "=", parts[3], NULL)
                                     : g_strdup (parts[3]);
  quoted = g_shell_quote (text);
  return g_strdup_printf ("%s=%s", option, quoted);
}

static gboolean
on_where (const char *option, const char *value, CtlOptions *self, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autofree char *better = NULL;
  PqCondition condition;

  if (pq_condition_parse (&condition, value, (self->flags & CTL_OPTIONS_SUMMARY) != 0, &cause))
    {
      g_array_append_val (self->filter.conditions, condition);
      return TRUE;
    }

  better = suggest_filter (self, value);
  if (better == NULL)
    return ctl_usage_error (error, "%s", cause->message);
  if (g_str_has_prefix (better, "--label"))
    return ctl_usage_error (error, "%s For a label, use %s", cause->message, better);
  return ctl_usage_error (error, "--where compares numbers. Use %s", better);
}

static gboolean
on_slower_than (const char *option, const char *value, CtlOptions *self, GError **error)
{
  g_autofree char *condition = g_strconcat ("wall>", value, NULL);

  return on_where (option, condition, self, error);
}

#define SWITCH G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK
#define VALUE G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK

static const struct
{
  CtlOptionFlags flag; /* 0: every command has it */
  GOptionEntry entry;
} shared[] = {
  { CTL_OPTIONS_APP, { "app", 'a', VALUE, on_app, "Only this application", "NAME|PID" } },
  { CTL_OPTIONS_NAME,
    { "name", 0, VALUE, on_name, "Only queries whose name contains TEXT, in any letter case",
      "TEXT" } },
  { CTL_OPTIONS_LABEL,
    { "label", 0, VALUE, on_label,
      "Only queries with this label, and their children; may be repeated", "KEY=VALUE" } },
  { CTL_OPTIONS_TIME,
    { "since", 0, VALUE, on_since, "From this time: “2h ago”, “yesterday”, “2026-03-01 14:30”",
      "TIME" } },
  { CTL_OPTIONS_TIME, { "until", 0, VALUE, on_until, "Before this time", "TIME" } },
  { CTL_OPTIONS_THRESHOLDS,
    { "where", 'w', VALUE, on_where,
      "Only past a threshold, such as 'page-faults>100'; may be repeated", "CONDITION" } },
  { CTL_OPTIONS_THRESHOLDS,
    { "slower-than", 0, VALUE, on_slower_than, "Only queries that took longer, such as 10ms",
      "DURATION" } },
  { CTL_OPTIONS_JSON, { "json", 'j', SWITCH, on_json, "Print one JSON object per line" } },
  { CTL_OPTIONS_BUS,
    { "system", 0, SWITCH, on_system, "Use the system's perfqd, not the session's" } },
  { CTL_OPTIONS_BUS,
    { "address", 0, VALUE, on_address, "Use the perfqd on the bus at this D-Bus address",
      "ADDRESS" } },
  { CTL_OPTIONS_BUS,
    { "no-ask-password", 0, SWITCH, on_no_ask_password,
      "Do without whatever polkit would ask a password for" } },
  { 0, { "help", 'h', SWITCH, on_help, "Show this help" } },
};

gboolean
ctl_options_takes_value (const char *word)
{
  for (guint i = 0; i < G_N_ELEMENTS (shared); i++)
    {
      const GOptionEntry *entry = &shared[i].entry;
      const char short_form[] = { '-', entry->short_name, '\0' };

      if (g_str_has_prefix (word, "--") ? g_str_equal (word + 2, entry->long_name)
                                        : entry->short_name != 0 && g_str_equal (word, short_form))
        return entry->arg_description != NULL;
    }
  return FALSE;
}

CtlOptions *
ctl_options_new (GStrv argv, const char *usage, const char *summary)
{
  CtlOptions *self = g_new0 (CtlOptions, 1);

  self->arguments = g_strdupv (argv);
  self->now = g_date_time_new_now_local ();
  self->context = g_option_context_new (usage);
  g_option_context_set_summary (self->context, summary);
  g_option_context_set_help_enabled (self->context, FALSE);
  g_option_context_set_main_group (self->context, g_option_group_new ("", "", "", self, NULL));
  pq_filter_init (&self->filter);
  return self;
}

void
ctl_options_free (CtlOptions *self)
{
  g_option_context_free (self->context);
  g_strfreev (self->arguments);
  g_date_time_unref (self->now);
  g_free (self->bus.address);
  pq_filter_clear (&self->filter);
  g_free (self);
}

/* GOption knows "-n 5" but not "-n5". */
static gboolean
has_attached_value (GStrv words, guint i)
{
  const char *word = words[i];

  return i > 0 && !ctl_options_takes_value (words[i - 1]) && word[0] == '-' && strlen (word) > 2 &&
         strchr (SHORT_OPTIONS_WITH_VALUE, word[1]) != NULL;
}

static GStrv
detach_values (GStrv words)
{
  g_autoptr (GStrvBuilder) detached = g_strv_builder_new ();

  for (guint i = 0; words[i] != NULL; i++)
    {
      const char *word = words[i];

      if (has_attached_value (words, i))
        g_strv_builder_add_many (detached, (char[]){ '-', word[1], '\0' }, word + 2, NULL);
      else
        g_strv_builder_add (detached, word);
    }
  return g_strv_builder_end (detached);
}

/* The last words of @typed, which detach_values() has made into @rest. */
static GStrv
find_as_typed (GStrv typed, GStrv rest)
{
  guint at = g_strv_length (typed);

  for (int n_left = (int) g_strv_length (rest); n_left > 0; n_left--)
    n_left -= has_attached_value (typed, --at);
  return typed + at;
}

gboolean
ctl_options_parse (CtlOptions *self,
                   CtlOptionFlags flags,
                   const GOptionEntry *entries,
                   GError **error)
{
  g_auto (GStrv) typed = g_steal_pointer (&self->arguments);
  g_auto (GStrv) words = detach_values (typed);
  GStrv rest;

  g_option_context_set_strict_posix (self->context, (flags & CTL_OPTIONS_COMMAND) != 0);
  self->flags = flags;
  if (entries != NULL)
    g_option_context_add_main_entries (self->context, entries, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (shared); i++)
    if ((flags & shared[i].flag) == shared[i].flag)
      g_option_context_add_main_entries (
          self->context, (GOptionEntry[]){ shared[i].entry, G_OPTION_ENTRY_NULL }, NULL);

  if (!g_option_context_parse_strv (self->context, &words, error))
    return FALSE;
  rest = words + (g_strcmp0 (words[1], "--") == 0 ? 2 : 1);
  self->arguments = g_strdupv (flags & CTL_OPTIONS_COMMAND ? find_as_typed (typed, rest) : rest);

  if (self->arguments[0] != NULL && !(flags & (CTL_OPTIONS_ARGUMENTS | CTL_OPTIONS_COMMAND)))
    return ctl_usage_error (
        error, "Unexpected argument “%s”.%s", self->arguments[0],
        (flags & CTL_OPTIONS_TIME) && g_file_test (self->arguments[0], G_FILE_TEST_IS_REGULAR)
            ? " --log names a query log, and compare's --baseline-log an earlier one."
            : "");
  if (self->bus.system && self->bus.address != NULL)
    return ctl_usage_error (error, "Give --system or --address, not both.");
  if (self->filter.since_ns > self->filter.until_ns)
    return ctl_usage_error (error, "--since is later than --until.");
  return TRUE;
}

char *
ctl_options_join_list (const CtlOptions *self)
{
  g_autofree char *list = g_strjoinv (",", self->arguments);

  return self->arguments[0] != NULL ? g_utf8_make_valid (list, -1) : NULL;
}
