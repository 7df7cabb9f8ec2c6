/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Numbers as printf() writes them, which would be most of the work of a large report. Each
 * function writes at most PQ_DECIMAL_SIZE bytes at @to, with a NUL, and returns where that is. */

#define PQ_DECIMAL_SIZE G_ASCII_DTOSTR_BUF_SIZE

/* @count ÷ 10 to the power of @places, 20 at most, with no zero at the end of its fraction. */
char *pq_decimal_write (char *to, guint64 count, guint places);

/* "%.0f", "%#.3g" and "%.17g". */
char *pq_decimal_write_whole (char *to, double value);
char *pq_decimal_write_short (char *to, double value);
char *pq_decimal_write_exact (char *to, double value);
