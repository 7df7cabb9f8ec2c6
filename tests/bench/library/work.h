/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* What the measured thread does besides counting. */
typedef struct
{
  void (*before) (void); /* (nullable) between queries */
  void (*inside) (void); /* (nullable) */
  void (*reset) (void);  /* (nullable) before each turn, untimed */
  guint n_per_turn;
} Work;

extern const Work no_work, one_fault, one_sleep, just_woken, often_woken, woken_then_sleep;

/* Keeps the calling thread on the @index-th CPU that the process was given. FALSE if there is none.
 */
gboolean pin_to_cpu (guint index);
void unpin (void);
