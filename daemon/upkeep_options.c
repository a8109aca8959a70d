#include "upkeep_options.h"

#include "quantities.h"

enum { MINUTE = 60000, HOUR = 60 * MINUTE, DAY = 24 * HOUR, DEFAULT_RATE = 5000 };

static const sk_schedule USUAL = {
    .verify_ms = DAY, .full_ms = 7 * DAY, .mend_ms = MINUTE, .cool_ms = HOUR, .sample = 0.01};

static sk_status check_uses(const upkeep_options *o, const arguments *args, sk_error *err)
{
    static const char *const ALWAYS[] = {"window", "rate", "mend-every", "cool-after"};
    static const char *const IN_WINDOW[] = {"verify-every", "full-every", "sample"};
    for (size_t i = 0; i < SK_COUNT(ALWAYS); i++)
        SK_TRY(option_check_use(args, ALWAYS[i], o->wanted, "with --upkeep yes", err));
    for (size_t i = 0; i < SK_COUNT(IN_WINDOW); i++)
        SK_TRY(option_check_use(args, IN_WINDOW[i], o->window.length, "with --window", err));
    return SIDEKEY_OK;
}

sk_status upkeep_options_read(upkeep_options *o, const arguments *args, sk_error *err)
{
    const char *hours = option_value(args, "window");
    *o = (upkeep_options){.schedule = USUAL};
    SK_TRY(option_yes_or_no(&o->wanted, args, "upkeep", err));
    if (hours) SK_TRY(window_parse(&o->window, hours, err));
    SK_TRY(option_count(&o->rows_per_second, args, "rate", err));
    SK_TRY(option_share(&o->schedule.sample, args, "sample", err));
    SK_TRY(option_period(&o->schedule.verify_ms, args, "verify-every", err));
    SK_TRY(option_period(&o->schedule.full_ms, args, "full-every", err));
    SK_TRY(option_period(&o->schedule.mend_ms, args, "mend-every", err));
    SK_TRY(option_period(&o->schedule.cool_ms, args, "cool-after", err));
    if (!o->rows_per_second) o->rows_per_second = DEFAULT_RATE;
    if (!o->schedule.sample) o->schedule.sample = USUAL.sample;
    return check_uses(o, args, err);
}
