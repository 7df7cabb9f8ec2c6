/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <elfutils/libdwfl.h>

#include "ctl-layout.h"
#include "ctl-profile.h"

/* A layout's files, opened by libdw. Those that cannot be read are left out.
 * @pid: a process that has the layout */
Dwfl *ctl_symbols_open (const CtlLayout *layout, int pid);

/* NULL if the file of @mapping, which has @address, could not be read. */
Dwfl_Module *ctl_symbols_find_module (Dwfl *dwfl, const CtlMapping *mapping, guint64 address);

/* Whether @address is in the loader's first instructions, which have no caller and do not say so.
 */
gboolean ctl_symbols_is_loader_start (Dwfl *dwfl, const CtlMapping *mapping, guint64 address);

/* The function at @address, which is in @mapping: by its symbol, or else as "FILE+OFFSET". */
const CtlFunction *
ctl_symbols_name (Dwfl *dwfl, const CtlMapping *mapping, guint64 address, CtlProfile *profile);
