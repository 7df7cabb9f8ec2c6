/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "pq-batch.h"

void ctl_result_print_json (const PqResult *result);
