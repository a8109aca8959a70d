/* A descriptor is lists of keys and values, all text. The master checks most of them when a table
 * is created or changed. What it lets through is checked here: a region that cannot open with its
 * settings is retried for ever, and its table can then be neither used nor dropped. */
#include "store/hbase/admin_schema.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { FOREVER = INT32_MAX /* as a TTL, in seconds */ };

#define SANITY_CHECKS "hbase.table.sanity.checks"

/* ---- Lists of settings ----------------------------------------------------------------------- */

typedef struct settings {
    Skpb__Setting ***items;
    size_t *count;
} settings;

#define ATTRIBUTES(owner) ((settings){&(owner)->attributes, &(owner)->n_attributes})
#define CONFIGURATION(owner) ((settings){&(owner)->configuration, &(owner)->n_configuration})

static Skpb__Setting *find(Skpb__Setting *const *items, size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++)
        if (sk_slice_equal(sk_pb_slice(items[i]->key), sk_slice_str(key))) return items[i];
    return NULL;
}

static Skpb__Setting *append(settings list, sk_arena *arena, const char *key)
{
    Skpb__Setting *item = sk_arena_new(arena, Skpb__Setting, 1);
    Skpb__Setting **items = sk_arena_new(arena, Skpb__Setting *, *list.count + 1);
    if (!item || !items) return NULL;
    skpb__setting__init(item);
    item->key = sk_pb_bytes(sk_slice_str(key));
    for (size_t i = 0; i < *list.count; i++)
        items[i] = (*list.items)[i];
    items[(*list.count)++] = item;
    *list.items = items;
    return item;
}

/* Returns whether the list changed. Running out of memory shows in arena->failed. */
static bool set(settings list, sk_arena *arena, const char *key, const char *value)
{
    Skpb__Setting *item = find(*list.items, *list.count, key);
    if (item && sk_slice_equal(sk_pb_slice(item->value), sk_slice_str(value))) return false;
    if (!item) item = append(list, arena, key);
    if (item) item->value = sk_pb_bytes(sk_arena_copy(arena, sk_slice_str(value)));
    return true;
}

static bool set_number(settings list, sk_arena *arena, const char *key, uint64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, number);
    return set(list, arena, key, text);
}

static void unset(settings list, const char *key)
{
    for (size_t i = 0; i < *list.count; i++)
        if (sk_slice_equal(sk_pb_slice((*list.items)[i]->key), sk_slice_str(key)))
            (*list.items)[i] = (*list.items)[--*list.count];
}

/* ---- The coprocessor ------------------------------------------------------------------------- */

/* A table's coprocessors are its values "coprocessor$N", each JAR|CLASS|PRIORITY|KEY=VALUE,... Ours
 * has the last priority, so that it sees a write as all others leave it. */
#define SPEC_KEY "coprocessor$"
#define OBSERVER "|sidekey.hbase.IndexObserver|"
#define SPEC_END OBSERVER "2147483646|sidekey.instance=table"

enum { LOADED, TOKEN, TABLE, CATALOG, ROW, LEASE };
static const char *const KEYS[] = {
    [LOADED] = "sidekey.loaded",   [TOKEN] = "sidekey.token", [TABLE] = "sidekey.table",
    [CATALOG] = "sidekey.catalog", [ROW] = "sidekey.row",     [LEASE] = "sidekey.lease.ms"};

static bool is_spec(const Skpb__Setting *item)
{
    size_t size = strlen(SPEC_KEY);
    if (item->key.len <= size) return false;
    for (size_t i = 0; i < size; i++)
        if (sk_ascii_lower(item->key.data[i]) != (uint8_t)SPEC_KEY[i]) return false;
    return true;
}

/* If the setting loads our coprocessor, where the name of its jar ends. */
static const uint8_t *end_of_our_jar(const Skpb__Setting *item)
{
    if (!is_spec(item) || !item->value.len) return NULL;
    return memmem(item->value.data, item->value.len, OBSERVER, strlen(OBSERVER));
}

static bool is_ours(const Skpb__Setting *item)
{
    for (size_t i = 0; i < SK_COUNT(KEYS); i++)
        if (sk_slice_equal(sk_pb_slice(item->key), sk_slice_str(KEYS[i]))) return true;
    return end_of_our_jar(item);
}

bool sk_schema_detach(Skpb__TableSchema *schema)
{
    size_t before = schema->n_attributes;
    schema->n_attributes = 0;
    for (size_t i = 0; i < before; i++)
        if (!is_ours(schema->attributes[i]))
            schema->attributes[schema->n_attributes++] = schema->attributes[i];
    return schema->n_attributes < before;
}

static void load(Skpb__TableSchema *schema, sk_arena *arena, const char *jar)
{
    set(ATTRIBUTES(schema), arena, KEYS[LOADED], jar ? "table" : "static");
    if (!jar) return;
    const char *key, *spec = sk_arena_printf(arena, "%s" SPEC_END, jar);
    size_t number = 0;
    do
        key = sk_arena_printf(arena, SPEC_KEY "%zu", ++number);
    while (key && find(schema->attributes, schema->n_attributes, key));
    if (key && spec) set(ATTRIBUTES(schema), arena, key, spec);
}

sk_status sk_schema_attach(Skpb__TableSchema *schema, sk_arena *arena,
                           const sk_attachment *attachment, sk_error *err)
{
    settings values = ATTRIBUTES(schema);
    load(schema, arena, attachment->jar);
    set_number(values, arena, KEYS[TOKEN], attachment->token);
    set(values, arena, KEYS[TABLE], attachment->table);
    set(values, arena, KEYS[CATALOG], attachment->catalog);
    set(values, arena, KEYS[ROW], attachment->row);
    set_number(values, arena, KEYS[LEASE], attachment->lease_ms);
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* A region reads its table's values before the site's settings. Without the first of these, a jar
 * that does not load aborts the server; without the second, the region never opens. */
static void plan_trial(Skpb__TableSchema *schema, sk_arena *arena, const sk_trial *trial)
{
    load(schema, arena, trial->jar);
    set(ATTRIBUTES(schema), arena, "hbase.coprocessor.abortonerror", "false");
    if (trial->lenient) set(ATTRIBUTES(schema), arena, SANITY_CHECKS, "false");
}

sk_attachment sk_schema_attachment(sk_arena *arena, const Skpb__TableSchema *schema)
{
    const char *values[SK_COUNT(KEYS)], *jar = NULL;
    for (size_t i = 0; i < SK_COUNT(KEYS); i++) {
        const Skpb__Setting *item = find(schema->attributes, schema->n_attributes, KEYS[i]);
        values[i] = item ? sk_arena_str(arena, sk_pb_slice(item->value)) : NULL;
    }
    for (size_t i = 0; i < schema->n_attributes; i++) {
        const uint8_t *start = schema->attributes[i]->value.data,
                      *end = end_of_our_jar(schema->attributes[i]);
        if (end) jar = sk_arena_str(arena, sk_slice_of(start, (size_t)(end - start)));
    }
    /* An operator may have removed any part. */
    sk_attachment found = {.table = values[TABLE], .catalog = values[CATALOG], .row = values[ROW]};
    for (size_t i = 0; i < SK_COUNT(KEYS); i++)
        if (!values[i]) return found;
    if (strcmp(values[LOADED], "static") != 0) {
        if (!jar || strcmp(values[LOADED], "table") != 0) return found;
        found.jar = jar;
    }
    found.token = strtoull(values[TOKEN], NULL, 10);
    found.lease_ms = strtoull(values[LEASE], NULL, 10);
    return found;
}

/* ---- Replication ----------------------------------------------------------------------------- */

#define SCOPE "REPLICATION_SCOPE"
#define RAISED "sidekey.scope"

bool sk_schema_raise_scopes(Skpb__TableSchema *schema, sk_arena *arena, const char *const *families,
                            size_t count)
{
    bool changed = false;
    for (size_t i = 0; i < schema->n_families; i++) {
        Skpb__FamilySchema *family = schema->families[i];
        for (size_t j = 0; j < count; j++)
            if (sk_slice_equal(sk_pb_slice(family->name), sk_slice_str(families[j])) &&
                set(ATTRIBUTES(family), arena, SCOPE, "1")) {
                set(ATTRIBUTES(family), arena, RAISED, "raised");
                changed = true;
            }
    }
    return changed;
}

bool sk_schema_restore_scopes(Skpb__TableSchema *schema, sk_arena *arena)
{
    bool changed = false;
    for (size_t i = 0; i < schema->n_families; i++) {
        Skpb__FamilySchema *family = schema->families[i];
        if (!find(family->attributes, family->n_attributes, RAISED)) continue;
        unset(ATTRIBUTES(family), RAISED);
        set(ATTRIBUTES(family), arena, SCOPE, "0");
        changed = true;
    }
    return changed;
}

/* ---- Writing --------------------------------------------------------------------------------- */

static sk_status check_block_encoding(const char *name, sk_error *err)
{
    static const char *const known[] = {"NONE", "PREFIX", "DIFF", "FAST_DIFF", "ROW_INDEX_V1"};
    for (size_t i = 0; i < SK_COUNT(known); i++)
        if (strcmp(name, known[i]) == 0) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID,
                   "HBase has no block encoding %s: use NONE, PREFIX, DIFF, FAST_DIFF or "
                   "ROW_INDEX_V1",
                   name);
}

sk_status sk_schema_tune(bool *changed, Skpb__TableSchema *schema, sk_arena *arena,
                         const sk_tuning *tuning, sk_error *err)
{
    bool new_codec = false;
    *changed = false;
    if (tuning->block_encoding) SK_TRY(check_block_encoding(tuning->block_encoding, err));
    for (size_t i = 0; i < schema->n_families; i++) {
        settings family = ATTRIBUTES(schema->families[i]);
        sk_slice name = sk_pb_slice(schema->families[i]->name);
        if (tuning->family.size && !sk_slice_equal(name, tuning->family)) continue;
        if (tuning->block_encoding)
            *changed |= set(family, arena, "DATA_BLOCK_ENCODING", tuning->block_encoding);
        if (tuning->compression)
            new_codec |= set(family, arena, "COMPRESSION", tuning->compression);
    }
    *changed |= new_codec;
    /* Has the master refuse a codec that it lacks, even where such checks are off for the site. */
    if (new_codec && strcmp(tuning->compression, "NONE") != 0)
        set(ATTRIBUTES(schema), arena, SANITY_CHECKS, "true");
    if (tuning->memstore_bytes)
        *changed |=
            set_number(ATTRIBUTES(schema), arena, "MEMSTORE_FLUSHSIZE", tuning->memstore_bytes);
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

#define CIPHER "ENCRYPTION"
#define CIPHER_KEY "ENCRYPTION_KEY"

/* The key is not text. A family without one has HBase make a key for each file. */
void sk_schema_encrypt(Skpb__TableSchema *schema, sk_arena *arena, const sk_encryption *encryption)
{
    for (size_t i = 0; encryption->algorithm && i < schema->n_families; i++) {
        Skpb__FamilySchema *family = schema->families[i];
        set(ATTRIBUTES(family), arena, CIPHER, encryption->algorithm);
        Skpb__Setting *key = find(family->attributes, family->n_attributes, CIPHER_KEY);
        if (key) *key = *family->attributes[--family->n_attributes];
        key = encryption->key.size ? append(ATTRIBUTES(family), arena, CIPHER_KEY) : NULL;
        if (key) key->value = sk_pb_bytes(encryption->key);
    }
}

/* Adds a family unless the schema has it. There is room. */
static void add_family(Skpb__TableSchema *schema, sk_arena *arena, sk_slice name,
                       const sk_blueprint *blueprint)
{
    for (size_t i = 0; i < schema->n_families; i++)
        if (sk_slice_equal(sk_pb_slice(schema->families[i]->name), name)) return;
    Skpb__FamilySchema *family = sk_arena_new(arena, Skpb__FamilySchema, 1);
    if (!family) return;
    skpb__family_schema__init(family);
    family->name = sk_pb_bytes(name);
    schema->families[schema->n_families++] = family;

    set(ATTRIBUTES(family), arena, "VERSIONS", "1");
    set(ATTRIBUTES(family), arena, "DATA_BLOCK_ENCODING", "ROW_INDEX_V1");
    set(ATTRIBUTES(family), arena, "BLOOMFILTER", blueprint->index ? "NONE" : "ROW");
    if (blueprint->index && !blueprint->hints)
        set_number(CONFIGURATION(family), arena, "hbase.hstore.time.to.purge.deletes", SK_GRACE_MS);
    if (blueprint->ttl_ms > 0) {
        int64_t seconds = (blueprint->ttl_ms - 1) / 1000 + 1; /* never sooner than asked */
        set_number(ATTRIBUTES(family), arena, "TTL", (uint64_t)SK_MIN(seconds, FOREVER));
    }
}

sk_status sk_schema_plan(Skpb__TableSchema *schema, sk_arena *arena, const sk_blueprint *blueprint,
                         sk_error *err)
{
    const sk_stored_table *table = blueprint->table;
    bool changed;
    skpb__table_schema__init(schema);
    schema->families = sk_arena_new(arena, Skpb__FamilySchema *, table->cell_count + 1);
    if (!schema->families) return sk_no_memory(err);
    for (size_t i = 0; i < table->cell_count; i++)
        add_family(schema, arena, table->cells[i].family, blueprint);
    if (table->stamp_family.size) add_family(schema, arena, table->stamp_family, blueprint);
    sk_schema_encrypt(schema, arena, &blueprint->encryption);
    if (blueprint->trial) plan_trial(schema, arena, blueprint->trial);
    return sk_schema_tune(&changed, schema, arena, &blueprint->tuning, err);
}

/* ---- Guests ---------------------------------------------------------------------------------- */

#define GUEST "sidekey.guest" /* marks a family; the coprocessor's Guests.java reads it */
#define RESTRICTION "hbase.regionserver.region.split_restriction."
#define RESTRICTED "sidekey.restricted" /* the table's restriction is ours */

static bool is_guest(const Skpb__FamilySchema *family)
{
    return find(family->attributes, family->n_attributes, GUEST);
}

/* "" if the table has no such value. */
static const char *value_of(sk_arena *arena, const Skpb__TableSchema *schema, const char *key)
{
    const Skpb__Setting *item = find(schema->attributes, schema->n_attributes, key);
    const char *text = item ? sk_arena_str(arena, sk_pb_slice(item->value)) : NULL;
    return text ? text : "";
}

/* A shorter prefix keeps together all that a longer one does. */
static sk_status restrict_splits(Skpb__TableSchema *schema, sk_arena *arena, sk_key_prefix prefix,
                                 sk_error *err)
{
    const char *type = prefix.width ? "KeyPrefix" : "DelimitedKeyPrefix";
    const char *key = prefix.width ? RESTRICTION "prefix_length" : RESTRICTION "delimiter";
    const char *wanted = prefix.width ? sk_arena_printf(arena, "%zu", prefix.width)
                                      : sk_arena_str(arena, prefix.separator);
    if (!wanted) return sk_no_memory(err);
    const char *old_type = value_of(arena, schema, RESTRICTION "type");
    const char *old = value_of(arena, schema, key);
    bool alike = strcmp(old_type, type) == 0;
    size_t old_width = strtoul(old, NULL, 10);
    if (alike && (prefix.width ? old_width && old_width <= prefix.width : !strcmp(old, wanted)))
        return SIDEKEY_OK;
    if (*old_type && !(alike && prefix.width && *value_of(arena, schema, RESTRICTED)))
        return sk_fail(err, SIDEKEY_INVALID,
                       "its split restriction (%s%s%s) would part rows that the index needs in one "
                       "region: that takes %s %s",
                       old_type, alike ? " " : "", alike ? old : "", type, wanted);
    set(ATTRIBUTES(schema), arena, RESTRICTION "type", type);
    set(ATTRIBUTES(schema), arena, key, wanted);
    set(ATTRIBUTES(schema), arena, RESTRICTED, "true");
    return SIDEKEY_OK;
}

/* Gives the guest a setting that it lacks, from the first family that has chosen one. */
static void inherit(Skpb__FamilySchema *guest, sk_arena *arena, const Skpb__TableSchema *schema,
                    const char *key)
{
    for (size_t i = 0; i < schema->n_families; i++) {
        const Skpb__FamilySchema *host = schema->families[i];
        const Skpb__Setting *chosen = find(host->attributes, host->n_attributes, key);
        if (!chosen || sk_slice_equal(sk_pb_slice(chosen->value), sk_slice_str("NONE")) ||
            find(guest->attributes, guest->n_attributes, key))
            continue;
        Skpb__Setting *copy = append(ATTRIBUTES(guest), arena, key);
        if (copy) copy->value = chosen->value;
    }
}

sk_status sk_schema_add_guest(Skpb__TableSchema *schema, sk_arena *arena,
                              const sk_blueprint *blueprint, sk_error *err)
{
    Skpb__TableSchema alone;
    SK_TRY(restrict_splits(schema, arena, blueprint->together, err));
    SK_TRY(sk_schema_plan(&alone, arena, blueprint, err));
    Skpb__FamilySchema *guest = alone.families[0];
    set(ATTRIBUTES(guest), arena, GUEST, "true");
    set(ATTRIBUTES(guest), arena, SCOPE, "0");
    inherit(guest, arena, schema, "COMPRESSION");
    if (*value_of(arena, &alone, SANITY_CHECKS))
        set(ATTRIBUTES(schema), arena, SANITY_CHECKS, "true");

    Skpb__FamilySchema **all = sk_arena_new(arena, Skpb__FamilySchema *, schema->n_families + 1);
    if (!all || arena->failed) return sk_no_memory(err);
    for (size_t i = 0; i < schema->n_families; i++)
        all[i] = schema->families[i];
    all[schema->n_families++] = guest;
    schema->families = all;
    return SIDEKEY_OK;
}

bool sk_schema_remove_guests(Skpb__TableSchema *schema, const sk_stored_table *guest)
{
    static const char *const OURS[] = {RESTRICTED, RESTRICTION "type", RESTRICTION "prefix_length",
                                       RESTRICTION "delimiter"};
    size_t before = schema->n_families;
    bool any_left = false;
    schema->n_families = 0;
    for (size_t i = 0; i < before; i++) {
        Skpb__FamilySchema *family = schema->families[i];
        bool meant = !guest || sk_slice_equal(sk_pb_slice(family->name), guest->cells[0].family);
        if (is_guest(family) && meant) continue;
        any_left |= is_guest(family);
        schema->families[schema->n_families++] = family;
    }
    bool lifts = !any_left && find(schema->attributes, schema->n_attributes, RESTRICTED);
    for (size_t i = 0; lifts && i < SK_COUNT(OURS); i++)
        unset(ATTRIBUTES(schema), OURS[i]);
    return lifts || schema->n_families < before;
}

/* ---- Reading --------------------------------------------------------------------------------- */

/* In capitals, as HBase takes names in any case. */
static const char *attribute(sk_arena *arena, const Skpb__FamilySchema *family, const char *key,
                             const char *otherwise)
{
    const Skpb__Setting *item = find(family->attributes, family->n_attributes, key);
    char *text = item ? (char *)sk_arena_str(arena, sk_pb_slice(item->value)) : NULL;
    for (char *at = text; at && *at; at++)
        if (*at >= 'a' && *at <= 'z') *at -= 'a' - 'A';
    return text ? text : otherwise;
}

static sk_family read_family(sk_arena *arena, const Skpb__FamilySchema *family)
{
    int64_t seconds = strtoll(attribute(arena, family, "TTL", "0"), NULL, 10);
    return (sk_family){
        .name = sk_arena_str(arena, sk_pb_slice(family->name)),
        .ttl_ms = seconds > 0 && seconds < FOREVER ? seconds * 1000 : 0,
        .keeps_expired = strtoll(attribute(arena, family, "MIN_VERSIONS", "0"), NULL, 10) > 0,
        .block_encoding = attribute(arena, family, "DATA_BLOCK_ENCODING", "NONE"),
        .compression = attribute(arena, family, "COMPRESSION", "NONE"),
        .replicated = strcmp(attribute(arena, family, SCOPE, "0"), "1") == 0,
    };
}

static sk_encryption read_encryption(sk_arena *arena, const Skpb__TableSchema *schema)
{
    for (size_t i = 0; i < schema->n_families; i++) {
        const Skpb__FamilySchema *family = schema->families[i];
        const char *algorithm = attribute(arena, family, CIPHER, "");
        const Skpb__Setting *key = find(family->attributes, family->n_attributes, CIPHER_KEY);
        if (*algorithm)
            return (sk_encryption){algorithm, key ? sk_arena_copy(arena, sk_pb_slice(key->value))
                                                  : (sk_slice){0}};
    }
    return (sk_encryption){0};
}

/* The shell's METADATA and CONFIGURATION both end up among the attributes. */
static bool says(sk_arena *arena, const Skpb__TableSchema *schema, const char *key,
                 const char *word)
{
    const Skpb__Setting *item = find(schema->attributes, schema->n_attributes, key);
    const char *value = item ? sk_arena_str(arena, sk_pb_slice(item->value)) : NULL;
    return value && sk_same_name(value, word);
}

static int compare_families(const void *a, const void *b)
{
    return strcmp(((const sk_family *)a)->name, ((const sk_family *)b)->name);
}

sk_status sk_schema_layout(sk_layout *layout, sk_arena *arena, const Skpb__TableSchema *schema,
                           sk_error *err)
{
    sk_family *families = sk_arena_new(arena, sk_family, schema->n_families);
    if (!families) return sk_no_memory(err);
    size_t own = 0, first_guest = schema->n_families;
    for (size_t i = 0; i < schema->n_families; i++)
        families[is_guest(schema->families[i]) ? --first_guest : own++] =
            read_family(arena, schema->families[i]);
    *layout = (sk_layout){families,
                          own,
                          sk_schema_attachment(arena, schema),
                          .encryption = read_encryption(arena, schema),
                          .heeds_cell_acls =
                              says(arena, schema, "hbase.security.access.early_out", "false"),
                          .unlabelled = says(arena, schema, SK_UNLABELLED, "true"),
                          .guests = families + own,
                          .guest_count = schema->n_families - own};
    if (arena->failed) return sk_no_memory(err);
    qsort(families, own, sizeof *families, compare_families);
    return SIDEKEY_OK;
}
