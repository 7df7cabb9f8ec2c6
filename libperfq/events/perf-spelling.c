/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "events/perf-spelling-private.h"

#include "perf-error.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>

#define MAX_APP_NAME_BYTES 64

/* The words of cache events, at the kernel's number for each. Where one word
 * starts another, the longer comes first. */
#define MAX_SYNONYMS 6
typedef const char *const Synonyms[MAX_SYNONYMS];

static Synonyms caches[] = {
  [PERF_COUNT_HW_CACHE_L1D] = { "L1-dcache", "L1-data", "l1-d", "l1d" },
  [PERF_COUNT_HW_CACHE_L1I] = { "L1-icache", "L1-instruction", "l1-i", "l1i" },
  [PERF_COUNT_HW_CACHE_LL] = { "LLC", "L2" },
  [PERF_COUNT_HW_CACHE_DTLB] = { "dTLB", "d-tlb", "Data-TLB" },
  [PERF_COUNT_HW_CACHE_ITLB] = { "iTLB", "i-tlb", "Instruction-TLB" },
  [PERF_COUNT_HW_CACHE_BPU] = { "branch", "bpu", "btb", "bpc" },
  [PERF_COUNT_HW_CACHE_NODE] = { "node" },
};

static Synonyms operations[] = {
  [PERF_COUNT_HW_CACHE_OP_READ] = { "loads", "load", "read" },
  [PERF_COUNT_HW_CACHE_OP_WRITE] = { "stores", "store", "write" },
  [PERF_COUNT_HW_CACHE_OP_PREFETCH] = { "prefetches", "prefetch", "speculative-read",
                                        "speculative-load" },
};

static Synonyms results[] = {
  [PERF_COUNT_HW_CACHE_RESULT_ACCESS] = { "refs", "Reference", "ops", "access" },
  [PERF_COUNT_HW_CACHE_RESULT_MISS] = { "misses", "miss" },
};

gboolean
perf_spelling_has_word (const char *words, const char *word)
{
  size_t length = strlen (word);

  while (*words != '\0')
    {
      size_t span = strcspn (words, " ");

      if (span == length && g_ascii_strncasecmp (words, word, length) == 0)
        return TRUE;
      words += span + (words[span] == ' ');
    }
  return FALSE;
}

guint
perf_spelling_parse_modifier (const char *letters)
{
  if (letters[strspn (letters, "uUkKpPW")] != '\0')
    return 0;
  return (strpbrk (letters, "uU") != NULL ? PERF_MODES_USER : 0) |
         (strpbrk (letters, "kK") != NULL ? PERF_MODES_KERNEL : 0) |
         (strpbrk (letters, "pP") != NULL ? PERF_MODIFIER_PRECISE : 0) |
         (strchr (letters, 'W') != NULL ? PERF_MODIFIER_WEAK : 0);
}

gboolean
perf_spelling_is_perf_modifier (const char *letters)
{
  return strlen (letters) <= 6 && letters[strspn (letters, "ukpPWhGHISDebR")] == '\0';
}

static const char *
explain_modifier (char letter)
{
  switch (letter)
    {
    case 'h':
      return "a hypervisor's work is not counted apart from the thread's";
    case 'G':
    case 'H':
      return "a thread is counted as a whole, with any guest that it runs";
    case 'I':
      return "a thread that is in a query is never the idle task";
    case 'S':
    case 'R':
      return "it belongs to samples, and these events are counted";
    case 'D':
      return "an event that is pinned stops for good when a profiler takes its counter";
    case 'e':
      return "a library must share the PMU with profilers and the NMI watchdog";
    case 'b':
      return "each thread reads its own counters, without BPF";
    default:
      return NULL;
    }
}

void
perf_spelling_refuse_modifier (const char *text, const char *letters, GError **error)
{
  for (const char *c = letters; *c != '\0' && perf_spelling_is_perf_modifier (letters); c++)
    if (explain_modifier (*c) != NULL)
      {
        g_set_error (error, PERF_ERROR, PERF_ERROR_SYNTAX,
                     "Leave perf's modifier “%c” out of “%s”: %s.", *c, text,
                     explain_modifier (*c));
        return;
      }
  g_set_error (error, PERF_ERROR, PERF_ERROR_SYNTAX,
               "Unknown modifier in “%s”. The modifiers are “:u” for user mode and “:k” for "
               "kernel mode.",
               text);
}

guint
perf_spelling_take_modifier (char *name)
{
  char *colon = strrchr (name, ':');
  char *slash = strrchr (name, '/');
  guint modifier = 0;

  /* This one is the access. */
  if (perf_spelling_is_breakpoint (name) && colon == strchr (name + strlen ("mem:"), ':') &&
      g_str_has_suffix (name, ":W"))
    return 0;

  if (colon != NULL && (modifier = perf_spelling_parse_modifier (colon + 1)) != 0)
    colon[0] = '\0';
  else if (slash != strchr (name, '/') &&
           (modifier = perf_spelling_parse_modifier (slash + 1)) != 0)
    slash[1] = '\0';
  return modifier;
}

const char *
perf_spelling_get_suffix (const char *name, PerfModes modes)
{
  gboolean has_terms = g_str_has_suffix (name, "/");

  if (modes == PERF_MODES_USER)
    return has_terms ? "u" : ":u";
  if (modes == PERF_MODES_KERNEL)
    return has_terms ? "k" : ":k";
  return "";
}

static gboolean
parse_digits (const char *digits, guint base, guint64 *number)
{
  return digits[strspn (digits, "0123456789abcdefABCDEF")] == '\0' &&
         g_ascii_string_to_unsigned (digits, base, 0, G_MAXUINT64, number, NULL);
}

static gboolean
has_hex_prefix (const char *text)
{
  return g_ascii_strncasecmp (text, "0x", 2) == 0;
}

gboolean
perf_spelling_parse_number (const char *text, guint64 *number)
{
  return has_hex_prefix (text) ? parse_digits (text + 2, 16, number)
                               : parse_digits (text, 10, number);
}

gboolean
perf_spelling_parse_raw (const char *name, guint64 *config)
{
  /* Valid hexadecimal, but far more likely the start of "read-bytes". */
  if (g_ascii_strcasecmp (name, "read") == 0)
    return FALSE;
  return g_ascii_tolower (name[0]) == 'r' &&
         parse_digits (name + (has_hex_prefix (name + 1) ? 3 : 1), 16, config);
}

/* Steps over one of @words at @text, and returns its number, or -1. */
static int
take_word (const char **text, Synonyms *words, int n_words)
{
  for (int i = 0; i < n_words; i++)
    for (const char *const *word = words[i]; *word != NULL; word++)
      {
        if (((**text ^ **word) & ~0x20) == 0 &&
            g_ascii_strncasecmp (*text, *word, strlen (*word)) == 0)
          {
            *text += strlen (*word);
            return i;
          }
      }
  return -1;
}

gboolean
perf_spelling_parse_cache (const char *name, guint64 *config)
{
  int cache = take_word (&name, caches, G_N_ELEMENTS (caches));
  int operation = -1;
  int result = -1;

  if (cache < 0)
    return FALSE;

  /* Either part may come first, or be left out: reads, and accesses. */
  while (*name == '-')
    {
      name++;
      if (operation < 0 &&
          (operation = take_word (&name, operations, G_N_ELEMENTS (operations))) >= 0)
        continue;
      if (result >= 0 || (result = take_word (&name, results, G_N_ELEMENTS (results))) < 0)
        return FALSE;
    }

  *config = (guint64) (cache | MAX (operation, 0) << 8 | MAX (result, 0) << 16);
  return *name == '\0';
}

static char *
refuse_breakpoint (const char *name, const char *problem, GError **error)
{
  g_set_error (error, PERF_ERROR, PERF_ERROR_SYNTAX,
               "In the breakpoint “%s”, %s. The form is “mem:ADDRESS[/LENGTH][:ACCESS]”.", name,
               problem);
  return NULL;
}

char *
perf_spelling_parse_breakpoint (const char *name, PerfEncoding *encoding, GError **error)
{
  static const struct
  {
    const char *letters;
    guint32 bp_type;
  } accesses[] = {
    { "rw", HW_BREAKPOINT_RW }, { "wr", HW_BREAKPOINT_RW }, { "r", HW_BREAKPOINT_R },
    { "w", HW_BREAKPOINT_W },   { "x", HW_BREAKPOINT_X },
  };
  g_autofree char *address = g_ascii_strdown (name + strlen ("mem:"), -1);
  char *access = strchr (address, ':');
  char *length;
  guint64 usual_length;
  GString *canonical;

  *encoding =
      (PerfEncoding){ .type = PERF_TYPE_BREAKPOINT, .pmu = PERF_TYPE_BREAKPOINT, .cpu = -1 };

  if (access != NULL)
    *access++ = '\0';
  if ((length = strchr (address, '/')) != NULL)
    *length++ = '\0';

  if (!perf_spelling_parse_number (address, &encoding->config1))
    return refuse_breakpoint (name, "the address is not a number such as 0x1000", error);

  for (guint i = 0; i < G_N_ELEMENTS (accesses); i++)
    if (g_str_equal (access != NULL ? access : "rw", accesses[i].letters))
      encoding->bp_type = accesses[i].bp_type;
  if (encoding->bp_type == HW_BREAKPOINT_EMPTY)
    return refuse_breakpoint (name, "the access is not r, w, rw or x", error);

  usual_length = encoding->bp_type == HW_BREAKPOINT_X ? sizeof (long) : HW_BREAKPOINT_LEN_4;
  encoding->config2 = usual_length;
  if (length != NULL && (!perf_spelling_parse_number (length, &encoding->config2) ||
                         encoding->config2 < 1 || encoding->config2 > HW_BREAKPOINT_LEN_8))
    return refuse_breakpoint (name, "the length is not 1 to 8 bytes", error);

  canonical = g_string_new (NULL);
  g_string_printf (canonical, "mem:0x%" G_GINT64_MODIFIER "x", encoding->config1);
  if (encoding->config2 != usual_length)
    g_string_append_printf (canonical, "/%u", (guint) encoding->config2);
  g_string_append_printf (canonical, ":%s", encoding->bp_type == HW_BREAKPOINT_RW ? "rw" : access);
  return g_string_free (canonical, FALSE);
}

char *
perf_spelling_normalise_app (const char *name, GError **error)
{
  size_t length = strspn (name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");
  g_autofree char *shown = NULL;

  if (perf_spelling_is_app (name) && length > strlen ("app-") && length <= MAX_APP_NAME_BYTES &&
      name[length] == '\0')
    return g_ascii_strdown (name, -1);

  shown = g_strescape (name, NULL);
  g_set_error (error, PERF_ERROR, PERF_ERROR_SYNTAX,
               "“%s” cannot name an application's event. Such a name is “app-” and then letters, "
               "digits, “-” or “_”, %d bytes in all at most.",
               shown, MAX_APP_NAME_BYTES);
  return NULL;
}

static gboolean
is_word (const char *text)
{
  return g_ascii_isalnum (text[0]) &&
         text[strspn (text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.")] == '\0';
}

static gboolean
append_term (GString *canonical, char *term)
{
  char *value = strchr (term, '=');
  guint64 number;

  if (value != NULL)
    *value++ = '\0';
  if (!is_word (term))
    return FALSE;

  g_string_append (canonical, term);
  if (value == NULL)
    return TRUE;

  if (g_str_equal (term, "name") && is_word (value))
    g_string_append_printf (canonical, "=%s", value);
  else if (perf_spelling_parse_number (value, &number))
    g_string_append_printf (canonical, "=0x%" G_GINT64_MODIFIER "x", number);
  else
    return FALSE;
  return TRUE;
}

char *
perf_spelling_normalise_terms (const char *name, GError **error)
{
  g_autofree char *lower = g_ascii_strdown (name, -1);
  g_auto (GStrv) parts = g_strsplit (lower, "/", 3);
  g_auto (GStrv) terms = NULL;
  g_autoptr (GString) canonical = NULL;

  if (g_strv_length (parts) == 3 && parts[2][0] != '\0')
    {
      const char *letters = name + strlen (name) - strlen (parts[2]) + (parts[2][0] == ':');

      if (perf_spelling_is_perf_modifier (letters))
        {
          perf_spelling_refuse_modifier (name, letters, error);
          return NULL;
        }
    }

  if (g_strv_length (parts) != 3 || !is_word (parts[0]) ||
      parts[1][strspn (parts[1], ",")] == '\0' || parts[2][0] != '\0')
    {
      g_set_error (error, PERF_ERROR, PERF_ERROR_SYNTAX,
                   "“%s” is not of the form “pmu/event/” or “pmu/term=value,…/”, "
                   "with “u” or “k” at most after the second slash.",
                   name);
      return NULL;
    }

  canonical = g_string_append_c (g_string_new (parts[0]), '/');
  terms = g_strsplit (parts[1], ",", -1);
  for (char **term = terms; *term != NULL; term++)
    {
      if (**term == '\0')
        continue;
      if (!append_term (canonical, *term))
        {
          g_set_error (error, PERF_ERROR, PERF_ERROR_SYNTAX,
                       "In “%s”, the term “%s” is malformed: a term is a word, or a word, "
                       "“=” and a number of at most 64 bits.",
                       name, *term);
          return NULL;
        }
      g_string_append_c (canonical, ',');
    }
  canonical->str[canonical->len - 1] = '/';
  return g_string_free (g_steal_pointer (&canonical), FALSE);
}
