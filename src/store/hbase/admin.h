/* The calls that the master serves. The headers in store/ say what each does. */
#ifndef SK_STORE_HBASE_ADMIN_H
#define SK_STORE_HBASE_ADMIN_H

#include "store/cluster.h"

/* What these calls keep between them. Each store has one, which its threads share. */
typedef struct sk_admin sk_admin;

/* Touches no network. */
sk_status sk_admin_open(sk_admin **admin, sk_error *err);
void sk_admin_close(sk_admin *admin); /* takes NULL */

sk_status sk_admin_describe(sk_layout *layout, sk_arena *arena, sk_session *session,
                            const char *table, bool in_passing, sk_error *err);
sk_status sk_admin_count_servers(size_t *count, sk_session *session, sk_error *err);
sk_status sk_admin_create(sk_session *session, const sk_blueprint *blueprint, sk_error *err);
sk_status sk_admin_alter(sk_session *session, const char *table, const sk_tuning *tuning,
                         sk_error *err);
sk_status sk_admin_encrypt(sk_session *session, const char *table, const sk_encryption *encryption,
                           sk_error *err);
sk_status sk_admin_attach(sk_session *session, const char *table, const sk_attachment *attachment,
                          sk_error *err);
sk_status sk_admin_attached(const sk_attached **tables, size_t *count, sk_arena *arena,
                            sk_session *session, sk_error *err);
sk_status sk_admin_servers(const char *const **names, size_t *count, sk_arena *arena,
                           sk_session *session, sk_error *err);
sk_status sk_admin_move(sk_session *session, const char *table, sk_slice key, const char *server,
                        sk_error *err);
sk_status sk_admin_is_on(bool *there, sk_session *session, const char *table, sk_slice key,
                         const char *server, sk_error *err);
sk_status sk_admin_drop_table(sk_session *session, const sk_stored_table *table, sk_error *err);
sk_status sk_admin_measure(sk_size *size, sk_session *session, const sk_stored_table *table,
                           sk_error *err);
sk_status sk_admin_load(sk_cluster_load *load, sk_arena *arena, sk_session *session,
                        const char *const *tables, size_t count, sk_error *err);

sk_status sk_admin_locate_daemons(const char **quorum, const char **znode, sk_arena *arena,
                                  sk_store *store, sk_error *err);
sk_status sk_admin_peers(const sk_peer **peers, size_t *count, sk_arena *arena, sk_session *session,
                         const char *table, const char *family, sk_error *err);
sk_status sk_admin_add_peer(sk_session *session, const char *id, const char *table, sk_error *err);
sk_status sk_admin_remove_peer(sk_session *session, const char *id, const char *table,
                               sk_error *err);
sk_status sk_admin_raise_scopes(sk_session *session, const char *table, const char *const *families,
                                size_t count, sk_error *err);
sk_status sk_admin_restore_scopes(sk_session *session, const char *table, sk_error *err);

#endif
