/* Cutting a pipeline's text into tokens. */
#ifndef PXF_LANG_LEXER_H
#define PXF_LANG_LEXER_H

#include "lang/word.h"

typedef enum pxf_token_kind {
    PXF_TOKEN_END,
    PXF_TOKEN_BAR,
    PXF_TOKEN_LINE_BREAK,
    PXF_TOKEN_OPEN, /* a (, with or without a key */
    PXF_TOKEN_CLOSE,
    PXF_TOKEN_WORD /* a name, a number, a whole [matrix] or an @file, with or without a key */
} pxf_token_kind;

typedef struct pxf_token {
    pxf_token_kind kind;
    pxf_word whole;
    pxf_word key, value; /* a word's two sides of key=value. `key` is empty if there is none; `value` never is */
} pxf_token;

/* Reads the token at `*text` and moves past it. On failure `token->whole` is the culprit. */
pxf_status pxf_token_next(const char **text, pxf_token *token, pxf_error *error);

#endif
