/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <elfutils/libdwfl.h>

#include "ctl-layout.h"
#include "ctl-profile.h"

/* A layout's files, opened by libdw. Those that cannot be read are left out. */
Dwfl *ctl_symbols_open (const CtlLayout *layout);

/* The function at @address, which is in @mapping: by its symbol, or else as "FILE+OFFSET". */
const CtlFunction *
ctl_symbols_name (Dwfl *dwfl, const CtlMapping *mapping, guint64 address, CtlProfile *profile);
