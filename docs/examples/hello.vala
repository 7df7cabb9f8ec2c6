// SPDX-License-Identifier: LGPL-2.1-or-later

// Bytes this far apart are on different pages, even where the kernel uses huge ones.
const int STRIDE = 2 * 1024 * 1024;

void main () {
    var counters = new Perfq.EventsCounters ();
    try {
        counters.set_event_list ("page-faults");
    } catch (Error e) {
        error ("%s", e.message);
    }
    counters.enabled = true;

    var memory = new uint8[21 * STRIDE];

    var query = new Perfq.Query.begin (counters, "touch 20 pages");
    for (var page = 1; page <= 20; page++)
        memory[page * STRIDE - 1] = 1;
    query.end ();

    uint64 faults;
    if (query.get_result ().get_value ("page-faults", out faults))
        print ("%s page faults\n", faults.to_string ());
}
