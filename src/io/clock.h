/* The system's clocks. */
#ifndef SK_IO_CLOCK_H
#define SK_IO_CLOCK_H

#include <stdint.h>

/* Nanoseconds from some fixed moment; never steps back. */
uint64_t sk_clock_ns(void);

#endif
