/* Quantities for people, to three digits. Tables keep their precision and do not use these. */
#ifndef RANKFS_VIEWS_HUMAN_H
#define RANKFS_VIEWS_HUMAN_H

struct human {
    char text[40];
};

struct human human_count(double count);     /* "950", "12.3k", "4.1M" */
struct human human_bytes(double bytes);     /* "950 B", "12 KiB" */
struct human human_seconds(double seconds); /* "950 ns", "12.3 ms", "7200 s" */

#endif
