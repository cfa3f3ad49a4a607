/*   lrubloom-advise --server nginx --ttl 10m --target 80% /var/log/nginx/access.log* */
#include "advice/advice.h"
#include "base/memory.h"
#include "os/file.h"
#include "os/machine.h"
#include "os/replace.h"
#include "source/load.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_BAD_COMMAND_LINE = 2 };

typedef struct Command {
    const char *name;
    Question question;
    const char **files;
    size_t file_count;
    bool is_answered; /* by --help or --version */
    bool has_bad_value;
} Command;

static void print_help(const Command *command) {
    static const char *const groups[] = {"The question", "The files", "The command"};
    printf(
        "Usage: %s [options] FILE...\n"
        "Says how large a cache this log needs and what to put in the server's settings, and\n"
        "writes advice.json and advice.html. A file may be compressed, or - for standard input.\n",
        command->name);
    for (const Option *option = options; option->name; option++) {
        if (option == options || option->group != option[-1].group)
            printf("\n%s\n", groups[option->group]);
        Shown usage = shown_of("%s %s", option_name(command->question.job, option->name).text,
                               option->value ? option->value : "");
        printf("  %-21s%s\n", usage.text, option->help);
    }
}

/* The advice names its files by absolute paths, so that its `source` works from any folder. */
static const char *file_path(Job *job, const char *argument) {
    return strcmp(argument, "-") == 0 ? "/dev/stdin" : path_absolute(job, argument);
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
    enum { IS_FILE = 1, FIRST_OPTION = 256 };
    Shown names[OPTIONS_MAX];
    struct option flags[OPTIONS_MAX] = {0};
    int count = 0;
    for (; options[count].name; count++) {
        names[count] = option_name(job, options[count].name);
        flags[count] = (struct option){names[count].text + strlen("--"),
                                       options[count].value ? required_argument : no_argument, NULL,
                                       FIRST_OPTION + count};
    }
    command->files = memory_allocate(job, (size_t)argc, sizeof *command->files);
    question_begin(job, &command->question);
    while (job_ok(job) && !command->is_answered) {
        const char *argument = argv[optind];
        int found = getopt_long(argc, argv, "-:h", flags, NULL);
        if (found == -1)
            break;
        if (found == IS_FILE)
            command->files[command->file_count++] = file_path(job, optarg);
        else if (found == '?')
            job_record_error(job, "unknown option %s", bytes_quote(bytes_of_text(argument)).text);
        else /* --help is the last, and a missing value is reported as ':' */
            take_option(
                command,
                &options[found == 'h' ? count - 1 : (found == ':' ? optopt : found) - FIRST_OPTION],
                argv[optind - 1]);
    }
    while (job_ok(job) && optind < argc) /* they follow -- */
        command->files[command->file_count++] = file_path(job, argv[optind++]);
    return job_ok(job) && (command->is_answered || command->file_count > 0 ||
                           job_fail(job, "give a log or a trace file"));
}

static bool add_file(Job *job, Replacement *files, const char *folder, const char *name,
                     Buffer *text) {
    Buffer path = {.job = job};
    buffer_printf(&path, "%s/%s", folder, name);
    const char *joined = buffer_text(&path);
    return job_ok(job) && replacement_add(job, files, joined, buffer_bytes(text));
}

/* Writes the files, and appends what to print. */
static bool publish(Job *job, const json_t *advice, const char *folder, Buffer *screen) {
    Buffer json = {.job = job};
    Buffer page = {.job = job};
    Replacement files = {0};
    if (!advice_write(&json, advice) || !advice_render_html(advice, &page) ||
        !advice_render_text(advice, screen))
        return false;
    buffer_append_text(screen, "\n\nWrote advice.html and advice.json in ");
    buffer_append_printable(screen, bytes_of_text(folder));
    return add_file(job, &files, folder, "advice.json", &json) &&
           add_file(job, &files, folder, "advice.html", &page) && replacement_commit(job, &files);
}

static bool run(Job *job, Command *command) {
    Question *question = &command->question;
    Trace trace, members;
    AdviceInput input = {.trace = &trace, .members = question->members ? &members : NULL};
    const char *members_file = question->members ? file_path(job, question->members) : NULL;
    if (!question_finish(question, command->files[0]) ||
        (members_file &&
         !trace_load_files(job, &(Description){.files = &members_file, .file_count = 1}, (Needs){0},
                           &members)) ||
        !question_load_files(question, command->files, command->file_count, &input))
        return false;
    const json_t *advice = advise(question, &input);
    Buffer screen = {.job = job};
    if (!advice || !publish(job, advice, path_absolute(job, question->out), &screen))
        return false;
    progress_erase(&job->progress);
    return (puts(buffer_text(&screen)) != EOF && fflush(stdout) == 0) ||
           job_fail(job, "cannot print the advice; check where standard output goes");
}

int main(int argc, char **argv) {
    if (argc < 1)
        return EXIT_BAD_COMMAND_LINE;
    machine_survive_file_size_limit();
    Host host = host_defaults();
    host.progress = 1;
    host.is_command = true;
    Job job;
    job_begin(&job, &host);

    Command command = {.name = argv[0][0] == '/' ? basename(argv[0]) : argv[0]};
    int status = EXIT_SUCCESS;
    if (!read_arguments(&job, argc, argv, &command))
        status = command.has_bad_value ? EXIT_FAILURE : EXIT_BAD_COMMAND_LINE;
    else if (!command.is_answered && !run(&job, &command))
        status = EXIT_FAILURE;

    progress_erase(&job.progress);
    if (status != EXIT_SUCCESS)
        fprintf(stderr, "%s: %s%s\n", command.name, job.message ? job.message : "out of memory",
                status == EXIT_BAD_COMMAND_LINE ? "; see --help" : "");
    job_end(&job);
    return status;
}
