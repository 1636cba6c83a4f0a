#include "tests/unit/layout/topologies.h"

#include "tests/unit/support/unit.h"

struct topology *topology_from(const char *text, size_t parity) {
    size_t size = sizeof(struct topology) + strlen(text) * sizeof(struct topology_drive);
    struct topology *topology = (void *)arena_new(&scratch, uint64_t, size / sizeof(uint64_t));
    topology->parity = parity;
    struct topology_drive drive = {.node = 1};
    for (const char *letter = text; *letter; letter++) {
        drive.zone += *letter == '|';
        if (strchr(" |", *letter)) {
            drive.node++;
            continue;
        }
        drive.id++;
        drive.weight = (uint64_t)MAX(g_ascii_digit_value(*letter), 1) * MIB;
        drive.is_up = !strchr("-ox", *letter);
        drive.is_full = *letter == 'f';
        drive.is_draining = strchr("dx", *letter);
        drive.is_out = strchr("ox", *letter);
        if (*letter != 'g')
            topology->drives[topology->count++] = drive;
    }
    return topology;
}

struct shard_layout layout_from(size_t data_shards, const char *text) {
    struct shard_layout layout = {.data_shards = data_shards};
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (; words[layout.count]; layout.count++)
        layout.shards[layout.count] = (struct shard){
            .drive = g_ascii_strtoull(words[layout.count], NULL, 10),
            .crc = data_shards > 1 ? 100 + (uint32_t)layout.count : 100,
            .is_damaged = strchr(words[layout.count], '!'),
        };
    return layout;
}

const char *layout_text(const struct shard_layout *layout) {
    const char *text = "";
    for (size_t i = 0; i < layout->count; i++)
        text = arena_printf(&scratch, "%s%s%u%s", text, i ? " " : "",
                            (unsigned)layout->shards[i].drive,
                            layout->shards[i].is_damaged ? "!" : "");
    return text;
}
