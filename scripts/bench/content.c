#include "scripts/bench/content.h"

enum {
    PHRASES = 512,
    PHRASE_WORDS = 2,
    PHRASE_BYTES = PHRASE_WORDS * 8,
};

static uint64_t salt;
static bool makes_text;
static uint64_t phrases[PHRASES][PHRASE_WORDS];

void content_init(uint64_t object_size, bool is_text) {
    salt = mix(object_size) + is_text;
    makes_text = is_text;
    char *letters = (char *)phrases;
    for (size_t i = 0; i < sizeof phrases; i++)
        letters[i] = "etaoinshrdlucmfwyp    "[mix(i) % 22];
}

const char *content_at(uint64_t object, uint64_t offset, size_t len) {
    static uint64_t words[(WINDOW / PHRASE_BYTES + 2) * PHRASE_WORDS];
    uint64_t start = mix(salt + object);
    if (!makes_text) {
        for (size_t i = 0; i < len / 8 + 2; i++)
            words[i] = mix(start + offset / 8 + i);
        return (const char *)words + offset % 8;
    }
    for (size_t i = 0; i < len / PHRASE_BYTES + 2; i++) {
        const uint64_t *phrase = phrases[mix(start + offset / PHRASE_BYTES + i) % PHRASES];
        for (size_t word = 0; word < PHRASE_WORDS; word++)
            words[i * PHRASE_WORDS + word] = phrase[word];
    }
    return (const char *)words + offset % PHRASE_BYTES;
}
