/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-screen.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#include "pq-text.h"

/* The alternate screen, without a cursor or wrapping; and back. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

/* A frame that reaches the terminal in one write does not flicker. */
static char frame_buffer[1 << 16];

static const int handled_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGWINCH };

struct _CtlScreen
{
  CtlKeyFunc func;
  gpointer user_data;
  gboolean has_keyboard;
  struct termios saved;
  int signal_pipe[2]; /* (owned) */
  guint key_source;
  guint signal_source;
};

/* Signal handlers have no user data, and there is only one terminal. */
static CtlScreen *current;

/* These two are safe in a signal handler. */
static void
take_terminal (CtlScreen *self)
{
  struct termios raw = self->saved;

  raw.c_lflag &= ~(tcflag_t) (ICANON | ECHO);
  raw.c_cc[VMIN] = 1;
  raw.c_cc[VTIME] = 0;
  if (self->has_keyboard)
    tcsetattr (STDIN_FILENO, TCSANOW, &raw);
  (void) !write (STDOUT_FILENO, ENTER, strlen (ENTER));
}

static void
release_terminal (CtlScreen *self)
{
  if (self->has_keyboard)
    tcsetattr (STDIN_FILENO, TCSANOW, &self->saved);
  (void) !write (STDOUT_FILENO, LEAVE, strlen (LEAVE));
}

/* Acts at once, since the main loop may be waiting for a perfqd that has been stopped. */
static void
on_signal (int number)
{
  int saved_errno = errno;

  if (number == SIGTSTP)
    {
      release_terminal (current);
      (void) raise (SIGSTOP);
      take_terminal (current);
    }
  else if (number != SIGWINCH)
    {
      release_terminal (current);
      (void) signal (number, SIG_DFL);
      (void) raise (number);
    }
  (void) !write (current->signal_pipe[1], "\f", 1);
  errno = saved_errno;
}

static gboolean
on_input (int fd, GIOCondition condition, gpointer user_data)
{
  CtlScreen *self = user_data;
  char keys[64];
  ssize_t length = read (fd, keys, sizeof keys);

  if (length == 0 || (length < 0 && errno != EINTR && errno != EAGAIN))
    self->func ('q', self->user_data);

  for (ssize_t i = 0; i < length; i++)
    {
      char key = keys[i];

      if (key == '\033' && i + 2 < length)
        {
          i += 2;
          if (keys[i] != 'C' && keys[i] != 'D')
            continue;
          key = keys[i] == 'C' ? '>' : '<';
        }
      self->func (key, self->user_data);
    }
  return G_SOURCE_CONTINUE;
}

static void
handle_signals (void (*handler) (int))
{
  struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART };

  for (guint i = 0; i < G_N_ELEMENTS (handled_signals); i++)
    sigaction (handled_signals[i], &action, NULL);
}

CtlScreen *
ctl_screen_new (CtlKeyFunc func, gpointer user_data, GError **error)
{
  g_autofree CtlScreen *self = g_new0 (CtlScreen, 1);

  if (!g_unix_open_pipe (self->signal_pipe, FD_CLOEXEC, error))
    return NULL;
  g_unix_set_fd_nonblocking (self->signal_pipe[1], TRUE, NULL);

  self->func = func;
  self->user_data = user_data;
  self->has_keyboard = tcgetattr (STDIN_FILENO, &self->saved) == 0;
  self->signal_source = g_unix_fd_add (self->signal_pipe[0], G_IO_IN, on_input, self);
  if (self->has_keyboard)
    self->key_source = g_unix_fd_add (STDIN_FILENO, G_IO_IN, on_input, self);

  (void) setvbuf (stdout, frame_buffer, _IOFBF, sizeof frame_buffer);
  current = self;
  handle_signals (on_signal);
  take_terminal (self);
  return g_steal_pointer (&self);
}

void
ctl_screen_free (CtlScreen *self)
{
  ctl_output_flush (NULL);
  release_terminal (self);
  handle_signals (SIG_DFL);
  g_clear_handle_id (&self->key_source, g_source_remove);
  g_clear_handle_id (&self->signal_source, g_source_remove);
  close (self->signal_pipe[0]);
  close (self->signal_pipe[1]);
  g_free (self);
}

void
ctl_screen_begin_frame (void)
{
  ctl_print ("\033[H\033[J");
}

void
ctl_screen_print_line (CtlStyle style, const char *text)
{
  g_autofree char *plain = pq_text_plain (text);
  g_autofree char *line = NULL;
  guint columns = G_MAXUINT;

  ctl_output_get_size (&columns, NULL);
  line = pq_text_ellipsize (plain, columns);
  ctl_print_text (style, line);
  ctl_print ("\n");
}
