#include "formats/chrome/derive/names.h"

#include "base/array.h"
#include "formats/chrome/reader.h"
#include "model/event.h"

#include <strings.h>

enum category category_named(struct str text)
{
    /* Those with capitals are from before PyTorch 1.13. ROCm's traces use CUDA's. */
    static const struct {
        const char *text;
        enum category category;
    } known[] = {{"python_function", CATEGORY_PYTHON},
                 {"cpu_op", CATEGORY_OPERATOR},
                 {"Operator", CATEGORY_OPERATOR},
                 {"cuda_runtime", CATEGORY_RUNTIME},
                 {"cuda_driver", CATEGORY_RUNTIME},
                 {"Runtime", CATEGORY_RUNTIME},
                 {"kernel", CATEGORY_KERNEL},
                 {"Kernel", CATEGORY_KERNEL},
                 {"user_annotation", CATEGORY_ANNOTATION},
                 {"gpu_memcpy", CATEGORY_MEMORY},
                 {"gpu_memset", CATEGORY_MEMORY},
                 {"Memcpy", CATEGORY_MEMORY},
                 {"Memset", CATEGORY_MEMORY},
                 {"gpu_user_annotation", CATEGORY_OVERLAY},
                 {"cuda_sync", CATEGORY_OVERLAY}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (str_is(text, known[i].text))
            return known[i].category;
    return CATEGORY_OTHER;
}

/* `prefixes` ends with NULL. */
static bool starts_with_any(struct str name, const char *const *prefixes)
{
    while (*prefixes && !str_starts(name, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

static bool take_step(struct str name, int64_t *number)
{
    return str_take(&name, "ProfilerStep#") && str_to_i64(name, number) && *number >= 0;
}

int64_t step_number(struct str name)
{
    int64_t number = 0;
    take_step(name, &number);
    return number;
}

enum role role_of(struct str name)
{
    static const char *const kernels[] = {"ncclKernel",       "ncclDevKernel", "ncclSymDevKernel",
                                          "rccl_main_kernel", "mscclKernel",   NULL};
    static const char *const blocking[] = {
        "<built-in method wait ",        "<built-in method run_backward ",
        "<built-in method wait_tensor ", "_c10d_functional::wait_tensor",
        "c10d_functional::wait_tensor",  NULL};
    int64_t number;
    if (take_step(name, &number))
        return ROLE_STEP;
    if (str_starts(name, "c10d::"))
        return ROLE_ENQUEUE;
    if (str_starts(name, "gloo:"))
        return ROLE_GLOO;
    if (str_starts(name, "nccl:"))
        return ROLE_NCCL_LAUNCH;
    if (str_is(name, "record_param_comms"))
        return ROLE_DESCRIPTION;
    if (starts_with_any(name, blocking))
        return ROLE_BLOCKING;
    if (str_starts(name, "<built-in "))
        return ROLE_BUILT_IN;
    str_take(&name, "void ");
    return starts_with_any(name, kernels) ? ROLE_NCCL_KERNEL : ROLE_PLAIN;
}

void add_function_name(struct buf *out, struct str name)
{
    if (role_of(name) == ROLE_STEP)
        name.size = strlen("ProfilerStep");
    for (const char *at; (at = str_find(name, " at 0x"));) {
        buf_add(out, name.data, (size_t)(at - name.data));
        name = str_from(name, (size_t)(at - name.data) + strlen(" at 0x"));
        while (name.size && (is_digit(name.data[0]) ||
                             ((name.data[0] | 0x20) >= 'a' && (name.data[0] | 0x20) <= 'f')))
            name = str_from(name, 1);
    }
    buf_str_add(out, name);
}

/* The profiler cuts sys.path off a frame's file, so only its first part tells whose it is. */
static bool is_library_frame(struct str name)
{
    /* clang-format off */
    static const char *const libraries[] = {
        "torch", "torchvision", "torchaudio", "triton", "numpy", "PIL", "typing_extensions",
        /* Python's own */
        "_weakrefset", "abc", "asyncio", "codecs", "collections", "concurrent", "contextlib",
        "copy", "copyreg", "dataclasses", "enum", "functools", "genericpath", "gzip", "importlib",
        "inspect", "json", "linecache", "logging", "multiprocessing", "os", "pathlib", "pickle",
        "posixpath", "queue", "random", "re", "runpy", "selectors", "shutil", "socket", "ssl",
        "subprocess", "tarfile", "threading", "tokenize", "traceback", "typing", "warnings",
        "weakref", "zipfile"};
    /* clang-format on */
    if (str_starts(name, "<") || str_starts(name, "nn.Module: "))
        return true;
    const char *installed = str_find(name, "-packages/");
    if (installed)
        name = str_from(name, (size_t)(installed - name.data) + strlen("-packages/"));
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        struct str rest = name;
        if (str_take(&rest, libraries[i]) &&
            (str_starts(rest, "/") || str_starts(rest, "\\") || str_starts(rest, ".py(")))
            return true;
    }
    return false;
}

struct call_type type_of(struct str name, enum category category)
{
    const struct call_type framework = {CALL_WORK, PARADIGM_FRAMEWORK};
    switch (role_of(name)) {
    case ROLE_GLOO:
        return (struct call_type){CALL_COMMUNICATION, PARADIGM_GLOO};
    case ROLE_NCCL_LAUNCH:
    case ROLE_NCCL_KERNEL:
        return (struct call_type){CALL_COMMUNICATION, PARADIGM_NCCL};
    case ROLE_PLAIN:
        break;
    default:
        return framework;
    }
    const struct call_type named = call_type_of(name);
    if (named.kind != CALL_WORK || named.paradigm != PARADIGM_NONE)
        return named;
    if (category == CATEGORY_RUNTIME || runs_on_device(category))
        return (struct call_type){CALL_WORK, PARADIGM_GPU};
    const bool foreign =
        category == CATEGORY_OPERATOR || (category == CATEGORY_PYTHON && is_library_frame(name));
    return foreign ? framework : named;
}

enum pattern pattern_of(struct str name)
{
    static const char *const rooted[] = {"broadcast", "gather", "scatter", NULL};
    if (!str_take(&name, "gloo:") && !str_take(&name, "nccl:"))
        str_take(&name, "c10d::");
    str_take(&name, "_");
    if (str_is(name, "wait") || str_is(name, "init"))
        return PATTERN_NONE;
    if (str_starts(name, "send"))
        return PATTERN_SEND;
    if (str_starts(name, "recv"))
        return PATTERN_RECV;
    const bool reduces = str_starts(name, "reduce") && !str_starts(name, "reduce_scatter");
    return reduces || starts_with_any(name, rooted) ? PATTERN_ROOTED : PATTERN_ALL;
}

static bool integer_at(const struct json_value *args, const char *key, int64_t *number)
{
    const struct json_value value = json_find(args, key);
    return json_to_fixed(&value, 0, number) && *number >= 0;
}

/* 0 if the type is not known. */
static int64_t size_of_type(struct str type)
{
    static const struct {
        const char *prefix;
        int64_t size;
    } types[] = {{"Float8", 1},       {"Float", 4}, {"Double", 8}, {"Half", 2},
                 {"BFloat16", 2},     {"Long", 8},  {"Int", 4},    {"Short", 2},
                 {"Byte", 1},         {"Char", 1},  {"Bool", 1},   {"signed char", 1},
                 {"unsigned char", 1}};
    str_take(&type, "c10::");
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (type.size >= strlen(types[i].prefix) &&
            strncasecmp(type.data, types[i].prefix, strlen(types[i].prefix)) == 0)
            return types[i].size;
    return 0;
}

/* The size of the first input, from record_shapes: "Input Dims":[[16,32]],"Input type":["float"] */
static int64_t bytes_of_input(const struct json_value *args)
{
    struct str dimensions = json_find(args, "Input Dims").text;
    struct str types = json_find(args, "Input type").text;
    if (!str_take(&dimensions, "[[") || !str_take(&types, "[\""))
        return UNKNOWN_BYTES;
    int64_t bytes = size_of_type(types);
    for (int64_t length; str_take_i64(&dimensions, &length); str_take(&dimensions, ","))
        if (__builtin_mul_overflow(bytes, length, &bytes))
            return UNKNOWN_BYTES;
    return bytes > 0 ? bytes : UNKNOWN_BYTES;
}

static int64_t bytes_of(const struct json_value *args)
{
    int64_t count, bytes;
    const int64_t size = size_of_type(json_find(args, "dtype").text);
    if (!size || !integer_at(args, "In msg nelems", &count))
        return bytes_of_input(args);
    return __builtin_mul_overflow(count, size, &bytes) ? UNKNOWN_BYTES : bytes;
}

struct description describe(struct str text, enum pattern pattern)
{
    const struct json_value args = {text, text.size ? JSON_OBJECT : JSON_ABSENT};
    const struct json_value name = json_find(&args, "Collective name");
    struct description result = {name.type ? pattern_of(name.text) : pattern, NO_PEER, NO_GROUP,
                                 NO_SEQUENCE, bytes_of(&args)};
    /* The older "Process Group ID" counts the groups of one process, so the ranks tell more. */
    const struct str group = json_find(&args, "Process Group Name").text;
    const struct str ranks = json_find(&args, "Process Group Ranks").text;
    if (group.size || ranks.size)
        result.group = group_id(group, ranks);
    int64_t number;
    if (integer_at(&args, "Seq", &number))
        result.sequence = number;
    const bool sends = result.pattern == PATTERN_SEND;
    if ((sends || result.pattern == PATTERN_RECV) &&
        integer_at(&args, sends ? "Dst Rank" : "Src Rank", &number) && number <= HIGHEST_RANK)
        result.peer = (uint32_t)number;
    return result;
}

uint64_t correlation_of(struct str text)
{
    const struct json_value args = {text, text.size ? JSON_OBJECT : JSON_ABSENT};
    int64_t number;
    return integer_at(&args, "correlation", &number) ? (uint64_t)number : NO_CORRELATION;
}
