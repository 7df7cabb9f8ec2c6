/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What LD_PRELOAD does for a whole process, for one module that is loaded already. A module calls
 * other libraries through slots that the dynamic linker has filled in, and this fills some anew. */

#include "perf-python-private.h"

#include <link.h>
#include <sys/mman.h>

typedef struct
{
  const char *path;
  uintptr_t base;
  const Elf64_Dyn *dynamic;
  uintptr_t sealed_start; /* the pages that the linker has made read-only */
  uintptr_t sealed_end;
} Module;

G_STATIC_ASSERT (sizeof (void *) == sizeof (Elf64_Addr));

static uintptr_t
round_to_page (uintptr_t address)
{
  return address - address % (uintptr_t) getpagesize ();
}

static int
match_module (struct dl_phdr_info *info, size_t size, void *data)
{
  Module *module = data;

  if (strcmp (info->dlpi_name, module->path) != 0)
    return 0;

  module->base = info->dlpi_addr;
  for (const Elf64_Phdr *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum; part++)
    {
      uintptr_t start = module->base + part->p_vaddr;

      if (part->p_type == PT_DYNAMIC)
        module->dynamic = GSIZE_TO_POINTER (start);
      if (part->p_type == PT_GNU_RELRO)
        {
          module->sealed_start = round_to_page (start);
          module->sealed_end = round_to_page (start + part->p_memsz);
        }
    }
  return 1;
}

static uintptr_t
get_dynamic_value (const Module *module, int tag)
{
  for (const Elf64_Dyn *entry = module->dynamic; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag)
      return entry->d_un.d_val;
  return 0;
}

/* glibc has added the base to these addresses, and musl has not. */
static const void *
get_dynamic_table (const Module *module, int tag)
{
  uintptr_t address = get_dynamic_value (module, tag);

  return GSIZE_TO_POINTER (address < module->base ? module->base + address : address);
}

static gboolean
write_slot (const Module *module, uintptr_t slot, void *function)
{
  gboolean is_sealed = slot >= module->sealed_start && slot < module->sealed_end;
  void *page = GSIZE_TO_POINTER (round_to_page (slot));

  if (is_sealed && mprotect (page, 1, PROT_READ | PROT_WRITE) != 0)
    return FALSE;
  g_atomic_pointer_set ((void **) GSIZE_TO_POINTER (slot), function);
  return !is_sealed || mprotect (page, 1, PROT_READ) == 0;
}

static gboolean
rebind_table (const Module *module, int tag, int size_tag, PerfPythonReplacer replacer, void *data)
{
  const Elf64_Sym *symbols = get_dynamic_table (module, DT_SYMTAB);
  const char *names = get_dynamic_table (module, DT_STRTAB);
  const Elf64_Rela *relocations = get_dynamic_table (module, tag);
  gsize n_relocations = get_dynamic_value (module, size_tag) / sizeof *relocations;

  for (gsize i = 0; i < n_relocations; i++)
    {
      const Elf64_Sym *symbol = &symbols[ELF64_R_SYM (relocations[i].r_info)];
      void *function;

      if (symbol->st_name == 0 || symbol->st_shndx != SHN_UNDEF)
        continue;
      function = replacer (names + symbol->st_name, data);
      if (function != NULL &&
          !write_slot (module, module->base + relocations[i].r_offset, function))
        return FALSE;
    }
  return TRUE;
}

gboolean
perf_python_rebind (const char *path, PerfPythonReplacer replacer, void *data)
{
  Module module = { path };

  dl_iterate_phdr (match_module, &module);
  if (module.dynamic == NULL)
    {
      errno = ENOENT;
      return FALSE;
    }

  return rebind_table (&module, DT_JMPREL, DT_PLTRELSZ, replacer, data) &&
         rebind_table (&module, DT_RELA, DT_RELASZ, replacer, data);
}
