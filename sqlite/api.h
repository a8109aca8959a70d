/* The compiler reads this before each file of the extension. It turns every call to SQLite into one
 * through the table that the host hands over, as the host's SQLite may be private to it. */
#ifndef SQLITE_API_H
#define SQLITE_API_H

#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT3

#endif
