#include "catalog/questions.h"

#include <stdlib.h>

#include "base/hash.h"
#include "store/stream.h"

const sk_slice sk_lowest_key = {(const uint8_t *)"", 1};

/* Asks each region, and sets *unanimous if all give the answer `usual`. */
static sk_status ask_regions(bool *unanimous, sk_arena *arena, sk_session *session, sk_get get,
                             const char *usual, sk_error *err)
{
    const sk_key_range *regions;
    SK_TRY(session->ops->cluster->regions(&regions, &get.key_count, arena, session, get.table->name,
                                          err));
    sk_slice *keys = sk_arena_new(arena, sk_slice, get.key_count);
    if (!keys) return sk_no_memory(err);
    for (size_t i = 0; i < get.key_count; i++)
        keys[i] = i ? regions[i].start : sk_lowest_key;
    get.keys = keys;

    sk_reader *reader;
    SK_TRY(session->ops->get(&reader, session, &get, err));
    sk_stream answers;
    sk_stream_init(&answers, reader);
    const sk_row *answer;
    sk_status status;
    *unanimous = true;
    while (!(status = sk_stream_next(&answer, &answers, err)) && answer)
        *unanimous &= sk_slice_equal(answer->cells, sk_slice_str(usual));
    sk_reader_close(reader);
    return status;
}

static sk_status ask_all(bool *unanimous, sk_session *session, const sk_table *table,
                         const char *question, const char *usual, sk_error *err)
{
    sk_arena arena = {0};
    sk_get get = {.table = &table->stored, .question = sk_slice_str(question)};
    sk_status status = ask_regions(unanimous, &arena, session, get, usual, err);
    sk_arena_free(&arena);
    return status;
}

sk_status sk_ask_to_drain(sk_session *session, const sk_table *table, sk_error *err)
{
    bool ignored;
    return ask_all(&ignored, session, table, "drain", "", err);
}

sk_status sk_ask_about_loads(bool *loading, sk_session *session, const sk_table *table,
                             sk_error *err)
{
    bool none;
    SK_TRY(ask_all(&none, session, table, "loads", "0", err));
    *loading = !none;
    return SIDEKEY_OK;
}

/* Asks the first region. The answer lives in the arena, with a zero after it. */
static sk_status ask_one(sk_slice *answer, sk_arena *arena, sk_session *session,
                         const sk_table *table, const char *question, sk_error *err)
{
    if (!question) return sk_no_memory(err);
    sk_get get = {&table->stored, &sk_lowest_key, 1, .question = sk_slice_str(question)};
    sk_reader *reader;
    sk_row row;
    size_t count;
    SK_TRY(session->ops->get(&reader, session, &get, err));
    sk_status status = sk_read(&row, &count, 1, reader, err);
    if (!status) *answer = sk_arena_copy(arena, row.cells);
    sk_reader_close(reader);
    return !status && !answer->data ? sk_no_memory(err) : status;
}

sk_status sk_ask_about_file(uint64_t *file, sk_session *session, const sk_table *table,
                            const char *other, sk_error *err)
{
    sk_arena arena = {0};
    sk_slice answer;
    sk_status status =
        ask_one(&answer, &arena, session, table, sk_arena_printf(&arena, "file %s", other), err);
    if (!status) *file = sk_hash(answer, 0);
    sk_arena_free(&arena);
    return status;
}

/* The answer is the token, and a line for each family: IS_GUEST TTL_MS MIN_VERSIONS NAME. */
sk_status sk_ask_about_layout(sk_layout *layout, sk_arena *arena, sk_session *session,
                              const sk_table *table, sk_error *err)
{
    sk_slice answer;
    SK_TRY(ask_one(&answer, arena, session, table, "layout", err));
    sk_family *families = sk_arena_new(arena, sk_family, answer.size);
    sk_family *guests = sk_arena_new(arena, sk_family, answer.size);
    if (!families || !guests) return sk_no_memory(err);
    char *rest = (char *)answer.data;
    *layout = (sk_layout){families, .attachment.token = strtoull(strsep(&rest, "\n"), NULL, 10),
                          .guests = guests};
    for (char *line; (line = strsep(&rest, "\n"));) {
        sk_family *family = strtoll(line, &line, 10) ? &guests[layout->guest_count++]
                                                     : &families[layout->family_count++];
        family->ttl_ms = strtoll(line, &line, 10);
        family->keeps_expired = strtoll(line, &line, 10) > 0;
        family->name = line + (*line == ' ');
    }
    return SIDEKEY_OK;
}
