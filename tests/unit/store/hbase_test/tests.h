/* The HBase client without a cluster: its codec, its addresses, and its conduct towards a scripted
 * server on loopback. */
#ifndef TESTS_UNIT_STORE_HBASE_TEST_TESTS_H
#define TESTS_UNIT_STORE_HBASE_TEST_TESTS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "store/hbase/hbase.h"

void assert_failure(const sk_error *err, sk_status status, const char *part);

int test_wire(void);
int test_addresses(void);
int test_conduct(void);
int test_hfiles(void);

#endif
