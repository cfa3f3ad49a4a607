/*   lrubloom-advise --server nginx --ttl 10m --target 80% /var/log/nginx/access.log* */
#include "advice/advice.h"
#include "advice/files.h"
#include "advice/options.h"
#include "advice/render/render.h"
#include "command/command_line.h"
#include "os/replace.h"
#include "source/load.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_BAD_COMMAND_LINE = 2 };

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

static bool run(Job *job, const CommandLine *line) {
    Question question;
    Trace trace, members;
    Evidence evidence = {.trace = &trace, .members = line->members ? &members : NULL};
    if (!question_read(job, line->options, &question) ||
        (line->members && !trace_load_files(job, &(Description){STYLE_NAMED, &line->members, 1},
                                            (Needs){0}, &members)) ||
        !advice_load_files(job, line->files, line->file_count, line->options, question.sampling,
                           &evidence))
        return false;
    const json_t *advice = advise(job, &question, evidence);
    Buffer screen = {.job = job};
    if (!advice || !publish(job, advice, line->out, &screen))
        return false;
    progress_erase(&job->progress);
    return (puts(buffer_text(&screen)) != EOF && fflush(stdout) == 0) ||
           job_fail(job, "cannot print the advice; check where standard output goes");
}

int main(int argc, char **argv) {
    if (argc < 1)
        return EXIT_BAD_COMMAND_LINE;
    const char *name = argv[0][0] == '/' ? basename(argv[0]) : argv[0];
    /* A write past the limit on a file's size then fails like any other. */
    signal(SIGXFSZ, SIG_IGN);
    Host host = host_defaults();
    host.progress = 1;
    Job job;
    job_begin(&job, &host);

    CommandLine line;
    int status = EXIT_SUCCESS;
    if (!command_line_read(&job, argv + 1, &line))
        status = EXIT_BAD_COMMAND_LINE;
    else if (line.asks_for_help)
        printf("Usage: %s%s", name, command_help);
    else if (!run(&job, &line))
        status = EXIT_FAILURE;

    progress_erase(&job.progress);
    if (status != EXIT_SUCCESS)
        fprintf(stderr, "%s: %s%s\n", name, job.message ? job.message : "out of memory",
                status == EXIT_BAD_COMMAND_LINE ? "; see --help" : "");
    job_end(&job);
    return status;
}
