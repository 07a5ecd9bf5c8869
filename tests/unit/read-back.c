#include "tests/unit/read-back.h"

#include <string.h>

/* Both sides write down a meaning as a list of facts: a NUL, a name, "=" and a value. */
G_GNUC_PRINTF(3, 4) static void note(GString *meaning, const char *name, const char *format, ...)
{
    va_list arguments;

    g_string_append_c(meaning, '\0');
    g_string_append_c(g_string_append(meaning, name), '=');
    va_start(arguments, format);
    g_string_append_vprintf(meaning, format, arguments);
    va_end(arguments);
}

static void note_word(GString *meaning, const char *name, const char *word)
{
    if (word)
        g_string_append(
            g_string_append_c(g_string_append(g_string_append_c(meaning, '\0'), name), '='), word);
}

/* What the plan would do */

static void describe_account(GString *meaning, const PbAccount *account)
{
    note_word(meaning, account->is_root ? "root" : "user", account->name);
}

static void describe_operation(GString *meaning, const PbStep *step)
{
    const PbNode *node = step->node;

    note_word(meaning, "operation", pb_step_get_operation(step));
    note_word(meaning, "path", step->path);
    if (node->op == PB_OP_WRITE_FILE) {
        note(meaning, "replace", "%d", node->replace);
        if (node->mode != PB_MODE_UNSET || !node->replace)
            note(meaning, "mode", "%u", node->mode == PB_MODE_UNSET ? 0644 : (guint)node->mode);
    }
    for (gsize i = 0; node->words && node->words[i]; i++)
        note_word(meaning, "item", node->words[i]);
    note_word(meaning, "to", node->name);
}

static void describe_step(GString *meaning, const PbStep *step)
{
    const PbContext *context = step->context;
    g_autofree char *flags = pb_flags_join(step->flags, ", ");

    note(meaning, "step", "%u", step->number);
    describe_account(meaning, step->account);
    note_word(meaning, "flags", flags);
    if (!step->command)
        describe_operation(meaning, step);
    for (gsize i = 0; step->command && step->command[i]; i++)
        note_word(meaning, "argument", step->command[i]);
    note_word(meaning, "directory", step->command ? context->directory : NULL);
    if (context->workspace) {
        note_word(meaning, "sandbox", context->workspace);
        note(meaning, "network", "%d", context->network);
    }
    for (gsize i = 0; step->command && context->environment[i]; i++)
        note_word(meaning, "variable", context->environment[i]);
    note_word(meaning, "-", step->node->old);
    note_word(meaning, step->node->old ? "+" : "|", step->node->text);
}

static void describe_file(GString *meaning, const PbFile *file)
{
    note_word(meaning, "file", file->path);
    note(meaning, "mode", "%d", file->mode);
    describe_account(meaning, file->account);
    note_word(meaning, "sandbox", file->context->workspace);
}

static void note_limits(GString *meaning, const PbLimits *limits)
{
    const guint64 values[] = {limits->memory, limits->cpu_percent, limits->tasks, limits->seconds};

    for (gsize i = 0; i < G_N_ELEMENTS(values); i++)
        note(meaning, "limit", "%" G_GUINT64_FORMAT, values[i]);
}

static void note_codes(GString *meaning, const guint8 *accepted)
{
    note_word(meaning, "codes", "");
    for (guint code = 0; code < PB_EXIT_CODES; code++)
        g_string_append_c(meaning, accepted[code] ? 'y' : 'n');
}

static void describe_flow(GString *meaning, const PbPlan *plan, const PbFlow *flow, guint depth)
{
    const PbNode *node = flow->node;

    note(meaning, "depth", "%u", depth);
    switch (flow->kind) {
    case PB_FLOW_STEP:
        describe_step(meaning, pb_plan_get_step(plan, flow->first_step));
        break;
    case PB_FLOW_SEQ:
        note_word(meaning, "join", "seq");
        break;
    case PB_FLOW_ALT:
        note_word(meaning, "join", "alt");
        break;
    case PB_FLOW_EACH:
        note_word(meaning, "join", "each");
        break;
    case PB_FLOW_PIPE:
        note_word(meaning, "join", node->pipefail ? "pipefail" : "pipe");
        break;
    case PB_FLOW_FINALLY:
        note_word(meaning, "join", "do");
        break;
    case PB_FLOW_REDIRECT:
        note(meaning, "redirect", "%d to %d", node->streams, node->target);
        break;
    case PB_FLOW_INPUT:
        note(meaning, "input", "%d", node->input);
        note_word(meaning, "|", node->text);
        break;
    case PB_FLOW_ACCEPT:
        note_codes(meaning, node->accepted);
        break;
    case PB_FLOW_LIMITS:
        note_limits(meaning, &node->limits);
        break;
    case PB_FLOW_EXIT:
        note(meaning, "exit", "%d", node->status);
        break;
    case PB_FLOW_BLOCK:
        note_word(meaning, "join", "block");
        break;
    case PB_FLOW_LET:
    case PB_FLOW_CAPTURE:
    case PB_FLOW_TEST:
    case PB_FLOW_STATUS:
    case PB_FLOW_IF:
    case PB_FLOW_FOR:
    case PB_FLOW_WHILE:
    case PB_FLOW_KEEP:
        g_assert_not_reached();
    }
    if (flow->file != PB_NO_FILE)
        describe_file(meaning, pb_plan_get_file(plan, (guint)flow->file));
    for (guint i = 0; i < flow->children->len; i++) {
        if (flow->kind == PB_FLOW_FINALLY && i == 1) {
            note(meaning, "depth", "%u", depth);
            note_word(meaning, "join", "cleanup");
        }
        describe_flow(meaning, plan, pb_flow_child(flow, i), depth + 1);
    }
}

/* What the text says */

typedef struct {
    GString *meaning;
    const char *at;
    GString *word;
    GString *directory;
    char mark; /* of the line before, if that was a line of text */
} Reader;

static gboolean take(Reader *reader, const char *words)
{
    const gboolean found = strncmp(reader->at, words, strlen(words)) == 0;

    reader->at += found ? strlen(words) : 0;
    return found;
}

static void expect(Reader *reader, const char *words)
{
    if (!take(reader, words))
        g_error("expected \"%s\" at \"%.200s\"", words, reader->at);
}

static guint64 read_number(Reader *reader, guint base)
{
    g_assert_true(g_ascii_isdigit(*reader->at));
    return g_ascii_strtoull(reader->at, (char **)&reader->at, base);
}

static void read_escaped(Reader *reader, char end, GString *out)
{
    while (*reader->at != end) {
        const int digits = take(reader, "\\x")   ? 2
                           : take(reader, "\\u") ? 4
                           : take(reader, "\\U") ? 8
                                                 : 0;
        gunichar character = 0;

        for (int i = 0; i < digits; i++)
            character = character * 16 + (gunichar)g_ascii_xdigit_value(*reader->at++);
        g_assert_cmpint(*reader->at, !=, '\0');
        if (digits > 0)
            g_string_append_unichar(out, character);
        else if (take(reader, "\\n"))
            g_string_append_c(out, '\n');
        else if (take(reader, "\\t"))
            g_string_append_c(out, '\t');
        else
            g_string_append_c(out, (take(reader, "\\"), *reader->at++));
    }
}

static const char *read_word(Reader *reader)
{
    const gsize bare = strspn(reader->at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_@%+=:,./-");
    const gsize length = bare ? bare : strcspn(reader->at + 1, "'\n");

    g_string_truncate(reader->word, 0);
    if (take(reader, "$'")) {
        read_escaped(reader, '\'', reader->word);
    } else {
        expect(reader, bare ? "" : "'");
        g_string_append_len(reader->word, reader->at, (gssize)length);
        reader->at += length;
    }
    expect(reader, bare ? "" : "'");
    return reader->word->str;
}

/* A bare word can hold a comma or a colon too, so the last one of those is the sentence's. */
static const char *read_word_before(Reader *reader, char punctuation)
{
    read_word(reader);
    if (reader->at[-1] == punctuation && strncmp(reader->at, " (", 2) != 0) {
        g_string_truncate(reader->word, reader->word->len - 1);
        reader->at--;
    }
    return reader->word->str;
}

static void read_words(Reader *reader, const char *name)
{
    do
        note_word(reader->meaning, name, read_word(reader));
    while (strncmp(reader->at, " (", 2) != 0 && take(reader, " "));
}

static void read_until(Reader *reader, const char *name, const char *end)
{
    const int length = (int)strcspn(reader->at, (const char[]){end[0], '\0'});

    note(reader->meaning, name, "%.*s", length, reader->at);
    reader->at += length;
    expect(reader, end);
}

static void read_account(Reader *reader)
{
    if (take(reader, "[ROOT as ")) {
        note_word(reader->meaning, "root", read_word(reader));
    } else if (take(reader, "[ROOT")) {
        note_word(reader->meaning, "root", "root");
    } else {
        expect(reader, "[as ");
        note_word(reader->meaning, "user", read_word(reader));
    }
    expect(reader, "]");
}

static void read_operation(Reader *reader)
{
    take(reader, "workspace ");
    read_until(reader, "operation", "} ");
    note_word(reader->meaning, "path", read_word(reader));
    if (take(reader, " (create")) {
        note(reader->meaning, "replace", "%d", take(reader, " or replace"));
        if (take(reader, ", mode "))
            note(reader->meaning, "mode", "%u", (guint)read_number(reader, 8));
        expect(reader, ")");
    }
    if (take(reader, " (items) "))
        read_words(reader, "item");
    if (take(reader, " (to) "))
        note_word(reader->meaning, "to", read_word(reader));
}

static void read_step(Reader *reader)
{
    note(reader->meaning, "step", "%u", (guint)read_number(reader, 10));
    expect(reader, ". ");
    read_account(reader);
    expect(reader, " ");
    if (take(reader, "("))
        read_until(reader, "flags", ") ");
    else
        note_word(reader->meaning, "flags", "");
    if (take(reader, "{")) {
        read_operation(reader);
        return;
    }
    read_words(reader, "argument");

    const gboolean own = take(reader, " (in ");
    note_word(reader->meaning, "directory", own ? read_word(reader) : reader->directory->str);
    expect(reader, own ? ")" : "");
}

static void read_file(Reader *reader)
{
    note_word(reader->meaning, "file", read_word_before(reader, ','));
    note(reader->meaning, "mode", "%d",
         take(reader, " (truncate)") ? PB_FILE_TRUNCATE
         : take(reader, " (append)") ? PB_FILE_APPEND
                                     : PB_FILE_READ);
    expect(reader, ", opened ");
    read_account(reader);
    if (take(reader, " in the sandbox on "))
        note_word(reader->meaning, "sandbox", read_word_before(reader, ':'));
    if (take(reader, " (umask ") && read_number(reader, 8) <= 0777)
        expect(reader, ")");
}

static void read_redirect(Reader *reader)
{
    const PbStreams streams = take(reader, "stdout and stderr") ? PB_STREAMS_BOTH
                              : take(reader, "stdout")          ? PB_STREAMS_STDOUT
                                                                : PB_STREAMS_STDERR;

    expect(reader, streams == PB_STREAMS_STDERR ? "stderr to " : " to ");

    const PbTarget target = take(reader, "nowhere")  ? PB_TARGET_DEV_NULL
                            : take(reader, "stdout") ? PB_TARGET_STDOUT
                            : take(reader, "stderr") ? PB_TARGET_STDERR
                                                     : PB_TARGET_FILE;
    note(reader->meaning, "redirect", "%d to %d", streams, target);
    if (target == PB_TARGET_FILE)
        read_file(reader);
}

static void read_input(Reader *reader)
{
    const PbInputSource input = take(reader, "this text")                  ? PB_INPUT_TEXT
                                : take(reader, "the requester, not shown") ? PB_INPUT_REQUESTER
                                                                           : PB_INPUT_FILE;

    note(reader->meaning, "input", "%d", input);
    if (input == PB_INPUT_FILE)
        read_file(reader);
}

static void read_codes(Reader *reader)
{
    guint8 accepted[PB_EXIT_CODES] = {0};

    if (take(reader, "if this fails"))
        memset(accepted + 1, TRUE, PB_EXIT_CODES - 1);
    while (take(reader, "on exit code ") || take(reader, ", ")) {
        const guint64 first = read_number(reader, 10);
        const guint64 last = take(reader, " to ") ? read_number(reader, 10) : first;

        g_assert_true(first <= last && last < PB_EXIT_CODES);
        memset(accepted + first, TRUE, last - first + 1);
    }
    note_codes(reader->meaning, accepted);
}

static guint64 read_limit(Reader *reader, const char *name, const char *unit)
{
    guint64 value = take(reader, name) ? read_number(reader, 10) : 0;

    if (value && take(reader, " MiB"))
        value <<= 20;
    else if (value)
        expect(reader, unit);
    take(reader, ",");
    return value;
}

static void read_limits(Reader *reader)
{
    PbLimits limits;

    limits.memory = read_limit(reader, " memory ", " bytes");
    limits.cpu_percent = read_limit(reader, " CPU ", "%");
    limits.tasks = read_limit(reader, " tasks ", "");
    limits.seconds = read_limit(reader, " time ", " s");
    note_limits(reader->meaning, &limits);
}

static void read_heading(Reader *reader)
{
    static const char *const JOINS[][2] = {
        {"in order, stopping at the first failure", "seq"},
        {"in order, stopping at the first success", "alt"},
        {"in order, whatever fails", "each"},
        {"pipe, failing if a stage fails", "pipefail"},
        {"pipe, with the last stage's status", "pipe"},
        {"a block, which an exit leaves", "block"},
        {"first", "do"},
        {"and however that ends", "cleanup"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(JOINS); i++) {
        if (take(reader, JOINS[i][0])) {
            note_word(reader->meaning, "join", JOINS[i][1]);
            return;
        }
    }
    if (take(reader, "input from "))
        read_input(reader);
    else if (take(reader, "succeeding only "))
        read_codes(reader);
    else if (take(reader, "within the limits"))
        read_limits(reader);
    else
        read_redirect(reader);
}

/* Returns whether the line was one that adds to the step or heading above it. */
static gboolean read_detail(Reader *reader, char mark_before)
{
    if (strchr("|+-", *reader->at)) {
        reader->mark = *reader->at++;
        if (reader->mark != mark_before)
            note_word(reader->meaning, (const char[]){reader->mark, '\0'}, "");
        expect(reader, " ");
        read_escaped(reader, '\n', reader->meaning);
        g_string_append_c(reader->meaning, '\n');
    } else if (mark_before && take(reader, "(no newline at the end)")) {
        g_string_truncate(reader->meaning, reader->meaning->len - 1);
    } else if (take(reader, "(empty)")) {
        note_word(reader->meaning, "|", "");
    } else if (take(reader, "(nothing in its place)")) {
        note_word(reader->meaning, "+", "");
    } else if (take(reader, "umask ")) {
        read_number(reader, 8);
    } else if (take(reader, "env ")) {
        read_until(reader, "variable", "=");
        g_string_append(g_string_append_c(reader->meaning, '='), read_word(reader));
    } else if (take(reader, "sandbox on ")) {
        note_word(reader->meaning, "sandbox", read_word_before(reader, ','));
        note(reader->meaning, "network", "%d", take(reader, ", WITH") || !take(reader, ", no"));
        expect(reader, " network");
    } else {
        return FALSE;
    }
    return TRUE;
}

static void read_line(Reader *reader)
{
    const gsize indent = strspn(reader->at, " ");
    const char mark_before = reader->mark;

    reader->at += indent;
    reader->mark = '\0';
    if (!read_detail(reader, mark_before)) {
        g_assert_cmpuint(indent % 2, ==, 0);
        note(reader->meaning, "depth", "%zu", indent / 2);
        if (g_ascii_isdigit(*reader->at)) {
            read_step(reader);
        } else if (take(reader, "exit with the last status")) {
            note(reader->meaning, "exit", "%d", PB_LAST_STATUS);
        } else if (take(reader, "exit with status ")) {
            note(reader->meaning, "exit", "%d", (int)read_number(reader, 10));
        } else {
            read_heading(reader);
            expect(reader, ":");
        }
    }
    expect(reader, "\n");
}

static void assert_whole_reads_back(const PbPlan *plan, const char *rendering)
{
    g_autoptr(GString) meant = g_string_new(NULL);
    g_autoptr(GString) said = g_string_new(NULL);
    g_autoptr(GString) word = g_string_new(NULL);
    g_autoptr(GString) directory = g_string_new("/");
    Reader reader = {said, rendering, word, directory};

    if (g_str_has_prefix(rendering, "for at most ") || g_str_has_prefix(rendering, "with umask "))
        reader.at = strchr(rendering, '\n') + 1;
    if (!g_str_has_prefix(reader.at, "in order") && take(&reader, "in ")) {
        g_string_assign(directory, read_word_before(&reader, ':'));
        expect(&reader, ":\n");
    }
    while (*reader.at)
        read_line(&reader);
    describe_flow(meant, plan, pb_plan_get_flow(plan), 0);
    if (!g_string_equal(meant, said))
        g_error("this does not say what its plan does:\n%s", rendering);
}

static gboolean has_logic(const PbFlow *flow)
{
    gboolean found = flow->kind > PB_FLOW_BLOCK || (flow->kind >= PB_FLOW_EXIT && flow->node->name);

    for (const PbNode *node = flow->node; node; node = node->parent)
        found |= node->secrecy != PB_SECRECY_NONE;
    for (guint i = 0; i < flow->children->len; i++)
        found |= has_logic(pb_flow_child(flow, i));
    return found;
}

static void assert_steps_read_back(const PbPlan *plan, const char *rendering)
{
    g_autoptr(GString) meant = g_string_new(NULL);
    g_autoptr(GString) said = g_string_new(NULL);
    g_autoptr(GString) word = g_string_new(NULL);

    for (Reader reader = {said, rendering, word}; *reader.at;
         reader.at = strchr(reader.at, '\n') + 1) {
        reader.at += strspn(reader.at, " ");
        if (!g_ascii_isdigit(*reader.at))
            continue;
        note(said, "step", "%u", (guint)read_number(&reader, 10));
        if (take(&reader, ". ") && *reader.at == '[')
            read_account(&reader);
    }
    for (guint i = 0; i < pb_plan_count_steps(plan); i++) {
        const PbWork work = pb_plan_get_step(plan, i)->work;

        note(meant, "step", "%u", i + 1);
        if (work != PB_WORK_READ && work != PB_WORK_PRINT)
            describe_account(meant, pb_plan_get_step(plan, i)->account);
    }
    if (!g_string_equal(meant, said))
        g_error("this does not say which steps its plan has:\n%s", rendering);
}

void pbt_assert_reads_back(const PbPlan *plan, const char *rendering)
{
    if (pb_plan_get_compiled(plan)->computes || has_logic(pb_plan_get_flow(plan)))
        assert_steps_read_back(plan, rendering);
    else
        assert_whole_reads_back(plan, rendering);
}
