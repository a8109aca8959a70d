/* On a cluster with access control, keeps the grants and the encryption of all indexes in step with
 * their tables'. */
#ifndef DAEMON_WARDEN_H
#define DAEMON_WARDEN_H

#include "chore.h"

typedef struct warden {
    chore chore; /* stop this to stop it */
    sidekey_db *db;
} warden;

sk_status warden_start(warden *w, sidekey_db *db, sk_error *err);

#endif
