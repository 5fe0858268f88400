/* Quantities for people, to three digits. Tables keep their precision and do not use these. */
#ifndef RANKFS_VIEWS_OUTPUT_HUMAN_H
#define RANKFS_VIEWS_OUTPUT_HUMAN_H

#include "base/error.h"

struct human {
    char text[40];
};

struct human human_count(double count);      /* "950", "12.3k", "4.1M" */
struct human human_bytes(double bytes);      /* "950 B", "12 KiB" */
struct human human_seconds(double seconds);  /* "950 ns", "12.3 ms", "7200 s" */
struct human human_percent(double fraction); /* "61.2%" */

/* For other short texts. In the C locale. */
struct human human_printf(const char *format, ...) PRINTF_LIKE(1, 2);

/* How an efficiency is coloured: good from 80%, as the POP method has it, and poor below 60%. */
enum grade {
    GRADE_GOOD,
    GRADE_FAIR,
    GRADE_POOR
};
enum grade human_grade(double efficiency);

#endif
