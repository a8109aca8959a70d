/* Makes a row's key, from its primary key or from its fields.
 *
 * Fields are put together by undoing their steps: those that share a first step make up its
 * result, and the results of all first steps make up the key. That is a guess where fields overlap
 * or disagree, so every field is then read back from the key, and only that decides. */
#include "core/rowkey_field.h"

/* Bytes, and the steps that lead to them from what is being composed. */
typedef struct piece {
    const sk_key_step *steps;
    size_t step_count;
    sk_slice bytes;
} piece;

/* ---- Undoing steps --------------------------------------------------------------------------- */

static bool same_step(const sk_key_step *a, const sk_key_step *b)
{
    return a->kind == b->kind && a->offset == b->offset && a->length == b->length &&
           a->part == b->part && sk_slice_equal(a->separator, b->separator);
}

/* The bytes that carry on from `size` bytes of slices; none if no slice does. */
static sk_slice next_slice(const piece *pieces, size_t count, size_t size)
{
    for (const piece *p = pieces; p < pieces + count; p++) {
        size_t offset = p->steps->offset;
        if (p->steps->kind == SK_STEP_SLICE && offset <= size && size < offset + p->bytes.size)
            return sk_slice_skip(p->bytes, size - offset);
    }
    return (sk_slice){0};
}

static const piece *find_piece(const piece *pieces, size_t count, const sk_key_step *step)
{
    for (size_t i = 0; i < count; i++)
        if (same_step(pieces[i].steps, step)) return &pieces[i];
    return NULL;
}

static size_t append(uint8_t *out, size_t size, sk_slice bytes)
{
    if (bytes.size) memcpy(out + size, bytes.data, bytes.size);
    return size + bytes.size;
}

/* Joins pieces of one step each, beginning with `first`, for as long as they leave no gap. */
static sk_slice join_from(sk_arena *arena, const piece *first, const piece *pieces, size_t count)
{
    if (first->steps->kind == SK_STEP_REVERSE) return sk_reversed(arena, first->bytes);
    size_t room = 0;
    for (size_t i = 0; i < count; i++)
        room += pieces[i].bytes.size + pieces[i].steps->separator.size;
    uint8_t *out = sk_arena_alloc(arena, room);
    if (!out) return (sk_slice){0};

    size_t size = append(out, 0, first->bytes);
    sk_key_step step = *first->steps;
    if (step.kind == SK_STEP_SLICE) {
        for (sk_slice more; (more = next_slice(pieces, count, size)).size;)
            size = append(out, size, more);
    } else {
        const piece *next;
        for (step.part = 1; (next = find_piece(pieces, count, &step)); step.part++)
            size = append(out, append(out, size, step.separator), next->bytes);
    }
    return sk_slice_of(out, size);
}

static sk_slice compose(sk_arena *arena, piece *pieces, size_t count);

/* Replaces the pieces that share a first step with one that has only that step. */
static size_t merge_by_first_step(sk_arena *arena, piece *pieces, size_t count)
{
    size_t merged = 0;
    for (size_t first = 0, end; first < count; first = end) {
        const sk_key_step *step = pieces[first].steps;
        end = first;
        for (size_t i = first; i < count; i++) {
            if (!same_step(pieces[i].steps, step)) continue;
            piece inner = {pieces[i].steps + 1, pieces[i].step_count - 1, pieces[i].bytes};
            pieces[i] = pieces[end];
            pieces[end++] = inner;
        }
        sk_slice bytes = compose(arena, pieces + first, end - first);
        pieces[merged++] = (piece){step, 1, bytes};
    }
    return merged;
}

/* The most that the pieces tell of the bytes that they come from. Overwrites them. */
static sk_slice compose(sk_arena *arena, piece *pieces, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!pieces[i].step_count) return pieces[i].bytes;
    count = merge_by_first_step(arena, pieces, count);
    sk_slice longest = {0};
    for (size_t i = 0; i < count; i++) {
        if (pieces[i].steps->offset || pieces[i].steps->part) continue;
        sk_slice joined = join_from(arena, &pieces[i], pieces, count);
        if (joined.size > longest.size) longest = joined;
    }
    return longest;
}

/* ---- Keys ------------------------------------------------------------------------------------ */

static sk_status in_column(sk_status status, const sk_column *column, sk_error *err)
{
    if (status) sk_error_prefix(err, "column %s", column->name);
    return status;
}

static sk_status check_size(size_t size, sk_error *err)
{
    if (size <= SK_MAX_ROW_KEY) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_LIMIT, "a row key may have at most %d bytes", SK_MAX_ROW_KEY);
}

/* Uses the end of `scratch`, and leaves it as it was. */
static sk_status encode_field(piece *out, const sk_column *column, const sk_value *value,
                              sk_buf *scratch, sk_arena *arena, sk_error *err)
{
    size_t start = scratch->size, width = sk_rowkey_field_width(column);
    SK_TRY(sk_codec_encode(scratch, &column->codec, value, err));
    sk_slice bytes = sk_slice_skip(sk_buf_slice(scratch), start);
    scratch->size = start;
    SK_TRY(sk_buf_check(scratch, err));
    SK_TRY(check_size(bytes.size, err));
    if (width && bytes.size != width) {
        char shown[SK_SHOWN_SIZE];
        return sk_fail(err, SIDEKEY_INVALID,
                       "%s takes %zu bytes, but its slice of the row key has %zu",
                       sk_value_shown(shown, value), bytes.size, width);
    }
    *out = (piece){column->steps, column->step_count, sk_arena_copy(arena, bytes)};
    return out->bytes.data ? SIDEKEY_OK : sk_no_memory(err);
}

/* Finds a field that is not in the composed key, among those that were given or those that were
 * not. One that was not given may overlap others, and so be there all the same. */
static const sk_column *find_left_out(const sk_table *table, const sk_value *row, bool given,
                                      sk_slice key, sk_arena *arena)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const sk_column *column = &table->columns[i];
        sk_slice bytes;
        if (column->source != SIDEKEY_FROM_FIELD || sk_is_null(&row[i]) == given) continue;
        if (!sk_field_bytes(&bytes, column, key, arena) || (!given && !bytes.size)) return column;
    }
    return NULL;
}

static sk_status check_complete(const sk_table *table, const sk_value *row, sk_slice key,
                                sk_arena *arena, sk_error *err)
{
    const sk_column *lacking = find_left_out(table, row, false, key, arena);
    const sk_column *stranded = find_left_out(table, row, true, key, arena);
    const char *key_name = table->columns[table->key_column].name;
    if (arena->failed) return sk_no_memory(err);
    if (lacking)
        return sk_fail(
            err, SIDEKEY_INVALID,
            "column %s: it is part of the row key, so it needs a value unless %s has one",
            lacking->name, key_name);
    if (stranded)
        return sk_fail(err, SIDEKEY_INVALID,
                       "column %s: the key fields leave the row key open before %s, so the primary "
                       "key needs a value",
                       key_name, stranded->name);
    return SIDEKEY_OK;
}

static sk_status add_from_fields(sk_buf *key, const sk_table *table, const sk_value *row,
                                 sk_arena *arena, sk_error *err)
{
    piece *pieces = sk_arena_alloc(arena, table->column_count * sizeof *pieces);
    if (!pieces) return sk_no_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const sk_column *column = &table->columns[i];
        if (column->source != SIDEKEY_FROM_FIELD || sk_is_null(&row[i])) continue;
        SK_TRY(in_column(encode_field(&pieces[count++], column, &row[i], key, arena, err), column,
                         err));
    }
    if (!count)
        return sk_fail(err, SIDEKEY_INVALID, "column %s: the primary key cannot be NULL",
                       table->columns[table->key_column].name);
    sk_slice composed = compose(arena, pieces, count);
    SK_TRY(check_complete(table, row, composed, arena, err));
    sk_buf_add(key, composed);
    return SIDEKEY_OK;
}

static sk_status check_reads_back(const sk_column *column, const sk_value *value, sk_slice key,
                                  sk_arena *arena, sk_error *err)
{
    sk_value read;
    sk_rowkey_decode(&read, column, key, arena);
    if (arena->failed) return sk_no_memory(err);
    if (sk_value_compare(&read, value) == 0) return SIDEKEY_OK;
    char shown[3][SK_SHOWN_SIZE];
    sk_value whole = {sk_is_utf8(key) ? SIDEKEY_TEXT : SIDEKEY_BLOB, {.bytes = key}};
    return sk_fail(err, SIDEKEY_INVALID, "column %s: %s would read back from the row key %s as %s",
                   column->name, sk_value_shown(shown[0], value), sk_value_shown(shown[1], &whole),
                   sk_value_shown(shown[2], &read));
}

sk_status sk_rowkey_encode(sk_buf *key, const sk_table *table, const sk_value *row, sk_arena *arena,
                           sk_error *err)
{
    const sk_column *primary = &table->columns[table->key_column];
    const sk_value *value = &row[table->key_column];
    size_t start = key->size;
    if (sk_is_null(value))
        SK_TRY(add_from_fields(key, table, row, arena, err));
    else
        SK_TRY(in_column(sk_codec_encode(key, &primary->codec, value, err), primary, err));
    SK_TRY(sk_buf_check(key, err));

    sk_slice made = sk_slice_skip(sk_buf_slice(key), start);
    if (!made.size)
        return sk_fail(err, SIDEKEY_INVALID, "column %s: a row key cannot be empty", primary->name);
    SK_TRY(in_column(check_size(made.size, err), primary, err));
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].source == SIDEKEY_FROM_FIELD && !sk_is_null(&row[i]))
            SK_TRY(check_reads_back(&table->columns[i], &row[i], made, arena, err));
    /* Binary fields can make up a key that a TEXT primary key would read as a bad value. */
    sk_value read;
    if (!sk_is_null(value) || sk_rowkey_decode(&read, primary, made, arena)) return SIDEKEY_OK;
    char type[SK_TYPE_NAME_SIZE];
    return sk_fail(err, SIDEKEY_INVALID,
                   "column %s: the row key that the fields make up is not a valid %s; declare the "
                   "primary key as BLOB",
                   primary->name, sk_type_name(type, primary->codec.type));
}
