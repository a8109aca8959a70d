/* What the command line says of upkeep. */
#ifndef DAEMON_UPKEEP_OPTIONS_H
#define DAEMON_UPKEEP_OPTIONS_H

#include "index/task.h"
#include "window.h"

typedef struct upkeep_options {
    bool wanted;
    window window;
    uint64_t rows_per_second;
    sk_schedule schedule;
} upkeep_options;

struct arguments;

sk_status upkeep_options_read(upkeep_options *options, const struct arguments *args, sk_error *err);

#endif
