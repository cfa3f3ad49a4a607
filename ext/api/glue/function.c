#include "api/glue/function.h"

#include "api/glue/guard.h"

/* Lives in SQLite's aggregate context. */
typedef struct Group {
    Call call;
    const Function *function;
    uint64_t state[];
} Group;

static void set_arguments(Call *call, sqlite3_context *context, int argc, sqlite3_value **argv) {
    call->context = context;
    call->argc = argc;
    call->argv = argv;
}

static bool is_guarded(const Function *function) {
    return !(function->flags & SQLITE_INNOCUOUS);
}

static void run_scalar(sqlite3_context *context, int argc, sqlite3_value **argv) {
    const Binding *binding = sqlite3_user_data(context);
    const Function *function = binding->declaration;
    Call call;
    call_begin(&call, binding->connection, &function->signature);
    set_arguments(&call, context, argc, argv);
    /* Data kept with the first argument shows that this statement has passed the guard. */
    bool is_allowed =
        !is_guarded(function) || sqlite3_get_auxdata(context, 0) || guard_check(&call, false);
    if (!is_allowed || !function->scalar(&call))
        call_report_to_context(&call, context);
    job_end(&call.job);
}

static Group *begin_group(sqlite3_context *context) {
    const Binding *binding = sqlite3_user_data(context);
    const Function *function = binding->declaration;
    Group *group = sqlite3_aggregate_context(context, (int)(sizeof *group + function->state_size));
    if (!group) {
        sqlite3_result_error_nomem(context);
        return NULL;
    }
    group->function = function;
    call_begin(&group->call, binding->connection, &function->signature);
    if (!is_guarded(function) || guard_check(&group->call, false))
        return group;
    call_report_to_context(&group->call, context);
    return NULL;
}

ALWAYS_INLINE Group *enter_group(sqlite3_context *context, int argc, sqlite3_value **argv) {
    Group *group = sqlite3_aggregate_context(context, 0);
    if (!group)
        group = begin_group(context);
    if (group)
        set_arguments(&group->call, context, argc, argv);
    return group;
}

static void run_step(sqlite3_context *context, int argc, sqlite3_value **argv) {
    Group *group = enter_group(context, argc, argv);
    if (group && !group->function->step(&group->call, group->state))
        call_report_to_context(&group->call, context);
}

static void run_inverse(sqlite3_context *context, int argc, sqlite3_value **argv) {
    Group *group = enter_group(context, argc, argv);
    if (group && !group->function->inverse(&group->call, group->state))
        call_report_to_context(&group->call, context);
}

static void run_value(sqlite3_context *context) {
    Group *group = enter_group(context, 0, NULL);
    if (group && job_ok(&group->call.job) && !group->function->finish(&group->call, group->state))
        call_report_to_context(&group->call, context);
}

static void run_final(sqlite3_context *context) {
    run_value(context);
    Group *group = sqlite3_aggregate_context(context, 0);
    if (group)
        job_end(&group->call.job);
}

static int register_function(Connection *connection, const Function *function, int argc) {
    Binding *binding = binding_create(connection, function);
    if (!binding)
        return SQLITE_NOMEM;
    const char *name = connection->registering = function->signature.name;
    int flags = SQLITE_UTF8 | function->flags | (is_guarded(function) ? SQLITE_DIRECTONLY : 0);
    if (function->scalar)
        return sqlite3_create_function_v2(connection->db, name, argc, flags, binding, run_scalar,
                                          NULL, NULL, binding_destroy);
    return sqlite3_create_window_function(connection->db, name, argc, flags, binding, run_step,
                                          run_final, function->inverse ? run_value : NULL,
                                          function->inverse ? run_inverse : NULL, binding_destroy);
}

int functions_register(Connection *connection, const Function *functions, size_t count) {
    int code = SQLITE_OK;
    for (const Function *function = functions; function < functions + count; function++) {
        int most = signature_argument_count(&function->signature);
        for (int argc = function->signature.required; argc <= most && code == SQLITE_OK; argc++)
            code = register_function(connection, function, argc);
    }
    return code;
}
