/* What a command is, and what it is given. To add one, define a `command` in a file of its own,
 * declare it here and list it in main.c; parsing and help follow from the definition. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "session.h"

typedef struct option_spec {
    const char *name;     /* NULL ends a list */
    const char *argument; /* such as "FORMAT"; NULL for a flag */
    const char *help;     /* may have several lines; NULL if only the program itself passes it */
} option_spec;

/* An option that several commands take. main.c applies it. */
#define RATE_OPTION                                                                                \
    {                                                                                              \
        "rate", "ROWS", "on HBase, the most rows a second that a build or check reads"             \
    }

typedef struct arguments arguments;

typedef struct command {
    const char *name;
    const char *operands; /* such as "TABLE [FILE]" */
    size_t min_operands, max_operands;
    const char *summary;
    const char *description;
    const option_spec *options; /* may be NULL */
    const char *examples;
    /* A failure becomes one message and exit status 2. */
    sk_status (*run)(session *s, const arguments *args, sk_error *err);
} command;

extern const command sql_command, load_command, build_command, verify_command, why_command,
    wait_command, status_command, inspect_command, install_command, upgrade_command,
    uninstall_command;
extern const command serve_command;
extern const command generate_command;
extern const command doctor_command, grants_command;

/* All that the program accepts. */
typedef struct grammar {
    const command *const *commands; /* NULL ends the list */
    const option_spec *options;     /* those accepted before or after any command */
} grammar;

typedef struct given_option {
    const char *name;
    const char *value; /* "" for a flag */
} given_option;

struct arguments {
    const grammar *accepted;
    const command *command; /* NULL if none was named */
    bool help;
    const char **operands; /* NULL follows the last */
    size_t operand_count;
    given_option *options;
    size_t option_count;
};

/* The result borrows argv, and lives in `arena`. */
sk_status arguments_parse(arguments *args, sk_arena *arena, const grammar *accepted, int argc,
                          char **argv, sk_error *err);

/* The last value given for an option, or NULL. */
const char *option_value(const arguments *args, const char *name);

/* Every value given for an option, followed by NULL; NULL if memory ran out. */
const char *const *option_values(sk_arena *arena, const arguments *args, const char *name);

/* Adds the help of a command, or of the program if `topic` is NULL. */
void help_write(sk_buf *out, const grammar *accepted, const command *topic);

/* Parts of that help, for the man page. */
extern const char HELP_EXAMPLES[], HELP_EXIT_STATUS[];
void help_add_stores(sk_buf *out);

#endif
