/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A flame graph. Each frame is an svg element of its own, which clips its text. */

#include "ctl-profile-file.h"

#include "pq-text.h"

#define WIDTH 1200
#define ROW 17
/* Narrower frames would be invisible until zoomed in on many times over. */
#define MIN_SHARE 0.0002

#define STYLE                                                                                      \
  "text{font:12px sans-serif;fill:#000}.frame{cursor:pointer}"                                     \
  ".frame rect{stroke:#fff;stroke-width:1}.frame:hover rect{stroke:#000}"

#define SCRIPT                                                                                     \
  "const frames=[...document.querySelectorAll('.frame')].map(e=>({e,"                              \
  "x:parseFloat(e.getAttribute('x')),w:parseFloat(e.getAttribute('width'))}));"                    \
  "for(const zoomed of frames)zoomed.e.onclick=()=>{for(const {e,x,w} of frames){"                 \
  "const left=Math.max(0,(x-zoomed.x)/zoomed.w),right=Math.min(1,(x+w-zoomed.x)/zoomed.w);"        \
  "e.setAttribute('x',100*left+'%');e.setAttribute('width',100*Math.max(0,right-left)+'%')}}"

typedef struct
{
  const char *name;
  guint depth; /* 0 is everything, and 1 a query */
  guint64 start;
  guint64 end;
} Frame;

/* Ends those of @open from @depth on. */
static void
close_frames (GArray *open, guint depth, guint64 end, guint64 least, GArray *frames)
{
  for (guint i = depth; i < open->len; i++)
    {
      Frame *frame = &g_array_index (open, Frame, i);

      frame->end = end;
      if (end - frame->start >= least)
        g_array_append_vals (frames, frame, 1);
    }
  g_array_set_size (open, MIN (depth, open->len));
}

static const char *
get_name (const CtlLine *line, GPtrArray *functions, guint depth)
{
  return depth == 1 ? line->query : ((CtlFunction *) functions->pdata[depth - 2])->name;
}

/* In sorted lines, the stacks that share a frame lie together. */
static GArray *
lay_out_frames (const CtlProfile *profile, guint64 whole)
{
  g_autoptr (GPtrArray) lines = ctl_profile_list_lines (profile);
  g_autoptr (GPtrArray) functions = g_ptr_array_new ();
  g_autoptr (GArray) open = g_array_new (FALSE, FALSE, sizeof (Frame));
  GArray *frames = g_array_new (FALSE, FALSE, sizeof (Frame));
  guint64 least = MAX (1, (guint64) ((double) whole * MIN_SHARE));
  guint64 at = 0;

  g_array_append_vals (open, &(Frame){ "all" }, 1);
  for (guint i = 0; i < lines->len; i++)
    {
      const CtlLine *line = lines->pdata[i];
      guint depth = 1;

      ctl_stack_unfold (line->stack, functions);
      while (depth < MIN (open->len, functions->len + 2) &&
             g_array_index (open, Frame, depth).name == get_name (line, functions, depth))
        depth++;
      close_frames (open, depth, at, least, frames);
      for (; depth < functions->len + 2; depth++)
        g_array_append_vals (open, &(Frame){ get_name (line, functions, depth), depth, at }, 1);
      at += line->sum.amount;
    }
  close_frames (open, 0, at, least, frames);
  return frames;
}

static char *
escape_text (const char *text)
{
  g_autofree char *plain = pq_text_plain (text);
  g_autoptr (GString) characters = g_string_new (plain);

  /* XML has no way to write these two. */
  g_string_replace (characters, "\xef\xbf\xbe", "\\ufffe", 0);
  g_string_replace (characters, "\xef\xbf\xbf", "\\uffff", 0);
  return g_markup_escape_text (characters->str, -1);
}

static guint
choose_colour (const Frame *frame)
{
  guint hash = g_str_hash (frame->name) * 2654435761u;

  if (frame->depth <= 1)
    return frame->depth == 0 ? 0xd0d8e0 : 0x99c1f1;
  if (*frame->name == '[')
    return 0xd0d0d0;
  return 0xf08040 + ((hash >> 8) % 0x60 << 8) + (hash >> 20) % 0x30;
}

static void
append_frame (GString *svg, const CtlProfile *profile, const Frame *frame, double whole, guint y)
{
  g_autofree char *name = escape_text (frame->name);
  g_autofree char *amount = ctl_profile_format_amount (profile, frame->end - frame->start);
  double share = 100 * (double) (frame->end - frame->start) / whole;
  char x[G_ASCII_DTOSTR_BUF_SIZE], width[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append_printf (
      svg,
      "<svg class='frame' x='%s%%' y='%u' width='%s%%' height='%u'><title>%s (%s, %.1f%%)</title>"
      "<rect width='100%%' height='100%%' fill='#%06x'/><text x='3' y='13'>%s</text></svg>\n",
      g_ascii_formatd (x, sizeof x, "%.5f", 100 * (double) frame->start / whole), y,
      g_ascii_formatd (width, sizeof width, "%.5f", share), ROW, name, amount, share,
      choose_colour (frame), name);
}

static void
append_caption (GString *svg, guint row, const char *text)
{
  g_autofree char *escaped = escape_text (text);

  g_string_append_printf (svg, "<text x='3' y='%u'>%s</text>\n", (row + 1) * ROW, escaped);
}

GString *
ctl_profile_to_svg (const CtlProfile *profile)
{
  guint64 whole = ctl_profile_get_total (profile).amount;
  g_autoptr (GArray) frames = lay_out_frames (profile, whole);
  g_autofree char *title = ctl_profile_describe (profile);
  GString *svg = g_string_new ("<?xml version='1.0' encoding='UTF-8'?>\n");
  guint n_rows = 0, height;

  for (guint i = 0; i < frames->len; i++)
    n_rows = MAX (n_rows, g_array_index (frames, Frame, i).depth + 1);
  height = (profile->notes->len + 2 + n_rows) * ROW;

  g_string_append_printf (svg,
                          "<svg xmlns='http://www.w3.org/2000/svg' width='%u' height='%u' "
                          "viewBox='0 0 %u %u'>\n<style>%s</style>\n"
                          "<rect width='100%%' height='100%%' fill='#fff'/>\n",
                          WIDTH, height, WIDTH, height, STYLE);
  append_caption (svg, 0, title);
  for (guint i = 0; i < profile->notes->len; i++)
    append_caption (svg, i + 1, profile->notes->pdata[i]);
  for (guint i = 0; i < frames->len; i++)
    {
      const Frame *frame = &g_array_index (frames, Frame, i);

      append_frame (svg, profile, frame, (double) whole, height - (frame->depth + 1) * ROW);
    }
  return g_string_append (svg, "<script>" SCRIPT "</script>\n</svg>\n");
}
