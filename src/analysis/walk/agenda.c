#include "analysis/walk/agenda.h"

#include "base/array.h"

#include <stdlib.h>

bool agenda_init(struct agenda *agenda, size_t bound)
{
    *agenda = (struct agenda){.turns = array_new(bound, sizeof *agenda->turns),
                              .places = array_new(bound, sizeof *agenda->places)};
    return agenda->turns && agenda->places;
}

void agenda_release(struct agenda *agenda)
{
    free(agenda->turns);
    free(agenda->places);
    *agenda = (struct agenda){0};
}

static bool before(const struct turn *a, const struct turn *b)
{
    if (a->major != b->major)
        return a->major < b->major;
    return a->minor != b->minor ? a->minor < b->minor : a->id < b->id;
}

static void put(struct agenda *agenda, size_t at, struct turn turn)
{
    agenda->turns[at] = turn;
    agenda->places[turn.id] = (uint32_t)at + 1;
}

/* Moves the hole at `at` up or down to where `turn` belongs, and fills it. */
static void settle(struct agenda *agenda, size_t at, struct turn turn)
{
    const struct turn *turns = agenda->turns;
    for (; at > 0 && before(&turn, &turns[(at - 1) / 2]); at = (at - 1) / 2)
        put(agenda, at, turns[(at - 1) / 2]);
    for (size_t child; (child = 2 * at + 1) < agenda->count; at = child) {
        child += child + 1 < agenda->count && before(&turns[child + 1], &turns[child]);
        if (!before(&turns[child], &turn))
            break;
        put(agenda, at, turns[child]);
    }
    put(agenda, at, turn);
}

void agenda_set(struct agenda *agenda, struct turn turn)
{
    const uint32_t place = agenda->places[turn.id];
    settle(agenda, place ? place - 1 : agenda->count++, turn);
}

void agenda_drop_first(struct agenda *agenda)
{
    agenda->places[agenda->turns[0].id] = 0;
    if (--agenda->count)
        settle(agenda, 0, agenda->turns[agenda->count]);
}
