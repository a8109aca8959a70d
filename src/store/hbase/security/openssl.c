#include "store/hbase/security/openssl.h"

struct sk_openssl sk_ssl;

sk_status sk_openssl_load(sk_error *err)
{
    static sk_dynamic library = {"libssl.so.3", SK_OPENSSL_FUNCTIONS(SK_DYNAMIC_NAME), &sk_ssl};
    return sk_dynamic_load(&library, err);
}

const char *sk_openssl_reason(void)
{
    const char *reason = sk_ssl.ERR_reason_error_string(sk_ssl.ERR_peek_error());
    sk_ssl.ERR_clear_error();
    return reason ? reason : "no reason given";
}
