/* The options that say how HBase keeps a table, and ALTER INDEX, which changes them. Names are
 * those of HBase's DataBlockEncoding and Compression.Algorithm. */
#include "catalog/ddl_parser.h"

#include "core/ascii.h"

#define LEAST_MEMSTORE (UINT64_C(1) << 20) /* the master refuses less */
#define MOST_BYTES (UINT64_C(16) << 30)

enum { MOST_REGIONS = 1024 };

static sk_status parse_name_of(const char **name, sk_parser *p, const char *const *names,
                               size_t count)
{
    size_t choice;
    SK_TRY(sk_parse_choice(&choice, p, names, count));
    *name = names[choice];
    return SIDEKEY_OK;
}

sk_status sk_parse_block_encoding(void *tuning, sk_parser *p)
{
    static const char *const NAMES[] = {"NONE", "PREFIX", "DIFF", "FAST_DIFF", "ROW_INDEX_V1"};
    return parse_name_of(&((sk_tuning *)tuning)->block_encoding, p, NAMES, SK_COUNT(NAMES));
}

sk_status sk_parse_compression(void *tuning, sk_parser *p)
{
    static const char *const NAMES[] = {"NONE", "GZ",    "SNAPPY", "LZ4",   "ZSTD",
                                        "LZO",  "BZIP2", "LZMA",   "BROTLI"};
    return parse_name_of(&((sk_tuning *)tuning)->compression, p, NAMES, SK_COUNT(NAMES));
}

/* The bytes in a size such as 64MB; 0 if it is none. */
static uint64_t read_size(sk_slice text)
{
    static const char *const UNITS[] = {"kb", "mb", "gb"};
    int number;
    if (!sk_take_digits(&number, &text, 1, 9)) return 0;
    for (size_t i = 0; i < SK_COUNT(UNITS); i++)
        if (sk_ascii_is_word(sk_ascii_trim(text), UNITS[i]))
            return (uint64_t)number << 10 * (i + 1);
    return 0;
}

/* `span` says `least` and MOST_BYTES in words. */
static sk_status parse_size(uint64_t *bytes, sk_parser *p, uint64_t least, const char *span)
{
    sk_parser start = *p;
    const char *text = "";
    if (p->token.kind == SK_TOKEN_STRING) SK_TRY(sk_parse_string(&text, p, "a size"));
    *bytes = read_size(sk_slice_str(text));
    if (*bytes >= least && *bytes <= MOST_BYTES) return SIDEKEY_OK;
    return sk_parser_expected(&start, "a size from %s, in quotes", span);
}

sk_status sk_parse_memstore(void *tuning, sk_parser *p)
{
    return parse_size(&((sk_tuning *)tuning)->memstore_bytes, p, LEAST_MEMSTORE, "'1MB' to '16GB'");
}

sk_status sk_parse_cover_size(void *bytes, sk_parser *p)
{
    return parse_size(bytes, p, 1, "'1KB' to '16GB'");
}

sk_status sk_parse_regions(void *tuning, sk_parser *p)
{
    size_t regions;
    SK_TRY(sk_parse_count(&regions, p, "a number", 1, MOST_REGIONS));
    ((sk_tuning *)tuning)->regions = (unsigned)regions;
    return SIDEKEY_OK;
}

sk_status sk_parse_retuning(sk_tuning *tuning, sk_parser *p)
{
    static const sk_option OPTIONS[] = {
        {"block_encoding", sk_parse_block_encoding},
        {"compression", sk_parse_compression},
        {"memstore", sk_parse_memstore},
    };
    return sk_parse_options(tuning, p, OPTIONS, SK_COUNT(OPTIONS));
}
