/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf-error.h"

GQuark
perf_error_quark (void)
{
  return g_quark_from_static_string ("perf-error-quark");
}
