/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>
#include <linux/perf_event.h>

#define CTL_DEFAULT_FREQUENCY 99
#define CTL_MAX_FREQUENCY 10000
/* More than any processor has kinds of core. */
#define CTL_MAX_COUNTERS 4

typedef enum
{
  CTL_SAMPLING_CLOCK,    /* a thread's CPU time, at a fixed period */
  CTL_SAMPLING_EVENTS,   /* those that the kernel counts itself, likewise */
  CTL_SAMPLING_HARDWARE, /* at a period that the kernel may fit to the frequency */
  CTL_SAMPLING_WAITS,    /* no event: blocked threads are polled */
} CtlSamplingKind;

/* What a profile samples, and how often. */
typedef struct
{
  CtlSamplingKind kind;
  const char *event;     /* interned */
  guint64 period;        /* 0 if the kernel chooses it */
  gboolean lacks_kernel; /* it was wanted, and we may not sample it */
  struct perf_event_attr attrs[CTL_MAX_COUNTERS];
  guint n_attrs;
} CtlSampling;

/* Fails, with the way out, if this user cannot sample the event on this machine.
 * @event: NULL for CPU time. @frequency, @period: 0 unless the user chose one */
gboolean ctl_sampling_init (CtlSampling *self,
                            const char *event,
                            guint frequency,
                            guint64 period,
                            GError **error);
gboolean ctl_sampling_init_waits (CtlSampling *self, guint frequency, GError **error);

/* perf_event_open() for one thread on any CPU. */
int ctl_open_counter (const struct perf_event_attr *attr, int tid);

/* The number in a file of /proc/sys/kernel, or @otherwise. */
gint64 ctl_read_sysctl (const char *name, gint64 otherwise);
