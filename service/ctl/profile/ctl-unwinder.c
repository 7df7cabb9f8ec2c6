/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-unwinder.h"

#include <sys/uio.h>
#include <unistd.h>

#include "ctl-symbols.h"

#define MAX_DEPTH 512
/* Forked processes share one. Each may hold its own copy of the same debug files. */
#define MAX_SPACES 8
#define MAX_ADDRESSES 500000
/* Any will do: libdw only hands it back. */
#define THREAD_ID 1

/* libdw's view of one layout. */
typedef struct
{
  CtlLayout *layout; /* (owned) */
  Dwfl *dwfl;        /* (owned) */
} Space;

/* The same in every process, wherever its loader has put the file. */
typedef struct
{
  const char *path;
  guint64 inode;
  guint64 offset;
} Address;

struct _CtlUnwinder
{
  CtlProfile *profile;
  GQueue spaces;         /* (owned) the last used first */
  GHashTable *functions; /* (owned) by Address, since libdw's search for a symbol is linear */
  const char *unread;    /* (nullable) */

  /* Of the sample in hand. */
  const CtlSample *sample;
  guint64 addresses[MAX_DEPTH];
  guint depth;
  guint64 lacking; /* the address that libdw wanted for the last frame; 0 if it had all */
};

static guint
hash_address (gconstpointer address)
{
  return g_int64_hash (&((const Address *) address)->offset) ^ ((const Address *) address)->inode;
}

static gboolean
equal_addresses (gconstpointer a, gconstpointer b)
{
  const Address *one = a, *other = b;

  return one->offset == other->offset && one->inode == other->inode && one->path == other->path;
}

CtlUnwinder *
ctl_unwinder_new (CtlProfile *profile)
{
  CtlUnwinder *self = g_new0 (CtlUnwinder, 1);

  self->profile = profile;
  self->functions = g_hash_table_new_full (hash_address, equal_addresses, g_free, NULL);
  return self;
}

static void
free_space (gpointer data)
{
  Space *space = data;

  dwfl_end (space->dwfl);
  ctl_layout_unref (space->layout);
  g_free (space);
}

void
ctl_unwinder_free (CtlUnwinder *self)
{
  g_queue_clear_full (&self->spaces, free_space);
  g_hash_table_unref (self->functions);
  g_free (self);
}

static pid_t
give_next_thread (Dwfl *dwfl, void *self, void **thread_data)
{
  if (*thread_data != NULL)
    return 0;
  *thread_data = self;
  return THREAD_ID;
}

static bool
read_memory (Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *data)
{
  CtlUnwinder *self = data;
  const CtlSample *sample = self->sample;
  guint64 top = sample->registers[CTL_STACK_POINTER];

  /* A function that is returning has restored what it saved there. Of those registers, only the
   * frame pointer can matter to its callers. */
  if (address < top && self->depth == 1 && sample->has_all_registers)
    {
      *word = sample->registers[CTL_FRAME_POINTER];
      return true;
    }
  if (address < top || sample->stack_size < sizeof *word ||
      address - top > sample->stack_size - sizeof *word)
    {
      self->lacking = MAX (address, 1);
      return false;
    }
  memcpy (word, sample->stack + (address - top), sizeof *word);
  return true;
}

static bool
set_registers (Dwfl_Thread *thread, void *data)
{
  const CtlSample *sample = ((CtlUnwinder *) data)->sample;

  dwfl_thread_state_register_pc (thread, sample->registers[CTL_PROGRAM_COUNTER]);
  /* The rule for a linker's stub has the program counter as a register like any other. */
  if (sample->has_all_registers)
    return dwfl_thread_state_registers (thread, 0, CTL_N_REGISTERS, sample->registers);
  return dwfl_thread_state_registers (thread, CTL_STACK_POINTER, 1,
                                      &sample->registers[CTL_STACK_POINTER]);
}

static Space *
obtain_space (CtlUnwinder *self, CtlLayout *layout, int pid)
{
  static const Dwfl_Thread_Callbacks callbacks = {
    .next_thread = give_next_thread,
    .memory_read = read_memory,
    .set_initial_registers = set_registers,
  };
  Space *space;

  for (GList *link = self->spaces.head; link != NULL; link = link->next)
    if (ctl_layout_equal (((Space *) link->data)->layout, layout))
      {
        g_queue_unlink (&self->spaces, link);
        g_queue_push_head_link (&self->spaces, link);
        return link->data;
      }

  if (self->spaces.length == MAX_SPACES)
    free_space (g_queue_pop_tail (&self->spaces));
  space = g_new (Space, 1);
  *space = (Space){ ctl_layout_ref (layout), ctl_symbols_open (layout, pid) };
  dwfl_attach_state (space->dwfl, NULL, THREAD_ID, &callbacks, self);
  g_queue_push_head (&self->spaces, space);
  return space;
}

/* Only addresses of code are kept, so that no other word of the stack can reach the output. */
static int
take_frame (Dwfl_Frame *frame, void *data)
{
  CtlUnwinder *self = data;
  Dwarf_Addr address;
  bool is_interrupted;

  if (self->depth == MAX_DEPTH || !dwfl_frame_pc (frame, &address, NULL) ||
      ctl_layout_find (self->sample->layout, address - (self->depth > 0)) == NULL)
    return DWARF_CB_ABORT;

  /* Asking this makes libdw find the caller. A return address may be in the next function. */
  self->depth++;
  self->lacking = 0;
  dwfl_frame_pc (frame, &address, &is_interrupted);
  self->addresses[self->depth - 1] = is_interrupted ? address : address - 1;
  return DWARF_CB_OK;
}

static const CtlFunction *
find_function (CtlUnwinder *self, const Space *space, guint64 address)
{
  const CtlMapping *mapping = ctl_layout_find (space->layout, address);
  const CtlFunction *function;
  Address key;

  if (mapping == NULL)
    return ctl_profile_get_function (self->profile, CTL_UNKNOWN_FRAME, NULL, 0);
  key = (Address){ mapping->path, mapping->inode, address - mapping->start + mapping->offset };
  if ((function = g_hash_table_lookup (self->functions, &key)) != NULL)
    return function;

  if (g_hash_table_size (self->functions) >= MAX_ADDRESSES)
    g_hash_table_remove_all (self->functions);
  if (ctl_symbols_find_module (space->dwfl, mapping, address) == NULL)
    self->unread = mapping->path;
  function = ctl_symbols_name (space->dwfl, mapping, address, self->profile);
  g_hash_table_insert (self->functions, g_memdup2 (&key, sizeof key), (gpointer) function);
  return function;
}

/* The kernel copies a stack only as far as the first page that was never used, as in a large buffer
 * that is mostly empty. Reading that maps the page of zeros, so that later samples are whole. */
static void
fill_gap (const CtlSample *sample, guint64 lacking)
{
  guint64 top = sample->registers[CTL_STACK_POINTER];
  char byte;

  if (!sample->has_all_registers || lacking - top >= CTL_STACK_BYTES)
    return;
  for (guint64 at = top + sample->stack_size; at < lacking; at += getpagesize ())
    if (process_vm_readv (sample->pid, &(struct iovec){ &byte, 1 }, 1,
                          &(struct iovec){ GSIZE_TO_POINTER (at), 1 }, 1, 0) < 0)
      return;
}

/* Returns whether it came to the outermost caller. */
static gboolean
walk_stack (CtlUnwinder *self, const Space *space, const CtlSample *sample)
{
  const CtlMapping *mapping;
  guint64 last;

  self->sample = sample;
  self->depth = self->lacking = 0;
  if (dwfl_getthread_frames (space->dwfl, THREAD_ID, take_frame, self) == 0 && self->lacking == 0 &&
      self->depth >= 2)
    return TRUE;

  if (self->depth == 0)
    self->addresses[self->depth++] = sample->registers[CTL_PROGRAM_COUNTER];
  last = self->addresses[self->depth - 1];
  mapping = ctl_layout_find (space->layout, last);
  if (mapping != NULL && ctl_symbols_is_loader_start (space->dwfl, mapping, last))
    return TRUE;
  fill_gap (sample, self->lacking);
  return FALSE;
}

const CtlStack *
ctl_unwinder_unwind (CtlUnwinder *self, const CtlSample *sample, gboolean *is_cut)
{
  const Space *space = obtain_space (self, sample->layout, sample->pid);
  const CtlStack *stack = NULL;

  *is_cut = !walk_stack (self, space, sample);
  if (*is_cut)
    stack = ctl_profile_get_mark (self->profile, NULL, CTL_CUT_FRAME);
  for (guint i = self->depth; i-- > 0;)
    stack = ctl_profile_get_stack (self->profile, stack,
                                   find_function (self, space, self->addresses[i]));
  return sample->is_in_kernel ? ctl_profile_get_mark (self->profile, stack, CTL_KERNEL_FRAME)
                              : stack;
}

const char *
ctl_unwinder_get_unread_file (const CtlUnwinder *self)
{
  return self->unread;
}
