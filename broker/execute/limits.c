#include "execute/limits.h"

#include "base/error.h"

#include <string.h>

#define CGROUPS "/sys/fs/cgroup"
#define TOP_SLICE CGROUPS "/planbroker.slice"
/* Before Linux 6.12 a refused fork is counted only in the nearest cgroup that counts tasks. A scope
 * goes with its step, so scopes count none, and sit in this slice, which lasts. */
#define STEPS_SLICE "-steps.slice"

enum {
    SYSTEMD_TIMEOUT_MILLISECONDS = 30000,
    LOOK_AGAIN_MILLISECONDS = 2,
    MICROSECONDS_PER_PERCENT = 10000,
};

struct PbGroup {
    PbGroup *parent;
    char *stem;      /* the slice's name without ".slice"; each dash is a level */
    char *directory; /* in the cgroup file system */
    PbLimits limits;
    gboolean requested;
    gboolean started;
    gboolean kept;
    guint64 oom_kills;
    guint64 refused_forks;
    guint64 refused_step_forks;
    guint64 throttled_periods;
};

typedef struct {
    PbGroup *group;
    char *scope;
    pid_t pid;
    gboolean requested;
    gint64 deadline;
} Entry;

static void advance(GTask *task);

static char *read_file(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* The number after `key` in a cgroup's file; 0 where there is none, or it says "max". */
static guint64 read_number(const PbGroup *group, const char *name, const char *key)
{
    g_autofree char *text = read_file(group->directory, name);
    const char *at = strstr(text, key);

    return at ? g_ascii_strtoull(at + strlen(key), NULL, 10) : 0;
}

const char *pb_limits_keep_enforceable(PbLimits *limits)
{
    const struct {
        const char *controller;
        const char *name;
        guint64 *value;
    } kinds[] = {
        {"pids", "tasks", &limits->tasks},
        {"cpu", "cpu_percent", &limits->cpu_percent},
        {"memory", "memory", &limits->memory},
    };
    g_autofree char *text = read_file(CGROUPS, "cgroup.controllers");
    g_auto(GStrv) controllers = g_strsplit_set(text, " \n", -1);
    const char *lacking = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (*kinds[i].value &&
            !g_strv_contains((const char *const *)controllers, kinds[i].controller)) {
            *kinds[i].value = 0;
            lacking = kinds[i].name;
        }
    }
    return lacking;
}

/* The daemon holds the shared connection from its start, so this does not block. */
static void call_systemd(const char *method, GVariant *arguments, GAsyncReadyCallback callback,
                         gpointer data)
{
    g_autoptr(GDBusConnection) bus = g_bus_get_sync(G_BUS_TYPE_SYSTEM, NULL, NULL);

    g_dbus_connection_call(bus, "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
                           "org.freedesktop.systemd1.Manager", method, arguments, NULL,
                           G_DBUS_CALL_FLAGS_NONE, SYSTEMD_TIMEOUT_MILLISECONDS, NULL, callback,
                           data);
}

PbGroup *pb_group_new(PbGroup *parent, const char *job, guint serial, const PbLimits *limits)
{
    PbGroup *group = g_rc_box_new0(PbGroup);

    group->parent = parent ? g_rc_box_acquire(parent) : NULL;
    group->stem = parent ? g_strdup_printf("%s-%u", parent->stem, serial)
                         : g_strdup_printf("planbroker-%s_%u", job, serial);
    group->directory =
        g_strdup_printf("%s/%s.slice", parent ? parent->directory : TOP_SLICE, group->stem);
    group->limits = *limits;
    return group;
}

static void group_clear(gpointer data)
{
    PbGroup *group = data;
    g_autofree char *slice = g_strconcat(group->stem, ".slice", NULL);

    if (group->requested && !group->kept)
        call_systemd("StopUnit", g_variant_new("(ss)", slice, "replace"), NULL, NULL);
    g_clear_pointer(&group->parent, pb_group_unref);
    g_free(group->directory);
    g_free(group->stem);
}

void pb_group_unref(PbGroup *group)
{
    g_rc_box_release_full(group, group_clear);
}

PbLimits pb_group_subtract(const PbGroup *group, PbLimits limits)
{
    for (; group; group = group->parent) {
        limits.memory = group->limits.memory ? 0 : limits.memory;
        limits.cpu_percent = group->limits.cpu_percent ? 0 : limits.cpu_percent;
        limits.tasks = group->limits.tasks ? 0 : limits.tasks;
    }
    return limits;
}

void pb_limits_sweep(void)
{
    g_autoptr(GDir) slices = g_dir_open(TOP_SLICE, 0, NULL);

    for (const char *name; slices && (name = g_dir_read_name(slices));) {
        g_autofree char *directory = g_build_filename(TOP_SLICE, name, NULL);
        g_autofree char *events = read_file(directory, "cgroup.events");

        if (g_str_has_suffix(name, ".slice") && strstr(events, "populated 0"))
            call_systemd("StopUnit", g_variant_new("(ss)", name, "replace"), NULL, NULL);
    }
}

void pb_group_keep(PbGroup *group)
{
    for (; group; group = group->parent)
        group->kept = TRUE;
}

static void on_unit_started(GObject *bus, GAsyncResult *result, gpointer data)
{
    g_autoptr(GTask) task = data;
    GError *error = NULL;
    g_autoptr(GVariant) reply =
        g_dbus_connection_call_finish(G_DBUS_CONNECTION(bus), result, &error);

    if (reply) {
        advance(task);
        return;
    }
    g_dbus_error_strip_remote_error(error);
    g_task_return_error(task, error);
}

static void start_unit(GTask *task, const char *name, GVariantBuilder *properties)
{
    g_variant_builder_add(properties, "(sv)", "CollectMode",
                          g_variant_new_string("inactive-or-failed"));
    call_systemd("StartTransientUnit",
                 g_variant_new("(ssa(sv)a(sa(sv)))", name, "fail", properties, NULL),
                 on_unit_started, g_object_ref(task));
}

static void add_limit(GVariantBuilder *properties, const char *name, guint64 value)
{
    g_variant_builder_add(properties, "(sv)", name, g_variant_new_uint64(value));
}

static void start_slice(GTask *task, PbGroup *group)
{
    g_autoptr(GVariantBuilder) properties = g_variant_builder_new(G_VARIANT_TYPE("a(sv)"));
    g_autofree char *name = g_strconcat(group->stem, ".slice", NULL);
    const PbLimits *limits = &group->limits;

    if (limits->memory) {
        add_limit(properties, "MemoryMax", limits->memory);
        add_limit(properties, "MemorySwapMax", 0);
    }
    if (limits->cpu_percent)
        add_limit(properties, "CPUQuotaPerSecUSec", limits->cpu_percent * MICROSECONDS_PER_PERCENT);
    if (limits->tasks)
        add_limit(properties, "TasksMax", limits->tasks);
    group->requested = TRUE;
    start_unit(task, name, properties);
}

static void start_scope(GTask *task, Entry *entry)
{
    g_autoptr(GVariantBuilder) properties = g_variant_builder_new(G_VARIANT_TYPE("a(sv)"));
    g_autofree char *slice = entry->group ? g_strconcat(entry->group->stem, STEPS_SLICE, NULL)
                                          : g_strdup("planbroker.slice");
    const guint32 pid = (guint32)entry->pid;

    g_variant_builder_add(properties, "(sv)", "Slice", g_variant_new_string(slice));
    g_variant_builder_add(properties, "(sv)", "PIDs",
                          g_variant_new_fixed_array(G_VARIANT_TYPE_UINT32, &pid, 1, sizeof pid));
    if (entry->group) {
        g_variant_builder_add(properties, "(sv)", "TasksAccounting", g_variant_new_boolean(FALSE));
        add_limit(properties, "TasksMax", G_MAXUINT64);
    }
    entry->requested = TRUE;
    start_unit(task, entry->scope, properties);
}

static gboolean is_enforced(const PbGroup *group)
{
    const PbLimits *limits = &group->limits;

    return (!limits->memory || read_number(group, "memory.max", "")) &&
           (!limits->cpu_percent || read_number(group, "cpu.max", "")) &&
           (!limits->tasks || read_number(group, "pids.max", ""));
}

/* The outermost group whose slice does not hold its limits yet, or NULL. */
static PbGroup *find_unstarted(PbGroup *group)
{
    PbGroup *outer = group ? find_unstarted(group->parent) : NULL;

    if (!group || outer)
        return outer;
    group->started = group->started || (group->requested && is_enforced(group));
    return group->started ? NULL : group;
}

static gboolean has_entered(const Entry *entry)
{
    g_autofree char *process = g_strdup_printf("/proc/%d", entry->pid);
    g_autofree char *cgroups = read_file(process, "cgroup");

    return strstr(cgroups, entry->scope) != NULL;
}

static void look_again(gpointer task)
{
    advance(task);
    g_object_unref(task);
}

/* systemd answers before it acts, and ignores a limit that it cannot set. So after each request
 * this waits for the kernel's own files to agree. */
static void advance(GTask *task)
{
    Entry *entry = g_task_get_task_data(task);
    PbGroup *unstarted = find_unstarted(entry->group);

    if (g_task_return_error_if_cancelled(task))
        return;
    if (unstarted && !unstarted->requested)
        start_slice(task, unstarted);
    else if (!unstarted && !entry->requested)
        start_scope(task, entry);
    else if (!unstarted && has_entered(entry))
        g_task_return_boolean(task, TRUE);
    else if (g_get_monotonic_time() > entry->deadline)
        g_task_return_new_error(task, PB_ERROR, PB_ERROR_FAILED, "the unit never took effect");
    else
        g_timeout_add_once(LOOK_AGAIN_MILLISECONDS, look_again, g_object_ref(task));
}

static void entry_free(gpointer data)
{
    Entry *entry = data;

    g_clear_pointer(&entry->group, pb_group_unref);
    g_free(entry->scope);
    g_free(entry);
}

void pb_group_enter_async(PbGroup *group, const char *job, const char *name, pid_t pid,
                          GCancellable *cancellable, GAsyncReadyCallback callback, gpointer data)
{
    g_autoptr(GTask) task = g_task_new(NULL, cancellable, callback, data);
    const Entry entry = {
        .group = group ? g_rc_box_acquire(group) : NULL,
        .scope = g_strdup_printf("planbroker-%s-%s.scope", job, name),
        .pid = pid,
        .deadline = g_get_monotonic_time() + SYSTEMD_TIMEOUT_MILLISECONDS * G_TIME_SPAN_MILLISECOND,
    };

    g_task_set_task_data(task, g_memdup2(&entry, sizeof entry), entry_free);
    advance(task);
}

gboolean pb_group_enter_finish(GAsyncResult *result, GError **error)
{
    return g_task_propagate_boolean(G_TASK(result), error);
}

static gboolean has_grown(guint64 *seen, guint64 now)
{
    const gboolean grown = now > *seen;

    *seen = now;
    return grown;
}

static gboolean had_fork_refused(PbGroup *group)
{
    g_autofree char *events = g_strconcat(group->stem, STEPS_SLICE "/pids.events", NULL);

    return has_grown(&group->refused_step_forks, read_number(group, events, "max "));
}

const char *pb_group_take_hit(PbGroup *group)
{
    gboolean memory = FALSE;
    gboolean tasks = group && had_fork_refused(group);
    gboolean cpu = FALSE;

    for (; group; group = group->parent) {
        const PbLimits *limits = &group->limits;

        memory |= limits->memory &&
                  has_grown(&group->oom_kills, read_number(group, "memory.events", "oom_kill "));
        tasks |= limits->tasks &&
                 has_grown(&group->refused_forks, read_number(group, "pids.events", "max "));
        cpu |= limits->cpu_percent && has_grown(&group->throttled_periods,
                                                read_number(group, "cpu.stat", "nr_throttled "));
    }
    return memory ? "memory" : tasks ? "tasks" : cpu ? "cpu_percent" : NULL;
}
