/* The clocks that the client runs on. */
#ifndef SK_STORE_HBASE_TIMING_H
#define SK_STORE_HBASE_TIMING_H

#include <stdint.h>

/* As in sk_cluster_ops. */
uint64_t sk_steady_ms(void);
int64_t sk_wall_ms(void);
void sk_sleep_ms(uint64_t ms);

/* The time until a deadline; 0 once it has come. */
static inline uint64_t sk_ms_until(uint64_t deadline)
{
    uint64_t now = sk_steady_ms();
    return deadline > now ? deadline - now : 0;
}

#endif
