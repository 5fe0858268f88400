/*
 * Reads the part of Python's pickle protocols 2 to 5 that builds plain data. Nothing is ever
 * imported or called: every other opcode is refused by its name.
 */
#include "formats/flight/data.h"

#include "base/byte_reader.h"

enum action {
    REFUSE,
    REFUSE_CODE,
    SKIP,
    STOP,
    MARK,
    PUSH_NONE,
    PUSH_FALSE,
    PUSH_TRUE,
    PUSH_UNSIGNED,
    PUSH_SIGNED,
    PUSH_LONG,
    PUSH_TEXT,
    PUSH_LIST,
    PUSH_DICT,
    MAKE_TUPLE,
    ADD_TO_LIST,
    ADD_TO_DICT,
    MEMO_PUT,
    MEMO_GET
};

enum {
    TO_MARK = -1,
    CLAIM_EVERY = 4096 /* opcodes */
};

struct opcode {
    const char *name;
    enum action action;
    uint8_t width; /* of its operand, which is little-endian */
    int takes;     /* how many items of the stack, or TO_MARK */
};

static const struct opcode opcodes[256] = {
    [0x80] = {"PROTO", SKIP, 1},
    [0x95] = {"FRAME", SKIP, 8},
    ['.'] = {"STOP", STOP, 0, 1},
    ['('] = {"MARK", MARK},
    ['N'] = {"NONE", PUSH_NONE},
    ['G'] = {"BINFLOAT", PUSH_NONE, 8},
    [0x88] = {"NEWTRUE", PUSH_TRUE},
    [0x89] = {"NEWFALSE", PUSH_FALSE},
    ['K'] = {"BININT1", PUSH_UNSIGNED, 1},
    ['M'] = {"BININT2", PUSH_UNSIGNED, 2},
    ['J'] = {"BININT", PUSH_SIGNED, 4},
    [0x8a] = {"LONG1", PUSH_LONG, 1},
    [0x8b] = {"LONG4", PUSH_LONG, 4},
    [0x8c] = {"SHORT_BINUNICODE", PUSH_TEXT, 1},
    ['X'] = {"BINUNICODE", PUSH_TEXT, 4},
    [0x8d] = {"BINUNICODE8", PUSH_TEXT, 8},
    ['C'] = {"SHORT_BINBYTES", PUSH_TEXT, 1},
    ['B'] = {"BINBYTES", PUSH_TEXT, 4},
    [0x8e] = {"BINBYTES8", PUSH_TEXT, 8},
    ['U'] = {"SHORT_BINSTRING", PUSH_TEXT, 1},
    ['T'] = {"BINSTRING", PUSH_TEXT, 4},
    [']'] = {"EMPTY_LIST", PUSH_LIST},
    ['}'] = {"EMPTY_DICT", PUSH_DICT},
    [')'] = {"EMPTY_TUPLE", MAKE_TUPLE},
    [0x85] = {"TUPLE1", MAKE_TUPLE, 0, 1},
    [0x86] = {"TUPLE2", MAKE_TUPLE, 0, 2},
    [0x87] = {"TUPLE3", MAKE_TUPLE, 0, 3},
    ['t'] = {"TUPLE", MAKE_TUPLE, 0, TO_MARK},
    ['a'] = {"APPEND", ADD_TO_LIST, 0, 1},
    ['e'] = {"APPENDS", ADD_TO_LIST, 0, TO_MARK},
    ['s'] = {"SETITEM", ADD_TO_DICT, 0, 2},
    ['u'] = {"SETITEMS", ADD_TO_DICT, 0, TO_MARK},
    ['q'] = {"BINPUT", MEMO_PUT, 1, 1},
    ['r'] = {"LONG_BINPUT", MEMO_PUT, 4, 1},
    [0x94] = {"MEMOIZE", MEMO_PUT, 0, 1},
    ['h'] = {"BINGET", MEMO_GET, 1},
    ['j'] = {"LONG_BINGET", MEMO_GET, 4},

    ['c'] = {"GLOBAL", REFUSE_CODE},
    [0x93] = {"STACK_GLOBAL", REFUSE_CODE},
    ['R'] = {"REDUCE", REFUSE_CODE},
    ['b'] = {"BUILD", REFUSE_CODE},
    ['i'] = {"INST", REFUSE_CODE},
    ['o'] = {"OBJ", REFUSE_CODE},
    [0x81] = {"NEWOBJ", REFUSE_CODE},
    [0x92] = {"NEWOBJ_EX", REFUSE_CODE},
    [0x82] = {"EXT1", REFUSE_CODE},
    [0x83] = {"EXT2", REFUSE_CODE},
    [0x84] = {"EXT4", REFUSE_CODE},
    ['P'] = {"PERSID", REFUSE_CODE},
    ['Q'] = {"BINPERSID", REFUSE_CODE},
};

struct machine {
    struct data *data;
    struct str rest;
    size_t marks[DEEPEST_DATA]; /* heights of the stack */
    size_t mark_count;
    bool stopped;
};

static int cut_short(struct error *err)
{
    return FAIL(err, INPUT_TRUNCATED, "the pickle ends before its STOP");
}

static uint64_t little_endian(const char *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)(unsigned char)bytes[i] << 8 * i;
    return value;
}

static int push(struct machine *machine, struct datum datum, struct error *err)
{
    return ARRAY_PUSH(&machine->data->stack, datum) ? 0 : FAIL_MEMORY(err);
}

static int push_integer(struct machine *machine, int64_t value, struct error *err)
{
    return push(machine, (struct datum){DATUM_INTEGER, .integer = value}, err);
}

/* A text or an integer of `size` bytes. One that does not fit 64 bits is of no use. */
static int push_sized(struct machine *machine, enum action action, uint64_t size, struct error *err)
{
    if (size > machine->rest.size)
        return cut_short(err);
    const char *bytes = machine->rest.data;
    machine->rest = str_from(machine->rest, size);
    if (action == PUSH_TEXT)
        return push(machine, (struct datum){DATUM_TEXT, (uint32_t)size, .text = bytes}, err);
    if (size > sizeof(uint64_t))
        return push(machine, (struct datum){0}, err);
    uint64_t value = little_endian(bytes, size);
    if (size && size < sizeof value && bytes[size - 1] & 0x80)
        value |= UINT64_MAX << 8 * size;
    return push_integer(machine, (int64_t)value, err);
}

static size_t floor_of(const struct machine *machine)
{
    return machine->mark_count ? machine->marks[machine->mark_count - 1] : 0;
}

/* Sets `height` to where the items that the opcode takes begin. */
static int find_items(struct machine *machine, const struct opcode *opcode, size_t *height,
                      struct error *err)
{
    const size_t count = machine->data->stack.count;
    if (opcode->takes == TO_MARK) {
        if (!machine->mark_count)
            return FAIL(err, INPUT_DAMAGED, "%s has no MARK before it", opcode->name);
        *height = machine->marks[--machine->mark_count];
    } else if (count - floor_of(machine) < (size_t)opcode->takes) {
        return FAIL(err, INPUT_DAMAGED, "%s finds too little on the stack", opcode->name);
    } else {
        *height = count - (size_t)opcode->takes;
    }
    return 0;
}

static int make_tuple(struct machine *machine, size_t height, struct error *err)
{
    struct data *data = machine->data;
    if (!data_push_container(data, DATUM_LIST))
        return FAIL_MEMORY(err);
    const struct datum tuple = data->stack.items[--data->stack.count];
    return data_fill(data, tuple, height) ? push(machine, tuple, err) : FAIL_MEMORY(err);
}

static int add_items(struct machine *machine, const struct opcode *opcode, size_t height,
                     struct error *err)
{
    struct data *data = machine->data;
    const bool is_dict = opcode->action == ADD_TO_DICT;
    if (height <= floor_of(machine) ||
        data->stack.items[height - 1].type != (is_dict ? DATUM_DICT : DATUM_LIST))
        return FAIL(err, INPUT_DAMAGED, "%s has no %s to add to", opcode->name,
                    is_dict ? "dictionary" : "list");
    if (is_dict && (data->stack.count - height) % 2)
        return FAIL(err, INPUT_DAMAGED, "%s has a key without a value", opcode->name);
    return data_fill(data, data->stack.items[height - 1], height) ? 0 : FAIL_MEMORY(err);
}

/* Writers number the memo's entries in order, so it cannot grow faster than the file. */
static int use_memo(struct machine *machine, const struct opcode *opcode, uint64_t index,
                    struct error *err)
{
    struct data *data = machine->data;
    if (opcode->action == MEMO_PUT && (!opcode->width || index == data->memo.count))
        return ARRAY_PUSH(&data->memo, data->stack.items[data->stack.count - 1]) ? 0
                                                                                 : FAIL_MEMORY(err);
    if (index >= data->memo.count)
        return FAIL(err, INPUT_DAMAGED, "%s names entry %u of a memo that has %zu", opcode->name,
                    (unsigned)index, data->memo.count);
    if (opcode->action == MEMO_GET)
        return push(machine, data->memo.items[index], err);
    data->memo.items[index] = data->stack.items[data->stack.count - 1];
    return 0;
}

static int perform(struct machine *machine, const struct opcode *opcode, uint64_t operand,
                   size_t height, struct error *err)
{
    struct data *data = machine->data;
    switch (opcode->action) {
    case REFUSE:
        return FAIL(err, INPUT_DAMAGED, "the byte 0x%02x is no opcode for plain data",
                    (unsigned)(opcode - opcodes));
    case REFUSE_CODE:
        return FAIL(err, INPUT_DAMAGED,
                    "the opcode %s would call code, and is refused; a dump holds only plain data",
                    opcode->name);
    case SKIP:
        return 0;
    case STOP:
        data->root = data->stack.items[height];
        machine->stopped = true;
        return 0;
    case MARK:
        if (machine->mark_count == DEEPEST_DATA)
            return FAIL(err, EFBIG, "it is nested deeper than the limit of %d", DEEPEST_DATA);
        machine->marks[machine->mark_count++] = data->stack.count;
        return 0;
    case PUSH_NONE:
        return push(machine, (struct datum){0}, err);
    case PUSH_FALSE:
    case PUSH_TRUE:
        return push_integer(machine, opcode->action == PUSH_TRUE, err);
    case PUSH_UNSIGNED:
        return push_integer(machine, (int64_t)operand, err);
    case PUSH_SIGNED:
        return push_integer(machine, (int32_t)(uint32_t)operand, err);
    case PUSH_LONG:
    case PUSH_TEXT:
        return push_sized(machine, opcode->action, operand, err);
    case PUSH_LIST:
    case PUSH_DICT:
        return data_push_container(data, opcode->action == PUSH_LIST ? DATUM_LIST : DATUM_DICT)
                   ? 0
                   : FAIL_MEMORY(err);
    case MAKE_TUPLE:
        return make_tuple(machine, height, err);
    case ADD_TO_LIST:
    case ADD_TO_DICT:
        return add_items(machine, opcode, height, err);
    case MEMO_PUT:
    case MEMO_GET:
        break;
    }
    return use_memo(machine, opcode, operand, err);
}

static int step(struct machine *machine, struct error *err)
{
    if (!machine->rest.size)
        return cut_short(err);
    const struct opcode *opcode = &opcodes[(unsigned char)machine->rest.data[0]];
    if (machine->rest.size <= opcode->width)
        return cut_short(err);
    const uint64_t operand = little_endian(machine->rest.data + 1, opcode->width);
    machine->rest = str_from(machine->rest, 1U + opcode->width);
    size_t height = machine->data->stack.count;
    if (opcode->takes && find_items(machine, opcode, &height, err) < 0)
        return error_code(err);
    return perform(machine, opcode, operand, height, err);
}

int pickle_read(struct data *data, struct str bytes, struct error *err)
{
    struct machine machine = {data, bytes};
    int result = data_begin(data, bytes, err);
    for (size_t steps = 1; result == 0 && !machine.stopped; steps++) {
        data->position = bytes.size - machine.rest.size;
        result = step(&machine, err);
        if (result == 0 && steps % CLAIM_EVERY == 0)
            result = data_claim(data, bytes, err);
    }
    if (result < 0 || !machine.rest.size)
        return result;
    data->position++;
    return FAIL(err, INPUT_DAMAGED, "more follows the pickle's STOP, perhaps another dump");
}
