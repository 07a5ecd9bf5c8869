#include "plan/bound/arguments.h"

#include <limits.h>
#include <string.h>

typedef enum {
    UNLISTED,
    TAKES_NOTHING,
    TAKES_ATTACHED,
    TAKES_VALUE,
} Takes;

typedef struct {
    Takes takes;
    guint traits; /* these three have a bit for each trait */
    guint with;
    guint without;
} Option;

typedef struct {
    const char *name;
    gsize length;
    Option option;
} LongOption;

typedef struct {
    PbSyntax syntax;
    Option letters[UCHAR_MAX + 1]; /* a lone dash is the letter NUL */
    GArray *longs;
    const char *const *next;
    gboolean in_doubt;      /* what is being read may be the value of an option before it */
    gboolean next_in_doubt; /* the same for the next word */
    guint given;            /* the traits that have a value already */
    PbArguments *arguments;
} Parser;

static void merge(Option *into, Option other)
{
    into->takes = MAX(into->takes, other.takes);
    into->traits |= other.traits;
    into->with |= other.with;
    into->without |= other.without;
}

static gboolean begins_with(const Parser *parser, const LongOption *option, const char *name,
                            gsize length)
{
    if (option->length < length)
        return FALSE;
    return (parser->syntax & PB_SYNTAX_ANY_CASE ? g_ascii_strncasecmp(option->name, name, length)
                                                : strncmp(option->name, name, length)) == 0;
}

static Option *find_long(const Parser *parser, const char *name, gsize length)
{
    for (guint i = 0; i < parser->longs->len; i++) {
        LongOption *listed = &g_array_index(parser->longs, LongOption, i);

        if (listed->length == length && begins_with(parser, listed, name, length))
            return &listed->option;
    }
    return NULL;
}

static void declare_word(Parser *parser, const char *word, gsize length, Option option)
{
    const gsize dashes = word[1] == '-' ? 2 : 1;
    const char last = word[length - 1];

    option.takes = last == '=' ? TAKES_VALUE : last == '?' ? TAKES_ATTACHED : TAKES_NOTHING;
    const LongOption named = {word + dashes, length - dashes - (option.takes != TAKES_NOTHING),
                              option};

    if (named.length == 0) {
        merge(&parser->letters[0], option);
    } else if (dashes == 1 && !(parser->syntax & PB_SYNTAX_ONE_DASH)) {
        for (gsize i = 0; i < named.length; i++)
            merge(&parser->letters[(guchar)named.name[i]], option);
    } else {
        Option *known = find_long(parser, named.name, named.length);

        if (known)
            merge(known, option);
        else
            g_array_append_val(parser->longs, named);
    }
}

static void declare_list(Parser *parser, const char *list, Option option)
{
    while (list && *list) {
        const gsize length = strcspn(list, " ");

        declare_word(parser, list, length, option);
        list += length + (list[length] == ' ');
    }
}

/* `bit` is that of the first trait, or 0 where the traits are another row's. */
static void declare_row(Parser *parser, const PbCatalogueRow *row, guint bit)
{
    declare_list(parser, row->options, (Option){0});
    for (const PbTrait *trait = row->traits; trait && trait->does; trait++, bit <<= 1) {
        declare_list(parser, trait->options, (Option){.traits = bit});
        declare_list(parser, trait->with, (Option){.with = bit});
        declare_list(parser, trait->without, (Option){.without = bit});
    }
}

static const char *take_next(Parser *parser)
{
    if (parser->in_doubt)
        parser->next_in_doubt = TRUE;
    return parser->in_doubt || !*parser->next ? *parser->next : *parser->next++;
}

/* `attached` is the value within the option's own word, or NULL. */
static void take_option(Parser *parser, Option option, const char *attached)
{
    PbArguments *arguments = parser->arguments;
    const char *text = !attached && option.takes == TAKES_VALUE ? take_next(parser) : attached;
    const PbOptionValue value = {text ? text : "", option.traits};

    if (option.takes == UNLISTED) {
        arguments->has_unlisted = TRUE;
        parser->in_doubt = TRUE;
        parser->next_in_doubt |= !attached;
    }
    arguments->with |= option.with;
    arguments->without |= parser->in_doubt ? 0 : option.without;
    if (option.traits & (text ? G_MAXUINT : ~parser->given))
        g_array_append_val(arguments->values, value);
    parser->given |= option.traits;
}

/* Only a closed row knows that the name is no other option's in full. */
static Option find_abbreviated(Parser *parser, const char *name, gsize length)
{
    Option found = {UNLISTED};
    guint count = 0;

    for (guint i = 0; i < parser->longs->len && !(parser->syntax & PB_SYNTAX_UNABRIDGED); i++) {
        const LongOption *listed = &g_array_index(parser->longs, LongOption, i);

        if (begins_with(parser, listed, name, length)) {
            merge(&found, listed->option);
            count++;
        }
    }
    if (count != 1 || !(parser->syntax & PB_SYNTAX_CLOSED)) {
        parser->arguments->has_unlisted = TRUE;
        parser->in_doubt = TRUE;
        parser->next_in_doubt |= name[length] == '\0';
    }
    return found;
}

static void read_long(Parser *parser, const char *name)
{
    const gsize length = strcspn(name, "=");
    const Option *exact = find_long(parser, name, length);

    take_option(parser, exact ? *exact : find_abbreviated(parser, name, length),
                name[length] ? name + length + 1 : NULL);
}

static void read_cluster(Parser *parser, const char *letters)
{
    for (; *letters; letters++) {
        const Option option = parser->letters[(guchar)*letters];
        const gboolean ends = option.takes == TAKES_ATTACHED || option.takes == TAKES_VALUE;

        /* Only the last letter can take the next word. */
        parser->next_in_doubt = FALSE;
        take_option(parser, option, ends && letters[1] ? letters + 1 : NULL);
        if (ends)
            return;
    }
}

/* Each letter takes the next word that is left. */
static void read_old_style(Parser *parser)
{
    for (const char *letter = *parser->next++; *letter; letter++) {
        parser->in_doubt = FALSE;
        take_option(parser, parser->letters[(guchar)*letter], NULL);
    }
}

static void take_operand(Parser *parser, const char *const *word)
{
    PbArguments *arguments = parser->arguments;
    const PbOperand operand = {word, arguments->sure_operands, arguments->operands->len};

    g_array_append_val(arguments->operands, operand);
    arguments->sure_operands += !parser->in_doubt;
}

/* Returns whether options can follow. */
static gboolean read_word(Parser *parser)
{
    const char *const *place = parser->next++;
    const char *word = *place;

    parser->in_doubt = parser->next_in_doubt;
    parser->next_in_doubt = FALSE;
    if (g_str_equal(word, "--"))
        return parser->in_doubt || (parser->syntax & PB_SYNTAX_ENDLESS);
    if (word[0] != '-' || (word[1] == '\0' && parser->letters[0].takes == UNLISTED)) {
        take_operand(parser, place);
        return parser->in_doubt || !(parser->syntax & PB_SYNTAX_IN_ORDER);
    }
    if (word[1] == '\0')
        take_option(parser, parser->letters[0], NULL);
    else if (word[1] == '-' || (parser->syntax & PB_SYNTAX_ONE_DASH))
        read_long(parser, word + (word[1] == '-' ? 2 : 1));
    else
        read_cluster(parser, word + 1);
    return TRUE;
}

PbArguments *pb_arguments_read(const PbCatalogueRow *row, const PbCatalogueRow *parent,
                               const char *const *words)
{
    g_autoptr(GArray) longs = g_array_new(FALSE, FALSE, sizeof(LongOption));
    Parser parser = {
        .syntax = row->syntax, .longs = longs, .next = words, .arguments = g_new0(PbArguments, 1)};

    parser.arguments->values = g_array_new(FALSE, FALSE, sizeof(PbOptionValue));
    parser.arguments->operands = g_array_new(FALSE, FALSE, sizeof(PbOperand));
    declare_row(&parser, row, 1);
    if (parent)
        declare_row(&parser, parent, 0);
    if ((row->syntax & PB_SYNTAX_OLD_STYLE) && words[0] && words[0][0] != '-')
        read_old_style(&parser);
    while (*parser.next && read_word(&parser))
        continue;
    for (; *parser.next; parser.next++)
        take_operand(&parser, parser.next);
    return parser.arguments;
}

void pb_arguments_free(PbArguments *arguments)
{
    g_array_unref(arguments->values);
    g_array_unref(arguments->operands);
    g_free(arguments);
}
