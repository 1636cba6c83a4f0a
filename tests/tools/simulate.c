/* simulate: runs the simulator of placement and healing, and says what it met. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/simulator/simulator.h"

int main(int argc, char **argv) {
    guint64 seed;
    guint64 faults;
    if (argc != 3 || !g_ascii_string_to_unsigned(argv[1], 10, 0, UINT32_MAX, &seed, NULL) ||
        !g_ascii_string_to_unsigned(argv[2], 10, 1, UINT64_MAX, &faults, NULL)) {
        fprintf(stderr, "Usage: simulate SEED FAULTS\n");
        return 2;
    }
    struct outcome outcome = simulator_run(&real_decisions, (uint32_t)seed, faults);
    printf("%" PRIu64 " faults in %" PRIu64 " stores, which settled %" PRIu64 " times\n",
           outcome.faults, outcome.stores, outcome.settlings);
    printf("%" PRIu64 " moves, %" PRIu64 " drops and %" PRIu64 " recodes committed\n",
           outcome.moves, outcome.drops, outcome.recodes);
    printf("%" PRIu64 " steps refused after a race, and %" PRIu64 " lost in a crash\n",
           outcome.refusals, outcome.abandoned);
    if (!outcome.violation)
        return EXIT_SUCCESS;
    printf("Violation: %s\n%s\nReplay with: make simulate SEED=%" PRIu32 " FAULTS=1\n",
           outcome.violation, outcome.scene, outcome.store_seed);
    return EXIT_FAILURE;
}
