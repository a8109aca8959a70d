#include "store/checkup.h"

#include <stdarg.h>
#include <stdio.h>

#include "store/access.h"

/* By words of the failure's message. The first that fits counts. */
static const char *const FIXES[][2] = {
    {"cannot load lib", "install that library: on Debian, libsasl2-2, libgssapi-krb5-2 or libssl3"},
    {"lacks its GSSAPI", "install Cyrus SASL's GSSAPI module"},
    {"run kinit", "run kinit, or add ?keytab=FILE&principal=NAME to the store's address"},
    {"contact any KDC", "check the realm's kdc in krb5.conf, and that it can be reached from here"},
    {"skew", "set the clocks of this host, the KDC and the servers by NTP"},
    {"cannot log in",
     "compare the principal with what klist -k shows of the keytab, and export the "
     "keytab again if the key has changed"},
    {"cannot authenticate to", "set that property as the servers have it; _HOST must stand for the "
                               "name in their keytabs, which rdns in krb5.conf can change"},
    {"hbase.rpc.protection differs", "set hbase.rpc.protection as the servers have it"},
    {"does not use Kerberos",
     "set hbase.security.authentication to simple, if this is the cluster that you meant"},
    {"is not trusted", "add the issuer of its certificate to hbase.rpc.tls.truststore.location, or "
                       "renew a certificate that has expired"},
    {"is not for the host", "give the server a certificate for the name that HBase knows it by"},
    {"does not speak TLS",
     "set hbase.server.netty.tls.enabled on the servers, which takes HBase 2.6"},
    {"handshake", "name in hbase.rpc.tls.keystore.location a certificate for this host that the "
                  "servers trust, and compare the TLS and Kerberos settings with theirs"},
    {"requires Kerberos or TLS", "pass the cluster's hbase-site.xml as the store"},
    {"cannot find the host",
     "add the host to DNS or to /etc/hosts: clients reach each server by the "
     "name that it has in HBase"},
    {SK_DENIAL, "have an administrator grant the right that the message names"},
};

void sk_checkup_report(const sk_checkup *checkup, sidekey_check check, const char *format, ...)
{
    char detail[sizeof(sk_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    check.detail = detail;
    checkup->found(checkup->context, &check);
}

void sk_checkup_blame(const sk_checkup *checkup, const char *name, const char *subject,
                      const char *otherwise, const sk_error *err)
{
    size_t i = 0;
    while (i < SK_COUNT(FIXES) && !strstr(err->message, FIXES[i][0]))
        i++;
    sk_checkup_fail(checkup, name, subject, i < SK_COUNT(FIXES) ? FIXES[i][1] : otherwise, "%s",
                    err->message);
}
