/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-table.h"

#include "ctl-abridge.h"
#include "pq-decimal.h"
#include "pq-format.h"
#include "pq-text.h"

#define GAP 2

/* A name cut shorter than this says nothing, so the line wraps instead. */
#define MIN_ELASTIC_WIDTH 20

typedef struct
{
  char *text; /* (owned) plain */
  CtlStyle style;
} Cell;

typedef enum
{
  NEED_ALWAYS,
  NEED_FIRST_EVENT,
  NEED_OPTIONAL,
  NEED_SPARE,
} Need;

typedef struct
{
  CtlColumnKind kind;
  Need need;
  guint needed; /* by the widest cell so far */
  guint width;  /* as last printed; 0 if it was left out */
} Column;

struct _CtlTable
{
  GArray *columns; /* (owned) of Column */
  GArray *cells;   /* (owned) of Cell: the titles, then the rows not yet printed */
  guint statuses;  /* a bit for each PerfEventStatus shown */
  guint n_left_out;
  char *legend; /* (owned) (nullable) as last printed */
  gboolean has_event;
  gboolean clipped;
  gboolean titled; /* the titles last printed still fit the columns */
};

static void
cell_clear (gpointer cell)
{
  g_free (((Cell *) cell)->text);
}

CtlTable *
ctl_table_new (void)
{
  CtlTable *self = g_new0 (CtlTable, 1);

  self->columns = g_array_new (FALSE, FALSE, sizeof (Column));
  self->cells = g_array_new (FALSE, FALSE, sizeof (Cell));
  g_array_set_clear_func (self->cells, cell_clear);
  return self;
}

void
ctl_table_free (CtlTable *self)
{
  g_array_unref (self->columns);
  g_array_unref (self->cells);
  g_free (self->legend);
  g_free (self);
}

static Column *
column_at (CtlTable *self, guint i)
{
  return &g_array_index (self->columns, Column, i);
}

void
ctl_table_add_column (CtlTable *self, const char *title, CtlColumnKind kind)
{
  Column column = { kind, kind == CTL_COLUMN_OPTIONAL ? NEED_OPTIONAL : NEED_ALWAYS };

  g_return_if_fail (self->cells->len == self->columns->len);

  g_array_append_val (self->columns, column);
  ctl_table_add (self, CTL_STYLE_BOLD, title);
}

void
ctl_table_add_field_column (CtlTable *self, const PqField *field, gboolean is_asked_for)
{
  gboolean is_named = field->kind == PQ_FIELD_EVENT || field->kind == PQ_FIELD_METRIC;
  g_autofree char *title = is_named ? g_strdup (field->name) : g_ascii_strup (field->name, -1);

  ctl_table_add_column (self, title, CTL_COLUMN_NUMBER);
  if (!is_asked_for && field->kind != PQ_FIELD_COUNT && field->kind != PQ_FIELD_WALL &&
      field->kind != PQ_FIELD_MEAN)
    column_at (self, self->columns->len - 1)->need =
        is_named || field->kind == PQ_FIELD_P95 ? NEED_OPTIONAL : NEED_SPARE;
  if (is_named && !is_asked_for && !self->has_event)
    column_at (self, self->columns->len - 1)->need = NEED_FIRST_EVENT;
  self->has_event |= is_named;
}

void
ctl_table_add_app_column (CtlTable *self, gboolean is_constant)
{
  ctl_table_add_column (self, "APP", CTL_COLUMN_TEXT);
  if (is_constant)
    column_at (self, self->columns->len - 1)->need = NEED_SPARE;
}

void
ctl_table_add (CtlTable *self, CtlStyle style, const char *text)
{
  ctl_table_take (self, style, g_strdup (text));
}

void
ctl_table_take (CtlTable *self, CtlStyle style, char *text)
{
  Column *column = column_at (self, self->cells->len % self->columns->len);
  Cell cell = { text, style };
  guint width;

  if (!pq_text_is_plain (text))
    {
      cell.text = pq_text_plain (text);
      g_free (text);
    }
  width = pq_text_width (cell.text);
  column->needed = MAX (column->needed, width);
  g_array_append_val (self->cells, cell);
}

void
ctl_table_add_count (CtlTable *self, guint64 count)
{
  char digits[PQ_DECIMAL_SIZE];

  pq_decimal_write (digits, count, 0);
  ctl_table_add (self, CTL_STYLE_PLAIN, digits);
}

void
ctl_table_add_duration (CtlTable *self, double ns)
{
  ctl_table_take (self, CTL_STYLE_PLAIN, pq_format_quantity (ns, "ns"));
}

void
ctl_table_add_value (CtlTable *self, double value, const char *unit, PerfEventStatus status)
{
  CtlStyle style = CTL_STYLE_DIM;

  if (pq_status_has_number (status))
    style = status == PERF_EVENT_STATUS_COUNTED ? CTL_STYLE_PLAIN : CTL_STYLE_WARNING;
  self->statuses |= 1U << MIN (status, PERF_EVENT_STATUS_NOT_COUNTED);
  ctl_table_take (self, style, pq_format_value (value, unit, status));
}

void
ctl_table_add_field_value (CtlTable *self, const PqField *field, PqValue value)
{
  if (field->kind == PQ_FIELD_COUNT)
    ctl_table_add_count (self, (guint64) value.number);
  else
    ctl_table_add_value (self, (double) value.number, field->unit, value.status);
}

void
ctl_table_set_clipped (CtlTable *self)
{
  self->clipped = TRUE;
}

static gboolean
is_number (const Column *column)
{
  return column->kind == CTL_COLUMN_NUMBER || column->kind == CTL_COLUMN_OPTIONAL;
}

static guint
least_width (const Column *column, guint elastic_width)
{
  return column->kind == CTL_COLUMN_ELASTIC ? MIN (column->needed, elastic_width) : column->needed;
}

/* Half of the line, as far as the columns that are always shown leave that. */
static guint
reserve_for_elastic (CtlTable *self, guint line_width)
{
  guint used = 0;

  for (guint i = 0; i < self->columns->len; i++)
    if (column_at (self, i)->need == NEED_ALWAYS && column_at (self, i)->kind != CTL_COLUMN_ELASTIC)
      used += column_at (self, i)->needed + GAP;
  return MAX (MIN (line_width / 2, line_width - MIN (line_width, used)), MIN_ELASTIC_WIDTH);
}

/* Gives each column that is shown its least width. Returns the room that is left. */
static guint
choose_columns (CtlTable *self, guint line_width, guint *widths)
{
  guint elastic_width = reserve_for_elastic (self, line_width);
  guint used = 0;

  self->n_left_out = 0;
  for (Need need = NEED_ALWAYS; need <= NEED_SPARE; need++)
    {
      gboolean full = FALSE;

      for (guint i = 0; i < self->columns->len; i++)
        {
          const Column *column = column_at (self, i);

          if (column->need != need)
            continue;
          full |= need != NEED_ALWAYS && used + least_width (column, elastic_width) > line_width;
          if (full)
            {
              self->n_left_out++;
              continue;
            }
          widths[i] = least_width (column, elastic_width);
          used += widths[i] + GAP;
        }
    }
  return line_width - MIN (line_width, used - GAP);
}

/* Returns the width of a line. */
static guint
fit_columns (CtlTable *self)
{
  guint n = self->columns->len;
  g_autofree guint *widths = g_new0 (guint, n);
  guint line_width = G_MAXUINT;
  guint room;

  ctl_output_get_size (&line_width, NULL);
  room = choose_columns (self, line_width, widths);
  for (guint i = 0; i < n; i++)
    {
      Column *column = column_at (self, i);

      if (column->kind == CTL_COLUMN_ELASTIC)
        widths[i] += MIN (column->needed - widths[i], room);
      if (widths[i] != column->width && (i + 1 < n || is_number (column)))
        self->titled = FALSE;
      column->width = widths[i];
    }
  return line_width;
}

static void
print_row (CtlTable *self, guint first_cell, guint edge)
{
  g_autoptr (GString) line = g_string_sized_new (200);
  guint position = 0;
  guint start = 0;

  for (guint i = 0; i < self->columns->len && start < edge; i++)
    {
      const Column *column = column_at (self, i);
      const Cell *cell = &g_array_index (self->cells, Cell, first_cell + i);
      guint room = MIN (column->width, edge - start);
      guint width = pq_text_width (cell->text);
      g_autofree char *cut = width > room ? pq_text_ellipsize (cell->text, room) : NULL;
      const char *text = cut != NULL ? cut : cell->text;

      if (cut != NULL)
        width = pq_text_width (cut);

      /* Padding goes before text only, so no line ends in spaces. */
      if (*text != '\0')
        {
          guint at = is_number (column) ? start + room - width : start;

          for (; position < at; position++)
            g_string_append_c (line, ' ');
          ctl_style_append (line, cell->style, text);
          position = at + width;
        }
      if (column->width > 0)
        start += column->width + GAP;
    }
  g_string_append_c (line, '\n');
  ctl_write (line->str, line->len);
}

static void
abridge_column (CtlTable *self, guint index)
{
  guint n_columns = self->columns->len;
  guint n_rows = self->cells->len / n_columns - 1;
  Cell *cells = &g_array_index (self->cells, Cell, index);
  g_autofree const char **names = g_new (const char *, n_rows);
  g_autofree char **abridged = NULL;

  for (gsize i = 0; i < n_rows; i++)
    names[i] = cells[(i + 1) * n_columns].text;
  abridged = ctl_abridge_names (names, n_rows, column_at (self, index)->width);
  for (gsize i = 0; i < n_rows; i++)
    {
      g_free (cells[(i + 1) * n_columns].text);
      cells[(i + 1) * n_columns].text = abridged[i];
    }
}

void
ctl_table_print (CtlTable *self)
{
  guint n_columns = self->columns->len;
  guint line_width;

  g_return_if_fail (n_columns > 0 && self->cells->len % n_columns == 0);

  line_width = fit_columns (self);
  for (guint i = 0; i < n_columns; i++)
    if (column_at (self, i)->kind == CTL_COLUMN_ELASTIC &&
        column_at (self, i)->width < column_at (self, i)->needed)
      abridge_column (self, i);
  for (guint i = self->titled ? n_columns : 0; i < self->cells->len; i += n_columns)
    print_row (self, i, self->clipped ? line_width : G_MAXUINT);

  g_array_set_size (self->cells, n_columns);
  self->titled = TRUE;
}

/* In a code span nothing is markup, a mention or a link, but a bar would still end the cell. */
static void
print_markdown_cell (const char *text, gboolean is_code)
{
  g_autoptr (GString) escaped = g_string_new (text);
  g_autoptr (GString) fence = g_string_new ("`");
  const char *space = strchr (text, '`') != NULL ? " " : "";

  if (*text == '\0' || (!is_code && strpbrk (text, "\\`*_[<&|#$@:") == NULL))
    {
      ctl_print (" %s |", text);
      return;
    }

  while (strstr (text, fence->str) != NULL)
    g_string_append_c (fence, '`');
  g_string_replace (escaped, "|", "\\|", 0);
  ctl_print (" %s%s%s%s%s |", fence->str, space, escaped->str, space, fence->str);
}

void
ctl_table_print_markdown (CtlTable *self)
{
  guint n_columns = self->columns->len;

  for (guint first = 0; first < self->cells->len; first += n_columns)
    {
      ctl_print ("|");
      for (guint i = 0; i < n_columns; i++)
        print_markdown_cell (g_array_index (self->cells, Cell, first + i).text,
                             first > 0 && !is_number (column_at (self, i)));
      for (guint i = 0; first == 0 && i < n_columns; i++)
        ctl_print ("%s%s|", i == 0 ? "\n|" : "", is_number (column_at (self, i)) ? "--:" : "---");
      ctl_print ("\n");
    }
}

void
ctl_table_print_legend (CtlTable *self)
{
  static const char *const meanings[] = {
    [PERF_EVENT_STATUS_SCALED] = "~ estimated",
    [PERF_EVENT_STATUS_PARTIAL] = "> at least",
    [PERF_EVENT_STATUS_NOT_COUNTED] = "- no number (see perfqctl doctor)",
  };
  g_autoptr (GString) legend = g_string_new (NULL);
  g_autofree char *shown = NULL;
  guint line_width = fit_columns (self);

  for (guint status = PERF_EVENT_STATUS_SCALED; status < G_N_ELEMENTS (meanings); status++)
    if (self->statuses & (1U << status))
      g_string_append_printf (legend, "%s%s", legend->len > 0 ? "   " : "", meanings[status]);

  if (self->n_left_out > 0)
    g_string_append_printf (legend, "%s%u more column%s in a wider window",
                            legend->len > 0 ? "   " : "", self->n_left_out,
                            ctl_plural (self->n_left_out));

  if (legend->len == 0 || g_strcmp0 (legend->str, self->legend) == 0)
    return;
  shown = pq_text_ellipsize (legend->str, self->clipped ? line_width : G_MAXUINT);
  ctl_print_paragraph (CTL_STYLE_DIM, 0, "%s", shown);
  g_free (self->legend);
  self->legend = g_strdup (legend->str);
}
