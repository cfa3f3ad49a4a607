#include "api/live/plan.h"

#include "api/live/table.h"

enum { PLAN_SCAN, PLAN_LOOK_UP };

/* A scan with a condition costs less than one without, and more than half as much. SQLite then
 * runs `key = 42.0 OR value > 1` as a look-up and a scan, but never scans twice for an OR. */
enum { COST_LOOK_UP = 1, COST_FILTERED_SCAN = 600000, COST_SCAN = 1000000 };

static Condition condition_of(sqlite3_index_info *info, int i) {
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
    if (!constraint->usable || constraint->op == SQLITE_INDEX_CONSTRAINT_LIMIT ||
        constraint->op == SQLITE_INDEX_CONSTRAINT_OFFSET)
        return CONDITION_NONE;
    bool is_list = sqlite3_vtab_in(info, i, -1);
    if (constraint->iColumn == COLUMN_KEY &&
        sqlite3_stricmp(sqlite3_vtab_collation(info, i), "BINARY") == 0) {
        switch (constraint->op) {
        case SQLITE_INDEX_CONSTRAINT_EQ: return is_list ? CONDITION_IN : CONDITION_EQUAL;
        case SQLITE_INDEX_CONSTRAINT_IS: return CONDITION_EQUAL;
        case SQLITE_INDEX_CONSTRAINT_NE:
        case SQLITE_INDEX_CONSTRAINT_ISNOT: return CONDITION_NOT_EQUAL;
        default: break;
        }
    }
    /* To take on an equality that is part of a list would be to scan once for each element. */
    bool may_be_listed = constraint->op == SQLITE_INDEX_CONSTRAINT_EQ;
    sqlite3_value *constant;
    return may_be_listed && sqlite3_vtab_rhs_value(info, i, &constant) != SQLITE_OK
               ? CONDITION_NONE
               : CONDITION_LEFT_TO_SQLITE;
}

int live_table_plan(sqlite3_vtab *base, sqlite3_index_info *info) {
    LiveTable *table = (LiveTable *)base;
    table->connection->planned_table = table;
    char *conditions = sqlite3_malloc(info->nConstraint + 1);
    if (!conditions)
        return SQLITE_NOMEM;
    int count = 0;
    info->idxNum = PLAN_SCAN;
    for (int i = 0; i < info->nConstraint; i++) {
        Condition condition = condition_of(info, i);
        if (condition == CONDITION_NONE)
            continue;
        conditions[count++] = (char)condition;
        info->aConstraintUsage[i].argvIndex = count;
        /* SQLite must test <> and IS NOT again: it does not say what their collation is. */
        if (condition == CONDITION_EQUAL || condition == CONDITION_IN) {
            info->aConstraintUsage[i].omit = true;
            sqlite3_vtab_in(info, i, true);
            info->idxNum = PLAN_LOOK_UP;
        }
    }
    conditions[count] = '\0';
    info->idxStr = conditions;
    info->needToFreeIdxStr = true;
    int scan_cost = count > 0 ? COST_FILTERED_SCAN : COST_SCAN;
    info->estimatedRows = info->idxNum == PLAN_LOOK_UP ? COST_LOOK_UP : scan_cost;
    info->estimatedCost = (double)info->estimatedRows;
    return SQLITE_OK;
}
