/* strptime() does the reading. It knows no fractions of a second, so one is lifted out beforehand,
 * and it lets 31 February pass, so its fields go to the library as ISO text to be checked. */
#include "load/dates.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "console/text.h"

enum { LONGEST_DATE = 100, ISO_SIZE = LONGEST_DATE + 32, EPOCH_DIGITS = 15 };

static bool is_epoch(const char *format)
{
    return strcmp(format, "%s") == 0 || strcmp(format, "%Q") == 0;
}

static bool has_directive(const char *format, const char *letters)
{
    for (const char *at = format; (at = strchr(at, '%')) && at[1]; at += 2)
        if (strchr(letters, at[1 + strspn(at + 1, "-_0EO")])) return true;
    return false;
}

sk_status date_format_check(const char *format, sk_error *err)
{
    const char *fault = NULL;
    if (is_epoch(format)) return SIDEKEY_OK;
    if (has_directive(format, "sQ"))
        fault = "%s and %Q must stand alone";
    else if (has_directive(format, "Z"))
        fault = "%Z would ignore the zone; %z reads an offset";
    else if (has_directive(format, "f"))
        fault = "leave out .%f, as %S reads a fraction too";
    else if (!has_directive(format, "YyFDcx"))
        fault = "it has no year, such as %Y in %d/%m/%Y";
    return fault ? sk_fail(err, SIDEKEY_INVALID, "--date-format '%s': %s", format, fault)
                 : SIDEKEY_OK;
}

static bool read_epoch(sidekey_value *value, const char *text, int64_t unit_ms)
{
    sk_slice digits = sk_slice_str(text + (*text == '-'));
    if (!digits.size || digits.size > EPOCH_DIGITS || text_digits(digits) < digits.size)
        return false;
    *value = sidekey_timestamp(strtoll(text, NULL, 10) * unit_ms);
    return true;
}

/* Removes the fraction from a time such as 08:30:05.25 in `copy`, and returns it from `text`. */
static sk_slice lift_fraction(char *copy, sk_slice text)
{
    const char *minutes = strchr(copy, ':'), *seconds = minutes ? strchr(minutes + 1, ':') : NULL;
    if (!seconds) return sk_slice_head(text, 0);
    size_t point = (size_t)(seconds + 1 - copy) + text_digits(sk_slice_str(seconds + 1));
    size_t digits = copy[point] == '.' ? text_digits(sk_slice_skip(text, point + 1)) : 0;
    if (!digits) return sk_slice_head(text, 0);
    memmove(copy + point, copy + point + 1 + digits, text.size - point - digits);
    return sk_slice_of(text.data + point, 1 + digits);
}

bool date_read(sidekey_value *value, sk_arena *arena, sk_slice text, const char *format)
{
    char copy[LONGEST_DATE + 1];
    if (text.size > LONGEST_DATE || memchr(text.data, 0, text.size)) return false;
    memcpy(copy, text.data, text.size);
    copy[text.size] = 0;
    if (is_epoch(format)) return read_epoch(value, copy, format[1] == 's' ? 1000 : 1);

    sk_slice fraction = lift_fraction(copy, text);
    struct tm time = {.tm_mday = strstr(format, "%j") ? 0 : 1};
    const char *end = strptime(copy, format, &time);
    int year = time.tm_year + 1900;
    if (!end || *end || year < 1000) return false; /* %Y takes the 24 of 1/2/24 as the year 24 */

    char *iso = sk_arena_alloc(arena, ISO_SIZE);
    if (!iso) return false;
    long offset = labs(time.tm_gmtoff) / 60;
    snprintf(iso, ISO_SIZE, "%04d-%02d-%02d %02d:%02d:%02d%.*s%c%02ld:%02ld", year, time.tm_mon + 1,
             time.tm_mday, time.tm_hour, time.tm_min, time.tm_sec, SK_PRINT(fraction),
             time.tm_gmtoff < 0 ? '-' : '+', offset / 60, offset % 60);
    *value = sidekey_text(iso);
    return true;
}

const char *date_hint(sk_slice text, const char *const *formats)
{
    size_t lead = text_digits(text);
    if (lead == 4 && lead < text.size && text.data[lead] == '-') return NULL; /* ISO, but wrong */
    if (*formats) return "or check it against --date-format, which may be given more than once";
    if (lead == text.size)
        return "or pass --date-format %s for Unix seconds, %Q for milliseconds, or digits like "
               "%Y%m%d";
    return "or name its layout with --date-format, such as '%d/%m/%Y' or '%m/%d/%Y %H:%M'";
}
