#include "sql/complete.h"

#include <stdlib.h>

#include "console/text.h"
#include "sql/shell.h"

static const char keywords[] =
    "ALL ANALYZE AND AS ASC BETWEEN BIGINT BLOB BOOLEAN BY CASE CAST COUNT CREATE CROSS DATE "
    "DECIMAL DELETE DESC DISTINCT DOUBLE DROP ELSE ENCODING END EXCEPT EXISTS EXPLAIN FALSE FROM "
    "GLOB GROUP HAVING IF IGNORE IN INCLUDE INDEX INNER INSERT INT INTERSECT INTO IS JOIN KEY "
    "LEFT LIKE LIMIT LOCAL NOT NULL OFFSET ON OR ORDER PRIMARY REAL REPLACE SELECT SET SMALLINT "
    "SUM TABLE TEXT THEN TIMESTAMP TRUE UNION UPDATE USING VALUES WHEN WHERE WITH ";

enum { KEYWORDS = 1, TABLES = 2, COLUMNS = 4, INDEXES = 8 };

static bool is_word_byte(uint8_t c)
{
    return c >= 0x80 || c == '_' || is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* Takes the word at the end of *line, with the dot of a dot command. */
static sk_slice take_last_word(sk_slice *line)
{
    size_t start = line->size;
    while (start && is_word_byte(line->data[start - 1]))
        start--;
    if (start == 1 && line->data[0] == '.') start = 0;
    sk_slice word = sk_slice_skip(*line, start);
    line->size = start;
    return word;
}

static unsigned expected_after(sk_slice before)
{
    static const char *const before_table[] = {"FROM",   "JOIN",  "INTO",
                                               "UPDATE", "TABLE", ".schema"};
    if (before.size && before.data[before.size - 1] == '.') return COLUMNS;
    before = text_trim(before);
    sk_slice previous = take_last_word(&before);
    for (size_t i = 0; i < SK_COUNT(before_table); i++)
        if (text_is(previous, before_table[i])) return TABLES;
    if (text_is(previous, "INDEX")) return INDEXES;
    return KEYWORDS | TABLES | COLUMNS | INDEXES;
}

/* Returns the copy that was kept, if `candidate` matches. */
static char *offer(completion *c, sk_slice candidate)
{
    if (!text_starts_with(candidate, c->word)) return NULL;
    char *copy = (char *)sk_arena_str(&c->arena, candidate);
    if (copy) sk_buf_add(&c->matches, sk_slice_of(&copy, sizeof copy));
    return copy;
}

/* Keywords follow the case of what was typed. */
static void offer_keywords(completion *c)
{
    bool lower = c->word.size && c->word.data[0] >= 'a';
    for (const char *at = keywords; *at; at += strcspn(at, " ") + 1)
        for (char *kept = offer(c, sk_slice_of(at, strcspn(at, " "))); lower && kept && *kept;)
            *kept++ |= 0x20;
}

static void offer_names(completion *c, sidekey_db *db, unsigned expected)
{
    sidekey_catalog *catalog;
    sk_error ignored;
    if (sidekey_describe(&catalog, db, NULL, false, &ignored)) return;
    for (size_t t = 0; t < catalog->table_count; t++) {
        const sidekey_table_info *table = &catalog->tables[t];
        if (expected & TABLES) offer(c, sk_slice_str(table->name));
        for (size_t i = 0; expected & COLUMNS && i < table->column_count; i++)
            offer(c, sk_slice_str(table->columns[i].name));
        for (size_t i = 0; expected & INDEXES && i < table->index_count; i++)
            offer(c, sk_slice_str(table->indexes[i].name));
    }
    sidekey_catalog_free(catalog);
}

static int compare_matches(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void sort_and_merge(completion *c)
{
    const char **matches = (const char **)c->matches.data;
    size_t count = completion_count(c), kept = 1;
    if (!count) return;
    qsort(matches, count, sizeof *matches, compare_matches);
    c->common = sk_slice_str(matches[0]);
    for (size_t i = 1; i < count; i++) {
        if (strcmp(matches[i], matches[kept - 1]) != 0) matches[kept++] = matches[i];
        while (!text_starts_with(sk_slice_str(matches[i]), c->common))
            c->common.size--;
    }
    c->common.size = text_valid_size(c->common); /* it may have ended inside a character */
    c->matches.size = kept * sizeof *matches;
}

void completion_find(completion *c, sidekey_db *db, sk_slice line)
{
    *c = (completion){.word = take_last_word(&line)};
    if (c->word.size && c->word.data[0] == '.') {
        for (const dot_command *known = dot_commands; known->name; known++)
            offer(c, sk_slice_str(known->name));
    } else {
        unsigned expected = expected_after(line);
        if (expected & KEYWORDS) offer_keywords(c);
        offer_names(c, db, expected);
    }
    sort_and_merge(c);
}

void completion_free(completion *c)
{
    sk_buf_free(&c->matches);
    sk_arena_free(&c->arena);
}
