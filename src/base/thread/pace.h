/* pace.h slows background work down while clients are busy. Between its steps, the work rests for a
 * multiple of the time that the last step took. Collection's passes run in this way.
 *
 * Threads: A pace is thread-local: it applies only to the thread that called pace_begin. */
#pragma once

#include <stdbool.h>

/* Returns whether the work should make way for clients now. */
typedef bool pace_yield_fn(void *context);

/* `percent`, from 1 to 100, is the share of the time that the thread may work while `must_yield`
 * returns true. */
void pace_begin(unsigned percent, pace_yield_fn *must_yield, void *context);
void pace_end(void);
/* Call this between steps, holding no lock that clients need. It does nothing unless the thread is
 * between pace_begin and pace_end. */
void pace_rest(void);
