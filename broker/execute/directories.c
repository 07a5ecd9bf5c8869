#include "execute/directories.h"

#include "common/cleanup.h"

#define NOT_PAST G_MAXUINT

typedef struct {
    const PbCompiledDirectory *compiled;
    char *path; /* these two as they were last filled in */
    char *relative;
    GArray *needers; /* guint: the steps that need it, or whose files do */
    guint passed;    /* how many of the first of those are past */
    gboolean tried;
    int fd;
    gboolean direct;
    const PbAccount *opener; /* NULL for the requester */
} Hold;

struct PbDirectories {
    PbSite *site;
    Hold *holds;
    guint count;
    /* For each step, and the place after the last: how many loops around it may still repeat it. */
    guint *past;
    GQueue visits; /* served one at a time, so the stages of a pipe share one open */
    PbOpener *opener;
    guint idle;
};

struct PbVisit {
    PbDirectories *directories;
    const PbAccount *account;
    gboolean escalated;
    gboolean is_step;
    int entered;
    const GArray *filled; /* PbCompiledDirectory, of the plan that the visitor is from */
    int filled_entered;
    const char *relative;
    gboolean needs; /* it cannot do without the innermost directory */
    gint64 deadline;
    PbVisitHandler handler;
    gpointer data;

    int opening;        /* those further out are dealt with */
    gboolean as_itself; /* the requester could not open that one */
};

static void serve(gpointer data);

static gboolean stays_inside(const char *relative)
{
    return relative && !g_str_has_prefix(relative, "..");
}

static gboolean starts_in_directory(const PbStep *step)
{
    return pb_step_enters_directory(step) && !step->context->workspace;
}

static void add_needer(PbDirectories *directories, int index, const PbFlow *flow)
{
    while (index != PB_NO_DIRECTORY) {
        const Hold *hold = &directories->holds[index];

        g_array_append_val(hold->needers, flow->first_step);
        /* Its next round needs the directory too. */
        if (flow->loops > hold->compiled->loops)
            g_array_append_val(hold->needers, flow->first_step);
        index = hold->compiled->relative ? hold->compiled->outer : PB_NO_DIRECTORY;
    }
}

static void find_needers(PbDirectories *directories, const PbFlow *flow)
{
    const PbPlan *plan = directories->site->plan;
    const PbFile *file =
        flow->file == PB_NO_FILE ? NULL : pb_plan_get_file(plan, (guint)flow->file);
    const PbStep *step =
        flow->kind == PB_FLOW_STEP ? pb_plan_get_step(plan, flow->first_step) : NULL;

    if (file && file->relative)
        add_needer(directories, file->context->entered, flow);
    if (step && starts_in_directory(step))
        add_needer(directories, step->context->entered, flow);
    for (guint i = 0; i < flow->children->len; i++)
        find_needers(directories, pb_flow_child(flow, i));
}

PbDirectories *pb_directories_new(PbSite *site)
{
    const GArray *compiled = pb_plan_get_compiled(site->plan)->directories;
    const guint places = pb_plan_count_steps(site->plan) + 1;
    PbDirectories *directories = g_new(PbDirectories, 1);

    *directories =
        (PbDirectories){site, g_new(Hold, compiled->len), compiled->len, g_new(guint, places)};
    for (guint i = 0; i < places; i++)
        directories->past[i] = NOT_PAST;
    for (guint i = 0; i < compiled->len; i++) {
        const PbCompiledDirectory *directory = &g_array_index(compiled, PbCompiledDirectory, i);

        directories->holds[i] =
            (Hold){directory, g_strdup(directory->path), g_strdup(directory->relative),
                   g_array_new(FALSE, FALSE, sizeof(guint)), .fd = -1};
    }
    find_needers(directories, pb_plan_get_flow(site->plan));
    return directories;
}

void pb_directories_free(PbDirectories *directories)
{
    for (guint i = 0; i < directories->count; i++) {
        pb_fd_close(&directories->holds[i].fd);
        g_array_unref(directories->holds[i].needers);
        g_free(directories->holds[i].path);
        g_free(directories->holds[i].relative);
    }
    g_clear_handle_id(&directories->idle, g_source_remove);
    g_free(directories->holds);
    g_free(directories->past);
    g_free(directories);
}

void pb_directories_pass(PbDirectories *directories, const PbFlow *flow)
{
    for (guint i = flow->first_step; i < flow->end_step; i++)
        directories->past[i] = flow->loops;
    for (guint i = 0; i < directories->count; i++) {
        Hold *hold = &directories->holds[i];

        while (hold->passed < hold->needers->len &&
               directories->past[g_array_index(hold->needers, guint, hold->passed)] <=
                   hold->compiled->loops)
            hold->passed++;
        if (hold->passed == hold->needers->len)
            pb_fd_close(&hold->fd);
    }
}

void pb_directories_renew(PbDirectories *directories, const PbFlow *loop)
{
    for (guint i = loop->first_step; i < loop->end_step; i++)
        directories->past[i] = NOT_PAST;
    for (guint i = loop->first_directory; i < loop->end_directory; i++) {
        pb_fd_close(&directories->holds[i].fd);
        directories->holds[i].passed = 0;
        directories->holds[i].tried = FALSE;
    }
}

/* Gives each directory on the visitor's way the path that was authorized for the visitor. */
static void aim(const PbVisit *visit)
{
    int index = visit->needs || visit->relative ? visit->entered : PB_NO_DIRECTORY;

    for (int filled = visit->filled_entered; index != PB_NO_DIRECTORY;) {
        const PbCompiledDirectory *wanted =
            &g_array_index(visit->filled, PbCompiledDirectory, filled);
        Hold *hold = &visit->directories->holds[index];

        if (!g_str_equal(hold->path, wanted->path) ||
            g_strcmp0(hold->relative, wanted->relative) != 0) {
            pb_fd_close(&hold->fd);
            g_free(hold->path);
            g_free(hold->relative);
            hold->path = g_strdup(wanted->path);
            hold->relative = g_strdup(wanted->relative);
        }
        index = wanted->relative ? hold->compiled->outer : PB_NO_DIRECTORY;
        filled = wanted->outer;
    }
}

/* `account` is NULL for the requester. The plan shows ".." as text, which is where the kernel goes
 * only if no link led to the directory. */
static PbAnchor make_anchor(const PbDirectories *directories, int index, const PbAccount *account,
                            const char *relative)
{
    if (index == PB_NO_DIRECTORY)
        return PB_NO_ANCHOR;

    const Hold *hold = &directories->holds[index];
    const gboolean foreign = hold->opener && hold->opener != account;
    PbAnchor anchor = {hold->path, hold->fd};

    if (hold->fd < 0)
        return anchor;
    anchor.flags = (hold->direct ? PB_WIRE_DIRECT : 0) | (foreign ? PB_WIRE_FOREIGN : 0);
    if (!foreign && (stays_inside(relative) || (hold->direct && !account)))
        anchor.relative = relative;
    return anchor;
}

/* An open that goes by the whole name does not depend on the directory. */
static PbAnchor make_anchor_for_open(const PbDirectories *directories, int index,
                                     const PbAccount *account, const char *relative)
{
    const PbAnchor anchor = make_anchor(directories, index, account, relative);

    return anchor.relative ? anchor : PB_NO_ANCHOR;
}

static gboolean is_needed(const PbVisit *visit, int index)
{
    int needed = visit->needs ? visit->entered : PB_NO_DIRECTORY;

    while (needed > index) {
        const Hold *hold = &visit->directories->holds[needed];

        needed = stays_inside(hold->relative) ? hold->compiled->outer : PB_NO_DIRECTORY;
    }
    return needed == index;
}

/* A directory's only step can enter it by name as it starts, which spares a helper, unless that
 * step's identity may be kept out of where the requester is. */
static gboolean can_enter_alone(const PbVisit *visit, const Hold *hold)
{
    const int outer = hold->compiled->outer;

    return visit->is_step && hold->needers->len == 1 &&
           (!visit->escalated || visit->account->uid == 0) &&
           !(hold->relative && outer != PB_NO_DIRECTORY &&
             visit->directories->holds[outer].fd >= 0);
}

static gboolean wants_opening(const PbVisit *visit, int index)
{
    const Hold *hold = &visit->directories->holds[index];

    if (hold->fd >= 0 || (!hold->relative && g_str_equal(hold->path, "/")))
        return FALSE;
    if (is_needed(visit, index))
        return index != visit->entered || !can_enter_alone(visit, hold);
    return hold->compiled->use == PB_USE_NONE && !hold->tried && hold->passed < hold->needers->len;
}

/* The outermost that is left. An outer directory has the lower index. */
static int find_next(const PbVisit *visit)
{
    int next = PB_NO_DIRECTORY;

    for (int index = visit->entered; index > visit->opening;
         index = visit->directories->holds[index].compiled->outer) {
        if (wants_opening(visit, index))
            next = index;
    }
    return next;
}

static void serve_soon(PbDirectories *directories)
{
    if (!directories->idle && !directories->opener && directories->visits.length > 0)
        directories->idle = g_timeout_add_once(0, serve, directories);
}

static void end_visit(PbDirectories *directories, const PbAnchor *anchor, const char *problem,
                      const PbFault *fault)
{
    g_autofree PbVisit *visit = g_queue_pop_head(&directories->visits);

    visit->handler(anchor, problem, fault, visit->data);
    serve_soon(directories);
}

static void open_next(PbVisit *visit);

static void on_opened(int fd, const char *problem, const PbFault *fault, gpointer data)
{
    PbVisit *visit = data;
    PbDirectories *directories = visit->directories;
    Hold *hold = &directories->holds[visit->opening];
    PbOpener *opener = g_steal_pointer(&directories->opener);

    hold->tried = TRUE;
    hold->fd = fd;
    hold->direct = pb_opener_was_direct(opener);
    hold->opener = visit->as_itself ? visit->account : NULL;
    visit->as_itself = problem && visit->escalated && !visit->as_itself;
    if (visit->as_itself)
        open_next(visit);
    else if (fault || (problem && is_needed(visit, visit->opening)))
        end_visit(directories, NULL, problem, fault);
    else
        serve(directories);
    pb_opener_free(opener);
}

static void open_next(PbVisit *visit)
{
    PbDirectories *directories = visit->directories;
    const Hold *hold = &directories->holds[visit->opening];
    const PbAccount *account = visit->as_itself ? visit->account : NULL;
    const PbAnchor anchor =
        make_anchor_for_open(directories, hold->compiled->outer, account, hold->relative);

    directories->opener = pb_opener_open_directory(
        directories->site, account ? account : pb_plan_get_requester(directories->site->plan),
        account != NULL, hold->path, &anchor, visit->deadline, on_opened, visit);
}

static PbAnchor find_anchor(const PbVisit *visit)
{
    const PbAccount *account = visit->escalated ? visit->account : NULL;

    if (!visit->is_step)
        return make_anchor_for_open(visit->directories, visit->entered, account, visit->relative);
    return visit->needs ? make_anchor(visit->directories, visit->entered, account, visit->relative)
                        : PB_NO_ANCHOR;
}

static void serve(gpointer data)
{
    PbDirectories *directories = data;
    PbVisit *visit = g_queue_peek_head(&directories->visits);

    directories->idle = 0;
    if (!visit)
        return;
    aim(visit);
    visit->opening = find_next(visit);
    if (visit->opening != PB_NO_DIRECTORY) {
        open_next(visit);
        return;
    }

    const PbAnchor anchor = find_anchor(visit);
    end_visit(directories, &anchor, NULL, NULL);
}

static PbVisit *add_visit(PbVisit model)
{
    PbVisit *visit = g_memdup2(&model, sizeof model);

    visit->opening = PB_NO_DIRECTORY;
    g_queue_push_tail(&visit->directories->visits, visit);
    serve_soon(visit->directories);
    return visit;
}

PbVisit *pb_directories_visit_step(PbDirectories *directories, const PbStep *step, gint64 deadline,
                                   PbVisitHandler handler, gpointer data)
{
    const PbStep *shown = pb_plan_get_step(directories->site->plan, step->number - 1);

    return add_visit((PbVisit){directories, shown->account, shown->escalated, TRUE,
                               shown->context->entered, step->directories, step->context->entered,
                               step->relative, starts_in_directory(step), deadline, handler, data});
}

PbVisit *pb_directories_visit_file(PbDirectories *directories, const PbFile *file, gint64 deadline,
                                   PbVisitHandler handler, gpointer data)
{
    const PbFile *shown = pb_plan_get_file(directories->site->plan, file->number - 1);

    return add_visit((PbVisit){directories, shown->account, shown->escalated, FALSE,
                               shown->context->entered, file->directories, file->context->entered,
                               file->relative, stays_inside(file->relative), deadline, handler,
                               data});
}

void pb_visit_cancel(PbVisit *visit)
{
    PbDirectories *directories = visit->directories;

    if (visit == g_queue_peek_head(&directories->visits))
        g_clear_pointer(&directories->opener, pb_opener_free);
    g_queue_remove(&directories->visits, visit);
    g_free(visit);
    serve_soon(directories);
}
