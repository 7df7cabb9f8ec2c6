/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <stddef.h>
#include <stdint.h>

/* Each fuzzer defines this: it takes one input, aborts on a broken promise, and returns 0. */
int LLVMFuzzerTestOneInput (const uint8_t *data, size_t size);
