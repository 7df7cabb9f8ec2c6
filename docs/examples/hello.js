#!/usr/bin/env -S gjs -m
// SPDX-License-Identifier: LGPL-2.1-or-later

import Perfq from 'gi://Perfq?version=1.0';

// Bytes this far apart are on different pages, even where the kernel uses huge ones.
const STRIDE = 2 * 1024 * 1024;

const counters = Perfq.EventsCounters.new();
counters.set_event_list('page-faults');
counters.set_enabled(true);

// The first rounds also count the engine's own faults, as it warms up.
for (let round = 0; round < 5; round++) {
    const memory = new Uint8Array(21 * STRIDE);

    const query = Perfq.Query.begin(counters, 'touch 20 pages');
    try {
        for (let page = 1; page <= 20; page++)
            memory[page * STRIDE - 1] = 1;
    } finally {
        // Left to the garbage collector, the query would run on.
        query.end();
    }

    const [hasNumber, faults] = query.get_result().get_value('page-faults');
    if (hasNumber)
        print(`${faults} page faults`);
}
