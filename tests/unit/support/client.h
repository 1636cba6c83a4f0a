/* client.h: the calls that a front end would make, on the one bucket of the test's node.
 * Helpers that return nothing assert success; the others leave their error in `problem`. */
#pragma once

#include "src/object/write/complete.h"
#include "src/object/write/copy.h"
#include "tests/unit/support/chunks.h"

enum {
    SEVERAL_BATCHES = 5 * MIB, /* Also the least that a part may hold, and too much to release
                                  on the spot. */
};

/* The keys that reads have, and the cipher of new objects. Both start zeroed. */
extern struct keyring client_keys;
extern struct cipher client_cipher;

struct object_name name_of(const char *key);
struct fingerprint fingerprint_of(struct slice bytes);

/* As the node has it now. */
MUST_USE bool find_bucket(struct slice name, struct bucket *out);

MUST_USE bool open_put(struct object_name name, const struct conditions *conditions, uint64_t size,
                       struct attempt **out);
/* The two halves of a PUT. The second closes the attempt. */
struct attempt *begin_put(const char *key, struct slice bytes);
MUST_USE bool finish_put(struct attempt *attempt, struct slice bytes, struct conditions conditions);
MUST_USE bool try_put(struct object_name name, struct slice bytes, struct conditions conditions);
void put(const char *key, struct slice bytes);
void delete_key(const char *key);
MUST_USE bool try_copy(const char *source, const char *target);

struct download {
    struct read_view view;
    struct head head;
    struct cipher cipher;
    struct reader *reader;
};

MUST_USE bool open_download(const char *key, struct download *out);
void close_download(struct download *download);
#define AUTO_DOWNLOAD AUTO(close_download) struct download

/* Reads what remains of the range. */
MUST_USE bool read_rest(struct reader *reader, struct slice *out);
MUST_USE bool try_get(const char *key, struct slice *out);
void assert_object(const char *key, struct slice bytes);
void assert_no_object(const char *key);

struct upload_name create_upload(const char *key);
/* The two halves of an UploadPart. The second closes the attempt. */
struct attempt *begin_part(const struct upload_name *name, uint16_t number, struct slice bytes);
MUST_USE bool finish_part(struct attempt *attempt, struct slice bytes);
struct chosen_part put_part(const struct upload_name *name, uint16_t number, struct slice bytes);
MUST_USE bool try_copy_part(const struct copy_source *source, const struct upload_name *name,
                            uint16_t number, struct part_record *out);
struct chosen_part choose_part(uint16_t number, struct slice bytes);
MUST_USE bool try_complete(struct upload_name name, const struct chosen_part *parts, size_t count);
