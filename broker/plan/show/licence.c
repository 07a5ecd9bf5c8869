#include "plan/show/licence.h"

#include "base/words.h"
#include "plan/bound/scope.h"
#include "plan/show/phrase.h"
#include "plan/show/terms.h"

static void add_sentence(const PbSheet *sheet, PbRowKind kind, const char *text)
{
    g_string_append(sheet->span, text);
    pb_sheet_end_row(sheet, pb_sheet_place(kind, 0, 0, kind == PB_ROW_DETAIL), PB_SPAN_TEXT);
}

static gboolean is_root(gconstpointer account, gconstpointer unused)
{
    return ((const PbAccount *)account)->is_root;
}

static const char *phrase_reach(const PbGrantTerms *terms)
{
    if (terms->opaque)
        return terms->background
                   ? W_("Opaque, changeable and background steps are included.")
                   : W_("Opaque and changeable steps are included; background ones ask.");
    return terms->background ? W_("Background steps are included; opaque and changeable ones ask.")
                             : W_("Opaque, changeable and background steps still ask.");
}

static void add_time_and_holder(const PbSheet *sheet, const PbGrantTerms *terms)
{
    g_autoptr(GString) duration = g_string_new(NULL);
    g_autofree char *holder =
        pb_formula_quote(pb_plan_get_requester(sheet->plan)->name, sheet->style);

    pb_terms_append_duration(duration, terms->seconds);
    g_string_printf(sheet->span,
                    /* TRANSLATORS: %s is how long a grant lasts. */
                    terms->attached ? W_("For %s, or until its task ends:") : W_("For %s:"),
                    duration->str);
    add_sentence(sheet, PB_ROW_HEADING, "");
    g_string_printf(sheet->span,
                    /* TRANSLATORS: %s is a user. The accounts that the grant covers follow. */
                    W_("Any process of %s may run any step and open any file, unasked:"), holder);
    add_sentence(sheet, PB_ROW_DETAIL, "");
}

void pb_licence_add_rows(const PbSheet *sheet)
{
    const PbGrantTerms *terms = pb_plan_get_grant(sheet->plan);
    g_autoptr(GPtrArray) accounts = pb_scope_list_accounts(sheet->plan);

    add_sentence(sheet, PB_ROW_WARNING,
                 g_ptr_array_find_with_equal_func(accounts, NULL, is_root, NULL)
                     ? W_("A grant for root is root, and root can make itself permanent.")
                     : W_("Whoever acts as an account can make that permanent."));
    add_time_and_holder(sheet, terms);
    pb_rows_add(sheet->rows, pb_sheet_place(PB_ROW_DETAIL, 0, 0, 2));
    for (guint i = 0; i < accounts->len; i++) {
        pb_phrase_identity(sheet->span, accounts->pdata[i], sheet->style);
        pb_sheet_end_span(sheet, is_root(accounts->pdata[i], NULL) ? PB_SPAN_ROOT : PB_SPAN_USER);
    }
    add_sentence(sheet, PB_ROW_DETAIL, phrase_reach(terms));
    if (terms->terminal)
        add_sentence(sheet, PB_ROW_DETAIL, W_("Terminals are included: anything can be typed."));
    add_sentence(sheet, PB_ROW_DETAIL,
                 W_("Each step is recorded, and what policy denies stays denied."));
}

char *pb_licence_summarize(const PbPlan *grant)
{
    const PbGrantTerms *terms = pb_plan_get_grant(grant);
    g_autoptr(GPtrArray) accounts = pb_scope_list_accounts(grant);
    GString *out = g_string_new("a grant for ");

    pb_terms_append_duration(out, terms->seconds);
    g_string_append_c(out, ':');
    for (guint i = 0; i < accounts->len; i++)
        pb_phrase_identity(g_string_append_c(out, ' '), accounts->pdata[i], PB_TEXT_PLAIN);
    g_string_append(out, terms->opaque ? ", with opaque steps" : "");
    g_string_append(out, terms->background ? ", with background steps" : "");
    g_string_append(out, terms->terminal ? ", with terminals" : "");
    return g_string_free(out, FALSE);
}
