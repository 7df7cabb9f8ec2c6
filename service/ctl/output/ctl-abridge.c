/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-abridge.h"

#include "pq-text.h"

/* A shorter piece of a name says nothing. */
#define MIN_PIECE 8
#define MAX_PIECES 4

/* A piece starts with the word in which the names part, if that began no further back. */
#define MAX_LEAD 12

typedef struct
{
  const char *text;
  guint place;  /* among the names as they were given */
  gsize shared; /* the bytes that it has in common with the name before it in order */
} Name;

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (((const Name *) a)->text, ((const Name *) b)->text);
}

static int
compare_offsets (gconstpointer a, gconstpointer b)
{
  return (*(const gsize *) a > *(const gsize *) b) - (*(const gsize *) a < *(const gsize *) b);
}

static gsize
measure_shared (const char *a, const char *b)
{
  gsize length = 0;

  while (a[length] != '\0' && a[length] == b[length])
    length++;
  while (length > 0 && (a[length] & 0xc0) == 0x80)
    length--;
  return length;
}

/* Going away from a name in sorted order, the others part from it ever earlier. */
static void
add_partings (GArray *partings, const Name *names, guint n_names, guint index, int step)
{
  gsize length = strlen (names[index].text);
  gsize least = G_MAXSIZE;

  for (guint i = index + step; i < n_names && least > MIN_PIECE; i += step)
    {
      gsize shared = names[step > 0 ? i : i + 1].shared;

      if (shared >= least || (shared == length && names[i].text[length] == '\0'))
        continue;
      least = shared;
      g_array_append_val (partings, least);
    }
}

static gsize
find_word_start (const char *text, gsize offset, gsize lead)
{
  /* A name that another goes on from shows its last word. */
  gsize from = text[offset] == '\0' && offset > 0 ? offset - 1 : offset;

  for (gsize start = from; start > 0 && offset - start <= lead; start--)
    if (strchr (" .,(/\"", text[start - 1]) != NULL)
      return start;
  return text[offset] == '\0' && offset > 0 ? (gsize) (g_utf8_prev_char (text + offset) - text)
                                            : offset;
}

/* Where the pieces start: at 0, and at as many of the last partings as there is room for. */
static guint
choose_starts (const char *text, GArray *partings, guint width, gsize *starts)
{
  guint most = CLAMP (width / (MIN_PIECE + 4), 2, MAX_PIECES);
  gsize lead = MIN (width / most / 2, MAX_LEAD);
  guint n = 1;

  starts[0] = 0;
  g_array_sort (partings, compare_offsets);
  for (guint i = 0; i < partings->len; i++)
    {
      gsize parting = g_array_index (partings, gsize, i);

      if (parting < starts[n - 1] + MIN_PIECE)
        continue;
      if (n == most)
        memmove (starts + 1, starts + 2, (--n - 1) * sizeof *starts);
      starts[n++] = find_word_start (text, parting, lead);
    }
  return n;
}

/* The pieces grow in turn until the line is full; the last, which tells most, twice as fast. */
static char *
join_pieces (const char *text, const gsize *starts, guint n, guint width)
{
  g_auto (GStrv) pieces = g_new0 (char *, n + 1);
  guint needs[MAX_PIECES];
  guint rooms[MAX_PIECES] = { 0 };
  GString *line = g_string_new (NULL);

  for (guint i = 0; i < n; i++)
    {
      pieces[i] =
          g_strndup (text + starts[i], (i + 1 < n ? starts[i + 1] : strlen (text)) - starts[i]);
      needs[i] = pq_text_width (pieces[i]);
    }

  for (guint turn = 0; width > 0; turn++)
    {
      guint i = MIN (turn % (n + 1), n - 1);

      if (rooms[i] < needs[i])
        {
          rooms[i]++;
          width--;
        }
    }

  for (guint i = 0; i < n; i++)
    {
      g_autofree char *piece = pq_text_ellipsize (pieces[i], rooms[i]);

      g_string_append (line, piece);
    }
  return g_string_free (line, FALSE);
}

static char *
abridge_name (const Name *names, guint n_names, guint index, guint width)
{
  const char *text = names[index].text;
  g_autoptr (GArray) partings = g_array_new (FALSE, FALSE, sizeof (gsize));
  gsize starts[MAX_PIECES];

  if (pq_text_width (text) <= width)
    return g_strdup (text);

  add_partings (partings, names, n_names, index, -1);
  add_partings (partings, names, n_names, index, 1);
  return join_pieces (text, starts, choose_starts (text, partings, width, starts), width);
}

GStrv
ctl_abridge_names (const char *const *names, guint n_names, guint width)
{
  g_autofree Name *sorted = g_new0 (Name, n_names + 1);
  GStrv abridged = g_new0 (char *, n_names + 1);

  for (guint i = 0; i < n_names; i++)
    sorted[i] = (Name){ names[i], i };
  qsort (sorted, n_names, sizeof (Name), compare_names);
  for (guint i = 1; i < n_names; i++)
    sorted[i].shared = measure_shared (sorted[i - 1].text, sorted[i].text);

  for (guint i = 0; i < n_names; i++)
    abridged[sorted[i].place] = abridge_name (sorted, n_names, i, width);
  return abridged;
}
