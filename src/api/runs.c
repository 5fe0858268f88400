/* The public functions that find and check whole runs. */
#include "api/error.h"
#include "index/cache.h"
#include "layout/formats.h"
#include "tree/node.h"

struct reporting {
    int (*each)(void *arg, const struct rankfs_run *run);
    void *arg;
};

static int report_runs(void *arg, const struct directory *dir, struct error *err)
{
    const struct reporting *reporting = arg;
    for (size_t i = 0; i < dir->finder.runs.count; i++) {
        const struct found *found = dir->finder.runs.items[i];
        char path[PATH_MAX];
        if (!found_is_listed(found) || !path_join(path, dir->finder.directory, dir->merged) ||
            !path_join(path, path, found->folder))
            continue;
        const struct rankfs_run run = {path, found->format->title, found->inputs.count};
        const int result = reporting->each(reporting->arg, &run);
        if (result < 0)
            return error_code(error_set_errno(err, -result, "%s", path));
    }
    return 0;
}

int rankfs_runs(struct rankfs *fs, size_t most_directories,
                int (*each)(void *arg, const struct rankfs_run *run), void *arg,
                struct rankfs_error *err)
{
    struct error why;
    struct reporting reporting = {each, arg};
    const int result =
        directory_walk(fs, "", UINT_MAX, most_directories, report_runs, &reporting, &why);
    return result < 0 ? publish_error(&why, err) : result;
}

static struct location *find_run(const struct rankfs_node *node, struct error *err)
{
    struct location *location = location_find(node->fs, node->path, MAY_WAIT, err);
    if (!location || location->kind == AT_RUN)
        return location;
    location_free(location);
    error_set(err, EINVAL, "%s is not the folder of a run", node->path);
    return NULL;
}

struct checking {
    void (*each)(void *arg, enum rankfs_severity severity, const char *line);
    void *arg;
};

/* `whose` stands in for the file of a problem that has none. */
static int report_problems(const struct checking *checking, const struct problems *problems,
                           char *whose, struct error *err)
{
    static const enum rankfs_severity severities[] = {[SEVERITY_ERROR] = RANKFS_ERROR,
                                                      [SEVERITY_UNFINISHED] = RANKFS_UNFINISHED,
                                                      [SEVERITY_NOTE] = RANKFS_NOTE};
    struct buf line = {0};
    int result = problems_check(problems, err);
    for (size_t i = 0; result == 0 && i < problems->count; i++) {
        line.size = 0;
        struct problem problem = problems->items[i];
        problem.file = problem.file[0] ? problem.file : whose;
        problem_format(&problem, &line);
        const char *text = buf_cstr(&line);
        result = buf_check(&line, err);
        if (result == 0)
            checking->each(checking->arg, severities[problem.severity], text);
    }
    buf_release(&line);
    return result;
}

int rankfs_check(struct rankfs_node *run,
                 void (*each)(void *arg, enum rankfs_severity severity, const char *line),
                 void *arg, struct rankfs_error *err)
{
    struct error why;
    struct location *location = find_run(run, &why);
    if (!location)
        return publish_error(&why, err);
    const struct scope *scope = &location->place.scope;
    struct problems problems = {0};
    char folder[PATH_MAX];
    path_join(folder, run->path, "");
    cache_bypass(scope->env->cache, true);
    int result = run_problems(scope, &problems, &why);
    cache_bypass(scope->env->cache, false);
    if (result == 0)
        result = report_problems(&(struct checking){each, arg}, &problems, folder, &why);
    problems_release(&problems);
    location_free(location);
    return result < 0 ? publish_error(&why, err) : 0;
}

static int report_unread(void *arg, const struct directory *dir, struct error *err)
{
    struct problems problems = {0};
    unread_problems(&dir->finder, false, &problems);
    const int result = report_problems(arg, &problems, (char[]){"."}, err);
    problems_release(&problems);
    return result;
}

int rankfs_check_unread(struct rankfs *fs, size_t most_directories,
                        void (*each)(void *arg, enum rankfs_severity severity, const char *line),
                        void *arg, struct rankfs_error *err)
{
    struct error why;
    struct checking checking = {each, arg};
    const int result =
        directory_walk(fs, "", UINT_MAX, most_directories, report_unread, &checking, &why);
    return result < 0 ? publish_error(&why, err) : result;
}
