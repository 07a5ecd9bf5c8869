#include "plan/language/evaluate.h"

#include "base/error.h"
#include "common/pattern.h"
#include "plan/language/bounds.h"
#include "plan/language/texts.h"

#include <locale.h>
#include <string.h>

#define USUAL_SEPARATORS " \t\n"

enum {
    WORK_PER_PATTERN_BYTE = 16, /* for the memory that a pattern takes */
};

/* The words of a shell's word, as they grow. */
typedef struct {
    PbApplication out;
    GString *field;
    gboolean exists;       /* "" is a field, but nothing at all is none */
    gboolean after_blanks; /* which ended the last field, and belong to a separator that follows */
} Fields;

static const PbExpression *get_argument(const PbExpression *call, guint index)
{
    return call->arguments->pdata[index];
}

PbEvaluation pb_evaluation_begin(const PbValues *values, GError **error)
{
    return (PbEvaluation){values, PB_MAX_EVALUATION_WORK, error};
}

static gboolean add_text(PbApplication *out, const char *text, PbWant want)
{
    return pb_application_add(out,
                              want == PB_WANT_PATTERN ? pb_pattern_escape(text) : g_strdup(text));
}

static gpointer open_utf8(gpointer unused)
{
    return newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* A character is UTF-8 here, so that every client and the daemon get the same result. */
static gboolean apply(const PbFunction *function, PbApplication *application)
{
    static GOnce once = G_ONCE_INIT;
    const locale_t before = uselocale(g_once(&once, open_utf8, NULL));
    const gboolean good = function->apply(application);

    uselocale(before);
    return good;
}

static gboolean add_all(PbApplication *out, const GPtrArray *words, PbWant want)
{
    gboolean good = TRUE;

    for (guint i = 0; good && words && i < words->len; i++)
        good = add_text(out, words->pdata[i], want);
    return good;
}

static char *evaluate_joined(PbEvaluation *evaluation, const PbExpression *expression, PbWant want)
{
    g_autoptr(GPtrArray) words = pb_evaluate_list(evaluation, expression, want);

    return words ? pb_strings_glue(words, " ") : NULL;
}

static void end_field(Fields *fields)
{
    if (fields->exists && *fields->out.work >= 0)
        pb_application_add(&fields->out, g_strdup(fields->field->str));
    g_string_truncate(fields->field, 0);
    fields->exists = fields->after_blanks = FALSE;
}

static void add_to_field(Fields *fields, const char *text, gsize length)
{
    g_string_append_len(fields->field, text, (gssize)length);
    fields->exists = TRUE;
    fields->after_blanks = FALSE;
}

static void split_text(Fields *fields, const char *text, const char *separators)
{
    gboolean separates[G_MAXUINT8 + 1] = {FALSE};

    *fields->out.work -= (gssize)strlen(separators);
    for (; *separators; separators++)
        separates[(guchar)*separators] = TRUE;
    for (; *text && *fields->out.work >= 0; text++) {
        const gboolean ends_field = fields->exists || fields->after_blanks;

        if (!separates[(guchar)*text]) {
            add_to_field(fields, text, 1);
        } else if (strchr(USUAL_SEPARATORS, *text)) {
            end_field(fields);
            fields->after_blanks = ends_field;
        } else {
            fields->exists |= !fields->after_blanks;
            end_field(fields);
        }
    }
}

static gboolean choose(PbEvaluation *evaluation, const PbExpression **expression)
{
    while ((*expression)->function && (*expression)->function->form == PB_FORM_IF) {
        g_autofree char *condition = pb_evaluate_text(evaluation, get_argument(*expression, 0));

        if (!condition)
            return FALSE;
        *expression = get_argument(*expression, pb_text_is_true(condition) ? 1 : 2);
    }
    return TRUE;
}

static gboolean add_piece(PbEvaluation *evaluation, Fields *fields, const PbExpression *piece,
                          PbWant want)
{
    if (!choose(evaluation, &piece))
        return FALSE;

    const PbForm form = piece->function ? piece->function->form : PB_FORM_PLAIN;
    const gboolean splits = form == PB_FORM_SPLIT;
    gboolean good = TRUE;

    if (form == PB_FORM_WORD) {
        good = (evaluation->work -= PB_WORD_OVERHEAD_BYTES) >= 0;
        for (guint i = 0; good && i < piece->arguments->len; i++)
            good = add_piece(evaluation, fields, get_argument(piece, i), want);
        return good;
    }

    g_autoptr(GPtrArray) words =
        splits ? pb_evaluate_list(evaluation, get_argument(piece, 0), PB_WANT_TEXT)
               : pb_evaluate_list(evaluation, piece, want);
    g_autofree char *separators = words && splits && piece->arguments->len > 1
                                      ? pb_evaluate_text(evaluation, get_argument(piece, 1))
                                      : g_strdup(USUAL_SEPARATORS);

    for (guint i = 0; words && separators && i < words->len && evaluation->work >= 0; i++) {
        if (i > 0)
            end_field(fields);
        if (splits)
            split_text(fields, words->pdata[i], separators);
        else
            add_to_field(fields, words->pdata[i], strlen(words->pdata[i]));
    }
    return words && separators;
}

static gboolean add_word(PbEvaluation *evaluation, PbApplication *out, const PbExpression *word,
                         PbWant want)
{
    g_autoptr(GString) field = g_string_new(NULL);
    Fields fields = {*out, field};
    const gboolean good = add_piece(evaluation, &fields, word, want);

    end_field(&fields);
    return good;
}

static gboolean add_arguments(PbEvaluation *evaluation, PbApplication *out,
                              const PbExpression *call, PbWant want)
{
    for (guint i = 0; i < call->arguments->len; i++) {
        GPtrArray *words = pb_evaluate_list(evaluation, get_argument(call, i), want);

        if (!words)
            return FALSE;
        g_ptr_array_extend_and_steal(out->result, words);
    }
    return TRUE;
}

static gboolean add_joined(PbEvaluation *evaluation, PbApplication *out, const PbExpression *call,
                           PbWant want)
{
    g_autoptr(GString) whole = g_string_new(NULL);

    for (guint i = 0; i < call->arguments->len; i++) {
        g_autofree char *text = evaluate_joined(evaluation, get_argument(call, i), want);

        if (!text)
            return FALSE;
        g_string_append(whole, text);
    }
    return add_text(out, whole->str, PB_WANT_TEXT);
}

static gboolean add_application(PbEvaluation *evaluation, PbApplication *out,
                                const PbExpression *call, PbWant want)
{
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) texts = pb_strings_new();
    g_autoptr(GPtrArray) result = pb_strings_new();

    for (guint i = 0; i < call->arguments->len; i++) {
        const gboolean is_pattern = i == 1 && call->function->takes_pattern;
        GPtrArray *words = pb_evaluate_list(evaluation, get_argument(call, i),
                                            is_pattern ? PB_WANT_PATTERN : PB_WANT_TEXT);

        if (!words)
            return FALSE;
        g_ptr_array_add(lists, words);
        g_ptr_array_add(texts, pb_strings_glue(words, " "));
        if (is_pattern)
            evaluation->work -= (gssize)strlen(texts->pdata[i]) * WORK_PER_PATTERN_BYTE;
    }

    PbApplication application = {(const GPtrArray *const *)lists->pdata,
                                 (const char *const *)texts->pdata,
                                 lists->len,
                                 call->function->variant,
                                 want == PB_WANT_TEXT ? out->result : result,
                                 out->work,
                                 out->error};

    return evaluation->work >= 0 && apply(call->function, &application) &&
           add_all(out, result, want);
}

static gboolean add(PbEvaluation *evaluation, PbApplication *out, const PbExpression *expression,
                    PbWant want)
{
    if (expression->literal)
        return add_text(out, expression->literal, want);
    if (expression->name)
        return add_all(out, pb_values_get(evaluation->values, expression->name), want);
    switch (expression->function->form) {
    case PB_FORM_JOIN:
        return add_joined(evaluation, out, expression, want);
    case PB_FORM_LIST:
        return add_arguments(evaluation, out, expression, want);
    case PB_FORM_WORD:
    case PB_FORM_SPLIT:
        return add_word(evaluation, out, expression, want);
    case PB_FORM_WILD:
        return add_joined(evaluation, out, expression, PB_WANT_TEXT);
    case PB_FORM_IF:
        return choose(evaluation, &expression) && add(evaluation, out, expression, want);
    case PB_FORM_PLAIN:
    case PB_FORM_INFIX:
        break;
    }
    return add_application(evaluation, out, expression, want);
}

GPtrArray *pb_evaluate_list(PbEvaluation *evaluation, const PbExpression *expression, PbWant want)
{
    g_autoptr(GPtrArray) words = pb_strings_new();
    PbApplication out = {.result = words, .work = &evaluation->work, .error = evaluation->error};

    evaluation->work -= PB_WORD_OVERHEAD_BYTES;
    if (evaluation->work >= 0 && add(evaluation, &out, expression, want) && evaluation->work >= 0)
        return g_steal_pointer(&words);
    if (evaluation->error && !*evaluation->error)
        pb_fail(evaluation->error, PB_ERROR_LIMIT_EXCEEDED,
                "working out an expression takes too long; give so much text to a program");
    return NULL;
}

char *pb_evaluate_text(PbEvaluation *evaluation, const PbExpression *expression)
{
    return evaluate_joined(evaluation, expression, PB_WANT_TEXT);
}
