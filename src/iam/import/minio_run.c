#include "src/iam/import/minio_run.h"

#include "src/iam/access/minio/minio_policy.h"

static const struct {
    const char *one;
    const char *many;
} kinds[ENTRY_KINDS] = {
    [ENTRY_POLICY] = {"policy", "policies"},
    [ENTRY_GROUP] = {"group", "groups"},
    [ENTRY_USER] = {"user", "users"},
    [ENTRY_KEY] = {"key", "keys"},
};

void minio_run_open(struct minio_run *run) {
    run->report = json_object();
    for (enum entry_kind kind = 0; kind < ENTRY_KINDS; kind++) {
        run->stored[kind] = json_object();
        json_object_set_new(
            run->report, kinds[kind].many,
            json_pack("{si si si si}", "created", 0, "unchanged", 0, "replaced", 0, "refused", 0));
    }
    json_object_update_new(run->report,
                           json_pack("{s[] s[] s[]}", "notes", "narrowed", "not_imported"));
    run->used_policies = json_object();
    run->memberships = json_object();
}

void minio_run_close(struct minio_run *run) {
    for (enum entry_kind kind = 0; kind < ENTRY_KINDS; kind++)
        json_decref(run->stored[kind]);
    json_decref(run->used_policies);
    json_decref(run->memberships);
    json_decref(run->report);
}

json_t *import_find(const struct minio_run *run, const char *file, const char *name) {
    return json_object_get(json_object_get(run->files, file), name);
}

const char *import_text(const json_t *object, const char *member) {
    return json_string_value(json_object_get(object, member));
}

bool import_has_come(const struct minio_run *run, enum entry_kind kind, const char *name) {
    return json_object_get(run->stored[kind], name) != NULL;
}

static void count(struct minio_run *run, enum entry_kind kind, const char *outcome) {
    json_t *number = json_object_get(json_object_get(run->report, kinds[kind].many), outcome);
    json_integer_set(number, json_integer_value(number) + 1);
}

void import_remark(struct minio_run *run, const char *list, const char *kind, const char *name,
                   const char *sentence) {
    /* A message may have been cut in the middle of a character. */
    g_autofree char *reason = g_utf8_make_valid(sentence, -1);
    json_array_append_new(json_object_get(run->report, list),
                          json_pack("{ss ss ss}", "kind", kind, "name", name, "reason", reason));
}

bool import_refuse(struct minio_run *run, enum entry_kind kind, const char *name,
                   const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    count(run, kind, "refused");
    import_remark(run, "not_imported", kinds[kind].one, name, sentence);
    return true;
}

bool import_store(struct minio_run *run, enum entry_kind kind, const char *name, json_t *entry) {
    AUTO_ARENA arena = {0};
    json_auto_t *owned = entry;
    struct import_answer answer = {0};
    json_object_set_new(owned, "name", json_string(name));
    if (!run->target->store(run->target->context, kinds[kind].one, owned, &arena, &answer,
                            run->err))
        return false;
    if (!answer.outcome)
        return import_refuse(run, kind, name, "%s", answer.refusal);
    count(run, kind, answer.outcome);
    json_object_set_new(run->stored[kind], name, json_true());
    return true;
}

static char *compact(const json_t *value) {
    return json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
}

static int compare_texts(const void *first, const void *second, void *context G_GNUC_UNUSED) {
    return strcmp(first, second);
}

static void sort_list(json_t *list) {
    g_autoptr(GTree) sorted = g_tree_new_full(compare_texts, NULL, free, NULL);
    json_auto_t *members = json_copy(list);
    for (size_t i = 0; i < json_array_size(members); i++)
        g_tree_replace(sorted, compact(json_array_get(members, i)), json_array_get(members, i));
    json_array_clear(list);
    for (GTreeNode *node = g_tree_node_first(sorted); node; node = g_tree_node_next(node))
        json_array_append(list, g_tree_node_value(node));
}

/* Statements keep their order, since remarks refer to them by number. */
static void sort_lists(json_t *value) {
    const char *name;
    json_t *member;
    json_object_foreach(value, name, member) {
        sort_lists(member);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        sort_lists(json_array_get(value, i));
    if (json_array_size(value) && !json_is_object(json_array_get(value, 0)))
        sort_list(value);
}

json_t *import_policy_text(const json_t *document) {
    json_auto_t *copy = json_deep_copy(document);
    sort_lists(copy);
    g_autofree char *text = compact(copy);
    return json_string(text);
}

struct review {
    struct minio_run *run;
    enum entry_kind kind;
    const char *name;
};

/* A policy that nobody has takes no right from anybody. MinIO's own, such as consoleAdmin, are in
 * every export. */
static void add_remark(void *context, bool is_loss, const char *sentence) {
    const struct review *review = context;
    bool is_used =
        review->kind == ENTRY_KEY || json_object_get(review->run->used_policies, review->name);
    g_autofree char *text = g_strconcat(sentence, is_used ? NULL : " Nobody has the policy.", NULL);
    import_remark(review->run, is_loss && is_used ? "narrowed" : "notes", kinds[review->kind].one,
                  review->name, text);
}

void import_review_policy(struct minio_run *run, const char *name, const json_t *document,
                          enum policy_dialect dialect) {
    AUTO_ARENA arena = {0};
    struct review review = {run, dialect == DIALECT_MINIO_KEY ? ENTRY_KEY : ENTRY_POLICY, name};
    json_auto_t *text = import_policy_text(document);
    const struct policy *policy;
    struct error fault;
    if (!minio_policy_parse(slice_of(json_string_value(text)), dialect,
                            &(struct minio_remarks){add_remark, &review}, &arena, &policy, &fault))
        add_remark(&review, true, error_message(&fault));
}
