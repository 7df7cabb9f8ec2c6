/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "perf-types.h"

G_BEGIN_DECLS

#define PERF_TYPE_DESCRIPTORS_HOLDER (perf_descriptors_holder_get_type ())

PERFQ_EXPORT
G_DECLARE_FINAL_TYPE (PerfDescriptorsHolder,
                      perf_descriptors_holder,
                      PERF,
                      DESCRIPTORS_HOLDER,
                      GObject)

PERFQ_EXPORT
int perf_descriptors_holder_get_thread_id (PerfDescriptorsHolder *self);
PERFQ_EXPORT
guint perf_descriptors_holder_get_n_descriptors (PerfDescriptorsHolder *self);

G_END_DECLS
