#include "support/fixture.h"

#include "base/strtab.h"
#include "run/siblings.h"

#include <stdio.h>

struct outcome {
    enum overlap overlap; /* of any two files */
    struct buf text;
    size_t names;
};

/* Writes each set of two or more as "NAME=0,1,+1": ranks, with + for a rotated log's next part. */
static int write_set(void *arg, const struct sibling_set *set, struct error *err)
{
    static const char *const marks[] = {"=", "=", "~", ":jobs", ":rotated", ":high"};
    struct outcome *outcome = arg;
    outcome->names += set->count;
    if (set->count < 2 && set->kind != SIBLINGS_TOO_HIGH)
        return 0;
    buf_printf(&outcome->text, "%s%s%s", outcome->text.size ? " " : "", set->name,
               marks[set->kind]);
    for (size_t i = 0; i < set->count && set->kind <= SIBLINGS_ASSIGNED; i++)
        buf_printf(&outcome->text, "%s%s%u", i ? "," : "", set->items[i].continues ? "+" : "",
                   set->items[i].rank);
    if (set->unnumbered)
        buf_printf(&outcome->text, "(%s)", set->unnumbered);
    return 0;
}

static int overlap(void *arg, const char *a, const char *b, struct error *err)
{
    return (int)((const struct outcome *)arg)->overlap;
}

static int always(void *arg, const struct sibling_set *set, struct error *err)
{
    return 1;
}

static struct outcome sort_names(struct str names, enum overlap answer)
{
    struct outcome outcome = {answer};
    struct sibling_search search = {write_set, overlap, always, &outcome};
    struct error err;
    for (struct str name; (name = str_take_word(&names)).size;) {
        char path[NAME_MAX + 1];
        snprintf(path, sizeof path, "%.*s", STR_ARG(name));
        siblings_offer(&search, path);
    }
    assert_int_equal(siblings_sort(&search, &err), 0);
    siblings_release(&search);
    return outcome;
}

struct example {
    const char *names, *sets;
    enum overlap overlap;
};

static void check(const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct outcome outcome = sort_names(str_of(examples[i].names), examples[i].overlap);
        bool same = outcome.text.size == strlen(examples[i].sets); /* in any order */
        for (struct str sets = buf_str(&outcome.text), set; (set = str_take_word(&sets)).size;)
            same = same && memmem(examples[i].sets, strlen(examples[i].sets), set.data, set.size);
        if (!same)
            fail_msg("%s: %s", examples[i].names, buf_cstr(&outcome.text));
        buf_release(&outcome.text);
    }
}

static void a_label_or_a_count_from_0_is_the_rank(void **state)
{
    const struct example examples[] = {
        {"a.0.log a.1.log.zst a.10.log", "a.N.log=0,1,10"},
        {"x_amber_dev0_rank0.log x_amber_dev1_rank1.log x_oak_dev0_rank2.log",
         "x_X_rankN.log=0,1,2"},
        {"t_rank_0_kq7w_xza.log t_rank_1_m2hbd9te.log t_rank_2_zr4.log", "t_rank_N_X.log=0,1,2"},
        {"amber-RANK=4.txt oak-RANK=5.txt", "X-RANK=N.txt=4,5"},
        {"local_rank0.rank2.log local_rank1.rank1.log", "local_rankN.rankN.log=1,2"},
        {"o.n1.0 o.n1.1 o.n2.2 o.n2.3", "o.nN.N=0,1,2,3"},
        {"o.amber.0 o.amber.1 o.oak.2", "o.X.N=0,1,2"},
        {"w0.4711.log w1.912.log", "wN.N.log=0,1"},
        {"lora_rank8_0.log lora_rank8_1.log", "lora_rank8_N.log=0,1"},
        {"a.rank0.20250304-091502 a.rank1.20250304-091503", "a.rankN.N=0,1"},
        {"node1/rank0.log node1/rank1.log node2/rank2.log", "nodeN/rankN.log=0,1,2"},
        {"worker_0/log.txt worker_1/log.txt", "worker_N/log.txt=0,1"},
        {"rank0.4711.log rank1.4712.log rank0.5001.log rank1.5002.log", "rankN.N.log=0,0,1,1"},
        {"rank0.log rank1.log rank268435456.log", "rankN.log=0,1 rankN.log:high"},
        {"rank99999999999999999999999.log", "rankN.log:high"}};
    check(examples, COUNT_OF(examples));
}

static void hosts_pids_and_ids_get_assigned_ranks(void **state)
{
    const struct example examples[] = {
        {"x.gpu01.48211.log x.gpu01.48212.log x.gpu02.9177.log", "x.gpuN.N.log~0,1,2"},
        {"x.gpu01.4711.log x.gpu01.4712.log x.gpu02.4711.log", "x.gpuN.N.log~0,1,2"},
        {"r12c1.4711.log r12c2.4712.log r13c1.4713.log", "rNcN.N.log~0,1,2"},
        {"w-b07e55c2a91d-01000000-7125.out w-3fa9c1d07be2-01000000-7120.out",
         "w-X-01000000-N.out~0,1"},
        {"a-0b07e55c-2a91-4f38-8602-7ad1e94b3f60.log a-12345678-1234-4f38-8602-7ad1e94b3f60.log",
         "a-X.log~0,1"},
        {"node01.log node02.log", "nodeN.log~0,1"},
        {"node0_gpu0.log node0_gpu1.log node1_gpu0.log", "nodeN_gpuN.log~0,1,2"},
        {"x.oak.4711.log x.oak.4712.log x.elm.912.log", "x.X.N.log~0,1,2", OVERLAP_YES},
        {"ip-1-23.4711.log ip-1-23.4712.log ip-2-7.912.log", "ip-N-N.N.log~0,1,2"},
        {"x.amber.4711.log x.oak.9120.log", "x.X.N.log~0,1", OVERLAP_YES},
        {"x.amber.gpu0.log x.amber.gpu1.log x.oak.gpu0.log x.oak.gpu1.log", "x.X.gpuN.log~0,1,2,3",
         OVERLAP_YES},
        {"x-amber.log x-oak.log x-elm.log", "x-X.log~0,1,2", OVERLAP_YES},
        {"node1/out.0 node1/out.1 node2/out.0 node2/out.1", "nodeN/out.N~0,1,2,3", OVERLAP_YES}};
    check(examples, COUNT_OF(examples));
}

static void jobs_and_streams_stay_apart(void **state)
{
    const struct example examples[] = {
        {"o.7.0 o.7.1 o.8.0 o.8.1", "o.7.N=0,1 o.8.N=0,1", OVERLAP_YES},
        {"a.rank0.log a.rank1.log b.rank0.log b.rank1.log", "a.rankN.log=0,1 b.rankN.log=0,1",
         OVERLAP_YES},
        {"a_oak_rank0 a_elm_rank1 b_oak_rank0 b_elm_rank1", "a_X_rankN=0,1 b_X_rankN=0,1"},
        {"job7_node1_rank0 job7_node2_rank1 job8_node1_rank0 job8_node2_rank1",
         "job7_nodeN_rankN=0,1 job8_nodeN_rankN=0,1"},
        {"w0_epoch0 w0_epoch1 w1_epoch0 w1_epoch1", "wN_epoch0=0,1 wN_epoch1=0,1"},
        {"a.foo0.log a.foo1.log a.bar0.log a.bar1.log", "a.barN.log=0,1 a.fooN.log=0,1",
         OVERLAP_YES},
        {"node1/out.0 node1/out.1 node2/out.0 node2/out.1", "node1/out.N=0,1 node2/out.N=0,1"},
        {"x-amber.log x-oak.log x-elm.log", ""},
        {"x.info.log x.debug.log x.error.log", "", OVERLAP_YES},
        {"slurm-11.out slurm-12.out", "slurm-N.out:jobs", OVERLAP_YES},
        {"a.2025-03-04.log a.2025-03-05.log", "a.N.log:jobs"},
        {"x.n1.4711.log x.n2.9120.log", "x.nN.N.log:jobs", OVERLAP_NO},
        {"sim.e1234567 sim.e1234568", "sim.eN:jobs"}};
    check(examples, COUNT_OF(examples));
}

static void rotated_parts_precede_their_ranks_newest(void **state)
{
    const struct example examples[] = {
        {"a.0.log a.0.log.1 a.0.log.2.gz a.1.log", "a.N.log=0,+0,+0,1"},
        {"a.rank0.log a.rank0.1.log a.rank1.log", "a.rankN.log=0,+0,1"},
        {"a.rank0.log a.rank0.log.2025-03-04 a.rank1.log", "a.rankN.log=0,+0,1"},
        {"app.log app.log.1 app.log.2", "app.log.N:rotated"},
        {"out.7 out.7.0 out.7.1", "out.7.N=0,1(out.7)"}};
    check(examples, COUNT_OF(examples));
}

static void an_unnumbered_sibling_may_be_rank_0(void **state)
{
    const struct example examples[] = {
        {"x.log x_rank1.log", "x_rankN.log=0,1"},
        {"log.txt log.txt.1 log.txt.rank1 log.txt.rank2", "log.txt.rankN=0,+0,1,2"},
        {"x.log x_me@n1_rank1.log x_me@n2_rank2.log", "x_me@nN_rankN.log=0,1,2"},
        {"x.log rank1_x.log rank2_x.log", "rankN_x.log=0,1,2"},
        {"app.log app.1.log app.2.log", "app.N.log=0,1,2", OVERLAP_YES},
        {"x_4711.log x_4711_rank1.log x_4712.log x_4712_rank1.log",
         "x_4711_rankN.log=0,1 x_4712_rankN.log=0,1"},
        {"x.log x_rank1.log x_rank2.log", "x_rankN.log=1,2(x.log)", OVERLAP_NO},
        {"x.log x_rank0.log x_rank1.log", "x_rankN.log=0,1(x.log)"}};
    check(examples, COUNT_OF(examples));
}

static void each_numbered_name_is_in_exactly_one_set(void **state)
{
    static const char *const parts[] = {"rank", "node", "oak", "gpu", "0", "1",    "2",
                                        "4711", ".",    "_",   "-",   "/", ".log", "ab12cd34"};
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        struct strtab names = {0};
        struct buf all = {0};
        for (int i = 0; i < 24; i++) {
            const size_t start = all.size;
            for (int j = 0; j < 2 + round % 4; j++) {
                seed = seed * 6364136223846793005U + 1442695040888963407U;
                buf_text(&all, parts[(seed >> 33) % (4 + (size_t)round % (COUNT_OF(parts) - 3))]);
            }
            buf_printf(&all, ".%d", i % 3);
            const uint32_t known = strtab_count(&names);
            if (strtab_add(&names, str_from(buf_str(&all), start)) < known)
                all.size = start;
            buf_char(&all, ' ');
        }
        struct outcome outcome = sort_names(buf_str(&all), (enum overlap)(round % 3));
        assert_int_equal(outcome.names, strtab_count(&names));
        buf_release(&outcome.text);
        buf_release(&all);
        strtab_release(&names);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_label_or_a_count_from_0_is_the_rank),
                                       cmocka_unit_test(hosts_pids_and_ids_get_assigned_ranks),
                                       cmocka_unit_test(jobs_and_streams_stay_apart),
                                       cmocka_unit_test(rotated_parts_precede_their_ranks_newest),
                                       cmocka_unit_test(an_unnumbered_sibling_may_be_rank_0),
                                       cmocka_unit_test(each_numbered_name_is_in_exactly_one_set)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
