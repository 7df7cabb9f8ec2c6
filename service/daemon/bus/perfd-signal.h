/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perfd-result.h"

/* The arguments of QueryFinished. */
GVariant *perfd_signal_describe (const PerfdResult *result);
