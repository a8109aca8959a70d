#include "log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/hash.h"
#include "console/console.h"
#include "store/hbase/timing.h"

enum { LINE_BYTES = 1024, REMEMBERED = 64, REPEAT_MS = 60000, LINE_MS = 1000, BURST_MS = 100000 };

static struct {
    pthread_mutex_t lock;
    struct said {
        uint64_t hash, at;
    } said[REMEMBERED];
    uint64_t booked_until; /* each line books LINE_MS, up to BURST_MS ahead */
    size_t left_out;
} troubles = {.lock = PTHREAD_MUTEX_INITIALIZER};

void log_event(const char *format, ...)
{
    char line[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    console_say(&(console){.is_log = true}, "%s", line);
}

static void consider(const char *line)
{
    uint64_t now = sk_steady_ms(), hash = sk_hash(sk_slice_str(line), 0);
    struct said *said = &troubles.said[hash % REMEMBERED];
    if (said->hash == hash && now < said->at + REPEAT_MS) return;
    if (troubles.booked_until > now + BURST_MS) {
        troubles.left_out++;
        return;
    }
    *said = (struct said){hash, now};
    troubles.booked_until = SK_MAX(troubles.booked_until, now) + LINE_MS;
    if (troubles.left_out)
        log_event("%s (and %zu other troubles)", line, troubles.left_out);
    else
        log_event("%s", line);
    troubles.left_out = 0;
}

void log_trouble(const char *format, ...)
{
    char line[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&troubles.lock);
    consider(line);
    pthread_mutex_unlock(&troubles.lock);
}
