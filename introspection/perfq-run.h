/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

/* What "perfqctl run" tells libperfq through the environment. */

/* The address of the run's bus, which wins over any other. */
#define PERFQ_RUN_BUS_VARIABLE "PERFQ_RUN_BUS"

/* "PID:DESCRIPTOR:INODE" of perfqctl's area. A process that can map it does without the bus. */
#define PERFQ_RUN_AREA_VARIABLE "PERFQ_RUN_AREA"

/* The name of an area's memfd, and what /proc calls it. */
#define PERFQ_AREA_NAME "perfq"
#define PERFQ_AREA_PATH "/memfd:" PERFQ_AREA_NAME " (deleted)"
