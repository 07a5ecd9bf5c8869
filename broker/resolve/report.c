#include "resolve/report.h"

#include "base/json.h"
#include "base/text.h"
#include "resolve/resolve.h"
#include "spawn/diff.h"

#include <grp.h>
#include <string.h>
#include <sys/stat.h>

enum {
    GROUP_BYTES = 65536,
    MAX_FILE_CAVEATS = 20,
};

static gboolean may(const PbReporter *reporter, const PbDelta *delta, PbImageFlags for_all,
                    PbImageFlags for_requester)
{
    return reporter->sees_all || pb_delta_is_exposed(delta, for_all) ||
           (reporter->viewer == pb_copies_get_owner(reporter->copies) &&
            pb_delta_is_exposed(delta, for_requester));
}

gboolean pb_report_may_see(const PbReporter *reporter, const PbDelta *delta)
{
    return may(reporter, delta, PB_IMAGE_SEEN_BY_ALL, PB_IMAGE_SEEN_BY_REQUESTER);
}

/* Whether the looks were about a file's content. */
static gboolean has_content(const PbDelta *delta)
{
    const PbImageHeader *before = &delta->before->header;
    const PbImageHeader *after = &delta->after->header;

    return (S_ISREG(before->mode) || S_ISREG(after->mode)) &&
           !(before->flags & after->flags & PB_IMAGE_BARE &&
             !((before->flags | after->flags) & PB_IMAGE_HASHED));
}

gboolean pb_report_withholds(const PbReporter *reporter, const PbDelta *delta)
{
    return !pb_report_may_see(reporter, delta) ||
           (has_content(delta) &&
            !may(reporter, delta, PB_IMAGE_READ_BY_ALL, PB_IMAGE_READ_BY_REQUESTER));
}

static const char *name_type(mode_t mode)
{
    return S_ISREG(mode)    ? "file"
           : S_ISDIR(mode)  ? "directory"
           : S_ISLNK(mode)  ? "link"
           : S_ISFIFO(mode) ? "fifo"
           : S_ISSOCK(mode) ? "socket"
                            : "device";
}

static char *name_owner(uid_t uid)
{
    g_autoptr(PbAccount) account = pb_resolve_uid(uid);

    return account ? g_strdup(account->name) : g_strdup_printf("%u", uid);
}

static char *name_group(gid_t gid)
{
    g_autofree char *buffer = g_malloc(GROUP_BYTES);
    struct group entry;
    struct group *found = NULL;

    getgrgid_r(gid, &entry, buffer, GROUP_BYTES, &found);
    return found ? g_strdup(entry.gr_name) : g_strdup_printf("%u", gid);
}

static char *get_target(const PbImageItem *state)
{
    return S_ISLNK(state->header.mode) ? g_strndup(state->content, state->header.content_bytes)
                                       : NULL;
}

void pb_report_write_state(GString *out, const char *name, const PbImageItem *state)
{
    if (!state->header.mode)
        return;

    g_autofree char *owner = name_owner(state->header.uid);
    g_autofree char *group = name_group(state->header.gid);
    g_autofree char *mode = g_strdup_printf("%04o", state->header.mode & ALLPERMS);
    g_autofree char *target = get_target(state);
    pb_json_begin_object(out, name);
    pb_json_add_string(out, "type", name_type(state->header.mode));
    pb_json_add_string(out, "owner", owner);
    pb_json_add_string(out, "group", group);
    pb_json_add_string(out, "mode", mode);
    pb_json_add_string(out, "target", target);
    pb_json_end_object(out);
}

static void append_owner(GString *out, const PbImageHeader *header)
{
    g_autofree char *owner = name_owner(header->uid);
    g_autofree char *group = name_group(header->gid);

    g_string_append_printf(out, "%s:%s", owner, group);
}

static void append_state(GString *out, const PbImageItem *state)
{
    g_autofree char *target = get_target(state);

    g_string_append_printf(out, "%s ", name_type(state->header.mode));
    append_owner(out, &state->header);
    if (target)
        pb_text_append_word(g_string_append(out, " -> "), target, PB_TEXT_PLAIN);
    else
        g_string_append_printf(out, " %04o", state->header.mode & ALLPERMS);
}

static GString *begin_part(GString *out, const char *words)
{
    return g_string_append(g_string_append(out, out->len ? ", " : ""), words);
}

static void append_states(GString *out, const PbImageItem *from, const PbImageItem *to,
                          gboolean is_reversed)
{
    if (!from->header.mode) {
        append_state(begin_part(out, is_reversed ? "comes back: " : "created: "), to);
    } else if (!to->header.mode) {
        append_state(begin_part(out, is_reversed ? "goes: " : "removed: "), from);
    } else {
        append_state(out, from);
        if (from->header.mode != to->header.mode || from->header.uid != to->header.uid ||
            from->header.gid != to->header.gid ||
            (S_ISLNK(to->header.mode) && !pb_state_has_same_content(from, to)))
            append_state(g_string_append(out, is_reversed ? " becomes " : " became "), to);
        if (from->header.attribute_bytes != to->header.attribute_bytes ||
            memcmp(from->attributes, to->attributes, to->header.attribute_bytes) != 0)
            begin_part(out, "other attributes");
    }
}

/* Empty for anything but a file. */
static GBytes *read_text(const PbReporter *reporter, const PbImageItem *state)
{
    if (!S_ISREG(state->header.mode))
        return g_bytes_new_static("", 0);
    return state->header.size <= PB_MAX_DIFFED_BYTES ? pb_copies_read(reporter->copies, state)
                                                     : NULL;
}

/* Returns why there is none, or NULL. */
static const char *make_diff(PbReporter *reporter, const PbImageItem *from, const PbImageItem *to,
                             char **hunks)
{
    const gboolean has_room = reporter->diff_bytes < PB_MAX_REPORTED_DIFF_BYTES;
    g_autoptr(GBytes) old = has_room ? read_text(reporter, from) : NULL;
    g_autoptr(GBytes) new = old ? read_text(reporter, to) : NULL;

    *hunks = new ? pb_diff_texts(old, new) : NULL;
    reporter->diff_bytes += *hunks ? strlen(*hunks) : 0;
    if (new && !*hunks)
        return "binary content";
    if (*hunks && reporter->diff_bytes <= PB_MAX_REPORTED_DIFF_BYTES &&
        (!reporter->hunks_left || pb_hunks_take_room(*hunks, reporter->hunks_left)))
        return NULL;
    g_clear_pointer(hunks, g_free);
    return "content too large to show";
}

char *pb_report_describe(PbReporter *reporter, const PbDelta *delta, char **hunks)
{
    const PbImageItem *from = reporter->is_reversed ? delta->after : delta->before;
    const PbImageItem *to = reporter->is_reversed ? delta->before : delta->after;
    GString *out = g_string_new(NULL);
    const char *note = NULL;

    *hunks = NULL;
    append_states(out, from, to, reporter->is_reversed);
    /* Not even whether it is the same. */
    if (pb_report_withholds(reporter, delta))
        note = "private content";
    else if (has_content(delta))
        note = pb_state_has_same_content(from, to) ? "same content"
                                                   : make_diff(reporter, from, to, hunks);
    if (note)
        begin_part(out, note);
    return g_string_free(out, FALSE);
}

/* Takes `name`. */
static void add_caveat(GPtrArray *caveats, const char *part, char *name, const char *cause)
{
    g_autofree char *sentence = g_strdup_printf("No undo for %s%s: %s.", part, name, cause);

    if (caveats->len < MAX_FILE_CAVEATS &&
        !g_ptr_array_find_with_equal_func(caveats, sentence, g_str_equal, NULL))
        g_ptr_array_add(caveats, g_steal_pointer(&sentence));
    else if (caveats->len == MAX_FILE_CAVEATS)
        g_ptr_array_add(caveats, g_strdup("No undo for still more files."));
    g_free(name);
}

GPtrArray *pb_report_list_caveats(const PbCopies *copies)
{
    const GArray *gaps = pb_deltas_get_gaps(pb_copies_get_deltas(copies));
    g_autoptr(GPtrArray) deltas = pb_deltas_list(pb_copies_get_deltas(copies));
    g_autoptr(GHashTable) parted = pb_deltas_find_parted(pb_copies_get_deltas(copies));
    GPtrArray *caveats = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    GVariantIter deeds;
    const char *deed;
    guint32 step;

    for (guint i = 0; i < gaps->len; i++)
        add_caveat(caveats, "", pb_text_quote(g_array_index(gaps, PbGap, i).named),
                   pb_gap_explain(g_array_index(gaps, PbGap, i).problem));
    for (guint i = 0; i < deltas->len; i++) {
        const PbDelta *delta = deltas->pdata[i];

        if (delta->flaw)
            add_caveat(caveats, "", pb_delta_name_publicly(delta), pb_flaw_explain(delta->flaw));
        else if (caveats->len <= MAX_FILE_CAVEATS && g_hash_table_contains(parted, delta))
            add_caveat(caveats, "the other hard links of ", pb_delta_name_publicly(delta),
                       "it comes back as a file of its own");
    }
    g_variant_iter_init(&deeds, pb_copies_get_deeds(copies));
    while (g_variant_iter_next(&deeds, "(u&s)", &step, &deed))
        g_ptr_array_add(caveats, g_strdup_printf("No undo for its step %u: %s", step, deed));
    if (pb_copies_were_cut_off(copies))
        g_ptr_array_add(caveats, g_strdup("The job was cut off, so what others did to its files "
                                          "afterwards may count as its own work."));
    return caveats;
}
