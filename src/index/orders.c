#include "index/orders.h"

#include "base/hash.h"

enum { COUNTS = 'c', FINDING = 'f', NOTICE = 'n', MOST_NOTICES = 20 };

sk_status sk_garbled_job(sk_error *err)
{
    return sk_fail(err, SIDEKEY_CORRUPT, "a message between the processes of the job is garbled");
}

static void add_text(sk_buf *out, const char *text)
{
    sk_buf_add_sized(out, sk_slice_of(text, strlen(text) + 1));
}

static bool take_text(const char **text, sk_slice *in)
{
    sk_slice bytes;
    if (!sk_take_sized(&bytes, in) || !bytes.size || bytes.data[bytes.size - 1]) return false;
    *text = (const char *)bytes.data;
    return true;
}

static bool take_struct(void *out, size_t size, sk_slice *in)
{
    sk_slice bytes;
    if (!sk_take_bytes(&bytes, in, size)) return false;
    memcpy(out, bytes.data, size);
    return true;
}

/* ---- Orders and inputs ----------------------------------------------------------------------- */

void sk_orders_add(sk_buf *out, const sk_orders *orders)
{
    sk_buf_add(out, sk_slice_of(&orders->plain, sizeof orders->plain));
    add_text(out, orders->table);
    for (size_t i = 0; orders->plain.builds && i < orders->plain.part_count; i++)
        sk_buf_add_sized(out, orders->starts[i]);
}

sk_status sk_orders_read(sk_orders *orders, sk_arena *arena, sk_slice bytes, sk_error *err)
{
    sk_slice in = sk_arena_copy(arena, bytes);
    if (!in.data) return sk_no_memory(err);
    if (!take_struct(&orders->plain, sizeof orders->plain, &in) || !take_text(&orders->table, &in))
        return sk_garbled_job(err);
    sk_slice *starts = sk_arena_new(arena, sk_slice, orders->plain.part_count);
    if (!(orders->starts = starts)) return sk_no_memory(err);
    for (size_t i = 0; orders->plain.builds && i < orders->plain.part_count; i++)
        if (!sk_take_sized(&starts[i], &in)) return sk_garbled_job(err);
    return SIDEKEY_OK;
}

uint64_t sk_orders_print(const sk_table *table, const sk_index *only)
{
    uint64_t print = table->stored.id;
    for (size_t i = 0; i < table->index_count; i++) {
        const sk_index *index = &table->indexes[i];
        if (sk_job_covers(only, index))
            print = sk_hash(sk_slice_of(&index->stored.id, sizeof index->stored.id), print + i);
    }
    return print;
}

void sk_input_add(sk_buf *out, const sk_table *table, const sk_index *index, sk_key_range range)
{
    sk_buf_add_varint(out, index ? (size_t)(index - table->indexes) + 1 : 0);
    sk_buf_add_sized(out, range.start);
    sk_buf_add_sized(out, range.end);
}

sk_status sk_input_read(const sk_index **index, sk_key_range *range, const sk_table *table,
                        sk_slice bytes, sk_error *err)
{
    uint64_t source;
    if (!sk_take_varint(&source, &bytes) || source > table->index_count ||
        !sk_take_sized(&range->start, &bytes) || !sk_take_sized(&range->end, &bytes))
        return sk_garbled_job(err);
    *index = source ? &table->indexes[source - 1] : NULL;
    return SIDEKEY_OK;
}

/* ---- News ------------------------------------------------------------------------------------ */

void sk_news_add_counts(sk_buf *out, const sidekey_report *counts)
{
    sk_buf_add_byte(out, COUNTS);
    sk_buf_add(out, sk_slice_of(counts, sizeof *counts));
}

void sk_news_add_finding(sk_buf *out, const sidekey_finding *finding, uint64_t times)
{
    sk_buf_add_byte(out, FINDING);
    sk_buf_add_varint(out, times);
    sk_buf_add_byte(out, (uint8_t)finding->verdict);
    sk_buf_add_varint(out, (uint64_t)finding->since);
    add_text(out, finding->subject);
    add_text(out, finding->key);
    add_text(out, finding->detail);
}

void sk_news_add_notice(sk_buf *out, const char *message)
{
    sk_buf_add_byte(out, NOTICE);
    add_text(out, message);
}

static bool take_counts(sidekey_report *sum, sk_slice *in)
{
    sidekey_report counts;
    if (!take_struct(&counts, sizeof counts, in)) return false;
    sum->rows += counts.rows;
    sum->entries += counts.entries;
    sum->missing += counts.missing;
    sum->orphans += counts.orphans;
    sum->stale += counts.stale;
    sum->pending += counts.pending;
    sum->bad_values += counts.bad_values;
    sum->repaired += counts.repaired;
    return true;
}

static bool take_finding(const sidekey_verify_options *options, sk_slice *in)
{
    sidekey_finding finding = {0};
    uint64_t times, verdict, since;
    if (!sk_take_varint(&times, in) || !sk_take_be(&verdict, in, 1) ||
        !sk_take_varint(&since, in) || !take_text(&finding.subject, in) ||
        !take_text(&finding.key, in) || !take_text(&finding.detail, in))
        return false;
    finding.verdict = (sidekey_verdict)verdict;
    finding.since = (int64_t)since;
    while (options->found && times--)
        options->found(options->context, &finding);
    return true;
}

/* A thousand shares may all meet the same trouble. */
typedef struct notices {
    const char *told[MOST_NOTICES];
    size_t count, untold;
} notices;

static bool take_notice(notices *self, const sidekey_db *db, sk_slice *in)
{
    const char *message;
    if (!take_text(&message, in)) return false;
    for (size_t i = 0; i < self->count; i++)
        if (strcmp(self->told[i], message) == 0) return true;
    if (self->count < MOST_NOTICES)
        sk_db_notice(db, "%s", self->told[self->count++] = message);
    else
        self->untold++;
    return true;
}

sk_status sk_news_tell(sidekey_report *report, const sidekey_db *db,
                       const sidekey_verify_options *options, sk_slice news, sk_error *err)
{
    notices heard = {0};
    for (uint64_t kind; sk_take_be(&kind, &news, 1);) {
        bool whole = kind == COUNTS    ? take_counts(report, &news)
                     : kind == FINDING ? take_finding(options, &news)
                                       : kind == NOTICE && take_notice(&heard, db, &news);
        if (!whole) return sk_garbled_job(err);
    }
    if (heard.untold) sk_db_notice(db, "%zu more notes are left out", heard.untold);
    return SIDEKEY_OK;
}
