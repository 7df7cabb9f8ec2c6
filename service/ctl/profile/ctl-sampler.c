/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-sampler.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ctl-trails.h"

/* Where little memory may be locked, a sample has less of the stack. */
#define MIN_BUFFER_BYTES ((gsize) 32768)
#define MIN_SAMPLES 4
#define RECORD_BYTES 512
/* The timer goes on at its first period for as long as it finds the thread in the kernel. */
#define MIN_FIRST_NS 50000

struct _CtlSampler
{
  const CtlSampling *sampling;
  int fds[CTL_MAX_COUNTERS]; /* (owned) */
  guint n_fds;
  struct perf_event_mmap_page *page; /* (owned) (nullable) */
  gsize stack_size;
  gsize size;   /* of the buffer after it */
  guint64 head; /* where this row of reads ends; 0 between rows */
  gboolean was_full;
  gboolean owes_account;

  /* A thread that ends within one period must have its chance, so the first is random. */
  guint64 first_period; /* 0 once it is over */
  guint64 count;        /* of the event, at the last sample */
  guint64 time;
  guint64 n_lost; /* since then */
};

typedef struct
{
  guint64 time;
  guint64 count; /* or for a hardware event, the period */
  guint64 abi;
  guint64 registers[CTL_N_REGISTERS];
  guint64 stack_room;
} SampleRecord;

typedef struct
{
  guint32 pid, parent_pid, tid, parent_tid;
} ForkRecord;

typedef struct
{
  guint32 pid, tid;
  guint64 start, length, offset;
  guint32 major, minor;
  guint64 inode, generation;
  guint32 protection, flags;
  char path[PATH_MAX];
} MappingRecord;

static gboolean
map_buffer (CtlSampler *self)
{
  void *page =
      mmap (NULL, ctl_sampler_get_size (self), PROT_READ | PROT_WRITE, MAP_SHARED, self->fds[0], 0);

  if (page != MAP_FAILED)
    self->page = page;
  else
    errno = errno == ENODEV ? ESRCH : ENOBUFS;
  return page != MAP_FAILED;
}

static gboolean
open_counters (CtlSampler *self, int tid)
{
  const CtlSampling *sampling = self->sampling;

  for (guint i = 0; i < sampling->n_attrs; i++)
    {
      struct perf_event_attr attr = sampling->attrs[i];
      int fd;

      attr.sample_stack_user = self->stack_size;
      if (self->first_period != 0 && attr.sample_period != 0)
        attr.sample_period = self->first_period;
      if ((fd = ctl_open_counter (&attr, tid)) < 0)
        return FALSE;
      self->fds[self->n_fds++] = fd;
      if (i == 0 ? !map_buffer (self) : ioctl (fd, PERF_EVENT_IOC_SET_OUTPUT, self->fds[0]) < 0)
        return FALSE;

      /* A short first period must not go on if we are stopped, so the clock stops after it. */
      if (sampling->kind == CTL_SAMPLING_CLOCK && i == 0)
        ioctl (fd, PERF_EVENT_IOC_REFRESH, 1);
      else
        ioctl (fd, PERF_EVENT_IOC_ENABLE, 0);
    }
  return TRUE;
}

static CtlSampler *
try_sampler (const CtlSampling *sampling, int tid, gsize size)
{
  CtlSampler *self = g_new (CtlSampler, 1);
  int failure;

  *self = (CtlSampler){ sampling, .size = size, .time = ctl_now () };
  self->stack_size = MIN (size / MIN_SAMPLES, CTL_STACK_BYTES);
  if (sampling->kind != CTL_SAMPLING_HARDWARE)
    self->first_period = 1 + (guint64) (g_random_double () * (double) sampling->period);
  if (sampling->kind == CTL_SAMPLING_CLOCK)
    self->first_period = MAX (self->first_period, MIN_FIRST_NS);
  if (open_counters (self, tid))
    return self;

  failure = errno;
  ctl_sampler_free (self);
  errno = failure;
  return NULL;
}

CtlSampler *
ctl_sampler_new (const CtlSampling *sampling, int tid, gsize buffer_size)
{
  gsize least = MAX (MIN_BUFFER_BYTES, (gsize) getpagesize ());
  gsize size = MAX ((gsize) 1 << (g_bit_storage (buffer_size) - 1), least);
  CtlSampler *self;

  while ((self = try_sampler (sampling, tid, size)) == NULL && errno == ENOBUFS && size > least)
    size /= 2;
  return self;
}

void
ctl_sampler_free (CtlSampler *self)
{
  if (self->page != NULL)
    munmap (self->page, ctl_sampler_get_size (self));
  for (guint i = 0; i < self->n_fds; i++)
    close (self->fds[i]);
  g_free (self);
}

int
ctl_sampler_get_fd (const CtlSampler *self)
{
  return self->fds[0];
}

gsize
ctl_sampler_get_size (const CtlSampler *self)
{
  return getpagesize () + self->size;
}

void
ctl_sampler_stop (CtlSampler *self)
{
  for (guint i = self->n_fds; i-- > 0;)
    ioctl (self->fds[i], PERF_EVENT_IOC_DISABLE, 0);
  self->owes_account = self->sampling->kind != CTL_SAMPLING_HARDWARE;
}

guint64
ctl_sampler_measure_pause (const CtlSampler *self)
{
  guint64 sampled, whole;

  if (self->sampling->kind != CTL_SAMPLING_CLOCK ||
      read (self->fds[0], &sampled, sizeof sampled) != sizeof sampled ||
      read (self->fds[1], &whole, sizeof whole) != sizeof whole)
    return 0;
  return whole - MIN (whole, sampled);
}

static void
copy_out (const CtlSampler *self, guint64 from, gpointer to, gsize size)
{
  const guint8 *buffer = (const guint8 *) self->page + getpagesize ();
  gsize offset = from & (self->size - 1);
  gsize before_end = MIN (size, self->size - offset);

  memcpy (to, buffer + offset, before_end);
  memcpy ((guint8 *) to + before_end, buffer, size - before_end);
}

static gboolean
can_miss_ticks (const CtlSampler *self)
{
  return self->sampling->kind == CTL_SAMPLING_CLOCK && self->sampling->lacks_kernel;
}

/* The periods that have ended between the last sample and @count. */
static guint64
count_ticks (const CtlSampler *self, guint64 count)
{
  guint64 period = self->sampling->period;
  guint64 due = self->count + (self->first_period != 0 ? self->first_period : period);

  return count < due ? 0 : 1 + (count - due) / period;
}

static void
weigh_tick (CtlSampler *self, CtlSample *sample, guint64 count)
{
  guint64 period = self->sampling->period;
  /* The timer comes again soon after a first tick that was not for us, and that is no sample. */
  gboolean is_echo = can_miss_ticks (self) && self->first_period != 0 &&
                     count >= 2 * self->first_period - self->first_period / 8;
  guint64 n_ticks = count_ticks (self, self->first_period != 0 ? count : count + period / 2);
  guint64 n_accounted = self->n_lost + !is_echo;

  sample->amount = is_echo ? 0 : period;
  if (can_miss_ticks (self) && n_ticks > n_accounted)
    sample->unseen_ns = (n_ticks - n_accounted) * period;
}

static void
weigh_sample (CtlSampler *self, CtlSample *sample, guint64 count)
{
  guint64 period = self->sampling->period;

  if (self->sampling->kind == CTL_SAMPLING_HARDWARE)
    sample->amount = count;
  else if (self->sampling->kind == CTL_SAMPLING_CLOCK)
    weigh_tick (self, sample, count);
  /* Samples come at the first period until we have changed it. */
  else
    sample->amount = self->first_period != 0 ? period : MIN (count - self->count, period);

  if (self->first_period != 0 && !self->owes_account)
    {
      ioctl (self->fds[0], PERF_EVENT_IOC_PERIOD, &period);
      ioctl (self->fds[0], PERF_EVENT_IOC_ENABLE, 0);
    }
  sample->previous_time = self->time;
  self->time = sample->time;
  self->count = count;
  self->first_period = self->n_lost = 0;
}

static CtlSample *
read_sample (CtlSampler *self, const struct perf_event_header *header, guint64 at)
{
  static const guint8 numbers[CTL_N_REGISTERS] = { CTL_PERF_REGISTERS };
  SampleRecord record = { 0 };
  guint64 stack_size = 0;
  CtlSample *sample;

  copy_out (self, at, &record, MIN (sizeof record, header->size - sizeof *header));
  if (record.abi == PERF_SAMPLE_REGS_ABI_64 && record.stack_room != 0)
    copy_out (self, at + sizeof record + record.stack_room, &stack_size, sizeof stack_size);

  sample = ctl_sample_new (MIN (stack_size, CTL_STACK_BYTES));
  copy_out (self, at + sizeof record, sample->stack, sample->stack_size);
  for (guint i = 0; i < CTL_N_REGISTERS && record.abi == PERF_SAMPLE_REGS_ABI_64; i++)
    sample->registers[numbers[i]] = record.registers[i];
  sample->has_all_registers = TRUE;
  sample->is_in_kernel = (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
  sample->time = record.time;
  weigh_sample (self, sample, record.count);
  return sample;
}

static gboolean
read_mapping (const CtlSampler *self, gsize size, guint64 at, CtlNews *news)
{
  MappingRecord record = { 0 };

  copy_out (self, at, &record, MIN (size, offsetof (MappingRecord, path) + PATH_MAX - 1));
  if (!ctl_path_has_code (record.path))
    return FALSE;
  *news = (CtlNews){ CTL_NEWS_MAPPING,
                     .mapping = { record.start, record.start + record.length, record.offset,
                                  record.inode, g_intern_string (record.path) } };
  return TRUE;
}

/* Whether it is news. @at: after its header */
static gboolean
read_record (CtlSampler *self, const struct perf_event_header *header, guint64 at, CtlNews *news)
{
  guint64 loss[2];
  ForkRecord birth;

  switch (header->type)
    {
    case PERF_RECORD_SAMPLE:
      *news = (CtlNews){ CTL_NEWS_SAMPLE, read_sample (self, header, at) };
      return TRUE;
    case PERF_RECORD_LOST:
      copy_out (self, at, loss, sizeof loss);
      self->n_lost += loss[1];
      *news = (CtlNews){ CTL_NEWS_LOSS, .n_lost = loss[1] };
      return TRUE;
    case PERF_RECORD_FORK:
      copy_out (self, at, &birth, sizeof birth);
      *news = (CtlNews){ CTL_NEWS_BIRTH, .pid = (int) birth.pid, .tid = (int) birth.tid };
      return TRUE;
    case PERF_RECORD_MMAP2:
      return read_mapping (self, header->size - sizeof *header, at, news);
    case PERF_RECORD_COMM:
      *news = (CtlNews){ CTL_NEWS_EXEC };
      return (header->misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
    default:
      return FALSE;
    }
}

/* The kernel tells of a loss only with the next record, and of ticks in the kernel never. */
static gboolean
give_account (CtlSampler *self, CtlNews *news)
{
  guint64 count, n_ticks;

  self->owes_account = FALSE;
  if (read (self->fds[0], &count, sizeof count) != sizeof count ||
      (n_ticks = count_ticks (self, count)) <= self->n_lost)
    return FALSE;

  *news = (CtlNews){ CTL_NEWS_LOSS, .n_lost = n_ticks - self->n_lost };
  if (self->was_full || !can_miss_ticks (self))
    return self->was_full;

  *news = (CtlNews){ CTL_NEWS_SAMPLE, ctl_sample_new (0) };
  news->sample->time = ctl_now ();
  news->sample->previous_time = self->time;
  news->sample->unseen_ns = (n_ticks - self->n_lost) * self->sampling->period;
  return TRUE;
}

gboolean
ctl_sampler_read (CtlSampler *self, CtlNews *news)
{
  guint64 tail = self->page->data_tail;

  if (self->head == 0)
    {
      self->head = __atomic_load_n (&self->page->data_head, __ATOMIC_ACQUIRE);
      if (self->head != tail)
        self->was_full = FALSE;
    }
  while (tail != self->head)
    {
      struct perf_event_header header;
      gboolean is_news;

      copy_out (self, tail, &header, sizeof header);
      is_news = read_record (self, &header, tail + sizeof header, news);
      self->was_full |= self->head - tail + self->stack_size + RECORD_BYTES > self->size;
      tail += header.size;
      __atomic_store_n (&self->page->data_tail, tail, __ATOMIC_RELEASE);
      if (is_news)
        return TRUE;
    }
  if (self->owes_account && give_account (self, news))
    return TRUE;
  self->head = 0;
  return FALSE;
}
