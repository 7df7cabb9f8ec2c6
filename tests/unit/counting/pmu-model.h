/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A model of x86 PMUs and of the kernel's scheduling of them, behind perf_kernel, for one thread.
 * It is written from perf_event_open(2) and the kernel's source, and has never been compared with
 * a processor. Its time is virtual, and it has no software events, so those use their stand-ins. */

#pragma once

#include <glib.h>

typedef enum
{
  SKYLAKE_SERVER,
  ICE_LAKE,
  ALDER_LAKE,
  ZEN_4,
  KVM_GUEST, /* on a Skylake server */
  N_PROFILES
} Profile;

/* What a processor does. */
typedef enum
{
  CYCLES,
  INSTRUCTIONS,
  REF_CYCLES,
  BRANCHES,
  BRANCH_MISSES,
  CACHE_REFERENCES,
  CACHE_MISSES,
  L1_LOADS,
  L1_MISSES,
  LLC_LOADS,
  LLC_MISSES,
  DTLB_LOADS,
  DTLB_MISSES,
  ITLB_LOADS,
  ITLB_MISSES,
  N_GENERIC,
  RAW_CYCLES = N_GENERIC,
  SLOTS,
  RETIRING, /* these four in the order of Intel's shares */
  BAD_SPECULATION,
  FRONTEND,
  BACKEND,
  DROPPED,
  CLEARS,
  DISPATCHED,
  N_QUANTITIES
} Quantity;

/* How much of each is done in a nanosecond. */
typedef guint Rates[N_QUANTITIES];

typedef struct
{
  guint64 time; /* of work */
  guint64 done[N_QUANTITIES];
  guint64 seen[N_QUANTITIES]; /* while a counter ran, and for how long that was */
  guint64 seen_time[N_QUANTITIES];
} Truth;

typedef struct
{
  /* A test may change these at any time. */
  guint dead;                   /* a bit for each quantity whose counters stay as they are */
  guint doubled;                /* and for each that they count twice */
  gboolean needs_exclude_guest; /* as Apple's PMUs do */
  gboolean forbids_rdpmc;       /* the instruction kills, and the pages do not say so yet */
  guint rdpmc_drift;            /* each is wrong by this much more than the one before */
  guint switch_at_rdpmc;        /* the thread is switched out during the one of this number */

  Truth truth;
  guint n_opens;
  guint n_reads;
  guint n_rdpmcs;
  guint n_wraps;
} Model;

extern Model model;

/* Adds a test for each profile in @profiles, a bit for each. It starts on a fresh model. */
void add_model_test (const char *path, guint profiles, void (*test) (Profile profile));

#define ONLY(profile) (1U << (profile))
#define EVERY_PROFILE (ONLY (N_PROFILES) - 1)

/* Starts afresh, with the NMI watchdog on a counter and no event open. */
void model_start (Profile profile);
void model_stop (void);

/* FALSE on a host that lets every process use rdpmc. The model then offers no user-space reads. */
gboolean model_answers_rdpmc (void);

void model_work (guint64 ns, const Rates rates);
/* A context switch, to the large (0) or the small (1) kind of core if there are two. */
void model_switch (guint kind);
/* Other profilers now have this many general counters pinned on every CPU. */
void model_pin (guint n_rivals);

/* The name of one below N_GENERIC. */
const char *model_get_name (Quantity quantity);
