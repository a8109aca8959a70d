#include "store/hbase/timing.h"

#include <errno.h>
#include <time.h>

static int64_t read_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

uint64_t sk_steady_ms(void)
{
    return (uint64_t)read_ms(CLOCK_BOOTTIME) + 1;
}

int64_t sk_wall_ms(void)
{
    return read_ms(CLOCK_REALTIME);
}

void sk_sleep_ms(uint64_t ms)
{
    struct timespec left = {(time_t)(ms / 1000), (long)(ms % 1000) * 1000000};
    while (nanosleep(&left, &left) && errno == EINTR)
        continue;
}
