/* WITH (name = value, ...). Each statement brings the table of its own options. */
#include "catalog/ddl_parser.h"

#include <assert.h>

void sk_add_alternative(sk_buf *list, const char *item, size_t i, size_t count)
{
    if (i) sk_buf_add_str(list, i + 1 < count ? ", " : " or ");
    sk_buf_add_str(list, item);
}

static sk_status find_option(size_t *found, sk_parser *p, const sk_option *options, size_t count)
{
    const char *name;
    SK_TRY(sk_parse_name(&name, p, "option"));
    for (*found = 0; *found < count; ++*found)
        if (sk_same_name(name, options[*found].name)) return SIDEKEY_OK;

    sk_buf valid = {0};
    for (size_t i = 0; i < count; i++)
        sk_add_alternative(&valid, options[i].name, i, count);
    sk_status status = sk_parser_refuse(p, "unknown option %s: use %s", name, sk_buf_str(&valid));
    sk_buf_free(&valid);
    return status;
}

sk_status sk_parse_options(void *target, sk_parser *p, const sk_option *options, size_t count)
{
    uint64_t given = 0;
    assert(count <= 64);
    SK_TRY(sk_parser_expect(p, "("));
    do {
        size_t i;
        SK_TRY(find_option(&i, p, options, count));
        if (given >> i & 1) return sk_parser_refuse(p, "option %s is given twice", options[i].name);
        given |= UINT64_C(1) << i;
        SK_TRY(sk_parser_expect(p, "="));
        sk_status status = options[i].read((char *)target + options[i].offset, p);
        SK_TRY(sk_parser_within(p, status, "option", options[i].name));
    } while (sk_parser_accept(p, ","));
    return sk_parser_end_list(p);
}

sk_status sk_parse_setting(const char **value, sk_parser *p)
{
    if (sk_parser_at_name(p)) return sk_parse_name(value, p, "setting");
    return sk_parse_string(value, p, "a value");
}

sk_status sk_parse_choice(size_t *choice, sk_parser *p, const char *const *names, size_t count)
{
    sk_parser start = *p;
    const char *value = "";
    if (p->token.kind == SK_TOKEN_STRING || sk_parser_at_name(p))
        SK_TRY(sk_parse_setting(&value, p));
    for (*choice = 0; *choice < count; ++*choice)
        if (sk_same_name(value, names[*choice])) return SIDEKEY_OK;

    sk_buf valid = {0};
    for (size_t i = 0; i < count; i++)
        sk_add_alternative(&valid, names[i], i, count);
    sk_status status = sk_parser_expected(&start, "%s", sk_buf_str(&valid));
    sk_buf_free(&valid);
    return status;
}

sk_status sk_parse_maintenance(sk_maintenance *maintenance, sk_parser *p)
{
    static const char *const NAMES[] = {"client", "coprocessor", "async"};
    static const sk_maintenance MODES[] = {SK_MAINTENANCE_CLIENT, SK_MAINTENANCE_COPROCESSOR,
                                           SK_MAINTENANCE_ASYNC};
    size_t choice;
    SK_TRY(sk_parse_choice(&choice, p, NAMES, SK_COUNT(NAMES)));
    *maintenance = MODES[choice];
    return SIDEKEY_OK;
}
