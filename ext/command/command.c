#include "command/command.h"

#include "base/memory.h"
#include "command/capture/address.h"
#include "os/machine.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_BAD_COMMAND_LINE = 2 };

static const Option *first_option(const Command *command) {
    const Option *option = options;
    while (option->group < command->program->first_group)
        option++;
    return option;
}

static void print_help(const Command *command) {
    static const char *const groups[] = {"The question", "The files", "The output",
                                         "A server's URL", "The command"};
    const Option *first = first_option(command);
    printf("Usage: %s [options] %s\n%s\n", command->name, command->program->operands,
           command->program->summary);
    for (const Option *option = first; option->name; option++) {
        if (option == first || option->group != option[-1].group)
            printf("\n%s\n", groups[option->group]);
        Shown usage = shown_of("%s %s", option_name(command->question.job, option->name).text,
                               option->value ? option->value : "");
        printf("  %-23s%s\n", usage.text, option->help);
    }
}

/* Other users can read a process's arguments, so a URL's credentials are wiped from them. */
static void take_operand(Command *command, char *argument) {
    Buffer copy = {.job = command->question.job};
    buffer_append_text(&copy, argument);
    command->operands[command->operand_count++] = buffer_text(&copy);
    char *end = address_is_url(argument) ? strrchr(argument, '@') : NULL;
    for (char *at = strchr(argument, '/'); end && at + 2 < end; at++)
        at[2] = '*';
}

/* `argument` is the last that getopt_long() took. A flag is not taken for the value of another. */
static void take_option(Command *command, const Option *option, const char *argument) {
    Job *job = command->question.job;
    if (option->value &&
        (!optarg || !*optarg || (optarg == argument && strncmp(optarg, "--", 2) == 0)))
        job_record_error(job, "%s needs a value", option_name(job, option->name).text);
    else if (option->read)
        command->has_bad_value =
            !question_set(&command->question, option, optarg ? optarg : "true");
    else if (strcmp(option->name, "version") == 0)
        puts("lrubloom " LRUBLOOM_VERSION);
    else
        print_help(command);
    command->is_answered = !option->read;
}

static bool read_arguments(Job *job, int argc, char **argv, Command *command) {
    enum { IS_OPERAND = 1, FIRST_OPTION = 256 };
    Shown names[OPTIONS_MAX];
    struct option flags[OPTIONS_MAX] = {0};
    const Option *own = first_option(command);
    int count = 0;
    for (; own[count].name; count++) {
        names[count] = option_name(job, own[count].name);
        flags[count] = (struct option){names[count].text + strlen("--"),
                                       own[count].value ? required_argument : no_argument, NULL,
                                       FIRST_OPTION + count};
    }
    command->operands = memory_allocate(job, (size_t)argc, sizeof *command->operands);
    question_begin(job, &command->question);
    while (job_ok(job) && !command->is_answered) {
        const char *argument = argv[optind];
        int found = getopt_long(argc, argv, "-:h", flags, NULL);
        if (found == -1)
            break;
        if (found == IS_OPERAND)
            take_operand(command, optarg);
        else if (found == '?')
            job_record_error(job, "unknown option %s", bytes_quote(bytes_of_text(argument)).text);
        else /* --help is the last, and a missing value is reported as ':' */
            take_option(
                command,
                &own[found == 'h' ? count - 1 : (found == ':' ? optopt : found) - FIRST_OPTION],
                argv[optind - 1]);
    }
    while (job_ok(job) && optind < argc) /* they follow -- */
        take_operand(command, argv[optind++]);
    return job_ok(job) && (command->is_answered || command->operand_count > 0 ||
                           job_fail(job, "%s", command->program->missing_operand));
}

int command_main(const Program *program, int argc, char **argv) {
    if (argc < 1)
        return EXIT_BAD_COMMAND_LINE;
    machine_prepare_command();
    Host host = host_defaults();
    host.progress = 1;
    host.is_command = true;
    Job job;
    job_begin(&job, &host);

    Command command = {program, argv[0][0] == '/' ? strrchr(argv[0], '/') + 1 : argv[0]};
    int status = EXIT_SUCCESS;
    if (!read_arguments(&job, argc, argv, &command))
        status = command.has_bad_value ? EXIT_FAILURE : EXIT_BAD_COMMAND_LINE;
    else if (!command.is_answered && !program->run(&job, &command))
        status = EXIT_FAILURE;

    progress_erase(&job.progress);
    if (status != EXIT_SUCCESS)
        fprintf(stderr, "%s: %s%s\n", command.name, job.message ? job.message : "out of memory",
                status == EXIT_BAD_COMMAND_LINE ? "; see --help" : "");
    job_end(&job);
    return status;
}
