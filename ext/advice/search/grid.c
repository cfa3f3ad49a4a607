#include "advice/search/grid.h"

enum { FEWEST_OF_A_UNIT = 16 };

static uint64_t step_at(Grid grid, uint64_t amount) {
    uint64_t step = grid.unit;
    while (grid.unit > 1 && amount / step / 1024 >= FEWEST_OF_A_UNIT)
        step *= 1024;
    while (amount / step >= 1000)
        step *= 10;
    return step;
}

uint64_t grid_floor(Grid grid, uint64_t amount) {
    return amount - amount % step_at(grid, amount);
}

uint64_t grid_next(Grid grid, uint64_t amount) {
    return grid_floor(grid, grid_floor(grid, amount) + step_at(grid, amount));
}

static uint64_t next_round(Grid grid, uint64_t round) {
    uint64_t digit = round;
    while (digit >= 10)
        digit /= 10;
    return grid.unit == 1 && digit == 2 ? round / 2 * 5 : round * 2;
}

uint64_t grid_round_from(Grid grid, uint64_t amount) {
    uint64_t round = grid.least;
    while (round < amount)
        round = next_round(grid, round);
    return round;
}

uint64_t grid_round_below(Grid grid, uint64_t amount) {
    uint64_t round = grid.least;
    while (next_round(grid, round) < amount)
        round = next_round(grid, round);
    return round;
}
