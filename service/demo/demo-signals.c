/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "demo-signals.h"

#include <signal.h>

static int caught; /* (atomic) */

static void
on_signal (int number)
{
  g_atomic_int_set (&caught, number);
}

void
demo_signals_catch (void)
{
  /* A second signal kills, in case something is stuck. */
  struct sigaction action = { .sa_handler = on_signal, .sa_flags = (int) SA_RESETHAND };

  sigaction (SIGINT, &action, NULL);
  sigaction (SIGTERM, &action, NULL);
}

int
demo_signals_get_caught (void)
{
  return g_atomic_int_get (&caught);
}
