#include "lang/lexer.h"

#include <string.h>

#define WORD_ENDS " \t\r\n|#()"

static const char *skip_comment(const char *at) {
    return *at == '#' ? at + strcspn(at, "\r\n") : at;
}

/* The bracket that closes the one at `at`, or NULL. Inner pairs are passed over for the matrix reader to explain. */
static const char *find_closing_bracket(const char *at) {
    for (int32_t depth = 0; *at && *at != '|'; at = skip_comment(at + 1)) {
        depth += (*at == '[') - (*at == ']');
        if (depth == 0)
            return at;
    }
    return NULL;
}

static const char *find_closing_quote(const char *at) {
    const char *end = at + 1 + strcspn(at + 1, *at == '"' ? "\"\r\n" : "'\r\n");
    return *end == *at ? end : NULL;
}

static pxf_status read_value(const char *at, pxf_token *token, pxf_error *error) {
    const char *name = at + (*at == '@');
    const bool quoted = *name == '"' || *name == '\'';
    const char *end = at;
    if (*at == '[' || quoted)
        end = quoted ? find_closing_quote(name) : find_closing_bracket(at);
    if (!end) {
        token->whole = (pxf_word){name, 1};
        return pxf_fail(error, PXF_ERROR_PIPELINE, "this %c is never closed", *name);
    }
    if (*at == '(')
        token->kind = PXF_TOKEN_OPEN;
    end += *at == '(' ? 1 : strcspn(end, WORD_ENDS);
    token->value = (pxf_word){at, (size_t)(end - at)};
    token->whole.length = (size_t)(end - token->whole.chars);
    if (end == at || *at == '=')
        return pxf_fail(error, PXF_ERROR_PIPELINE, "%s is incomplete; write key=value, without spaces",
                        pxf_word_quote(token->whole).chars);
    return PXF_OK;
}

pxf_status pxf_token_next(const char **text, pxf_token *token, pxf_error *error) {
    const char *at = skip_comment(*text + strspn(*text, " \t"));
    *token = (pxf_token){.kind = PXF_TOKEN_WORD, .whole = {at, 1}};
    if (*at == '\0') {
        token->kind = PXF_TOKEN_END;
        token->whole.length = 0;
    } else if (*at == '|') {
        token->kind = PXF_TOKEN_BAR;
    } else if (*at == ')') {
        token->kind = PXF_TOKEN_CLOSE;
    } else if (*at == '\r' || *at == '\n') {
        token->kind = PXF_TOKEN_LINE_BREAK;
    } else {
        const size_t key_length = strcspn(at, WORD_ENDS "=[@\"'");
        const bool keyed = key_length > 0 && at[key_length] == '=';
        token->key = (pxf_word){at, keyed ? key_length : 0};
        const char *next = at + key_length + strspn(at + key_length, " \t");
        if (!keyed && key_length > 0 && *next == '=') {
            token->whole.length = (size_t)(next + 1 - at);
            return pxf_fail(error, PXF_ERROR_PIPELINE, "%s has a space in it; write key=value, without spaces",
                            pxf_word_quote(token->whole).chars);
        }
        PXF_TRY(read_value(keyed ? at + key_length + 1 : at, token, error));
    }
    *text = at + token->whole.length;
    return PXF_OK;
}
