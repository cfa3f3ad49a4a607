#include "advice/findings/warnings.h"

#include "advice/fields.h"
#include "text/show.h"

static void warn_of_lines(Job *job, const Caveats *caveats, json_t *advice) {
    const char *line = caveats->record_line.text;
    bool is_cut_by_blanks = !strpbrk(line, ",;") && !strstr(line, "\\x09");
    if (caveats->line_shape == SHAPE_RECORD)
        advice_warn(job, advice,
                    json_sprintf("Each whole line was taken as a key, but lines such as %s look "
                                 "like records. Name the key's column, as in --key 2%s, or give "
                                 "--format or --log-format.",
                                 line,
                                 is_cut_by_blanks ? " --describe '{\"separator\": \" \"}'" : ""));
    if (caveats->line_shape == SHAPE_JSON_OBJECT)
        advice_warn(job, advice,
                    json_sprintf("Each whole line was taken as a key, but lines such as %s look "
                                 "like records in JSON. Name the key's member, as in --key key or "
                                 "--key request.uri.",
                                 line));
    if (caveats->line_shape == SHAPE_JSON_PART)
        advice_warn(job, advice,
                    json_sprintf("Each whole line was taken as a key, but the file begins with %s "
                                 "and looks like JSON. Put each request on one line, as jq -c "
                                 "'.[]' does for an array, and name any object's key with --key.",
                                 line));
}

static void warn_of_commands(Job *job, const Reading *reading, json_t *advice) {
    const Caveats *caveats = &reading->caveats;
    if (caveats->flushes > 0)
        advice_warn(job, advice,
                    json_sprintf("FLUSHDB, FLUSHALL and SWAPDB are not replayed, and the log has "
                                 "%s. If the server is often emptied, it will hit less than is "
                                 "said here. Advise on the part between two of them.",
                                 show_count(caveats->flushes).text));
    if (caveats->lost_changes > reading->reads / 100)
        advice_warn(job, advice,
                    json_sprintf("The replay leaves out %s to a key's name or expiry: by RENAME, "
                                 "PERSIST, GETEX or the like, or an EXPIRE that follows no write. "
                                 "Keys last as their writes said. To see how much that matters, "
                                 "compare with --describe '{\"ttl\": null}'.",
                                 show_counted(caveats->lost_changes, "change", "changes").text));
}

void doubts_warn(Job *job, const Reading *reading, bool uses_times, json_t *advice) {
    const Caveats *caveats = &reading->caveats;
    warn_of_lines(job, caveats, advice);
    warn_of_commands(job, reading, advice);
    if (caveats->repeated_file.text[0])
        advice_warn(job, advice,
                    json_sprintf("The file %s was read more than once, so its requests hit on "
                                 "their own copies. Give each file once.",
                                 caveats->repeated_file.text));
    if (caveats->op_column.text[0])
        advice_warn(job, advice,
                    json_sprintf("The column %s has writes or deletes, but every row counts as a "
                                 "read. Add --op %s to replay them.",
                                 caveats->op_column.text, caveats->op_column.text));
    if (caveats->ignores_op)
        advice_warn(job, advice,
                    json_string("The column op was ignored, so every row counts as a read. Add "
                                "--op op to replay writes and deletes."));
    if (caveats->ignores_ttl)
        advice_warn(job, advice,
                    json_string("The column ttl was ignored. Add --ttl-column ttl to let entries "
                                "expire by it."));
    if (caveats->backward_rows > 0 && uses_times)
        advice_warn(job, advice,
                    json_sprintf("Time runs backwards at row %s (%s in all), so entries expire at "
                                 "the wrong moments. Sort the rows by time, as --describe "
                                 "'{\"order\": \"time\"}' does for a file.",
                                 show_count(caveats->backward_row).text,
                                 show_count(caveats->backward_rows).text));
    if (caveats->ambiguous_time.text[0])
        advice_warn(job, advice,
                    json_sprintf("The comma in the time %s was taken for a decimal point. If it "
                                 "separates thousands, remove it from the file.",
                                 caveats->ambiguous_time.text));
}
