/*   lrubloom-advise --server nginx --ttl 10m --target 80% /var/log/nginx/access.log* */
#include "advice/advice.h"
#include "command/capture/capture.h"
#include "command/command.h"
#include "os/file.h"
#include "os/replace.h"
#include "source/load.h"

#include <stdio.h>

/* The advice names its files by absolute paths, so that its `source` works from any folder. */
static const char *file_path(Job *job, const char *argument) {
    return strcmp(argument, "-") == 0 ? "/dev/stdin" : path_absolute(job, argument);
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

/* The capture is saved even if it is cut short, and other questions can be asked of the file. */
static bool save_capture(Job *job, const Question *question, const char **url) {
    Job saving;
    job_begin(&saving, job->host);
    Buffer text = {.job = &saving}, path = {.job = job};
    Replacement files = {0};
    buffer_printf(&path, "%s/server.capture", path_absolute(job, question->out));
    const char *saved = buffer_text(&path);
    capture_take(question, *url, &text);
    if (text.size > 0 && job_ok(&saving) &&
        replacement_add(&saving, &files, saved, buffer_bytes(&text)))
        replacement_commit(&saving, &files);
    if (!job_ok(&saving))
        job_record_error(job, "%s", saving.message ? saving.message : "out of memory");
    job_end(&saving);
    *url = saved;
    return job_ok(job);
}

/* Makes each operand a file's path. */
static bool find_files(Job *job, Command *command) {
    for (size_t i = 0; i < command->operand_count && job_ok(job); i++) {
        const char **operand = &command->operands[i];
        if (!address_is_url(*operand))
            *operand = file_path(job, *operand);
        else if (command->operand_count > 1)
            return job_fail(job, "a server's URL stands alone; leave out the other operands");
    }
    return job_ok(job);
}

static bool run(Job *job, Command *command) {
    Question *question = &command->question;
    Trace trace, members;
    AdviceInput input = {.trace = &trace, .members = question->members ? &members : NULL};
    const char *members_file = question->members ? file_path(job, question->members) : NULL;
    if (!find_files(job, command))
        return false;
    const bool is_url = address_is_url(command->operands[0]);
    if (!question_finish(question, is_url ? NULL : command->operands[0]) ||
        (is_url && !save_capture(job, question, command->operands)) ||
        (members_file &&
         !trace_load_files(job, &(Description){.files = &members_file, .file_count = 1}, (Needs){0},
                           &members)) ||
        !question_load_files(question, command->operands, command->operand_count, &input))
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
    static const Program program = {
        "FILE... | URL",
        "Says how large a cache this log needs and what to put in the server's settings, and\n"
        "writes advice.json and advice.html. A file may be compressed, or - for standard input.\n"
        "A URL such as redis://host or memcached://host is captured first, to server.capture.",
        "give a log or a trace file, or a server's URL", ABOUT_QUESTION, run};
    return command_main(&program, argc, argv);
}
