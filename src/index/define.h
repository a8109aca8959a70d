/* Runs DDL: creates and drops tables and indexes, in the store and in the catalog together. */
#ifndef SK_INDEX_DEFINE_H
#define SK_INDEX_DEFINE_H

#include "catalog/db.h"
#include "catalog/ddl.h"

sk_status sk_define(sidekey_db *db, const sk_ddl *ddl, sk_error *err);

#endif
