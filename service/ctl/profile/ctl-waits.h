/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-sample.h"

/* The stack of a thread that is blocked, read without stopping it. NULL with errno, which is 0 if
 * the thread is running or ready to. */
CtlSample *ctl_waits_take_sample (int pid, int tid);
