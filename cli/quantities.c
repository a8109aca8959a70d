#include "quantities.h"

#include <stdlib.h>

#include "console/text.h"
#include "core/calendar.h"

/* Far above any use, and small enough that no product overflows. */
static const double LARGEST = 1e12;

enum { SHORTEST_PERIOD_MS = 100 };

/* Returns the unit that follows a number above 0, or NULL if `text` starts with no such number. */
static const char *read_number(double *number, const char *text)
{
    char *end;
    *number = strtod(text, &end);
    bool plain = end == text + strspn(text, "0123456789.");
    return plain && *number > 0 && *number <= LARGEST ? end : NULL;
}

static sk_status refuse(const char *name, const char *text, const char *wanted, sk_error *err)
{
    return sk_fail(err, SIDEKEY_INVALID, "--%s takes %s, not '%s'", name, wanted, text);
}

sk_status option_count(uint64_t *count, const arguments *args, const char *name, sk_error *err)
{
    const char *text = option_value(args, name);
    double number = 0;
    if (text && (!read_number(&number, text) || text_digits(sk_slice_str(text)) != strlen(text)))
        return refuse(name, text, "a whole number above 0", err);
    *count = (uint64_t)number;
    return SIDEKEY_OK;
}

sk_status option_duration(uint64_t *ms, const arguments *args, const char *name, sk_error *err)
{
    *ms = 0;
    const char *text = option_value(args, name);
    if (!text) return SIDEKEY_OK;
    double seconds;
    const char *unit = read_number(&seconds, text);
    if (!unit || *unit) return refuse(name, text, "a number of seconds above 0", err);
    *ms = SK_MAX((uint64_t)(seconds * 1000), 1);
    return SIDEKEY_OK;
}

sk_status option_share(double *share, const arguments *args, const char *name, sk_error *err)
{
    *share = 0;
    const char *text = option_value(args, name);
    if (!text) return SIDEKEY_OK;
    const char *unit = read_number(share, text);
    bool percent = unit && strcmp(unit, "%") == 0;
    if (percent) *share /= 100;
    if (unit && (percent || !*unit) && *share <= 1) return SIDEKEY_OK;
    return refuse(name, text, "a share above 0 and up to 1, such as 0.01 or 1%", err);
}

static bool read_age(double *ms, const char *text)
{
    static const struct {
        const char *name;
        double ms;
    } UNITS[] = {{"s", 1e3}, {"m", 60e3}, {"h", 3600e3}, {"d", 86400e3}};
    const char *unit = read_number(ms, text);
    for (size_t i = 0; unit && i < SK_COUNT(UNITS); i++) {
        if (strcmp(unit, UNITS[i].name) != 0) continue;
        *ms *= UNITS[i].ms;
        return true;
    }
    return false;
}

sk_status option_period(uint64_t *ms, const arguments *args, const char *name, sk_error *err)
{
    const char *text = option_value(args, name);
    double period;
    if (!text) return SIDEKEY_OK;
    if (!read_age(&period, text) || period < SHORTEST_PERIOD_MS)
        return refuse(name, text, "a period of at least 0.1s, such as 90s, 30m, 2h or 7d", err);
    *ms = (uint64_t)SK_MIN(period, LARGEST);
    return SIDEKEY_OK;
}

sk_status option_yes_or_no(bool *yes, const arguments *args, const char *name, sk_error *err)
{
    const char *text = option_value(args, name);
    *yes = !text || strcmp(text, "yes") == 0;
    return *yes || strcmp(text, "no") == 0 ? SIDEKEY_OK : refuse(name, text, "yes or no", err);
}

sk_status option_check_use(const arguments *args, const char *name, bool is_used, const char *when,
                           sk_error *err)
{
    if (is_used || !option_value(args, name)) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID, "--%s applies only %s", name, when);
}

sk_status option_past(int64_t *time, const arguments *args, const char *name, sk_error *err)
{
    *time = 0;
    const char *text = option_value(args, name);
    if (!text) return SIDEKEY_OK;
    int64_t now = clock_epoch_ms();
    double age;
    if (read_age(&age, text))
        *time = now - (int64_t)SK_MIN(age, (double)now);
    else if (sk_time_parse(time, sk_slice_str(text)) > SK_TIME_CUT)
        return refuse(name, text,
                      "a time such as 2026-03-01T08:00:00Z, or an age such as 90s, "
                      "30m, 2h or 7d",
                      err);
    *time = SK_MAX(*time, 0);
    if (*time <= now) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID,
                   "--%s %s is in the future; a time without an offset is UTC", name, text);
}
