/* interpose.h: stands between Talus and its libraries, to stage races without threads. */
#pragma once

enum moment {
    /* A handler has decided and not yet committed, or a pass has looked and not yet acted. */
    AFTER_SNAPSHOT,
    AFTER_LOOKUP, /* Of one key in LevelDB. */
    BEFORE_SYNC,
    MOMENTS
};

/* Runs the rival once, when this thread reaches that moment after skipping `skip` of them. */
void interrupt_at(enum moment moment, unsigned skip, void (*rival)(void));
void assert_interrupted(void);
/* This thread's next sync fails with EIO. */
void fail_next_sync(void);
