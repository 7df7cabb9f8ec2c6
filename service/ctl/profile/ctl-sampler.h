/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-sample.h"
#include "ctl-sampling.h"

/* The kernel's sampling of one thread, and the buffer that it fills. */
typedef struct _CtlSampler CtlSampler;

typedef enum
{
  CTL_NEWS_SAMPLE,
  CTL_NEWS_LOSS,
  CTL_NEWS_BIRTH, /* of a thread or a process */
  CTL_NEWS_MAPPING,
  CTL_NEWS_EXEC,
} CtlNewsKind;

typedef struct
{
  CtlNewsKind kind;
  CtlSample *sample; /* (owned) */
  guint64 n_lost;
  int pid;
  int tid;
  CtlMapping mapping;
} CtlNews;

/* Fails with errno, which is ENOBUFS if no more memory may be locked. @buffer_size: at most */
CtlSampler *ctl_sampler_new (const CtlSampling *sampling, int tid, gsize buffer_size);
void ctl_sampler_free (CtlSampler *self);

/* It is ready when there is news, and hangs up when the thread has ended. */
int ctl_sampler_get_fd (const CtlSampler *self);
/* The memory that it has locked. */
gsize ctl_sampler_get_size (const CtlSampler *self);

/* Gives what was in the buffer at the first of a row of calls, and then returns FALSE once. */
gboolean ctl_sampler_read (CtlSampler *self, CtlNews *news);

/* What is read after this ends with the account of the time since the last sample. */
void ctl_sampler_stop (CtlSampler *self);

/* Once it is stopped: the thread's CPU time between its first sample and our reading that. */
guint64 ctl_sampler_measure_pause (const CtlSampler *self);
