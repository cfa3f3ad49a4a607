/* What the commands share: their options, their messages and their exit status. */
#ifndef LRUBLOOM_COMMAND_COMMAND_H
#define LRUBLOOM_COMMAND_COMMAND_H

#include "advice/question.h"

typedef struct Command Command;

typedef struct Program {
    const char *operands, *summary; /* for --help */
    const char *missing_operand;    /* the error */
    OptionGroup first_group;        /* it has the options of this group and the later ones */
    bool (*run)(Job *job, Command *command);
} Program;

struct Command {
    const Program *program;
    const char *name;
    Question question;
    const char **operands; /* a URL is a copy, since the password is wiped from the arguments */
    size_t operand_count;
    bool is_answered; /* by --help or --version */
    bool has_bad_value;
};

/* Returns the exit status. */
int command_main(const Program *program, int argc, char **argv);

#endif
