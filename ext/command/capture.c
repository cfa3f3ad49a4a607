/*   lrubloom-capture redis://cache.internal > cache.capture */
#include "command/capture/capture.h"

#include "command/command.h"

#include <stdio.h>

static bool run(Job *job, Command *command) {
    if (command->operand_count > 1)
        return job_fail(job, "a capture is of one server or cluster; give one URL");
    Job writing;
    job_begin(&writing, job->host);
    Buffer text = {.job = &writing};
    const bool is_whole = capture_take(&command->question, command->operands[0], &text);
    progress_erase(&job->progress);
    if (!job_ok(&writing))
        job_out_of_memory(job);
    else if (text.size > 0 && (puts(buffer_text(&text)) == EOF || fflush(stdout) != 0))
        job_record_error(job, "cannot write the capture; check where standard output goes");
    job_end(&writing);
    return is_whole && job_ok(job);
}

int main(int argc, char **argv) {
    static const Program program = {
        "URL > FILE",
        "Records what a running Redis, Valkey or memcached holds and is asked for, without values\n"
        "or whole keys. A URL is as redis://host, rediss://user:password@host:6380,\n"
        "memcached://host or redis+unix:///path. REDISCLI_AUTH may give the password.",
        "give a server's URL", ABOUT_CAPTURE, run};
    return command_main(&program, argc, argv);
}
