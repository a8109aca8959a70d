#include "index/entry_batch.h"

#include <stdlib.h>

typedef struct entry {
    size_t index;
    sk_slice key, cells;
    int64_t version;
} entry;

void sk_entry_batch_add(sk_entry_batch *batch, size_t index, sk_slice key, sk_slice cells,
                        int64_t version)
{
    sk_buf_add(&batch->entries, sk_slice_of(&(entry){index, key, cells, version}, sizeof(entry)));
}

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    if (a->index != b->index) return a->index < b->index ? -1 : 1;
    return sk_slice_compare(a->key, b->key);
}

sk_status sk_entry_batch_send(sk_entry_batch *batch, const sk_view *view, sk_sending sending,
                              sk_error *err)
{
    entry *entries = (entry *)batch->entries.data;
    size_t count = batch->entries.size / sizeof *entries;
    sk_buf_clear(&batch->mutations);
    sk_mutation *mutations = sk_buf_extend(&batch->mutations, count * sizeof *mutations);
    bool failed = batch->entries.failed || !mutations;
    sk_buf_clear(&batch->entries);
    if (failed) return sk_no_memory(err);
    if (!count) return SIDEKEY_OK;

    qsort(entries, count, sizeof *entries, compare_entries);
    sk_write writes[SK_MAX_INDEXES];
    size_t write_count = 0;
    for (size_t i = 0; i < count; i++) {
        const sk_index *index = &view->table->indexes[entries[i].index];
        if (!i || entries[i].index != entries[i - 1].index)
            writes[write_count++] =
                (sk_write){.table = batch->to_trails ? &index->trail : &index->stored,
                           .mutations = &mutations[i],
                           .expendable = sending == SK_IF_POSSIBLE};
        writes[write_count - 1].count++;
        mutations[i] = (sk_mutation){.key = entries[i].key,
                                     .cells = entries[i].cells,
                                     .remove = !entries[i].cells.size,
                                     .version = entries[i].version};
    }
    return sk_mutate(view->session, writes, write_count, err);
}

void sk_entry_batch_free(sk_entry_batch *batch)
{
    sk_buf_free(&batch->entries);
    sk_buf_free(&batch->mutations);
}
