/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "work.h"

#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

#define N_PAGES 500

static cpu_set_t allowed;

__attribute__ ((constructor)) static void
note_cpus (void)
{
  sched_getaffinity (0, sizeof allowed, &allowed);
}

gboolean
pin_to_cpu (guint index)
{
  cpu_set_t one;

  CPU_ZERO (&one);
  for (guint cpu = 0; cpu < CPU_SETSIZE; cpu++)
    if (CPU_ISSET (cpu, &allowed) && index-- == 0)
      CPU_SET (cpu, &one);
  return sched_setaffinity (0, sizeof one, &one) == 0;
}

void
unpin (void)
{
  sched_setaffinity (0, sizeof allowed, &allowed);
}

static char *pages;
static volatile char *next_page;

static void
renew_pages (void)
{
  gsize size = (gsize) N_PAGES * getpagesize ();

  if (pages == NULL)
    pages = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise (pages, size, MADV_NOHUGEPAGE);
  madvise (pages, size, MADV_DONTNEED);
  next_page = pages;
}

static void
touch_page (void)
{
  *next_page = 1;
  next_page += getpagesize ();
}

/* A sleep is a round trip to a thread on the same CPU, which takes a steadier
 * time than a timer does. As a batch thread, it never runs before the sleep. */
static sem_t question, answer;

static gpointer
answer_for_ever (gpointer unused)
{
  sched_setscheduler (0, SCHED_BATCH, &(struct sched_param){ 0 });
  while (sem_wait (&question) == 0)
    sem_post (&answer);
  return NULL;
}

static void
find_partner (void)
{
  static GThread *partner;

  if (partner != NULL)
    return;
  sem_init (&question, 0, 0);
  sem_init (&answer, 0, 0);
  partner = g_thread_new ("partner", answer_for_ever, NULL);
}

static void
sleep_once (void)
{
  sem_post (&question);
  sem_wait (&answer);
}

const Work no_work = { .n_per_turn = 2000 };
const Work one_fault = { NULL, touch_page, renew_pages, N_PAGES };
const Work one_sleep = { NULL, sleep_once, find_partner, 500 };
const Work just_woken = { sleep_once, NULL, find_partner, 500 };
const Work often_woken = { sleep_once, NULL, find_partner, 2000 };
const Work woken_then_sleep = { sleep_once, sleep_once, find_partner, 250 };
