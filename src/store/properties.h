/* Hadoop's files of settings, such as hbase-site.xml and hdfs-site.xml.
 *
 * As in Hadoop, a property's last definition counts, and ${name} in a value stands for another
 * property, or with "env." in front for an environment variable. */
#ifndef SK_STORE_PROPERTIES_H
#define SK_STORE_PROPERTIES_H

#include "base/arena.h"

/* Given only `arena`, in which all its text lives, it is empty. */
typedef struct sk_properties {
    sk_arena *arena;
    struct sk_property *newest;
} sk_properties;

/* Adds those of a file. A failure does not name the file. */
sk_status sk_properties_read(sk_properties *properties, const char *path, sk_error *err);

/* With its variables still in it. NULL if it is not set, or is empty. */
const char *sk_property_raw(const sk_properties *properties, const char *name);

/* Takes `fallback` if it is not set, or is empty. */
sk_status sk_property_get(const char **value, const sk_properties *properties, const char *name,
                          const char *fallback, sk_error *err);

/* Without the white space around it. */
sk_slice sk_trimmed(sk_slice text);

#endif
