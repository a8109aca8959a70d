/* Files that describe the program, written from the definitions of its commands. */
#ifndef CLI_GENERATE_GENERATE_H
#define CLI_GENERATE_GENERATE_H

#include "command.h"

void man_page_write(sk_buf *out, const grammar *accepted);
void bash_completion_write(sk_buf *out, const grammar *accepted);

#endif
