#include "catalog/basis.h"

#include "base/hash.h"

uint64_t sk_basis_of_layout(const sk_layout *layout)
{
    uint64_t hash = 0;
    for (const sk_family *family = layout->families;
         family < layout->families + layout->family_count; family++)
        if (family->ttl_ms)
            hash = sk_hash(sk_slice_str(family->name),
                           hash + 2 * (uint64_t)family->ttl_ms + family->keeps_expired);
    return hash;
}

sk_status sk_basis_check(sk_basis broken[SK_MAX_INDEXES], sk_session *session,
                         const sk_table *table, sk_error *err)
{
    const sk_cluster_ops *cluster = session->ops->cluster;
    const char *names[1 + SK_MAX_INDEXES] = {table->stored.name};
    uint64_t incarnations[1 + SK_MAX_INDEXES];
    for (size_t i = 0; i < table->index_count; i++)
        names[1 + i] = table->indexes[i].stored.name;
    SK_TRY(cluster->identify(incarnations, session, names, 1 + table->index_count, err));

    /* Queries must not depend on a master. While there is none, no TTL can change either. */
    sk_arena arena = {0};
    sk_layout layout;
    sk_status status = cluster->describe(&layout, &arena, session, names[0], true, err);
    uint64_t ttl = status ? 0 : sk_basis_of_layout(&layout);
    bool doubted = false;
    for (size_t i = 0; i < table->index_count; i++)
        doubted |= !status && table->indexes[i].basis[SK_BASIS_TTL] != ttl;
    if (doubted) { /* that answer may be older than the index */
        sk_error ignored;
        if (!cluster->describe(&layout, &arena, session, names[0], false, &ignored))
            ttl = sk_basis_of_layout(&layout);
    }
    sk_arena_free(&arena);
    if (status && status != SIDEKEY_UNAVAILABLE && status != SIDEKEY_NOT_FOUND) return status;

    for (size_t i = 0; i < table->index_count; i++) {
        const uint64_t *basis = table->indexes[i].basis;
        broken[i] = basis[SK_BASIS_TABLE] != incarnations[0]             ? SK_BASIS_TABLE
                    : basis[SK_BASIS_INDEX_TABLE] != incarnations[1 + i] ? SK_BASIS_INDEX_TABLE
                    : !status && basis[SK_BASIS_TTL] != ttl              ? SK_BASIS_TTL
                                                                         : SK_BASIS_COUNT;
    }
    return SIDEKEY_OK;
}

const char *sk_basis_story(sk_basis broken)
{
    static const char *const STORIES[] = {
        [SK_BASIS_TABLE] = "the table was truncated, restored, recreated or disabled",
        [SK_BASIS_INDEX_TABLE] =
            "the index's own table was truncated, restored, dropped or disabled",
        [SK_BASIS_TTL] = "the table's TTL was changed",
        [SK_BASIS_JOURNAL] = "the index's journal was truncated, restored, dropped or disabled",
        [SK_BASIS_ATTACHMENT] = "the coprocessor was taken off the table",
        [SK_BASIS_LOAD] = "a bulk load is not indexed yet",
        [SK_BASIS_COUNT] = "",
    };
    return STORIES[broken];
}
