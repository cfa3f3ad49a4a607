/* The arguments of lrubloom-advise. A flag such as --ttl-column is the option ttl_column. */
#ifndef LRUBLOOM_COMMAND_COMMAND_LINE_H
#define LRUBLOOM_COMMAND_COMMAND_LINE_H

#include "text/document.h"

/* Paths are absolute, and kept apart from the options because they need not be UTF-8. */
typedef struct CommandLine {
    bool asks_for_help;
    json_t *options; /* each is text, which is not checked here */
    const char **files;
    size_t file_count;
    const char *members; /* or NULL */
    const char *out;
} CommandLine;

/* What follows "Usage: NAME". */
extern const char command_help[];

/* `arguments` ends with NULL, and does not begin with the program's name. */
bool command_line_read(Job *job, char **arguments, CommandLine *line);

#endif
