/* The tests that the dialog of every polkit agent has to pass. */
#pragma once

#include "desktop.h"
#include "repeat.h"

#define COUNT AS_ROOT(SH("echo ran >>/srv/test/runs"))
#define ASKS "alice asks to run "

/* Adds those tests, as PREFIX/NAME/AGENT. */
void cases_add_all(const char *prefix, Agent agent);
/* Adds another as PATH/AGENT. In it, cases_get_agent() gives the agent. */
void cases_add(const char *path, Agent agent, GTestFunc test);
Agent cases_get_agent(void);

/* For a job of COUNT. */
void cases_assert_refused(PbtClient *client, const char *job);
/* Returns the job, once a dialog shows the word. */
char *cases_open_dialog(PbtClient *client, const char *word);
