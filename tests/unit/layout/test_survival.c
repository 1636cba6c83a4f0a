/* How many more failures a whole store survives, and the sentence that says so. */
#include "src/admin/reports/survival_sentence.h"
#include "tests/unit/layout/topologies.h"
#include "tests/unit/support/unit.h"

enum {
    UNCOUNTED = -2
};

/* Each node is a word. It begins with its packs' least copies, or n for no packs. Then: - down,
 * o replaced, r repairing, f filling, s standby, c copying the state, and an m for each metadata
 * copy. */
static void add_nodes(struct survival_view *view, const char *text) {
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        struct survival_node *node = &view->nodes[view->node_count++];
        *node = (struct survival_node){
            .is_up = !strpbrk(*word, "-o"),
            .is_voter = !strchr(*word, 's'),
            .has_metadata = !strchr(*word, 'c'),
            .is_replaced = strchr(*word, 'o'),
            .is_repairing = strchr(*word, 'r'),
            .is_filling = strchr(*word, 'f'),
            .pack_copies = **word == 'n' ? NO_PACKS : (size_t)g_ascii_digit_value(**word),
        };
        for (const char *letter = *word; *letter; letter++)
            node->metadata_copies += *letter == 'm';
        for (size_t i = 0; i < view->topology->count; i++)
            if (view->topology->drives[i].node == view->node_count)
                node->zone = view->topology->drives[i].zone;
    }
}

static struct survival survival_from(const char *drives, const char *nodes,
                                     struct protection extents) {
    struct survival_view view = {topology_from(drives, 2), extents.drives != UNCOUNTED,
                                 .extents = extents};
    add_nodes(&view, nodes);
    view.owners = MIN(view.node_count, 3);
    return survival_of(&view);
}

/* clang-format off */
static const struct {
    const char *why;
    const char *drives;
    const char *nodes;
    struct protection extents;
    struct protection survived;
    enum survival_limit limit;
} stores[] = {
    {"one drive",                            "u",         "1",           {0, 0, 0},    {0, 0, 0}, LIMIT_NONE},
    {"six drives",                           "uuuuuu",    "3mm",         {2, 0, 0},    {2, 0, 0}, LIMIT_NONE},
    {"no packs is no limit",                 "uuuuuu",    "nmm",         {2, 0, 0},    {2, 0, 0}, LIMIT_NONE},
    {"an extent lacks a shard",              "uuuuu-",    "3mm",         {1, 0, 0},    {1, 0, 0}, LIMIT_EXTENTS},
    {"a pack lacks a copy",                  "uuuuu-",    "2mm",         {2, 0, 0},    {1, 0, 0}, LIMIT_PACKS},
    {"a metadata copy is missing",           "uuuuu-",    "3m",          {2, 0, 0},    {1, 0, 0}, LIMIT_METADATA},
    {"the data folder alone has it",         "uuuuuu",    "3",           {2, 0, 0},    {0, 0, 0}, LIMIT_METADATA},
    {"the worst part is named",              "uuuu--",    "1m",          {1, 0, 0},    {0, 0, 0}, LIMIT_PACKS},
    {"new data needs drives too",            "uu-",       "nmm",         {2, 0, 0},    {1, 0, 0}, LIMIT_DRIVES},
    {"no figure is negative",                "uuu---",    "0",           {-1, -1, -1}, {0, 0, 0}, LIMIT_EXTENTS},
    {"two nodes lose no data with one",      "u u",       "1 1",         {1, 0, 0},    {1, 1, 0}, LIMIT_NONE},
    {"two nodes with drives",                "uu uu",     "2mm 2mm",     {2, 0, 0},    {2, 0, 0}, LIMIT_NONE},
    {"a quorum of three is two",             "u u u",     "1 1 1",       {2, 1, 0},    {2, 1, 0}, LIMIT_NONE},
    {"one of three is down",                 "u u -",     "1 1 1-",      {1, 1, 0},    {1, 1, 0}, LIMIT_DRIVES},
    {"one has yet to catch up",              "u u u",     "1 1 1r",      {2, 1, 0},    {1, 1, 0}, LIMIT_PACKS},
    {"and another fails meanwhile",          "- u u",     "1- 1 1r",     {1, 1, 0},    {0, 0, 0}, LIMIT_PACKS},
    {"two have just joined one",             "u u u",     "1 1rf 1rf",   {2, 1, 0},    {0, 0, 0}, LIMIT_PACKS},
    {"one has just joined three",            "u u u u",   "1 1 1 1rf",   {2, 1, 0},    {1, 1, 0}, LIMIT_PACKS},
    {"one is copying the state",             "u u u",     "1 1 1c",      {2, 1, 0},    {1, 1, 0}, LIMIT_METADATA},
    {"three nodes of two",                   "uu uu uu",  "1 1 1",       {2, 1, 0},    {2, 1, 0}, LIMIT_NONE},
    {"a node has lost a pack",               "u- uu uu",  "0 1 1",       {2, 1, 0},    {1, 1, 0}, LIMIT_PACKS},
    {"the others double their copies",       "oo uu uu",  "1o 2 2",      {2, 1, 0},    {1, 1, 0}, LIMIT_METADATA},
    {"five nodes survive two",               "u u u u u", "1 1 1 1 1",   {2, 1, 0},    {2, 2, 0}, LIMIT_NONE},
    {"one of five is down",                  "u u u u -", "1 1 1 1 1-",  {2, 1, 0},    {1, 1, 0}, LIMIT_PACKS},
    {"and has been replaced",                "u u u u o", "1 1 1 1 1o",  {2, 1, 0},    {2, 2, 0}, LIMIT_NONE},
    {"those that are down may have packs",   "u u u - -", "n n n n- n-", {2, 1, 0},    {0, 0, 0}, LIMIT_PACKS},
    {"a standby has the metadata too",       "u u u u",   "1 1 1 1s",    {2, 1, 0},    {2, 1, 0}, LIMIT_NONE},
    {"three zones",                          "u|u|u",     "1 1 1",       {2, 1, 1},    {2, 1, 1}, LIMIT_NONE},
    {"all votes are in one zone",            "u u u|u|u", "1 1 1 1s 1s", {2, 1, 1},    {2, 1, 0}, LIMIT_METADATA},
};

static const struct {
    const char *drives;
    const char *nodes;
    struct protection extents;
    const char *sentence;
} sentences[] = {
    {"u",        "1",      {UNCOUNTED, 0, 0}, "The store is on one drive, so it survives 0 drive failures."},
    {"",         "",       {0, 0, 0},         "How many more failures the store survives is not yet known."},
    {"uuuuuu",   "3mm",    {UNCOUNTED, 0, 0}, "How many more failures the store survives is not yet known."},
    {"uuuuuu",   "3mm",    {2, 0, 0},         "The store survives 2 more drive failures, as asked."},
    {"uu",       "2mm",    {1, 0, 0},         "The store survives 1 more drive failure; a parity of 2 needs 3 drives."},
    {"uuuuu-",   "3mm",    {1, 0, 0},         "The store survives only 1 more drive failure; it should survive 2 drive failures."},
    {"uuuu--",   "1mm",    {UNCOUNTED, 0, 0}, "The store may not survive another drive failure; it should survive 2 drive failures."},
    {"u|u|u",    "1 1 1",  {2, 1, 1},         "The store survives 2 more drive failures, or 1 node failure, or 1 zone failure, as asked."},
    {"u- uu uu", "0 1 1",  {1, 0, 0},         "The store survives only 1 more drive failure, but maybe no node failure; it should survive 2 drive failures, or 1 node failure."},
    {"u u",      "1 1",    {1, 0, 0},         "The store survives 1 more drive failure, or 1 node failure; a parity of 2 needs 3 drives. It stops serving if another voting node fails."},
    {"u -",      "1 1-",   {0, 0, 0},         "The store may not survive another drive failure; it should survive 1 drive failure. Too few nodes are up for it to serve."},
};
/* clang-format on */

TEST_EACH(a_store_survives_what_its_weakest_part_does, stores) {
    struct survival got = survival_from(stores[_i].drives, stores[_i].nodes, stores[_i].extents);
    ck_assert_msg(got.is_known && protection_covers(got.survived, stores[_i].survived) &&
                      protection_covers(stores[_i].survived, got.survived) &&
                      got.limit == stores[_i].limit,
                  "%s: %d, %d, %d, limit %d", stores[_i].why, got.survived.drives,
                  got.survived.nodes, got.survived.zones, got.limit);
}

TEST_EACH(the_sentence_has_the_figures_and_the_promise, sentences) {
    struct survival survival =
        survival_from(sentences[_i].drives, sentences[_i].nodes, sentences[_i].extents);
    g_autofree char *sentence = survival_sentence(&survival, false);
    ck_assert_str_eq(sentence, sentences[_i].sentence);
}
