#include "formats/hpctoolkit/metadb/file.h"

#include "run/run.h"

enum {
    VERSION_AT = 14,
    HEADER_SIZE = 16,
    SECTION_SIZE = 16, /* in the table behind the header: its size, then its offset */
    FOOTER_SIZE = 8,
    MAJOR_VERSION = 4
};

static const struct {
    const char *name, *magic, *footer;
} kinds[] = {[DB_META] = {"meta.db", DB_MAGIC "meta", "_meta.db"},
             [DB_PROFILE] = {"profile.db", DB_MAGIC "prof", "_prof.db"},
             [DB_TRACE] = {"trace.db", DB_MAGIC "trce", "trace.db"}};

const char *db_file_name(enum db_kind kind)
{
    return kinds[kind].name;
}

static bool check_header(const struct db_file *file, enum db_kind kind, struct str head)
{
    const char *path = file->input->path;
    if (memcmp(head.data, kinds[kind].magic, MIN(head.size, VERSION_AT)) != 0)
        problems_add(file->problems, SEVERITY_ERROR, path, AT_BYTE(0),
                     "is no %s of HPCToolkit's: it does not start with %s", kinds[kind].name,
                     kinds[kind].magic);
    else if (head.size < HEADER_SIZE)
        problems_add(file->problems, SEVERITY_UNFINISHED, path, AT_BYTE(head.size), "%s",
                     head.size ? "ends inside its header" : "is empty");
    else if (head.data[VERSION_AT] != MAJOR_VERSION)
        problems_add(file->problems, SEVERITY_ERROR, path, AT_BYTE(VERSION_AT),
                     "is of version %u.%u, which rankfs does not know (it reads %d.x)",
                     (uint8_t)head.data[VERSION_AT], (uint8_t)head.data[VERSION_AT + 1],
                     MAJOR_VERSION);
    else
        return true;
    return false;
}

int db_open(struct db_file *file, enum db_kind kind, struct error *err)
{
    const struct input *input = file->input;
    char head[HEADER_SIZE], footer[FOOTER_SIZE];
    const size_t size = MIN(input->size, sizeof head);
    if (input->error) {
        problems_add(file->problems, SEVERITY_ERROR, input->path, NOWHERE, "%s",
                     input_trouble(input->error));
        return 0;
    }
    if (input_read(file->files, input, head, size, 0, err) < 0)
        return run_blame(input, err, file->problems);
    if (!check_header(file, kind, (struct str){head, size}))
        return 0;
    if (input_read(file->files, input, footer, sizeof footer, input->size - sizeof footer, err) < 0)
        return error_code(err);
    file->cut_short = memcmp(footer, kinds[kind].footer, sizeof footer) != 0;
    if (file->cut_short)
        problems_add(file->problems, SEVERITY_UNFINISHED, input->path, AT_BYTE(input->size),
                     "ends without its footer: hpcprof is still running or was killed, or the "
                     "copy is incomplete");
    return 1;
}

bool db_holds(const struct db_file *file, uint64_t offset, uint64_t count, uint64_t size)
{
    const uint64_t end = file->input->size;
    return !count || (offset >= HEADER_SIZE && offset <= end && count <= (end - offset) / size);
}

int db_read(const struct db_file *file, uint64_t offset, uint64_t size, struct buf *out,
            struct error *err)
{
    out->size = 0;
    if (!db_holds(file, offset, size, 1))
        return 0;
    if (!size)
        return 1;
    char *room = buf_room(out, size);
    if (!room)
        return FAIL_MEMORY(err);
    if (input_read(file->files, file->input, room, size, offset, err) < 0)
        return error_code(err);
    out->size = size;
    return 1;
}

void db_report(const struct db_file *file, uint64_t offset, const char *what)
{
    problems_add(file->problems, file->cut_short ? SEVERITY_UNFINISHED : SEVERITY_ERROR,
                 file->input->path, AT_BYTE(MIN(offset, file->input->size)), "%s is %s", what,
                 file->cut_short ? "cut off or damaged" : "damaged");
}

/* The array lies in its section, whose size so limits the harm of a wrong count. */
static uint64_t room_for(const struct db_file *file, const struct db_array *array,
                         uint64_t section_size)
{
    if (!db_holds(file, array->offset, 1, 1))
        return 0;
    const uint64_t in_file = file->input->size - array->offset;
    const uint64_t before = array->offset - array->header;
    return array->offset >= array->header && before < section_size
               ? MIN(in_file, section_size - before)
               : in_file;
}

int db_find_array(const struct db_file *file, const struct db_section *section,
                  struct db_array *array, struct error *err)
{
    const uint64_t entry = HEADER_SIZE + (uint64_t)section->number * SECTION_SIZE;
    const size_t count_at = sizeof(uint64_t), stride_at = count_at + section->count_size;
    struct buf bytes = {0};
    int result = db_read(file, entry, SECTION_SIZE, &bytes, err);
    const uint64_t size = db_number(buf_str(&bytes), 0, 8);
    *array = (struct db_array){.header = db_number(buf_str(&bytes), 8, 8)};
    if (result > 0)
        result = db_read(file, array->header, stride_at + section->stride_size, &bytes, err);
    array->offset = db_number(buf_str(&bytes), 0, 8);
    array->stride = section->stride_size
                        ? db_number(buf_str(&bytes), stride_at, section->stride_size)
                        : section->least_stride;
    const uint64_t stated = db_number(buf_str(&bytes), count_at, section->count_size);
    buf_release(&bytes);
    if (result < 0)
        return result;
    if (array->stride && array->stride >= section->least_stride)
        array->count =
            MIN(stated, MIN(room_for(file, array, size), DB_MOST_LOADED) / array->stride);
    if (!result || array->count < stated)
        db_report(file, result ? array->header : entry, section->what);
    return 0;
}
