/* The catalogue of programs: one table, in the files catalogue-*.c, of what is known of a program
 * and its options. It trusts no name that it is asked for. A program without a row is unknown,
 * which does not mean harmless. */
#pragma once

#include "plan/bound/catalogue-row.h"

/* The parts of the table, and NULL. */
extern const PbCatalogueRow *const PB_CATALOGUE[];

/* The row for a name or path, or NULL. A version at the end of the name does not count, and
 * neither do the marks that distributions add, as in gnuenv and sudo.ws. */
const PbCatalogueRow *pb_catalogue_find(const char *program);

const PbCatalogueRow *pb_catalogue_find_command(const PbCatalogueRow *row, const char *command);
const PbCatalogueRow *pb_catalogue_find_command_any_case(const PbCatalogueRow *row,
                                                         const char *command);

/* Whether the program is a service's script in /etc/init.d, which only shares the name of what it
 * starts. `real_name` is that of the file that it leads to, or NULL. */
gboolean pb_catalogue_is_service_script(const char *program, const char *real_name);

/* Whether an unknown program's arguments name a shell or an interpreter, and the option that hands
 * it code. */
gboolean pb_catalogue_finds_inline_code(const char *const *arguments);

/* Whether one of a list's patterns matches `value`. The list may be NULL. */
gboolean pb_catalogue_matches(const char *patterns, const char *value);
/* The same in any letter case. Only for where a match can add a flag, and never spare one. */
gboolean pb_catalogue_matches_any_case(const char *patterns, const char *value);
