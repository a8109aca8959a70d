#include "catalog/usage.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "catalog/shelf.h"
#include "core/cells.h"
#include "store/cluster.h"

enum { FORMAT = 1, KEY_SIZE = 10, RECORD_SIZE = 8, PERIOD_SECONDS = 600, PROBES = 8 };

static sk_slice key_of(uint8_t key[KEY_SIZE], const sk_index *index)
{
    key[0] = 0;
    key[1] = 'Q';
    sk_store_be(key + 2, 8, index->stored.id);
    return sk_slice_of(key, KEY_SIZE);
}

static bool is_on_shelf(const sk_session *session)
{
    return session->ops->cluster && session->ops->cluster->load;
}

static int open_file(const sk_session *session, int flags)
{
    char path[PATH_MAX];
    if (session->ops->cluster) return -1;
    snprintf(path, sizeof path, "%s/uses", session->store->spill_folder);
    return open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0666);
}

static off_t place_of(const sk_index *index)
{
    return (off_t)(index->stored.id * RECORD_SIZE);
}

/* A slot holds the low bits of an id above those of a period. It is free again in the next. */
static bool is_first_in_period(sidekey_db *db, uint64_t id, time_t now)
{
    uint16_t period = (uint16_t)(now / PERIOD_SECONDS);
    uint64_t mark = id << 16 | period;
    for (size_t i = 0; i < PROBES; i++) {
        _Atomic uint64_t *slot = &db->used[(id + i) % SK_COUNT(db->used)];
        uint64_t seen = *slot;
        if ((!seen || (uint16_t)seen != period) &&
            atomic_compare_exchange_strong(slot, &seen, mark))
            return true;
        if (seen == mark) break;
    }
    return false;
}

static void post(sk_session *session, const sk_index *index, int64_t time)
{
    uint8_t key[KEY_SIZE], format = FORMAT;
    sk_buf cells = {0};
    sk_error ignored;
    sk_cells_add(&cells, sk_slice_of(&format, 1));
    sk_mutation put = {.key = key_of(key, index), .cells = sk_buf_slice(&cells), .version = time};
    if (!cells.failed)
        sk_mutate(session, &(sk_write){&sk_shelf, &put, 1, .expendable = true}, 1, &ignored);
    sk_buf_free(&cells);
}

static bool write_to_file(const sk_session *session, const sk_index *index, int64_t time)
{
    uint8_t record[RECORD_SIZE] = {FORMAT};
    sk_store_be(record + 1, RECORD_SIZE - 1, (uint64_t)time);
    int file = open_file(session, O_WRONLY | O_CREAT);
    if (file < 0) return false;
    bool written = pwrite(file, record, sizeof record, place_of(index)) == sizeof record;
    close(file);
    return written;
}

void sk_usage_note(sidekey_db *db, sk_session *session, const sk_index *index)
{
    time_t now = time(NULL);
    if (!is_first_in_period(db, index->stored.id, now)) return;
    if (is_on_shelf(session))
        post(session, index, (int64_t)now * 1000);
    else
        write_to_file(session, index, (int64_t)now * 1000);
}

static int64_t read_from_file(const sk_session *session, const sk_index *index)
{
    uint8_t record[RECORD_SIZE];
    int file = open_file(session, O_RDONLY);
    if (file < 0) return 0;
    bool found =
        pread(file, record, sizeof record, place_of(index)) == sizeof record && record[0] == FORMAT;
    close(file);
    return found ? (int64_t)sk_load_be(record + 1, RECORD_SIZE - 1) : 0;
}

sk_status sk_usage_read(int64_t *time, sk_session *session, const sk_index *index, sk_error *err)
{
    *time = read_from_file(session, index);
    if (!is_on_shelf(session)) return SIDEKEY_OK;
    uint8_t bytes[KEY_SIZE];
    sk_slice key = key_of(bytes, index);
    sk_reader *reader;
    sk_row row;
    sk_status status = sk_get_one(&row, &reader, session, &sk_shelf, &key, err);
    if (!status) *time = row.history->newest;
    sk_reader_close(reader);
    return status;
}

sk_status sk_usage_erase(sk_session *session, const sk_index *index, sk_error *err)
{
    uint8_t key[KEY_SIZE];
    sk_mutation removal = {.key = key_of(key, index), .remove = true};
    if (!is_on_shelf(session)) return SIDEKEY_OK;
    return sk_mutate(session, &(sk_write){&sk_shelf, &removal, 1}, 1, err);
}
