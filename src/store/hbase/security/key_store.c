/* OpenSSL reads two of the formats. The third is Java's own, with big-endian integers:
 *
 *     store        FEEDFEED, u32 2, u32 count, entries, SHA-1(password, "Mighty Aphrodite", all
 * that) entry        u32 kind, u16 size, alias, i64 date, then a certificate or, for kind 1, a key
 *     key          u32 size, EncryptedPrivateKeyInfo, u32 count, certificates
 *     certificate  u16 size, "X.509", u32 size, DER
 *
 * The encrypted data is a salt, the key XOR a stream, and SHA-1(password, key). Each 20 bytes of
 * the stream are SHA-1(password, the 20 before), starting from the salt. The password is in UTF-16.
 */
#include "store/hbase/security/key_store.h"

#include <errno.h>
#include <stdio.h>

#include "base/buf.h"

#define JKS_START sk_slice_of("\xfe\xed\xfe\xed\0\0\0\2", 8)

enum { MAX_STORE = 16 << 20, DER_SEQUENCE = 0x30, KEY_ENTRY = 1, SHA1_SIZE = 20 };

static sk_status malformed(sk_error *err)
{
    return sk_fail(err, SIDEKEY_INVALID, "it is damaged, or is not JKS, PKCS12 or PEM");
}

static sk_status wrong_password(sk_error *err)
{
    return sk_fail(err, SIDEKEY_INVALID, "its password is wrong");
}

static bool add_certificate(sk_keyring *ring, X509 *certificate)
{
    if (certificate && sk_ssl.OPENSSL_sk_push(ring->certificates, certificate)) return true;
    sk_ssl.X509_free(certificate);
    return false;
}

/* ---- JKS ------------------------------------------------------------------------------------- */

typedef struct jks {
    sk_keyring *ring;
    bool with_key;
    sk_buf hashed; /* starts with the password */
    size_t password_size;
    sk_slice rest;
} jks;

static void hash(uint8_t digest[SHA1_SIZE], jks *store, const char *words, sk_slice bytes)
{
    store->hashed.size = store->password_size;
    sk_buf_add_str(&store->hashed, words);
    sk_buf_add(&store->hashed, bytes);
    sk_ssl.EVP_Digest(store->hashed.data, store->hashed.size, digest, NULL, sk_ssl.EVP_sha1(),
                      NULL);
}

static bool hashes_to(const uint8_t *expected, jks *store, const char *words, sk_slice bytes)
{
    uint8_t digest[SHA1_SIZE] = {0};
    hash(digest, store, words, bytes);
    return memcmp(digest, expected, sizeof digest) == 0;
}

static sk_status decrypt_key(jks *store, uint8_t *data, size_t size, sk_error *err)
{
    if (size < 2 * SHA1_SIZE) return malformed(err);
    uint8_t *stream = data, *key = data + SHA1_SIZE;
    size -= 2 * SHA1_SIZE;
    for (size_t i = 0; i < size; i++) {
        if (i % SHA1_SIZE == 0) hash(stream, store, "", sk_slice_of(stream, SHA1_SIZE));
        key[i] ^= stream[i % SHA1_SIZE];
    }
    if (!hashes_to(key + size, store, "", sk_slice_of(key, size)))
        return sk_fail(err, SIDEKEY_INVALID, "its key has another password than the store");
    store->ring->key = sk_ssl.d2i_AutoPrivateKey(NULL, &(const uint8_t *){key}, (long)size);
    return store->ring->key ? SIDEKEY_OK : malformed(err);
}

static sk_status read_key(jks *store, sk_slice der, sk_error *err)
{
    const ASN1_OCTET_STRING *data;
    X509_SIG *info = sk_ssl.d2i_X509_SIG(NULL, &der.data, (long)der.size); /* of the same shape */
    if (!info) return malformed(err);
    sk_ssl.X509_SIG_get0(info, NULL, &data);
    sk_status status = decrypt_key(store, data->data, (size_t)data->length, err);
    sk_ssl.X509_SIG_free(info);
    return status;
}

static bool skip_name(sk_slice *in)
{
    uint64_t size;
    return sk_take_be(&size, in, 2) && sk_take_bytes(&(sk_slice){0}, in, size);
}

/* To trust a key's entry is to trust the first of its certificates. */
static sk_status read_entry(jks *store, sk_error *err)
{
    sk_slice *in = &store->rest, der;
    uint64_t kind, date, count = 1, wanted = !store->with_key;
    if (!sk_take_be(&kind, in, 4) || !skip_name(in) || !sk_take_be(&date, in, 8))
        return malformed(err);
    if (kind == KEY_ENTRY) {
        if (!sk_take_sized32(&der, in) || !sk_take_be(&count, in, 4)) return malformed(err);
        if (store->with_key && !store->ring->key) {
            SK_TRY(read_key(store, der, err));
            wanted = count;
        }
    }
    for (uint64_t i = 0; i < count; i++) {
        if (!skip_name(in) || !sk_take_sized32(&der, in)) return malformed(err);
        if (i < wanted &&
            !add_certificate(store->ring, sk_ssl.d2i_X509(NULL, &der.data, (long)der.size)))
            return malformed(err);
    }
    return SIDEKEY_OK;
}

static sk_status read_entries(jks *store, sk_slice file, sk_error *err)
{
    uint64_t count;
    if (file.size < JKS_START.size + 4 + SHA1_SIZE) return malformed(err);
    file.size -= SHA1_SIZE;
    bool intact = hashes_to(file.data + file.size, store, "Mighty Aphrodite", file);
    SK_TRY(sk_buf_check(&store->hashed, err));
    if (!intact) return wrong_password(err);
    store->rest = sk_slice_skip(file, JKS_START.size);
    if (!sk_take_be(&count, &store->rest, 4)) return malformed(err);
    while (count--)
        SK_TRY(read_entry(store, err));
    return SIDEKEY_OK;
}

static sk_status read_jks(sk_keyring *ring, sk_slice file, const char *password, bool with_key,
                          sk_error *err)
{
    int size;
    uint8_t *utf16 = sk_ssl.OPENSSL_utf82uni(password, -1, NULL, &size);
    if (!utf16) return wrong_password(err);
    jks store = {ring, with_key, .password_size = (size_t)size - 2}; /* without its terminator */
    sk_buf_add(&store.hashed, sk_slice_of(utf16, store.password_size));
    sk_ssl.CRYPTO_free(utf16, OPENSSL_FILE, OPENSSL_LINE);
    sk_status status = store.hashed.failed ? sk_no_memory(err) : read_entries(&store, file, err);
    sk_buf_free(&store.hashed);
    return status;
}

/* ---- PKCS12 and PEM -------------------------------------------------------------------------- */

static sk_status read_pkcs12(sk_keyring *ring, sk_slice file, const char *password, sk_error *err)
{
    X509 *own = NULL;
    STACK_OF(X509) *others = (STACK_OF(X509) *)ring->certificates;
    PKCS12 *store = sk_ssl.d2i_PKCS12(NULL, &file.data, (long)file.size);
    if (!store) return malformed(err);
    bool parsed = sk_ssl.PKCS12_parse(store, password, &ring->key, &own, &others);
    sk_ssl.PKCS12_free(store);
    if (!parsed && ERR_GET_REASON(sk_ssl.ERR_peek_error()) == PKCS12_R_MAC_VERIFY_FAILURE)
        return wrong_password(err);
    if (!parsed)
        return sk_fail(err, SIDEKEY_INVALID,
                       "OpenSSL cannot decrypt it (%s): if Java 8 wrote it, convert it with a "
                       "newer keytool",
                       sk_openssl_reason());
    if (!own || sk_ssl.OPENSSL_sk_unshift(ring->certificates, own)) return SIDEKEY_OK;
    sk_ssl.X509_free(own);
    return sk_no_memory(err);
}

/* Given no password at all, OpenSSL would ask at the terminal. */
static sk_status read_pem(sk_keyring *ring, sk_slice file, const char *password, bool with_key,
                          sk_error *err)
{
    BIO *text = sk_ssl.BIO_new_mem_buf(file.data, (int)file.size);
    if (!text) return sk_no_memory(err);
    while (add_certificate(ring, sk_ssl.PEM_read_bio_X509(text, NULL, NULL, (void *)password)))
        continue;
    sk_ssl.BIO_ctrl(text, BIO_CTRL_RESET, 0, NULL);
    if (with_key) ring->key = sk_ssl.PEM_read_bio_PrivateKey(text, NULL, NULL, (void *)password);
    sk_ssl.BIO_free(text);
    bool locked = with_key && !ring->key && memmem(file.data, file.size, "ENCRYPTED", 9);
    return locked ? wrong_password(err) : SIDEKEY_OK;
}

/* ---- Any of them ----------------------------------------------------------------------------- */

static sk_status read_file(sk_buf *file, const char *path, sk_error *err)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream) return sk_fail_errno(err, errno, "cannot open it");
    while (!feof(stream) && !ferror(stream) && file->size < MAX_STORE &&
           sk_buf_reserve(file, BUFSIZ))
        file->size += fread(file->data + file->size, 1, BUFSIZ, stream);
    sk_status status =
        ferror(stream) ? sk_fail_errno(err, errno, "cannot read it") : sk_buf_check(file, err);
    fclose(stream);
    return status;
}

static sk_status parse(sk_keyring *ring, sk_slice file, const char *password, bool with_key,
                       sk_error *err)
{
    if (!file.size) return malformed(err);
    if (sk_slice_starts_with(file, JKS_START))
        SK_TRY(read_jks(ring, file, password, with_key, err));
    else if (file.data[0] == DER_SEQUENCE)
        SK_TRY(read_pkcs12(ring, file, password, err));
    else
        SK_TRY(read_pem(ring, file, password, with_key, err));
    if (with_key && !ring->key) return sk_fail(err, SIDEKEY_INVALID, "it holds no private key");
    if (sk_ssl.OPENSSL_sk_num(ring->certificates) > 0) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID, "it holds no certificate");
}

sk_status sk_key_store_read(sk_keyring *ring, const sk_key_store *store, bool with_key,
                            sk_error *err)
{
    sk_buf file = {0};
    *ring = (sk_keyring){.certificates = sk_ssl.OPENSSL_sk_new_null()};
    sk_ssl.ERR_clear_error();
    sk_status status = ring->certificates ? read_file(&file, store->path, err) : sk_no_memory(err);
    if (!status) status = parse(ring, sk_buf_slice(&file), store->password, with_key, err);
    sk_ssl.ERR_clear_error();
    sk_buf_free(&file);
    return status;
}

static void free_certificate(void *certificate)
{
    sk_ssl.X509_free(certificate);
}

void sk_keyring_free(sk_keyring *ring)
{
    sk_ssl.EVP_PKEY_free(ring->key);
    sk_ssl.OPENSSL_sk_pop_free(ring->certificates, free_certificate);
}
