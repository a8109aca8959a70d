/* The server exports a json_object() of its own, which would win over Jansson's. This one is local
 * to the module, so Sidekey's calls end here. */
#include <jansson.h>

json_t *json_object(void)
{
    return json_pack("{}");
}
