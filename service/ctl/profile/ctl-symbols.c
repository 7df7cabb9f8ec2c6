/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "ctl-symbols.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOADER_START_BYTES 128

/* The standard search would wait for debuginfod servers, and lose samples meanwhile. */
static const Dwfl_Callbacks callbacks = {
  .find_elf = dwfl_build_id_find_elf,
  .find_debuginfo = dwfl_build_id_find_debuginfo,
};

/* Every process of our kind has the same one. */
static int
open_vdso (void)
{
  const Elf64_Ehdr *image = GSIZE_TO_POINTER (getauxval (AT_SYSINFO_EHDR));
  int fd = image != NULL ? memfd_create ("vdso", MFD_CLOEXEC) : -1;

  if (fd >= 0)
    (void) !write (fd, image, image->e_shoff + (gsize) image->e_shnum * image->e_shentsize);
  return fd;
}

/* An upgrade or a build may have put another file at its path, whose names would be wrong. The
 * kernel still has the old one: the program for its owner, and a library only for root. */
static int
open_file (const CtlLayout *layout, int pid, const CtlMapping *mapping)
{
  g_autofree char *path = g_strconcat (layout->root, mapping->path, NULL);
  g_autofree char *program = g_strdup_printf ("/proc/%d/exe", pid);
  g_autofree char *mapped =
      g_strdup_printf ("/proc/%d/map_files/%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x", pid,
                       mapping->start, mapping->end);
  const char *places[] = { path, program, mapped };
  struct stat status;

  if (g_str_equal (mapping->path, CTL_VDSO))
    return open_vdso ();
  for (guint i = 0; i < G_N_ELEMENTS (places); i++)
    if (stat (places[i], &status) == 0 && S_ISREG (status.st_mode) &&
        status.st_ino == mapping->inode)
      return open (places[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  return -1;
}

/* What the loader has added to the file's addresses. */
static gboolean
find_bias (int fd, const CtlMapping *mapping, guint64 *bias)
{
  Elf *elf = elf_begin (fd, ELF_C_READ, NULL);
  gboolean found = FALSE;
  GElf_Phdr segment;

  for (int i = 0; !found && gelf_getphdr (elf, i, &segment) != NULL; i++)
    {
      found = segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
              segment.p_offset < mapping->offset + (mapping->end - mapping->start) &&
              segment.p_offset + segment.p_filesz > mapping->offset;
      *bias = mapping->start - mapping->offset + segment.p_offset - segment.p_vaddr;
    }
  elf_end (elf);
  return found;
}

Dwfl *
ctl_symbols_open (const CtlLayout *layout, int pid)
{
  Dwfl *dwfl = dwfl_begin (&callbacks);
  guint64 last_bias = 1;

  elf_version (EV_CURRENT);
  dwfl_report_begin (dwfl);
  for (guint i = 0; i < layout->mappings->len; i++)
    {
      const CtlMapping *mapping = &g_array_index (layout->mappings, CtlMapping, i);
      int fd = open_file (layout, pid, mapping);
      guint64 bias;

      /* A file may have several mappings. libdw takes the descriptor if it succeeds. */
      if (fd >= 0 && find_bias (fd, mapping, &bias) && bias != last_bias &&
          dwfl_report_elf (dwfl, mapping->path, mapping->path, fd, bias, true) != NULL)
        last_bias = bias;
      else if (fd >= 0)
        close (fd);
    }
  dwfl_report_end (dwfl, NULL, NULL);
  return dwfl;
}

Dwfl_Module *
ctl_symbols_find_module (Dwfl *dwfl, const CtlMapping *mapping, guint64 address)
{
  Dwfl_Module *module = dwfl_addrmodule (dwfl, address);
  const char *path = dwfl_module_info (module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

  /* For a file that could not be read, libdw may give its neighbour. */
  return g_strcmp0 (path, mapping->path) == 0 ? module : NULL;
}

gboolean
ctl_symbols_is_loader_start (Dwfl *dwfl, const CtlMapping *mapping, guint64 address)
{
  Dwfl_Module *module = ctl_symbols_find_module (dwfl, mapping, address);
  g_autofree char *file = g_path_get_basename (mapping->path);
  GElf_Ehdr header;
  GElf_Addr bias;

  return module != NULL && g_str_has_prefix (file, "ld-") &&
         gelf_getehdr (dwfl_module_getelf (module, &bias), &header) != NULL &&
         address - bias - header.e_entry < LOADER_START_BYTES;
}

/* The linker's stubs for calls to other files have no symbols, even in a debug file. */
static gboolean
is_stub (Dwfl_Module *module, guint64 address)
{
  GElf_Addr bias;
  Elf *elf = dwfl_module_getelf (module, &bias);
  GElf_Shdr header;
  size_t names;

  for (Elf_Scn *section = NULL; (section = elf_nextscn (elf, section)) != NULL;)
    if (gelf_getshdr (section, &header) != NULL && (header.sh_flags & SHF_EXECINSTR) &&
        address - bias - header.sh_addr < header.sh_size && elf_getshdrstrndx (elf, &names) == 0)
      {
        const char *name = elf_strptr (elf, names, header.sh_name);

        return name != NULL && g_str_has_prefix (name, ".plt");
      }
  return FALSE;
}

/* The head of .eh_frame_hdr as every linker writes it. A sorted table follows. */
typedef struct
{
  guint8 version;
  guint8 encodings[3];
  gint32 frames;
  guint32 n_entries;
  struct
  {
    gint32 function;
    gint32 frame;
  } entries[];
} FrameIndex;

/* (nullable) @address: (out): where it is in memory */
static const FrameIndex *
find_frame_index (Dwfl_Module *module, guint64 *address)
{
  static const guint8 encodings[] = { DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                      DW_EH_PE_datarel | DW_EH_PE_sdata4 };
  GElf_Addr bias;
  Elf *elf = dwfl_module_getelf (module, &bias);
  size_t size = 0;
  const char *file = elf_rawfile (elf, &size);
  GElf_Phdr segment;

  for (int i = 0; file != NULL && gelf_getphdr (elf, i, &segment) != NULL; i++)
    {
      const FrameIndex *index;

      if (segment.p_type != PT_GNU_EH_FRAME || segment.p_offset % 4 != 0 ||
          segment.p_offset > size - sizeof *index)
        continue;
      index = (const FrameIndex *) (file + segment.p_offset);
      *address = segment.p_vaddr + bias;
      if (memcmp (index->encodings, encodings, sizeof encodings) == 0 &&
          index->n_entries <= (size - segment.p_offset - sizeof *index) / sizeof *index->entries)
        return index;
    }
  return NULL;
}

/* A stripped file still says where its functions begin, for the sake of unwinding. */
static guint64
find_function_start (Dwfl_Module *module, guint64 address)
{
  Dwarf_Addr bias;
  Dwarf_CFI *cfi = dwfl_module_eh_cfi (module, &bias);
  g_autofree Dwarf_Frame *frame = NULL;
  guint64 base = 0, start = address;
  const FrameIndex *index = find_frame_index (module, &base);

  if (index == NULL || dwarf_cfi_addrframe (cfi, address - bias, &frame) != 0)
    return address;
  for (guint32 low = 0, high = index->n_entries; low < high;)
    {
      guint32 middle = low + (high - low) / 2;
      guint64 candidate = base + index->entries[middle].function;

      if (candidate > address)
        high = middle;
      else
        {
          start = candidate;
          low = middle + 1;
        }
    }
  return start;
}

/* A machine that runs C++ has the library, and no other needs it. */
static char *
demangle_symbol (const char *symbol)
{
  static char *(*demangle) (const char *, char *, size_t *, int *);
  g_autofree char *bare = g_strndup (symbol, strcspn (symbol, "@"));
  char *name = NULL;
  void *library;

  if (!g_str_has_prefix (bare, "_Z"))
    return g_steal_pointer (&bare);
  if (demangle == NULL && (library = dlopen ("libstdc++.so.6", RTLD_LAZY)) != NULL)
    demangle = dlsym (library, "__cxa_demangle");
  if (demangle != NULL)
    name = demangle (bare, NULL, NULL, &(int){ 0 });
  return name != NULL ? name : g_steal_pointer (&bare);
}

static const CtlBinary *
get_binary (Dwfl_Module *module, const CtlMapping *mapping, CtlProfile *profile)
{
  g_autoptr (GString) build_id = g_string_new (NULL);
  const unsigned char *bits;
  GElf_Addr unused;

  for (int i = 0, n = module != NULL ? dwfl_module_build_id (module, &bits, &unused) : 0; i < n;
       i++)
    g_string_append_printf (build_id, "%02x", bits[i]);
  return ctl_profile_get_binary (profile, mapping->path, build_id->str);
}

const CtlFunction *
ctl_symbols_name (Dwfl *dwfl, const CtlMapping *mapping, guint64 address, CtlProfile *profile)
{
  Dwfl_Module *module = ctl_symbols_find_module (dwfl, mapping, address);
  g_autofree char *file = g_path_get_basename (mapping->path);
  g_autofree char *name = NULL;
  const char *symbol = NULL;
  GElf_Off inside = 0;
  GElf_Sym entry;
  guint64 offset;

  if (module != NULL)
    symbol = dwfl_module_addrinfo (module, address, &inside, &entry, NULL, NULL, NULL);

  /* In a stripped file, the nearest symbol is often another function's. */
  if (symbol != NULL && inside < entry.st_size)
    name = demangle_symbol (symbol);
  else
    inside = module != NULL ? address - find_function_start (module, address) : 0;

  offset = address - inside - mapping->start + mapping->offset;
  if (name == NULL && module != NULL && is_stub (module, address))
    name = g_strdup (CTL_STUB_FRAME);
  else if (name == NULL)
    name = g_strdup_printf ("%s+0x%" G_GINT64_MODIFIER "x", file, offset);
  return ctl_profile_get_function (profile, name, get_binary (module, mapping, profile), offset);
}
