#include "index/logbook.h"

#include "catalog/shelf.h"
#include "core/cells.h"

enum { FORMAT = 1, KEY_SIZE = 11 };

const char *sk_task_name(sk_task task)
{
    static const char *const NAMES[SK_TASK_COUNT] = {
        "verify",         "incremental verify",        "sampled verify", "full verify",
        "journal replay", "repair of pending entries", "hot covering"};
    return NAMES[task];
}

static sk_slice key_of(uint8_t key[KEY_SIZE], const sk_index *index, size_t task)
{
    key[0] = 0;
    key[1] = 'U';
    sk_store_be(key + 2, 8, index->stored.id);
    key[10] = (uint8_t)task;
    return sk_slice_of(key, KEY_SIZE);
}

#define IN_PAGE(field) offsetof(sk_page, field)
#define IN_RUN(run, field) (IN_PAGE(run) + offsetof(sk_task_run, field))
#define ALL_OF(run)                                                                                \
    IN_RUN(run, started), IN_RUN(run, ended), IN_RUN(run, rows), IN_RUN(run, entries),             \
        IN_RUN(run, missing), IN_RUN(run, orphans), IN_RUN(run, stale), IN_RUN(run, pending),      \
        IN_RUN(run, repaired)

/* The numbers that a stored page starts with. */
static const size_t NUMBERS[] = {
    ALL_OF(last),           ALL_OF(current),          IN_PAGE(budget),
    IN_PAGE(covered_bytes), IN_PAGE(covered_entries), IN_PAGE(failed_at)};

static bool parse(sk_page *page, sk_slice in)
{
    uint64_t format;
    *page = (sk_page){.stored = in};
    if (!in.size) return true;
    if (!sk_take_be(&format, &in, 1) || format != FORMAT) return false;
    for (size_t i = 0; i < SK_COUNT(NUMBERS); i++)
        if (!sk_take_varint((uint64_t *)((char *)page + NUMBERS[i]), &in)) return false;
    if (!sk_take_sized(&page->failure, &in) || !sk_take_varint(&page->stage, &in)) return false;
    page->position = in;
    return true;
}

static sk_status read_page(sk_page *page, sk_arena *arena, sk_reader *reader, const sk_index *index,
                           sk_error *err)
{
    sk_row row = {0};
    size_t count;
    sk_slice value;
    SK_TRY(sk_read(&row, &count, 1, reader, err));
    sk_cells_take(&value, &row.cells);
    value = sk_arena_copy(arena, value);
    if (arena->failed) return sk_no_memory(err);
    if (parse(page, value)) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_CORRUPT,
                   "the logbook of index %s is damaged, or comes from a newer Sidekey",
                   index->name);
}

sk_status sk_logbook_read(sk_logbook *book, sk_arena *arena, sk_session *session,
                          const sk_index *index, sk_error *err)
{
    uint8_t bytes[SK_TASK_COUNT][KEY_SIZE];
    sk_slice keys[SK_TASK_COUNT];
    for (size_t i = 0; i < SK_TASK_COUNT; i++)
        keys[i] = key_of(bytes[i], index, i);
    sk_reader *reader;
    SK_TRY(session->ops->get(&reader, session, &(sk_get){&sk_shelf, keys, SK_TASK_COUNT}, err));
    sk_status status = SIDEKEY_OK;
    for (size_t i = 0; i < SK_TASK_COUNT && !status; i++)
        status = read_page(&book->pages[i], arena, reader, index, err);
    sk_reader_close(reader);
    return status;
}

sk_task sk_logbook_last_verify(const sk_logbook *book)
{
    sk_task latest = SK_TASK_VERIFY;
    for (sk_task task = latest; sk_task_verifies(task); task++)
        if (book->pages[task].last.ended > book->pages[latest].last.ended) latest = task;
    return latest;
}

static sk_status replace(sk_session *session, const sk_index *index, size_t task, sk_slice before,
                         sk_slice after, sk_error *err)
{
    uint8_t key[KEY_SIZE];
    bool swapped;
    return sk_shelf_swap(&swapped, session, key_of(key, index, task), before, after, err);
}

sk_status sk_logbook_write(sk_session *session, const sk_index *index, sk_task task,
                           const sk_page *page, sk_error *err)
{
    sk_buf value = {0};
    sk_buf_add_byte(&value, FORMAT);
    for (size_t i = 0; i < SK_COUNT(NUMBERS); i++)
        sk_buf_add_varint(&value, *(const uint64_t *)((const char *)page + NUMBERS[i]));
    sk_buf_add_sized(&value, page->failure);
    sk_buf_add_varint(&value, page->stage);
    sk_buf_add(&value, page->position);
    sk_status status = sk_buf_check(&value, err);
    if (!status) status = replace(session, index, task, page->stored, sk_buf_slice(&value), err);
    sk_buf_free(&value);
    return status;
}

/* It does not parse the pages, so that a damaged one cannot keep its index from being dropped. */
sk_status sk_logbook_erase(sk_session *session, const sk_index *index, sk_error *err)
{
    sk_buf value = {0};
    sk_status status = SIDEKEY_OK;
    for (size_t task = 0; task < SK_TASK_COUNT && !status; task++) {
        uint8_t key[KEY_SIZE];
        status = sk_shelf_get(&value, session, key_of(key, index, task), err);
        if (!status && value.size)
            status = replace(session, index, task, sk_buf_slice(&value), (sk_slice){0}, err);
    }
    sk_buf_free(&value);
    return status;
}
