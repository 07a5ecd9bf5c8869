/* Compiles shell syntax to a request. Trusts nothing about the script. The plan does what bash
 * would do, or there is none: the error then names the construct, its column and the way to say
 * it instead. docs/shell.md lists what compiles.
 *
 * The compiler runs nothing that a script names, and learns about the machine only through a
 * PbShellWorld. Its stages each use only those before them: syntax/ reads the text into a tree,
 * model/ knows the shell's state and the machine, expand/ turns words into arguments, and compile/
 * makes the plan. */
#pragma once

#include "agent-client/shell/model/options.h"

#include <json-glib/json-glib.h>

/* Returns a request with `plan`, and with `ask: false` if the script says `sudo -n`. The caller
 * adds the other members, and sets `cwd` and `umask` to those of the options. Where the
 * directory is gone or its name is not UTF-8, no step of the plan needs it, and any other will do.
 */
JsonObject *pb_shell_compile(const char *script, const PbShellOptions *options, GError **error);

/* The same for one command whose words are final, such as the arguments of sudo. A leading `sudo`
 * becomes `run-as`. A shell that it names is opened up if all of its script compiles, and is
 * otherwise left as it is. */
JsonObject *pb_shell_compile_argv(const char *const *argv, const PbShellOptions *options,
                                  GError **error);
