#include "src/import/job/crew.h"

#include "src/base/thread/thread.h"

struct import_crew {
    struct import_run *run;
    GAsyncQueue *tasks;
    GPtrArray *threads;
    struct import_task farewell; /* A thread that takes this one ends. */
};

static void *work(void *data) {
    struct import_crew *crew = data;
    AUTO_IMPORT_LINK link = import_link_open(crew->run);
    for (struct import_task *task; (task = g_async_queue_pop(crew->tasks)) != &crew->farewell;)
        task->run(task, &link);
    return NULL;
}

struct import_crew *import_crew_start(struct import_run *run, size_t threads) {
    struct import_crew *crew = g_new(struct import_crew, 1);
    *crew = (struct import_crew){run, g_async_queue_new(), .threads = g_ptr_array_new()};
    for (GThread *thread;
         crew->threads->len < threads && (thread = thread_try_start("import", work, crew));)
        g_ptr_array_add(crew->threads, thread);
    if (crew->threads->len)
        return crew;
    import_crew_end(crew);
    return NULL;
}

void import_crew_submit(struct import_crew *crew, struct import_task *task) {
    g_async_queue_push(crew->tasks, task);
}

void import_crew_end(struct import_crew *crew) {
    if (!crew)
        return;
    for (size_t i = 0; i < crew->threads->len; i++)
        import_crew_submit(crew, &crew->farewell);
    for (size_t i = 0; i < crew->threads->len; i++)
        g_thread_join(crew->threads->pdata[i]);
    g_ptr_array_unref(crew->threads);
    g_async_queue_unref(crew->tasks);
    g_free(crew);
}
