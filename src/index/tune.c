/* The rules that lay an index out. docs/indexes.md states them for users.
 *
 * Salt is chosen first, since it cannot change without a rebuild and costs every range query a read
 * per bucket: an index gets it only if its writes would otherwise crowd into one region. Regions
 * only give the index a start, as HBase splits them further when they grow. */
#include "index/tune.h"

#include <inttypes.h>
#include <stdio.h>

#include "index/tune_sample.h"

enum {
    PER_SERVER = 2,    /* regions without salt, so that the balancer has some to move */
    LEAST_BUCKETS = 2, /* otherwise one for each server, as each costs every page a request */
    MOST_BUCKETS = 32,
    MOST_PER_SERVER = 8, /* regions, when the user asks for many buckets */
    MOST_REGIONS = 256,
    TABLE_REGIONS_EACH = 4, /* entries are smaller than rows */
    ENTRIES_EACH = 16,      /* of the sample, that it takes to place a region */

    /* What an index's regions on one server may hold unflushed, and the bounds for each. */
    SERVER_MEMSTORE_MB = 128,
    LEAST_MEMSTORE_MB = 16,
    MOST_MEMSTORE_MB = 64,
};

typedef struct tuner {
    const sk_view *view;
    const sk_cluster_ops *cluster;
    sk_arena *arena;
    sk_index *index;
    const sk_column *first;
    size_t servers;
    sk_entry_sample sample;
    char reason[SK_MAX_NAME + 64]; /* for the salt, or the lack of it */
} tuner;

static size_t clamp(size_t number, size_t least, size_t most)
{
    return SK_MAX(least, SK_MIN(number, most));
}

/* ---- Salt and regions ------------------------------------------------------------------------ */

/* Why the index has nothing to gain from several regions; NULL if it has. An empty table is not
 * small, since it is about to be filled. */
static const char *why_one_region(const tuner *self)
{
    if (self->servers == 1) return "there is one server";
    return self->sample.complete && self->sample.has_rows ? "the table is small" : NULL;
}

static void explain(tuner *self, const char *subject, const char *words)
{
    snprintf(self->reason, sizeof self->reason, "%s%s%s", subject, *subject ? " " : "", words);
}

static void choose_salt(tuner *self)
{
    sk_index *index = self->index;
    const char *name = self->first->name, *modest = why_one_region(self);
    const char *crowded = sk_why_crowded(&self->sample, self->first->codec.type,
                                         self->cluster->wall_ms(self->view->session->store));
    /* Without entries to split at, only buckets can fill the regions that the user asks for. */
    bool blind = index->tuning.regions > SK_MAX(self->sample.count, 1);
    bool salted =
        index->buckets ? index->buckets > 1 : index->salt || blind || (crowded && !modest);
    if (salted && !crowded && sk_is_lopsided(&self->sample)) crowded = "is mostly one value";

    if (index->salt || index->buckets == 1)
        explain(self, "", "as defined");
    else if (salted && crowded)
        explain(self, name, crowded);
    else if (salted)
        explain(self, name, "is then found in one bucket");
    else if (modest)
        explain(self, "", modest);
    else
        explain(self, name, self->sample.count ? "spreads writes" : "has no values to judge by");

    if (!index->salt) index->salt = salted && crowded ? SK_SALT_ROW_KEY : SK_SALT_COLUMN;
    if (index->buckets) return;
    size_t buckets = index->tuning.regions > 1 ? SK_MIN(index->tuning.regions, MOST_BUCKETS)
                                               : clamp(self->servers, LEAST_BUCKETS, MOST_BUCKETS);
    index->buckets = salted ? (unsigned)buckets : 1;
}

static size_t choose_regions(const tuner *self)
{
    const sk_index *index = self->index;
    if (index->tuning.regions) return index->tuning.regions;
    if (index->buckets > 1) return SK_MIN(index->buckets, MOST_PER_SERVER * self->servers);
    /* It would be split at sampled values, and hbase:meta shows those to every user. */
    if (why_one_region(self) || sk_may_be_guarded(self->view->session)) return 1;
    size_t regions = SK_MAX(PER_SERVER * self->servers, self->sample.regions / TABLE_REGIONS_EACH);
    return clamp(regions, 1, SK_MIN(MOST_REGIONS, self->sample.count / ENTRIES_EACH));
}

/* ---- Splits ---------------------------------------------------------------------------------- */

/* Adds the key at which part `part` of `parts` starts, by the sample. It ends with the first byte
 * that tells it from the entry before, since region names hold it. */
static void add_quantile(sk_buf *key, const sk_entry_sample *sample, size_t part, size_t parts)
{
    const sk_sampled_entry *entry = &sample->entries[part * sample->count / parts];
    size_t size = 1;
    while (sk_slice_starts_with(entry[-1].key, sk_slice_head(entry->key, size)))
        size++;
    sk_buf_add(key, sk_slice_head(entry->key, size));
}

/* Likewise with nothing to go by but the first three bytes that core/keycode.h gives to likely
 * values of the type. */
static void add_guess(sk_buf *key, const tuner *self, size_t part, size_t parts)
{
    uint32_t low = 0x810000, high = 0x890000; /* positive integers */
    sidekey_kind kind = sk_type_kind(self->first->codec.type);
    if (kind == SIDEKEY_TEXT || kind == SIDEKEY_BLOB || kind == SIDEKEY_DOUBLE) {
        low = kind == SIDEKEY_TEXT ? 0x013000 : 0x010000;
        high = kind == SIDEKEY_TEXT ? 0x017b00 : 0x020000;
    }
    bool descending = self->index->keys[0].descending;
    uint64_t guess = low + (high - low) * (descending ? parts - part : part) / parts;
    sk_buf_add_be(key, 3, descending ? ~guess : guess);
}

/* Adds the key at which a region starts. Regions share out the buckets or, if there are more of
 * them, the buckets share out the regions. */
static void add_split(sk_buf *key, const tuner *self, size_t region, size_t regions)
{
    size_t buckets = self->index->buckets, bucket = region * buckets / regions;
    if (buckets > 1) sk_buf_add_byte(key, (uint8_t)bucket);
    if (regions <= buckets) return;
    size_t first = (bucket * regions + buckets - 1) / buckets;
    size_t parts = ((bucket + 1) * regions + buckets - 1) / buckets - first;
    if (region == first) return;
    if (self->sample.count >= parts)
        add_quantile(key, &self->sample, region - first, parts);
    else
        add_guess(key, self, region - first, parts);
}

static sk_status set_splits(sk_blueprint *blueprint, const tuner *self, size_t regions,
                            sk_error *err)
{
    sk_slice *splits = sk_arena_new(self->arena, sk_slice, regions);
    sk_buf key = {0};
    for (size_t i = 1; splits && !key.failed && i < regions; i++) {
        sk_buf_clear(&key);
        add_split(&key, self, i, regions);
        splits[i - 1] = sk_arena_copy(self->arena, sk_buf_slice(&key));
    }
    bool failed = key.failed || self->arena->failed;
    sk_buf_free(&key);
    blueprint->splits = splits;
    blueprint->split_count = regions - 1;
    return failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* ---- The rest -------------------------------------------------------------------------------- */

/* A codec that the table uses is known to be installed on the servers, which no other is. */
static sk_status find_compression(const char **compression, const tuner *self, sk_error *err)
{
    sk_layout layout;
    SK_TRY(self->cluster->describe(&layout, self->arena, self->view->session,
                                   self->view->table->stored.name, false, err));
    *compression = "NONE";
    for (size_t i = 0; i < layout.family_count && strcmp(*compression, "NONE") == 0; i++)
        if (layout.families[i].compression) *compression = layout.families[i].compression;
    return SIDEKEY_OK;
}

static uint64_t choose_memstore(const tuner *self, size_t regions)
{
    size_t per_server = (regions + self->servers - 1) / self->servers;
    return (uint64_t)clamp(SERVER_MEMSTORE_MB / per_server, LEAST_MEMSTORE_MB, MOST_MEMSTORE_MB)
           << 20;
}

static void tell(const tuner *self, const sk_tuning *tuning)
{
    const sk_index *index = self->index;
    char salt[48] = "no salt";
    if (index->buckets > 1)
        snprintf(salt, sizeof salt, "%u buckets by %s", index->buckets,
                 index->salt == SK_SALT_ROW_KEY ? "row key" : "column");
    bool whole = tuning->memstore_bytes % (1 << 20) == 0;
    sk_db_notice(self->view->db,
                 "index %s: %s (%s), %u region%s, %s blocks, compression %s, memstore %" PRIu64
                 "%s",
                 index->name, salt, self->reason, tuning->regions, tuning->regions > 1 ? "s" : "",
                 tuning->block_encoding, tuning->compression,
                 tuning->memstore_bytes >> (whole ? 20 : 10), whole ? "MB" : "KB");
}

sk_status sk_tune_index(sk_blueprint *blueprint, sk_index *index, sk_arena *arena,
                        const sk_view *view, sk_error *err)
{
    tuner self = {.view = view,
                  .cluster = view->session->ops->cluster,
                  .arena = arena,
                  .index = index,
                  .first = &view->table->columns[index->keys[0].column]};
    SK_TRY(self.cluster->count_servers(&self.servers, view->session, err));
    self.servers = SK_MAX(self.servers, 1);
    sk_status status = sk_sample_entries(&self.sample, arena, view, index, err);
    if (status) {
        sk_error_prefix(err, "sample %s", view->table->name);
        return status;
    }

    sk_tuning *tuning = &blueprint->tuning;
    *tuning = index->tuning;
    if (!tuning->compression) SK_TRY(find_compression(&tuning->compression, &self, err));
    if (!tuning->block_encoding) tuning->block_encoding = "ROW_INDEX_V1";
    choose_salt(&self);
    tuning->regions = (unsigned)choose_regions(&self);
    if (!tuning->memstore_bytes) tuning->memstore_bytes = choose_memstore(&self, tuning->regions);
    SK_TRY(set_splits(blueprint, &self, tuning->regions, err));
    tell(&self, tuning);
    return SIDEKEY_OK;
}
