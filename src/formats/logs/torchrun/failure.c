#include "formats/logs/torchrun/failure.h"

#include "base/json.h"

#define LONGEST_FAILURE ((size_t)16 << 20)

/* {"message": {"message": TEXT, "extraInfo": {"py_callstack": TEXT, "timestamp": "SECONDS"}}} */
static bool parse_failure(struct log_failure *failure, struct str text)
{
    struct json json = json_of(text);
    struct json_value whole;
    if (!json_scan(&json, &whole))
        return false;
    const struct json_value outer = json_find(&whole, "message");
    const struct json_value message =
        outer.type == JSON_OBJECT ? json_find(&outer, "message") : outer;
    if (message.type != JSON_STRING)
        return false;
    const struct json_value extra = json_find(&outer, "extraInfo");
    const struct json_value stack = json_find(&extra, "py_callstack");
    const struct json_value stamp = json_find(&extra, "timestamp");
    if (!json_to_fixed(&stamp, 9, &failure->time) || failure->time <= 0)
        failure->time = NO_TIME;
    buf_text(&failure->text, "error.json: ");
    json_decode(&message, &failure->text);
    if (stack.type == JSON_STRING) {
        buf_char(&failure->text, '\n');
        json_decode(&stack, &failure->text);
    }
    return true;
}

int torchrun_failure(struct log_failure *failure, struct files *files, const struct input *input,
                     struct problems *problems, struct error *err)
{
    failure->time = NO_TIME;
    struct buf text = {0};
    int result = 0;
    if (input->size > LONGEST_FAILURE) {
        problems_add(problems, SEVERITY_ERROR, input->path, NOWHERE,
                     "is longer than the limit of %zu MiB", LONGEST_FAILURE >> 20);
    } else if (input_load(files, input, LONGEST_FAILURE, &text, err) < 0) {
        result = run_blame(input, err, problems);
    } else if (text.size && !parse_failure(failure, buf_str(&text))) {
        problems_add(problems, SEVERITY_ERROR, input->path, NOWHERE,
                     "is not JSON with a \"message\"; errors.log shows it as it is");
        buf_text(&failure->text, "error.json: ");
        buf_str_add(&failure->text, buf_str(&text));
    }
    buf_release(&text);
    return result < 0 ? result : buf_check(&failure->text, err);
}
