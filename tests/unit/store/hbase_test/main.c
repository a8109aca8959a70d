#include "tests.h"

void assert_failure(const sk_error *err, sk_status status, const char *part)
{
    if (err->status != status || !strstr(err->message, part))
        fail_msg("expected %d with \"%s\", got %d: %s", status, part, err->status, err->message);
}

int main(void)
{
    int failures = test_wire();
    failures += test_addresses();
    failures += test_conduct();
    failures += test_hfiles();
    return failures != 0;
}
