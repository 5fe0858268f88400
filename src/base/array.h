/* Growable arrays of any type, and the small macros that go with arrays. */
#ifndef RANKFS_BASE_ARRAY_H
#define RANKFS_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/param.h> /* MIN, MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A zeroed one is empty. Release it with free(array.items). */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type cannot take them */             \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `more` further items. False, with the array unchanged, if memory is out. */
#define ARRAY_RESERVE(array, more)                                                                 \
    (((array)->items && (array)->capacity - (array)->count >= (size_t)(more)) ||                   \
     (array_grow(&(array)->items, &(array)->capacity, (array)->count, (more),                      \
                 sizeof *(array)->items) &&                                                        \
      (array)->items))

/* Appends a value. False if memory is out. */
#define ARRAY_PUSH(array, ...)                                                                     \
    (ARRAY_RESERVE(array, 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))

/*
 * Binary search. `is_before` is an expression in the variable `index`: true up to some place, and
 * false from there on. Sets `index` to that place, which may be `count`.
 */
#define BISECT(index, count, is_before)                                                            \
    do {                                                                                           \
        size_t bisect_low = 0, bisect_high = (count);                                              \
        while (bisect_low < bisect_high) {                                                         \
            (index) = bisect_low + (bisect_high - bisect_low) / 2;                                 \
            if (is_before)                                                                         \
                bisect_low = (index) + 1;                                                          \
            else                                                                                   \
                bisect_high = (index);                                                             \
        }                                                                                          \
        (index) = bisect_low;                                                                      \
    } while (0)

bool array_grow(void *items_pointer, size_t *capacity, size_t count, size_t more, size_t item_size);

/* As calloc, but NULL always means that memory is out, also for a count of zero. */
void *array_new(size_t count, size_t item_size) __attribute__((malloc));

void array_map_pages(void *items, size_t size);

/* For memory that is about to be filled whole: maps its pages in one call, not a fault each. */
static inline void array_prefault(void *items, size_t size)
{
    const size_t worth_a_call = 64 << 10;
    if (size >= worth_a_call)
        array_map_pages(items, size);
}

/* As qsort, but `items` may be NULL if there are none. */
void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *));

#endif
