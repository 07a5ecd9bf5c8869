/* Plan nodes and expressions with values, for the formats of pbt_json(). */
#pragma once

#include "harness.h"

#define V(name) "{'value':'" name "'}"
#define F(function, ...) "{'" function "':[" PBT_LIST(__VA_ARGS__) "]}"
#define LINE(expression) F("join", expression ",'\\n'")
#define WILD(pattern) F("wild", "'" pattern "'")

#define PRINT(text) "{'op':'print','text':" text "}"
#define SAY(expression) PRINT(LINE(expression))
#define LET(name, ...) "{'op':'let','name':'" name "','words':[" PBT_LIST(__VA_ARGS__) "]}"
#define CAPTURE(name, node) "{'op':'capture','name':'" name "','do':" node "}"
#define EXPECT(name, text, node)                                                                   \
    "{'op':'capture','name':'" name "','expect':'" text "','do':" node "}"
#define GLOB(name, ...) "{'op':'glob','name':'" name "','words':[" PBT_LIST(__VA_ARGS__) "]}"
#define READ(names) "{'op':'read','names':[" names "]}"
#define TEST(that) "{'op':'test','that':" that "}"
#define STATUS(code) "{'op':'status','code':" code "}"
#define NOT(node) "{'op':'not','do':" node "}"
#define IF(condition, then) "{'op':'if','if':" condition ",'then':" then "}"
#define IF_ELSE(condition, then, other)                                                            \
    "{'op':'if','if':" condition ",'then':" then ",'else':" other "}"
#define FOR(name, words, node) "{'op':'for','name':'" name "','words':[" words "],'do':" node "}"
#define WHILE(condition, node) "{'op':'while','while':" condition ",'do':" node "}"
#define LABEL(label, node) "{'op':'block','label':'" label "','do':" node "}"
#define JUMP(label) "{'op':'exit','status':0,'label':'" label "'}"
#define IN(dir, node) "{'op':'chdir','dir':" dir ",'do':" node "}"
#define INTO(path, node)                                                                           \
    "{'op':'redirect','stream':'stdout','target':{'to':'file','path':" path "},'do':" node "}"

#define SET(key, value, node) "{'op':'setenv','key':'" key "','value':" value ",'do':" node "}"
#define WARN(text) "{'op':'print','stream':'stderr','text':" text "}"

/* A value that no forecast knows. */
#define FETCH(name, text) CAPTURE(name, PRINT("'" text "'"))
