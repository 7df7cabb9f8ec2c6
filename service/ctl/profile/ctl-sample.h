/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-layout.h"

/* The most of a thread's stack that a sample has. Deeper callers are cut. */
#define CTL_STACK_BYTES 32768

/* Registers go by DWARF's numbers. CTL_PERF_REGISTERS lists those in the kernel's order. */
#if defined(__x86_64__)
#define CTL_N_REGISTERS 17
#define CTL_FRAME_POINTER 6
#define CTL_STACK_POINTER 7
#define CTL_PERF_REGISTER_MASK 0xff01ff
#define CTL_PERF_REGISTERS 0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15
#elif defined(__aarch64__)
#define CTL_N_REGISTERS 33
#define CTL_FRAME_POINTER 29
#define CTL_STACK_POINTER 31
#define CTL_PERF_REGISTER_MASK 0x1ffffffff
#define CTL_PERF_REGISTERS                                                                         \
  0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25,    \
      26, 27, 28, 29, 30, 31, 32
#else
#define CTL_N_REGISTERS 1
#define CTL_FRAME_POINTER 0
#define CTL_STACK_POINTER 0
#define CTL_PERF_REGISTER_MASK 0
#define CTL_PERF_REGISTERS 0
#endif
#define CTL_PROGRAM_COUNTER (CTL_N_REGISTERS - 1)

/* One look at one thread. */
typedef struct
{
  guint64 time;
  guint64 amount; /* what it stands for; 0 if it has only @unseen_ns */
  gboolean is_in_kernel;

  /* Samples that fell in the kernel, where we may not look, since @previous_time. */
  guint64 unseen_ns;
  guint64 previous_time;

  /* Filled in as it is looked up. */
  CtlLayout *layout; /* (owned) */
  int pid;
  guint64 id;            /* of its query; 0 or CTL_UNKNOWN_ID */
  char *name;            /* (owned) (nullable) that query's at the time */
  gboolean is_unchanged; /* it has been in that since @previous_time */

  gboolean has_all_registers; /* and not only the stack pointer and the program counter */
  guint64 registers[CTL_N_REGISTERS];
  gsize stack_size;
  guint8 stack[];
} CtlSample;

static inline CtlSample *
ctl_sample_new (gsize stack_size)
{
  CtlSample *self = g_malloc (sizeof (CtlSample) + stack_size);

  *self = (CtlSample){ .stack_size = stack_size };
  return self;
}

static inline void
ctl_sample_free (CtlSample *self)
{
  g_clear_pointer (&self->layout, ctl_layout_unref);
  g_free (self->name);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CtlSample, ctl_sample_free)
