#include "window.h"

#include <time.h>

#include "core/ascii.h"

enum { DAY = 24 * 60 };

static bool take_time(int *minutes, sk_slice *text)
{
    int hour, minute;
    if (!sk_take_digits(&hour, text, 1, 2) || !sk_take_char(text, ':') ||
        !sk_take_digits(&minute, text, 2, 2))
        return false;
    *minutes = 60 * hour + minute;
    return minute < 60 && *minutes <= DAY;
}

sk_status window_parse(window *w, const char *text, sk_error *err)
{
    sk_slice rest = sk_slice_str(strcmp(text, "always") == 0 ? "0:00-24:00" : text);
    int end;
    if (take_time(&w->start, &rest) && sk_take_char(&rest, '-') && take_time(&end, &rest) &&
        !rest.size) {
        w->length = end - w->start + (end < w->start ? DAY : 0);
        if (w->length) return SIDEKEY_OK;
    }
    return sk_fail(err, SIDEKEY_INVALID,
                   "--window takes two different times of day, such as 23:30-05:00, or always, not "
                   "'%s'",
                   text);
}

bool window_is_open(window w)
{
    time_t now = time(NULL);
    struct tm local;
    localtime_r(&now, &local);
    return (60 * local.tm_hour + local.tm_min - w.start + DAY) % DAY < w.length;
}
